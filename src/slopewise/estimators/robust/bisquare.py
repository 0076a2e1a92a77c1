"""Scales and fits under Tukey's bisquare loss ρ(t) = 1 − (1 − t²)³, which is 1 beyond |t| = 1.

Here t is a residual over the `cutoff`, the tuning constant times the scale. The loss is a clipped
polynomial, so every pass over the data vectorises.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.robust.equations import (
    Problem,
    assign,
    height,
    hot,
    inlined,
    keep_terms,
    loop,
    remove_controls,
    set_equations,
    solve,
    step,
)
from slopewise.estimators.robust.units import rounding
from slopewise.numerics.jit import kernel

_TOLERANCE = 1e-11
# Newton's steps are cut to this share of the cutoff, so that they stay in the nearest valley.
_LONGEST_NEWTON_STEP = 0.05
_LEAST_PIVOT = 1e-13


@hot
def total_loss(problem: Problem, coef: Floats, cutoff: float) -> float:
    """Σwρ about this fit."""
    remove_controls(problem, coef)
    u, rest, w, a, b = problem.z[0], problem.rest, problem.w, coef[0], coef[1]
    gain, curvature = 0.0, 1 / (cutoff * cutoff)
    for i in range(len(u)):
        q = _closeness(_residual(u[i], rest[i], a, b), curvature)
        gain += (w[i] * q if len(w) else q) * q * q
    return len(u) - gain


@step
def cutoff_for_loss(problem: Problem, coef: Floats, target: float, guess: float) -> float:
    """The least cutoff at which Σwρ is at most `target`, or the rounding error for an exact fit.

    Newton's method on the logarithm, with growing leaps until there is a bracket.
    """
    remove_controls(problem, coef)
    a, b = coef[0], coef[1]
    lower, upper, leap = rounding(height(coef)), np.inf, 0.5
    if _weight_beyond(problem, a, b, lower) <= target:
        return lower
    cutoff = max(guess, 2 * lower)
    for _ in range(200):
        loss, decline = _loss_and_decline(problem, a, b, cutoff)
        lower, upper = (cutoff, upper) if loss > target else (lower, cutoff)
        change = (loss - target) / decline
        if abs(change) < 1e-7 or upper < lower * (1 + 1e-13):
            return cutoff * np.exp(change) if abs(change) < 1e-7 else upper
        if not abs(change) < leap:
            change, leap = leap if loss > target else -leap, min(2 * leap, 32.0)
        cutoff *= np.exp(change)
        if not lower < cutoff < upper:
            cutoff = np.sqrt(lower) * np.sqrt(upper)
    return cutoff


@inlined
def reweight(problem: Problem, coef: Floats, cutoff: float) -> None:
    """One step of reweighted least squares, which never raises Σwρ. An exact fit stays put."""
    if _set_reweighted_terms(problem, coef, cutoff):
        solve(problem, _LEAST_PIVOT, True)
        for j in range(len(coef)):
            coef[j] += problem.move[j]


@hot
def _set_reweighted_terms(problem: Problem, coef: Floats, cutoff: float) -> bool:
    """Set that step's equations. Returns whether the fit is other than exact."""
    remove_controls(problem, coef)
    u, rest, w, a, b = problem.z[0], problem.rest, problem.w, coef[0], coef[1]
    pull = pull_u = total = total_u = total_uu = 0.0
    curvature, negligible, exact = 1 / (cutoff * cutoff), rounding(height(coef)), 0
    for i in range(len(u)):
        r = _residual(u[i], rest[i], a, b)
        q = _closeness(r, curvature)
        weight = (w[i] * q if len(w) else q) * q
        weight_u = weight * u[i]
        pull += weight * r
        pull_u += weight_u * r
        total += weight
        total_u += weight_u
        total_uu += weight_u * u[i]
        exact += abs(r) < negligible
        keep_terms(problem.terms, i, weight * r, weight)
    set_equations(problem, pull, pull_u, total, total_u, total_uu)
    return len(w) > 0 or 2 * exact < len(u) + len(coef)


