"""Whether the errors are what the unknown-ratio methods need: normal, alike, and about a line.

These methods read the ratio from the shape of the data, so any other cause of shape misleads them.
Each check is a score test on the residual e and on z, the estimate of the true x that is
uncorrelated with it.
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample
from slopewise.estimators.measurement_error.moment_line import mean_of, standard_units
from slopewise.numerics.basis import weighted
from slopewise.numerics.rounding import rounding_step

# As a normal score. The five tests together reject about 5% of good samples.
CLEAR = 2.6
# In SDs. Clipping keeps one distant point from deciding whether the spread is even.
_REACH = 2.5
# In SDs. A finer grid is lost in the smoothing of the shape.
_COARSE = 0.25
# Fewer levels than this are groups by design, and not rounding.
_FEWEST_LEVELS = 4
# As a normal score. A false alarm only widens one side of the band, so 5% each way will do.
_SKEWED = 1.645
_MOST_SHIFTED = 0.2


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
        np.maximum(skewed, tailed) > CLEAR,
        np.maximum(fanning, flaring) > CLEAR,
        score(e, _apart_from(sample, z * z, z)) > CLEAR,
    )


def rival_gains(sample: Sample, turns: Floats) -> Floats:
    """The deviance that a parabola in z would save, and that a variance linear in z would.

    z lies at each of the angles `turns` from x. One table of moments serves for all of them.
    """
    (u, v), r = standard_units(sample), sample.moments.r[:, None]
    powers = np.ones((2, len(u), 5, sample.n))
    powers[:, :, 1] = u, _standardised(sample, np.sign(r) * (v - r * u))
    for order in range(2, 5):
        np.multiply(powers[:, :, order - 1], powers[:, :, 1], out=powers[:, :, order])
    table = weighted(powers[0], sample.weights) @ powers[1].mT / sample.n

    def moment(*factors: tuple[Floats, Floats]) -> Floats:
        """The mean of a product of combinations of the two variables in `table`."""
        order = len(factors)
        means = np.stack([table[:, order - k, k, None] for k in range(order + 1)])
        for first, second in factors:
            means = first * means[:-1] + second * means[1:]
        return means[0]

    cos, sin = np.cos(turns), np.sin(turns)
    z, e = (cos, sin), (-sin, cos)
    bend = moment(e, z, z) ** 2 / (moment(z, z, z, z) - 1 - moment(z, z, z) ** 2)
    fan = moment(e, e, z) ** 2 / (moment(e, e, e, e) - 1)
    explained = np.clip(np.nan_to_num([bend, fan]), 0, 0.99)
    return -effective_size(sample)[:, None] * np.log1p(-explained)


def pull_on_the_mean(sample: Sample, residuals: Floats) -> Floats:
    """How far points that are shifted one way may have moved the mean of skewed residuals.

    A share p of points that are shifted by d adds p·d to the mean, and p(1 − p)(1 − 2p)d³ to the
    third moment. The bound is for up to a fifth of them, and a d of at least about two SDs.
    """
    e = _standardised(sample, residuals)
    terms = e * (e * e - 3)
    skew = mean_of(sample, terms)
    # Were the errors symmetric, the short side would show how far their skewness can stray.
    noise = np.maximum(2 * mean_of(sample, terms * terms * (e * skew < 0)), 6)
    shown = effective_size(sample)[:, None] * skew**2 > _SKEWED**2 * noise
    share = _MOST_SHIFTED
    most = np.cbrt(np.abs(skew) * share**2 / ((1 - share) * (1 - 2 * share)))
    pull = np.copysign(np.minimum(most, np.abs(skew)), skew) * mean_of(sample, e * residuals)
    return np.where(shown, pull, 0.0)[:, 0]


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
