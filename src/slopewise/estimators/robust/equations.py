"""The normal equations of one sample, as the Huber and bisquare iterations build and solve them.

A loss's own loop handles the line: it runs over u and `rest`, which is v less the controls' part,
and sums the five terms of a 2 × 2 system. Only if there are controls does it store each point's
pull and bend, from which their rows are added here. So a plain line pays nothing for them.
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.robust.units import Units
from slopewise.numerics.jit import REORDER_SUMS, kernel

# For kernels that allocate nothing: counting references to a Problem's arrays would take longer
# than a small sample's arithmetic, and slow the compiler.
loop = kernel(fastmath=REORDER_SUMS, _nrt=False)
step = kernel(_nrt=False)
# And passing them would too, in the calls that are made for every start.
inlined = kernel(fastmath=REORDER_SUMS, _nrt=False, forceinline=True)
# The passes over the data that are made for every start.
hot = kernel(fastmath=REORDER_SUMS, _nrt=False, forceinline=True, hot=True)
light = kernel(_nrt=False, light=True)


class Batch(NamedTuple):
    """The arrays of `Units`, and room to work. Without controls `terms` is None, so that numba
    compiles none of their code, and `rest` is v itself."""

    z: Floats
    v: Floats
    w: Floats
    intercept: bool
    rest: Floats
    terms: Floats | None
    small: Floats


class Problem(NamedTuple):
    """One sample. `terms` holds each point's pull and bend, and `matrix` its lower triangle."""

    z: Floats
    v: Floats
    w: Floats
    intercept: bool
    rest: Floats
    terms: Floats | None
    matrix: Floats
    gradient: Floats
    move: Floats
    trial: Floats


def batch_of(units: Units) -> Batch:
    """Allocate the room."""
    p, n = units.z.shape[1] + 1, units.z.shape[2]
    rest, terms = (np.empty((1, n)), np.empty((2, n))) if p > 2 else (units.v, None)
    return Batch(units.z, units.v, units.w, units.intercept, rest, terms, np.empty((p + 3, p)))


@step
def problem_of(batch: Batch, row: int) -> Problem:
    """The samples take turns in the room."""
    z, v, w, intercept, rests, terms, small = batch
    rest, matrix = rests[min(row, len(rests) - 1)], small[3:]
    return Problem(
        z[row], v[row], w[row], intercept, rest, terms, matrix, small[0], small[1], small[2]
    )


@inlined
def keep_terms(terms: Floats | None, point: int, pull: float, bend: float) -> None:
    """Store a point's terms, if there are controls."""
    if terms is not None:
        terms[0, point], terms[1, point] = pull, bend


@inlined
def height(coef: Floats) -> float:
    """The size of a fit's terms other than the slope's, which sets its rounding error."""
    total = abs(coef[0])
    for j in range(2, len(coef)):
        total += abs(coef[j])
    return total


@step
def assign(target: Floats, source: Floats) -> None:
    """`target[:] = source`, which is slow to compile."""
    for j in range(len(target)):
        target[j] = source[j]


@inlined
def remove_controls(problem: Problem, coef: Floats) -> None:
    """Set `rest` for these coefficients."""
    _fill_rest(problem.z, problem.v, problem.terms, coef, problem.rest)


@loop
def _fill_rest(z: Floats, v: Floats, terms: Floats | None, coef: Floats, rest: Floats) -> None:
    if terms is None:
        return
    for j in range(1, len(z), 2):
        # Two columns at a time halve the stores.
        first, second = z[j], z[min(j + 1, len(z) - 1)]
        c, d = coef[j + 1], coef[j + 2] if j + 1 < len(z) else 0.0
        if j == 1:
            for i in range(len(rest)):
                rest[i] = v[i] - (c * first[i] + d * second[i])
        else:
            for i in range(len(rest)):
                rest[i] -= c * first[i] + d * second[i]


