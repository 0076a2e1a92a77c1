"""Outer bounds for a convex M-estimator with interval x, and x values that come close to them.

If some data have a fit beyond a level, then for some p their scores have balance 0 and pull ≥ 0
(see `sweep`), so that pull − t·balance ≥ 0 for every t. The greatest value of that over the boxes
is found row by row (see `separation`). Where it is negative for some t, p is ruled out. A score is
monotone in p, so a row's greatest term over a stretch of p lies at one end of the stretch, and a
few stretches cover every p.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.intervals.convex.problem import Levers, Problem
from slopewise.intervals.convex.roots import find_root
from slopewise.intervals.convex.separation import Cut, Place, least_cuts
from slopewise.numerics.jit import always_compiled

# An open end of x, the last p, and a level that is as good as infinite, in standard units.
_FAR_X, _FAR_P, _FAR_LEVEL = 1e30, 1e100, 1e6
_MOST_CLIMBS, _MOST_ATTEMPTS = 6, 40
# Rows times stretches that one attempt at a proof may take, within these numbers of stretches.
_WORK, _FEWEST_STRETCHES, _MOST_STRETCHES = 2_000_000, 40, 400


class Relaxation:
    """What rows could do if each could be spread over its box.

    Of the rows of `pushes`, that which helps most is added to the balance and the pull.
    """

    def __init__(self, problem: Problem, levers: Levers, pushes: Floats | None = None) -> None:
        # Measured from where u is 0, a line keeps its height there however steep it is.
        origin = levers.u_root if abs(levers.u_root) < 1e3 else 0.0
        u, v = levers.at(np.array([origin]))
        self._u, self._v = (u.item(), float(levers.u_slope)), (v.item(), float(levers.v_slope))
        rows, self._origin, self._weights = np.array(problem[:4]), origin, problem.weights
        rows[:2] = np.clip(rows[:2] - origin, -_FAR_X, _FAR_X)
        q, corner = problem.loss
        self._loss = float(q), 0.5 / corner if corner else np.inf
        self._found, self._t = np.empty((2, 3, problem.n)), 0.0
        pushes = np.zeros((1, 2)) if pushes is None else pushes
        self._arrays = rows, problem.weights, self._found, pushes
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

        width = width / np.hypot(1, level)
        return max(reached) if find_root(pull, level, step, width) else np.inf

    def pull(self, level: float, p: float) -> float:
        """The greatest pull with balance 0. It is negative if p is impossible."""
        return self._cuts(level, p, p, 0.02)[0]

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
                if self._cuts(level, here, there, 1.0)[0] < 0:
                    here, stride, failed = there, stride * (1.2 if failed else 2.5), False
                elif failed and self.pull(level, here + stride) >= 0:
                    return here + stride
                else:
                    stride, failed = stride / 2, True
        return None

    @always_compiled()
    def x(self, level: float, p: float) -> Floats:
        """Values of x that nearly reach this line: a mixture of the best on each side of t."""
        _, first, second = self._cuts(level, p, p, 0.0)
        sides = []
        for cut in (first, second):
            least_cuts(self._arrays, self._place(level, p, p), cut[0], np.inf)
            sides.append(self._found[0].copy())
        u = [self._u[0] + self._u[1] * side[1] for side in sides]
        change = np.cumsum(self._weights * (sides[1][2] * u[1] - sides[0][2] * u[0]))
        switched = np.arange(len(change)) <= np.abs(first[1] + change).argmin()
        return np.where(switched, sides[1][1], sides[0][1]) + self._origin

    def _cuts(
        self, level: float, start: float, stop: float, looseness: float
    ) -> tuple[float, Cut, Cut]:
        found = least_cuts(self._arrays, self._place(level, start, stop), self._t, looseness)
        self._t = min(max(found[2][0], -10.0), 10.0)
        return found

    def _place(self, level: float, start: float, stop: float) -> Place:
        return self._u, self._v, self._loss, float(level), float(start), float(stop)


@always_compiled()  # even a few rows take thousands of passes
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
