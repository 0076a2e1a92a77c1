"""The greatest weighted sum of scores that boxes allow, which separates by row.

The scores of a fit satisfy Σ wᵢλ(xᵢ)·scoreᵢ = 0 for every linear λ. Within one box, λ(x)·score is
greatest with y at the end that λ's sign calls for, and x at an end, where the score stops rising,
or at the vertex of a parabola.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.numerics.jit import REORDER_SUMS, kernel

# A height at x = 0 and a slope.
Line = tuple[float, float]
# t; the balance and the pull of the data that are best for it; and the rounding in those.
Cut = tuple[float, float, float, float]
# The rows, their weights, room for two sets of choices, and the pushes.
Arrays = tuple[Floats, Floats, Floats, Floats]
# u, v and the loss; then the level, and the two ends of the stretch of p.
Place = tuple[Line, Line, Line, float, float, float]
_GREATEST_T, _MOST_CUTS = 1e6, 30
# A value of λ·score, with its x and its score.
_Choice = tuple[float, float, float]


@kernel(forceinline=True, fastmath=REORDER_SUMS)
def _better(first: _Choice, second: _Choice) -> _Choice:
    wins = second[0] > first[0]
    return (
        second[0] if wins else first[0],
        second[1] if wins else first[1],
        second[2] if wins else first[2],
    )


@kernel(forceinline=True, fastmath=REORDER_SUMS)
def _clipped(value: float, lower: float, upper: float) -> float:
    value = value if value > lower else lower
    return value if value < upper else upper


@kernel(forceinline=True, fastmath=REORDER_SUMS)
def _choice(x: float, rise: float, slope: float, weight: Line, side: float, loss: Line) -> _Choice:
    """At x, for a y that lies `rise` above the line's height at 0. `side` settles a jump."""
    q, steepness = loss
    residual = rise - slope * x
    score = q - 0.5 + (_clipped(residual * steepness, -0.5, 0.5) if residual else side / 2)
    score = q - 0.5 if residual == 0 and steepness < np.inf else score
    return (weight[0] + weight[1] * x) * score, x, score


@kernel(forceinline=True, fastmath=REORDER_SUMS)
def _best_on_side(
    lower: float, upper: float, y: float, side: float, line: Line, weight: Line, loss: Line
) -> _Choice:
    """The best x for the upper end of y (`side` 1) or the lower (−1)."""
    rise, slope, run = y - line[0], line[1], 1 / line[1]
    best = _choice(lower, rise, slope, weight, side, loss)
    best = _better(best, _choice(upper, rise, slope, weight, side, loss))
    vertex = _clipped((rise * run - weight[0] / weight[1]) / 2, lower, upper)
    best = _better(best, _choice(vertex, rise, slope, weight, side, loss))
    corner, score = (rise - side * (0.5 / loss[1])) * run, loss[0] + (side - 1) / 2
    value = (weight[0] + weight[1] * corner) * score
    inside = (lower <= corner) & (corner <= upper)
    return _better(best, (value if inside else -np.inf, corner, score))


@kernel(fastmath=REORDER_SUMS)
def _best_rows(rows: Floats, line: Line, weight: Line, loss: Line, found: Floats) -> None:
    """Each row's greatest λ·score, its x and its score, into the three rows of `found`.

    `rows` holds x lower, x upper, y lower and y upper. `loss` is q and the slope of the score's
    ramp, which is infinite for a quantile.
    """
    for i in range(rows.shape[1]):
        found[0, i], found[1, i], found[2, i] = _better(
            _best_on_side(rows[0, i], rows[1, i], rows[2, i], -1.0, line, weight, loss),
            _best_on_side(rows[0, i], rows[1, i], rows[3, i], 1.0, line, weight, loss),
        )


@kernel(fastmath=REORDER_SUMS)
def _best_sums(first: Floats, second: Floats, weights: Floats) -> tuple[float, float, float]:
    """Σ w·score, Σ w·score·x and Σ w·|λ·score|, taking the better of two choices in each row."""
    total = moment = size = 0.0
    for i in range(len(weights)):
        value, x, score = _better(
            (first[0, i], first[1, i], first[2, i]), (second[0, i], second[1, i], second[2, i])
        )
        total += weights[i] * score
        moment += weights[i] * score * x
        size += weights[i] * abs(value)
    return total, moment, size


@kernel
def _best_cut(arrays: Arrays, place: Place, t: float) -> Cut:
    """For λ = v − t·u, with the push that helps most."""
    rows, weights, found, pushes = arrays
    u, v, loss, level, start, stop = place
    last = int(start != stop)
    for end in range(last + 1):
        p = stop if end else start
        line = level * v[0] + p * u[0], level * v[1] + p * u[1]
        _best_rows(rows, line, (v[0] - t * u[0], v[1] - t * u[1]), loss, found[end])
    total, moment, size = _best_sums(found[0], found[last], weights)
    most = 0
    for k in range(len(pushes)):
        most = (
            k if pushes[k, 1] - t * pushes[k, 0] > pushes[most, 1] - t * pushes[most, 0] else most
        )
    balance, pull = u[0] * total + u[1] * moment, v[0] * total + v[1] * moment
    return t, balance + pushes[most, 0], pull + pushes[most, 1], 1e-12 * size


@kernel
def least_cuts(arrays: Arrays, place: Place, t: float, looseness: float) -> tuple[float, Cut, Cut]:
    """The least pull − t·balance found, a cut on the other side of the best t, and its own cut.

    The value is convex in t, and falls by the balance. It is left uncertain by `looseness` times
    its size; at 1, only its sign is wanted, and above 1 only this t is tried. The last cut's
    choices are left in their room.
    """
    first = second = best = (t, 0.0, 0.0, 0.0)
    least, step = np.inf, 0.0
    for tried in range(_MOST_CUTS + 1):
        cut = _best_cut(arrays, place, t)
        if tried == 0:
            first = second = best = cut
            step = (0.03 if cut[1] > 0 else -0.03) * (1 + abs(t))
        elif first[1] * second[1] > 0:
            first, second = second, cut
        else:
            first, second = (cut, second) if cut[1] * first[1] > 0 else (first, cut)
        value = cut[2] - t * cut[1] + cut[3]
        if value < least:
            least, best = value, cut
        if looseness > 1 or (looseness == 1 and least < 0) or first[1] * second[1] == 0:
            break
        if first[1] * second[1] > 0:
            if abs(second[0]) >= _GREATEST_T:
                break
            t, step = second[0] + step, 6 * step
        else:
            t = (first[2] - second[2]) / (first[1] - second[1])
            if least - (first[2] - t * first[1]) <= looseness * abs(least) + 3 * best[3]:
                break
    return least, first if first[1] * best[1] < 0 else second, best
