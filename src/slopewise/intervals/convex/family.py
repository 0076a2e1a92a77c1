"""Sharp extremes of a convex M-estimator for one sample with precise x.

The extreme level is where the greatest pull (see `sweep`) changes sign. Where a fit is not unique,
the estimators take the slope nearest to zero and then the lowest line. That is the limit of adding
ε|slope| + ε²·height to the loss, so the first enters here as one more row, and the second as a
constant force.
"""

import copy
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.intervals.convex.problem import Levers, Problem
from slopewise.intervals.convex.roots import FINEST, HIGHEST_LEVEL, find_root
from slopewise.intervals.convex.sweep import DEPTH, HIGH, RATIO, REACH, Peak, Sweep, fill_rows

# As shares of the sums that they disturb: above rounding, and below any real difference.
_SLOPE_FORCE, _HEIGHT_FORCE = 1e-12, 1e-14
_ROWS_WORTH_A_GUESS, _THINNING = 50_000, 32
_ROWS_SHIFTED = 4000


class Extreme(NamedTuple):
    """The level, its p, and data that reach it: the rows at their upper end, and any in between."""

    level: float
    p: float
    raised: Bools
    between: tuple[int, float] | None = None

    def y(self, problem: Problem) -> Floats:
        """Each row's y. Open ends are still infinite."""
        y = np.where(self.raised, problem.y_upper, problem.y_lower)
        if self.between:
            y[self.between[0]] = self.between[1]
        return y


