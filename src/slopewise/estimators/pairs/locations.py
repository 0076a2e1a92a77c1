"""The location estimators that combine the pairs' values, over the last axis of a batch.

A weight of zero marks a value as absent, and a row with none left gives NaN. Values may be
infinite. Where the cumulative weight lands on one half, a median is the mean of the two neighbours.
"""

from collections.abc import Callable

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.numerics.floats import halfway, mean_of_two
from slopewise.numerics.jit import kernel

Location = Callable[[Floats, Floats], Floats]

# Shares of the total weight that differ by less than this are equal but for rounding.
_ROUNDING = 1e-12
_INTERPOLATIONS = 12
_WHOLE, _UNTRIMMED_WALSH, _TRIM_COUNT, _TRIM_WEIGHT = range(4)


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """The mean with these weights."""
    with np.errstate(all="ignore"):
        shares = weights / weights.sum(axis=-1, keepdims=True)
        return np.sum(shares * np.where(weights > 0, values, 0.0), axis=-1)


def median(values: Floats, weights: Floats) -> Floats:
    """The plain median of the values that are present."""
    return weighted_median(values, equal_weights(weights))


def weighted_median(values: Floats, weights: Floats) -> Floats:
    """The value with half of the weight on either side."""
    return _locate(values, weights, _WHOLE)


def walsh_median(values: Floats, weights: Floats) -> Floats:
    """The median of the averages of any two values, weighted by the product of their weights."""
    return _locate(values, weights, _UNTRIMMED_WALSH)


def wwthl(values: Floats, weights: Floats) -> Floats:
    """The weighted Walsh median, after clipping the weights and trimming 20% of the values.

    Values tied at a cut share the loss. Trimming by count makes this not monotone in the values.
    """
    return _locate(values, clipped_weights(weights), _TRIM_COUNT)


def hodges_lehmann(values: Floats, weights: Floats) -> Floats:
    """The weighted Walsh median, after capping √weight and trimming 25% of it at each end."""
    return _locate(values, capped_weights(weights), _TRIM_WEIGHT)


LOCATIONS: dict[str, Location] = {
    "paired_mean": weighted_mean,
    "paired_median": median,
    "paired_weighted_median": weighted_median,
    "paired_wwthl": wwthl,
    "paired_hodges_lehmann": hodges_lehmann,
}


def equal_weights(weights: Floats) -> Floats:
    """1 for each value that is present."""
    return np.sign(weights)


def clipped_weights(weights: Floats) -> Floats:
    """The weights, clipped to their quartiles."""
    return _winsorised(weights, 0.25, 0.75)


def capped_weights(weights: Floats) -> Floats:
    """The square roots of the weights, capped at their median."""
    return _winsorised(np.sqrt(weights), 0.0, 0.5)


def _winsorised(weights: Floats, lower: float, upper: float) -> Floats:
    rows = np.array(weights, float, order="C").reshape(-1, weights.shape[-1])
    _clip_rows(rows, np.sort(rows, axis=1), lower, upper)
    return rows.reshape(weights.shape)


@kernel
def _clip_rows(weights: Floats, ascending: Floats, lower: float, upper: float) -> None:
    size = weights.shape[1]
    for row in range(len(weights)):
        absent = 0
        while absent < size - 1 and ascending[row, absent] == 0:
            absent += 1
        least = _quantile(ascending[row, absent:], lower)
        most = _quantile(ascending[row, absent:], upper)
        for i in range(size):
            if weights[row, i] > 0:
                weights[row, i] = min(max(weights[row, i], least), most) / most


@kernel
def _quantile(ascending: Floats, share: float) -> float:
    place = share * (len(ascending) - 1)
    below, above = ascending[int(place)], ascending[min(int(place) + 1, len(ascending) - 1)]
    return below + (place - int(place)) * (above - below)


