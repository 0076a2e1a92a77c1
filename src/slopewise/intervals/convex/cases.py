"""One sample's extremes in the user's units, for each kind of data."""

import copy
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.boxes import EPSILON, Boxes, capped, finite_span, middle
from slopewise.data.sample import Sample
from slopewise.inference.influence import Design
from slopewise.intervals.convex.certificate import Relaxation, certified
from slopewise.intervals.convex.controls import Enclosure, Rows, enclosure, outer_bound
from slopewise.intervals.convex.family import Extreme, beyond, extreme, is_bounded, shift, strongest
from slopewise.intervals.convex.loss import Loss
from slopewise.intervals.convex.problem import Levers, Problem, pooled, pooled_samples
from slopewise.intervals.convex.rates import normal_scores, rates
from slopewise.intervals.extremes import Direction
from slopewise.intervals.vertical import shared_x

# Beyond this many distinct rows a bound is smooth in the data, and a first-order margin is exact.
_SMOOTH_ROWS = 20_000
_MOST_ROWS_SEARCHED = 100_000
# The gap aimed at with interval x, as a share of a bound's distance from that for the midpoints.
_GAP, _GAP_OF_A_LIMIT = 1e-3, 0.1
# How far below a peak of the relaxation to look for a witness, in the same terms.
_RETREATS = (0.0, 2e-3, 1e-2, 5e-2)
_MOST_ASCENTS = 8
_FREE_P = 1e100


class Noise(NamedTuple):
    """Ways in which chance may move the scores' sums.

    For a line f, the mean of score·f(x) may be off by any entry of `rows` @ f(`x`).
    """

    x: Floats
    rows: Floats


class Other(NamedTuple):
    """Options that another sample might have fixed: a multiple of the corner, or rows' weights."""

    stretch: float = 1.0
    weights: Floats | None = None


