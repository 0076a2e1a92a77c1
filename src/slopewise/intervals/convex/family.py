"""Sharp extremes of a convex M-estimator for one sample with precise x.

The extreme level is where the greatest pull (see `sweep`) changes sign. Where a fit is not unique,
the estimators take the slope nearest to zero and then the lowest line. That is the limit of adding
ε|slope| + ε²·height to the loss, so the first enters here as one more row, and the second as a
constant force.
"""

import copy
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.intervals.convex.loss import Loss
from slopewise.intervals.convex.problem import Levers, Problem
from slopewise.intervals.convex.roots import HIGHEST_LEVEL, find_root
from slopewise.intervals.convex.sweep import DEPTH, HIGH, RATIO, REACH, Peak, Sweep, fill_rows

# As shares of the sums that they disturb: above rounding, and below any real difference.
_SLOPE_FORCE, _HEIGHT_FORCE = 1e-12, 1e-14
_ROWS_WORTH_A_GUESS, _THINNING = 50_000, 32
_ROWS_SHIFTED = 4000


class Extreme(NamedTuple):
    """The level, its p, and each row's y in data that reach it. Open ends are still infinite."""

    level: float
    p: float
    y: Floats


def extreme(problem: Problem, levers: Levers, precision: float = 1e-14) -> Extreme | None:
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
            if not find_root(pushed.excess, level + close, stride, close / np.hypot(1, level)):
                return np.inf
            level = pushed.sweep.unreached
    return level


def shift(
    problem: Problem, other: Problem, levers: Levers, push: Floats, level: float, step: float
) -> float:
    """How much higher the extreme of `other` is with a push, to a small share of `step`.

    The two have the same rows, and `level` is the extreme of `problem`. Of very many rows, a few
    thousand tell as much.
    """

    def highest(family: _Family) -> float:
        found = find_root(family.excess, level, step, step / 50 / np.hypot(1, level))
        return family.sweep.unreached if found else np.inf

    if problem.n > 2 * _ROWS_SHIFTED:
        few = np.arange(0, problem.n, problem.n // _ROWS_SHIFTED)
        other, level = other.at(few), highest(_Family(problem.at(few), levers))
    return highest(_Family(other, levers).pushed(*push)) - level if level < np.inf else 0.0


def strongest(problem: Problem, levers: Levers, level: float) -> Extreme:
    """The data that pull hardest on a line at this level, though they may not reach it."""
    family = _Family(problem, levers).pushed(0.0, np.inf)
    family.excess(level)
    return Extreme(level, family.peak.p, family.y())


def is_bounded(problem: Problem, levers: Levers) -> bool:
    """Whether `extreme` would find a highest level."""
    return _Family(problem, levers).excess(HIGHEST_LEVEL) < 0


class _Family:
    """The rows as the sweep takes them, and the closest levels seen on each side of the extreme."""

    def __init__(self, problem: Problem, levers: Levers) -> None:
        self._problem, self._slack, q = problem, 0.0, problem.loss.q
        u, v = levers.at(problem.x_lower)
        slope_force = _SLOPE_FORCE * (problem.weights @ np.abs(problem.x_lower))
        height_force = _HEIGHT_FORCE * problem.weights.sum()
        self._u, self._v = u, v = np.append(u, levers.u_slope), np.append(v, levers.v_slope)
        self._ends = np.append(problem.y_lower, 0.0), np.append(problem.y_upper, 0.0)
        weights = np.append(problem.weights, 2 * slope_force)
        self._pull = float(-height_force * levers.v_height)

        self._fixed = np.flatnonzero(u == 0)
        self._fixed_weights = weights[self._fixed]
        self._slope_pull = float(slope_force * abs(v[-1]) * (u[-1] == 0))
        with np.errstate(all="ignore"):
            self._moving = np.where(u == 0, np.inf, -v / u).argsort(kind="stable")
        self._moving = self._moving[: len(u) - len(self._fixed)]
        self._rows = np.empty((len(self._moving), 6))
        columns = u, v, *self._ends, weights
        fill_rows(self._rows, self._moving, columns, (float(q), float(problem.loss.corner)))
        self._balance = float(-height_force * levers.u_height)
        self.sweep = Sweep(self._rows, self._balance, 0.0)
        self.peak = Peak(0.0, 0.0, 0, 0.0)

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
        return Extreme(self.sweep.unreached, self.peak.p, self.y())

    def excess(self, level: float) -> float:
        """The greatest pull at this level, plus the slack."""
        if level == self.sweep.reached:
            return self.peak.pull + self._slack
        peak = self.sweep.peak(level, self._pull + self._fixed_pull(level))
        if level == self.sweep.reached:
            self.peak = peak
        return peak.pull + self._slack

    def y(self) -> Floats:
        """The data of the peak."""
        raised = self._v > 0
        before = np.arange(len(self._moving)) <= self.peak.row
        raised[self._moving] = before == (self._u[self._moving] > 0)
        y = np.where(raised, self._ends[1], self._ends[0])
        if self.peak.surplus > 0:
            row, place = self._rows[self.peak.row], self._moving[self.peak.row]
            lead = np.clip(
                row[HIGH] - self.sweep.reached * row[RATIO] - self.peak.p, None, row[REACH]
            )
            lead -= 2 * row[REACH] * self.peak.surplus / row[DEPTH]
            if abs(lead) > (1 - 1e-8) * row[REACH] > 0:  # its end has the same score
                lead *= np.inf
            between = self.sweep.reached * self._v[place] + (self.peak.p + lead) * self._u[place]
            y[place] = np.clip(between, self._ends[0][place], self._ends[1][place])
        return y[:-1]

    def _next_jump(self, close: float) -> float | None:
        return self.sweep.next_jump(self.peak.p, close)

    def _fixed_pull(self, level: float) -> float:
        """That of rows at the very x where the line is held, or of all rows if it has no p."""
        level = float(level)
        if not len(self._fixed) or self._fixed[0] == self._problem.n:  # the usual cases, quickly
            return ((level < 0) - (level > 0)) * self._slope_pull
        rows, v = self._fixed, self._v[self._fixed]
        residuals = np.where(v > 0, self._ends[1][rows], self._ends[0][rows]) - level * v
        real = rows < self._problem.n
        scores = np.where(real, self._problem.loss.score(residuals), Loss(0.5, 0).score(residuals))
        return (self._fixed_weights * v) @ scores
