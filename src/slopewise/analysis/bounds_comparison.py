"""Bounds from several methods, side by side. One method's failure leaves the others standing."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.analysis.choice import IntervalChoice, fit_with, one_sample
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
    range_text,
)
from slopewise.analysis.groups import groups_of
from slopewise.analysis.line import Line
from slopewise.analysis.ranges import Range
from slopewise.arrays import Column
from slopewise.data.boxes import Boxes
from slopewise.data.container import Data
from slopewise.estimators.bounded import BOUNDED, bounded_methods, check_bounded
from slopewise.estimators.registry import ESTIMATORS, lacks
from slopewise.intervals.bounds import bounds
from slopewise.text import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COEFFICIENTS = ("slope", "intercept")
_MODEL = "model"
_MOST_DISTINCT_BOXES = 50_000


class BoundsComparison(Findings):
    """The bounds of several methods, and beside them the lines that a model of the errors gives.

    Attributes:
        bounds: each method's `Bounds`. With groups, the keys read "method: group".
        ranges: the same, each with its confidence `intervals`.
        lines: the `fit` and `intervals` of each estimator that takes the intervals as they are.
        failures: why each of the others has no answer.
        left_out: the main methods that were not tried, since these data would make them slow.
    """

    left_out: Sequence[str] = ()

    def __init__(
        self, data: Data, methods: Sequence[str], choice: IntervalChoice, options: Mapping[str, Any]
    ) -> None:
        self.data, self.choice, self._options = data, choice, options
        groups: dict[Any, Data] = groups_of(data) if data.grouping else {None: data}
        self._tasks = {
            method if group is None else f"{method}: {group}": (method, group, part)
            for method in methods
            for group, part in groups.items()
        }
        answers, self.failures = attempt_each(list(self._tasks), self._answer)
        self.ranges = {name: each for name, each in answers.items() if isinstance(each, Range)}
        self.lines = {name: each for name, each in answers.items() if isinstance(each, Line)}
        self.bounds = {name: each.bounds for name, each in self.ranges.items()}

    def records(self) -> list[dict[str, Any]]:
        """One for each method, all with the same keys. None marks what a method did not give."""
        return self._records

    def remarks(self) -> list[str]:
        """The methods' notes and failures, and which were left out."""
        slow = f"{', '.join(self.left_out)}: Slow for so many different boxes; run only when named."
        return super().remarks() + [slow] * bool(self.left_out)

    def tables(self) -> list[TextTable]:
        """The bounds; and those of the controls, if there are any."""
        records, interval = self.records(), interval_header(self.choice.level)
        keys = ["method", *["group"] * bool(self.data.grouping)]
        labels = ["method", *([self.data.grouping.name] if self.data.grouping else [])]
        shown = _COEFFICIENTS[: 1 + self.data.intercept]
        specs = {name: digits_for(ends(r, f"{name}_bound") for r in records) for name in shown}
        rows = [[*labels, *(cell for name in shown for cell in (name, interval)), "bounds are"]]
        for record in records:
            cells = [cell for name in shown for cell in _cells(record, f"{name}_", specs[name])]
            rows.append([*(record[key] for key in keys), *cells, _kind(record)])
        level = percent(self.choice.level)
        caption = f"The bounds, with {level} confidence intervals for the coefficients."
        tables = [TextTable("bounds", caption, rows, records, len(keys))]
        controls = [
            {key: record[key] for key in keys} | {"control": name, **parts}
            for record in records
            for name, parts in record["coef"].items()
        ]
        rows = [[*labels, "control", "coefficient", interval]]
        for each in controls:
            cells = _cells(each, "", digits_for([ends(each, "bound")]))
            rows.append([*(each[key] for key in keys), each["control"], *cells])
        caption = "The bounds on the controls' coefficients."
        return tables + [TextTable("controls", caption, rows, controls, len(keys) + 1)] * bool(
            controls
        )

    def plot(self) -> "Figure":
        """A row for each method: the boxes with its band, its extreme data sets, and its region."""
        from slopewise.analysis.figures.bounds import bounds_figure

        return bounds_figure(self.bounds)

    def _answer(self, name: str) -> Range | Line:
        method, _, data = self._tasks[name]
        answer: Range | Line
        if method in BOUNDED:
            taken = {k: v for k, v in self._options.items() if k in BOUNDED[method].options}
            answer = Range(bounds(data, method=method, **taken), self.choice)
        else:
            answer = Line(fit_with(method, data, {}), IntervalChoice(self.choice.level))
        answer.intervals  # noqa: B018 (a failure here is the method's, too)
        return answer

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return list(map(self._record, self._tasks))

    def _record(self, name: str) -> dict[str, Any]:
        method, group, data = self._tasks[name]
        found = self.ranges.get(name) or self.lines.get(name)
        b, intervals = self.bounds.get(name), found and found.intervals
        fit = self.lines[name].fit if name in self.lines else None
        record: dict[str, Any] = {"method": method} | ({} if group is None else {"group": group})
        for each in _COEFFICIENTS:
            record[each] = getattr(b, each, None)
            parts = _parts(getattr(fit, each, None), record[each], getattr(intervals, each, None))
            parts["attained_lower"], parts["attained_upper"] = getattr(
                b and b.attained, each, _NONE
            )
            record |= {f"{each}_{part}": value for part, value in parts.items()}
        controls = {
            each: _parts(*(getattr(one, "coef", {}).get(each) for one in (fit, b, intervals)))
            for each in (data.control_names if found else ())
        }
        return record | {
            "kind": _MODEL if fit else getattr(b, "kind", None),
            **{each: getattr(b, each, None) for each in ("sharp", "gap")},
            **data_fields(data),
            "level": self.choice.level,
            "interval": getattr(intervals, "method", None),
            "description": BOUNDED[method].summary
            if method in BOUNDED
            else ESTIMATORS[method].assumption,
            "notes": found.notes if found else [],
            "error": self.failures.get(name),
            "coef": controls,
        }


