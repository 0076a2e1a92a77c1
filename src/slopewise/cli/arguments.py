"""The options that the commands on users' data share."""

import argparse
import functools
import math
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.estimators.registry import ESTIMATORS
from slopewise.text import unknown

if TYPE_CHECKING:
    from slopewise.data.container import Data

# These take several words, with spaces or commas between them.
_LISTS = ("controls", "categorical", "x_replicates", "y_replicates", "control_errors")


class _Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(self, parser: Any, args: Any, value: Any, option: str | None = None) -> None:
        if (earlier := getattr(args, self.dest)) not in (None, value):
            hint = "; further regressors go after --controls" if self.dest == "x" else ""
            parser.error(f"{option} is given twice, as {earlier!r} and {value!r}{hint}")
        setattr(args, self.dest, value)


class _ReadingGroup:
    """A group of options that `read_data` hands to `read`, as keywords of the same names."""

    def __init__(self, parser: argparse.ArgumentParser, *title: str) -> None:
        self.parser, self.group = parser, parser.add_argument_group(*title)

    def add(self, option: str, metavar: str | None, help: str, **how: Any) -> None:
        """Add one. It takes a single value unless `how` says otherwise."""
        how.setdefault("action", "extend" if "nargs" in how else _Once)
        how |= {"metavar": metavar} if metavar else {}
        name = self.group.add_argument(option, help=help, default=None, **how).dest
        self.parser.set_defaults(reading=[*(self.parser.get_default("reading") or ()), name])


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


def add_columns(parser: argparse.ArgumentParser, *, intervals: bool | str) -> None:
    """The file, and the roles of its columns. `intervals` may also be "y", for that alone."""
    parser.usage = "%(prog)s FILE [options]"
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        help="delimited text, a workbook, parquet, Stata, SPSS or SAS; - reads standard input",
    )
    parser.set_defaults(complete=functools.partial(_find_file, parser))
    about = "COL is a name, or a position such as @2. A file of two columns needs neither."
    add = _ReadingGroup(parser, "columns", about).add
    for letter in "xy":
        cells = ": numbers, or cells such as [10, 20), 10-20, <5 and 100+"
        add(f"--{letter}", "COL", f"the column of {letter}{cells * (letter in _axes(intervals))}")
    add("--controls", "COL", "further regressors: columns, or terms such as 'I(age**2)'", nargs="+")
    add("--categorical", "COL", "controls whose numbers are only labels", nargs="+")
    add("--weights", "COL", "sampling weights")
    add("--clusters", "COL", "the groups within which errors may be correlated")
    add("--by", "COL", "the groups to fit separately, and to compare")
    add("--where", "COL=VALUE", "use only these rows; also !=, <, <=, > and >=", nargs="+")
    add("--log", None, "take natural logarithms", choices=("x", "y", "xy"))
    add("--no-intercept", None, "a line through the origin", action="store_false", dest="intercept")

    add = _ReadingGroup(parser, "intervals and limits").add
    step = checked(float, lambda step: 0 <= step < math.inf, "a step such as 0.1")
    finite = checked(float, math.isfinite, "a number")
    for letter in "xy":
        add(f"--{letter}-flag", "COL", f"remarks such as < that make {letter} a limit, or 'none'")
        if letter not in _axes(intervals):
            continue
        for end in ("lower", "upper"):
            add(f"--{letter}-{end}", "COL", f"{end} ends of {letter}")
        add(f"--{letter}-precision", "STEP", f"{letter} is rounded to STEP", type=step)
        for end, side in (("min", "below"), ("max", "above")):
            about = f"no {letter} lies {side} this; closes open ends"
            add(f"--{letter}-{end}", "VALUE", about, type=finite)
    if intervals:
        about = "what an empty lower or upper cell means, where the other has a value"
        add("--empty-end", None, about, choices=("open", "missing"))


def _axes(intervals: bool | str) -> str:
    return intervals if isinstance(intervals, str) else "xy" * intervals


