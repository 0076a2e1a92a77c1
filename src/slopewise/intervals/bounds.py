"""The range of an estimator over all precise data inside the intervals."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Column, Floats, PerSample
from slopewise.data.boxes import EPSILON, finite_span
from slopewise.data.container import Data
from slopewise.data.interval import Interval
from slopewise.data.status import Status
from slopewise.errors import DataError
from slopewise.inference.confidence import ConfidenceIntervals
from slopewise.inference.resampling import DEFAULT_RESAMPLES
from slopewise.intervals.explanations import span_text, unbounded_notes
from slopewise.intervals.extremes import Witness, extremes_of
from slopewise.intervals.region import Region, band_of
from slopewise.intervals.request import checked
from slopewise.intervals.sampling import check_request, coefficient_limits
from slopewise.intervals.solver import Solver, options_at, solver_for
from slopewise.numerics.random_stream import DEFAULT_SEED
from slopewise.results.result import Result, control_means
from slopewise.results.summary import Summary, value_text
from slopewise.text import unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# A gap is closed under this share of the range, and is rounding under that of the data's own size.
_CLOSED, _ROUNDING = 1e-9, 1e-12
_HEADINGS = {
    "sharp": "sharp bounds",
    "outer": "outer bounds",
    "inner": "found by search",
    "fixed pairs": "bounds for fixed pairs",
}


class Ranges(NamedTuple):
    """A range for slope and intercept."""

    slope: Interval
    intercept: Interval


def bounds(x: Column, y: Column = None, method: str = "ols", **keywords: Any) -> "Bounds":
    """The least and greatest coefficients that an estimator can give inside the intervals.

    Parameters
    ----------
    x, y : column or Interval
        Each is a precise column, an `Interval(lower, upper)` of columns, or a column of pandas
        intervals; or x is `Data`. Ends may be infinite, and so may the bounds. Rows with a missing
        end are left out. Observations lie on the last axis, and leading axes are a batch.
    method : str
        "ols", "quantile", "huber", "mallows", "theil_sen", "mm", or a monotone paired estimator.
    controls, weights, clusters, intercept, x_name, y_name : optional
        As for `observe`. Controls need a precise x.
    **options
        Those of "quantile", "huber" and "mallows", such as `q` or `scale`.

    Returns
    -------
    Bounds

    Examples
    --------
    >>> b = bounds([0, 1, 2], Interval([0, 1, 2], [1, 2, 3]))
    >>> [round(end, 9) for end in b.slope]
    [0.5, 1.5]
    """
    return Bounds(method, *checked(x, y, method, keywords))


class Bounds(Result):
    """Limits on the coefficients. Values are scalars for one sample and arrays for a batch.

    Attributes:
        slope, intercept: `Interval`s, with the promise that `kind` names. NaN in a batch where
            `status` is not `Status.OK`.
        coef: the `Interval` of every coefficient, by name.
        options: what was fixed beforehand. The estimator with these options stays in the bounds.
        n, n_dropped: rows used, and rows left out for a missing value.
    """

    def __init__(self, method: str, data: Data, options: Mapping[str, Any]) -> None:
        super().__init__(method, data, options)
        self._solvers = [
            solver_for(method, sample, options_at(options, places))
            for places, sample in data.groups
        ]
        self.options |= self._fixed_options()
        self._extremes = extremes_of(self._labels())
        self._directions = list(self._extremes.values())
        self._support = self._table(each.support(self._directions) for each in self._solvers)
        self._failed = np.asarray(np.isnan(self._support).any(axis=1))
        if not data.shape and self._failed[0]:
            raise DataError(f"{method}: no data inside the intervals were found to admit a fit")
        unexplained = self._failed & (data.status == Status.OK)
        self._set_status(self._shaped(np.where(unexplained, Status.TIED_X, data.status)))
        self.slope, self.intercept, *_ = self._ranges(self._support)
        self.coef = self._by_name(self._support)

    @cached_property
    def witnesses(self) -> dict[str, Witness]:
        """The extreme data sets, under keys such as "slope_upper", without the dropped rows.

        A coefficient that is known to be unbounded has none.
        """
        return {name: w for name in self._extremes if (w := self._witness(name))}

    @property
    def attained(self) -> Ranges:
        """What the witnesses reach. Each true extreme lies between this and its bound."""
        return Ranges(*self._ranges(self._reached)[:2])

    @property
    def gap(self) -> PerSample:
        """The greatest distance from a bound to its witness, as a share of that range's width."""
        return self._shaped(self._gaps)

    @property
    def sharp(self) -> PerSample:
        """Whether all the bounds are known to be the estimator's true extremes."""
        return self._shaped((self._gaps <= _CLOSED) & ~self._conditional)

    @property
    def kind(self) -> PerSample:
        """ "sharp", "outer" (may be too wide), "inner" (may be too narrow) or "fixed pairs"."""
        otherwise = self._flat((np.full(len(s), s.kind) for s in self._solvers), "outer")
        kinds = np.where(self._gaps <= _CLOSED, "sharp", otherwise)
        return self._shaped(np.where(self._conditional, "fixed pairs", kinds))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these bounds should know, in sentences."""
        infinite = np.isinf(self._support)
        cautions = [(note, len(each)) for each in self._solvers for note in each.cautions()]
        if self.data.shape:
            counted = self._counted(
                [("A coefficient is unbounded.", np.asarray(infinite.any(axis=1)))]
            )
            return (*dict(cautions), *counted)
        causes = unbounded_notes(self._solvers[0], self.data.features) if infinite.any() else []
        return (*causes, *self._counted([] if infinite.all() else cautions))

    def band(self, x_new: Column, controls: Any = None) -> Interval:
        """Bounds on the line's height at `x_new`, and at the new `controls` or else their means.

        For a batch, the axes of `x_new` follow those of the batch.
        """
        return band_of(self._solvers, self._heights(x_new, controls))

    def region(self, directions: int | None = None) -> Region:
        """The region of (intercept, slope) for the same data and options. See `region`."""
        return Region(self._only_solver(), self.data, self.options, directions)

    def conf_int(
        self, level: float = 0.95, *, resamples: int = DEFAULT_RESAMPLES, seed: int = DEFAULT_SEED
    ) -> ConfidenceIntervals:
        """Intervals that cover each coefficient, wherever it lies within its population bounds.

        They follow Imbens and Manski, and widen the bounds by between the one-sided and the
        two-sided margin. Rows, or clusters, are taken to be independent. `resamples` and `seed`
        belong to the bootstrap, which "theil_sen" and the paired estimators use.
        """
        check_request(self.method, level, resamples, seed)
        limits = self._table(
            coefficient_limits(s, self._directions, self._support[places], level, resamples, seed)
            for s, (places, _) in zip(self._solvers, self.data.groups, strict=True)
        )
        if not self.data.intercept:
            limits[:, 2:4] = 0
        limits[self._failed] = np.nan
        notes: tuple[str, ...] = ()
        if (np.isinf(limits) & np.isfinite(self._support)).any():
            notes = ("Some finite bounds rest on too few rows to have a finite confidence limit.",)
        errors = self._solvers[0].error_rule if self._solvers else "no samples"
        slope, intercept, *_ = self._ranges(limits)
        rule, coef = f"Imbens–Manski, {errors}", self._by_name(limits)
        return ConfidenceIntervals(slope, intercept, level, rule, notes=notes, coef=coef)

    def columns(self) -> dict[str, PerSample]:
        """The bounds alone, under their names in tables, such as "slope_bound_lower"."""
        return self._columns("bound", self._ranges(self._support))

    def to_frame(self, level: float | None = None, **interval_options: int) -> "pd.DataFrame":
        """One row for each sample: bounds, what is attained and, given a `level`, the intervals."""
        columns = self.columns() | self._columns("attained", self._ranges(self._reached))
        if level is not None:
            limits = list(self.conf_int(level, **interval_options).coef.values())
            columns |= self._columns("ci", [limits[place] for place in self._labels().values()])
        return self._frame(columns | {"kind": self.kind, "sharp": self.sharp, "gap": self.gap})

    def plot(
        self, ax: "Axes | None" = None, *, witnesses: Sequence[str] = ("slope_lower", "slope_upper")
    ) -> "Axes":
        """Draw the boxes, and the named extreme data sets with their lines.

        With controls, the lines are at the controls' means.
        """
        from slopewise.plotting.boxes import Extreme, draw_extremes  # loads matplotlib

        means, shown = control_means(self._only_solver().sample)[0], []
        for name in [witnesses] if isinstance(witnesses, str) else witnesses:
            if name not in self._extremes:
                raise ValueError(unknown("witness", name, self._extremes))
            coefficient, side = name.rsplit("_", 1)
            words = f"{'least' if side == 'lower' else 'greatest'} {coefficient}"
            # A search's witnesses depend on those before them. Others are large, so are not kept.
            if (w := (self._witness if self.sharp else self.witnesses.get)(name)) is None:
                shown.append(Extreme(f"{words}: unbounded"))
                continue
            label = f"{words}{'' if self.gap <= _CLOSED else ' found'}: {w.value:.4g}"
            line = w.intercept + means @ w.controls, w.slope
            shown.append(Extreme(label, (w.x, w.y), line, side == "upper"))
        return draw_extremes(ax, self.data, shown)

    def _summary(self) -> Summary:
        """A batch shows its bounds alone, so that printing it starts no search."""
        ranges, remarks = self._ranges(self._support), list(self.notes)
        if self.data.shape:
            head = ["lower", "upper"]
            cells = [[value_text(end) for end in r] for r in ranges]
        else:
            head, cells = [_HEADINGS[self.kind]], [[span_text(each)] for each in ranges]
        if not self.data.shape and self.kind == "outer":
            head.append("attained")
            for row, attained in zip(cells, self._ranges(self._reached), strict=True):
                row.append(span_text(attained))
            gap = f" The largest gap is {100 * self.gap:.3g}% of the range." * (self.gap < 1)
            remarks.insert(
                0, f"Each true extreme lies between its bound and what a witness attains.{gap}"
            )
        rows = [[label, *row] for label, row in zip(self._labels(), cells, strict=True)]
        rows = [row for row in rows if row[0] != "intercept" or self.data.intercept]
        return self._summary_of([["", *head], *rows], remarks, "bounds")

    @cached_property
    def _reached(self) -> Floats:
        """Like `_support`, for the witnesses."""
        reached = self._support.copy()
        for solver, (places, _) in zip(self._solvers, self.data.groups, strict=True):
            for row, place in enumerate(places) if not solver.always_sharp else ():
                for column, (name, direction) in enumerate(self._extremes.items()):
                    batch = self.data.shape
                    found = solver.witness(row, direction) if batch else self.witnesses.get(name)
                    if found:
                        reached[place, column] = found.along(direction)
        return reached

    @cached_property
    def _conditional(self) -> Bools:
        return self._flat((each.conditional() for each in self._solvers), False)

    @cached_property
    def _gaps(self) -> Floats:
        """NaN where nothing is known of it."""
        if any(solver.kind == "inner" for solver in self._solvers):
            return np.where(self.data.is_precise & ~self._failed, 0.0, np.nan)
        if all(solver.always_sharp for solver in self._solvers):
            return np.where(self._failed, np.nan, 0.0)
        bound, reached = self._support, self._reached
        with np.errstate(all="ignore"):
            units = self._table(map(_natural_units, self._solvers))
            rounding = 16 * EPSILON * np.abs(reached) + _ROUNDING * units
            missed = np.where(
                (reached == bound) | (bound - reached <= rounding), 0, bound - reached
            )
            widths = (bound[:, ::2] + bound[:, 1::2]).repeat(2, axis=1)
            # A one-sided range has no width of its own.
            widths = np.where(np.isinf(widths), np.maximum(units, np.abs(reached)), widths)
            return np.where(missed == 0, 0, np.minimum(missed / np.abs(widths), 1)).max(axis=1)

    def _witness(self, name: str) -> Witness | None:
        direction, solver = self._extremes[name], self._only_solver()
        found = solver.witness(0, direction) if self.data.intercept or not direction[0] else None
        return found and found._replace(value=found.value * sum(direction) + 0.0)

    def _only_solver(self) -> Solver:
        self.data.sample  # noqa: B018 (refuses a batch)
        return self._solvers[0]

    def _fixed_options(self) -> dict[str, Any]:
        """The solvers' options, laid out as the public estimator takes them for the same rows."""
        fixed = {}
        for name, first in self._solvers[0].options.items() if self._solvers else ():
            parts = [each.options[name] for each in self._solvers]
            if np.ndim(first) < 2:
                fixed[name] = self._gather(parts) if np.ndim(first) else first
            else:
                fixed[name] = self._by_row(parts)
        return fixed

    def _table(self, parts: Iterable[Floats]) -> Floats:
        """A value for each sample of the batch and each extreme, from those of each group."""
        return self._flat(parts, np.nan, len(self._extremes))

    def _ranges(self, support: Floats) -> list[Interval]:
        """In the order of `_labels`."""
        pairs = zip(0.0 - support.T[::2], support.T[1::2] + 0.0, strict=True)
        return [Interval(self._shaped(lower), self._shaped(upper)) for lower, upper in pairs]

    def _columns(self, part: str, ranges: Sequence[Interval]) -> dict[str, PerSample]:
        return {
            f"{label}_{part}_{side}": end
            for label, ends in zip(self._labels(), ranges, strict=True)
            for side, end in ends._asdict().items()
        }

    def _by_name(self, support: Floats) -> dict[str, Interval]:
        slope, intercept, *controls = self._ranges(support)
        return dict(zip(self.data.coefficient_names, (intercept, slope, *controls), strict=True))


def _natural_units(solver: Solver) -> Floats:
    """For each sample and extreme, a coefficient of the data's own size."""
    units, controls = [], solver.sample.controls
    for row in range(len(solver)):
        boxes = solver.boxes.take(row)
        spans = [
            finite_span(*boxes[:2]),
            1,
            *([] if controls is None else np.ptp(controls[row], 1)),
        ]
        units.append(finite_span(*boxes[2:]) / np.repeat(spans, 2))
    return np.array(units)
