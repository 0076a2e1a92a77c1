"""Standardised coefficients, in which regions are built so that units and offsets do not matter."""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.boxes import Boxes, finite_range, finite_span


class Frame(NamedTuple):
    """The height at `x_centre` less `y_centre`, and the rise over `x_scale`, in `y_scale`s."""

    x_centre: float
    x_scale: float
    y_centre: float
    y_scale: float

    def standard(self, intercept: Floats, slope: Floats) -> Floats:
        """Rows of standardised coefficients."""
        height = intercept + slope * self.x_centre - self.y_centre
        return np.stack([height, slope * self.x_scale], axis=-1) / self.y_scale

    def coefficients(self, points: Floats) -> Floats:
        """Rows of (intercept, slope)."""
        slope = points[:, 1] * self.y_scale / self.x_scale
        height = self.y_centre + points[:, 0] * self.y_scale
        return np.column_stack([height - slope * self.x_centre, slope])

    def directions(self, normals: Floats) -> list[tuple[float, float]]:
        """For each standardised direction, the (d₀, d₁) that orders lines in the same way."""
        return [(u, u * self.x_centre + v * self.x_scale) for u, v in normals.tolist()]

    def normals(self, directions: Floats) -> Floats:
        """The inverse of `directions`."""
        d0, d1 = directions.T
        return np.column_stack([d0, (d1 - d0 * self.x_centre) / self.x_scale])

    def standard_support(self, normals: Floats, support: Floats) -> Floats:
        """Standardised values, from those in `directions(normals)`."""
        return (support - normals[:, 0] * self.y_centre) / self.y_scale

    def shifted(self, x_origin: float, y_origin: float) -> "Frame":
        """The same coordinates, for data measured from another origin."""
        return self._replace(x_centre=self.x_centre - x_origin, y_centre=self.y_centre - y_origin)


def frame_of(boxes: Boxes) -> Frame:
    """The means and standard deviations of one sample's midpoints."""
    values = []
    for middle, ends in ((boxes.x_middle, boxes[:2]), (boxes.y_middle, boxes[2:])):
        span = finite_span(*ends)
        unit = (middle - middle[0]) / span
        values += [float(middle[0] + span * unit.mean()), float(span * (unit.std() or 0.5))]
    return Frame(*values)


def exact_origin(lower: Floats, upper: Floats) -> float:
    """An offset that can be taken from every end without rounding; 0 if the data have none."""
    least, greatest = finite_range(lower, upper)
    return least if greatest - least < min(abs(least), abs(greatest)) / 2 else 0.0


def in_user_units(
    points: Floats, standard: Floats, ends: Floats, centre: Floats, scale: Floats
) -> Floats:
    """Standardised rows x and y as the user's, exact at the ends of their boxes.

    `ends` are the four rows of `Boxes`, and `standard` the same less `centre`, over `scale`.
    """
    lower, upper = ends[::2], ends[1::2]
    inside = np.where(
        points >= standard[1::2], upper, np.clip(centre + scale * points, lower, upper)
    )
    return np.where(points <= standard[::2], lower, inside)
