"""Least squares with precise x, where the fit is linear in y and its extremes are explicit."""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.intervals.boxes import EPSILON, Direction, binary_scale


class Design(NamedTuple):
    """Precise x, observations on the last axis, as mean + scale·centred."""

    first: Floats
    shift: Floats
    scale: Floats
    centred: Floats
    squares: Floats

    def weights(self, direction: Direction) -> Floats:
        """The wᵢ for which d₀·intercept + d₁·slope is Σ wᵢyᵢ."""
        d0, d1 = direction
        lever = ((d1 - d0 * self.first) - d0 * self.shift) / self.scale
        return d0 / self.centred.shape[-1] + lever / self.squares * self.centred

    def combination(self, y: Floats, direction: Direction) -> Floats:
        """d₀·intercept + d₁·slope. The weights sum to d₀, so an offset in y need not meet them."""
        return direction[0] * y[..., 0] + _dot(self.weights(direction), y - y[..., :1])

    def influence(self, y: Floats, direction: Direction) -> Floats:
        """How much the combination drops when each point is left out."""
        y = y - y[..., :1]
        y -= y.mean(axis=-1, keepdims=True)
        residuals = y - _dot(self.centred, y)[..., None] / self.squares * self.centred
        leverage = 1 / y.shape[-1] + self.centred**2 / self.squares
        with np.errstate(all="ignore"):
            return (
                self.weights(direction) * residuals / np.where(leverage < 1, 1 - leverage, np.nan)
            )


def design_of(x: Floats) -> Design:
    """Centre in two steps, so that a large offset costs no digits."""
    centred = x - x[..., :1]
    shift = centred.mean(axis=-1, keepdims=True)
    centred -= shift
    scale = binary_scale(np.abs(centred).max(axis=-1, keepdims=True))
    centred /= scale
    return Design(x[..., :1], shift, scale, centred, _dot(centred, centred)[..., None])


def extreme_y(design: Design, lower: Floats, upper: Floats, direction: Direction) -> Floats:
    """The y that maximise the combination."""
    return np.where(design.weights(direction) > 0, upper, lower)


def zonotope_support(
    design: Design, lower: Floats, upper: Floats, directions: list[Direction]
) -> Floats:
    """The maximum in each direction, on a new last axis. Ends are finite.

    It is rounded outward, except for precise data, whose two bounds are then one number.
    """
    origin = lower[..., 0]
    above, width = lower - origin[..., None], upper - lower
    size = np.abs(above) + width
    allowance = EPSILON * (4 + np.log2(lower.shape[-1])) * width.any(axis=-1)
    maxima = []
    for direction in directions:
        weights = design.weights(direction)
        rise = _dot(weights, above) + _dot(np.maximum(weights, 0), width)
        terms = _dot(np.abs(weights), size) + abs(direction[0] * origin) / 4
        maxima.append(direction[0] * origin + (rise + allowance * terms))
    return np.stack(maxima, axis=-1)


def _dot(first: Floats, second: Floats) -> Floats:
    """By pairwise summation, whose error grows only with log n."""
    return (first * second).sum(axis=-1)
