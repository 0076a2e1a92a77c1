"""The greatest pull that data in the intervals can exert on a line held at a given level.

Write the fitted value of a row as level·v + p·u, where `level` is the combination of coefficients
to be bounded and p is the other one. Some data have a fit beyond the level exactly when scores
exist, each within the range that its interval allows, with Σ score·u = 0 (the balance) and
Σ score·v ≥ 0 (the pull). For a given p the greatest pull comes from raising rows, in falling order
of v/u, until the balance is 0. As p grows every score falls, and more rows must be raised. So one
pass through the rows and through the sorted knots of their scores visits every candidate.

Rows are an array of shape (n, 6), in that order, with the columns named below. In terms of p, an
end's score·u falls from TOP by DEPTH, within REACH of the place LOW or HIGH less level·RATIO.
"""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.numerics.jit import always_compiled, kernel

LOW, HIGH, RATIO, DEPTH, REACH, TOP = range(6)
FAR = 1e290
# An end's stage is the share of its jump that is past, or this while it is on its ramp.
_ON_RAMP = -1.0
# With fewer rows, a pass over all of them costs less than a wrong guess at a window.
_ROWS_WORTH_A_WINDOW, _THINNING = 2000, 32
# Once the extreme is known this closely, rows that stay clear of the window are summed for good.
_CLOSE = 1e-3
_MOST_ROWS_TURNED = 20_000
# Bounds and their limits take hundreds of passes, so plain Python soon loses to the compiler.
_ROWS_WORTH_COMPILING = 100


class Peak(NamedTuple):
    """The greatest pull, and where: rows up to `row` are raised, that one less its `surplus`."""

    pull: float
    p: float
    row: int
    surplus: float


class _Part(NamedTuple):
    """The rows that matter while p is in `window`, the sums of the others, and a shift of index."""

    rows: Floats
    window: tuple[float, float]
    balance: float = 0.0
    pull: float = 0.0
    skipped: int = 0


