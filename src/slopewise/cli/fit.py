"""`slopewise fit`: several methods' lines in one table."""

import argparse
import datetime
import math
from typing import TYPE_CHECKING, Any

from slopewise.cli import arguments, output
from slopewise.estimators.registry import ESTIMATORS

if TYPE_CHECKING:
    from slopewise.data.container import Data

# The estimators' own options: what each takes, and its help.
_OPTIONS = {
    "ratio": (
        lambda ratio: ratio >= 0,
        "a ratio of variances, from 0",
        "var(y error) / var(x error)",
    ),
    "lam": (
        lambda lam: 0 <= lam <= 1,
        "a number from 0 to 1",
        "oblique's λ: 1 is ols, 0 its inverse",
    ),
    "q": (lambda q: 0 < q < 1, "a proportion such as 0.9", "the quantile to fit (default: 0.5)"),
    "scale": (lambda s: 0 < s < math.inf, "a positive number", "a fixed scale for Huber's loss"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    arguments.add_columns(parser, intervals="y")
    group = parser.add_argument_group("methods", f"{', '.join(ESTIMATORS)}.")
    arguments.add_method(group)
    add_options(group, *_OPTIONS)
    add_questions(group)
    arguments.add_errors(parser)
    arguments.add_output(parser)
    arguments.add_file_options(parser)


def add_options(group: argparse._ActionsContainer, *names: str) -> None:
    """Some of the estimators' own options, or else all."""
    for name in names or _OPTIONS:
        accept, expected, about = _OPTIONS[name]
        group.add_argument(f"--{name}", type=arguments.checked(float, accept, expected), help=about)


def add_questions(group: argparse._ActionsContainer, *, test: bool = True) -> None:
    """What may be asked of a fitted line."""
    group.add_argument(
        "--interval",
        metavar="RULE",
        help="a classical rule, such as analytic or jackknife, for the methods that have it",
    )
    about = "levels of x at which to give the line, separated by spaces or commas"
    group.add_argument("--at", metavar="X", nargs="+", action="extend", help=about)
    if test:
        finite = arguments.checked(float, math.isfinite, "a number")
        group.add_argument(
            "--test-slope", metavar="B", type=finite, help="test that the slope is B"
        )


def run(args: argparse.Namespace) -> int:
    """Print the comparison, and draw it if asked."""
    every_method = "all" in arguments.named_methods(args, ESTIMATORS)
    output.check_plot_path(args)
    data = arguments.read_data(args, intervals="y")

    from slopewise.analysis.fit_comparison import compare_fits
    from slopewise.analysis.groups import compare_groups
    from slopewise.numerics.jit import in_parts

    compare = compare_groups if data.grouping else compare_fits
    with in_parts(data.length if every_method else 0):
        output.show(compare(data, **settings(args, data)), args)
    return 0


def settings(args: argparse.Namespace, data: "Data") -> dict[str, Any]:
    """The options as `compare_fits` takes them."""
    from slopewise.analysis.choice import choose_methods

    options = own_options(args)
    methods = choose_methods(arguments.named_methods(args, ESTIMATORS), data, options, flag)
    return {"methods": methods, **options, **questions(args, data), "test_slope": args.test_slope}


def own_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those of the estimators' options that are given."""
    given = {name: getattr(args, name, None) for name in (*_OPTIONS, "cv")}
    return {name: value for name, value in given.items() if value is not None}


def questions(args: argparse.Namespace, data: "Data") -> dict[str, Any]:
    """The intervals that are asked for, and where."""
    words = filter(None, ",".join(args.at or ()).split(","))
    at = [_place(word, data.x_kind == "date", "x" in (args.log or "")) for word in words]
    return {**arguments.confidence(args), "interval": args.interval, "at": at}


def _place(word: str, is_date: bool, is_logged: bool) -> float:
    """A value of x as the file has it, on the scale of the fit."""
    from slopewise.data.columns import as_floats

    try:
        if is_date:
            return as_floats([datetime.datetime.fromisoformat(word)], "--at")[0].item()
        if math.isfinite(value := float(word)):
            return math.log(value) if is_logged else value
    except ValueError:
        pass
    kind = "dates such as 2024-01-31" if is_date else "positive " * is_logged + "numbers"
    raise ValueError(f"--at takes {kind}, not {word!r}")


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return f"--{option.replace('_', '-')}"
