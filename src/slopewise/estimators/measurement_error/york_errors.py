"""The uncertainty of York's line, from the stated errors and from the scatter that is seen.

The stated standard errors follow York, Evensen, Martínez and De Basabe Delgado (2004). They count
the noise in the adjusted x values as signal, and so are too small when errors are large beside the
spread of x. The other rules take that noise out, as Fuller (1987) does for a known ratio.

York's line shares any scatter between x and y in the ratio of their errors, which steepens it. So
the default limits are those of the line with the scatter added to y, stretched to hold York's.
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.structural.own_errors import follow_the_residuals
from slopewise.estimators.structural.second_opinion import SCATTER_TEST, structural_limits
from slopewise.inference.limits import (
    Limits,
    Request,
    critical_t,
    holding_the_fit,
    variance_factors,
    wald_limits,
)
from slopewise.numerics.moments import Moments

# The level of the further tests that the stated errors must pass to be trusted.
_SUSPICION = 0.08
_SCORING_STEPS = 4
_SCALED = "These limits are widened by √MSWD, which takes the stated errors to be too small alike."


class Adjustment(NamedTuple):
    """What the errors imply about a line, in the units of `YorkPoints`. The pivot is the x at which
    height and slope are uncorrelated, and `turn` is Newton's step to the best slope."""

    weights: Floats
    residuals: Floats
    levels: Floats
    leverages: Floats
    pivot: Floats
    height: Floats
    height_se: Floats
    slope_se: Floats
    signal_share: Floats
    turn: Floats


class YorkPoints(NamedTuple):
    """Standardised x and y, their error variances and their covariance: (samples, 5, n) `values`.

    The errors are divided by `size`, which keeps their squares in range and moves no line.
    """

    values: Floats
    size: Floats
    moments: Moments
    unit_y: Floats

    def adjust(self, slopes: Floats, added: Floats | float = 0.0) -> Adjustment:
        """For lines of these slopes, with the variance `added` to that of y."""
        u, v, var_u, var_v, cov = self.values.transpose(1, 0, 2)
        b, var_v = slopes[:, None], var_v + added
        pull = b * var_u - cov
        weights = 1 / (var_v + b * (pull - cov))
        total, residuals = weights.sum(axis=1), v - b * u
        level = np.vecdot(weights, residuals) / total
        residuals -= level[:, None]
        adjusted = u + weights * residuals * pull
        pivot = np.vecdot(weights, adjusted) / total
        adjusted -= pivot[:, None]
        levers = weights * adjusted
        spread = np.vecdot(levers, adjusted)
        noise = np.vecdot(weights, weights * (var_u * var_v - cov * cov)) * self.size**2
        return Adjustment(
            weights,
            residuals / self.size[:, None],
            adjusted,
            weights / total[:, None] + levers * adjusted / spread[:, None],
            pivot,
            level + slopes * pivot,
            self.size / np.sqrt(total),
            self.size / np.sqrt(spread),
            np.maximum(1 - noise / spread, 0),
            np.vecdot(levers, residuals) / np.where(spread > noise, spread - noise, spread),
        )

    def at_true_levels(self, sample: Sample, slopes: Floats, found: Adjustment) -> "YorkPoints":
        """With errors that are a percentage taken of the points as they are moved onto the line."""
        relative = sample.has_relative_errors("x"), sample.has_relative_errors("y")
        if not np.any(relative):
            return self
        values, b = self.values.copy(), slopes[:, None]
        var_u, var_v, cov = values[:, 2:].swapaxes(0, 1)
        step = found.weights * found.residuals * self.size[:, None]
        x_move = step * (b * var_u - cov) * self.moments.sd_x[:, None]
        y_move = step * (b * cov - var_v) * self.unit_y[:, None]
        for variance, where, move, measured in zip(
            (var_u, var_v), relative, (x_move, y_move), (sample.x, sample.y), strict=True
        ):
            factor = np.where(where[:, None] & (measured != 0), np.abs(1 + move / measured), 1.0)
            variance *= factor * factor
            cov *= factor
        return self._replace(values=values)

    def in_users_units(self, slopes: Floats, found: Adjustment) -> tuple[Floats, ...]:
        """The slope, the intercept, the slope's error, the pivot, and the height's error there."""
        moments, unit = self.moments, self.unit_y / self.moments.sd_x
        intercept = (found.height - slopes * found.pivot) * self.unit_y + moments.mean_y
        return (
            slopes * unit,
            intercept - slopes * unit * moments.mean_x,
            found.slope_se * unit,
            moments.mean_x + moments.sd_x * found.pivot,
            found.height_se * self.unit_y,
        )


