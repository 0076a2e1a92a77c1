"""Whether the errors are what the unknown-ratio methods need: normal, alike, and about a line.

These methods read the ratio from the shape of the data, so any other cause of shape misleads them.
Each check is a score test on the residual e and on z, the estimate of the true x that is
uncorrelated with it.
"""

import math
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample
from slopewise.estimators.measurement_error.moment_line import mean_of, standard_units
from slopewise.numerics.rounding import rounding_step

# As a normal score. The five tests together reject about 5% of good samples.
_CLEAR = 2.6
# In SDs. Clipping keeps one distant point from deciding whether the spread is even.
_REACH = 2.5
# In SDs. A finer grid is lost in the smoothing of the shape.
_COARSE = 0.25
# Fewer levels than this are groups by design, and not rounding.
_FEWEST_LEVELS = 4


class ErrorFaults(NamedTuple):
    """The samples in which each fault shows."""

    not_normal: Bools
    uneven: Bools
    curved: Bools


def effective_size(sample: Sample) -> Floats:
    """How many equal points each sample is worth, by Kish's formula."""
    if sample.weights is None:
        return np.full(len(sample), float(sample.n))
    return sample.n**2 / np.vecdot(sample.weights, sample.weights)


def effective_freedom(sample: Sample) -> Floats:
    """That size, less the coefficients."""
    return np.maximum(effective_size(sample) - (sample.n - sample.freedom), 1)


def along_and_across(sample: Sample, b: Floats) -> tuple[Floats, Floats]:
    """z and e for the standardised slope b, with variance 1."""
    u, v = standard_units(sample)
    across = _standardised(sample, v - b[:, None] * u)
    return _apart_from(sample, u + np.sign(b)[:, None] * v, across), across


def error_faults(sample: Sample, b: Floats) -> ErrorFaults:
    """The checks, about the line of standardised slope b."""
    z, e = along_and_across(sample, b)
    root = np.sqrt(effective_size(sample))

    def score(first: Floats, second: Floats) -> Floats:
        return np.abs(root * mean_of(sample, first * second)[:, 0])

    squares, sizes, near = e * e, _standardised(sample, np.abs(e)), np.clip(z, -_REACH, _REACH)
    skewed, tailed = score(squares, e) / 6**0.5, score(squares - 3, squares) / 24**0.5
    place = _standardised(sample, near)
    fanning, flaring = score(sizes, place), score(sizes, _apart_from(sample, np.abs(near), place))
    return ErrorFaults(
        np.maximum(skewed, tailed) > _CLEAR,
        np.maximum(fanning, flaring) > _CLEAR,
        score(e, _apart_from(sample, z * z, z)) > _CLEAR,
    )


def curvature_gain(sample: Sample, turns: Floats) -> Floats:
    """The deviance that a parabola in z would save, for z at each of these angles from x."""
    (u, v), r = standard_units(sample), sample.moments.r[:, None]
    across = _standardised(sample, np.sign(r) * (v - r * u))
    cos, sin = np.cos(turns), np.sin(turns)
    of_u, of_across = [np.ones_like(u), u], [np.ones_like(u), across]
    for powers in (of_u, of_across) * 3:
        powers.append(powers[-1] * powers[1])

    def moment(order: int, extra_u: int = 0, extra_across: int = 0) -> Floats:
        """The mean of z to this order, times further powers of its two parts."""
        return sum(
            math.comb(order, k)
            * mean_of(sample, of_u[order - k + extra_u] * of_across[k + extra_across])
            * (cos ** (order - k) * sin**k)
            for k in range(order + 1)
        )  # type: ignore[return-value]

    bend = cos * moment(2, extra_across=1) - sin * moment(2, extra_u=1)
    explained = np.clip(np.nan_to_num(bend**2 / (moment(4) - 1 - moment(3) ** 2)), 0, 0.99)
    return -effective_size(sample)[:, None] * np.log1p(-explained)


def coarsely_rounded(sample: Sample) -> Bools:
    """Where x or y lies on a grid so coarse that it would pass for the shape of the true x."""
    coarse = np.zeros(len(sample), bool)
    for values, sd in ((sample.x, sample.moments.sd_x), (sample.y, sample.moments.sd_y)):
        step = rounding_step(values)
        coarse |= (step > _COARSE * sd) & (np.ptp(values, axis=1) > (_FEWEST_LEVELS - 1.5) * step)
    return coarse


def _standardised(sample: Sample, values: Floats) -> Floats:
    deviations = values - mean_of(sample, values)
    return deviations / np.sqrt(mean_of(sample, deviations * deviations))


def _apart_from(sample: Sample, values: Floats, standard: Floats) -> Floats:
    return _standardised(sample, values - mean_of(sample, values * standard) * standard)