def extreme(problem: Problem, levers: Levers, precision: float = FINEST) -> Extreme | None:
    """The highest level whose pull is at least 0, or None if there is no highest."""
    guess = 0.0, 1.0
    if problem.n > _ROWS_WORTH_A_GUESS:
        few = problem.at(np.arange(_THINNING // 2, problem.n, _THINNING))
        error = 4 * np.sqrt(_THINNING / problem.n)
        if rough := extreme(few, levers, 1e-4):
            guess = rough.level - error / 2, error
    return _Family(problem, levers).highest(*guess, precision)


def beyond(problem: Problem, levers: Levers, pushes: Floats, level: float, step: float) -> float:
    """The highest level, from `level` on, that is possible with a row of `pushes` added to balance
    and pull. The first should help most, and `step` is about how far it will."""
    family, start, close = _Family(problem, levers), level, step / 100
    for push in pushes.tolist():
        if (pushed := family.pushed(*push)).excess(level + close) >= 0:
            stride = max(step - (level - start), 0) + (level - start) / 8
            if (level := pushed.limit(level + close, stride, close)) == np.inf:
                break
    return level


def shift(
    problem: Problem, other: Problem, levers: Levers, push: Floats, level: float, step: float
) -> float:
    """How much higher the extreme of `other` is with a push, to a small share of `step`.

    The two have the same rows, and `level` is the extreme of `problem`. Of very many rows, a few
    thousand tell as much.
    """

    if problem.n > 2 * _ROWS_SHIFTED:
        few = np.arange(0, problem.n, problem.n // _ROWS_SHIFTED)
        other, level = other.at(few), _Family(problem.at(few), levers).limit(level, step, step / 50)
    if level == np.inf:
        return 0.0
    return _Family(other, levers).pushed(*push).limit(level, step, step / 50) - level


def strongest(problem: Problem, levers: Levers, level: float) -> Extreme:
    """The data that pull hardest on a line at this level, though they may not reach it."""
    family = _Family(problem, levers).pushed(0.0, np.inf)
    family.excess(level)
    return family.at_the_peak(level)


def is_bounded(problem: Problem, levers: Levers) -> bool:
    """Whether `extreme` would find a highest level."""
    return _Family(problem, levers).excess(HIGHEST_LEVEL) < 0


class _Family:
    """The rows as the sweep takes them, and the closest levels seen on each side of the extreme."""

    def __init__(self, problem: Problem, levers: Levers) -> None:
        self._problem, self._slack, q = problem, 0.0, problem.loss.q
        self._u, self._v = u, v = np.empty((2, problem.n + 1))
        u[:-1], v[:-1] = levers.at(problem.x_lower)
        u[-1], v[-1] = levers.u_slope, levers.v_slope
        slope_force = float(_SLOPE_FORCE * (problem.weights @ np.abs(problem.x_lower)))
        self._pull = float(-_HEIGHT_FORCE * levers.v_height)
        self._slope_pull = 0.0 if levers.u_slope else slope_force * abs(float(levers.v_slope))

        self._fixed = np.flatnonzero(u[:-1] == 0)
        with np.errstate(all="ignore"):
            self._moving = np.where(u == 0, np.inf, -v / u).argsort(kind="stable")
        self._moving = self._moving[: np.count_nonzero(u)]
        self._rows = np.empty((len(self._moving), 6))
        columns, loss = (u, v, *problem[2:5]), (float(q), float(problem.loss.corner))
        fill_rows(self._rows, self._moving, columns, loss, 2 * slope_force)
        self._balance = float(-_HEIGHT_FORCE * levers.u_height)
        self.sweep = Sweep(self._rows, self._balance, 0.0)
        self.peak, self._shortfall = Peak(0.0, 0.0, 0, 0.0), -np.inf

    def pushed(self, balance: float, pull: float) -> "_Family":
        """A new search of the same rows, with these added to their sums."""
        other = copy.copy(self)
        other.sweep, other._slack = Sweep(self._rows, self._balance + balance, -pull), pull
        return other

    def highest(self, start: float, step: float, precision: float) -> Extreme | None:
        """Given a level, and about how far off it may be."""
        propose = None if self._problem.loss.corner else self._next_jump
        if not find_root(self.excess, start, step, precision, propose):
            return None
        return self.at_the_peak(self.sweep.unreached)

    def limit(self, start: float, step: float, close: float) -> float:
        """The level of `highest`, found sooner: unless scores jump, between two `close` ones."""
        jumps = not self._problem.loss.corner
        width, propose = (FINEST, self._next_jump) if jumps else (close / np.hypot(1, start), None)
        if not find_root(self.excess, start, step, width, propose):
            return np.inf
        low, high, surplus = self.sweep.reached, self.sweep.unreached, self.peak.pull + self._slack
        return high if jumps else low + (high - low) * surplus / (surplus - self._shortfall)

    def excess(self, level: float) -> float:
        """The greatest pull at this level, plus the slack."""
        if level == self.sweep.reached:
            return self.peak.pull + self._slack
        peak = self.sweep.peak(level, self._pull + self._fixed_pull(float(level)))
        if level == self.sweep.reached:
            self.peak = peak
        else:
            self._shortfall = peak.pull + self._slack
        return peak.pull + self._slack

    def at_the_peak(self, level: float) -> Extreme:
        """The data of the highest level reached."""
        _, p, place, surplus = self.peak
        raised, before = self._v > 0, np.arange(len(self._moving)) <= place
        raised[self._moving] = before == (self._u[self._moving] > 0)
        if surplus <= 0 or (i := self._moving[place]) == self._problem.n:
            return Extreme(level, p, raised[:-1])
        row = self._rows[place]
        lead = min(row[HIGH] - self.sweep.reached * row[RATIO] - p, row[REACH])
        lead -= 2 * row[REACH] * surplus / row[DEPTH]
        if abs(lead) > (1 - 1e-8) * row[REACH] > 0:  # its end has the same score
            lead *= np.inf
        y = self.sweep.reached * self._v[i] + (p + lead) * self._u[i]
        ends = self._problem.y_lower[i], self._problem.y_upper[i]
        return Extreme(level, p, raised[:-1], (i, min(max(y, ends[0]), ends[1])))

    def _next_jump(self, close: float) -> float | None:
        return self.sweep.next_jump(self.peak.p, close)

    def _fixed_pull(self, level: float) -> float:
        """That of rows at the very x where the line is held, or of all rows if it has no p."""
        pull = -self._slope_pull * ((level > 0) - (level < 0))
        if not len(rows := self._fixed):
            return pull
        problem, v = self._problem, self._v[rows]
        residuals = np.where(v > 0, problem.y_upper[rows], problem.y_lower[rows]) - level * v
        return pull + float((problem.weights[rows] * v) @ problem.loss.score(residuals))
