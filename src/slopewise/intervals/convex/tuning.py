"""The scale and the x weights, which are fixed from the sample, and what else they might have been.

Bounds move with both, and not in proportion. So their limits are found again under other values.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.boxes import Boxes, finite_span
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.robust.coarse import STEPS_IN_A_SCALE
from slopewise.estimators.robust.convex import leverage_weights, weights_at_other_reaches
from slopewise.estimators.robust.huber_search import NORMAL_QUARTILE
from slopewise.numerics.basis import norm, weighted
from slopewise.numerics.rounding import rounding_step

# √n times the relative error of a median absolute residual, if errors are normal.
_SCALE_ERROR = 1.17


class Scales:
    """The midpoints' scale, or that of a rounding step as wide as a typical bracket, if greater.

    Below that, it would leap about with the share of rows in one bracket, and the bounds with it.
    """

    def __init__(self, boxes: Boxes, middles: Sample, fit: Solution) -> None:
        self._middles, self._fit = middles, fit
        self._least = np.array(
            [
                _least_scale(boxes.take(row), step)
                for row, step in enumerate(rounding_step(middles.y))
            ]
        )
        self.values = np.fmax(fit.details["scale"], self._least)
        for row in np.flatnonzero(self.values == 0):
            self.values[row] = self._least[row] = 1e-6 * finite_span(*boxes.take(row)[2:])

    def stretches(self, z: Floats) -> Iterator[list[float]]:
        """For each sample, the multiples z errors below and above, by the residuals' ranks."""
        sizes, n = np.sort(np.abs(self._fit.residuals(self._middles))), self._middles.n
        reach = np.minimum(0.45, z / 2 / np.sqrt(n))[:, None]
        ranks = np.rint((0.5 + reach * [-1, 0, 1]) * (n - 1)).astype(int)
        sizes = np.take_along_axis(sizes, ranks, axis=1) / NORMAL_QUARTILE
        # On a lattice the ranks understate it, since whole groups of residuals move with the fit.
        scale, usual = self._fit.details["scale"], np.exp(z * _SCALE_ERROR / np.sqrt(n))
        low, high = scale + sizes.T[::2] - sizes.T[1]
        moved = np.minimum(low, scale / usual), np.maximum(high, scale * usual)
        for each in (np.fmax(moved, self._least) / self.values).T.tolist():
            yield [stretch for stretch in each if stretch not in (0, 1)]


class XWeights:
    """Mallows's weights for one sample, whose rows are spread evenly over an x interval they share.

    The median and the spread of midpoints would leap from one bracket to the next. Each row gets
    the mean weight of its bracket.
    """

    def __init__(self, middles: Sample, boxes: Boxes, reach: float) -> None:
        self._one, self._reach, self._groups = middles, reach, None
        if boxes.precise_x:
            return
        given = np.ones(boxes.n) if middles.weights is None else middles.weights[0]
        order = np.lexsort((given, *boxes[:2]))
        ends = np.array(boxes[:2])[:, order]
        groups = np.cumsum(np.r_[False, (ends[:, 1:] != ends[:, :-1]).any(axis=0)])
        totals = np.bincount(groups, given[order])
        before = np.cumsum(given[order]) - given[order] / 2 - (np.cumsum(totals) - totals)[groups]
        with np.errstate(all="ignore"):
            offsets = (before / totals[groups] - 0.5) * (ends[1] - ends[0])
        places = order.argsort()
        x = middles.x + np.where(np.isfinite(offsets), offsets, 0)[places]
        self._one, self._groups = replace(middles, x=x), groups[places]

    def own(self) -> Floats:
        """Without the sample's own weights."""
        one = self._one
        return self._evened(leverage_weights(one.x, one.controls, one.weights, self._reach)[0])

    def others(self, z: float, own: Floats) -> list[Floats]:
        """Times the sample's, for reaches z errors below and above, unless they are like `own`."""
        one = self._one
        columns = one.x if one.controls is None else np.r_[one.x, one.controls[0]]
        centred = columns - columns.mean(axis=1, keepdims=True)
        centred /= norm(centred)[:, None]
        # Without skew, few rows lie where the weights fall, and its error is only noise.
        most = 2 * z * np.abs(np.vecdot(centred, centred * centred)).max()  # skewness / √n
        found = (
            weighted(self._evened(each[0])[None], one.weights)[0]
            for each in weights_at_other_reaches(one, self._reach, z, most)
        )
        return [each for each in found if np.abs(each - own).sum() > 1e-5 * own.sum()]

    def _evened(self, weights: Floats) -> Floats:
        if (groups := self._groups) is None:
            return weights
        return (np.bincount(groups, weights) / np.bincount(groups))[groups]


def _least_scale(boxes: Boxes, step: float) -> float:
    widths = boxes.y_upper - boxes.y_lower
    closed = widths[np.isfinite(widths)]
    return STEPS_IN_A_SCALE * max(step, np.median(closed)) if closed.any() else 0.0
