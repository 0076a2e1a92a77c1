"""The set of (intercept, slope) that an estimator can give inside the intervals."""

import copy
import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.arrays import Column, Floats, PerSample
from slopewise.data.boxes import EPSILON, finite_range, finite_span
from slopewise.data.container import Data
from slopewise.data.interval import Interval
from slopewise.data.status import Status
from slopewise.inference.resampling import DEFAULT_RESAMPLES
from slopewise.intervals.explanations import span_text, unbounded_notes
from slopewise.intervals.geometry.frame import exact_origin, frame_of
from slopewise.intervals.geometry.polygon import circle, finite_arc, from_support, in_view
from slopewise.intervals.outline import outline
from slopewise.intervals.request import checked
from slopewise.intervals.sampling import check_request, region_radius
from slopewise.intervals.solver import Solver, solver_for
from slopewise.numerics.random_stream import DEFAULT_SEED
from slopewise.results.result import Heights, Result
from slopewise.results.summary import Summary
from slopewise.text import percent

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

DEFAULT_DIRECTIONS, _MOST_DIRECTIONS = 72, 720
_MEANINGS = {
    "exact": "Exact: these are the lines that data inside the intervals can give, and no others.",
    "outer": "Outer: it holds every line that data inside the intervals can give, and others.",
    "inner": "Inner approximation: the hull of the lines that a search found. Other data inside "
    "the intervals may give lines outside it.",
    "estimated": "Estimated: the convex set nearest to the bounds in each direction. It need not "
    "hold the line of any data inside the intervals, least of all where they are narrow.",
}


def region(
    x: Column,
    y: Column = None,
    method: str = "ols",
    *,
    directions: int | None = None,
    projected: bool = False,
    **keywords: Any,
) -> "Region":
    """The convex region of (intercept, slope) that an estimator can give, for one sample.

    Parameters
    ----------
    x, y, method, **keywords
        As for `bounds`.
    directions : int
        Except for "ols" with precise x, the region is built from the bounds in this many equally
        spaced directions, 72 by default.
    projected : bool
        For a paired estimator, the talk's own construction: the convex set nearest to the bounds
        of each combination of intercept and slope, estimated on its own.

    Returns
    -------
    Region
    """
    data, options = checked(x, y, method, keywords)
    solver = solver_for(method, data.sample, options)
    return Region(solver.projected() if projected else solver, data, options, directions)


def band_of(solvers: Sequence[Solver], heights: Heights) -> Interval:
    """The solvers' bounds on the line's height."""

    def support(solver: Solver, contrasts: Floats) -> Floats:
        if not contrasts.size:
            return np.empty((len(solver), 0))
        if len(contrasts) > 1:
            parts = (support(solver.alone(row), each[None]) for row, each in enumerate(contrasts))
            return np.concatenate(list(parts))
        return solver.support(list(map(tuple, contrasts[0].tolist())))

    lower, upper = (
        heights.arranged(support(s, sign * heights.contrasts(s.sample)) for s in solvers)
        for sign in (-1, 1)
    )
    return Interval(0.0 - lower, upper)


