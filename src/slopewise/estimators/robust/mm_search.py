"""The search for the S-estimate, after Salibián-Barrera and Yohai's fast-S, and the M-step.

Each start takes one reweighted step. A single sum then shows whether its scale would rank among the
best so far, so few scales are ever solved for. The best fits descend to their minima. The weights
must have a mean of 1.
"""

import math

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.data.status import Status
from slopewise.estimators.robust.bisquare import cutoff_for_loss, descend, reweight, total_loss
from slopewise.estimators.robust.equations import (
    Batch,
    Problem,
    assign,
    batch_of,
    height,
    inlined,
    light,
    problem_of,
    step,
)
from slopewise.estimators.robust.starts import fill_pair_lines, fill_random_fit
from slopewise.estimators.robust.units import Units, rounding
from slopewise.numerics.random_stream import random_index

S_TUNING, M_TUNING = 1.54764, 4.685061
_FINALISTS = 8
# With more, next to no random start is free of outliers, and each costs ever more.
_MANY_CONTROLS = 25
_MOST_STEPS = 10_000
_NOT_CONVERGED = Status.NOT_CONVERGED.value


def s_estimates(units: Units, given: Floats, starts: int, seed: int) -> tuple[Floats, Floats]:
    """The coefficients and scales, from random starts and those `given`, (samples, any, 2 + k)."""
    (size, p), n = units.units.shape, units.v.shape[1]
    coef, cutoffs, finalists = np.empty((size, p)), np.empty(size), np.empty((_FINALISTS, p + 1))
    if p - 2 > _MANY_CONTROLS:
        starts, finalists = math.ceil(starts * (_MANY_CONTROLS / (p - 2)) ** 2), finalists[:2]
    # A large sample ranks its starts on part of its points. Each costs more with controls.
    ranked = min(n, (2000 if p == 2 else 100 * p) + n // 50)
    part = batch_of(units.take(slice(1)).part(np.arange(ranked)))
    lines = np.empty((2, starts)) if p == 2 and units.intercept else None
    _fill_s_fits(batch_of(units), part, given, starts, seed, lines, finalists, coef, cutoffs)
    return coef, cutoffs / S_TUNING


def m_estimates(units: Units, start: Floats, scale: Floats) -> tuple[Floats, Ints, Ints]:
    """The minima nearest to `start`, their status and the steps taken. A scale of 0 stays put."""
    coef, counts = start.copy(), np.zeros((2, len(start)), np.int64)
    _fill_m_fits(batch_of(units), M_TUNING * scale, coef, counts)
    return coef, counts[0], counts[1]


@light
def _fill_m_fits(
    batch: Batch,
    cutoffs: Floats,
    coef: Floats,
    counts: Ints,
) -> None:
    for row in range(len(coef)):
        problem, arrived = problem_of(batch, row), not cutoffs[row] > 0
        while not arrived and counts[1, row] < _MOST_STEPS:
            arrived = descend(problem, coef[row], cutoffs[row])
            counts[1, row] += 1
        counts[0, row] = 0 if arrived else _NOT_CONVERGED


@light
def _fill_s_fits(
    batch: Batch,
    spare: Batch,
    given: Floats,
    starts: int,
    seed: int,
    lines: Floats | None,
    finalists: Floats,
    coef: Floats,
    cutoffs: Floats,
) -> None:
    """Each row of `finalists` holds a fit's coefficients and then its cutoff, best first."""
    only = starts - starts  # for a literal 0, numba would compile `problem_of` twice
    p, part, count = coef.shape[1], problem_of(spare, only), starts
    for row in range(len(coef)):
        whole, fit = problem_of(batch, row), coef[row]
        _fill_part(whole, seed, part)
        if lines is not None:
            count = fill_pair_lines(whole.z[0], whole.v, seed, lines[0], lines[1])
        for place in range(len(finalists)):
            finalists[place, p] = np.inf
        for start in range(-given.shape[1], count):
            if start < 0:
                assign(fit, given[row, start])
            elif lines is not None:
                fit[0], fit[1] = lines[0, start], lines[1, start]
            else:
                fill_random_fit(whole, seed, start, fit)
            _rank(part, fit, finalists)
        if len(part.v) < len(whole.v):
            _refine_finalists(part, finalists)
        best = finalists[_refine_finalists(whole, finalists)]
        assign(fit, best)
        cutoffs[row] = best[p] if best[p] > rounding(height(fit)) else 0.0


@step
def _fill_part(whole: Problem, seed: int, part: Problem) -> None:
    """One point from each of as many equal stretches of rows as `part` has room for."""
    n, size, mass = len(whole.v), len(part.v), 0.0
    for i in range(size):
        chosen = i * n // size
        if size < n:
            chosen += random_index(seed, -2 - i, (i + 1) * n // size - chosen)
        part.v[i] = whole.v[chosen]
        for j in range(len(whole.z)):
            part.z[j, i] = whole.z[j, chosen]
        if len(whole.w):
            part.w[i] = whole.w[chosen]
            mass += part.w[i]
    for i in range(len(part.w)):
        part.w[i] *= size / mass


@inlined
def _target(problem: Problem) -> float:
    """Half of the points that are left after the coefficients have had one each."""
    return (len(problem.v) - len(problem.z) - (1 if problem.intercept else 0)) / 2


@inlined
def _rank(problem: Problem, coef: Floats, finalists: Floats) -> None:
    """Improve a start, and put it among the finalists if it beats one."""
    target, best, worst = _target(problem), finalists[0, -1], finalists[-1, -1]
    if best < np.inf:
        reweight(problem, coef, 1.5 * best)
    if worst < np.inf and not total_loss(problem, coef, worst) < target:
        return
    cutoff = cutoff_for_loss(problem, coef, target, best if best < np.inf else 1.0)
    place = len(finalists) - 1
    while place > 0 and finalists[place - 1, -1] > cutoff:
        assign(finalists[place], finalists[place - 1])
        place -= 1
    assign(finalists[place, :-1], coef)
    finalists[place, -1] = cutoff


@step
def _refine_finalists(problem: Problem, finalists: Floats) -> int:
    """Take each finalist to its minimum, strike out repeats, and return the best one's place."""
    target, best = _target(problem), 0
    for place in range(len(finalists)):
        coef, cutoff = finalists[place, :-1], finalists[place, -1]
        arrived = cutoff == np.inf
        for _ in range(_MOST_STEPS):
            if cutoff < np.inf:
                cutoff = cutoff_for_loss(problem, coef, target, cutoff)
            if arrived or cutoff <= rounding(height(coef)):
                break
            arrived = descend(problem, coef, cutoff)
            for other in range(place):
                if finalists[other, -1] <= cutoff and _is_repeat(coef, finalists[other], cutoff):
                    cutoff, arrived = np.inf, True
                    break
        finalists[place, -1] = cutoff
        best = place if cutoff < finalists[best, -1] else best
    return best


@step
def _is_repeat(coef: Floats, other: Floats, cutoff: float) -> bool:
    apart = 0.0
    for j in range(len(coef)):
        apart += abs(coef[j] - other[j])
    return apart < 1e-4 * cutoff and abs(coef[1] - other[1]) <= 1e-2 * abs(coef[1])
