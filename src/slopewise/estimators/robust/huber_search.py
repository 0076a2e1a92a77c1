"""Huber's M-estimate, for a given scale or with the scale taken from its own residuals.

The fit solves Σ w ψ(r/s) z = 0, where ψ clips at ±k. For a fixed s that is a convex problem with
piecewise linear equations, which Newton's method solves in a step or two. A free scale adds one
piecewise linear equation, s = median|r| / 0.6745, solved by secants that start from least squares.
Reweighted least squares crawls to the same point.
"""

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.estimators.robust.equations import (
    Batch,
    Problem,
    assign,
    height,
    keep_terms,
    light,
    loop,
    problem_of,
    remove_controls,
    set_equations,
    solve,
    step,
)
from slopewise.estimators.robust.units import rounding
from slopewise.numerics.jit import kernel
from slopewise.numerics.selection import median
from slopewise.numerics.weighted_selection import weighted_median

NORMAL_QUARTILE = 0.6745
_TOLERANCE = 1e-11
_MOST_STEPS = 1000
# Clipped points have no curvature. Lending them a little keeps Newton's matrix invertible.
_LENT_CURVATURE = 1e-7


@light
def fill_fixed_fits(
    batch: Batch,
    corners: Floats,
    tilt: float,
    coef: Floats,
    found: Bools,
    flat: Bools,
) -> None:
    """Improve each `coef`, for residuals clipped at its corner. The minimum may be `flat` if the
    points inside the corners do not determine it."""
    for row in range(len(coef)):
        problem = problem_of(batch, row)
        found[row] = _fit_for_corner(problem, coef[row], corners[row], tilt * corners[row])
        _set_newton_terms(problem, coef[row], corners[row] * (1 - 1e-7), 0.0, 0.0)
        flat[row] = not solve(problem, 1e-12, True)


@light
def fill_free_fits(
    batch: Batch,
    k: float,
    coef: Floats,
    scales: Floats,
    tried: Ints,
    found: Bools,
    work: Floats,
    last: Floats,
) -> None:
    """Improve each `coef` and scale; a scale of NaN means to start from least squares."""
    for row in range(len(coef)):
        problem, scale = problem_of(batch, row), scales[row]
        if not scale > 0:
            _fit_for_corner(problem, coef[row], np.inf, 0.0)
            scale = _residual_scale(problem, coef[row], work)
        scales[row], tried[row], found[row] = _fit_from(problem, coef[row], scale, k, last, work)


@loop
def _set_newton_terms(
    problem: Problem, coef: Floats, corner: float, lift: float, lent: float
) -> float:
    """Set the equations for ψ, which is `lift` plus the clipped residual. Returns Σw."""
    remove_controls(problem, coef)
    u, rest, w, a, b = problem.z[0], problem.rest, problem.w, coef[0], coef[1]
    pull = pull_u = total = total_u = total_uu = mass = 0.0
    for i in range(len(u)):
        r = rest[i] - a - b * u[i]
        r = r if abs(r) > 2e-15 * abs(problem.v[i]) else 0.0  # a far point's rounding must not pull
        inside, share, weight = abs(r) <= corner, corner / abs(r), w[i] if len(w) else 1.0
        psi = weight * ((r if inside else r * share) + lift)
        bend = weight * (1.0 if inside else lent * share)
        pull += psi
        pull_u += psi * u[i]
        total += bend
        total_u += bend * u[i]
        total_uu += bend * u[i] * u[i]
        mass += weight
        keep_terms(problem.terms, i, psi, bend)
    set_equations(problem, pull, pull_u, total, total_u, total_uu)
    return mass


@step
def _fall(problem: Problem) -> float:
    """The rate at which the objective falls along `move`."""
    fall = 0.0
    for j in range(len(problem.move)):
        fall += problem.gradient[j] * problem.move[j]
    return fall


