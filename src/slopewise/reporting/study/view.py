"""A study's summary as arrays of cells by estimators, with the labels and scales to draw them."""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from slopewise.arrays import Floats, Ints
from slopewise.plotting.labels import plain_text
from slopewise.simulation.results import Results
from slopewise.text import printable

_TITLES = {
    "bias": "Bias",
    "empirical_se": "Empirical SE",
    "mse": "MSE",
    "rmse": "RMSE",
    "median_error": "Median error",
    "relative_efficiency": "Relative efficiency",
    "bound_coverage": "Bounds hold the truth",
    "bound_width": "Width of bounds",
    "bound_unbounded": "Infinite bounds",
    "coverage": "Coverage",
    "width": "Interval width",
    "unbounded": "Infinite intervals",
    "missing_limits": "No limits",
    "rejection": "Rejection rate",
    "bias_eliminated_coverage": "Bias-eliminated coverage",
    "model_se": "Model SE",
    "model_se_relative_error": "Relative error of the model SE",
}
# These are news only where they are not zero.
_MISHAPS = ("unbounded", "bound_unbounded", "missing_limits")
_MAGNITUDES = ("empirical_se", "mse", "rmse", "model_se", "width", "bound_width")
_CENTRED = ("bias", "median_error", "model_se_relative_error")
_WIDE_RANGE = 50  # the ratio of sizes beyond which a linear scale hides most values
_LARGEST_DRAWN = 1e150  # matplotlib's transforms overflow on larger values


class Panel(NamedTuple):
    """One measure of one target, by cell and estimator; NaN where there is no value."""

    name: str
    title: str
    values: Floats
    errors: Floats
    reference: Floats | None  # by cell: the value to aim for, if there is one

    def with_one_reference(self) -> "Panel":
        """Coverage as its surplus over the nominal level, if that varies from cell to cell."""
        if self.reference is None or np.ptp(self.reference) == 0:
            return self
        surplus, title = self.values - self.reference[:, None], f"{self.title} minus its level"
        return Panel("surplus", title, surplus, self.errors, np.zeros(len(surplus)))

    def drawable(self) -> "Panel":
        """Without the values that no axis can hold."""
        values, errors = (np.where(np.abs(a) < _LARGEST_DRAWN, a, np.nan) for a in self[2:4])
        return self._replace(values=values, errors=errors)

    @property
    def is_blank(self) -> bool:
        """Whether there is no value, or only the news that nothing went wrong."""
        present = self.values[~np.isnan(self.values)]
        return not (present.any() if self.name in _MISHAPS else present.size)

    def scale(self) -> dict[str, Any]:
        """Arguments for `set_xscale` that keep a few huge values from flattening the rest."""
        sizes = np.abs(self.values[np.isfinite(self.values)])
        if self.name in _MAGNITUDES and sizes.size and 0 < sizes.min() < sizes.max() / _WIDE_RANGE:
            return {"value": "log"}
        if self.name in _CENTRED and sizes.any():
            usual = max(np.quantile(sizes, 0.75, method="lower"), sizes.max() * 1e-12)
            if sizes.max() > _WIDE_RANGE * usual:
                return {"value": "symlog", "linthresh": 10 ** np.ceil(np.log10(usual))}
        return {"value": "linear"}


