"""Confidence limits for the paired estimators, whose pairs' values are independent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.sample import Sample
from slopewise.estimators.pairs.locations import Location, weighted_mean, weighted_median
from slopewise.estimators.pairs.pairing import (
    Pairs,
    centre_of,
    pair_values,
    pairs_of,
    slope_and_height_directions,
)
from slopewise.inference.influence import Design, influence_limits
from slopewise.inference.limits import Limits, Request, critical_t, holding_the_fit
from slopewise.inference.method import IntervalRule
from slopewise.inference.score_region import (
    ScoreRegion,
    gross_outliers,
    limits_over_lines,
    score_region,
)
from slopewise.inference.sign_test import explained, sign_limits, sign_margin, values_within
from slopewise.inference.spreading import with_y_spread
from slopewise.progress import progress

_VALUES_IN_CACHE = 2**16
# How far a Walsh median lies from the median by chance, as a share of the width of the interval.
_APART_BY_CHANCE = 0.25


def _scrambled_pairs(sample: Sample) -> Pairs:
    """Pairs whose values are independent even where x has ties."""
    return pairs_of(sample, scramble=True)


def _in_each_direction(request: Request, rule: Callable[[Floats, Floats], Any]) -> Limits:
    """The results of `rule(values, weights)` for each contrast, a few at a time."""
    pairs, contrasts = request.sample.shared(_scrambled_pairs), request.contrasts[0]
    step, found = max(1, _VALUES_IN_CACHE // pairs.left.size), []
    with progress(len(contrasts), "paired band") as advance:
        for first in range(0, max(len(contrasts), 1), step):
            part = contrasts[first : first + step]
            found.append(rule(*pairs.along(part[:, :1], part[:, 1:])))
            advance(len(part))
    return holding_the_fit(Limits(*np.concatenate(found, axis=-1)), request)


def _student_limits(request: Request) -> Limits:
    def ends_and_se(values: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        centre = weighted_mean(values, weights)
        deviations = np.where(weights > 0, values - centre[..., None], 0.0) * np.sqrt(weights)
        freedom = np.count_nonzero(weights, axis=-1) - 1
        se = np.hypot.reduce(deviations, axis=-1) / np.sqrt(freedom * weights.sum(axis=-1))
        margin = se * critical_t(request.level, freedom)
        return centre - margin, centre + margin, se

    return _in_each_direction(request, ends_and_se)


def _sandwich_limits(request: Request) -> Limits:
    """The mean is linear in y, so a point's influence is its coefficient times its residual."""
    sample = request.sample
    pairs, at = sample.shared(pairs_of), centre_of(sample, request.options["centre"])
    weights = pairs.slope_and_height(at)[1]
    shares = weights / weights.sum(axis=2, keepdims=True)
    coefficients = np.zeros((2, sample.x.size))
    for places, ys in ((pairs.left, (1.0, 0.0)), (pairs.right, (0.0, 1.0))):
        own = pair_values(pairs.x_left, pairs.x_right, *ys, *slope_and_height_directions(at))
        coefficients[:, places[:, 0]] = np.where(shares > 0, shares * own, 0.0).swapaxes(0, 1)
    effects = coefficients.reshape(2, *sample.x.shape) * request.solution.residuals(sample)
    # Least squares has nearly the same leverages, and corrects for them in its own basis.
    design = Design.of(sample)
    to_basis = design.u @ np.stack([sample.x - at[:, None], np.ones_like(sample.x)], axis=2)
    influence = design.corrected(design.totals(to_basis @ effects.swapaxes(0, 1)))
    return influence_limits(request, influence, design.to_user, design, lopsided=True)


MEAN_RULES = {"robust": _sandwich_limits, "analytic": _student_limits}


def median_rules(
    location: Location, reweigh: Callable[[Floats], Floats]
) -> dict[str, IntervalRule]:
    """The sign test under the weights that `reweigh` makes of the inverse variances."""

    def classical(request: Request) -> Limits:
        found = _in_each_direction(
            request, lambda values, weights: sign_limits(values, reweigh(weights), request.level)
        )
        return explained(found, request)

    def robust(request: Request) -> Limits:
        spread, solution = request.sample.shared(with_y_spread), request.solution
        pairs, at = spread.shared(_scrambled_pairs), centre_of(spread, request.options["centre"])
        values, weights = pairs.slope_and_height(at)
        own, weights = location(values, weights), reweigh(weights)
        fitted = np.stack([solution.slope, solution.intercept + solution.slope * at], axis=1)
        middle = weighted_median(values, weights)
        scores = weights * np.nan_to_num(np.sign(values - middle[..., None]))
        margins = sign_margin(weights, request.level)
        margins[:, 0] *= _through_curvature(request, spread, pairs, weights[:, 0])
        region = _region(request, spread, pairs, scores, margins)
        lower, upper = values_within(values, weights, region.highest, region.lowest)
        # The test is of the weighted median, and skewed values give a Walsh median another target.
        apart = own - middle
        apart *= np.fmax(1 - ((upper - lower) * _APART_BY_CHANCE / apart) ** 2, 0)
        lower, upper = lower + np.fmin(apart, 0), upper + np.fmax(apart, 0)
        known = np.stack([np.minimum(lower, fitted), fitted, np.maximum(upper, fitted)], axis=2)

        def line_at(slope_sum: Floats, height_sums: Floats) -> tuple[Floats, Floats]:
            slope = region.coefficient_at(0, slope_sum, known[:, 0])
            return region.coefficient_at(1, height_sums, known[:, 1]) - slope * at[:, None], slope

        lines = (line_at(*sums) for sums in region.outline())
        return explained(limits_over_lines(request, known[:, 0], lines), request)

    return {"robust": robust, "analytic": classical}


def _through_curvature(request: Request, sample: Sample, pairs: Pairs, weights: Floats) -> Floats:
    """By what factor the slope's sum varies more than it would at fixed x.

    Along a curve, the slope depends on which x the sample holds. A pair's two points then lie on
    the same side of the line through the central points, which their difference does not show.
    """
    signs = np.sign(request.solution.residuals(sample))
    sides = (signs.take(pairs.left) + signs.take(pairs.right))[:, 0] / 2
    outward = np.linspace(1, 0, sides.shape[1])
    centred = outward - outward.mean()
    # The square of the trend in `sides` from the innermost pair to the outermost, less its noise.
    bend = np.fmax((sides @ centred) ** 2 / (centred @ centred) - 0.5, 0) / (centred @ centred)
    return np.sqrt(1 + np.fmax(bend * (weights**2 @ outward**2) / np.vecdot(weights, weights), 0))


def _region(
    request: Request, sample: Sample, pairs: Pairs, scores: Floats, margins: Floats
) -> ScoreRegion:
    """Independent signs have a known variance. With clusters, a pair may belong to two."""
    outlying = gross_outliers(request.solution.residuals(sample))
    outlying = (outlying.take(pairs.left) | outlying.take(pairs.right))[:, 0]
    region = score_region(scores, outlying, None, request.level, least_margins=margins)
    if sample.clusters is None:
        return region._replace(margins=margins)
    left, right = (sample.clusters.take(side[:, 0]) for side in (pairs.left, pairs.right))
    shared = scores * (left != right)[:, None]
    clustered = score_region(
        np.concatenate([scores, shared], axis=2),
        np.tile(outlying, 2),
        np.hstack([left, right]),
        request.level,
        least_margins=margins,
        counted_twice=np.vecdot(shared, shared),
    )
    return clustered._replace(shift=region.shift)
