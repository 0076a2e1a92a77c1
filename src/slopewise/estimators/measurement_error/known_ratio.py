"""Lines for a known ratio κ = var(y error) / var(x error). Least squares is the two extremes.

In standard units only the shares of the two error variances matter: w = ψ(κ) for y and v = 1 − w
for x. With d = v − w and D = √(d² + 4r²wv), the maximum-likelihood slope (Eq. 8 of O'Driscoll and
Ramirez) is b = (D + d) / (2rv) = 2rw / (D − d). Each form cancels for one sign of d.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.arrays import Bools, Column, Floats, PerSample
from slopewise.data.sample import Sample, Solution
from slopewise.data.status import Status
from slopewise.errors import DataError
from slopewise.estimators.definition import estimator
from slopewise.estimators.measurement_error.leave_out import jackknife, jackknife_limits, robust
from slopewise.estimators.measurement_error.moment_line import (
    correlation_margin,
    line_through_means,
    standardised_limits,
    uncorrelated,
)
from slopewise.estimators.measurement_error.weighted_deming import Weighting
from slopewise.estimators.structural.second_opinion import (
    scatter_findings,
    scatter_p_value,
    structural_limits,
)
from slopewise.inference.influence import influence_limits
from slopewise.inference.limits import REPORTING_LEVEL, Limits, Request, opened_where
from slopewise.inference.method import IntervalRule
from slopewise.numerics.basis import norm, weighted
from slopewise.numerics.jit import kernel
from slopewise.numerics.moments import Moments
from slopewise.options import checked_number

_TOO_WEAK = (
    "x and y are too weakly correlated to rule out a vertical line, so the data do not identify "
    "the slope."
)
_MEASURED_LEVELS = (
    "Some points lie too far from any line to take their levels from it, so the weights come from "
    "the measured levels."
)
_NO_RELATION_IN_LOGS = (
    "The logarithms of x and y show no significant correlation, so the data do not identify the "
    "slope."
)
_NO_RELATION = "x and y show no significant correlation."
# Scatter biases the line before it is significant, so the default interval allows for it sooner.
_SUSPECTED_SCATTER = 0.25


def _slope(moments: Moments, ratio: PerSample) -> Floats:
    """b, for moments with a row or a value for each sample."""
    size, slopes = len(moments.r), np.empty(moments.r.shape)
    r, sd_x, sd_y = (each.reshape(size, -1) for each in (moments.r, moments.sd_x, moments.sd_y))
    _fill_slopes(r, sd_x, sd_y, slopes.reshape(size, -1), np.full(size, np.sqrt(ratio)))
    return slopes


def _exact_ends(sample: Sample, ratio: PerSample, level: float) -> Floats:
    """Creasy's interval for b, or NaN where it holds the vertical.

    It inverts the t test that residuals are uncorrelated with the estimated true x.
    """
    moments, ends = sample.moments, np.empty((2, len(sample)))
    sizes = np.sqrt(ratio) * (moments.sd_x / moments.sd_y)
    _fill_exact_ends(moments.r, sizes, correlation_margin(sample, level), ends)
    return ends


@kernel(inline="always")
def _shares_and_slope(r: float, size: float) -> tuple[float, float, float]:
    """w, v and b, where `size` is that of y's error beside x's, in standard units."""
    w, v = 1 / (1 + 1 / (size * size)), 1 / (1 + size * size)
    d = v - w
    root = np.sqrt(d * d + 4 * r * r * w * v)
    b = (root + d if d > 0 else 2 * r * w) / (2 * r * v if d > 0 else root - d)
    # Without correlation the line is flat only if x spreads more, and by more than rounding.
    return w, v, np.nan if r == 0 and d > -1e-14 else b


@kernel(light=True)
def _fill_slopes(r: Floats, sd_x: Floats, sd_y: Floats, slopes: Floats, roots: Floats) -> None:
    for s in range(len(r)):
        root = roots[s]
        for i in range(r.shape[1]):
            slopes[s, i] = _shares_and_slope(r[s, i], root * (sd_x[s, i] / sd_y[s, i]))[2]


@kernel
def _fill_exact_ends(r: Floats, sizes: Floats, margins: Floats, ends: Floats) -> None:
    for s in range(len(r)):
        w, v, b = _shares_and_slope(r[s], sizes[s])
        reach = 2 * margins[s] / np.hypot(v - w, 2 * r[s] * np.sqrt(w * v))
        turn = reach / (1 + np.sqrt(1 - reach * reach * w * v))
        turn = turn if abs(b) * turn * v < 1 else np.nan
        ends[0, s] = (b - turn * w) / (1 + b * turn * v)
        ends[1, s] = (b + turn * w) / (1 - b * turn * v)


def _may_be_vertical(sample: Sample, ratio: PerSample, level: float = REPORTING_LEVEL) -> Bools:
    return (
        np.isnan(_exact_ends(sample, ratio, level)[0])
        & (sample.moments.sd_y > 0)
        & (sample.freedom > 0)
    )


def _exact_limits(request: Request, ratio: float = np.nan) -> Limits:
    ends = _exact_ends(request.sample, request.options.get("ratio", ratio), request.level)
    return standardised_limits(request, *ends)


def _guard(request: Request, ratio: float = np.nan) -> Limits:
    ratio = request.options.get("ratio", ratio)
    return opened_where(_may_be_vertical(request.sample, ratio, request.level), request)


def _solve(sample: Sample, ratio: PerSample) -> Solution:
    solution = line_through_means(
        sample,
        _slope(sample.moments, ratio),
        unidentified={_TOO_WEAK: partial(_may_be_vertical, sample, ratio)},
        cautions={_NO_RELATION: partial(uncorrelated, sample)},
    )
    if solution.status is not None and not sample.moments.sd_y.all():
        solution.status[(sample.moments.sd_y == 0) & (ratio == 0)] = Status.CONSTANT_Y
    return solution


def _at_ratio(ratio: float) -> dict[str, Any]:
    """The decorator's arguments for an estimator whose ratio is fixed."""
    slope = partial(_slope, ratio=ratio)
    exact = partial(_exact_limits, ratio=ratio)
    return {
        "intervals": {"robust": robust(slope), "analytic": exact, "jackknife": jackknife(slope)},
        "for_surveys": ("robust", "jackknife"),
        "guard": partial(_guard, ratio=ratio),
    }


