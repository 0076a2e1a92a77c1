"""Deming's line at an error ratio inferred from the shape of the data. The method is ours.

With normal errors, the residual from the true line is normal and independent of z, the estimate of
the true x that the true ratio gives. Any other ratio mixes some residual into z and makes it more
nearly normal, so the ratio is identified unless x is normal (Reiersøl, 1950). The likelihood of a
ratio is that of z's shape, as in Hastie and Tibshirani's (2003) product density ICA; we integrate
over shapes instead of maximising, and average over ratios.

Standardised x and y are unit vectors at the angle A = arccos |r|. A ratio is a position t from 0
(x is exact) to 1 (y is exact): z lies at the angle tA from x, and b = cos((1 − t)A) / cos(tA).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.definition import estimator
from slopewise.estimators.measurement_error.error_checks import (
    CLEAR,
    along_and_across,
    coarsely_rounded,
    effective_freedom,
    effective_size,
    rival_gains,
)
from slopewise.estimators.measurement_error.moment_line import (
    line_through_means,
    standard_units,
    standardised_limits,
)
from slopewise.estimators.measurement_error.shape_evidence import ROUGHNESS, log_bayes_factors
from slopewise.estimators.measurement_error.stray_points import outliers, stray_points, without
from slopewise.estimators.measurement_error.unknown_ratio import (
    STRAY_POINTS,
    UNEVEN,
    Subsets,
    doubts,
    error_details,
    robust_limits,
    whole_range_guard,
)
from slopewise.inference.influence import Design, slope_error
from slopewise.inference.limits import Limits, Request, critical_t
from slopewise.numerics.basis import weighted

# The normal shape is as likely beforehand as each degree of roughness.
_LOG_PRIOR_ODDS = np.log(len(ROUGHNESS))
_CLEARLY_NOT_NORMAL = np.log(5)

# The likelihood is computed at Chebyshev nodes and interpolated to the centres of fine cells.
_NODES = (1 - np.cos(np.linspace(0, np.pi, 9))) / 2
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 97))) / 2
_CELLS = (_EDGES[1:] + _EDGES[:-1]) / 2
_INTERPOLATION = np.vander(2 * _CELLS - 1, len(_NODES)) @ np.linalg.inv(np.vander(2 * _NODES - 1))
_NEGLIGIBLE = 25.0
_MOST_ZOOMS = 4
# The deviance that a curve or a fan is charged for its one more parameter: Akaike's.
_RIVAL_COST = 2.0

_NORMAL_X = "The data do not show that x is non-normal."
_COARSE_GRID = "x or y lies on a coarse grid, which may be rounding."
_LEFT_OUT = "Points far from every possible line are left out as outliers; n_outliers counts them."


class _Posterior(NamedTuple):
    """For each sample: A, the likelihood on a grid of positions, and the mean position."""

    angle: Floats
    positions: Floats
    deviance: Floats
    mean: Floats
    log_bayes_factor: Floats


def _used(sample: Sample) -> Sample:
    return sample.shared(_rest) if sample.shared(outliers).left_out.any() else sample


def _rest(sample: Sample) -> Sample:
    return without(sample, sample.shared(outliers).left_out)


def _subsets(sample: Sample) -> Subsets:
    stray, (left_out, tail, fan) = sample.shared(stray_points), sample.shared(outliers)
    used = _used(sample)
    with_fan, with_tail = (
        without(sample, stray & ~kept) if (kept & left_out).any() else used for kept in (fan, tail)
    )
    return Subsets(used, with_fan, with_tail)


def _may_be_a_fan(sample: Sample) -> Bools:
    return sample.shared(outliers).fan.sum(axis=1) > 0


def _shape_evidence(u: Floats, v: Floats, counts: Floats, angle: Floats, turns: Floats) -> Floats:
    """The log Bayes factors of the combinations that lie at the angles `turns` from x."""
    angle = angle[:, None]
    return log_bayes_factors(
        u, v, counts, np.sin(angle - turns) / np.sin(angle), np.sin(turns) / np.sin(angle)
    )


def _posterior(sample: Sample) -> _Posterior:
    moments = sample.moments
    u, v = standard_units(sample)
    np.negative(v, out=v, where=moments.r[:, None] < 0)
    counts = (
        weighted(np.ones_like(u), sample.weights) * (effective_size(sample) / sample.n)[:, None]
    )
    angle = np.arctan2(np.sqrt(np.maximum(moments.unexplained, 1e-40)), np.abs(moments.r))
    start, span = np.zeros((len(sample), 1)), np.ones((len(sample), 1))
    log_factor = np.empty((len(sample), len(_CELLS)))
    rows = np.arange(len(sample))
    for zoom in range(_MOST_ZOOMS + 1):
        turns = (start[rows] + span[rows] * _NODES) * angle[rows, None]
        at_nodes = _shape_evidence(u, v, counts, angle[rows], turns)
        log_factor[rows] = np.vecdot(at_nodes[:, None], _INTERPOLATION)
        # Where the peak is too sharp for the nodes, start again between its neighbours.
        high = at_nodes > at_nodes.max(axis=1, keepdims=True) - _NEGLIGIBLE
        low_end = _NODES[np.maximum(high.argmax(axis=1) - 1, 0), None]
        high_end = 1 - _NODES[np.maximum(high[:, ::-1].argmax(axis=1) - 1, 0), None]
        sharp = (high_end - low_end < 0.6)[:, 0]
        if zoom == _MOST_ZOOMS or not sharp.any():
            break
        rows, u, v, counts = rows[sharp], u[sharp], v[sharp], counts[sharp]
        start[rows] += span[rows] * low_end[sharp]
        span[rows] *= (high_end - low_end)[sharp]

    # The arcsine prior favours the ends, since one variable is often much the more exact.
    prior = np.diff(np.arcsin(np.sqrt(np.minimum(start + span * _EDGES, 1)))) / (np.pi / 2)
    log_likelihood = np.logaddexp(0, _LOG_PRIOR_ODDS + log_factor)
    deviance = 2 * (log_likelihood.max(axis=1, keepdims=True) - log_likelihood)
    weights, positions = prior * np.exp(-deviance / 2), start + span * _CELLS
    mean = np.vecdot(weights, positions) / weights.sum(axis=1)
    overall = np.logaddexp.reduce(log_factor + np.log(prior), axis=1)
    return _Posterior(angle, positions, deviance, mean, overall)


def _slope_at(turn: Floats, sample: Sample) -> Floats:
    """The standardised slope when z lies at the angle `turn` from x; NaN past the vertical."""
    r, unexplained = sample.moments.r, sample.moments.unexplained
    return np.where(turn < np.pi / 2, r + np.sign(r) * np.sqrt(unexplained) * np.tan(turn), np.nan)


def _estimate(sample: Sample) -> Floats:
    posterior = sample.shared(_posterior)
    return np.where(
        sample.moments.r == 0, np.nan, _slope_at(posterior.mean * posterior.angle, sample)
    )


def _x_looks_normal(sample: Sample) -> Bools:
    return sample.shared(_posterior).log_bayes_factor < _CLEARLY_NOT_NORMAL


def _rival_deviances(sample: Sample) -> Floats:
    """Those of each ratio with a parabola, and with a changing scatter, over the plain best."""
    posterior = sample.shared(_posterior)
    gains = rival_gains(sample, posterior.positions * posterior.angle[:, None])
    return posterior.deviance + _RIVAL_COST - gains


def _deviance_with_rivals(sample: Sample) -> Floats:
    """With a skewed x, a slight curve or fan passes for another ratio. So they compete too."""
    rivals = sample.shared(_rival_deviances)
    rivals = rivals - np.minimum(rivals.min(axis=2, keepdims=True), 0)
    return np.minimum(sample.shared(_posterior).deviance, rivals.min(axis=0))


def _hides_a_fan(sample: Sample) -> Bools:
    """The fit may have chosen the one ratio that hides a fan. Then another fits better with it."""
    plain, fanned = sample.shared(_posterior).deviance, sample.shared(_rival_deviances)[1]
    return ((plain > CLEAR**2 - _RIVAL_COST) & (fanned < 0)).any(axis=1)


def _profile(sample: Sample, deviance: Floats, critical: Floats) -> tuple[Floats, Floats]:
    """The slopes whose likelihood, at its best over ratios, is within `critical`² of the highest.

    For a given ratio the slope has an exact t test, independent of z's shape, so deviances add.
    """
    posterior = sample.shared(_posterior)
    spare = critical[:, None] ** 2 - deviance
    reach = np.arctan(np.sqrt(spare / effective_freedom(sample)[:, None]))
    turns, best = posterior.positions * posterior.angle[:, None], posterior.mean * posterior.angle
    flattest = _slope_at(np.fmin(np.fmin.reduce(turns - reach, axis=1), best), sample)
    steepest = _slope_at(np.fmax(np.fmax.reduce(turns + reach, axis=1), best), sample)
    rising = sample.moments.r > 0
    return np.where(rising, flattest, steepest), np.where(rising, steepest, flattest)


def _profile_limits(request: Request) -> Limits:
    sample = _used(request.sample)
    ends = _profile(
        sample,
        sample.shared(_posterior).deviance,
        critical_t(request.level, effective_freedom(sample)),
    )
    return standardised_limits(request._replace(sample=sample), *ends)


def _robust_limits(request: Request) -> Limits:
    """The profile, stretched as the sandwich stretches the t test of the residuals against z."""
    sample, _, with_tail = _subsets(request.sample)
    along, across = along_and_across(sample, _estimate(sample))
    se, freedom = slope_error(Design.of(sample, along), across)
    critical = critical_t(request.level, freedom) * se * np.sqrt(effective_freedom(sample))
    lower, upper = _profile(
        sample, sample.shared(_deviance_with_rivals), np.nan_to_num(critical, nan=np.inf)
    )
    ends = np.where(sample.moments.r > 0, [lower, upper], [-upper, -lower])
    return robust_limits(request._replace(sample=sample), ends, with_tail)


@estimator(
    intervals={"robust": _robust_limits, "profile": _profile_limits},
    for_surveys=("robust",),
    guard=whole_range_guard(_subsets),
    min_points=3,
)
def adaptive_deming(sample: Sample) -> Solution:
    """The line to use when both variables have errors and their ratio is unknown.

    It assumes normal errors that are independent of each other and of the true x, and learns the
    ratio from any departure of the true x from normality. Gross outliers are left out. The slope
    lies between those of `ols` and `ols_inverse` on the other points.

    `identified` is False, and the interval opens to that whole range, where x looks normal, the
    residuals are non-normal, uneven or curved, or a variable is coarsely rounded.

    The details are `var_x_error`, `var_y_error`, their `ratio`, `n_outliers`, and
    `log_bayes_factor`, the evidence that x is not normal.

    Examples
    --------
    >>> import numpy as np, slopewise as sw
    >>> rng = np.random.default_rng(1)
    >>> true_x = rng.exponential(5, 1000)
    >>> fit = sw.adaptive_deming(rng.normal(true_x, 2), rng.normal(2 * true_x, 1))
    >>> round(float(fit.slope), 1), bool(fit.identified)
    (2.0, True)
    """
    used, left_out = _used(sample), sample.shared(outliers).left_out.sum(axis=1)
    b = _estimate(used)
    details = {"log_bayes_factor": used.shared(_posterior).log_bayes_factor, "n_outliers": left_out}
    own = {
        _NORMAL_X: partial(_x_looks_normal, used),
        _COARSE_GRID: partial(coarsely_rounded, used),
        UNEVEN: partial(_hides_a_fan, used),
        STRAY_POINTS: partial(_may_be_a_fan, sample),
    }
    return line_through_means(
        used,
        b,
        details=error_details(used, b) | details,
        unidentified=doubts(used, b, own),
        cautions={_LEFT_OUT: left_out > 0},
    )
