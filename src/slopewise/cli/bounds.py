"""`slopewise bounds`: the lines that interval data allow."""

import argparse
from typing import Any

from slopewise.cli import arguments, fit, output
from slopewise.estimators.bounded import BOUNDED
from slopewise.estimators.registry import ESTIMATORS


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    arguments.add_columns(parser, intervals=True)
    group = parser.add_argument_group("methods", f"{', '.join(BOUNDED)}.")
    arguments.add_method(group)
    fit.add_options(group, "q", "scale")
    arguments.add_output(parser)
    arguments.add_file_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print the bounds, and draw them if asked."""
    chosen = settings(args)
    output.check_plot_path(args)
    data = arguments.read_data(args, intervals=True)

    from slopewise.analysis.bounds_comparison import compare_bounds

    output.show(compare_bounds(data, **chosen), args)
    return 0


def settings(args: argparse.Namespace) -> dict[str, Any]:
    """The options as `compare_bounds` takes them."""
    methods = arguments.named_methods(args, BOUNDED, also=ESTIMATORS)
    return {"methods": methods, **fit.own_options(args), **arguments.confidence(args)}