@step
def _fit_for_corner(problem: Problem, coef: Floats, corner: float, lift: float) -> bool:
    """Take `coef` to the fit for residuals clipped at `corner`. Returns whether it arrived."""
    move, trial, matrix = problem.move, problem.trial, problem.matrix
    lent = _LENT_CURVATURE
    mass = _set_newton_terms(problem, coef, corner, lift, lent)
    for _ in range(_MOST_STEPS):
        imbalance = size = 0.0
        for j in range(0 if problem.intercept else 1, len(coef)):
            trial[j] = np.sqrt(matrix[j, j] / matrix[0, 0])  # the regressor's typical size
            imbalance += abs(problem.gradient[j]) / trial[j]
        noise = 1e-14 * corner * mass + 0.1 * rounding(height(coef)) * matrix[0, 0]
        if imbalance <= noise < np.inf:  # the minimum may be flat
            return True
        solve(problem, 1e-15, False)
        small = _TOLERANCE * corner + 0.5 * rounding(height(coef))
        for j in range(0 if problem.intercept else 1, len(coef)):
            size = max(size, abs(move[j]) / (small / trial[j] + 4e-15 * abs(coef[j])))
        # Stop short of the minimum along the step: the objective is convex, so it then has fallen.
        fall, length = _fall(problem), 1.0
        while True:
            for j in range(len(coef)):
                trial[j] = coef[j] + length * move[j]
            if size <= 1:
                assign(coef, trial)
                return np.isfinite(fall) or corner == np.inf
            _set_newton_terms(problem, trial, corner, lift, lent)
            remaining = _fall(problem)
            if remaining >= -1e-6 * fall:
                break
            length *= max(0.25, fall / (fall - 2 * remaining))
            if not length * size > 0.05:
                return np.isfinite(remaining)
        assign(coef, trial)
        if length == 1 and remaining > 0.5 * fall:  # on a gentle slope, what was lent is a brake
            lent = max(lent / 10, 1e-14)
        elif length < 1:
            lent = _LENT_CURVATURE
    return False


@step
def _residual_scale(problem: Problem, coef: Floats, work: Floats) -> float:
    remove_controls(problem, coef)
    u, rest, a, b, sizes = problem.z[0], problem.rest, coef[0], coef[1], work[0]
    for i in range(len(u)):
        sizes[i] = abs(rest[i] - a - b * u[i])
    if len(problem.w) == 0:
        return median(sizes) / NORMAL_QUARTILE
    assign(work[1], problem.w)
    return weighted_median(sizes, work[1]) / NORMAL_QUARTILE


@kernel
def _next_scale(scale: float, gap: float, secant: float, lower: float, upper: float) -> float:
    """The secant's root, kept inside the bracket or, before there is one, from leaping a root."""
    if lower > 0 and upper < np.inf:
        return secant if lower < secant < upper else np.sqrt(lower * upper)
    if gap > 0:
        return min(secant, max(1.25 * scale, scale + gap)) if secant > scale else 1.25 * scale
    if abs(secant) < 1e-3 * scale:  # everything is proportional to the scale, so no root is near
        return 1e-3 * scale
    return max(secant, min(0.8 * scale, scale + gap)) if secant < scale else 0.8 * scale


@step
def _fit_from(
    problem: Problem, coef: Floats, scale: float, k: float, last: Floats, work: Floats
) -> tuple[float, int, bool]:
    """Improve `coef`. Returns the scale, the number of scales tried, and whether they converged."""
    scale = max(scale, rounding(height(coef)))
    lower, upper = 0.0, np.inf
    last_scale = last_gap = np.nan
    for tried in range(1, _MOST_STEPS):
        found = _fit_for_corner(problem, coef, k * scale, 0.0)
        gap, tiny = _residual_scale(problem, coef, work) - scale, rounding(height(coef))
        if scale <= 2 * tiny and gap <= tiny:
            return 0.0, tried, found
        if not found or min(abs(gap), upper - lower) <= _TOLERANCE * scale + 0.1 * tiny:
            return scale, tried, found
        lower, upper = (scale, upper) if gap > 0 else (lower, scale)
        secant = scale + gap * ((scale - last_scale) / (last_gap - gap) if tried > 1 else 1.0)
        following = max(_next_scale(scale, gap, secant, lower, upper), tiny)
        # The fit is piecewise linear in the scale, so the last two fits predict the next.
        ahead = (following - scale) / (scale - last_scale)
        for j in range(len(coef)):
            change = ahead * (coef[j] - last[j]) if abs(ahead) < 100 else 0.0
            last[j], coef[j] = coef[j], coef[j] + change
        last_scale, last_gap, scale = scale, gap, following
    return scale, _MOST_STEPS, False
