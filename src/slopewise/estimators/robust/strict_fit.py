"""A second opinion on an MM-estimate, from a fit that gives up efficiency to be less biased.

MM's breakdown point only keeps its bias finite. A tight cluster far out in x can lower the scale of
a wrong line, and outliers on one side inflate the scale until they count again. This fit starts
from the S-estimate of the rows with central x, and takes its scale from the points near that line.
"""

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.estimators.robust.convex import leverage_weights
from slopewise.estimators.robust.mm_search import M_TUNING, m_estimates, s_estimates
from slopewise.estimators.robust.units import Units
from slopewise.inference.limits import Request
from slopewise.numerics.basis import norm, weighted

_REACH, _STARTS = 3.0, 50
# Far rows with less than this share of a regressor's squares cannot have captured the fit.
_HARMLESS = 0.2
# The scale is that of the residuals within 2 scales, whose mean square is 77% of a normal variance.
_NEAR, _VARIANCE_KEPT, _ROUNDS = 2.0, 0.774, 3
# The bisquare's cutoff in scales, which is 85% efficient.
_TUNING = 3.44
# A few points lie near some line by chance, so the fit must keep this many beyond its coefficients.
_LEAST_FREEDOM = 8
# For normal errors, Σ (gap between the two fits / scale)² seldom exceeds this much a coefficient.
_CHANCE = 0.5


def strict_fit(request: Request, units: Units, least_scale: Floats) -> tuple[Floats, Floats, Bools]:
    """Its coefficients and cutoff in robust units, and where it disagrees with the MM-estimate."""
    sample, found, p = request.sample, request.solution.details, units.units.shape[1]
    start, scale = found["_start"].copy(), found["scale"] / units.unit_y
    theirs = units.residuals(found["_coef"])
    kept = np.abs(theirs) < M_TUNING * scale[:, None]

    central = leverage_weights(sample.x, sample.controls, sample.weights, _REACH)
    weights = weighted(central, sample.weights)
    weights = weights / weights.mean(axis=1, keepdims=True)
    squares = units.z * units.z * weighted(kept, sample.weights)[:, None]
    far = (np.vecdot(squares, central[:, None]) < (1 - _HARMLESS) * squares.sum(axis=2)).any(axis=1)
    if far.any():
        part, seed = units._replace(w=weights).take(far), request.options["seed"]
        starts = min(_STARTS, sample.n * (sample.n - 1) // 2)
        start[far], scale[far] = s_estimates(part, start[far, None], starts, seed)

    scale = np.maximum(_scale_of_near(units.residuals(start), weights, scale, p), least_scale)
    if far.any():  # the S-estimate is so noisy that its line may pass near the far rows by chance
        start[far] = m_estimates(part, start[far], scale[far] * (_TUNING / M_TUNING))[0]
    coef = m_estimates(units, start, scale * (_TUNING / M_TUNING))[0]
    own = units.residuals(coef)
    far_off = ~(np.abs(own) <= _TUNING * scale[:, None])
    supported = np.count_nonzero(~far_off, axis=1) >= p + _LEAST_FREEDOM
    apart = norm((own - theirs) * kept, sample.weights) > scale * (_CHANCE * p) ** 0.5
    return coef, _TUNING * scale, (kept & far_off).any(axis=1) & supported & apart & (scale > 0)


def _scale_of_near(residuals: Floats, weights: Floats, scale: Floats, p: int) -> Floats:
    squares = residuals * residuals
    for _ in range(_ROUNDS):
        near = weights * (squares <= (_NEAR * scale[:, None]) ** 2)
        freedom = near.sum(axis=1) - p
        scale = np.fmin(scale, np.sqrt(np.vecdot(near, squares) / (_VARIANCE_KEPT * freedom)))
    return scale
