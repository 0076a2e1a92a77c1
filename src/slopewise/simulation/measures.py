"""Performance measures with their Monte Carlo standard errors, from a stream of replications.

They are those of Morris, White and Crowther (2019), "Using simulation studies to evaluate
statistical methods". The error of the empirical standard error uses the estimates' own kurtosis,
where theirs assumes normality; the estimates here are often far from normal.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.simulation.analyse import COEFFICIENTS
from slopewise.simulation.plan import Cell

# Columns shaped (estimators, replications).
Window = Mapping[str, np.ndarray]


class Measure(NamedTuple):
    """One line of the summary. `used` counts the replications behind the value."""

    estimator: str
    target: str
    measure: str
    value: float
    mcse: float
    used: int
    failures: int


class Mean:
    """A running mean for each estimator, which skips NaN. Windows merge by Chan's update."""

    def __init__(self) -> None:
        self.count: Floats = np.zeros(1)
        self.total: Floats = np.zeros(1)
        self._squares: Floats = np.zeros(1)

    def add(self, values: Floats) -> None:
        """Take in more replications."""
        present = ~np.isnan(values)
        values = np.where(present, values, 0.0)
        count, total = present.sum(axis=1), values.sum(axis=1)
        mean = total / np.maximum(count, 1)
        step = mean - self.total / np.maximum(self.count, 1)
        between = step**2 * self.count * count / np.maximum(self.count + count, 1)
        within = (((values - mean[:, None]) * present) ** 2).sum(axis=1)
        self._squares = self._squares + within + between
        self.count, self.total = self.count + count, self.total + total

    @property
    def value(self) -> Floats:
        """The mean."""
        return self.total / self.count

    @property
    def sd(self) -> Floats:
        """The standard deviation of the values."""
        return np.sqrt(self._squares / np.maximum(self.count - 1, 0))

    @property
    def mcse(self) -> Floats:
        """The standard error of the mean."""
        return self.sd / np.sqrt(self.count)


@np.errstate(all="ignore")
def cell_measures(cell: Cell, windows: Callable[[], Iterator[Window]]) -> list[Measure]:
    """Every measure of a cell. `windows` is read twice, since some need the others first."""
    labels = list(cell.estimators)
    means: dict[tuple[str, str], Mean] = defaultdict(Mean)
    failures = np.zeros(len(labels), int)
    for window in windows():
        failures += np.count_nonzero(window["status"], axis=1)
        for key, values in _contributions(cell, window):
            means[key].add(values)
    found = {key: (mean.value, mean.mcse, mean.count) for key, mean in means.items()}
    found |= _second_pass(cell, windows, means)

    measures = []
    for index, (label, estimator) in enumerate(cell.estimators.items()):
        for target, measure in _listed(estimator):
            value, mcse, used = (part[index] for part in found[target, measure])
            # A user's function need not give an intercept or intervals.
            optional = estimator["kind"] == "user" and (target != "slope" or measure in _OF_LIMITS)
            if used or not optional:
                counts = int(used), int(failures[index])
                measures.append(Measure(label, target, measure, float(value), float(mcse), *counts))
    return measures


_OF_ESTIMATES = ("bias", "empirical_se", "mse", "relative_efficiency")
_OF_LIMITS = ("coverage", "width", "unbounded")


def _listed(estimator: Mapping) -> list[tuple[str, str]]:
    bounds = estimator["kind"] == "bounds"
    names = [f"bound_{name}" for name in _OF_LIMITS] if bounds else list(_OF_ESTIMATES)
    names += _OF_LIMITS if estimator["conf_int"] is not None else ()
    pairs = [(target, name) for target in COEFFICIENTS for name in names]
    return pairs + [(name, "mean") for name in estimator["keep"]]


def _contributions(cell: Cell, window: Window) -> Iterator[tuple[tuple[str, str], Floats]]:
    """What each replication adds to each measure that is a mean; NaN where it adds nothing."""
    for target in COEFFICIENTS:
        truth = cell.design[target]
        error = window[target] - truth
        yield (target, "bias"), error
        yield (target, "mse"), error**2
        for prefix in ("", "bound_"):
            if f"{target}_{prefix}lower" in window:
                lower, upper = (window[f"{target}_{prefix}{end}"] for end in ("lower", "upper"))
                absent, bounded = np.isnan(lower) | np.isnan(upper), np.isfinite(upper - lower)
                covered = (lower <= truth) & (truth <= upper)
                yield (target, f"{prefix}coverage"), np.where(absent, np.nan, covered)
                yield (target, f"{prefix}width"), np.where(bounded, upper - lower, np.nan)
                yield (target, f"{prefix}unbounded"), np.where(absent, np.nan, ~bounded)
    for name in {name for estimator in cell.estimators.values() for name in estimator["keep"]}:
        yield (name, "mean"), np.where(window["status"] == 0, window[name], np.nan)


def _second_pass(
    cell: Cell, windows: Callable[[], Iterator[Window]], means: Mapping[tuple[str, str], Mean]
) -> dict[tuple[str, str], tuple[Floats, Floats, Floats]]:
    """The empirical standard error, and efficiency against the rival with the least MSE.

    Efficiency is a ratio of means over the replications that both fitted. By the delta method its
    error is that of the mean of (rival − ratio × own) / own mean, which keeps their correlation.
    """
    rivals = np.isin(list(cell.estimators), cell.efficiency_against)
    best = {}
    for target in COEFFICIENTS:
        mse = np.where(rivals, means[target, "mse"].value, np.nan)
        best[target] = None if np.isnan(mse).all() else np.nanargmin(mse)
    sums: dict[tuple[str, str], Mean] = defaultdict(Mean)
    for window in windows():
        for target, index in best.items():
            error = window[target] - cell.design[target]
            sums[target, "spread"].add((error - means[target, "bias"].value[:, None]) ** 2)
            rival = np.nan if index is None else error[index] ** 2
            both = np.where(np.isnan(error + rival), np.nan, 1.0)
            sums[target, "own"].add(both * error**2)
            sums[target, "rival"].add(both * rival)
            sums[target, "difference"].add(rival - error**2)

    found = {}
    for target in COEFFICIENTS:
        bias, spread = means[target, "bias"], sums[target, "spread"]
        sd_error = np.where(bias.sd == 0, 0.0, bias.sd * spread.mcse / (2 * spread.value))
        found[target, "empirical_se"] = bias.sd, sd_error, bias.count
        own, other, difference = (sums[target, name] for name in ("own", "rival", "difference"))
        ratio = other.value / own.value
        # var(a − r·b), from the variances of a, b and a − b.
        variance = (1 - ratio) * (other.mcse**2 - ratio * own.mcse**2) + ratio * difference.mcse**2
        ratio_error = np.sqrt(np.maximum(variance, 0)) / own.value
        found[target, "relative_efficiency"] = ratio, ratio_error, own.count
    return found
