"""Starts for the searches: fits through as few points as determine one."""

import math

from slopewise.arrays import Floats
from slopewise.estimators.robust.equations import Problem, pivot_on, step
from slopewise.numerics.jit import kernel
from slopewise.numerics.random_stream import random_index
from slopewise.options import checked_whole

MOST_STARTS = 1_000_000
_DRAWS_FOR_A_PAIR = 32
_STEEPEST = 1e150


def checked_starts(starts: int, possible: int) -> int:
    """The number of starts to try, which is at most the `possible` ones."""
    most = MOST_STARTS if possible > MOST_STARTS else math.inf
    return min(checked_whole("starts", starts, 1, most), possible)


@kernel
def fill_pair_lines(u: Floats, v: Floats, seed: int, heights: Floats, slopes: Floats) -> int:
    """Store lines through two points with different u, and count them.

    Every pair is taken if there is room for all. Otherwise random pairs fill the arrays.
    """
    n, count = len(u), 0
    every_pair = len(slopes) >= n * (n - 1) // 2
    i = j = 0
    for pair in range(len(slopes)):
        if every_pair:
            i, j = (i, j + 1) if j + 1 < n else (i + 1, i + 2)
        else:
            i = j = random_index(seed, pair * _DRAWS_FOR_A_PAIR, n)
            for draw in range(1, _DRAWS_FOR_A_PAIR + n):
                if u[i] != u[j]:
                    break
                # Where nearly all x are tied, draws would go on for long: walk to another x.
                lucky = draw < _DRAWS_FOR_A_PAIR
                j = random_index(seed, pair * _DRAWS_FOR_A_PAIR + draw, n) if lucky else j + 1
                j = j if j < n else 0
        if u[i] != u[j]:
            slope = max(-_STEEPEST, min(_STEEPEST, (v[j] - v[i]) / (u[j] - u[i])))
            nearer = i if abs(u[i]) < abs(u[j]) else j
            heights[count], slopes[count] = v[nearer] - slope * u[nearer], slope
            count += 1
    return count


@step
def fill_random_fit(problem: Problem, seed: int, start: int, coef: Floats) -> None:
    """Set `coef` to a fit through random points that are linearly independent.

    Each point is drawn among those that the next free direction moves. So every category is
    represented, however rare, where plain subsets would nearly all be singular (Koller and Stahel's
    nonsingular subsampling).
    """
    z, directions, reach = problem.z, problem.matrix, problem.move
    n, p = len(problem.v), len(coef)
    for slot in range(p):
        coef[slot] = 0.0
        for j in range(p):
            directions[slot, j] = 1.0 if j == slot else 0.0
    for slot in range(0 if problem.intercept else 1, p):
        point = 0
        for draw in range(2 * n):
            # Should n draws all fail, look at every point in turn.
            point = random_index(seed, (start * p + slot) * n + draw, n) if draw < n else draw - n
            moved, size = directions[slot, 0], abs(directions[slot, 0])
            for j in range(1, p):
                moved += directions[slot, j] * z[j - 1, point]
                size += abs(directions[slot, j]) * (1 + abs(z[j - 1, point]))
            if abs(moved) > 1e-9 * size:
                break
        else:
            continue
        gap = problem.v[point] - coef[0]
        for j in range(1, p):
            gap -= coef[j] * z[j - 1, point]
        for other in range(p):
            reach[other] = directions[other, 0]
            for j in range(1, p):
                reach[other] += directions[other, j] * z[j - 1, point]
        pivot_on(directions, slot, reach)
        for j in range(p):
            coef[j] = max(-_STEEPEST, min(_STEEPEST, coef[j] + gap * directions[slot, j]))
