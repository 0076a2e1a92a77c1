"""Interval observations as boxes in the plane, and precise data chosen inside them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from slopewise.arrays import Floats

# (d₀, d₁) stands for the combination d₀·intercept + d₁·slope.
Direction: TypeAlias = tuple[float, float]

EXTREMES: dict[str, Direction] = {
    "slope_lower": (0.0, -1.0),
    "slope_upper": (0.0, 1.0),
    "intercept_lower": (-1.0, 0.0),
    "intercept_upper": (1.0, 0.0),
}
EPSILON = float(np.finfo(float).eps)


class Boxes(NamedTuple):
    """The four ends, with observations on the last axis. Ends may be infinite."""

    x_lower: Floats
    x_upper: Floats
    y_lower: Floats
    y_upper: Floats

    def take(self, index: Any) -> "Boxes":
        """The same index applied to each end."""
        return Boxes(*(end[index] for end in self))

    @property
    def n(self) -> int:
        """Observations in each sample."""
        return self.x_lower.shape[-1]

    @property
    def precise_x(self) -> bool:
        """Whether every x is one number."""
        return self.x_lower is self.x_upper or np.array_equal(self.x_lower, self.x_upper)

    @property
    def precise(self) -> bool:
        """Whether every box is one point."""
        return self.precise_x and np.array_equal(self.y_lower, self.y_upper)

    @property
    def x_middle(self) -> Floats:
        """See `middle`."""
        return middle(self.x_lower, self.x_upper)

    @property
    def y_middle(self) -> Floats:
        """See `middle`."""
        return middle(self.y_lower, self.y_upper)


class Witness(NamedTuple):
    """Precise data inside the intervals, their line, and the coefficient that they push.

    A paired estimator must be given `order_by` to form the pairs that the bounds are for.
    """

    x: Floats
    y: Floats
    value: float
    slope: float
    intercept: float
    order_by: Floats | None = None


def witness_of(
    x: Floats, y: Floats, intercept: float, slope: float, direction: Direction
) -> Witness:
    """A witness whose `value` is the direction's combination."""
    value = direction[0] * intercept + direction[1] * slope
    return Witness(x, y, float(value), float(slope), float(intercept))


def middle(lower: Floats, upper: Floats) -> Floats:
    """Midpoints. An interval with one open end gives its other end; one with two, the median."""
    with np.errstate(invalid="ignore"):
        centre = lower / 2 + upper / 2
    if np.isfinite(centre).all():
        return centre
    centre = np.where(np.isinf(lower), upper, np.where(np.isinf(upper), lower, centre))
    for sample in centre.reshape(-1, centre.shape[-1]):
        unknown = np.isinf(sample)
        if unknown.any():
            sample[unknown] = 0.0 if unknown.all() else np.median(sample[~unknown])
    return centre


def finite_range(lower: Floats, upper: Floats) -> tuple[float, float]:
    """The least and the greatest finite end of one sample; zeros if it has none."""
    least, greatest = lower.min(), upper.max()
    if np.isinf(least) or np.isinf(greatest):
        ends = np.concatenate([lower, upper])
        ends = ends[np.isfinite(ends)]
        least, greatest = (ends.min(), ends.max()) if len(ends) else (0.0, 0.0)
    return float(least), float(greatest)


def binary_scale(size: Any) -> Any:
    """The power of two just above `size`, or 1 for zero. Dividing by it is exact."""
    return np.ldexp(1.0, np.frexp(size)[1])


def finite_span(lower: Floats, upper: Floats) -> float:
    """A positive measure of how far the finite ends of one sample spread."""
    least, greatest = finite_range(lower, upper)
    return greatest - least or abs(greatest) or 1.0


def capped(lower: Floats, upper: Floats, spans: float) -> tuple[Floats, Floats]:
    """One sample's intervals, with open ends cut off so many spans beyond the finite ones."""
    least, greatest = finite_range(lower, upper)
    margin = spans * finite_span(lower, upper)
    return np.maximum(lower, least - margin), np.minimum(upper, greatest + margin)