class Case(ABC):
    """One sample of a batch, with its weights and its loss."""

    def __init__(self, sample: Sample, row: int, weights: Floats, loss: Loss) -> None:
        self._sample, self._row, self._weights, self._loss = sample, row, weights, loss
        self._boxes = Boxes.of(sample).take(row)

    @abstractmethod
    def bound(self, direction: Direction) -> float:
        """An upper bound on the direction's combination of coefficients."""

    @abstractmethod
    def data(self, direction: Direction) -> tuple[Floats, Floats] | None:
        """The x and y of a witness. None if the maximum is known to be infinite."""

    @abstractmethod
    def residuals(self, direction: Direction) -> tuple[Floats, Floats] | None:
        """The witness's x, and its residuals."""

    @abstractmethod
    def shift(
        self, direction: Direction, margin: float, other: Other, noise: Noise | None
    ) -> float:
        """How far the bound rises under other options and the first of any noise, to a small share
        of `margin`."""

    @property
    def is_smooth(self) -> bool:
        """Whether `widened` has nothing to add to a first-order margin."""
        return True

    def is_bounded(self, direction: Direction) -> bool:
        """Whether `bound` is finite."""
        return self.bound(direction) < np.inf

    def widened(self, direction: Direction, margin: float, noise: Noise) -> float:
        """The highest line that a score test with this noise allows, about `margin` beyond."""
        return self.bound(direction) + margin

    def rival(self, direction: Direction, margin: float) -> Floats | None:
        """The residuals of the data that pull hardest on a line `margin` beyond the witness's."""
        return None

    def falls(self, x: Floats, residuals: Floats) -> Floats:
        """See `rates`."""
        precise = self._boxes.precise_x
        scores = self._sample.shared(_scores_of_x)[self._row] if precise else normal_scores(x)
        return rates(scores, residuals, max(self._loss.corner, self._least_reach))

    @cached_property
    def _least_reach(self) -> float:
        lower, upper = (end[:: 1 + self._boxes.n // 1000] for end in self._boxes[2:])
        widths = np.nan_to_num(upper - lower, posinf=0)
        least = max(np.median(widths) / 4, 1e-9 * np.median(np.abs(middle(lower, upper))))
        return max(least or 1e-15 * finite_span(lower, upper), 1e-300)


class PreciseX(Case):
    """Exact, by the family of extreme data."""

    def __init__(self, sample: Sample, row: int, weights: Floats, loss: Loss) -> None:
        super().__init__(sample, row, weights, loss)
        if weights.all():
            found = sample.shared(pooled_samples)[row]
        else:
            found = pooled(self._boxes, np.flatnonzero(weights), sample.intercept)
        self._units, ends, self._places = found
        self._problem = Problem(*ends, self._shares(weights), loss.in_units_of(self._units.y_scale))
        self._found: dict[Levers, Extreme | None] = {}

    def bound(self, direction: Direction) -> float:
        if not any(direction[1 - self._sample.intercept :]):
            return 0.0
        found = self._extreme(direction)
        return np.inf if found is None else self._value(direction, found.level)

    def data(self, direction: Direction) -> tuple[Floats, Floats] | None:
        if (found := self._witness(direction)) is None:
            return None
        case, problem, line = found
        standard = case._finite(problem, direction, line)[1], problem.y_lower, problem.y_upper
        return case._x(problem), case._in_units(standard, self._boxes[2:], *self._units[2:])

    def residuals(self, direction: Direction) -> tuple[Floats, Floats] | None:
        if (found := self._witness(direction)) is None:
            return None
        case, problem, line = found
        return case._x(problem), case._from_line(problem, direction, line)

    def is_bounded(self, direction: Direction) -> bool:
        if (levers := self._levers(direction)[0]) in self._found or not self._sample.intercept:
            return super().is_bounded(direction)
        return is_bounded(self._problem, levers)

    def widened(self, direction: Direction, margin: float, noise: Noise) -> float:
        if (found := self._extreme(direction)) is None:
            return np.inf
        levers, unit = self._levers(direction)
        sums = self._pushes(direction, noise)
        return self._value(
            direction, beyond(self._problem, levers, sums, found.level, margin / unit + 1e-12)
        )

    def rival(self, direction: Direction, margin: float) -> Floats | None:
        if (found := self._witness(direction)) is None:
            return None
        (case, problem, line), (levers, unit) = found, self._levers(direction)
        line = strongest(problem, levers, line.level + margin / unit)
        return None if abs(line.p) > _FREE_P else case._from_line(problem, direction, line)

    def shift(
        self, direction: Direction, margin: float, other: Other, noise: Noise | None
    ) -> float:
        if (found := self._witness(direction)) is None:
            return 0.0
        (case, problem, line), (levers, unit) = found, self._levers(direction)
        changed = problem._replace(loss=problem.loss.in_units_of(1 / other.stretch))
        if other.weights is not None:
            changed = changed._replace(weights=case._shares(other.weights))
        push = np.zeros(2) if noise is None else self._pushes(direction, noise)[0]
        return unit * shift(problem, changed, levers, push, line.level, margin / unit + 1e-12)

    @property
    def is_smooth(self) -> bool:
        return self._problem.n > _SMOOTH_ROWS

    def _witness(self, direction: Direction) -> "_Witness | None":
        found = self._extreme(direction) if any(direction[1 - self._sample.intercept :]) else None
        return found and _Witness(self, self._problem, found)

    def _shares(self, weights: Floats) -> Floats:
        totals = np.bincount(self._places + 1, weights)[1:]
        return totals / totals.sum()

    def _x(self, problem: Problem) -> Floats:
        return self._boxes.x_lower

    def _extreme(self, direction: Direction) -> Extreme | None:
        if (levers := self._levers(direction)[0]) not in self._found:
            self._found[levers] = extreme(self._problem, levers)
        return self._found[levers]

    def _levers(self, direction: Direction) -> tuple[Levers, float]:
        return self._units.levers(direction[0], direction[1], self._sample.intercept)

    def _pushes(self, direction: Direction, noise: Noise) -> Floats:
        """Rows of what the noise adds to the balance and the pull."""
        standard = (noise.x - self._units.x_centre) / self._units.x_scale
        return noise.rows @ np.transpose(self._levers(direction)[0].at(standard))

    def _value(self, direction: Direction, level: float) -> float:
        """In the user's units and rounded outward, unless it is 0 but for rounding."""
        base, unit = direction[0] * self._units.y_centre, self._levers(direction)[1]
        rounding = unit * (1e-13 * (1 + abs(level)) + 5e-11 * self._problem.loss.corner)
        rounding += 4 * EPSILON * abs(base)
        value = base + unit * level
        return 0.0 if abs(value) < rounding / 4 else value + rounding

    def _finite(
        self, problem: Problem, direction: Direction, line: Extreme
    ) -> tuple[Extreme, Floats]:
        """The line and its data, with a value clear of it for an open end."""
        levers = self._levers(direction)[0]
        if abs(line.p) > _FREE_P:  # the line can turn without limit, so the ends must stop it
            ends = capped(problem.y_lower, problem.y_upper, 1e3 * (1 + abs(line.level)))
            problem = problem._replace(y_lower=ends[0], y_upper=ends[1])
            line = extreme(problem, levers) or line
        if np.isinf(y := line.y(problem)).any():
            u, v = levers.at(problem.x_lower)
            clear = line.level * v + line.p * u + np.sign(y) * (1 + 2 * problem.loss.corner)
            y = np.where(np.isinf(y), np.clip(clear, problem.y_lower, problem.y_upper), y)
        return line, y

    def _from_line(self, problem: Problem, direction: Direction, line: Extreme) -> Floats:
        """Each row's residual, in the user's units."""
        line, y = self._finite(problem, direction, line)
        u, v = self._levers(direction)[0].at(problem.x_lower)
        fitted, corner = line.level * v + line.p * u, problem.loss.corner
        if corner:  # where both ends have the same score, only rounding has chosen between them
            same = (problem.y_lower - fitted > corner) | (fitted - problem.y_upper > corner)
            y = np.where(same, middle(problem.y_lower, problem.y_upper), y)
        return (self._units.y_scale * (y - fitted))[self._places]

    def _in_units(
        self, standard: tuple[Floats, ...], ends: tuple[Floats, ...], centre: float, scale: float
    ) -> Floats:
        """Values between their standard ends as the user's, exact at the ends."""
        values = standard[0]
        # A row without weight has the place −1, and any value will do for it.
        at_lower, at_upper = (np.append(values == end, False)[self._places] for end in standard[1:])
        found, between = np.where(at_upper, *ends[::-1]), np.flatnonzero(~(at_lower | at_upper))
        inside = centre + scale * values[self._places[between]]
        found[between] = np.clip(inside, ends[0][between], ends[1][between])
        return found


class _Witness(NamedTuple):
    """Rows with precise x and their extreme, with the case whose rows they are."""

    case: PreciseX
    problem: Problem
    line: Extreme


class _Certified(NamedTuple):
    level: float
    start: Extreme
    peaks: list[tuple[float, float]]


class IntervalX(PreciseX):
    """Outer, by the certificate. A witness takes its x from that, and then the best y for them."""

    def __init__(self, sample: Sample, row: int, weights: Floats, loss: Loss) -> None:
        super().__init__(sample, row, weights, loss)
        self._certified: dict[Levers, _Certified | None] = {}
        self._witnesses: dict[Levers, _Witness | None] = {}
        widths = np.nan_to_num(self._problem.x_upper - self._problem.x_lower, posinf=1)
        self._reach = self._problem.weights @ widths + 1e-9
        self._x_middle = middle(*self._problem[:2])

    def bound(self, direction: Direction) -> float:
        if not any(direction[1 - self._sample.intercept :]):
            return 0.0
        found = self._certificate(direction)
        return np.inf if found is None else self._value(direction, found.level)

    def _witness(self, direction: Direction) -> _Witness | None:
        if not any(direction[1 - self._sample.intercept :]):
            return None
        if (levers := self._levers(direction)[0]) not in self._witnesses:
            found = self._certificate(direction)
            self._witnesses[levers] = found and (self._row_by_row or self)._near(levers, found)
        return self._witnesses[levers]

    def _x(self, problem: Problem) -> Floats:
        standard = problem.x_lower, *self._problem[:2]
        return self._in_units(standard, self._boxes[:2], *self._units[:2])

    @cached_property
    def _row_by_row(self) -> "IntervalX | None":
        """This case with equal rows apart again, since a witness may send them different ways."""
        rows = np.flatnonzero(self._places >= 0)
        if len(rows) == self._problem.n or len(rows) > _MOST_ROWS_SEARCHED:
            return None
        rows, apart = rows[self._places[rows].argsort()], copy.copy(self)
        places, shares = self._places[rows], self._weights[rows] / self._weights.sum()
        apart._problem = self._problem.at(places)._replace(weights=shares)
        apart._x_middle, apart._places = self._x_middle[places], self._places.copy()
        apart._places[rows] = np.arange(len(rows))
        return apart

    def _near(self, levers: Levers, found: _Certified) -> _Witness:
        best, problem = found.start, self._at(self._x_middle)
        if len(best.raised) < problem.n:
            best = extreme(problem, levers) or best
        relaxation, climbed = Relaxation(self._problem, levers), found.level - found.start.level
        ends = capped(*self._problem[:2], 1e6)
        start = np.array([found.start.level, np.clip(found.start.p, -1e6, 1e6)])
        tries = [
            peak + retreat * (start - peak) * along
            for peak in (found.peaks[:-3:-1] if climbed < np.inf else ())
            for retreat in _RETREATS
            for along in ((1, 0), (1, 1))[: 1 + bool(retreat)]
        ]
        for level, p in tries:
            if found.level - best.level <= 3 * _gap(self._problem) * climbed:
                break
            tried = self._at(np.clip(relaxation.x(level, p), *ends))
            other = extreme(tried, levers) if np.ptp(tried.x_lower) else None
            if other and other.level > best.level:
                best, problem = other, tried
        return _Witness(self, problem, best)

    def is_bounded(self, direction: Direction) -> bool:
        return self.bound(direction) < np.inf

    def widened(self, direction: Direction, margin: float, noise: Noise) -> float:
        if (found := self._certificate(direction)) is None:
            return np.inf
        level = self._pushed_level(self._problem, direction, margin, noise, found)
        return self._value(direction, max(level, found.level))

    def shift(
        self, direction: Direction, margin: float, other: Other, noise: Noise | None
    ) -> float:
        """Other weights call for other x too, so the witness's would understate it."""
        if (
            other.weights is None
            or noise is None
            or (found := self._certificate(direction)) is None
        ):
            return super().shift(direction, margin, other, noise)
        changed = self._problem._replace(weights=self._shares(other.weights))
        level = self._pushed_level(changed, direction, margin, noise, found)
        return self._levers(direction)[1] * (level - found.level)

    def _pushed_level(
        self, problem: Problem, direction: Direction, margin: float, noise: Noise, found: _Certified
    ) -> float:
        levers, unit = self._levers(direction)
        relaxation = Relaxation(problem, levers, self._pushes(direction, noise))
        # A quantile's pull is jagged, so a climb alone would stop short.
        return certified(relaxation, *found.peaks[-1], margin / unit + 1e-12, _GAP_OF_A_LIMIT)[0]

    def _certificate(self, direction: Direction) -> _Certified | None:
        if (levers := self._levers(direction)[0]) not in self._certified:
            shared = shared_x(self._boxes)
            vertical = shared and shared[0] < shared[1] and self._sample.intercept
            start = None if vertical else extreme(self._at(self._x_middle), levers)
            self._certified[levers] = None
            if start is not None:
                relaxation, p = Relaxation(self._problem, levers), np.clip(start.p, -1e6, 1e6)
                reach = self._reach * (1 + abs(start.level) + abs(p)) / 2
                level, peaks = certified(relaxation, start.level, p, reach, _gap(self._problem))
                self._certified[levers] = _Certified(level, start, peaks)
        return self._certified[levers]

    def _at(self, x: Floats) -> Problem:
        return self._problem._replace(x_lower=x, x_upper=x)


class WithControls(Case):
    """Outer, by an enclosure or by duality. A witness comes from a local search."""

    def __init__(self, sample: Sample, row: int, weights: Floats, loss: Loss) -> None:
        super().__init__(sample, row, weights, loss)
        middles, shares = self._boxes.y_middle, weights / weights.sum()
        self._one = replace(sample.take([row]), y=middles[None], y_upper=None, weights=shares[None])
        design = Design.of(self._one, self._one.x)
        self._to_user, self._fit = design.to_user[0], self._fit_of(middles)
        self._fitted = self._fit[1 - sample.intercept :] @ self._one.regressors()[0]
        residuals = np.abs(middles - self._fitted)
        self._scale = np.median(residuals) + self._least_reach
        ends = ((end - self._fitted) / self._scale for end in self._boxes[2:])
        self._rows = Rows(design.u[0], *ends, shares, loss.in_units_of(self._scale))  # type: ignore[call-arg]
        self._bounds: dict[Direction, float] = {}
        self._steps: dict[Direction, tuple[Bools, Floats]] = {}

    def bound(self, direction: Direction) -> float:
        if direction not in self._bounds:
            contrast, beyond = direction @ self._to_user, 0.0
            if contrast.any():
                size = np.abs(contrast).max()
                beyond = outer_bound(self._rows, contrast / size, self._ascent(direction)[1])
                if self._enclosure:
                    beyond = min(beyond, self._enclosure.bound(contrast / size))
                beyond *= size * self._scale
            rounding = 1e-13 * (np.abs(direction) @ np.abs(self._fit))
            self._bounds[direction] = direction @ self._fit + beyond + rounding
        return self._bounds[direction]

    def data(self, direction: Direction) -> tuple[Floats, Floats] | None:
        return self._boxes.x_lower, self._pushed(self._ascent(direction)[0])

    def residuals(self, direction: Direction) -> tuple[Floats, Floats] | None:
        raised, step = self._ascent(direction)
        fitted = self._fitted + self._scale * step @ self._rows.basis
        return self._boxes.x_lower, self._pushed(raised) - fitted

    def shift(
        self, direction: Direction, margin: float, other: Other, noise: Noise | None
    ) -> float:
        y = self._pushed(self._ascent(direction)[0])
        weights = self._one.weights if other.weights is None else other.weights[None]
        changed = replace(self._one, y=y[None], weights=weights)
        fit = self._loss.fits(changed, other.stretch * self._loss.corner)[0]
        return float(direction @ (fit - self._fit_of(y)))

    @cached_property
    def _enclosure(self) -> Enclosure | None:
        return enclosure(self._rows)

    def _ascent(self, direction: Direction) -> tuple[Bools, Floats]:
        """The rows that the best data found raise, and their fit's step from the midpoints'."""
        if direction not in self._steps:
            basis, contrast = self._rows.basis, direction @ self._to_user
            best: tuple[Any, Bools, Floats] = -np.inf, contrast @ basis > 0, 0 * contrast
            falls, last = np.ones(1), None
            for _ in range(_MOST_ASCENTS if self._boxes.n < _MOST_ROWS_SEARCHED else 2):
                curvature = basis * (self._rows.weights * falls) @ basis.T
                raised = np.linalg.solve(curvature, contrast) @ basis > 0
                if np.array_equal(raised, last):  # type: ignore[arg-type]
                    break
                y, last = self._pushed(raised), raised
                fit = self._fit_of(y)
                moves = (fit - self._fit)[-len(basis) :] @ self._one.regressors()[0]
                if not np.isfinite(moves).all():
                    break
                if direction @ fit > best[0]:
                    best = (
                        direction @ fit,
                        raised,
                        basis @ (self._rows.weights * moves) / self._scale,
                    )
                falls = self.falls(self._boxes.x_lower, y - self._fitted - moves) * self._scale
            self._steps[direction] = best[1:]
        return self._steps[direction]

    def _pushed(self, raised: Bools) -> Floats:
        lower, upper = capped(*self._boxes[2:], 10)
        return np.where(raised, upper, lower)

    def _fit_of(self, y: Floats) -> Floats:
        return self._loss.fits(replace(self._one, y=y[None]), self._loss.corner)[0]


def _scores_of_x(sample: Sample) -> list[Floats]:
    return list(map(normal_scores, sample.x))


def _gap(problem: Problem) -> float:
    """A proof takes passes over all the rows, so with very many it settles for less."""
    return _GAP * max(1, problem.n / 50_000)