class Sweep:
    """The greatest pull at any level, which never rises with the level.

    Nor does the pull of each candidate. So one whose pull is under `floor` at a level that others
    reach is dropped, and later levels must lie between `reached` and `unreached`.
    """

    def __init__(self, rows: Floats, balance: float, floor: float) -> None:
        self._whole = self._part = _Part(rows, (-FAR, FAR))
        self._balance, self._floor = balance, floor
        size = 4 * len(rows) + 1
        self._places, self._knots = np.empty(size), np.empty(size, np.int32)
        self._stages, self._entered = np.empty(2 * len(rows)), np.empty(len(rows) + 1)
        self._live, self._window, self._drift = (0, len(rows) - 1), (-FAR, FAR), 0.5
        self.reached, self.unreached = -np.inf, np.inf
        self._may_settle = not rows[:, REACH].any()

    def peak(self, level: float, pull: float) -> Peak:
        """`pull` is that of the rows that p does not affect."""
        rows = self._whole.rows
        if self.reached == -np.inf and len(rows) > 2 * _ROWS_WORTH_A_WINDOW * _THINNING:
            rough = Sweep(rows[_THINNING // 2 :: _THINNING].copy(), 0.0, -np.inf)
            rough.peak(level, 0.0)
            self._window, margin = rough._window, 4 * np.sqrt(_THINNING / len(rows))
        else:
            margin = min(self._drift * abs(level - self.reached) + 1e-12, FAR)
        with always_compiled() if len(rows) > _ROWS_WORTH_COMPILING else nullcontext():
            while not (found := self._within(level, pull, margin)):
                margin, self._drift = 8 * margin, min(2 * self._drift, 64)
        peak, live, window = found
        if peak.pull < self._floor:
            self.unreached = level
            return peak
        self.reached = level
        if len(rows) > _ROWS_WORTH_A_WINDOW:
            self._live, self._window = live, window
            if self._may_settle and self.unreached - level < _CLOSE:
                self._part, self._may_settle = self._settled(), False
        return peak

    def next_jump(self, p: float, close: float) -> float | None:
        """For scores that only jump: a level that halves the jumps left, if that is quick to find.

        The line at `reached` and p lies on an end. Its pull jumps as it turns past other ends.
        """
        rows = self._part.rows
        if not 0 < len(rows) <= _MOST_ROWS_TURNED:
            return None
        ratios = rows[:, RATIO, None]
        gaps = rows[:, :2] - (self.reached * ratios + p)
        with np.errstate(all="ignore"):
            rises = gaps / (ratios - ratios[np.abs(gaps).argmin() // 2])
        rises = np.sort(rises[(rises > 0) & (rises < self.unreached - self.reached)])
        if not len(rises):
            return None
        rise = rises[len(rises) // 2]
        return self.reached + (rise - close / 2 if rise > 0.8 * close else 0.95 * close)

    def _within(
        self, level: float, pull: float, margin: float
    ) -> tuple[Peak, tuple[int, int], tuple[float, float]] | None:
        """The peak, the rows still live and their window; None if the margin is too small."""
        start, stop = max(self._window[0] - margin, -FAR), min(self._window[1] + margin, FAR)
        enough = self._part.window[0] <= start and stop <= self._part.window[1]
        rows, _, balance, settled_pull, skipped = self._part if enough else self._whole
        scope = level, self._live[0] - skipped, self._live[1] - skipped, start, stop
        count, sums = _gather(rows, scope, self._places, self._knots, self._stages)
        sums = sums[0] + balance + self._balance, sums[1] + settled_pull + pull, *sums[2:]
        if sums[0] < 0 and start > -FAR:
            return None
        order = self._places[:count].argsort()
        knots, work = (self._places[order], self._knots[order]), (self._stages, self._entered)
        covered, peak, first, last = _walk(rows, scope, sums, knots, work, self._floor)
        if not covered:
            return None
        window = self._entered[first], self._entered[last + 1]
        found = Peak(peak[0], peak[1], peak[2] + skipped, peak[3])
        return found, (first + skipped, last + skipped), window

    def _settled(self) -> _Part:
        """For scores that only jump, whose root takes many halvings to find."""
        rows, (first, last) = self._whole.rows, self._live
        margin = 8 * self._drift * (self.unreached - self.reached) + 1e-11
        start, stop = max(self._window[0] - margin, -FAR), min(self._window[1] + margin, FAR)
        ends, ratio = np.r_[rows[:first, HIGH], rows[first:, LOW]], rows[:, RATIO].copy()
        one, other = ends - self.reached * ratio, ends - self.unreached * ratio
        past = (one < start) & (other < start)
        near = ~past & ((one < stop) | (other < stop))
        near[first : last + 1] = True
        shares = (rows[:, TOP] - past * rows[:, DEPTH]) * ~near
        skipped = first - int(np.count_nonzero(near[:first]))
        return _Part(rows[near], (start, stop), shares.sum(), shares @ ratio, skipped)


@kernel
def fill_rows(
    rows: Floats,
    order: Ints,
    columns: tuple[Floats, Floats, Floats, Floats, Floats],
    loss: tuple[float, float],
    last_weight: float,
) -> None:
    """From u, v, the ends of y and the weights. A last row of u and v has the loss |fit| / 2."""
    u, v, lower, upper, weights = columns
    for row in range(len(order)):
        i = order[row]
        q, corner, low, high, weight = 0.5, 0.0, 0.0, 0.0, last_weight
        if i < len(weights):
            q, corner, low, high, weight = loss[0], loss[1], lower[i], upper[i], weights[i]
        low, high, top = (low, high, q) if u[i] > 0 else (high, low, 1 - q)
        rows[row, LOW], rows[row, HIGH], rows[row, RATIO] = low / u[i], high / u[i], v[i] / u[i]
        rows[row, DEPTH], rows[row, REACH] = weight * abs(u[i]), corner / abs(u[i])
        rows[row, TOP] = top * rows[row, DEPTH]


# The level, the first and last row that may be the one in between, and the range of p.
_Scope = tuple[float, int, int, float, float]
# The balance, the pull, the rates at which they fall with p, and the number of ends on their ramps.
_Sums = tuple[float, float, float, float, int]


@kernel(inline="always")
def _ramp(rows: Floats, row: int, side: int, level: float) -> tuple[float, float]:
    centre = rows[row, side] - level * rows[row, RATIO]
    return centre - rows[row, REACH], centre + rows[row, REACH]


@kernel
def _gather(
    rows: Floats, scope: _Scope, places: Floats, knots: np.ndarray, stages: Floats
) -> tuple[int, _Sums]:
    """List the knots in the window, as 4·row + 2·side + (1 at a ramp's end), and sum its start."""
    level, first, last, start, stop = scope
    count = ramps = 0
    balance = pull = rate = pull_rate = 0.0
    for row in range(len(rows)):
        counted = HIGH if row < first else LOW
        for side in range(counted, 2 if row <= last else 1):
            begin, end = _ramp(rows, row, side, level)
            places[count], knots[count] = begin, 4 * row + 2 * side
            count += (start <= begin) & (begin < stop)
            places[count], knots[count] = end, 4 * row + 2 * side + 1
            count += (start <= end) & (end < stop) & (begin < end)
            fallen = stages[2 * row + side] = 1.0 if end < start else 0.0
            if begin < start <= end:
                stages[2 * row + side], fallen = _ON_RAMP, (start - begin) / (end - begin)
                if side == counted:
                    steepness = rows[row, DEPTH] / (end - begin)
                    rate, pull_rate = rate + steepness, pull_rate + steepness * rows[row, RATIO]
                    ramps += 1
            if side == counted:
                share = rows[row, TOP] - fallen * rows[row, DEPTH]
                balance, pull = balance + share, pull + share * rows[row, RATIO]
    return count, (balance, pull, rate, pull_rate, ramps)


@kernel
def _walk(
    rows: Floats,
    scope: _Scope,
    sums: _Sums,
    knots: tuple[Floats, np.ndarray],
    work: tuple[Floats, Floats],
    floor: float,
) -> tuple[bool, tuple[float, float, int, float], int, int]:
    """Whether the window was wide enough, the peak, and the range of rows that reach `floor`."""
    level, first, last, here, stop = scope
    balance, pull, rate, pull_rate, ramps = sums
    places, names = knots
    stages, entered = work
    peak = (-np.inf, here, first, 0.0)
    # p is `here` + `ahead`, which keeps its place on a narrow ramp however far out that lies.
    row, knot, ahead, between = first - 1, 0, 0.0, 0.0
    first_live, last_live, was_live = max(last, first), last, False
    while True:
        if balance == 0 or (balance > 0 and row >= first):
            value = pull - between * balance
            if value > peak[0]:
                peak = (value, here + ahead, row, balance)
            if value >= floor or was_live:
                first_live, last_live = min(first_live, max(row, first)), row
            was_live = value >= floor
        if balance <= 0:
            row += 1
            entered[row] = here + ahead
            if row > last:
                return True, peak, first_live, last_live
            between, rise = rows[row, RATIO], 0.0
            for side in range(2):
                sign, fallen = 2 * side - 1, stages[2 * row + side]
                if fallen == _ON_RAMP:
                    begin, end = _ramp(rows, row, side, level)
                    fallen = ((here - begin) + ahead) / (end - begin)
                    steepness = sign * rows[row, DEPTH] / (end - begin)
                    rate, pull_rate = rate + steepness, pull_rate + steepness * between
                    ramps += sign
                rise -= sign * fallen
            balance += rise * rows[row, DEPTH]
            pull += rise * rows[row, DEPTH] * between
            continue
        following = places[knot] if knot < len(places) else stop
        if ramps == 0:
            rate = pull_rate = 0.0  # what rounding left would grow over a long gap
        step = (following - here) - ahead
        if rate * step > balance:
            step = balance / rate
            balance, pull, ahead = 0.0, pull - pull_rate * step, ahead + step
            continue
        balance, pull, here, ahead = balance - rate * step, pull - pull_rate * step, following, 0.0
        if knot == len(places):
            if balance == 0:
                continue
            entered[row + 1] = stop
            return stop == FAR, peak, first_live, last_live
        owner, side, closing = names[knot] >> 2, names[knot] >> 1 & 1, names[knot] & 1
        counted, depth = side == (owner <= row), rows[owner, DEPTH]
        begin, end = _ramp(rows, owner, side, level)
        left = depth * (1 - stages[2 * owner + side])
        if begin < end:
            stages[2 * owner + side] = 1.0 if closing else _ON_RAMP
            if counted:
                steepness = (1 - 2 * closing) * depth / (end - begin)
                rate, pull_rate = rate + steepness, pull_rate + steepness * rows[owner, RATIO]
                ramps += 1 - 2 * closing
        elif counted and left > balance:
            stages[2 * owner + side] += balance / depth
            balance, pull = 0.0, pull - balance * rows[owner, RATIO]
            continue
        else:
            stages[2 * owner + side] = 1.0
            if counted:
                balance, pull = balance - left, pull - left * rows[owner, RATIO]
        knot += 1
