"""`slopewise simulate`: run a study file through the workflow."""

import argparse
import os
from pathlib import Path
from urllib.parse import quote

from slopewise.pipeline.dag import environment_digest, planned
from slopewise.pipeline.launch import launch
from slopewise.pipeline.options import add_workflow_options
from slopewise.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run a simulation study. Repeat the command to resume it or add to it."
    parser.add_argument("study", type=Path, metavar="STUDY.yaml", help="see `slopewise init`")
    add_workflow_options(parser)


def run(args: argparse.Namespace) -> int:
    from slopewise.simulation.failures import check_estimators, failures_of
    from slopewise.simulation.folder import STUDY
    from slopewise.simulation.plan import FAILURES_FILE, SUMMARY_FILE, VERDICTS_FILE, read_plan
    from slopewise.simulation.verdicts import tally_in

    study, out = args.study.resolve(), args.out

    def check(conda: bool) -> None:
        planned(study, out.resolve(), None, environment_digest(conda))

    # Snakemake quotes its settings for a cluster's jobs in a way that some characters break.
    if not launch(args, STUDY, [f"study={quote(os.fsencode(study))}"], check):
        return 0
    plan = read_plan(out)
    failed, without_limits, _ = failures_of(plan, out)
    for count, what in ((failed, "Failed fits"), (without_limits, "Fits without limits")):
        if count:
            print(printable(f"{what}: {count:,}; see {out / FAILURES_FILE}"))
    if plan.published:
        print(printable(f"{tally_in(out)}; see {out / VERDICTS_FILE}"))
    print(printable(f"Summary: {out / SUMMARY_FILE}"))
    print(printable(f"Report: {out / 'report.html'}"))
    check_estimators(out)
    return 0
