"""The scale and the x weights, which are fixed from the sample, and what else they might have been.

Bounds move with both, and not in proportion. So their limits are found again under other values.
"""

from collections.abc import Iterator

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.boxes import Boxes, finite_span
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.robust.coarse import STEPS_IN_A_SCALE
from slopewise.estimators.robust.convex import weights_at_other_reaches
from slopewise.estimators.robust.huber_search import NORMAL_QUARTILE
from slopewise.numerics.basis import norm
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


def other_weights(one: Sample, reach: float, z: float, own: Floats) -> list[Floats]:
    """One sample's weights for reaches z errors below and above, unless they are like its `own`."""
    columns = one.x if one.controls is None else np.r_[one.x, one.controls[0]]
    centred = columns - columns.mean(axis=1, keepdims=True)
    centred /= norm(centred)[:, None]
    # Without skew, few rows lie where the weights fall, and its error is only noise.
    most = 2 * z * np.abs(np.vecdot(centred, centred * centred)).max()  # skewness / √n
    found = (each[0] for each in weights_at_other_reaches(one, reach, z, most))
    return [each for each in found if np.abs(each - own).sum() > 1e-5 * own.sum()]


def _least_scale(boxes: Boxes, step: float) -> float:
    widths = boxes.y_upper - boxes.y_lower
    closed = widths[np.isfinite(widths)]
    return STEPS_IN_A_SCALE * max(step, np.median(closed)) if closed.any() else 0.0
