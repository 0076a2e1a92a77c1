"""The "free" estimators of the talk on support functions and monotone location estimators.

Points are sorted on x and paired from the outside in, so no point is in two pairs. Each combination
d₀·intercept + d₁·slope is estimated on its own, as a location of the pairs' values with weights
that depend on d. Those estimates do not lie on one line, so the fit takes two of them: the slope,
and the height at a `centre`. The talk's centre is 0; ours moves with the data.
"""

from collections.abc import Callable

import numpy as np

from slopewise.arrays import Column, Floats, PerSample
from slopewise.data.sample import Sample, Solution
from slopewise.data.status import Status
from slopewise.estimators.definition import Estimator, estimator
from slopewise.estimators.pairs.locations import (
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
from slopewise.estimators.pairs.paired_limits import MEAN_RULES, median_rules
from slopewise.estimators.pairs.pairing import centre_of, pairs_of
from slopewise.estimators.registry import estimator_named


def _solve(sample: Sample, location: Location, centre: float | None) -> Solution:
    at = centre_of(sample, centre)
    values, weights = sample.shared(pairs_of).slope_and_height(at)
    slope, height = location(values, weights).T
    status = np.where(weights[:, 0].any(axis=1), Status.OK, Status.TIED_X)
    return Solution(slope, height - slope * at, status)


def _of_medians(
    location: Location, reweigh: Callable[[Floats], Floats]
) -> Callable[..., Estimator]:
    rules = median_rules(location, reweigh)
    return estimator(intervals=rules, for_surveys=("robust",), per_point=("order_by",))


@estimator(intervals=MEAN_RULES, for_surveys=("robust",), per_point=("order_by",))
def paired_mean(
    sample: Sample, *, order_by: Column = None, centre: float | None = None
) -> Solution:
    """The mean of the pairs' values, weighted by their inverse variances. It is linear in y.

    The default interval allows for unequal variances and clusters. "analytic" is Student's t on
    the pairs' values, exact for normal errors of equal variance.

    Parameters
    ----------
    order_by : column, optional
        Pairs follow its order, in place of that of x.
    centre : float, optional
        The x at which the line's height is estimated; by default the median. The talk's own
        intercept, which depends on where the origin lies, is that of `centre=0`.
    """
    return _solve(sample, weighted_mean, centre)


@_of_medians(median, equal_weights)
def paired_median(
    sample: Sample, *, order_by: Column = None, centre: float | None = None
) -> Solution:
    """The median of the pairs' values. The options are those of `paired_mean`.

    The intervals invert the exact sign test, which needs six pairs to reach 95%. The default also
    allows for rounding, outliers and clusters.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.paired_median(range(8), [0, 2, 4, 6, 8, 10, 12, 90]).slope, 6)
    2.0
    """
    return _solve(sample, median, centre)


@_of_medians(weighted_median, np.asarray)
def paired_weighted_median(
    sample: Sample, *, order_by: Column = None, centre: float | None = None
) -> Solution:
    """The median of the pairs' values, weighted by their inverse variances.

    The options and intervals are those of `paired_median`, with a weighted sign test.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.paired_weighted_median(range(8), range(1, 17, 2)).slope, 6)
    2.0
    """
    return _solve(sample, weighted_median, centre)


@_of_medians(wwthl, clipped_weights)
def paired_wwthl(
    sample: Sample, *, order_by: Column = None, centre: float | None = None
) -> Solution:
    """The talk's trimmed weighted Hodges–Lehmann estimator with winsorised weights.

    The talk gives only that name, so the definition is our inference: clip the weights to their
    quartiles, drop the lowest and highest 20% of the values, and take the weighted median of all
    the averages of two. It is not monotone in y, so it gives no bounds for interval data.
    The options and intervals are those of `paired_weighted_median`.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.paired_wwthl(range(8), range(1, 17, 2)).slope, 6)
    2.0
    """
    return _solve(sample, wwthl, centre)


@_of_medians(hodges_lehmann, capped_weights)
def paired_hodges_lehmann(
    sample: Sample, *, order_by: Column = None, centre: float | None = None
) -> Solution:
    """Our monotone counterpart of `paired_wwthl`.

    Cap the square roots of the weights at their median, trim 25% of the weight at each end, and
    take the weighted median of all the averages of two. The options and intervals are those of
    `paired_weighted_median`.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.paired_hodges_lehmann(range(8), range(1, 17, 2)).slope, 6)
    2.0
    """
    return _solve(sample, hodges_lehmann, centre)


def paired_direction(
    x: Column, y: Column, d: Column, *, method: str = "paired_median", order_by: Column = None
) -> PerSample:
    """A paired estimator's value for d₀·intercept + d₁·slope, with the weights for that d.

    `d` is (d₀, d₁), or an array with those on its last axis; its other axes follow the batch's.

    Examples
    --------
    >>> import slopewise as sw
    >>> float(sw.paired_direction(range(8), range(1, 17, 2), (1, 10)))  # the line at x = 10
    21.0
    """
    if method not in LOCATIONS:
        raise ValueError(f"method must be one of {', '.join(LOCATIONS)}, not {method!r}")
    directions = np.asarray(d, float)
    if directions.shape[-1:] != (2,) or not np.isfinite(directions).all():
        raise ValueError(f"d must be two finite numbers, or rows of two, not {d!r}")
    fit = estimator_named(method)(x, y, order_by=order_by)
    estimates = np.full((len(fit.data.n), directions.size // 2), np.nan)
    for places, sample in fit.data.groups:
        for k, (d0, d1) in enumerate(directions.reshape(-1, 2)):
            with np.errstate(all="ignore"):
                found = LOCATIONS[method](*sample.shared(pairs_of).along(d0, d1))[:, 0]
            estimates[places, k] = found if d0 or d1 else 0.0
    return estimates.reshape(fit.data.shape + directions.shape[:-1])[()]
