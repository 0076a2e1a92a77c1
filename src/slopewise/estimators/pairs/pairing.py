"""Disjoint pairs of points, and what each pair says about d₀·intercept + d₁·slope.

The line through points i and j estimates that combination by aᵢyᵢ + aⱼyⱼ, where
aᵢ = (d₀xⱼ − d₁) / Δx and aⱼ = (d₁ − d₀xᵢ) / Δx. Its weight is the inverse variance 1 / (aᵢ² + aⱼ²).
"""

import math
import numbers
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.data.sample import Sample
from slopewise.numerics.jit import kernel
from slopewise.numerics.random_stream import DEFAULT_SEED, random_index
from slopewise.numerics.selection import row_medians

# A weight of zero means a dropped pair, so no other may underflow to it.
_LEAST_WEIGHT = 1e-300


class Pairs(NamedTuple):
    """Shaped (samples, 1, pairs), so that directions go on the middle axis.

    `left` and `right` are the points' places in the flattened batch.
    """

    left: Ints
    right: Ints
    x_left: Floats
    x_right: Floats
    y_left: Floats
    y_right: Floats

    def along(self, d0: Floats | float, d1: Floats | float) -> tuple[Floats, Floats]:
        """The values and the weights for d₀·intercept + d₁·slope."""
        return pair_values(*self[2:], d0, d1), pair_weights(self.x_left, self.x_right, d0, d1)

    def slope_and_height(self, at: Floats) -> tuple[Floats, Floats]:
        """Those for the slope, and for the height at each sample's x = `at`."""
        return self.along(*slope_and_height_directions(at))


def slope_and_height_directions(at: Floats) -> tuple[Floats, Floats]:
    """d₀ and d₁, shaped for `Pairs.along`."""
    return np.array([[0.0], [1.0]]), np.stack([np.ones_like(at), at], axis=1)[..., None]


def pairs_of(sample: Sample, scramble: bool = False) -> Pairs:
    """In the order of the column `order_by`, or else of x."""
    columns = sample.x, sample.y
    first = [sample.per_point["order_by"]] if "order_by" in sample.per_point else []
    starts = np.arange(len(sample))[:, None] * sample.n
    sides = pair_up(*first, *columns, scramble=scramble)
    left, right = ((starts + side)[:, None] for side in sides)
    return Pairs(left, right, *(column.take(side) for column in columns for side in (left, right)))


def centre_of(sample: Sample, centre: float | None) -> Floats:
    """The x at which each line's height is estimated: `centre`, or else the median."""
    if centre is None:
        return sample.shared(_median_x)
    if not isinstance(centre, numbers.Real) or not math.isfinite(centre):
        raise ValueError(f"centre must be a finite number, not {centre!r}")
    return np.full(len(sample), float(centre))


def _median_x(sample: Sample) -> Floats:
    return row_medians(sample.x.copy())


def pair_up(key: Floats, *tie_breakers: Floats, scramble: bool = False) -> tuple[Ints, Ints]:
    """Columns of the left and right point of each pair, outermost first, for each row of `key`.

    Points with equal keys are sorted on `tie_breakers`, which undoes the order of the input, and
    then shuffled, which undoes that sort. The shuffle is fixed, so estimates are continuous in y.
    Tests need one that varies from sample to sample: `scramble` seeds it from the last tie breaker.
    """
    order = np.argsort(key, axis=1)
    ascending = np.take_along_axis(key, order, axis=1)
    ties = ascending[:, 1:] == ascending[:, :-1]
    tied = ties.any(axis=1)
    if tied.any():
        canonical = np.lexsort([column[tied] for column in (*tie_breakers[::-1], key)])
        seeds = np.full(len(canonical), DEFAULT_SEED)
        if scramble:
            values = np.take_along_axis(tie_breakers[-1][tied], canonical, axis=1)
            seeds = _fingerprints(np.abs(np.diff(values)) * ties[tied])
        _shuffle_ties(ascending[tied], canonical, seeds)
        order[tied] = canonical
    half = key.shape[1] // 2
    return order[:, :half], order[:, ::-1][:, :half]


def _fingerprints(gaps: Floats) -> Ints:
    """A number for each row that depends on the gaps' proportions, but hardly on their rounding."""
    with np.errstate(all="ignore"):
        evenness = np.sqrt(gaps / gaps.sum(axis=1, keepdims=True)).sum(axis=1)
    return (np.nan_to_num(evenness) * 1000 * np.pi).astype(np.int64)


@kernel
def _shuffle_ties(ascending: Floats, order: Ints, seeds: Ints) -> None:
    for row in range(len(order)):
        first = 0
        for i in range(1, order.shape[1]):
            if ascending[row, i] != ascending[row, first]:
                first = i
            j = first + random_index(seeds[row], i, i - first + 1)
            order[row, i], order[row, j] = order[row, j], order[row, i]


def pair_values(
    x_left: Floats,
    x_right: Floats,
    y_left: Floats | float,
    y_right: Floats | float,
    d0: Floats | float,
    d1: Floats | float,
) -> Floats:
    """d₀·intercept + d₁·slope of the line through each pair; not finite where its x are equal."""
    with np.errstate(all="ignore"):
        return d0 * y_left + (d1 - d0 * x_left) * ((y_right - y_left) / (x_right - x_left))


def pair_weights(x_left: Floats, x_right: Floats, d0: Floats | float, d1: Floats | float) -> Floats:
    """The weights w(d), scaled to a largest of 1 on the last axis. A pair with equal x gets 0."""
    with np.errstate(all="ignore"):
        gap = np.abs(x_right - x_left)
        root = np.where(gap > 0, gap / np.hypot(d0 * x_right - d1, d0 * x_left - d1), 0.0)
        root /= root.max(axis=-1, keepdims=True, initial=0.0)
        return np.where(gap > 0, np.maximum(root * root, _LEAST_WEIGHT), 0.0)