_NONE = (None, None)


def compare_bounds(
    x: Column,
    y: Column = None,
    methods: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    resamples: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> BoundsComparison:
    """Bound several methods on the same interval data, as `slopewise bounds` does.

    Parameters
    ----------
    x, y : columns or `Interval`s, or `Data` alone
    methods : names, or "all", optional
        By default the main ones that suit the data. For an interval y and a precise x those include
        `structural`, whose one line rests on normal errors and shows what that assumption buys.
    level : float
        The confidence level.
    resamples, seed : int, optional
        For the methods whose intervals come from the bootstrap.
    **options
        `controls`, `weights`, `clusters`, `by`, and the methods' own options, such as `q`.

    Returns
    -------
    BoundsComparison
        With `bounds`, `failures`, `records()` and `to_frame()`.
    """
    data = one_sample(x, y, options, grouped=True)
    chosen = _choose([methods] if isinstance(methods, str) else methods or (), data)
    for option in options:
        users = [name for name, entry in BOUNDED.items() if option in entry.options]
        if not set(users) & set(chosen):
            whose = f"only {' and '.join(users)}" if users else "no method"
            raise ValueError(f"{whose} can take the option {option} for bounds")
    choice = IntervalChoice(level, None, resamples, seed)
    slow = [] if methods else _slow(chosen, data, options)
    comparison = BoundsComparison(data, [m for m in chosen if m not in slow], choice, options)
    comparison.left_out = slow
    return comparison.checked()


def _slow(methods: Sequence[str], data: Data, options: Mapping[str, Any]) -> list[str]:
    """Those whose certificates would take minutes. Rows with equal boxes count once."""
    if "interval_x" not in data.features or options or data.length <= _MOST_DISTINCT_BOXES:
        return []
    first = np.array([end[0, : 2 * _MOST_DISTINCT_BOXES] for end in Boxes.of(data.sample)])
    many = np.unique(first, axis=1).shape[1] > _MOST_DISTINCT_BOXES
    return [name for name in methods if many and name in BOUNDED and BOUNDED[name].slow_for_boxes]


def _choose(asked: Sequence[str], data: Data) -> list[str]:
    able = bounded_methods(data.features)
    models = [name for name in ESTIMATORS if not data.is_precise and not lacks(name, data.features)]
    if not asked or "all" in asked:
        asked = [name for name in able or BOUNDED if asked or BOUNDED[name].main] + models
    for name in asked:
        if name not in models:
            check_bounded(name, data.features)
    return list(dict.fromkeys(asked))


def _parts(estimate: float | None, bound: Any, limits: Any) -> dict[str, float | None]:
    names = ("estimate", "bound_lower", "bound_upper", "ci_lower", "ci_upper")
    return dict(zip(names, (estimate, *(bound or _NONE), *(limits or _NONE)), strict=True))


def _cells(record: Record, stem: str, spec: str) -> list[str]:
    estimate = record[f"{stem}estimate"]
    bound = range_text(ends(record, f"{stem}bound"), spec)
    first = bound if estimate is None else number_text(estimate, spec)
    return [first, range_text(ends(record, f"{stem}ci"), spec)]


def _kind(record: Record) -> str:
    kind, gap = record["kind"], record["gap"]
    if record["slope"] == (-math.inf, math.inf) and kind != "inner":
        return "infinite"
    if kind == "outer" and gap and gap < 0.995:
        return f"outer (gap {100 * gap:.2g}%)"
    words = {"inner": "inner (from a search)", "fixed pairs": "for fixed pairs", None: "-"}
    return "none: rests on normal errors" if kind == _MODEL else str(words.get(kind, kind))
