"""What a finished run has to tell of the fits that failed."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from slopewise.simulation.csv_files import read_csv
from slopewise.simulation.plan import FAILURES_FILE, NO_LIMITS, Plan, read_plan


class Failures(NamedTuple):
    """A study's fits that failed, and those that gave no confidence limits.

    `total` says why, for each estimator that failed on every sample of the study.
    """

    failed: int
    without_limits: int
    total: dict[str, str]


def failures_of(plan: Plan, folder: Path) -> Failures:
    """The counts in the folder's failures.csv."""
    failed: Counter[str] = Counter()
    reasons: dict[str, str] = {}
    without_limits = 0
    for row in read_csv(folder / FAILURES_FILE):
        if row["message"].startswith(NO_LIMITS):
            without_limits += int(row["count"])
        else:
            failed[row["estimator"]] += int(row["count"])
            reasons.setdefault(row["estimator"], row["message"])
    tried: Counter[str] = Counter()
    for cell in plan.cells if failed else ():
        tried.update(dict.fromkeys(cell.estimators, cell.replications))
    total = {label: reasons[label] for label in failed if failed[label] == tried[label]}
    return Failures(failed.total(), without_limits, total)


def check_estimators(*folders: Path) -> None:
    """Raise if an estimator failed on every sample of one of these finished studies."""
    for folder in folders:
        for label, reason in failures_of(read_plan(folder), folder).total.items():
            raise RuntimeError(
                f"{label} failed on every sample: {reason} (see {folder / FAILURES_FILE}); "
                "the other results are complete"
            )
