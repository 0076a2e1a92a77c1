"""Intervals for `mm`."""

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.robust.coarse import least_scale
from slopewise.estimators.robust.equations import batch_of
from slopewise.estimators.robust.local_scale import fill_local_fits
from slopewise.estimators.robust.mm_search import M_TUNING, S_TUNING
from slopewise.estimators.robust.sandwich import (
    Scores,
    design_for,
    sandwich_margins,
    smoothed_sandwich,
    widened,
)
from slopewise.estimators.robust.strict_fit import strict_fit
from slopewise.estimators.robust.units import Units, robust_units
from slopewise.inference.influence import standard_errors
from slopewise.inference.limits import Limits, Request, only_where, t_limits


def relative_residuals(units: Units, residuals: Floats, cutoff: Floats) -> Floats:
    """Residuals over the cutoff, clipped at ±1. For an exact fit they are 0 or ±1."""
    relative = np.clip(residuals / cutoff[:, None], -1, 1)
    if (exact := cutoff == 0).any():
        off_line = np.abs(residuals[exact]) > 1e-12 * (1 + np.abs(units.v[exact]))
        relative[exact] = np.sign(residuals[exact]) * off_line
    return relative


def mm_limits(request: Request) -> Limits:
    """Limits about this fit, and about a stricter one that rejects points which this keeps."""
    units, coef = request.sample.shared(robust_units), request.solution.details["_coef"]
    scale = request.solution.details["scale"] / units.unit_y
    least = least_scale(units, units.residuals(coef))
    limits = _limits_about(request, units, coef, M_TUNING * np.maximum(scale, least))
    strict, cutoff, differs = strict_fit(request, units, least)
    if differs.any():
        other = _limits_about(request, units, strict, cutoff)
        move = np.vecdot(request.contrasts, units.change_for_user(strict - coef)[:, None])
        limits.hold(only_where(differs, Limits(other.lower + move, other.upper + move)))
    return limits


def _limits_about(request: Request, units: Units, coef: Floats, cutoff: Floats) -> Limits:
    """The smoothed sandwich of a fit near `coef` with a local scale, about both of them."""
    local, shares = coef.copy(), np.ones_like(units.v)
    fill_local_fits(batch_of(units), cutoff, local, shares, np.empty((3, shares.shape[1])))

    t = relative_residuals(units, units.residuals(local) * shares, cutoff)
    far = np.abs(t) == 1
    cutoff = cutoff[:, None]

    def secant(window: Floats) -> Floats:
        b = np.fmax(window * shares / cutoff, 1e-3)
        return np.where(far, 0.0, (_psi(t + b) - _psi(t - b)) / (2 * b) * shares)

    scores = Scores(cutoff * _psi(t), secant, 0 * cutoff)
    limits = sandwich_margins(request, smoothed_sandwich(request, units, scores, 1), 1.0 * ~far)
    return widened(request, limits, units.change_for_user(local - coef))


def classical_mm_limits(request: Request, *, corrected: bool = True) -> Limits:
    """The sandwich of Croux, Dhaene and Hoorelbeke (2003), which allows for the scale's error.

    `corrected` inflates each point's score by its leverage, as HC3 does for least squares.
    """
    units, found = request.sample.shared(robust_units), request.solution.details
    residuals = units.residuals(found["_coef"])
    scale = request.solution.details["scale"] / units.unit_y
    t = relative_residuals(units, residuals, M_TUNING * scale)
    s_t = relative_residuals(units, units.residuals(found["_start"]), S_TUNING * scale)
    q, s_q = 1 - t * t, 1 - s_t * s_t
    bend, loss = q * (5 * q - 4), 1 - s_q * s_q * s_q

    design = design_for(request, units, q * q)
    bent = design.u * bend[:, None]
    rates, axes = np.linalg.eigh(np.nan_to_num(bent @ design.u.mT, posinf=0, neginf=0))
    bread = (axes * (M_TUNING * scale[:, None] / rates)[:, None]) @ axes.mT
    # A scale that comes from the rounding step has no error.
    decline = np.where(found["_rounded"], np.inf, 6 * np.vecdot(s_t * s_q, s_t * s_q))
    through_scale = bread @ bent @ t[..., None] / decline[:, None, None]
    own = bread @ design.influence(t * q * q, float(corrected))
    influence = own - through_scale * loss[:, None]
    whole, offset = (
        standard_errors(request.contrasts, each, design.to_user)
        for each in (influence, through_scale * (request.sample.n**0.5 / 2))
    )
    se = np.where(scale[:, None] == 0, 0.0, np.sqrt(whole - offset) * np.sqrt(whole + offset))
    return t_limits(request, se, request.sample.freedom)


def _psi(t: Floats) -> Floats:
    return t * np.square(np.maximum(1 - t * t, 0))
