"""`slopewise reproduce`: rerun the two papers."""

import argparse

from slopewise.pipeline.launch import launch
from slopewise.pipeline.options import add_workflow_options
from slopewise.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Rerun the two papers, and compare each published value with ours."
    add_workflow_options(parser)
    parser.add_argument(
        "--quick", action="store_true", help="a small version, too small to test the papers"
    )


def run(args: argparse.Namespace) -> int:
    from slopewise.simulation.failures import check_estimators
    from slopewise.simulation.folder import QUICK, REPRODUCTION
    from slopewise.simulation.verdicts import tally_in

    if launch(args, QUICK if args.quick else REPRODUCTION, [f"quick={args.quick}"]):
        tally = f"{tally_in(args.out)}."
        print("Quick run: too few replications to test the papers." if args.quick else tally)
        print(printable(f"Open {args.out / 'index.html'}"))
        check_estimators(*sorted(path.parent for path in args.out.glob("studies/*/failures.csv")))
    return 0
