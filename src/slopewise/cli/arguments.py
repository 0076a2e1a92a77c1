"""The options that fit, bounds and report share."""

import argparse
import difflib
import functools
import math
import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from slopewise.estimators.registry import ESTIMATORS
from slopewise.reading.options import Axis, FileOptions

if TYPE_CHECKING:
    from slopewise.reading.dataset import Dataset

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


def checked(
    convert: Callable[[str], Any], accept: Callable[[Any], bool], expected: str
) -> Callable[[str], Any]:
    """An argument type that says what it expected."""

    def parse(text: str) -> Any:
        try:
            if accept(value := convert(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


def add_columns(parser: argparse.ArgumentParser, *, intervals: bool) -> None:
    """The file, and where x and y are in it."""
    parser.usage = "%(prog)s FILE [options]"
    parser.add_argument(
        "file", metavar="FILE", nargs="?", help="CSV, TSV, xlsx or parquet; - reads standard input"
    )
    parser.set_defaults(complete=functools.partial(_find_file, parser))
    group = parser.add_argument_group(
        "columns", "COL is a name, or a position such as @2. A file of two columns needs neither."
    )
    for letter in "xy":
        cells = ": numbers, or cells such as [10, 20), 10-20, <5 and 100+" if intervals else ""
        group.add_argument(f"--{letter}", metavar="COL", help=f"the column of {letter}{cells}")
        if not intervals:
            continue
        for end in ("lower", "upper"):
            group.add_argument(f"--{letter}-{end}", metavar="COL", help=f"{end} ends of {letter}")
        group.add_argument(
            f"--{letter}-precision",
            metavar="STEP",
            type=checked(float, lambda step: 0 <= step < math.inf, "a step such as 0.1"),
            help=f"{letter} was rounded to a multiple of STEP",
        )
        for end, side in (("min", "below"), ("max", "above")):
            group.add_argument(
                f"--{letter}-{end}",
                metavar="VALUE",
                type=checked(float, math.isfinite, "a number"),
                help=f"no {letter} lies {side} this; closes open ends",
            )
    if intervals:
        group.add_argument(
            "--empty-end",
            choices=("open", "missing"),
            help="what an empty lower or upper cell means, where the other has a value",
        )


def _find_file(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """In `--method ols data.csv`, the list of methods has swallowed the file."""
    if args.file is None and len(args.method or ()) > 1 and args.method[-1] not in ESTIMATORS:
        args.file = args.method.pop()
    if args.file is None:
        parser.error("name a FILE, or - for standard input")


def add_method(group: argparse._ActionsContainer) -> None:
    """The choice of methods, and of their confidence intervals."""
    group.add_argument(
        "--method",
        metavar="NAME",
        nargs="+",
        action="extend",
        help="the methods to use, separated by spaces or commas; 'all' is every one that applies",
    )
    group.add_argument(
        "--level",
        type=checked(float, lambda level: 0 < level < 1, "a proportion such as 0.95"),
        default=0.95,
        help="confidence level (default: 0.95)",
    )
    group.add_argument(
        "--bootstrap",
        metavar="N",
        nargs="?",
        const=999,
        type=checked(int, lambda count: 19 <= count <= 10**6, "19 to 1000000 resamples"),
        help="N resamples (999 if omitted); for fitted lines, in place of the usual intervals",
    )
    group.add_argument(
        "--seed",
        type=checked(int, lambda seed: 0 <= seed < 2**63, "a whole number from 0"),
        help="seed for resampling and random searches (default: a fixed one)",
    )


def add_output(parser: argparse.ArgumentParser) -> None:
    """The form of the results."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "--format", choices=("table", "json", "csv"), default="table", help="default: table"
    )
    group.add_argument("--plot", metavar="FILE", help="also draw a figure, as .png, .pdf or .svg")


def add_file_options(parser: argparse.ArgumentParser) -> None:
    """How the file is written."""
    group = parser.add_argument_group("reading the file", "Rarely needed: a message says when.")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument(
        "--header",
        metavar="ROW",
        type=checked(_header_row, lambda row: row >= 0, "a row number or 'none'"),
        help="the row of column names, or 'none'",
    )
    group.add_argument(
        "--rows",
        metavar="FIRST-LAST",
        type=checked(_row_range, lambda rows: rows[0] <= rows[1], "row numbers such as 2-50 or 3-"),
        help="use only these rows of the file",
    )
    group.add_argument(
        "--delimiter",
        metavar="CHAR",
        type=checked(
            lambda text: _DELIMITERS.get(text, text),
            lambda char: len(char) == 1 and char not in '"\r\n',
            "one character, 'tab' or 'space'",
        ),
        help="what separates cells: a character, 'tab' or 'space'",
    )
    group.add_argument(
        "--decimal",
        metavar="{point,comma}",
        type=checked(_DECIMAL_MARKS.get, bool, "'point' or 'comma'"),
        help="the decimal mark",
    )
    group.add_argument("--date-format", metavar="FORMAT", help="as for strptime: %%d/%%m/%%Y")
    group.add_argument("--encoding", metavar="NAME", default="utf-8", help="default: utf-8")


def _header_row(text: str) -> int:
    return 0 if text.lower() == "none" else int(text)


def _row_range(text: str) -> tuple[int, float]:
    first, last = re.split("[-:]", text)
    return int(first or 1), int(last) if last else math.inf


def named_methods(
    args: argparse.Namespace, known: Collection[str], also: Collection[str] = ()
) -> list[str]:
    """The names after --method, each once. "all" and those in `also` are left to the caller."""
    words = ",".join(args.method or ()).lower().replace("-", "_").split(",")
    names = list(dict.fromkeys(filter(None, map(str.strip, words))))
    for name in names:
        if name not in (*known, *also, "all"):
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
            raise ValueError(f"unknown method {name!r}; {hint}")
    return names


def read_data(args: argparse.Namespace, *, intervals: bool) -> "Dataset":
    """The data that the options describe."""
    given = vars(args)
    x, y = _axis(given, "x"), _axis(given, "y")
    options = FileOptions(**{name: given.get(name) for name in vars(FileOptions())})  # type: ignore[arg-type]
    errors = {name: given[name] for name in ("sx", "sy", "correlation") if given.get(name)}

    from slopewise.reading.dataset import read_dataset

    return read_dataset(args.file, x, y, options, intervals=intervals, errors=errors)


def _axis(given: dict[str, Any], letter: str) -> Axis:
    ends = ("lower", "upper", "precision", "min", "max")
    axis = Axis(given[letter], *(given.get(f"{letter}_{end}") for end in ends))
    if (axis.lower is None) != (axis.upper is None):
        raise ValueError(f"--{letter}-lower and --{letter}-upper go together")
    if axis.column is not None and axis.lower is not None:
        raise ValueError(f"give either --{letter}, or --{letter}-lower and --{letter}-upper")
    if axis.least is not None and axis.most is not None and axis.least > axis.most:
        raise ValueError(f"--{letter}-min is above --{letter}-max")
    return axis
