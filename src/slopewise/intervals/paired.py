"""Sharp bounds for the monotone paired estimators.

Pairs and weights are fixed from the midpoints. No point is in two pairs, so every pair can take its
own maximum at once, and a monotone location of those maxima is the estimator's maximum.
"""

from collections.abc import Sequence

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.estimators.pairs.locations import LOCATIONS
from slopewise.estimators.pairs.pairing import pair_up, pair_values, pair_weights
from slopewise.intervals import solver
from slopewise.intervals.boxes import Boxes, Direction, Witness, capped, finite_span
from slopewise.intervals.pair_bounds import pair_maxima


class Solver(solver.Solver):
    """`left` and `right` index the flattened boxes; they default to the midpoints' pairs."""

    always_sharp = True
    region_kind = "estimated"

    def __init__(self, method: str, boxes: Boxes, pairs: tuple[Ints, Ints] | None = None) -> None:
        super().__init__(method, boxes)
        self._flat = Boxes(*(np.ascontiguousarray(end).ravel() for end in boxes))
        middle = boxes.x_middle
        if pairs is None:
            starts = boxes.n * np.arange(len(middle))[:, None]
            left, right = pair_up(middle, boxes.y_middle, *boxes)
            pairs = left + starts, right + starts
        self.left, self.right = pairs
        self._middles = middle.ravel()[self.left], middle.ravel()[self.right]

    def support(self, directions: Sequence[Direction]) -> Floats:
        bounds, weights = [], {}
        for d0, d1 in directions:
            axis = max((d0, d1), (-d0, -d1))  # opposite directions have the same weights
            if axis not in weights:
                weights = {axis: pair_weights(*self._middles, *axis)}
            bounds.append(LOCATIONS[self.method](self._maxima((d0, d1))[0], weights[axis]))
        # With no pair to go by, the data do not limit the line.
        return np.nan_to_num(np.stack(bounds, axis=-1), nan=np.inf, posinf=np.inf, neginf=-np.inf)

    def witness(self, row: int, direction: Direction) -> Witness | None:
        middles = self._middles[0][row], self._middles[1][row]

        def location(values: Floats, along: Direction) -> float:
            return float(LOCATIONS[self.method](values, pair_weights(*middles, *along)))

        maxima, *corners = self._maxima(direction, row, layers=6)
        bound = location(maxima, direction)
        if not np.isfinite(bound):
            return None
        boxes = self.boxes.take(row)
        left, right = self.left[row] % boxes.n, self.right[row] % boxes.n

        def estimate(x: Floats, y: Floats, along: Direction) -> float:
            with np.errstate(all="ignore"):
                return location(pair_values(x[left], x[right], y[left], y[right], *along), along)

        # A pair whose maximum is a limit need only go far enough to leave the location there.
        for push in 10.0 ** np.arange(16):
            x, y = _pushed(boxes, left, right, corners, push)
            value = estimate(x, y, direction)
            if value >= bound - 1e-14 * abs(bound) or _all_attained(corners):
                break
        line = estimate(x, y, (0.0, 1.0)), estimate(x, y, (1.0, 0.0))
        return Witness(x, y, value, *line, order_by=np.argsort(self._order(row)).astype(float))

    def causes(self, directions: Sequence[Direction]) -> list[str]:
        used = self._middles[0][0] != self._middles[1][0]
        if not used.any():
            return ["All x intervals have the same midpoint, so no pairs can be formed."]
        unbounded, meeting = np.zeros((2, len(used)), bool)
        for direction in directions:
            maxima, *_, side = self._maxima(direction, 0, layers=6)
            unbounded |= used & (maxima == np.inf)
            meeting |= used & (maxima == np.inf) & (side != 0)
        counts = {
            "x intervals that touch or overlap": np.count_nonzero(meeting),
            "an open end in y": np.count_nonzero(unbounded & ~meeting),
        }
        found = {kind: count for kind, count in counts.items() if count}
        kinds = " and ".join(f"{k} ({n})" if len(found) > 1 else k for k, n in found.items())
        limit = "A mean survives none" if self.method == "paired_mean" else "That is too many"
        total = f"{np.count_nonzero(unbounded)} of the {np.count_nonzero(used)} pairs"
        return [f"The cause is {kinds}, in {total}. {limit}."]

    def cautions(self) -> list[str]:
        if not self.boxes.precise_x:
            return ["The bounds are sharp for the pairs and weights that the midpoints of x give."]
        if (np.diff(np.sort(self.boxes.x_lower)) == 0).any() and not self.boxes.precise:
            return ["x has ties. The bounds are sharp for the pairs that the midpoints of y give."]
        return []

    def resampled(self, row: int, draws: Ints) -> "Solver":
        # Sorted draws from the pairing's own order are already in order.
        rows, half = self._order(row)[draws], self.boxes.n // 2
        pairs = rows[:, :half].copy(), rows[:, ::-1][:, :half].copy()
        return Solver(self.method, self.boxes.take(slice(row, row + 1)), pairs)

    def _order(self, row: int) -> Ints:
        """One sample's points from left to right."""
        left, right = self.left[row] % self.boxes.n, self.right[row] % self.boxes.n
        unpaired = np.ones(self.boxes.n, bool)
        unpaired[left] = unpaired[right] = False
        return np.concatenate([left, np.flatnonzero(unpaired), right[::-1]])

    def _maxima(
        self, direction: Direction, rows: int | slice = slice(None), layers: int = 1
    ) -> Floats:
        left, right = self.left[rows], self.right[rows]
        found = np.empty((layers, left.size))
        d0, d1 = map(float, direction)
        pair_maxima((*self._flat,), left.ravel(), right.ravel(), d0, d1, found)
        return found.reshape(layers, *left.shape)


def _all_attained(corners: list[Floats]) -> bool:
    return bool(np.isfinite(corners).all() and not corners[-1].any())


def _pushed(
    boxes: Boxes, left: Ints, right: Ints, corners: list[Floats], push: float
) -> tuple[Floats, Floats]:
    """The pairs' extreme points, with infinity `push` spans away and meeting x 1/`push` apart."""
    x, y = boxes.x_middle, boxes.y_middle
    x[left], y[left], x[right], y[right], side = corners
    step = np.maximum(finite_span(*boxes[:2]) / (8 * push), np.spacing(abs(x[left[side != 0]])))
    x[left[side != 0]] -= side[side != 0] * step
    x[right[side != 0]] += side[side != 0] * step
    # y runs off faster than x, since an open y end outweighs any finite lever.
    y_push = push**2 if np.isinf(x).any() else push
    return np.clip(x, *capped(*boxes[:2], push)), np.clip(y, *capped(*boxes[2:], y_push))
