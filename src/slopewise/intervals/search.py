"""A seeded search for the data that maximise an estimator which is not monotone.

Two kinds of data set are extreme for robust lines: those that push every point the way its weight
points, and those that pull as many points as possible onto one line. A recipe is a kind, a line and
a weight. Recipes evolve on a subsample; on small data, subsets of points then move on their own.
Every value is a fit of the real estimator to data inside the boxes.
"""

from functools import cached_property

import numpy as np

from slopewise.arrays import Floats
from slopewise.estimators.method import Method
from slopewise.estimators.observations import sort_into_groups
from slopewise.intervals.boxes import Boxes, Direction, Witness, capped, finite_span, witness_of
from slopewise.intervals.ols_separation import best_points

_SEED = 0
_SUBSAMPLE, _BROOD = 300, 24
_RECIPE_ROUNDS, _MOST_POINT_ROUNDS, _POINT_WORK = 10, 60, 3000
_OPEN_END_SPANS = 10
# What becomes of the points that cannot reach a recipe's line; the first kind pulls none.
_PUSH_ALL, _NEAREST, _PUSH_REST, _FARTHEST = range(4)


class Search:
    """One sample and one estimator. `effort` scales the number of fits for each direction."""

    def __init__(self, method: Method, boxes: Boxes, effort: float = 1.0) -> None:
        self._method, self._given, self._effort = method, boxes, effort
        self._ends = np.array(
            [*capped(*boxes[:2], _OPEN_END_SPANS), *capped(*boxes[2:], _OPEN_END_SPANS)]
        )
        middle = np.array([boxes.x_middle, boxes.y_middle])
        self._centre = np.median(middle, axis=1, keepdims=True)
        self._scale = np.array([[finite_span(*boxes[:2])], [finite_span(*boxes[2:])]])
        self._boxes = (self._ends - self._centre.repeat(2, 0)) / self._scale.repeat(2, 0)
        self._middle = (middle - self._centre) / self._scale
        self._base = np.nan_to_num(self._standard(self._fit(self._middle[None]))[0])
        self._kept: list[tuple[Floats, Floats]] = []
        # Every (intercept, slope) met on the whole sample.
        self.fits = [np.empty((0, 2))]

    def maximise(self, direction: Direction) -> Witness | None:
        """The best data found, or None if the estimator fitted none."""
        rng = np.random.default_rng(_SEED)
        sample = self._subsample if self._given.n > _SUBSAMPLE else self
        recipe = sample._best_recipe(direction, rng)
        tried = np.concatenate([self._middle[None], self._cook(recipe[None])])
        best = max([self._best_of(tried, direction), *self._kept], key=_value_in(direction))
        rounds = int(self._effort * min(_MOST_POINT_ROUNDS, _POINT_WORK // self._given.n))
        for _ in range(0 if self._given.precise else rounds):
            tried = self._mutants(*best, direction, rng)
            best = max(self._best_of(tried, direction), best, key=_value_in(direction))
        points, fit = best
        if self._effort < 1:  # a sweep of many directions, where neighbours are good starts
            self._kept = [*self._kept[:1], best]
        x, y = self._in_units(points)
        return witness_of(x, y, *fit, direction) if np.isfinite(fit).all() else None

    @cached_property
    def _subsample(self) -> "Search":
        order = np.lexsort((self._middle[1], self._middle[0]))
        jitter = np.random.default_rng(_SEED).random(_SUBSAMPLE)
        places = ((np.arange(_SUBSAMPLE) + jitter) * len(order) / _SUBSAMPLE).astype(int)
        sample = Search(self._method, self._given.take(order[places]), self._effort)
        sample._centre, sample._scale = self._centre, self._scale
        sample._boxes = np.ascontiguousarray(self._boxes[:, order[places]])
        sample._ends, sample._middle = self._ends[:, order[places]], self._middle[:, order[places]]
        sample._base = np.nan_to_num(sample._standard(sample._fit(sample._middle[None]))[0])
        return sample

    def _best_recipe(self, direction: Direction, rng: np.random.Generator) -> Floats:
        """Kind, line relative to the midpoints' fit, and the weight's two coefficients."""
        best, greatest = np.array([_PUSH_ALL, 0, 0, *self._weight(direction)]), -np.inf
        for round_ in range(
            1 if self._given.precise else max(2, int(self._effort * _RECIPE_ROUNDS))
        ):
            recipes = self._near(best, rng, smallest=0.5 if round_ < 2 else 0.02)
            recipes[0] = best
            fits = self._fit(self._cook(recipes))
            values = np.nan_to_num(fits @ direction, nan=-np.inf)
            if values.max() >= greatest:
                best, greatest = recipes[values.argmax()], values.max()
                if (
                    best[0] == _PUSH_ALL
                    and round_ == 0
                    and np.isfinite(fits[values.argmax()]).all()
                ):
                    best[1:3] = self._standard(fits[values.argmax()]) - self._base
        return best

    def _weight(self, direction: Direction) -> Floats:
        """Least squares' weight for the direction, w₀ + w₁x."""
        x = self._middle[0]
        lever = (direction[1] - direction[0] * self._centre[0, 0]) / self._scale[0, 0]
        tilt = (lever - direction[0] * x.mean()) / (x.var() or 1.0)
        weight = np.array([direction[0] - tilt * x.mean(), tilt])
        return weight / np.abs(weight).max()

    def _near(self, recipe: Floats, rng: np.random.Generator, smallest: float) -> Floats:
        """Recipes around this one, at distances from `smallest` to twice the boxes' own reach."""
        widths = np.median(self._boxes[1::2] - self._boxes[::2], axis=1) / 2
        widths += np.minimum(self._boxes[1::2] - self._boxes[::2], 1).mean(axis=1) / 2
        spread = self._middle[0].std() or 1.0
        reach = (widths[1] + widths[0] * abs(self._base[1] + recipe[2])) / 2
        tilt = max(abs(recipe[4]), abs(recipe[3]) / spread)
        units = [0, reach, max(reach / spread, abs(recipe[2]) / 2), tilt * spread / 2, tilt / 2]
        distance = np.exp(rng.uniform(np.log(smallest), np.log(2), (_BROOD, 1)))
        recipes = recipe + distance * units * rng.normal(size=(_BROOD, 5))
        recipes[:, 0] = np.where(rng.random(_BROOD) < 0.4, recipe[0], rng.integers(4, size=_BROOD))
        return recipes

    def _cook(self, recipes: Floats) -> Floats:
        """The data of each recipe: an array of shape (recipes, 2, n)."""
        lines = recipes[:, 1:3] + self._base
        pushed = np.array(
            [
                best_points(self._boxes, *line, *each[3:])
                for line, each in zip(lines, recipes, strict=True)
            ]
        )
        kind, a, b = recipes[:, :1], lines[:, :1], lines[:, 1:]
        x_lower, x_upper, y_lower, y_upper = self._boxes
        with np.errstate(all="ignore"):
            x = np.fmax(x_lower, np.fmin((self._middle[1] - a) / b, x_upper))
        height = a + b * x
        y = np.clip(height, y_lower, y_upper)
        missed = y != height
        farthest = np.where(height > y, y_lower, y_upper)
        y = np.where(missed & (kind == _FARTHEST), farthest, y)
        pushing = (kind == _PUSH_ALL) | (missed & (kind == _PUSH_REST))
        return np.where(pushing[:, None], pushed, np.stack([x, y], axis=1))

    def _mutants(
        self, points: Floats, fit: Floats, direction: Direction, rng: np.random.Generator
    ) -> Floats:
        """Copies of the data in which a few points follow a recipe, or go anywhere in their box."""
        n = points.shape[1]
        line = np.nan_to_num(self._standard(fit)) - self._base
        recipe = np.array([_NEAREST, *line, *self._weight(direction)])
        targets = self._cook(self._near(recipe, rng, smallest=1e-3))
        share = np.clip(rng.uniform(-1, 2, (_BROOD // 3, 2, n)), 0, 1)
        targets[: _BROOD // 3] = (1 - share) * self._boxes[::2] + share * self._boxes[1::2]
        counts = n ** (rng.random((_BROOD, 1)) ** 2)
        moving = rng.permuted(np.tile(np.arange(n), (_BROOD, 1)), axis=1) < np.round(counts)
        return np.where(moving[:, None], targets, points)

    def _best_of(self, tried: Floats, direction: Direction) -> tuple[Floats, Floats]:
        fits = self._fit(tried)
        self.fits.append(fits[np.isfinite(fits).all(axis=1)])
        best = np.nan_to_num(fits @ direction, nan=-np.inf).argmax()
        return tried[best], fits[best]

    def _fit(self, points: Floats) -> Floats:
        """Rows of (intercept, slope) in the user's units; NaN where the estimator fails."""
        x, y = (np.ascontiguousarray(each) for each in self._in_units(points).swapaxes(0, 1))
        fits = np.full((len(x), 2), np.nan)
        for places, sample in sort_into_groups({"x": x, "y": y})[2]:
            solution = self._method.solve(sample, self._method.defaults)
            fits[places, 0], fits[places, 1] = solution.intercept, solution.slope
        return fits

    def _in_units(self, points: Floats) -> Floats:
        lower, upper = self._ends[::2], self._ends[1::2]
        inside = np.clip(self._centre + self._scale * points, lower, upper)
        inside = np.where(points >= self._boxes[1::2], upper, inside)
        return np.where(points <= self._boxes[::2], lower, inside)

    def _standard(self, fits: Floats) -> Floats:
        (x_centre, y_centre), (x_scale, y_scale) = self._centre[:, 0], self._scale[:, 0]
        height = fits[..., 0] + fits[..., 1] * x_centre - y_centre
        return np.stack([height, fits[..., 1] * x_scale], axis=-1) / y_scale


def _value_in(direction: Direction):  # type: ignore[no-untyped-def]
    return lambda found: np.nan_to_num(found[1] @ direction, nan=-np.inf)
