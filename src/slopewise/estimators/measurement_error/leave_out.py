"""Intervals for a line through the means, from its exact refits without each row or cluster.

Leaving a unit out lowers the sums of squares and products by amounts that its residuals and its
leverage give, so all the refits together take linear time.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.sample import Sample
from slopewise.estimators.measurement_error.moment_line import standard_units
from slopewise.inference.influence import Design, influence_limits, standard_errors
from slopewise.inference.limits import Limits, Request, t_limits
from slopewise.inference.method import IntervalRule
from slopewise.numerics.basis import weighted
from slopewise.numerics.jit import kernel
from slopewise.numerics.moments import Moments

# Leaving out a unit that holds nearly all of a variance cancels, so those are computed afresh.
_LEAST_REMAINING_SHARE = 1e-6

# The standardised slope, from moments and the estimator's options.
SlopeRule = Callable[..., Floats]


def robust(slope: SlopeRule) -> IntervalRule:
    """The default rule, which allows for unequal variances, weights and clusters."""
    return partial(_robust_limits, slope)


def jackknife(slope: SlopeRule) -> IntervalRule:
    """The classical jackknife (Linnet's), whose degrees of freedom are those of the residuals."""
    return partial(_jackknife_limits, slope)


def _robust_limits(slope: SlopeRule, request: Request) -> Limits:
    design = Design.of(request.sample)
    influence = _influence(slope, request)
    return influence_limits(request, influence, design.to_user, design, lopsided=True)


def _jackknife_limits(slope: SlopeRule, request: Request) -> Limits:
    design = Design.of(request.sample)
    return jackknife_limits(request, _influence(slope, request), design.to_user, design)


def jackknife_limits(
    request: Request, influence: Floats, to_user: Floats, design: Design
) -> Limits:
    """The classical counterpart of `influence_limits`, for exact effects of leaving units out."""
    sample, units = request.sample, design.units[:, None]
    influence = influence - influence.sum(axis=2, keepdims=True) / units[:, None]
    if sample.clusters is not None:  # samples with fewer clusters are padded
        influence *= (np.arange(influence.shape[2]) < units)[:, None]
    se = standard_errors(request.contrasts, influence, to_user) * np.sqrt(1 - 1 / units)
    return t_limits(request, se, sample.freedom if sample.clusters is None else units - 1)


def _influence(slope: SlopeRule, request: Request) -> Floats:
    """Each unit's effect on the coefficients of `Design.of(sample)`."""
    sample = request.sample
    whole, (parts, on_u, on_v) = sample.moments, sample.shared(_left_out)
    influence = np.empty((len(sample), on_u.shape[1] + 1, on_u.shape[2]))
    slopes, own = slope(parts, **request.options), slope(whole, **request.options)
    units = whole.sd_x, whole.sd_y, parts.sd_x, parts.sd_y
    _fill_influence(slopes, own, on_u, on_v, *units, np.sqrt(sample.n), influence)
    return influence


def _left_out(sample: Sample) -> tuple[Moments, Floats, Floats]:
    """The moments without each unit, and its effects on the controls' fits to x and to y."""
    design, whole, (u, v) = Design.without_x(sample), sample.moments, standard_units(sample)
    pull_u, pull_v = design.pulls(u), design.pulls(v)
    on_u, on_v = (np.ascontiguousarray(design.corrected(pull)) for pull in (pull_u, pull_v))
    own = np.empty((len(sample), 3, sample.n))
    for place, (a, b) in enumerate([(u, u), (v, v), (u, v)]):
        np.multiply(a, b, out=own[:, place])
    own = design.totals(weighted(own, sample.weights))
    table = np.zeros((5, len(sample), own.shape[2]))
    origin, sd_x, sd_y, r, unexplained = table
    if _fill_left_out(unexplained, table, own, pull_u, pull_v, on_u, on_v, *whole[2:5], sample.n):
        for row, unit in np.argwhere(np.isnan(unexplained)):
            units = np.arange(sample.n) if sample.clusters is None else sample.clusters[row]
            table[1:, row, unit] = np.ravel(sample.take([row], units != unit).moments[2:])
    return Moments(origin, origin, sd_x, sd_y, r, unexplained), on_u, on_v


@kernel(light=True)
def _fill_left_out(
    unexplained: Floats,
    table: Floats,
    own: Floats,
    pull_u: Floats,
    pull_v: Floats,
    on_u: Floats,
    on_v: Floats,
    sd_x: Floats,
    sd_y: Floats,
    r: Floats,
    n: int,
) -> int:
    """Fill the moments without each unit. Returns how many cancel; `unexplained` marks those."""
    (size, p, units), cancelled = on_u.shape, 0
    for s in range(size):
        for j in range(p):
            for g in range(units):
                own[s, 0, g] += pull_u[s, j, g] * on_u[s, j, g]
                own[s, 1, g] += pull_v[s, j, g] * on_v[s, j, g]
                own[s, 2, g] += pull_u[s, j, g] * on_v[s, j, g]
        for g in range(units):
            share_x, share_y = 1 - own[s, 0, g] / n, 1 - own[s, 1, g] / n
            root_x, root_y = np.sqrt(share_x), np.sqrt(share_y)
            left = (r[s] - own[s, 2, g] / n) / (root_x * root_y)
            left = 1.0 if left > 1 else -1.0 if left < -1 else left
            table[1, s, g], table[2, s, g], table[3, s, g] = (
                sd_x[s] * root_x,
                sd_y[s] * root_y,
                left,
            )
            unexplained[s, g] = 1 - left * left
            if share_x < _LEAST_REMAINING_SHARE or share_y < _LEAST_REMAINING_SHARE:
                unexplained[s, g], cancelled = np.nan, cancelled + 1
    return cancelled


@kernel(light=True)
def _fill_influence(
    slopes: Floats,
    own: Floats,
    on_u: Floats,
    on_v: Floats,
    sd_x: Floats,
    sd_y: Floats,
    parts_x: Floats,
    parts_y: Floats,
    root_n: float,
    influence: Floats,
) -> None:
    """From standardised `slopes` without each unit, whose spreads are `parts_x` and `parts_y`."""
    size, p, units = on_u.shape
    for s in range(size):
        unit, whole = sd_y[s], own[s] if sd_y[s] > 0 else 0.0
        for g in range(units):
            spread = parts_y[s, g] / unit * (sd_x[s] / parts_x[s, g])
            slope = slopes[s, g] * spread if parts_y[s, g] > 0 else 0.0
            influence[s, p, g] = (whole - slope) * root_n * unit
            for j in range(p):
                influence[s, j, g] = (on_v[s, j, g] - slope * on_u[s, j, g]) * unit
