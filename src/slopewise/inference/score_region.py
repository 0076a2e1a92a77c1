"""Confidence limits from two sums of signs, one for a line's slope and one for its height.

Each sum falls as its coefficient rises, and is zero at the estimate. At the true line the two lie
in an ellipse, whose size the points' own scores give without any model of the errors. The limits
of a contrast are its extremes over the lines around that ellipse, so no density is estimated.

Gross outliers on one side move the sums by their own scores. A second ellipse, moved by as much,
holds the line that the other points give.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.inference.influence import cluster_totals
from slopewise.inference.limits import Limits, Request, critical_t, holding_the_fit

# A polygon of 24 sides is within 1% of its circle.
_ANGLES = np.linspace(0, np.pi, 13)
# In median absolute residuals. That is 3.7 SDs of normal errors.
_GROSS = 5.5
_MOST_LEVERAGE = 0.9


class ScoreRegion(NamedTuple):
    """`margins` and `shift` have a column for the slope's sum and one for the height's."""

    margins: Floats
    correlation: Floats
    shift: Floats

    @property
    def highest(self) -> Floats:
        """The sums at the coefficients' lower limits."""
        return np.maximum(self.shift, 0) + self.margins

    @property
    def lowest(self) -> Floats:
        """The sums at the coefficients' upper limits."""
        return np.minimum(self.shift, 0) - self.margins

    def outline(self) -> Iterable[tuple[Floats, Floats]]:
        """Around the ellipses: the slope's sum, and the height's two sums that go with it."""
        across = np.sqrt(1 - self.correlation**2)[:, None] * [-1, 1]
        for centre in (0 * self.shift, self.shift)[: 1 + self.shift.any()]:
            for angle in _ANGLES:
                heights = self.correlation[:, None] * np.cos(angle) + across * np.sin(angle)
                yield (
                    centre[:, :1] + self.margins[:, :1] * np.cos(angle),
                    centre[:, 1:] + self.margins[:, 1:] * heights,
                )

    def coefficient_at(self, column: int, sums: Floats, known: Floats) -> Floats:
        """A coefficient at these sums, between its lower limit, estimate and upper limit."""
        lower, estimate, upper = known.T[..., None]
        highest, lowest = self.highest[:, column, None], self.lowest[:, column, None]
        return estimate + np.where(
            sums > 0, (lower - estimate) * (sums / highest), (upper - estimate) * (sums / lowest)
        )


def score_region(
    scores: Floats,
    outlying: Bools,
    clusters: Ints | None,
    level: float,
    *,
    least_margins: Floats,
    counted_twice: Floats | float = 0.0,
) -> ScoreRegion:
    """The region for `scores` of shape (samples, 2, units).

    `least_margins` hold under equal variances. `counted_twice` is the part of the scores' squares
    that two units share.
    """
    suspect = scores * outlying[:, None]
    pull = suspect.sum(axis=2)
    # The margins already allow for the pull that outliers in random directions would have.
    shift = np.where(pull == 0, 0, pull * np.maximum(1 - np.vecdot(suspect, suspect) / pull**2, 0))
    units = np.full((len(scores), 1), scores.shape[2])
    most_freedom: Floats | float = np.inf
    if clusters is not None:
        units = clusters.max(axis=1, keepdims=True) + 1
        scores, most_freedom = _by_cluster(scores, clusters, counted_twice)
    squares = scores * scores
    total = squares.sum(axis=2)
    # Satterthwaite's freedom: little, where a few units make up most of the variance.
    noise = np.maximum(np.vecdot(squares, squares) - total**2 / units, 0)
    freedom = np.minimum(np.where(noise > 0, 2 * total**2 / noise, np.inf), most_freedom)
    variances = np.maximum(total - counted_twice, 0) * units / (units - 1)
    margins = np.fmax(critical_t(level, freedom) * np.sqrt(variances), least_margins)
    correlation = np.vecdot(scores[:, 0], scores[:, 1]) / np.sqrt(total.prod(axis=1))
    return ScoreRegion(margins, np.clip(np.nan_to_num(correlation), -1, 1), shift)


def gross_outliers(residuals: Floats) -> Bools:
    """The residuals, from a resistant line, that are too large for any ordinary error."""
    sizes = np.abs(residuals)
    return sizes > _GROSS * np.median(sizes, axis=-1, keepdims=True)


def limits_over_lines(
    request: Request, slope_limits: Floats, lines: Iterable[tuple[Floats, Floats]]
) -> Limits:
    """Each contrast's extremes over `lines`, which are columns of intercepts and of slopes."""
    on_intercept, on_slope = request.contrasts[..., 0], request.contrasts[..., 1]
    lower = upper = request.estimates
    for intercepts, slope in () if request.is_slope.all() else lines:
        for intercept in intercepts.T:
            values = on_intercept * intercept[:, None] + on_slope * slope
            lower, upper = np.minimum(lower, values), np.maximum(upper, values)
    limits = Limits(
        np.where(request.is_slope, slope_limits[:, :1], lower),
        np.where(request.is_slope, slope_limits[:, -1:], upper),
    )
    return holding_the_fit(limits, request)


def _by_cluster(
    scores: Floats, clusters: Ints, counted_twice: Floats | float
) -> tuple[Floats, Floats]:
    """Each cluster's total, with the share that the fit hides put back, and their freedom."""
    squares = cluster_totals(scores * scores, clusters)
    shares = np.minimum(np.nan_to_num(squares / squares.sum(axis=2)[..., None]), _MOST_LEVERAGE)
    distinct = 1 - counted_twice / squares.sum(axis=2)
    freedom = np.fmax(distinct / np.vecdot(shares, shares) - 1, 1)
    return cluster_totals(scores, clusters) / (1 - shares), freedom