@inlined
def _set_newton_terms(problem: Problem, coef: Floats, cutoff: float) -> tuple[float, float]:
    """Set Newton's equations. Returns Σwρ, and the typical size of u among the kept points."""
    remove_controls(problem, coef)
    u, rest, w, a, b = problem.z[0], problem.rest, problem.w, coef[0], coef[1]
    gain = pull = pull_u = total = total_u = total_uu = weights = weights_uu = 0.0
    curvature = 1 / (cutoff * cutoff)
    for i in range(len(u)):
        r = _residual(u[i], rest[i], a, b)
        q = _closeness(r, curvature)
        share = w[i] * q if len(w) else q
        weight, bend = share * q, share * (5 * q - 4)
        gain += weight * q
        pull += weight * r
        pull_u += weight * r * u[i]
        total += bend
        total_u += bend * u[i]
        total_uu += bend * u[i] * u[i]
        weights += weight
        weights_uu += weight * u[i] * u[i]
        keep_terms(problem.terms, i, weight * r, bend)
    set_equations(problem, pull, pull_u, total, total_u, total_uu)
    return len(u) - gain, np.sqrt(weights_uu / weights) if weights > 0 else 0.0


@step
def descend(problem: Problem, coef: Floats, cutoff: float) -> bool:
    """Take `coef` to a fit with less loss. Returns whether it has arrived at the minimum.

    Newton's step is taken where it helps, and a reweighted step otherwise.
    """
    loss, lever = _set_newton_terms(problem, coef, cutoff)
    move, trial = problem.move, problem.trial
    definite = solve(problem, _LEAST_PIVOT, True)
    length = np.hypot(move[0], move[1] * lever)
    for j in range(2, len(move)):
        length = np.hypot(length, move[j])
    length /= cutoff
    cut = _LONGEST_NEWTON_STEP / length if length > _LONGEST_NEWTON_STEP else 1.0
    for j in range(len(coef)):
        trial[j] = coef[j] + cut * move[j]
    # A very short step changes the loss by less than rounding does, and needs no check.
    if definite and (length < 1e-6 or total_loss(problem, trial, cutoff) < loss):
        assign(coef, trial)
    else:
        for j in range(len(move)):
            move[j] = 0.0
        reweight(problem, coef, cutoff)
    moved = height(move) + abs(move[1]) * lever
    return moved <= _TOLERANCE * cutoff + 0.1 * rounding(height(coef) + abs(coef[1]) * lever)


@kernel(fastmath={"contract"})
def _residual(u: float, v: float, a: float, b: float) -> float:
    return v - b * u - a


@kernel(fastmath={"contract"})
def _closeness(residual: float, curvature: float) -> float:
    """1 − t² inside the cutoff, and 0 outside."""
    q = 1 - residual * residual * curvature
    return q if q > 0 else 0.0


@loop
def _weight_beyond(problem: Problem, a: float, b: float, distance: float) -> float:
    u, rest, w, total = problem.z[0], problem.rest, problem.w, 0.0
    for i in range(len(u)):
        weight = w[i] if len(w) else 1.0
        total += weight if abs(_residual(u[i], rest[i], a, b)) >= distance else 0.0
    return total


@hot
def _loss_and_decline(problem: Problem, a: float, b: float, cutoff: float) -> tuple[float, float]:
    """Σwρ, and the rate at which it falls with the logarithm of the cutoff."""
    u, rest, w = problem.z[0], problem.rest, problem.w
    gain, weights, curvature = 0.0, 0.0, 1 / (cutoff * cutoff)
    for i in range(len(u)):
        q = _closeness(_residual(u[i], rest[i], a, b), curvature)
        weight = (w[i] * q if len(w) else q) * q
        gain += weight * q
        weights += weight
    return len(u) - gain, 6 * (weights - gain)
