"""Outer bounds for a convex M-estimator with interval x, and x values that come close to them.

If some data have a fit beyond a level, then for some p their scores have balance 0 and pull ≥ 0
(see `sweep`), so that pull − t·balance ≥ 0 for every t. The greatest value of that over the boxes
is found row by row (see `separation`). Where it is negative for some t, p is ruled out. A score is
monotone in p, so a row's greatest term over a stretch of p lies at one end of the stretch, and a
few stretches cover every p.
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.intervals.convex.problem import Levers, Problem
from slopewise.intervals.convex.roots import find_root
from slopewise.intervals.convex.separation import Line, best_rows, best_sums

# An open end of x, the last p, and a level that is as good as infinite, in standard units.
_FAR_X, _FAR_P, _FAR_LEVEL = 1e30, 1e100, 1e6
_GREATEST_T, _MOST_CUTS, _MOST_CLIMBS, _MOST_ATTEMPTS = 1e6, 30, 6, 40
# Rows times stretches that one attempt at a proof may take, within these numbers of stretches.
_WORK, _FEWEST_STRETCHES, _MOST_STRETCHES = 2_000_000, 40, 400


class _Cut(NamedTuple):
    """The sums of the data that are best for one t."""

    t: float
    balance: float
    pull: float
    rounding: float

    @property
    def value(self) -> float:
        return self.pull - self.t * self.balance + self.rounding


class Relaxation:
    """What rows could do if each could be spread over its box.

    Of the rows of `pushes`, that which helps most is added to the balance and the pull.
    """

    def __init__(self, problem: Problem, levers: Levers, pushes: Floats | None = None) -> None:
        # Measured from where u is 0, a line keeps its height there however steep it is.
        origin = levers.u_root if abs(levers.u_root) < 1e3 else 0.0
        u, v = levers.at(np.array([origin]))
        self._u, self._v = (u.item(), float(levers.u_slope)), (v.item(), float(levers.v_slope))
        self._rows = np.array(problem[:4])
        self._rows[:2] = np.clip(self._rows[:2] - origin, -_FAR_X, _FAR_X)
        self._origin, self._weights = origin, problem.weights
        self._pushes = [(0.0, 0.0)] if pushes is None else pushes.tolist()
        q, corner = problem.loss
        self._loss = float(q), 0.5 / corner if corner else np.inf
        self._found, self._t = np.empty((2, 3, problem.n)), 0.0
        self._stretches = int(np.clip(_WORK // problem.n, _FEWEST_STRETCHES, _MOST_STRETCHES))

    def climb(self, level: float, p: float, reach: float, share: float) -> tuple[float, float]:
        """A local maximum of the level, and its p, to within `share` of the distance climbed.

        `reach` is a guess at that distance.
        """
        from scipy.optimize import minimize_scalar

        start, span = level, reach
        for _ in range(_MOST_CLIMBS):
            gain = self.highest(level, p, span, share * reach) - level
            level += gain
            reach = max(reach / 4, level - start)
            if level == np.inf or (level > start + gain and gain <= share * reach):
                break
            span = max(gain / 4, share * reach)
            best = minimize_scalar(
                lambda p, level=level: -self.pull(level, p),
                bounds=(p - reach, p + reach),
                options={"xatol": np.sqrt(share) * reach / 2},
            )
            if -best.fun <= self.pull(level, p):
                break
            p = best.x
        return level, p

    def highest(self, level: float, p: float, step: float, width: float) -> float:
        """The level near this one at which p stops being possible; `level` if it is lower."""
        reached = [level]

        def pull(at: float) -> float:
            value = self.pull(at, p) if at > level else max(self.pull(level, p), 0.0)
            reached.append(at if value >= 0 else level)
            return value

        return (
            max(reached)
            if find_root(pull, level, step, max(width / np.hypot(1, level), 1e-14))
            else np.inf
        )

    def pull(self, level: float, p: float) -> float:
        """The greatest pull with balance 0. It is negative if p is impossible."""
        return min(cut.value for cut in self._cuts(level, p, p, 0.02))

    def obstacle(self, level: float, p: float, step: float) -> float | None:
        """None if every p is ruled out. Otherwise one that is not, working outward from `p`."""
        t, left = self._t, self._stretches
        for way in (-1, 1):
            here, stride, self._t, failed = p, way * step, t, False
            while way * here < _FAR_P:
                if (left := left - 1) < 0:
                    return here
                there = (
                    here + stride
                    if abs(stride) < 1e6 * (1 + abs(level)) or failed
                    else way * _FAR_P
                )
                if min(cut.value for cut in self._cuts(level, here, there, 1.0)) < 0:
                    here, stride, failed = there, stride * (1.2 if failed else 2.5), False
                elif failed and self.pull(level, here + stride) >= 0:
                    return here + stride
                else:
                    stride, failed = stride / 2, True
        return None

    def x(self, level: float, p: float) -> Floats:
        """Values of x that nearly reach this line: a mixture of the best on each side of t."""
        first, second = self._cuts(level, p, p, 0.0)
        sides = []
        for cut in (first, second):
            self._cut(level, p, p, cut.t)
            sides.append(self._found[0].copy())
        u = [self._u[0] + self._u[1] * side[1] for side in sides]
        change = np.cumsum(self._weights * (sides[1][2] * u[1] - sides[0][2] * u[0]))
        switched = np.arange(len(change)) <= np.abs(first.balance + change).argmin()
        return np.where(switched, sides[1][1], sides[0][1]) + self._origin

    def _cuts(self, level: float, start: float, stop: float, looseness: float) -> tuple[_Cut, _Cut]:
        """The cuts on each side of the best t. The value is convex in t, and falls by the balance.

        They leave it uncertain by `looseness` times its size; at 1, only its sign is wanted.
        """
        first = second = best = self._cut(level, start, stop, self._t)
        step = np.sign(first.balance) * 0.03 * (1 + abs(first.t))
        for _ in range(_MOST_CUTS):
            if (looseness == 1 and best.value < 0) or not first.balance * second.balance:
                break
            if first.balance * second.balance > 0:
                if abs(second.t) >= _GREATEST_T:
                    break
                first, second = second, self._cut(level, start, stop, second.t + step)
                step *= 6
            else:
                t = (first.pull - second.pull) / (first.balance - second.balance)
                least = first.pull - t * first.balance
                if best.value - least <= looseness * abs(best.value) + 3 * best.rounding:
                    break
                cut = self._cut(level, start, stop, t)
                first, second = (cut, second) if cut.balance * first.balance > 0 else (first, cut)
            best = min(best, first, second, key=lambda cut: cut.value)
        self._t = float(np.clip(best.t, -10, 10))
        return first if first.balance * best.balance < 0 else second, best

    def _cut(self, level: float, start: float, stop: float, t: float) -> _Cut:
        weight = self._line(1.0, -t)
        for p, found in zip({start, stop}, self._found, strict=False):
            best_rows(self._rows, self._line(level, p), weight, self._loss, found)
        total, moment, size = best_sums(
            self._found[0], self._found[int(start != stop)], self._weights
        )
        balance, pull = (lever[0] * total + lever[1] * moment for lever in (self._u, self._v))
        push = max(self._pushes, key=lambda push: push[1] - t * push[0])
        return _Cut(t, balance + push[0], pull + push[1], 1e-12 * size)

    def _line(self, level: float, p: float) -> Line:
        (u0, u1), (v0, v1) = self._u, self._v
        return float(level * v0 + p * u0), float(level * v1 + p * u1)


def certified(
    relaxation: Relaxation, level: float, p: float, reach: float, share: float
) -> tuple[float, list[tuple[float, float]]]:
    """A proved bound, which may be infinite, and the peaks (level, p) met on the way, in order.

    (`level`, `p`) is attainable. The bound starts `share` of the distance climbed above the first
    peak. It moves up while proofs fail, and then back by halves.
    """
    start, peaks = level, [relaxation.climb(level, p, reach, share / 4)]
    failed, proved, margin = peaks[0][0], np.inf, 0.0
    for attempt in range(_MOST_ATTEMPTS):
        if failed == np.inf:
            break
        if attempt == 3 and proved == np.inf:
            # Rather than creep upward, see whether any level can be proved.
            far = _FAR_LEVEL * (1 + abs(failed))
            if relaxation.obstacle(far, 0.0, far) is not None:
                break
            proved = far
        wanted = share * (failed - start) + 1e-11 * (1 + abs(failed))
        if proved - failed <= 2 * wanted:
            break
        margin = max(wanted, margin * (3 if margin < 1 + abs(failed) else 1e3))
        level = min(failed + margin, (failed + proved) / 2)
        obstacle = relaxation.obstacle(level, peaks[-1][1], level - peaks[-1][0])
        if obstacle is None:
            proved = level
        elif relaxation.pull(level, obstacle) >= 0:
            peaks.append(relaxation.climb(level, obstacle, level - start, share / 4))
            failed, margin = peaks[-1][0], margin / 2
        else:
            failed = level
    return proved, peaks
