"""What holds when the error ratio is unknown: the slope lies between the two least-squares fits."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Check, Sample, outcome
from slopewise.estimators.measurement_error.error_checks import (
    effective_freedom,
    error_faults,
    pull_on_the_mean,
)
from slopewise.estimators.measurement_error.moment_line import (
    NO_CORRELATION,
    classical_parts,
    line_through_means,
    mean_of,
    standard_units,
)
from slopewise.estimators.measurement_error.oblique_geometry import error_shares
from slopewise.estimators.measurement_error.stray_points import stray_points, without
from slopewise.inference.influence import Design, sandwich_limits, slope_error
from slopewise.inference.limits import (
    REPORTING_LEVEL,
    Limits,
    Request,
    contrasts_for,
    critical_t,
    limits_from_slope,
    opened_where,
)
from slopewise.inference.method import IntervalRule
from slopewise.numerics.basis import weighted

STRAY_POINTS = "Some points lie far from every possible line."
UNEVEN = "The scatter changes along the line."
_SO_UNIDENTIFIED = (
    "So the shape of the data does not identify the slope: it may lie anywhere between the two "
    "least-squares slopes."
)
_FAULTS = {
    "not_normal": "The residuals are not normal.",
    "uneven": UNEVEN,
    "curved": "The points follow a curve.",
}


class Subsets(NamedTuple):
    """The points that a fit uses, and those with any that may belong to a fan, or to a tail."""

    used: Sample
    with_fan: Sample
    with_tail: Sample


def error_details(sample: Sample, b: Floats) -> dict[str, Floats]:
    """The error variances that a standardised slope implies (Eq. 5), and their ratio."""
    moments = sample.moments
    share_x, share_y = error_shares(b, moments.r)
    return {
        "var_x_error": share_x * moments.sd_x**2,
        "var_y_error": share_y * moments.sd_y**2,
        "ratio": share_y / share_x * (moments.sd_y / moments.sd_x) ** 2,
    }


def has_scatter(sample: Sample) -> Bools:
    """Where the two least-squares lines differ. On an exact line the ratio is of no account."""
    return (sample.moments.unexplained > 1e-24) & (sample.moments.sd_y > 0)


def doubts(sample: Sample, b: Floats, own: Mapping[str, Callable[[], Bools]]) -> dict[str, Check]:
    """Why the slope b may not be identified: a method's `own` causes, and those that all share."""
    faults = partial(sample.shared, partial(error_faults, b=b))
    causes = {cause: [check] for cause, check in own.items()}
    for name, cause in _FAULTS.items():
        causes.setdefault(cause, []).append(partial(_fault, faults, name))
    causes[_SO_UNIDENTIFIED] = [check for checks in causes.values() for check in checks]
    checks = {cause: partial(_any_of, sample, *each) for cause, each in causes.items()}
    return {NO_CORRELATION: partial(_no_sign, sample), **checks}


def _fault(faults: Callable[[], tuple], name: str) -> Bools:
    return getattr(faults(), name)


def _any_of(sample: Sample, *checks: Callable[[], Bools]) -> Bools:
    return np.any([check() for check in checks], axis=0) & has_scatter(sample)


def _no_sign(sample: Sample, level: float = REPORTING_LEVEL) -> Bools:
    margin = least_squares_margins(sample, level).min(axis=0)
    return (np.abs(sample.moments.r) <= margin) & has_scatter(sample)


def least_squares_margins(sample: Sample, level: float) -> Floats:
    """Those of r as the slope of y on x, and of x on y: the larger of classical and robust."""
    freedom = effective_freedom(sample)
    classical = critical_t(level, freedom) * np.sqrt(sample.moments.unexplained / freedom)
    se, freedoms = sample.shared(_least_squares_errors)
    return np.maximum(classical, np.nan_to_num(critical_t(level, freedoms) * se, nan=np.inf))


def _least_squares_errors(sample: Sample) -> Floats:
    (u, v), r = standard_units(sample), sample.moments.r[:, None]
    errors = [slope_error(Design.of(sample, x), y - r * x) for x, y in ((u, v), (v, u))]
    return np.stack(errors, axis=1)


def robust_limits(
    request: Request, ends: Floats, with_tail: Sample, *, additive: bool = False
) -> Limits:
    """Limits for every contrast, from the flattest and the steepest standardised slope's size.

    Skewed residuals leave the height in doubt. If the skew is the errors' own, the true line passes
    through the mean of the points `with_tail`. If some points are shifted, it passes through the
    others. The limits hold both.
    """
    sample, moments = request.sample, request.sample.moments
    slopes = np.nan_to_num(ends, nan=np.inf, posinf=np.inf) * (moments.sd_y / moments.sd_x)
    slopes = np.where(has_scatter(sample), np.sign(moments.r) * slopes, request.solution.slope)
    residuals = request.solution.residuals(sample)
    rest = sandwich_limits(request, Design.without_x(sample), residuals)
    levers, margins = classical_parts(request)[0], (rest.upper - rest.lower) / 2
    lower, upper = np.sort(slopes, axis=0)
    limits = limits_from_slope(request, lower, upper, levers, margins, additive=additive)
    height = request.contrasts[..., 0]
    moves = [-pull_on_the_mean(sample, residuals)[:, None] * height]
    if with_tail is not sample:
        shift = mean_of(with_tail, residuals)
        whole = sandwich_limits(request, Design.without_x(with_tail), residuals - shift)
        wider = (whole.upper - whole.lower) / 2 - margins
        moves += [shift * height - wider, shift * height + wider]
    limits.allow_for(np.where(np.isnan(moves) | (height == 0), 0, moves))
    return limits


def whole_range_guard(subsets: Callable[[Sample], Subsets]) -> IntervalRule:
    """Where the slope is not identified, a guard that holds both least-squares intervals.

    It takes them from the points with the strays that may belong to a fan, and again with none.
    """

    def guard(request: Request) -> Limits:
        used, with_fan, with_tail = subsets(request.sample)
        doubted = np.any([outcome(each) for each in request.solution.unidentified.values()], axis=0)
        limits = opened_where(_no_sign(used, request.level), request)
        _hold_both_lines(limits, request, with_fan, with_tail, doubted)
        stray = request.sample.shared(stray_points)
        if (some_kept := doubted & weighted(stray.astype(float), with_fan.weights).any(1)).any():
            rest = without(request.sample, stray)
            _hold_both_lines(limits, request, rest, rest, some_kept)
        return limits

    return guard


def _hold_both_lines(
    limits: Limits, request: Request, sample: Sample, with_tail: Sample, applies: Bools
) -> None:
    rows = np.flatnonzero(applies)
    if not len(rows):
        return
    if not applies.all():
        taken = sample.take(rows)
        sample, with_tail = taken, taken if with_tail is sample else with_tail.take(rows)
    middle = line_through_means(sample, np.sign(sample.moments.r))
    request = Request(sample, middle, request.level, contrasts_for(request.contrasts, rows), {})
    ends = np.maximum(np.abs(sample.moments.r) - least_squares_margins(sample, request.level), 0)
    limits.hold(robust_limits(request, ends ** [[1], [-1]], with_tail, additive=True), rows)
