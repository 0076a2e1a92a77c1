"""One sample as the convex solvers take it: centred, scaled, and with equal rows pooled."""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.data.boxes import Boxes, binary_scale, finite_span
from slopewise.data.sample import Sample
from slopewise.intervals.convex.loss import Loss


class Problem(NamedTuple):
    """Rows in standard units, in order of x, with positive weights that sum to 1."""

    x_lower: Floats
    x_upper: Floats
    y_lower: Floats
    y_upper: Floats
    weights: Floats
    loss: Loss

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.weights)

    def at(self, rows: np.ndarray) -> "Problem":
        """Some of the rows."""
        x0, x1, y0, y1, weights = (each[rows] for each in self[:5])
        return Problem(x0, x1, y0, y1, weights / weights.sum(), self.loss)


class Levers(NamedTuple):
    """Coordinates (level, p) for lines, such that the fitted value at x is level·v(x) + p·u(x).

    v(x) = v_height + v_slope·x. u is kept as a slope and a root, so that it is exactly 0 there.
    """

    v_height: float
    v_slope: float
    u_height: float
    u_slope: float
    u_root: float

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """u and v."""
        u = self.u_slope * (x - self.u_root) if self.u_slope else np.full(len(x), self.u_height)
        return u, self.v_height + self.v_slope * x


class Units(NamedTuple):
    """A standard value is (value − centre) / scale. The scales are powers of two."""

    x_centre: float
    x_scale: float
    y_centre: float
    y_scale: float

    def levers(self, d0: float, d1: float, intercept: bool) -> tuple[Levers, float]:
        """The levers for d₀·intercept + d₁·slope, which is d₀·y_centre + level·(second result)."""
        if not intercept:
            return Levers(0.0, np.sign(d1), 0.0, 0.0, 0.0), abs(d1) * self.y_scale / self.x_scale
        if not d0:
            return Levers(0.0, np.sign(d1), 1.0, 0.0, 0.0), abs(d1) * self.y_scale / self.x_scale
        root = (d1 / d0 - self.x_centre) / self.x_scale
        length = np.hypot(1, root)
        height, slope = np.sign(d0) / length, np.sign(d0) * root / length
        levers = Levers(height, slope, -root / length, 1 / length, root)
        return levers, abs(d0) * length * self.y_scale


def _units_of(boxes: Boxes, intercept: bool) -> Units:
    """Centres and spreads that outliers do not move."""
    values = []
    for middle, ends in ((boxes.x_middle, boxes[:2]), (boxes.y_middle, boxes[2:])):
        few = middle[:: 1 + len(middle) // 2000]
        centre = np.sort(few)[len(few) // 2] if intercept else 0.0
        distances = np.abs(few - centre)[few != centre]
        spread = np.median(distances) / 2 if len(distances) else finite_span(*ends) / 4
        values += [float(centre), float(binary_scale(spread))]
    return Units(*values)


class Pooled(NamedTuple):
    """Equal rows as one: their ends in standard units, and the place among them of each row."""

    units: Units
    ends: tuple[Floats, Floats, Floats, Floats]
    places: np.ndarray  # −1 for a row with no weight


def pooled_samples(sample: Sample) -> list[Pooled]:
    """For `Sample.shared`: all the rows of each sample."""
    boxes, rows = Boxes.of(sample), np.arange(sample.n)
    return [pooled(boxes.take(row), rows, sample.intercept) for row in range(len(sample))]


def pooled(boxes: Boxes, rows: Ints, intercept: bool) -> Pooled:
    """These rows of one sample, in order of x."""
    units, rows = _units_of(boxes, intercept), rows[boxes.x_lower[rows].argsort()]
    new = np.diff(boxes.x_lower[rows], prepend=np.nan) != 0
    if not new.all():
        # Any mixture of the ends brings equal rows together.
        tied = np.flatnonzero(~new | np.append(~new[1:], False))
        ends = boxes.take(rows[tied])
        with np.errstate(all="ignore"):
            key = sum(np.arctan(end / units.y_scale) * k for k, end in enumerate(ends, 3))
        order = (np.cumsum(new[tied]) * 64 + key).argsort()
        rows[tied] = rows[tied[order]]
        new[tied[1:]] = np.any([end[order[1:]] != end[order[:-1]] for end in ends], axis=0)
    places = np.full(boxes.n, -1, np.int32)
    places[rows] = np.cumsum(new) - 1
    kept = boxes.take(rows[new])
    with np.errstate(over="ignore"):
        x_ends = kept[: 1 if kept.precise_x else 2]
        x = [end / units.x_scale - units.x_centre / units.x_scale for end in x_ends]
        y = [end / units.y_scale - units.y_centre / units.y_scale for end in kept[2:]]
    return Pooled(units, (x[0], x[-1], y[0], y[1]), places)
