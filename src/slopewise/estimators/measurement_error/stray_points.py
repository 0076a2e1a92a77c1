"""Gross outliers, for lines whose error ratio is unknown.

A point is stray if it lies far to one side of both least-squares lines of the other points, and
hence of every line that any ratio could give. So a point far out along the line is safe, and x and
y are treated alike. The search starts from medians, and repeats on the points that it keeps.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample
from slopewise.estimators.measurement_error.error_checks import along_and_across, error_faults
from slopewise.estimators.measurement_error.moment_line import standard_units
from slopewise.inference.limits import critical_t
from slopewise.numerics.basis import weighted
from slopewise.numerics.rounding import rounding_step

_FEWEST_POINTS, _SMALL, _ENOUGH_TO_SHOW_A_FAN = 10, 30, 100
_ROUNDS = 5
# The start keeps points within this many median distances of its line: 3 SDs of normal errors.
_NEAR = 4.5
# Good points are let go at this rate for each stray, up to so many strays.
_FALSE_RATE, _MOST_COUNTED = 0.02, 20
# In SDs along the line from its middle.
_TOWARD_AN_END = 0.25
# In an uneven scatter, outliers lie this many times as far out as any other point. Small samples of
# skewed or uneven errors leave such gaps too, so intervals trust only a wider one.
_GAP, _SURE_GAP = 3.0, 4.0
# With less than this unexplained, the scatter is that of floating point.
_LEAST_SCATTER = 1e-20


def stray_points(sample: Sample) -> Bools:
    """Which points are stray. They are always under half."""
    stray = np.zeros(sample.x.shape, bool)
    if sample.freedom + 2 < _FEWEST_POINTS:
        return stray
    stray = _far_from_median_line(*standard_units(sample))
    for _ in range(_ROUNDS):
        rows = np.flatnonzero(stray.any(axis=1))
        if not len(rows):
            break
        found = _far_from_both_lines(sample.take(rows), stray[rows])
        if np.array_equal(found, stray[rows]):
            break
        stray[rows] = found
    return stray & (2 * stray.sum(axis=1, keepdims=True) < sample.n)


class Outliers(NamedTuple):
    """The strays that a fit leaves out, and those that the errors could have put there.

    `tail` may be the long tail of the errors. `fan` is those of them that may be the widest part
    of an uneven scatter.
    """

    left_out: Bools
    tail: Bools
    fan: Bools


def outliers(sample: Sample) -> Outliers:
    """All strays are left out, but for those of an uneven scatter that no gap sets apart."""
    left_out, tail, fan = np.tile(sample.shared(stray_points), (3, 1, 1))
    if len(rows := np.flatnonzero(left_out.any(axis=1))):
        stray = left_out[rows]
        rest = without(sample.take(rows), stray)
        middle, places = np.sign(rest.moments.r), _places(rest)
        uneven = (error_faults(rest, middle).uneven | _at_one_end(places, stray))[:, None]
        distances = np.abs(along_and_across(rest, middle)[1])
        left_out[rows] &= _past_a_gap(distances, _GAP) | ~uneven
        # A fan may widen in proportion to the distance along the line. An even scatter's tail
        # takes smaller steps, the more points lie beyond them.
        distances /= np.maximum(uneven * np.abs(places), 1)
        beyond = np.arange((sample.n - 1) // 2, 0, -1)
        counted = np.where(beyond > stray.sum(axis=1, keepdims=True), 1, beyond)
        gaps = np.maximum(_SURE_GAP**counted**-0.5, uneven * _GAP)
        tail[rows] &= ~(left_out[rows] & _past_a_gap(distances, gaps))
        fan[rows] = tail[rows] & uneven
    return Outliers(left_out, tail, fan)


def _past_a_gap(distances: Floats, gaps: Floats | float) -> Bools:
    """The points beyond any step, in the upper half of the distances, by more than these ratios."""
    ascending = np.sort(distances, axis=1)[:, distances.shape[1] // 2 :]
    past = ascending[:, 1:] > gaps * ascending[:, :-1]
    return distances >= ascending[:, 1:].min(axis=1, where=past, initial=np.inf, keepdims=True)


def _places(rest: Sample) -> Floats:
    """How far along the line each point lies, in SDs, by whichever of x and y makes that less."""
    u, v = standard_units(rest)
    v = v * np.sign(rest.moments.r)[:, None]
    return np.maximum(np.minimum(u, v), 0) + np.minimum(np.maximum(u, v), 0)


def _at_one_end(places: Floats, stray: Bools) -> Bools:
    """Where all the strays lie toward one end: a fan in too few points for its test."""
    if stray.shape[1] >= _ENOUGH_TO_SHOW_A_FAN:
        return np.zeros(len(stray), bool)
    high, low = places > _TOWARD_AN_END, places < -_TOWARD_AN_END
    return np.logical_or(high.all(axis=1, where=stray), low.all(axis=1, where=stray))


def without(sample: Sample, points: Bools) -> Sample:
    """`sample` with no weight on these points."""
    if not points.any():
        return sample
    weights = weighted(np.where(points, 0.0, 1.0), sample.weights)
    return dataclasses.replace(sample, weights=weights / weights.mean(axis=1, keepdims=True))


def _far_from_median_line(u: Floats, v: Floats) -> Bools:
    def about_median(values: Floats) -> tuple[Floats, Floats]:
        deviations = values - np.median(values, axis=1, keepdims=True)
        return deviations, np.median(np.abs(deviations), axis=1, keepdims=True)

    u, v = (values / np.where(size > 0, size, 1) for values, size in map(about_median, (u, v)))
    (rising, off_rising), (falling, off_falling) = about_median(u - v), about_median(u + v)
    distances = np.abs(np.where(off_rising < off_falling, rising, falling))
    return distances > _NEAR * np.minimum(off_rising, off_falling)


def _far_from_both_lines(sample: Sample, stray: Bools) -> Bools:
    rest = without(sample, stray)
    (u, v), r = standard_units(rest), rest.moments.r[:, None]
    count = stray.sum(axis=1, keepdims=True)
    freedom = np.maximum(sample.freedom - count, 1)
    # Most rounded points may lie exactly on a line, and those one step off it are no outliers.
    step = np.minimum(
        rounding_step(sample.x) / rest.moments.sd_x, rounding_step(sample.y) / rest.moments.sd_y
    )
    scatter = np.fmax(rest.moments.unexplained, np.fmax(step**2 / 4, _LEAST_SCATTER))
    # A small sample cannot show that errors grow with the level, so there the points that lie
    # beyond the rest in both x and y get more room.
    beyond = np.maximum(np.abs(_places(rest)) - 1, 0)
    variance = scatter[:, None] / freedom * (1 + (beyond * min(1, _SMALL / sample.n)) ** 2)
    # Each residual over its standard error as a prediction, with the same sign for the same side.
    vertical = (v - r * u) / np.sqrt(variance * (sample.n - count + 1 + u * u))
    horizontal = (
        np.copysign(1, r) * (r * v - u) / np.sqrt(variance * (sample.n - count + 1 + v * v))
    )
    cutoff = critical_t(1 - _FALSE_RATE * np.minimum(count, _MOST_COUNTED) / sample.n, freedom)
    far = (np.minimum(vertical, horizontal) > cutoff) | (np.maximum(vertical, horizontal) < -cutoff)
    # Where the rest are constant in x or y, the strays are what gives the line.
    return far & (rest.moments.r != 0)[:, None]
