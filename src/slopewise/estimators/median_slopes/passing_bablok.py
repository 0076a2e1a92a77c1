"""The Passing–Bablok line (1983): the median direction of the lines through all pairs of points.

Directions are ordered by angle, starting from slope −1 and passing through the vertical, which is
what the classical shift of the median amounts to. Slopes of −1 and repeated points are left out.
The method presumes a rising line, so y is negated first where Kendall's τ is negative.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.sample import Sample, Solution
from slopewise.data.status import Status
from slopewise.estimators.definition import estimator
from slopewise.estimators.median_slopes.concordance import Concordance
from slopewise.estimators.median_slopes.crossings import Points
from slopewise.estimators.median_slopes.median_line import (
    concordance_sd,
    concordance_variance,
    median_intercept,
    median_line,
    median_line_limits,
    midpoint,
    tie_offsets,
)
from slopewise.estimators.median_slopes.ratios import median_ratio, ratio_limits
from slopewise.estimators.median_slopes.robust_limits import SlopeScores, robust_limits
from slopewise.estimators.median_slopes.slope_selection import (
    BELOW_ZERO,
    Slopes,
    all_slopes,
    middle_ranks,
)
from slopewise.inference.limits import REPORTING_LEVEL, Limits, Request, critical_t, opened_where
from slopewise.inference.spreading import spread_over_steps
from slopewise.numerics.rounding import rounding_step

_NO_RELATION = (
    "x and y show no significant rank correlation, so the data do not identify the slope or even "
    "its sign."
)
_EPSILON = np.finfo(float).eps


class _Directions(NamedTuple):
    """For each sample: `slopes` of sign·y, of which the first `skipped` are at most −1.

    `balanced` is where as many slopes are positive as negative.
    """

    slopes: Slopes
    sign: Floats
    balanced: Bools
    skipped: Ints
    total: Ints

    def select(self, ranks: Ints) -> Floats:
        """Slopes by rank, from the least. Those at or past the vertical are infinite."""
        ranks = np.where(self.sign[:, None] < 0, self.total[:, None] - 1 - ranks, ranks)
        ranks = np.where(ranks < 0, -1, ranks + self.skipped[:, None])
        return self.sign[:, None] * self.slopes.select(ranks)


def _positive_slopes(sample: Sample) -> Ints:
    slopes = sample.shared(all_slopes)
    return slopes.total - slopes.count(0.0)[:, 0]


def _negative_slopes(sample: Sample) -> Ints:
    return sample.shared(all_slopes).count(BELOW_ZERO)[:, 0]


def _directions(sample: Sample) -> _Directions:
    slopes, positive = sample.shared(all_slopes), sample.shared(_positive_slopes)
    # Only the sign matters here, and a positive majority settles it without another count.
    settled = (2 * positive > slopes.total).all()
    concordance = positive if settled else positive - sample.shared(_negative_slopes)
    sign = np.where(concordance < 0, -1.0, 1.0)
    points = slopes.points
    if (concordance < 0).any():
        slopes = Slopes(points._replace(y=sign[:, None] * points.y))
    blur = _blur(points)[:, None]
    steeper, skipped = slopes.count(np.hstack([np.nextafter(-1 - blur, -2), blur - 1])).T
    total = slopes.total - (skipped - steeper) + _vertical_pairs(points)
    return _Directions(slopes, sign, concordance == 0, skipped, total)


def _blur(points: Points) -> Floats:
    """How far rounding can move a slope of −1, where x is on a grid coarse enough to tell."""
    gaps = np.diff(points.x, axis=1)
    gap = np.where(gaps > 0, gaps, np.inf).min(axis=1)
    blur = 2 * _EPSILON * np.max(np.abs(points.x) + np.abs(points.y), axis=1) / gap
    return np.where(blur < 0.05 * gap / (points.x[:, -1] - points.x[:, 0]), blur, 0.0)


def _vertical_pairs(points: Points) -> Ints:
    """Pairs with equal x and different y."""
    tied = ((points.x[:, 1:] == points.x[:, :-1]) & (points.y[:, 1:] != points.y[:, :-1])).any(1)
    vertical = np.zeros(len(tied), np.int64)
    if tied.any():
        ordered = np.sort(points.x[tied] + 1j * points.y[tied], axis=1)
        vertical[tied] = np.sum(tie_offsets(ordered.real) - tie_offsets(ordered), axis=1)
    return vertical


def _unrelated(sample: Sample, level: float = REPORTING_LEVEL) -> Bools:
    positive, negative = sample.shared(_positive_slopes), sample.shared(_negative_slopes)
    spread = sample.shared(concordance_sd)
    significant = np.abs(positive - negative) > critical_t(level, np.inf) * spread
    return ~significant & (positive + negative > 0) & (sample.n > 2) & sample.intercept


def _slope_limits(request: Request) -> tuple[Floats, Floats]:
    directions = request.sample.shared(_directions)
    n = request.sample.n
    shift = round(critical_t(request.level, np.inf) * (n * (n - 1) * (2 * n + 5) / 18) ** 0.5)
    ends = [
        midpoint(directions.select(middle_ranks(directions.total + s))) for s in (-shift, shift)
    ]
    return np.minimum(*ends), np.maximum(*ends)


def _spread(sample: Sample) -> Sample:
    """x and y have the same units, so a grid that only one is on is a design and not rounding."""
    step = np.minimum(*(rounding_step(each, two_levels=True) for each in (sample.x, sample.y)))
    return spread_over_steps(sample, step, step)


def _scores(sample: Sample, residuals: Floats) -> SlopeScores:
    """The method is Theil and Sen's with the points ordered along x + y, in place of x."""
    directions = sample.shared(_directions)
    along = sample.x / 2 + directions.sign[:, None] * sample.y / 2
    scores = Concordance(along, residuals).scores()
    return SlopeScores(scores, concordance_variance(along), directions.total)


