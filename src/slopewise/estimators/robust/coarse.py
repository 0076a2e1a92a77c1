"""The scale of coarsely rounded y.

Whole numbers put many points exactly on a line with a round slope. The residuals' scale then
collapses, and the fit sticks to that line though the true one is merely near it. A scale of at
least 0.65 steps lets the points that are one step away count, which frees it.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.robust.units import Units
from slopewise.numerics.rounding import rounding_step

# The S-scale of points that are on a line or one step off it, when just over half are off it.
STEPS_IN_A_SCALE = 1 / 1.54764

ROUNDED = (
    "Half of the points or more lie exactly on one line because y is coarsely rounded, so the "
    "scale is taken from the rounding step."
)


def least_scale(units: Units, residuals: Floats, for_fit: bool = False) -> Floats:
    """In robust units. It is 0 unless y is on a grid, with a point just off the line.

    That suits an interval, which must allow for rounding if there may be any. It takes more to move
    a fit: two such points, and a third level of y, since the second may be a code for "missing".
    """
    step = rounding_step(units.v, two_levels=not for_fit)
    if not step.any():
        return step
    steps = np.abs(residuals) / step[:, None]
    near = np.count_nonzero((steps > 1e-6) & (steps < 2.5), axis=1)
    return np.where(near > for_fit, STEPS_IN_A_SCALE * step, 0.0)


def scale_after_collapse(units: Units, coef: Floats, scale: Floats) -> Floats:
    """The least scale, where rounding has made the scale 0; and 0 elsewhere."""
    least, exact = np.zeros_like(scale), scale == 0
    if exact.any():
        part = units.take(exact)
        least[exact] = least_scale(part, part.residuals(coef[exact]), for_fit=True)
    return least
