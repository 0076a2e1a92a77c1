"""Data sets inside one sample's boxes, made from recipes, and an estimator's fits to them.

Two kinds of data set are extreme for robust lines: those that push every point the way that a
linear weight points, and those that pull as many points as possible onto one line. A recipe is five
numbers: a kind, a line relative to the midpoints' fit, and the weight's two coefficients.

Points are standardised, as arrays of shape (data sets, 2, n). Fits are in the user's units.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.batches import sort_into_groups
from slopewise.data.boxes import Boxes
from slopewise.inference.method import Method
from slopewise.intervals.extremes import Direction
from slopewise.intervals.geometry.frame import Frame, in_user_units
from slopewise.intervals.least_squares.separation import best_points

# What becomes of the points that cannot reach a recipe's line; the first kind pulls none.
PUSH_ALL, NEAREST, PUSH_REST, FARTHEST = range(4)


class Space:
    """`boxes` are finite, and `middle` is a pair of rows x and y inside them."""

    def __init__(self, method: Method, boxes: Boxes, middle: Floats, frame: Frame) -> None:
        self._method, self._frame, self._ends = method, frame, np.array(boxes)
        self._centre = np.array([[frame.x_centre], [frame.y_centre]])
        self._scale = np.array([[frame.x_scale], [frame.y_scale]])
        self.boxes = (self._ends - self._centre.repeat(2, 0)) / self._scale.repeat(2, 0)
        self.middle = (middle - self._centre) / self._scale
        self.middle_fit = self.fit(self.middle[None])[0]
        self._base = np.nan_to_num(frame.standard(*self.middle_fit))

    def recipe(self, kind: int, fit: Floats, direction: Direction) -> Floats:
        """The recipe with this fit as its line, and least squares' weight for the direction."""
        line = np.nan_to_num(self._frame.standard(*fit)) - self._base
        weight = self._frame.normals(np.array([direction]))[0]
        return np.array([kind, *line, *weight / np.abs(weight).max()])

    def near(self, recipe: Floats, distances: Floats, rng: np.random.Generator) -> Floats:
        """Random recipes at these distances from one, in units of what the boxes allow."""
        widths = self.boxes[1::2] - self.boxes[::2]
        x_width, y_width = np.minimum(widths, np.quantile(widths, 0.8, 1)[:, None] + 1).mean(1)
        reach = (y_width + x_width * abs(self._base[1] + recipe[2])) / 2
        tilt = np.abs(recipe[3:]).max() / 2
        units = np.array([0, reach, max(reach, abs(recipe[2]) / 2), tilt, tilt])
        count = len(distances)
        recipes = recipe + distances[:, None] * units * rng.normal(size=(count, 5))
        recipes[:, 0] = np.where(rng.random(count) < 0.4, recipe[0], rng.integers(4, size=count))
        return recipes

    def cook(self, recipes: Floats) -> Floats:
        """The data of each recipe."""
        lines = recipes[:, 1:3] + self._base
        settings = np.column_stack([lines, recipes[:, 3:]]).tolist()
        pushed = np.array([best_points(self.boxes, *each) for each in settings])
        kind, a, b = recipes[:, :1], lines[:, :1], lines[:, 1:]
        x_lower, x_upper, y_lower, y_upper = self.boxes
        with np.errstate(all="ignore"):
            x = np.fmax(x_lower, np.fmin((self.middle[1] - a) / b, x_upper))
        height = a + b * x
        y = np.clip(height, y_lower, y_upper)
        missed = y != height
        y = np.where(missed & (kind == FARTHEST), np.where(height > y, y_lower, y_upper), y)
        pushing = (kind == PUSH_ALL) | (missed & (kind == PUSH_REST))
        return np.where(pushing[:, None], pushed, np.stack([x, y], axis=1))

    def fit(self, points: Floats) -> Floats:
        """Rows of (intercept, slope); NaN where the estimator fails."""
        x, y = (np.ascontiguousarray(each) for each in self.in_units(points).swapaxes(0, 1))
        fits = np.full((len(x), 2), np.nan)
        for places, sample in sort_into_groups({"x": x, "y": y})[2]:
            solution = self._method.solve(sample, self._method.defaults)
            fits[places, 0], fits[places, 1] = solution.intercept, solution.slope
        return fits

    def in_units(self, points: Floats) -> Floats:
        """The user's values, exact at the ends."""
        return in_user_units(points, self.boxes, self._ends, self._centre, self._scale)
