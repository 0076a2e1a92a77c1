"""Outer bounds for Theil–Sen, with searched witnesses.

The slope's bounds are the medians of the pairs' bounds. The intercept is the median of y − slope·x,
so any other direction is the median of d₀y + (d₁ − d₀x)·slope, bounded over the boxes and over the
slope's range, which is cut into pieces where that tightens the bound.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.theil_sen import theil_sen
from slopewise.intervals import solver
from slopewise.intervals.boxes import Boxes, Direction, Witness
from slopewise.intervals.search import Search
from slopewise.intervals.theil_sen_bounds import SlopeBounds, theil_sen_slope_bounds

_CUTS = 8


class Solver(solver.Solver):
    """Each point is in many pairs, which cannot all be extreme at once."""

    def __init__(self, method: str, boxes: Boxes) -> None:
        super().__init__(method, boxes)
        self._search: tuple[int, Search] | None = None

    @cached_property
    def _slopes(self) -> list[SlopeBounds]:
        return [theil_sen_slope_bounds(*self.boxes.take(row)) for row in range(len(self))]

    def support(self, directions: Sequence[Direction]) -> Floats:
        slopes = np.array([(each.lower, each.upper) for each in self._slopes]).T
        return np.stack([_upper_bound(self.boxes, slopes, *d) for d in directions], axis=-1)

    def witness(self, row: int, direction: Direction) -> Witness | None:
        if self._search is None or self._search[0] != row:
            self._search = row, Search(theil_sen.method, self.boxes.take(row))
        return self._search[1].maximise(direction)

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        slopes = self._slopes[0]
        counts = {"lower": slopes.unbounded_below, "upper": slopes.unbounded_above}
        sides = [
            f"{n} have no {s} limit" for s, n in counts.items() if np.isinf(getattr(slopes, s))
        ]
        if not sides:
            return ["Half of the rows or more have an open end that leaves their residual free."]
        reasons = [
            *["their x intervals touch or overlap"] * (not self.boxes.precise_x),
            *["y has an open end"] * bool(np.isinf(self.boxes[2:]).any()),
        ]
        return [
            f"Of the {slopes.pairs} pairs, {' and '.join(sides)} on their slope, because "
            f"{' or '.join(reasons)}. A median survives fewer than half."
        ]


def _upper_bound(boxes: Boxes, slopes: Floats, d0: float, d1: float) -> Floats:
    if d0 == 0:
        return d1 * slopes[int(d1 > 0)]
    heights = d0 * (boxes.y_upper if d0 > 0 else boxes.y_lower)
    levers = [d1 - d0 * x for x in (boxes[:1] if boxes.precise_x else boxes[:2])]

    def over(*piece: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            rise = np.full(heights.shape, -np.inf)
            for lever in levers:
                for slope in piece:
                    product = lever * slope[:, None]
                    np.maximum(rise, np.where(np.isnan(product), 0, product), out=rise)
            return np.median(np.where(heights == np.inf, np.inf, heights + rise), axis=1)

    # With levers of one sign, one end of the slope's range is best for every point at once.
    one_sided = np.min(levers) >= 0 or np.max(levers) <= 0
    cuts = 0 if one_sided or (slopes[0] == slopes[1]).all() else _CUTS
    starts, stops, bounds = np.full((3, cuts + 1, slopes.shape[1]), -np.inf)
    starts[0], stops[0], bounds[0] = *slopes, over(*slopes)
    for new in range(1, cuts + 1):
        worst = bounds.argmax(axis=0), np.arange(slopes.shape[1])
        start, stop = starts[worst], stops[worst]
        with np.errstate(invalid="ignore"):
            cut = np.where(np.isfinite(stop - start), start / 2 + stop / 2, np.clip(0, start, stop))
        stops[worst], bounds[worst] = cut, over(start, cut)
        starts[new], stops[new], bounds[new] = cut, stop, over(cut, stop)
    return bounds.max(axis=0)