def _robust_limits(request: Request) -> Limits:
    spread = request.sample.shared(_spread)
    if not spread.intercept:
        return ratio_limits(request, spread)
    return robust_limits(request, spread, spread.shared(_directions), _scores)


def _analytic_limits(request: Request) -> Limits:
    if not request.sample.intercept:
        return ratio_limits(request, request.sample)
    return median_line_limits(request, *_slope_limits(request))


def _classical_limits(request: Request) -> Limits:
    if not request.sample.intercept:
        return ratio_limits(request, request.sample)
    ends = _slope_limits(request)
    on_intercept, on_slope = np.moveaxis(request.contrasts, -1, 0)
    lines = [
        np.where(on_intercept, on_intercept * median_intercept(request.sample, b)[:, None], 0)
        + on_slope * b[:, None]
        for b in ends
    ]
    limits = Limits(np.minimum(*lines), np.maximum(*lines))
    limits.notes.append(
        "The classical limits ignore the uncertainty of the line's height, so they are too narrow "
        "within the range of x, and for the intercept unless x is far from 0."
    )
    return limits


def _guard(request: Request) -> Limits:
    return opened_where(_unrelated(request.sample, request.level), request)


@estimator(
    intervals={
        "robust": _robust_limits,
        "analytic": _analytic_limits,
        "classical": _classical_limits,
    },
    for_surveys=("robust",),
    guard=_guard,
)
def passing_bablok(sample: Sample) -> Solution:
    """The shifted median of the pairwise slopes, and the median of y − slope·x.

    It is meant for two measurements of one quantity, and depends on the units of x and y. With
    `intercept=False` the slope is the median of y/x.

    The default interval allows for unequal variances, rounding, outliers and clusters. "classical"
    gives Passing and Bablok's limits, whose intercept covers too seldom unless x is far from 0.
    "analytic" has their limits for the slope, and adds the sign test's margin for the height.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.passing_bablok(range(8), [0, 2, 4, 6, 8, 10, 12, 90]).slope, 6)
    2.0
    """
    if not sample.intercept:
        return median_ratio(sample)
    directions = sample.shared(_directions)
    ranks = middle_ranks(directions.total)
    slope = midpoint(directions.select(ranks))
    status = np.where(
        ranks[:, 1] + directions.skipped < directions.slopes.total, Status.OK, Status.VERTICAL
    )
    status[directions.balanced & (slope != 0)] = Status.UNCORRELATED
    return median_line(
        sample,
        slope,
        status=status,
        unidentified={_NO_RELATION: partial(_unrelated, sample)},
    )