def _find_file(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """In `--method ols data.csv`, the list of methods has swallowed the file."""
    for name in (*_LISTS, "where", "missing", "method"):
        words = getattr(args, name, None) or []
        if args.file is None and len(words) > 1:
            is_stray = name == "method" and words[-1] not in ESTIMATORS
            if is_stray or words[-1] == "-" or Path(words[-1]).exists():
                args.file = words.pop()
    if args.file is None:
        parser.error("name a FILE, or - for standard input")


def add_errors(parser: argparse.ArgumentParser) -> argparse._ActionsContainer:
    """The ways to state errors, replicates among them. Returns the group, for further options."""
    errors = _ReadingGroup(parser, "measurement errors", "SD is a column, a number or such as 3%.")
    add = errors.add
    for letter in "xy":
        add(f"--s{letter}", "SD", f"standard deviation of the error in {letter}")
    add("--correlation", "COL|NUMBER", "correlation of the two errors")
    add("--control-errors", "COL=SD", "errors of numeric controls", nargs="+")
    add("--errors", None, "percent: they are shares of the values", choices=("absolute", "percent"))
    positive = checked(float, lambda count: 0 < count < math.inf, "a positive number")
    add("--sigmas", "N", "they are N standard deviations, not 1", type=positive)
    add("--cv", None, "errors are in proportion to the level", action="store_true")

    about = "In wide form, a column for each; in long form, a row for each."
    add = _ReadingGroup(parser, "replicates", about).add
    for letter in "xy":
        add(f"--{letter}-replicates", "COL", f"repeated measurements of {letter}", nargs="+")
    add("--item", "COL", "long form: what was measured")
    add("--method-column", "COL", "long form: the column in which --x and --y are two labels")
    add("--value", "COL", "long form: the measurements of both")
    return errors.group


def add_method(group: argparse._ActionsContainer) -> None:
    """The choice of methods, and of their confidence intervals."""
    group.add_argument(
        "--method",
        metavar="NAME",
        nargs="+",
        action="extend",
        help="the methods to use, separated by spaces or commas; 'all' is every one that applies",
    )
    add_confidence(group)


def add_confidence(group: argparse._ActionsContainer) -> None:
    """The level of the confidence intervals, and their resampling."""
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
    add = _ReadingGroup(parser, "reading the file", "Rarely needed: a message says when.").add
    add("--missing", "CODE", "further codes for a missing value, or 'none'", nargs="+")
    about = "what labels such as North and north are"
    add("--similar-labels", None, about, choices=("same", "different"))
    add("--sheet", "NAME", "the sheet of a workbook")
    header = checked(_header_row, lambda row: row >= 0, "a row number or 'none'")
    add("--header", "ROW", "the row of column names, or 'none'", type=header)
    rows = checked(
        _row_range, lambda ends: ends[0] <= (ends[1] or math.inf), "row numbers such as 2-50 or 3-"
    )
    add("--rows", "FIRST-LAST", "use only these rows of the file", type=rows)
    add("--hidden-rows", None, "use the rows that a sheet hides", action="store_true")
    add("--delimiter", "CHAR", "what separates cells: a character, 'tab' or 'space'")
    add("--decimal", "{point,comma}", "the decimal mark", choices=("point", "comma", ".", ","))
    add("--date-format", "FORMAT", "as for strptime: %%d/%%m/%%Y")
    add("--encoding", "NAME", "if it is none of UTF-8, UTF-16 and cp1252")
    add("--comment", "MARK", "what begins a comment line (default: #), or 'none'")
    about = "read the codes of Stata and SPSS, not their labels"
    add("--no-value-labels", None, about, action="store_false", dest="value_labels")


def _header_row(text: str) -> int:
    return 0 if text.lower() == "none" else int(text)


def _row_range(text: str) -> tuple[int, int | None]:
    first, last = re.split("[-:]", text)
    return int(first or 1), int(last) if last else None


def named_methods(
    args: argparse.Namespace, known: Collection[str], also: Collection[str] = ()
) -> list[str]:
    """The names after --method, each once. "all" and those in `also` are left to the caller."""
    words = ",".join(args.method or ()).lower().replace("-", "_").split(",")
    names = list(dict.fromkeys(filter(None, map(str.strip, words))))
    for name in names:
        if name not in (*known, *also, "all"):
            raise ValueError(unknown("method", name, known))
    return names


def read_data(args: argparse.Namespace, *, intervals: bool | str) -> "Data":
    """The data that the options describe."""
    given = {name: value for name in args.reading if (value := getattr(args, name)) is not None}
    for name in given.keys() & _LISTS:
        # A comma within brackets belongs to a term or to a name.
        parts = (re.split(r",(?![^(\[]*[)\]])", word) for word in given[name])
        given[name] = [name.strip() for part in parts for name in part if name.strip()]
    pairs = [each.partition("=") for each in given.get("control_errors", ())]
    if not all(error for _, _, error in pairs):
        raise ValueError("--control-errors takes pairs such as age=0.5 or mass=mass_sd")
    given["control_errors"] = {control: error for control, _, error in pairs}

    from slopewise.reading.read import read

    return read(args.file, intervals=_axes(intervals), **given)


def confidence(args: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_confidence`, as the library names them."""
    return {"level": args.level, "resamples": args.bootstrap, "seed": args.seed}
