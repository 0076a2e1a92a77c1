"""What holds when the error ratio is unknown: the slope lies between the two least-squares fits."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Check, Sample, outcome
from slopewise.estimators.measurement_error.error_checks import effective_freedom, error_faults
from slopewise.estimators.measurement_error.moment_line import (
    NO_CORRELATION,
    classical_parts,
    line_through_means,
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

STRAY_POINTS = "Some points lie far from every possible line."
_SO_UNIDENTIFIED = (
    "So the shape of the data does not identify the slope: it may lie anywhere between the two "
    "least-squares slopes."
)
_FAULTS = {
    "not_normal": "The residuals are not normal.",
    "uneven": "The scatter changes along the line.",
    "curved": "The points follow a curve.",
}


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
    causes = dict(own) | {text: partial(_fault, faults, name) for name, text in _FAULTS.items()}
    checks = {cause: partial(_any_of, sample, check) for cause, check in causes.items()}
    checks[_SO_UNIDENTIFIED] = partial(_any_of, sample, *causes.values())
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


def robust_limits(request: Request, ends: Floats, *, additive: bool = False) -> Limits:
    """Limits for every contrast, from the flattest and the steepest standardised slope's size."""
    sample, moments = request.sample, request.sample.moments
    slopes = np.nan_to_num(ends, nan=np.inf, posinf=np.inf) * (moments.sd_y / moments.sd_x)
    slopes = np.where(has_scatter(sample), np.sign(moments.r) * slopes, request.solution.slope)
    rest = sandwich_limits(request, Design.without_x(sample), request.solution.residuals(sample))
    levers, margins = classical_parts(request)[0], (rest.upper - rest.lower) / 2
    lower, upper = np.sort(slopes, axis=0)
    return limits_from_slope(request, lower, upper, levers, margins, additive=additive)


def whole_range_guard(used: Callable[[Sample], Sample]) -> IntervalRule:
    """Where the slope is not identified, a guard that holds both least-squares intervals.

    It takes them from the points that are `used`, and again without any strays among those.
    """

    def guard(request: Request) -> Limits:
        fitted, stray = used(request.sample), request.sample.shared(stray_points)
        doubted = np.any([outcome(each) for each in request.solution.unidentified.values()], axis=0)
        limits = opened_where(_no_sign(fitted, request.level), request)
        _hold_both_lines(limits, request, fitted, doubted)
        _hold_both_lines(limits, request, without(request.sample, stray), doubted & stray.any(1))
        return limits

    return guard


def _hold_both_lines(limits: Limits, request: Request, sample: Sample, applies: Bools) -> None:
    rows = np.flatnonzero(applies)
    if not len(rows):
        return
    sample = sample if applies.all() else sample.take(rows)
    contrasts = contrasts_for(request.contrasts, rows)
    middle = line_through_means(sample, np.sign(sample.moments.r))
    ends = np.maximum(np.abs(sample.moments.r) - least_squares_margins(sample, request.level), 0)
    found = robust_limits(
        Request(sample, middle, request.level, contrasts, {}), ends ** [[1], [-1]], additive=True
    )
    limits.hold(found, rows)