def _locate(values: Floats, weights: Floats, trimming: int) -> Floats:
    shape = np.broadcast_shapes(values.shape, weights.shape)
    values, weights = (
        np.array(np.broadcast_to(each, shape), float, order="C").reshape(-1, shape[-1])
        for each in (values, weights)
    )
    values[weights == 0] = 0.0  # a NaN would take NumPy's sort off its fast path
    found = np.empty(len(values))
    _locate_rows(values, weights, np.argsort(values, axis=1), trimming, found)
    return found.reshape(shape[:-1])


@kernel
def _locate_rows(
    values: Floats, weights: Floats, order: Ints, trimming: int, found: Floats
) -> None:
    size = values.shape[1]
    value, weight, cumulative = np.empty(size), np.empty(size), np.empty(size + 1)
    for row in range(len(values)):
        count = 0
        for i in order[row]:
            value[count], weight[count] = values[row, i], weights[row, i]
            count += weight[count] > 0
        if count == 0 or np.isnan(value[count - 1]):
            found[row] = np.nan
            continue
        if trimming == _TRIM_COUNT:
            _trim_count(value[:count], weight)
        elif trimming == _TRIM_WEIGHT:
            _trim_weight(weight[:count])
        kept, cumulative[0] = 0, 0.0
        for i in range(count):
            value[kept], cumulative[kept + 1] = value[i], cumulative[kept] + weight[i]
            kept += weight[i] > 0
        if trimming == _WHOLE:
            found[row] = _middle(value[:kept], cumulative)
        else:
            found[row] = _walsh_median(value[:kept], cumulative)


@kernel
def _trim_count(value: Floats, weight: Floats) -> None:
    count, cut, first = len(value), len(value) // 5, 0
    for end in range(1, count + 1):
        if end == count or value[end] != value[first]:
            inside = max(0, min(end, count - cut) - max(first, cut))
            for i in range(first, end):
                weight[i] *= inside / (end - first)
            first = end


@kernel
def _trim_weight(weight: Floats) -> None:
    total = before = 0.0
    for each in weight:
        total += each
    for i in range(len(weight)):
        after = before + weight[i]
        weight[i] = max(0.0, min(after, 0.75 * total) - max(before, 0.25 * total))
        before = after


@kernel
def _middle(value: Floats, cumulative: Floats) -> float:
    total, low = cumulative[len(value)], 0
    while cumulative[low + 1] < (0.5 - _ROUNDING) * total:
        low += 1
    high = low
    while cumulative[high + 1] < (0.5 + _ROUNDING) * total:
        high += 1
    return mean_of_two(value[low], value[high])


@kernel
def _walsh_median(value: Floats, cumulative: Floats) -> float:
    low, reached = _walsh_quantile(value, cumulative, 0.5 - _ROUNDING)
    if reached >= 0.5 + _ROUNDING:
        return low
    return mean_of_two(low, _walsh_quantile(value, cumulative, 0.5 + _ROUNDING)[0])


@kernel
def _walsh_quantile(value: Floats, cumulative: Floats, share: float) -> tuple[float, float]:
    """The least Walsh average with `share` of the weight at or below it, and the share there.

    The averages form a matrix with sorted rows and columns, so one walk along a staircase weighs
    those up to a trial value and finds its two neighbours. The matrix is never stored.
    """
    count = len(value)
    low, high, share_below, share_within = value[0], value[count - 1], 0.0, 1.0
    trials = 0
    while low < high:
        trial = low + (high - low) * ((share - share_below) / (share_within - share_below))
        trials += 1
        if trials > _INTERPOLATIONS or not low <= trial < high:
            trial = halfway(low, high)
        weight, before, after, j = 0.0, low, high, count
        for i in range(count):
            while j > 0 and mean_of_two(value[i], value[j - 1]) > trial:
                j -= 1
            weight += (cumulative[i + 1] - cumulative[i]) * cumulative[j]
            if j > 0:
                before = max(before, mean_of_two(value[i], value[j - 1]))
            if j < count:
                after = min(after, mean_of_two(value[i], value[j]))
        weight /= cumulative[count] ** 2
        if weight >= share:
            high, share_within = before, weight
        else:
            low, share_below = after, weight
    return high, share_within
