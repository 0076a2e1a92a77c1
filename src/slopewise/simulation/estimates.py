"""The columns that are stored of what an estimator returns.

For a target T, `T` is the estimate, `T_lower` and `T_upper` are confidence limits, `T_se` is the
standard error, and `T_bound_lower` and `T_bound_upper` are bounds.
"""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from slopewise.data.interval import Interval
from slopewise.simulation.plan import LIBRARY, Cell

LIMITS = ("_lower", "_upper", "_se")
BOUNDS = ("_bound_lower", "_bound_upper")

Values = dict[str, Any]


class Outcome(NamedTuple):
    """One estimator's columns for a batch, `status` among them, and why rows failed, by row."""

    columns: Values
    messages: dict[int, str]

    def put(self, rows: np.ndarray | slice, part: "Outcome", count: int) -> None:
        """Make `part` these `rows` of an outcome that has `count` in all."""
        for name, values in part.columns.items():
            if name not in self.columns:
                self.columns[name] = np.full(count, np.nan)
            self.columns[name][rows] = values
        if part.messages:
            places = np.arange(count)[rows]
            self.messages.update({int(places[row]): text for row, text in part.messages.items()})


def part_of(value: Any, rows: Any) -> Any:
    """A copy of these rows of an estimator's argument. What is not a column stays as it is."""
    if isinstance(value, np.ndarray):
        return value[rows].copy()
    if isinstance(value, Interval):
        return Interval(part_of(value.lower, rows), part_of(value.upper, rows))
    return {k: part_of(v, rows) for k, v in value.items()} if isinstance(value, dict) else value


def value_columns(cell: Cell) -> list[str]:
    """The numeric columns that the cell's estimators may have."""
    estimators = cell.estimators.values()
    suffixes: list[tuple[str, ...]] = [("",)]
    suffixes += [LIMITS] * any(each["conf_int"] is not None for each in estimators)
    suffixes += [BOUNDS] * any(each["kind"] == "bounds" for each in estimators)
    columns = [name + end for ends in suffixes for name in cell.estimands for end in ends]
    return list(dict.fromkeys(columns + [name for each in estimators for name in each["keep"]]))


def of_result(result: Any, cell: Cell, estimator: Mapping[str, Any]) -> Values:
    """The columns of a `Fit` or a `Bounds`, of one sample or of a batch."""
    data, bounds = result.data, estimator["kind"] == "bounds"
    names = [name for name in data.control_names if name in cell.estimands]
    # With controls, the line's height would be at their means, which differ between samples.
    heights = {} if data.control_names else cell.heights

    def coefficients(found: Any) -> Values:
        line = {"slope": found.slope} | ({"intercept": found.intercept} if data.intercept else {})
        return {name: found.coef[name] for name in names} | line

    values: Values = {}
    if bounds:
        ranges = coefficients(result) | {name: result.band(at) for name, at in heights.items()}
        for name, ends in ranges.items():
            values |= zip((name + end for end in BOUNDS), ends, strict=True)
    else:
        values |= {k: result.details[k] for k in cell.estimands[2:] if k in result.details}
        values |= coefficients(result) | {k: result.predict(at) for k, at in heights.items()}
        values |= {k: getattr(result, k) for k in estimator["keep"] if hasattr(result, k)}
    if estimator["conf_int"] is None:
        return values
    found = result.conf_int(cell.level, **estimator["conf_int"])
    errors = {**found.se, "slope": found.slope_se, "intercept": found.intercept_se}
    for name, (lower, upper) in coefficients(found).items():
        limits = lower, upper, errors.get(name, np.nan)
        values |= zip((name + end for end in LIMITS), limits, strict=True)
    if heights and not bounds:
        lower, upper = result.band([*heights.values()], cell.level, **estimator["conf_int"])
        for index, name in enumerate(heights):
            values |= {f"{name}_lower": lower[..., index], f"{name}_upper": upper[..., index]}
    return values


class Reader:
    """Finds the columns in whatever a user's function returns."""

    def __init__(self, cell: Cell, estimator: Mapping[str, Any]) -> None:
        self._cell, self._estimator = cell, estimator
        self._bounds = estimator["kind"] == "bounds"
        ends = (BOUNDS if self._bounds else ("",)) + LIMITS * (estimator["conf_int"] is not None)
        self._wanted = [name + end for name in cell.estimands for end in ends] + estimator["keep"]
        self.needed = [f"slope{end}" for end in BOUNDS] if self._bounds else ["slope"]

    def __call__(self, result: Any) -> Values:
        if isinstance(result, dict | Mapping):
            given = self._with_pairs_as_bounds(result) if self._bounds else result
            values = {k: given[k] for k in self._wanted if k in given and given[k] is not None}
        elif type(result).__module__.startswith(f"{LIBRARY}.") and hasattr(result, "data"):
            values = of_result(result, self._cell, self._estimator)
        elif hasattr(result, "slope"):
            names = [name for name in ("slope", *self._wanted) if hasattr(result, name)]
            return self({name: getattr(result, name) for name in names})
        elif self._bounds:
            values = self._with_pairs_as_bounds({"slope": result})
        else:
            values = {"slope": result} if isinstance(result, numbers.Real | np.ndarray) else {}
        if any(name not in values for name in self.needed):
            example = "(lower, upper)" if self._bounds else "a number"
            raise TypeError(
                f"the function returned a {type(result).__name__} without a slope; "
                f"return {example}, or {{'slope': ..., 'intercept': ...}}"
            )
        return values

    def _with_pairs_as_bounds(self, given: Mapping[str, Any]) -> Values:
        values = dict(given)
        for name in self._cell.estimands:
            if isinstance(pair := values.pop(name, None), tuple | list | np.ndarray):
                if len(pair) != 2:
                    raise ValueError(f"the bounds of the {name} must be (lower, upper)")
                values |= zip((name + end for end in BOUNDS), pair, strict=True)
        return values