class View:
    """The cells, factors and estimators of a study, under the user's labels, for one target."""

    def __init__(self, results: Results) -> None:
        self.results, self.target = results, "slope"
        self.cells = results.cells
        self.factors = [
            name for name in results.factors if self.cells[name].nunique(dropna=False) > 1
        ]
        self.estimators = [self.label(name) for name in results.estimators]
        summary = results.summary
        self._rows: dict[Any, Any] = summary.groupby(["target", "measure"], sort=False).indices
        self._cell = summary["cell"].to_numpy(int)
        self._estimator = pd.Index(results.estimators).get_indexer(pd.Index(summary["estimator"]))
        self._numbers = summary[["value", "mcse", "used", "failures"]].to_numpy(float).T
        # One estimator, or one with several kinds of interval, has nothing to be compared with.
        self.compares = bool((np.abs(self.column("relative_efficiency") - 1) > 1e-9).any())

    def of(self, target: str) -> "View":
        """The same study, for another target."""
        other = copy.copy(self)
        other.target = target
        return other

    def targets_with(self, measure: str) -> list[str]:
        """The targets, or kept details, that have this measure."""
        found = [
            (rows[0], target) for (target, name), rows in self._rows.items() if name == measure
        ]
        return [target for _, target in sorted(found)]

    def label(self, name: Any) -> str:
        """What the study calls an estimator, a factor, a level or a target."""
        text = level_text(name)
        return self.results.plan.labels.get(text, text)

    def title(self, measure: str) -> str:
        """What the study, or else the manual, calls a measure."""
        return self.results.plan.labels.get(measure, _TITLES.get(measure, measure))

    def column(self, measure: str, name: str = "value") -> Floats:
        """A column of the summary for one measure, by cell and estimator."""
        rows = self._rows.get((self.target, measure), [])
        numbers = self._numbers[["value", "mcse", "used", "failures"].index(name)]
        table = np.full((len(self.cells), len(self.estimators)), np.nan)
        table[self._cell[rows], self._estimator[rows]] = numbers[rows]
        return table

    def measure(self, name: str) -> Panel:
        reference = np.zeros(len(self.cells)) if name in _CENTRED else None
        if name in ("coverage", "bias_eliminated_coverage"):
            reference = self.cells["level"].to_numpy()
        return Panel(
            name, self.title(name), self.column(name), self.column(name, "mcse"), reference
        )

    def measures(self, *names: str) -> list[Panel]:
        """Those of the named measures that have something to say."""
        wanted = (name for name in names if self.compares or name != "relative_efficiency")
        return [panel for panel in map(self.measure, wanted) if not panel.is_blank]

    def panels(self, *names: str) -> list[Panel]:
        """Those of the named measures that have something to draw."""
        drawable = (panel.drawable() for panel in self.measures(*names))
        return [panel for panel in drawable if not panel.is_blank]

    def truths(self) -> Floats:
        """The target's true value in each cell."""
        return np.array([cell.truths.get(self.target, np.nan) for cell in self.results.plan.cells])

    def nulls(self) -> Floats:
        """The value that `rejection` tests in each cell."""
        return np.array([cell.null.get(self.target, 0.0) for cell in self.results.plan.cells])

    def levels(self, factor: str) -> tuple[Ints, list[str]]:
        """Each cell's place among the factor's levels (−1 where it does not apply), and those."""
        places, levels = pd.factorize(self.cells[factor])
        return places, [self.label(level) for level in levels]

    def cell_label(self, cell: int, leaving_out: str | None = None) -> str:
        """The cell's settings, or its number if they are too long for a figure."""
        values = {name: self.cells[name].iloc[cell] for name in self.factors if name != leaving_out}
        bare = {self.label(name): self.label(v) for name, v in values.items() if not pd.isna(v)}
        named = [f"{name} = {level}" for name, level in bare.items()]
        short = [text for text in map(", ".join, (named, bare.values())) if len(text) <= 60]
        return short[0] if short else f"cell {cell}"


def level_text(level: Any) -> str:
    if pd.isna(level):
        return "–"
    return f"{level:.10g}" if isinstance(level, float) else str(level)


def figure_text(text: str, longest: int = 28) -> str:
    """A user's text as a label, shortened in the middle if need be."""
    text = printable(text)
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return plain_text(text)


def spread(count: int, most: int) -> Ints:
    """At most `most` of the numbers below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def scattered(count: int, most: int) -> Ints:
    """At most `most` of the numbers below `count`, at steps that no factor's period can match."""
    golden_turns = np.arange(count) * (5**0.5 - 1) / 2 % 1
    return np.sort(np.argsort(golden_turns)[:most])
