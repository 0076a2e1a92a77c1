"""Lines from several methods, side by side. One method's failure leaves the others standing."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from slopewise.analysis.choice import IntervalChoice, choose_methods, fit_with, one_sample
from slopewise.analysis.findings import (
    Findings,
    Record,
    TextTable,
    attempt_each,
    data_fields,
    digits_for,
    ends,
    interval_header,
    number_text,
    p_text,
    range_text,
)
from slopewise.analysis.line import Line
from slopewise.arrays import Column, Floats
from slopewise.data.columns import DATE, new_x, of_kind
from slopewise.data.container import Data
from slopewise.estimators.registry import ESTIMATORS
from slopewise.results.fit import Fit
from slopewise.text import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ESTIMATES = ("slope", "intercept", "scatter")


class FitComparison(Findings):
    """The lines of several methods.

    Attributes:
        fits: each method's `Fit`, the one that uses the most of what is known first.
        lines: the same, each with its `intervals`.
        failures: why each of the other methods has none.
    """

    def __init__(
        self,
        data: Data,
        fitters: Mapping[str, Callable[[Data], Fit]],
        choice: IntervalChoice,
        at: Column = (),
        test_slope: float | None = None,
    ) -> None:
        self.data, self.fitters, self.choice, self.test_slope = data, fitters, choice, test_slope
        self.at: Floats = np.ravel(new_x(at, data.x_kind))
        self.lines, self.failures = attempt_each(list(fitters), self._line)
        self.fits = {name: line.fit for name, line in self.lines.items()}

    def records(self) -> list[dict[str, Any]]:
        """One for each method, all with the same keys. None marks what a method did not give."""
        return self._records

    def tables(self) -> list[TextTable]:
        """The lines; and the controls and the heights, if there are any."""
        return fit_tables(self.records(), self.data, self.choice)

    def plot(self) -> "Figure":
        """A panel for each method: the data, its line and its band."""
        from slopewise.analysis.figures.lines import lines_figure

        return lines_figure(self.lines)

    def checked(self) -> Self:
        """Also refuses an interval rule that none of the methods has."""
        offered = dict.fromkeys(rule for fit in self.fits.values() for rule in fit.interval_rules)
        if offered and self.choice.rule and self.choice.rule not in offered:
            raise ValueError(f"there is no {self.choice.rule!r} interval; use {', '.join(offered)}")
        return super().checked()

    def _line(self, name: str) -> Line:
        line = Line(self.fitters[name](self.data), self.choice)
        line.intervals  # noqa: B018 (a failure here is the method's, too)
        return line

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        blank = dict.fromkeys(
            f"{name}{end}" for name in _ESTIMATES for end in ("", "_lower", "_upper")
        )
        blank |= data_fields(self.data) | {
            "level": self.choice.level,
            "null_slope": self.test_slope,
        }
        blank |= dict.fromkeys(("p_value", "interval", "identified", "assumption"))
        return [
            {"method": name, **blank, "notes": [], "error": self.failures.get(name)}
            | {"details": {}, "coef": {}, "at": {}}
            | ({"assumption": ESTIMATORS[name].assumption} if name in ESTIMATORS else {})
            | (self._fields(self.lines[name]) if name in self.lines else {})
            for name in self.fitters
        ]

    def _fields(self, line: Line) -> dict[str, Any]:
        fit, found = line.fit, line.intervals
        fields = {"interval": found.method, "identified": fit.identified, "notes": line.notes}
        fields |= {"assumption": ESTIMATORS[fit.method].assumption, "details": fit.details}
        for name in _ESTIMATES:
            if (limits := getattr(found, name)) is not None:
                fields[name] = getattr(fit, name)
                fields[f"{name}_lower"], fields[f"{name}_upper"] = limits
        fields["coef"] = {
            name: _estimate(fit.coef[name], *found.coef[name]) for name in self.data.control_names
        }
        if len(self.at):
            heights = map(_estimate, fit.predict(self.at), *line.band(self.at))
            places = place_names(self.at, self.data.x_kind)
            if "x" in self.data.logged:
                places = [f"log({value:.10g})" for value in np.exp(self.at)]
            fields["at"] = dict(zip(places, heights, strict=True))
        if self.test_slope is not None:
            fields["p_value"] = line.p_value(self.test_slope)
        return fields


def compare_fits(
    x: Column,
    y: Column = None,
    methods: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    interval: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    at: Column = (),
    test_slope: float | None = None,
    **options: Any,
) -> FitComparison:
    """Fit several methods to the same data, as `slopewise fit` does.

    Parameters
    ----------
    x, y : columns, or `Data` alone
    methods : names, or "all", optional
        By default the main ones that suit the data and the options.
    level : float
        The confidence level.
    interval : str, optional
        An interval rule, such as "analytic", for the methods that have it.
    resamples, seed : int, optional
        Giving `resamples` asks for the bootstrap. The seed is also that of the random searches.
    at : values of x, optional
        Where to give each line's height, with its interval.
    test_slope : float, optional
        A slope to test.
    **options
        `controls`, `weights`, `clusters`, stated errors and the methods' own options, such as
        `ratio`. Each method gets those that it takes.

    Returns
    -------
    FitComparison
        With `fits`, `failures`, `records()` and `to_frame()`. If no method has a fit, that is a
        `DataError`.

    Examples
    --------
    >>> import slopewise as sw
    >>> found = sw.compare_fits([1, 2, 3, 4], [2, 4, 6, 8], ["ols", "deming"], ratio=1)
    >>> [round(fit.slope, 6) for fit in found.fits.values()]
    [2.0, 2.0]
    """
    data = one_sample(x, y, options)
    choice = IntervalChoice(level, interval, resamples, seed)
    return FitComparison(
        data, fitters(methods, data, options, seed), choice, at, test_slope
    ).checked()


def fitters(
    methods: str | Sequence[str] | None, data: Data, options: Mapping[str, Any], seed: int | None
) -> dict[str, Callable[[Data], Fit]]:
    """For each chosen method, a function that fits it to these data or to a part of them."""
    chosen = choose_methods(methods, data, options)
    options = {**options} if seed is None else {**options, "seed": seed}
    return {name: partial(fit_with, name, options=options) for name in chosen}


def place_names(at: Floats, kind: str) -> list[str]:
    """Values of a kind, as text."""
    if kind == DATE:
        return list(np.datetime_as_string(of_kind(at, kind), "auto"))
    return [f"{value:.10g}" for value in at]


def fit_tables(records: Sequence[Record], data: Data, choice: IntervalChoice) -> list[TextTable]:
    """The tables for records of fits, which may be those of several groups."""
    keys = ["method", *(["group"] if "group" in records[0] else [])]
    labels = ["method", data.grouping.name] if data.grouping and keys[1:] else keys
    interval, null = interval_header(choice.level), records[0]["null_slope"]
    shown = ["slope", *["intercept"] * data.intercept]
    specs = {name: digits_for(ends(record, name) for record in records) for name in shown}
    header = [*labels, *(cell for name in shown for cell in (name, interval))]
    rows = [[*header, *([] if null is None else [f"p (slope {null:g})"]), "assumes"]]
    for record in records:
        cells = []
        for name, spec in specs.items():
            cells += [number_text(record[name], spec), range_text(ends(record, name), spec)]
        cells[0] += "*" * (record["identified"] is False)
        cells += [p_text(record["p_value"])] * (null is not None)
        rows.append([*(record[key] for key in keys), *cells, record["assumption"] or "-"])
    caption = f"The fitted lines, with {percent(choice.level)} confidence intervals"
    caption += f" from {choice.resamples:,} bootstrap samples." if choice.resamples else "."
    tables = [TextTable("fits", caption, rows, records, len(keys))]

    def further(name: str, caption: str, columns: list[str], of: Callable[[Record], Any]) -> None:
        found = [
            {key: record[key] for key in keys} | {columns[0]: label, **parts}
            for record in records
            for label, parts in of(record).items()
        ]
        rows = [[*labels, *columns, interval]]
        for each in found:
            spec = digits_for([ends(each)])
            cells = [number_text(each["estimate"], spec), range_text(ends(each), spec)]
            rows.append([*(each[key] for key in keys), each[columns[0]], *cells])
        tables.extend([TextTable(name, caption, rows, found, len(keys) + 1)] * bool(found))

    caption = "The standard deviation of y about the line, beyond the stated errors."
    further("scatter", caption, ["quantity", "estimate"], _scatter)
    further("controls", "The controls' coefficients.", ["control", "estimate"], lambda r: r["coef"])
    caption = f"The fitted {data.y_name} at each given {data.x_name}"
    caption += ", with the controls at their means." if data.control_names else "."
    further("heights", caption, ["x", "estimate"], lambda record: record["at"])
    return tables


def _scatter(record: Record) -> dict[str, dict[str, float]]:
    if record["scatter"] is None:
        return {}
    return {"scatter": _estimate(record["scatter"], *ends(record, "scatter"))}


def _estimate(value: float, lower: float, upper: float) -> dict[str, float]:
    return {"estimate": float(value), "lower": float(lower), "upper": float(upper)}