@estimator(**_at_ratio(0.0))
def ols_inverse(sample: Sample) -> Solution:
    """Least squares of x on y, solved for y: slope s_yy / s_xy. Error in y steepens it.

    The "analytic" interval is the reciprocal of the t interval for x on y.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.ols_inverse([1, 2, 3], [1, 3, 2]).slope, 6)
    2.0
    """
    return _solve(sample, 0.0)


@estimator(**_at_ratio(1.0))
def orthogonal(sample: Sample) -> Solution:
    """The major axis, which minimises perpendicular distances: `deming` at ratio 1.

    It depends on the units of x and y. The "analytic" interval is Creasy's.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.orthogonal([1, 2, 3], [1, 3, 2]).slope, 6)
    1.0
    """
    return _solve(sample, 1.0)


def _stated_ratio(sample: Sample, cv: bool) -> Floats:
    """That of the mean stated variances, relative to the level if errors grow with it."""
    if not sample.per_point.keys() >= {"sx", "sy"}:
        raise TypeError("deming needs the option 'ratio', or sx and sy, or Replicates of x and y")
    levels = sample.x + sample.y if cv else 1.0
    sx, sy = (norm(sample.per_point[role] / levels, sample.weights) for role in ("sx", "sy"))
    return (sy / sx) ** 2


class _ByPrecision(Sample):
    """Rows whose weights are inverse variances, under which the classical tests hold."""

    @property
    def is_survey(self) -> bool:
        return False


def _in_logs(sample: Sample) -> Sample:
    return replace(sample, x=np.log(sample.x), y=np.log(sample.y))


def _unrelated(sample: Sample, level: float = REPORTING_LEVEL) -> Bools:
    """Weights that follow the level make even unrelated x and y correlate. Logarithms need none."""
    return uncorrelated(sample.shared(_in_logs), level) & sample.intercept & (sample.freedom > 0)


def _weighted_solution(sample: Sample, ratio: Floats) -> Solution:
    if sample.controls is not None:
        raise DataError("deming cannot take controls with cv=True; take logarithms of x and y")
    positive = np.minimum(sample.x, sample.y).min(axis=1) > 0
    weighting = Weighting.of(sample, ratio)
    weights = weighted(weighting.weights, sample.weights)
    usable = positive & np.isfinite(weights).all(axis=1)
    columns = sample.columns | {"weights": np.where(usable[:, None], weights, 1.0)}
    by_level = (Sample if sample.is_survey else _ByPrecision).of(columns, sample.intercept)
    solution = _solve(by_level, ratio)
    failure = np.where(positive, Status.UNCORRELATED.value, Status.NOT_POSITIVE.value)
    solution.status = np.where(usable, solution.status, failure)  # type: ignore[arg-type]
    solution.unidentified = {
        **solution.unidentified,
        _NO_RELATION_IN_LOGS: partial(_unrelated, sample),
    }
    solution.cautions = {**solution.cautions, _MEASURED_LEVELS: ~weighting.points.follow[:, 0]}
    solution.details = {"_weighting": weighting, "_by_level": by_level}
    return solution


