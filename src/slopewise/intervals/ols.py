"""Bounds for least squares: exact for precise x, and certified for interval x."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.intervals import solver
from slopewise.intervals.boxes import EPSILON, Boxes, Direction, Witness, capped, witness_of
from slopewise.intervals.ols_certificate import certified_extreme
from slopewise.intervals.ols_unbounded import (
    shared_x,
    shared_x_cause,
    unbounded_by_shared_x,
    without_open_y,
)
from slopewise.intervals.ols_zonotope import design_of, extreme_y, zonotope_support
from slopewise.intervals.pair_bounds import pair_maxima
from slopewise.progress import progress

# The gap aimed at, as a share of the range. A polygon's sides are far coarser than either.
_TOLERANCE, _TOLERANCE_IN_A_SWEEP = 1e-10, 1e-5


class _Extreme(NamedTuple):
    bound: float
    x: Floats
    y: Floats


class Solver(solver.Solver):
    """Each extreme is solved once, and then serves bounds, witnesses and errors."""

    def __init__(self, method: str, boxes: Boxes) -> None:
        super().__init__(method, boxes)
        self.always_sharp = boxes.precise_x
        self.region_kind = "exact" if self.always_sharp else "outer"
        self._closed_form = self.always_sharp and all(np.isfinite(end).all() for end in boxes[2:])
        self._found: dict[tuple[int, Direction], _Extreme | None] = {}

    def support(self, directions: Sequence[Direction]) -> Floats:
        if self._closed_form:
            design = design_of(self.boxes.x_lower)
            return zonotope_support(design, *self.boxes[2:], list(directions))
        bounds = np.full((len(self), len(directions)), np.inf)
        with progress(bounds.size, "ols bounds") as advance:
            for row, column in np.ndindex(bounds.shape):
                sweeping = len(directions) > 4 and directions[column][0] != 0
                tolerance = _TOLERANCE_IN_A_SWEEP if sweeping else _TOLERANCE
                if extreme := self._extreme(row, directions[column], tolerance):
                    bounds[row, column] = extreme.bound
                advance(1)
        return bounds

    def witness(self, row: int, direction: Direction) -> Witness | None:
        extreme = self._extreme(row, direction)
        if extreme is None:
            return None
        design = design_of(extreme.x)
        intercept, slope = (float(design.combination(extreme.y, d)) for d in ((1, 0), (0, 1)))
        return witness_of(extreme.x.copy(), extreme.y.copy(), intercept, slope, direction)

    def influence(self, direction: Direction) -> Floats:
        """Each point's effect on the bound, which is its effect on the witness's fit."""
        if self._closed_form:
            design = design_of(self.boxes.x_lower)
            return design.influence(extreme_y(design, *self.boxes[2:], direction), direction)
        x, y = np.full((2, len(self), self.boxes.n), np.nan)
        for row in range(len(self)):
            if extreme := self._extreme(row, direction):
                _, x[row], y[row] = extreme
        design = design_of(x)
        # A point sent far along an open end flattens the line. Its loss could not widen a bound.
        opened = np.isinf(self.boxes.x_lower) | np.isinf(self.boxes.x_upper)
        sent_far = opened & (design.centred**2 > design.squares / 2)
        return np.where(sent_far, 0, design.influence(y, direction))

    def bounded(self, directions: Sequence[Direction]) -> Bools:
        return np.array([_finite_problem(self.boxes.take(0), d) is not None for d in directions])

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        boxes, causes = self.boxes.take(0), []
        finite_y = [without_open_y(boxes, direction) for direction in directions]
        shared = shared_x(boxes)
        if shared and (shared[0] < shared[1] or any(finite_y)):
            causes.append(shared_x_cause(boxes))
        if not all(finite_y):
            count = np.count_nonzero(np.isinf(boxes.y_lower) | np.isinf(boxes.y_upper))
            causes.append(
                f"y has an open end in {count} of {boxes.n} rows, and least squares follows even "
                "one value without limit."
            )
        return causes

    def _extreme(
        self, row: int, direction: Direction, tolerance: float = _TOLERANCE
    ) -> _Extreme | None:
        if (row, direction) in self._found:
            return self._found[row, direction]
        boxes = _finite_problem(self.boxes.take(row), direction)
        extreme = None if boxes is None else _solve(boxes, direction, tolerance)
        self._found[row, direction] = extreme
        return extreme


def _finite_problem(boxes: Boxes, direction: Direction) -> Boxes | None:
    """Boxes with finite y and the same maximum, or None if that is infinite."""
    if _constant_y(boxes):
        return boxes
    shared = shared_x(boxes)
    if shared and shared[0] < shared[1]:
        return None
    finite = without_open_y(boxes, direction)
    return None if finite is None or unbounded_by_shared_x(finite, direction) else finite


def _constant_y(boxes: Boxes) -> bool:
    return bool(boxes.y_lower.min() == boxes.y_upper.max())


def _solve(boxes: Boxes, direction: Direction, tolerance: float) -> _Extreme:
    if _constant_y(boxes):
        lower, upper = capped(boxes.x_lower, boxes.x_upper, 1)
        x = np.where(np.arange(boxes.n) == lower.argmin(), lower, upper)
        if x.min() == x.max():
            x = np.where(np.arange(boxes.n) == upper.argmax(), upper, lower)
        return _Extreme(direction[0] * boxes.y_lower[0], x, boxes.y_lower)
    if boxes.precise_x:
        design = design_of(boxes.x_lower)
        bound = zonotope_support(design, *boxes[2:], [direction]).item()
        return _Extreme(bound, boxes.x_lower, extreme_y(design, *boxes[2:], direction))
    if boxes.n == 2 and np.isfinite(boxes).all():
        return _of_a_pair(boxes, direction)
    return _Extreme(*certified_extreme(boxes, direction, tolerance))


def _of_a_pair(boxes: Boxes, direction: Direction) -> _Extreme:
    """The line passes through both points, so the maximum is at corners."""
    found = np.empty((5, 1))
    d0, d1 = map(float, direction)
    pair_maxima((*boxes,), np.array([0]), np.array([1]), d0, d1, found)
    value, x, y = found[0, 0], found[1::2, 0], found[2::2, 0]
    lever = abs(d1) + abs(d0 * x[0])
    size = abs(d0 * y[0]) + lever * abs((y[1] - y[0]) / (x[1] - x[0]))
    return _Extreme(value + 4 * EPSILON * size, x, y)