def stated_limits(request: Request) -> Limits:
    """York's own, which trust the stated errors."""
    points, slopes, found = request.solution.details["_york"]
    _, _, slope_se, pivot, pivot_se = points.in_users_units(slopes, found)
    return wald_limits(request, slope_se, pivot, pivot_se, np.inf)


def analytic_limits(request: Request) -> Limits:
    """With the noise taken out, and scaled by √MSWD where that is significantly above 1."""
    details = request.solution.details
    points, slopes, found = details["_york"]
    slope_se, pivot, pivot_se = points.in_users_units(slopes, found)[2:]
    scaled = details["p_value"] < SCATTER_TEST
    factor = np.sqrt(np.where(scaled, details["mswd"], 1.0))
    freedom = np.where(scaled, request.sample.freedom, np.inf)[:, None]
    slope_se = factor * slope_se / found.signal_share
    limits = wald_limits(request, slope_se, pivot, factor * pivot_se, freedom)
    limits.notes += [_SCALED] * bool(scaled.any())
    return limits


def robust_limits(request: Request) -> Limits:
    """From the errors while they explain the scatter, and else those of the structural line."""
    points, slopes, found = request.solution.details["_york"]
    scattered = request.solution.details["p_value"] < SCATTER_TEST
    # Scatter shows first in the most precise points, and misstated errors matter most at the ends.
    scattered |= _exceeds_errors(found, found.weights) | _exceeds_errors(found, found.leverages)
    scattered |= _spread_has_a_trend(found, points.values[:, 0])
    scattered |= request.sample.is_survey or not {"x_count", "y_count"}.isdisjoint(
        request.sample.per_point
    )
    levelled, added = points.at_true_levels(request.sample, slopes, found), _scatter_variance(found)
    if levelled is not points or added.any():
        found = levelled.adjust(slopes, added)
    scattered |= follow_the_residuals(found.weights, found.residuals, found.levels)[0]
    slope, intercept, slope_se, pivot, pivot_se = points.in_users_units(slopes + found.turn, found)
    allowing = request._replace(solution=Solution(slope, intercept))
    limits = wald_limits(allowing, slope_se / found.signal_share, pivot, pivot_se, np.inf)
    if len(samples := np.flatnonzero(scattered & np.isfinite(request.solution.slope))):
        free = structural_limits(request.sample, samples, request.contrasts, request.level)
        for name in ("lower", "upper", "se"):
            getattr(limits, name)[samples] = getattr(free, name)
        limits.notes += free.notes
    return holding_the_fit(limits, request)


def _exceeds_errors(found: Adjustment, emphasis: Floats) -> Bools:
    """Whether the weighted residuals are too large, in a mean that gives each this emphasis."""
    left = emphasis * (1 - found.leverages)
    ratio = np.vecdot(emphasis * found.weights, found.residuals**2) / left.sum(axis=1)
    freedom = left.sum(axis=1) ** 2 / np.vecdot(left, emphasis)
    return ratio * variance_factors(1 - 2 * _SUSPICION, freedom)[0] > 1


def _spread_has_a_trend(found: Adjustment, levels: Floats) -> Bools:
    """Breusch and Pagan's test, for errors that are right on average but not at the ends."""
    squares = found.weights * found.residuals**2 / (1 - found.leverages)
    levels = levels - levels.mean(axis=1, keepdims=True)
    score = np.vecdot(levels, squares) / squares.mean(axis=1)
    return score**2 > 2 * np.vecdot(levels, levels) * critical_t(1 - SCATTER_TEST, np.inf) ** 2


def _scatter_variance(found: Adjustment) -> Floats:
    """By Fisher's scoring of the restricted likelihood, about the line as it is."""
    stated, left = 1 / found.weights, 1 - found.leverages
    excess, added = found.residuals**2 - left * stated, np.zeros((len(stated), 1))
    for _ in range(_SCORING_STEPS):
        weights = (stated + added) ** -2.0
        added = np.fmax(np.vecdot(weights, excess) / np.vecdot(weights, left), 0)[:, None]
        if not added.any():
            break
    return added
