"""The "free" estimators of the talk on support functions and monotone location estimators.

Points are sorted on x and paired from the outside in, so no point is in two pairs. Each combination
d₀·intercept + d₁·slope is estimated on its own, as a location of the pairs' values with weights
that depend on d. The estimates for different d need not lie on one line: far from x = 0,
intercept + slope·x can miss the data. So the prediction at x is the estimate for d = (1, x).
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Column, Floats, PerSample
from slopewise.estimators.definition import estimator
from slopewise.estimators.limits import Limits, Request, critical_t
from slopewise.estimators.locations import (
    LOCATIONS,
    Location,
    capped_weights,
    clipped_weights,
    equal_weights,
    hodges_lehmann,
    median,
    weighted_mean,
    weighted_median,
    wwthl,
)
from slopewise.estimators.method import IntervalRule
from slopewise.estimators.pairing import pair_up, pair_values, pair_weights
from slopewise.estimators.registry import estimator_named
from slopewise.estimators.sample import Sample, Solution
from slopewise.estimators.sign_test import sign_limits
from slopewise.estimators.status import Status
from slopewise.progress import progress

_VALUES_IN_CACHE = 2**16
_COEFFICIENTS = np.array([[0.0], [1.0]]), np.array([[1.0], [0.0]])  # d₀ and d₁: slope, intercept


class _Pairs(NamedTuple):
    """Shaped (samples, 1, pairs). Directions go on the middle axis."""

    x_left: Floats
    x_right: Floats
    y_left: Floats
    y_right: Floats

    def along(self, d0: Floats | float, d1: Floats | float) -> tuple[Floats, Floats]:
        return pair_values(*self, d0, d1), pair_weights(self.x_left, self.x_right, d0, d1)

    def heights(self, at: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """Values and weights for the line's height, at a few of the x at a time."""
        step = max(1, _VALUES_IN_CACHE // self.x_left.size)
        with progress(len(at), "paired predictions") as advance:
            for first in range(0, len(at), step):
                part = slice(first, first + step)
                yield part, *self.along(1.0, at[part, None])
                advance(len(at[part]))


def _pairs(sample: Sample) -> _Pairs:
    columns = sample.x, sample.y
    order_by = sample.per_point.get("order_by")
    sides = pair_up(*columns) if order_by is None else pair_up(order_by, *columns)
    starts = np.arange(len(sample))[:, None] * sample.n
    places = [(starts + side)[:, None] for side in sides]
    return _Pairs(*(column.take(place) for column in columns for place in places))


def _coefficient_pairs(sample: Sample) -> tuple[Floats, Floats]:
    return sample.shared(_pairs).along(*_COEFFICIENTS)


def _predict(sample: Sample, location: Location, at: Floats) -> Floats:
    distinct, places = np.unique(at, return_inverse=True)
    line = np.empty((len(sample), len(distinct)))
    for part, values, weights in sample.shared(_pairs).heights(distinct):
        line[:, part] = location(values, weights)
    return line[:, places]


def _solve(sample: Sample, location: Location) -> Solution:
    values, weights = sample.shared(_coefficient_pairs)
    slope, intercept = location(values, weights).T
    status = np.where(weights[:, 0].any(axis=1), Status.OK, Status.TIED_X)
    return Solution(slope, intercept, status, height=partial(_predict, sample, location))


def _in_each_direction(request: Request, rule: Callable[[Floats, Floats], list[Floats]]) -> Limits:
    """Limits from `rule(values, weights)`, which gives lower and upper ends and standard errors."""
    pairs = request.sample.shared(_pairs)
    slope = np.array(rule(*pairs.along(0.0, 1.0)))[..., 0]
    line = np.empty((*slope.shape, len(request.at)))
    for part, values, weights in pairs.heights(request.at):
        line[..., part] = rule(values, weights)
    return Limits(slope[0], slope[1], line[0], line[1], slope[2], line[2])


def _t_limits(request: Request) -> Limits:
    def rule(values: Floats, weights: Floats) -> list[Floats]:
        centre = weighted_mean(values, weights)
        deviations = np.where(weights > 0, values - centre[..., None], 0.0) * np.sqrt(weights)
        freedom = np.count_nonzero(weights, axis=-1) - 1
        se = np.hypot.reduce(deviations, axis=-1) / np.sqrt(freedom * weights.sum(axis=-1))
        distinct, places = np.unique(freedom, return_inverse=True)
        margin = se * np.array([critical_t(request.level, each) for each in distinct])[places]
        return [centre - margin, centre + margin, se]

    return _in_each_direction(request, rule)


def _sign_test(location: Location, reweigh: Callable[[Floats], Floats]) -> dict[str, IntervalRule]:
    """The sign test under the estimator's own weights, widened if need be to hold the estimate."""

    def rule(level: float, values: Floats, weights: Floats) -> list[Floats]:
        lower, upper = sign_limits(values, reweigh(weights), level)
        centre = location(values, weights)
        return [np.minimum(lower, centre), np.maximum(upper, centre), np.full_like(centre, np.nan)]

    def limits(request: Request) -> Limits:
        found = _in_each_direction(request, partial(rule, request.level))
        if np.isinf(found.slope_lower[np.isfinite(request.solution.slope)]).any():
            found.notes.append("There are too few pairs for the sign test to reach this level.")
        return found

    return {"analytic": limits}


@estimator(intervals={"analytic": _t_limits}, per_point=("order_by",))
def paired_mean(sample: Sample, *, order_by: Column = None) -> Solution:
    """The mean of the pairs' values, weighted by their inverse variances. It is linear in y.

    Pairs follow the order of x, or of the column `order_by`. The default interval is Student's t
    on the pairs' values, exact for normal errors of equal variance.
    """
    return _solve(sample, weighted_mean)


@estimator(intervals=_sign_test(median, equal_weights), per_point=("order_by",))
def paired_median(sample: Sample, *, order_by: Column = None) -> Solution:
    """The median of the pairs' values.

    Pairs follow the order of x, or of the column `order_by`. The default interval inverts the
    exact sign test, which needs six pairs to reach 95%.
    """
    return _solve(sample, median)


@estimator(intervals=_sign_test(weighted_median, np.asarray), per_point=("order_by",))
def paired_weighted_median(sample: Sample, *, order_by: Column = None) -> Solution:
    """The median of the pairs' values, weighted by their inverse variances.

    Pairs follow the order of x, or of the column `order_by`. The default interval inverts a
    weighted sign test.
    """
    return _solve(sample, weighted_median)


@estimator(intervals=_sign_test(wwthl, clipped_weights), per_point=("order_by",))
def paired_wwthl(sample: Sample, *, order_by: Column = None) -> Solution:
    """The talk's trimmed weighted Hodges–Lehmann estimator with winsorised weights.

    The talk gives only that name, so the definition is our inference: clip the weights to their
    quartiles, drop the lowest and highest 20% of the values, and take the weighted median of all
    the averages of two. It is not monotone in y, so it gives no bounds for interval data.
    `order_by` and the interval are as for `paired_weighted_median`.
    """
    return _solve(sample, wwthl)


@estimator(intervals=_sign_test(hodges_lehmann, capped_weights), per_point=("order_by",))
def paired_hodges_lehmann(sample: Sample, *, order_by: Column = None) -> Solution:
    """Our monotone counterpart of `paired_wwthl`.

    Cap the square roots of the weights at their median, trim 25% of the weight at each end, and
    take the weighted median of all the averages of two. `order_by` and the interval are as for
    `paired_weighted_median`.
    """
    return _solve(sample, hodges_lehmann)


def paired_direction(
    x: Column, y: Column, d: Column, *, method: str = "paired_median", order_by: Column = None
) -> PerSample:
    """A paired estimator's value for d₀·intercept + d₁·slope, with the weights for that d.

    `d` is (d₀, d₁), or an array with those on its last axis; its other axes follow the batch's.
    """
    if method not in LOCATIONS:
        raise ValueError(f"method must be one of {', '.join(LOCATIONS)}, not {method!r}")
    directions = np.asarray(d, float)
    if directions.shape[-1:] != (2,) or not np.isfinite(directions).all():
        raise ValueError(f"d must be two finite numbers, or rows of two, not {d!r}")
    d0, d1 = directions[..., 0], directions[..., 1]
    fit = estimator_named(method)(x, y, order_by=order_by)
    # The estimate is homogeneous in d, so all but the slope are multiples of a prediction.
    with np.errstate(all="ignore"):
        at = d1 / d0
    return np.where(np.isfinite(at), d0 * fit.predict(at), np.multiply.outer(fit.slope, d1))[()]
