"""The structural line, as users call it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.arrays import Bools, Column
from slopewise.data.sample import Sample, Solution
from slopewise.data.status import Status
from slopewise.estimators.definition import estimator
from slopewise.estimators.structural import equations as at
from slopewise.estimators.structural.own_errors import follow_the_residuals
from slopewise.estimators.structural.root import find_root
from slopewise.estimators.structural.uncertainty import Spread
from slopewise.inference.limits import (
    REPORTING_LEVEL,
    Limits,
    Request,
    contrasts_for,
    opened_where,
    slope_contrast,
    variance_factors,
)
from slopewise.numerics.basis import weighted

_ALL_NOISE = (
    "A regressor spreads little more than its stated errors alone would, so the data do not "
    "identify the slope."
)
_FREE_SLOPE = (
    "Many lines suit the intervals of y equally well, so the data do not identify the slope; "
    "`bounds` gives their range."
)
_OVERSTATED = (
    "The points lie closer to the line than their stated errors allow (χ² test at 1%), so those "
    "errors are taken as relative sizes only. Are they two-sigma errors?"
)
_OWN_ERRORS = (
    "The stated errors seem to follow the measured values, as √N does, which biases a weighted "
    "line. These limits allow for that."
)
_NORMAL_SCATTER = "Where y is an interval, the fit rests on normal errors of the modelled variance."


def spread_of(request: Request) -> Spread:
    """What a structural fit keeps for its intervals."""
    return request.solution.details["_spread"]


def robust_limits(request: Request) -> Limits:
    """The sandwich's. Where errors follow the residuals, they hold a line weighted by level too."""
    sample, spread = request.sample, spread_of(request)
    limits, root = spread.robust_limits(request), spread.root
    if sample.y_upper is not None:
        return limits
    biased, excess = follow_the_residuals(
        root.state[:, at.PRECISION], root.moments[:, 0, 0], root.levels
    )
    if len(rows := np.flatnonzero(biased & root.converged)):
        weights = weighted(np.exp(-excess), sample.weights)[rows]
        by_level = replace(sample.take(rows), weights=weights / weights.mean(axis=1, keepdims=True))
        contrasts = contrasts_for(request.contrasts, rows)
        other = Request(
            by_level, structural.method.solve(by_level, {}), request.level, contrasts, {}
        )
        limits.hold(spread_of(other).robust_limits(other), rows)
        limits.notes.append(_OWN_ERRORS)
    return limits


def _free_slope(spread: Spread) -> Bools:
    return spread.is_free(slope_contrast(spread.sample))[:, 0]


def _overstated(spread: Spread) -> Bools:
    """Of the rows' freedom, only that of the most precise counts toward κ."""
    root, sample = spread.root, spread.sample
    weights = root.state[:, at.WEIGHT]
    left = sample.freedom / sample.n
    freedom = left * weights.sum(axis=1) ** 2 / np.vecdot(weights, weights)
    stated = root.state[:, at.STATED].max(axis=1) > at.LEAST_VARIANCE
    return stated & (root.error_scale * variance_factors(0.98, freedom)[1] < left)


@estimator(
    intervals={
        "robust": robust_limits,
        "analytic": lambda request: spread_of(request).analytic_limits(request),
        "sandwich": lambda request: spread_of(request).sandwich_limits(request),
    },
    for_surveys=("robust", "sandwich"),
    guard=lambda request: opened_where(spread_of(request).may_be_noise(request.level), request),
    per_point=("sx", "sy", "correlation", "control_errors"),
)
def structural(
    sample: Sample,
    *,
    sx: Column = None,
    sy: Column = None,
    correlation: Column = None,
    control_errors: Mapping[str, Column] | None = None,
) -> Solution:
    """The line through the true values, when x has known errors and y scatters beyond its own.

    The model is x = X + δ and y = intercept + slope·X + controls + scatter + ε. The errors δ and ε
    have the stated sizes, and that of the scatter is estimated. Nothing is assumed about how the
    true X is distributed, unless y is an interval: then all errors are normal, and X is a mixture
    of normals that is fitted to x.

    Parameters
    ----------
    x : column or Replicates
    y : column, Replicates or Interval
        An interval may be open at one end, as an upper limit is, or have equal ends.
    sx, sy : number, column, percentage or Uncertainty, optional
        Standard deviations of the errors. One that is left out is 0. Error in y that is not stated
        counts as scatter.
    correlation : number or column, optional
        That of a point's errors in x and y.
    control_errors : mapping, optional
        The errors of any controls that have them, by name. They are independent of all others.

    Returns
    -------
    Fit
        `scatter` is a standard deviation in the units of y, and `conf_int().scatter` its interval.

    References
    ----------
    Fuller (1987), Measurement Error Models, section 3.1 (unchecked).

    Examples
    --------
    >>> x, y = [1.2, 1.8, 3.1, 4.2, 4.9, 6.1], [2.9, 3.2, 7.4, 7.1, 11.0, 11.5]
    >>> fit = structural(x, y, sx=0.2, sy=0.3)
    >>> round(fit.slope, 2), round(fit.scatter, 2)
    (1.91, 0.79)
    """
    root = find_root(sample)
    spread, coefficients = Spread(sample, root), root.coefficients
    unidentified = {_ALL_NOISE: partial(spread.may_be_noise, REPORTING_LEVEL)}
    cautions = {_OVERSTATED: partial(_overstated, spread)}
    if sample.y_upper is not None:
        unidentified[_FREE_SLOPE] = partial(_free_slope, spread)
        cautions = {_NORMAL_SCATTER: partial(np.any, sample.y < sample.y_upper, axis=1)}
    return Solution(
        coefficients[:, 1],
        coefficients[:, 0],
        np.where(root.converged, Status.OK.value, Status.UNDETERMINED.value),
        {"scatter": root.scatter, "_spread": spread},
        unidentified,
        cautions,
        controls=coefficients[:, 2:],
        residual_sd=root.residual_sd,
        scatter_limits=spread.scatter_limits,
    )