def _judged_by_errors(sample: Sample, solution: Solution) -> Solution:
    """With what the sizes of the stated errors, and not just their ratio, say about the line."""
    ratios, stated = solution.details["_ratio"], sample.per_point
    sd = np.hypot(stated["sy"], solution.slope[:, None] * stated["sx"])
    freedom = sample.freedom or np.nan
    p_values = scatter_p_value(
        norm(solution.residuals(sample) / sd, sample.weights) ** 2 / freedom, freedom
    )
    moved, cautions = scatter_findings(sample, solution.slope, p_values)
    status: Any = solution.status
    exact = np.isnan(ratios) & (status != Status.NOT_POSITIVE)
    return replace(
        solution,
        status=np.where(exact, Status.ZERO_UNCERTAINTY.value, status),
        details={**solution.details, "ratio": ratios, "_p_value": p_values},
        unidentified={**solution.unidentified, **moved},
        cautions={**solution.cautions, **cautions},
    )


def _as_solved(rule: IntervalRule, request: Request) -> Limits:
    """A rule for a known ratio, given the ratio and the weights that `deming` arrived at."""
    found = request.solution.details
    sample = found.get("_by_level", request.sample)
    return rule(request._replace(sample=sample, options={"ratio": found["_ratio"]}))


def _by_leaving_out(rule: IntervalRule, limits: Callable[..., Limits], request: Request) -> Limits:
    """`rule`, or else `limits` from refits whose weights settle anew."""
    if (weighting := request.solution.details.get("_weighting")) is None:
        return _as_solved(rule, request)
    return limits(request, *weighting.influence(request.sample))


def _deming_guard(request: Request) -> Limits:
    limits = _as_solved(_guard, request)
    if "_weighting" in request.solution.details:
        limits.hold(opened_where(_unrelated(request.sample, request.level), request))
    return limits


def _default_limits(request: Request) -> Limits:
    """Stretched to hold the structural line's, where there may be scatter beyond stated errors."""
    limits = _by_leaving_out(robust(_slope), influence_limits, request)
    p_values = request.solution.details.get("_p_value", 1.0)
    if len(samples := np.flatnonzero(p_values < _SUSPECTED_SCATTER)):
        free = structural_limits(request.sample, samples, request.contrasts, request.level)
        limits.hold(free, samples)
    return limits


@estimator(
    intervals={
        "robust": _default_limits,
        "jackknife": partial(_by_leaving_out, jackknife(_slope), jackknife_limits),
        "analytic": partial(_as_solved, _exact_limits),
    },
    for_surveys=("robust", "jackknife"),
    guard=_deming_guard,
    per_point=("sx", "sy"),
)
def deming(
    sample: Sample,
    *,
    ratio: float | None = None,
    cv: bool = False,
    sx: Column = None,
    sy: Column = None,
) -> Solution:
    """The maximum-likelihood line for a known ratio of the errors' variances.

    Any scatter of the true values about the line counts as error in y. If only the measurement
    errors are known, use `structural`.

    Parameters
    ----------
    ratio : float, optional
        var(y error) / var(x error). A ratio of 0 gives `ols_inverse`, and infinity gives `ols`.
    cv : bool
        Whether the errors grow in proportion to the level, which gives Linnet's weighted Deming
        line. All values must then be positive.
    sx, sy : number, column, percentage or Uncertainty, optional
        Without a `ratio`, these give it, as `Replicates` of x and y do. It is then `fit.ratio`.

    Notes
    -----
    The "jackknife" interval is Linnet's, and "analytic" is Creasy's, exact for normal errors of
    equal variance.

    Examples
    --------
    >>> x, y = [1.0, 2.1, 4.2, 7.7, 16.4], [1.1, 2.0, 4.4, 8.9, 16.1]
    >>> round(deming(x, y, ratio=1).slope, 3), round(deming(x, y, ratio=1, cv=True).slope, 3)
    (0.992, 1.036)
    """
    if not isinstance(cv, bool | np.bool_):
        raise ValueError(f"cv is True or False, not {cv!r}; a stated CV goes in sx or sy, as '3%'")
    if ratio is None:
        ratios = _stated_ratio(sample, cv)
    else:
        ratios = np.full(len(sample), checked_number("ratio", ratio, 0, np.inf))
    solution = _weighted_solution(sample, ratios) if cv else _solve(sample, ratios)
    solution.details = {**solution.details, "_ratio": ratios}
    return _judged_by_errors(sample, solution) if ratio is None else solution
