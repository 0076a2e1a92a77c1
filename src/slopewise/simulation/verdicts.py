"""Whether a published value agrees with ours, and verdicts.csv, which says so for each."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from slopewise.simulation.csv_files import read_csv, write_csv
from slopewise.simulation.measures import SHARES
from slopewise.simulation.plan import SUMMARY_FILE, VERDICTS_FILE, Plan

STANDARD_ERRORS = 3
_FLOATING_POINT = 1e-9  # of the rounding: an exact value may lie on the very edge of it


class Estimate(NamedTuple):
    """A reproduced value. One that is exact has no error and no replications."""

    value: float
    mcse: float = 0.0
    replications: int = 0

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.mcse * abs(factor), self.replications)


class Comparison(NamedTuple):
    """A value as printed and as reproduced, on the same scale.

    A paper that states no count of `replications` is allowed no simulation error. That is the
    strictest reading, which cannot turn a difference into agreement. For a share, such as coverage,
    `whole` is what stands for all: 1, or 100 in percent.
    """

    printed: str
    ours: Estimate
    replications: int | None = None
    whole: float | None = None

    @property
    def gap(self) -> float:
        return self.ours.value - float(self.printed)

    @property
    def decimals(self) -> int:
        """The place of the last printed digit, counted from the decimal point."""
        return -int(Decimal(self.printed).as_tuple().exponent)

    @property
    def rounding(self) -> float:
        """Half a unit of the last printed digit."""
        return 0.5 * 10.0**-self.decimals

    @property
    def published_error(self) -> float:
        """The standard error that our simulation would have at the paper's replication count."""
        return self.ours.mcse * math.sqrt(self.ours.replications / (self.replications or math.inf))

    @property
    def combined_error(self) -> float:
        error = math.hypot(self.ours.mcse, self.published_error)
        if not (self.whole and self.ours.replications):
            return error
        # A share with few events or none understates its own error. The pooled share does not.
        ours, theirs = self.ours.replications, self.replications or math.inf
        weight = ours / (ours + theirs)
        pooled = (weight * self.ours.value + (1 - weight) * float(self.printed)) / self.whole
        variance = max(pooled * (1 - pooled), 0) * (1 / ours + 1 / theirs)
        return max(error, abs(self.whole) * math.sqrt(variance))

    @property
    def tolerance(self) -> float:
        return self.rounding + STANDARD_ERRORS * self.combined_error

    @property
    def excess(self) -> float:
        """The part of the gap that rounding cannot explain, signed, in combined standard errors."""
        beyond = abs(self.gap) - self.rounding * (1 + _FLOATING_POINT)
        if not (math.isfinite(beyond) and math.isfinite(self.combined_error)):
            return math.nan
        if beyond <= 0:
            return 0.0
        error = self.combined_error
        return math.copysign(beyond / error if error else math.inf, self.gap)

    @property
    def agrees(self) -> bool:
        return abs(self.excess) <= STANDARD_ERRORS

    @property
    def distance(self) -> str:
        """How far apart the two values are, in words."""
        if not self.combined_error:
            return f"{abs(self.gap):.3g}"
        return f"{abs(self.excess):.1f} combined standard errors beyond rounding"

    @property
    def note(self) -> str:
        """Why the values differ, if they do."""
        if math.isnan(self.excess):
            return "The study gave no finite value and error to compare."
        if self.agrees:
            return ""
        if self.whole and float(self.printed) / self.whole > 1:
            return f"A share is at most {self.whole:g}; if this is in percent, give its scale."
        return f"Off by {self.distance}."

    def columns(self, *notes: str) -> dict[str, Any]:
        """What verdicts.csv adds to a published row."""
        return {
            "reproduced": self.ours.value,
            "mcse": self.ours.mcse,
            "verdict": "agrees" if self.agrees else "differs",
            "note": " ".join(filter(None, [self.note, *notes])),
        }


def comparisons(plan: Plan, folder: Path) -> list[Comparison]:
    """Each row of the study's published table against its line of the summary."""
    keys = [(str(r["cell"]), *_names(r)) for r in plan.published]
    found = dict.fromkeys(keys, Estimate(math.nan, math.nan))
    for line in read_csv(folder / SUMMARY_FILE):
        if (key := (line["cell"], *_names(line))) in found:
            value, error = (float(line[name] or "nan") for name in ("value", "mcse"))
            found[key] = Estimate(value, error, int(line["used"]))
    return [
        Comparison(
            row["printed"],
            found[key].times(row["scale"]),
            row["replications"],
            row["scale"] if row["measure"] in SHARES else None,
        )
        for key, row in zip(keys, plan.published, strict=True)
    ]


def _names(row: Mapping[str, Any]) -> tuple[str, str, str]:
    return row["estimator"], row["target"], row["measure"]


def write_verdicts(plan: Plan, folder: Path) -> None:
    """Write verdicts.csv beside the summary, if the study has a published table."""
    if plan.published:
        judged = zip(plan.published, comparisons(plan, folder), strict=True)
        rows = (row["given"] | each.columns(row["given"].get("note", "")) for row, each in judged)
        write_rows(folder / VERDICTS_FILE, rows)


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows of verdicts that all have the same columns."""
    rows = list(rows)
    write_csv(path, [rows[0], *(row.values() for row in rows)], ".10g")


def tally_in(folder: Path) -> str:
    """How many of the values in the folder's verdicts.csv agree, in words."""
    verdicts = [row["verdict"] for row in read_csv(folder / VERDICTS_FILE)]
    return f"{verdicts.count('agrees')} of {len(verdicts)} published values agree"