class Region(Result):
    """A convex polygon of lines, which may be unbounded. With controls, those are at 0.

    Attributes:
        kind: "exact"; "outer", which holds every attainable line; "inner", the hull of lines that
            a search found; "estimated", from a projected support function; or "confidence".
        angles: the directions, in radians, in standardised coordinates.
        raw_support, projected_support: the bound and the region's own support in each of those
            directions, standardised. They differ materially only for an estimated region.
        level: that of a confidence region, and otherwise None.
    """

    def __init__(
        self, solver: Solver, data: Data, options: Mapping[str, Any], directions: int | None
    ) -> None:
        count = DEFAULT_DIRECTIONS if directions is None else operator.index(directions)
        if count % 4 or not 4 <= count <= _MOST_DIRECTIONS:
            raise ValueError(
                f"directions must be a multiple of 4 from 4 to {_MOST_DIRECTIONS}, not {count}"
            )
        super().__init__(solver.method, data, options)
        self.status, self.kind = Status.OK, solver.region_kind
        self.level: float | None = None
        self.frame = frame_of(solver.boxes.take(0))
        self.angles = 2 * np.pi * np.arange(count) / count
        self._solver, (self._moved, *origin) = solver, _near_the_origin(solver)
        self._moved_frame = self.frame.shifted(*origin)
        self.polygon, self.raw_support = outline(self._moved, self._moved_frame, count, -origin[0])
        self.projected_support = self.polygon.support(circle(count))

    @property
    def bounded(self) -> bool:
        """Whether the region is finite."""
        return not len(self.polygon.rays)

    @property
    def vertices(self) -> Floats:
        """Rows of (intercept, slope), counter-clockwise. An unbounded region lists none."""
        return self.frame.coefficients(self.polygon.corners) if self.bounded else np.empty((0, 2))

    @property
    def directions(self) -> Floats:
        """The (d₀, d₁) of each angle, in the data's units."""
        return np.array(self.frame.directions(circle(len(self.angles))))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of this region should know, in sentences."""
        covers = f"It covers the population's whole region in about {self.level or 0:.0%} of"
        notes = [_MEANINGS.get(self.kind, f"{covers} samples.")]
        if not self.bounded:
            notes += unbounded_notes(self._solver, self.data.features) or [
                "The region is unbounded, although each coefficient has finite bounds: the data "
                "do not limit some combination of the two."
                if self.level is None
                else "The confidence region is unbounded: the bounds rest on too few rows."
            ]
        return self._counted((note, 1) for note in [*notes, *self._solver.region_cautions()])

    def support(self, d: Column) -> PerSample:
        """The greatest d₀·intercept + d₁·slope in the region, for one d or for rows of them."""
        d = np.asarray(d, dtype=float)
        if d.shape[-1:] != (2,) or not np.isfinite(d).all():
            raise ValueError(
                "a direction is two finite numbers: the weights of intercept and slope"
            )
        rows = d.reshape(-1, 2)
        standard = self.polygon.support(self.frame.normals(rows))
        values = rows[:, 0] * self.frame.y_centre + self.frame.y_scale * standard
        return values.reshape(d.shape[:-1])[()]

    def band(self, x_new: Column, controls: Any = None) -> Interval:
        """The lowest and the highest line at `x_new`, and at `controls` or else their means.

        Where the method's bounds are sharp, so is this, even between the polygon's directions.
        """
        heights = self._heights(x_new, controls)
        if self.level is not None and self.data.control_names:
            raise ValueError("a confidence region has a band only without controls")
        sharper = self.kind == "outer" and self._solver.always_sharp
        if sharper or self.data.control_names:
            return band_of([self._solver], heights)
        d = heights.contrasts(self._solver.sample)
        return Interval(*(heights.arranged([s * self.support(s * d)]) for s in (-1, 1)))

    def contains(self, intercept: Column, slope: Column) -> PerSample:
        """Whether each line is in the region, its boundary and rounding included."""
        a, b = np.broadcast_arrays(np.asarray(intercept, float), np.asarray(slope, float))
        known = (np.isfinite(a) & np.isfinite(b)).ravel()
        a, b = (np.where(known, each.ravel(), 0) for each in (a, b))
        points = self.frame.standard(a, b)
        rounding = 8 * EPSILON * (np.abs(a) + np.abs(b * self.frame.x_centre)) / self.frame.y_scale
        allowed = rounding + 1e-11 * (1 + np.abs(points).max(axis=1))
        inside = known & (self.polygon.excess(points) <= allowed)
        shape = np.broadcast_shapes(np.shape(intercept), np.shape(slope))
        return inside.reshape(shape) if shape else bool(inside[0])

    def confidence_region(
        self, level: float = 0.95, *, resamples: int = DEFAULT_RESAMPLES, seed: int = DEFAULT_SEED
    ) -> "Region":
        """A region that covers the whole of the population's region with probability `level`.

        It is this region grown by a bootstrap quantile of the directed Hausdorff distance, in
        standardised coordinates, after Beresteanu and Molinari.
        """
        check_request(self.method, level, resamples, seed)
        if self.level is not None:
            raise ValueError("this is a confidence region already")
        arc, frame = finite_arc(self.raw_support), self._moved_frame
        normals = circle(len(self.angles))[arc]
        estimate = self.raw_support[arc] * frame.y_scale + normals[:, 0] * frame.y_centre
        directions = self._moved.padded(frame.directions(normals))
        radius = region_radius(self._moved, directions, estimate, level, resamples, seed)
        grown = copy.copy(self)
        vars(grown).pop("notes", None)
        grown.kind, grown.level = "confidence", level
        grown.raw_support = self.projected_support + radius / frame.y_scale
        grown.polygon = from_support(grown.raw_support)
        grown.projected_support = grown.raw_support
        return grown

    def to_frame(self) -> "pd.DataFrame":
        """The vertices."""
        import pandas as pd

        return pd.DataFrame(self.vertices, columns=["intercept", "slope"])

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw the region in the plane of intercept and slope. `style` takes color and label."""
        from slopewise.plotting.boxes import draw_region  # loads matplotlib

        edge, view = map(self.frame.coefficients, in_view(self.polygon))
        return draw_region(ax, edge, view, self._labelled(style, self.bounded))

    def plot_band(self, ax: "Axes | None" = None, *, boxes: bool = True, **style: Any) -> "Axes":
        """Draw the band of the region's lines, over the data unless `boxes` is false."""
        from slopewise.plotting.boxes import draw_band  # loads matplotlib

        ends = self._solver.boxes.take(0)[:2]
        least, greatest = finite_range(*ends)
        margin = finite_span(*ends) * (least == greatest)
        grid = np.linspace(
            least - margin, greatest + margin, 21 if self.data.control_names else 201
        )
        d = np.column_stack([np.ones(len(grid)), grid])
        band = self.band(grid) if self.data.control_names else (-self.support(-d), self.support(d))
        style = self._labelled(style, np.isfinite(band).all())
        return draw_band(ax, self.data, grid, np.array(band), boxes, style)

    def _labelled(self, style: dict[str, Any], finite: Any) -> dict[str, Any]:
        kind = self.kind if self.level is None else f"{percent(self.level)} confidence"
        style = {"label": f"{self.method}, {kind}"} | style
        if style["label"] and not finite:
            style["label"] += " (unbounded)"
        return style

    def _summary(self) -> Summary:
        rows = [
            [name, span_text(Interval(-self.support(-np.array(d)), self.support(d)))]
            for name, d in (("slope", (0, 1)), ("intercept", (1, 0)))
        ]
        count = len(self.vertices)
        shape = "unbounded" if not count else "1 vertex" if count == 1 else f"{count} vertices"
        name = "region" if self.level is None else f"{percent(self.level)} confidence region"
        return self._summary_of([["", "extent"], *rows], self.notes, f"{name} ({shape})")


def _near_the_origin(solver: Solver) -> tuple[Solver, float, float]:
    """A solver for the data less an exact offset in x and in y, and those offsets."""
    boxes = solver.boxes.take(0)
    x, y = exact_origin(*boxes[:2]), exact_origin(*boxes[2:])
    if not ((x or y) and solver.ignores_origin and solver.sample.intercept):
        return solver, 0.0, 0.0
    offsets = {"x": x, "x_upper": x, "y": y, "y_upper": y}
    columns = solver.sample.columns
    moved = {role: columns[role] - offset for role, offset in offsets.items() if role in columns}
    return type(solver)(solver.method, replace(solver.sample, **moved), solver.options), x, y
