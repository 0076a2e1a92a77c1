"""Intervals for fits that solve Σ w ψ(r) z = 0.

A sandwich needs the rate at which the scores ψ fall as the fit moves. The derivative ψ′ at the fit
overstates it, since the fit is drawn to the very points that then seem to hold it fast. So each
point's rate is the secant of ψ over the range in which its fitted value is in doubt, ±2 standard
errors, and rates and standard errors are updated in turn. This is the induced smoothing of Brown
and Wang (2005), with a wider window.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.robust.units import Units
from slopewise.inference.influence import Design, influence_limits, standard_errors
from slopewise.inference.limits import Limits, Request, t_limits
from slopewise.numerics.basis import orthonormal_basis, weighted

_WINDOW = 2.0
# Where rates are partly negative, they may cancel this share of the positive ones at most.
_MOST_CANCELLED = 0.8


class Scores(NamedTuple):
    """The estimating equations at a fit, in robust units. The arrays are (samples, n).

    Attributes:
        values: ψ(r).
        secant: the slope of ψ from r − b to r + b, for given half-widths b.
        window: the least half-width, (samples, 1).
        power: of the correction for leverage; 1 is HC3.
    """

    values: Floats
    secant: Callable[[Floats], Floats]
    window: Floats
    power: float = 1.0


class Sandwich(NamedTuple):
    """Each row's or cluster's influence on the coefficients of a design, and the rows' rates."""

    design: Design
    influence: Floats
    rates: Floats


def design_for(request: Request, units: Units, rates: Floats | None = None) -> Design:
    """The design of a fit in robust units, whose points have the curvature w × `rates`."""
    w = units.w if units.w.size else None
    curvature = w if rates is None else weighted(rates, w)
    basis = orthonormal_basis(units.z, curvature, units.intercept)
    # A point that is further out has no weight, or all the leverage.
    u = basis.u.clip(-1e40, 1e40, out=basis.u)
    return Design(u, units.to_user @ basis.to_columns, curvature, w, request.sample.clusters)


def smoothed_sandwich(request: Request, units: Units, scores: Scores, updates: int) -> Sandwich:
    """The influences, after so many `updates` of the windows."""
    # So little keeps the design invertible where a whole category has no rate.
    least = 1e-9 / (1 + np.einsum("sjn,sjn->sn", units.z, units.z))
    window = scores.window
    for remaining in range(updates, -1, -1):
        rates = scores.secant(window)
        positive = np.maximum(rates, least)
        design = design_for(request, units, positive)
        influence = design.influence(scores.values, scores.power)
        if remaining:
            variances = np.einsum("spn,spn->sn", influence @ influence.mT @ design.u, design.u)
            window = np.sqrt(scores.window**2 + _WINDOW**2 * np.abs(variances))
    if (rates < 0).any():
        against = weighted(design.u, weighted(np.maximum(-rates, 0), design.weights)) @ design.u.mT
        shares, axes = np.linalg.eigh(np.nan_to_num(against, posinf=0, neginf=0))
        influence = (
            (axes / (1 - np.minimum(shares, _MOST_CANCELLED))[:, None]) @ axes.mT @ influence
        )
    return Sandwich(design, influence, positive)


def sandwich_margins(request: Request, sandwich: Sandwich, spreads: Floats | None) -> Limits:
    """t limits about the fit, with degrees of freedom for scores that vary by `spreads`."""
    design = sandwich.design
    if spreads is not None:
        design = replace(design, weights=weighted(spreads, design.weights))
    return influence_limits(request, sandwich.influence, design.to_user, design)


def widened(request: Request, limits: Limits, *shifts: Floats) -> Limits:
    """`limits`, widened to hold themselves when the user's coefficients move by any of `shifts`."""
    limits.allow_for([np.vecdot(request.contrasts, shift[:, None]) for shift in shifts])
    return limits


def equal_variance_limits(request: Request, units: Units, sd: Floats) -> Limits:
    """Student's limits, as for least squares with errors of this SD in robust units."""
    design = design_for(request, units)
    influence = design.pulls(np.broadcast_to(sd[:, None], units.v.shape))
    se = standard_errors(request.contrasts, influence, design.to_user)
    return t_limits(request, se, request.sample.freedom)