@inlined
def set_equations(
    problem: Problem, pull: float, pull_u: float, total: float, total_u: float, total_uu: float
) -> None:
    """Store the line's terms, and sum the controls' from `terms`."""
    matrix, gradient = problem.matrix, problem.gradient
    gradient[0], gradient[1] = pull, pull_u
    matrix[0, 0], matrix[1, 0], matrix[1, 1] = total, total_u, total_uu
    _sum_controls(problem.z, problem.terms, matrix, gradient)


@loop
def _sum_controls(z: Floats, terms: Floats | None, matrix: Floats, gradient: Floats) -> None:
    if terms is None:
        return
    pulls, bends = terms[0], terms[1]
    for j in range(1, len(z)):
        column, u = z[j], z[0]
        pull = total = total_u = square = 0.0
        for i in range(len(column)):
            bent = bends[i] * column[i]
            pull += pulls[i] * column[i]
            total += bent
            total_u += bent * u[i]
            square += bent * column[i]
        gradient[j + 1] = pull
        matrix[j + 1, 0], matrix[j + 1, 1], matrix[j + 1, j + 1] = total, total_u, square
        for other in range(1, j, 2):
            following = min(other + 1, j - 1)
            first, second, with_first, with_second = z[other], z[following], 0.0, 0.0
            for i in range(len(column)):
                bent = bends[i] * column[i]
                with_first += bent * first[i]
                with_second += bent * second[i]
            matrix[j + 1, other + 1], matrix[j + 1, following + 1] = with_first, with_second


@inlined
def solve(problem: Problem, least_pivot: float, hold: bool) -> bool:
    """Set `move` to the solution, by LDLᵀ in place. Returns whether the matrix is definite.

    A pivot under `least_pivot` times its diagonal entry is raised to that; or, with `hold`, its
    coefficient stays put, since the points that count say nothing of it.
    """
    matrix, gradient, move = problem.matrix, problem.gradient, problem.move
    if len(move) == 2 and problem.intercept:  # the usual case, written out
        mean = matrix[1, 0] / matrix[0, 0]
        spread = matrix[1, 1] - mean * matrix[1, 0]
        if matrix[0, 0] > 0 and spread > least_pivot * abs(matrix[1, 1]):
            move[1] = (gradient[1] - mean * gradient[0]) / spread
            move[0] = gradient[0] / matrix[0, 0] - mean * move[1]
            return True
    return _solve(matrix, gradient, move, 0 if problem.intercept else 1, least_pivot, hold)


@step
def _solve(
    matrix: Floats, gradient: Floats, move: Floats, first: int, least_pivot: float, hold: bool
) -> bool:
    p, definite, move[0] = len(move), True, 0.0
    for j in range(first, p):
        pivot, move[j] = matrix[j, j], gradient[j]
        for k in range(first, j):
            entry = matrix[j, k]
            for m in range(first, k):
                entry -= matrix[m, j] * matrix[k, m]
            # The upper triangle keeps the entries of LD.
            matrix[k, j], matrix[j, k] = entry, entry / matrix[k, k]
            pivot -= entry * matrix[j, k]
            move[j] -= matrix[j, k] * move[k]
        least = least_pivot * abs(matrix[j, j])
        if not pivot > least:
            pivot, definite = np.inf if hold or least == 0 else least, False
        matrix[j, j] = pivot
    for j in range(p - 1, first - 1, -1):
        move[j] /= matrix[j, j]
        for k in range(j + 1, p):
            move[j] -= matrix[k, j] * move[k]
    return definite


@step
def pivot_on(directions: Floats, slot: int, reach: Floats) -> None:
    """Gauss–Jordan elimination for a point whose fitted value each direction moves by `reach`.

    Afterwards direction `slot` moves it by 1, and the others not at all.
    """
    p = len(directions)
    for j in range(p):
        directions[slot, j] /= reach[slot]
    for other in range(p):
        if other != slot:
            for j in range(p):
                directions[other, j] -= reach[other] * directions[slot, j]
