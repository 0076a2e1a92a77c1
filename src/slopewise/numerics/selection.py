"""Order statistics inside kernels, in linear time.

Quickselect whose partition loop has no branch that depends on the data. Pivots come from scattered
places, so sorted or periodic input costs no more, and a run of ties goes in one pass.
The functions reorder their argument. Infinities are fine; NaN gives a meaningless answer.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.numerics.jit import kernel

_LARGEST_PIVOT_SAMPLE = 255


def row_medians(values: Floats) -> Floats:
    """The median of each row, outside kernels. `np.median` is slower, and can overflow."""
    half = values.shape[1] // 2
    values.partition(half, axis=1)
    upper = values[:, half]
    return upper.copy() if values.shape[1] % 2 else values[:, :half].max(axis=1) / 2 + upper / 2


@kernel
def kth_smallest(values: Floats, k: int) -> float:
    """The value of rank k, from 0. It ends up at `values[k]`, with none larger before it and none
    smaller after it."""
    stop = len(values)
    start = stop - stop  # for a literal 0, numba would compile the helpers twice
    while stop - start > 1:
        pivot = _pivot(values, start, stop, k)
        split = _move_forward(values, start, stop, pivot)
        if split == start:
            split = _move_forward(values, start, stop, np.nextafter(pivot, np.inf))
            if k < split or split == start:
                break
        if k < split:
            stop = split
        else:
            start = split
    return values[k]


@kernel
def kth_and_next(values: Floats, k: int) -> tuple[float, float]:
    """The values of ranks k and k + 1. Past the last comes infinity."""
    kth, following = kth_smallest(values, k), np.inf
    for i in range(k + 1, len(values)):
        value = values[np.uint64(i)]
        following = value if value < following else following
    return kth, following


@kernel
def median(values: Floats) -> float:
    """The middle value, or the mean of the middle two. There must be at least one."""
    lower, upper = kth_and_next(values, (len(values) - 1) // 2)
    return lower if len(values) % 2 or lower == upper else 0.5 * lower + 0.5 * upper


@kernel
def _move_forward(values: Floats, start: int, stop: int, limit: float) -> int:
    """Gather the values below `limit` at the start of the range, and return where they end."""
    split = np.uint64(start)  # unsigned indices spare the test for negative ones
    for i in range(np.uint64(start), np.uint64(stop)):
        value = values[i]
        values[i] = values[split]
        values[split] = value
        split += np.uint64(value < limit)
    return np.int64(split)  # type: ignore[return-value]


@kernel
def _pivot(values: Floats, start: int, stop: int, k: int) -> float:
    """A value of the range that is likely to leave rank k in a short part."""
    size = stop - start
    if size < 128:
        a, b, c = values[start + size // 4], values[start + size // 2], values[stop - 1 - size // 8]
        return max(min(a, b), min(max(a, b), c))
    count = min(int(0.4 * np.sqrt(size)), _LARGEST_PIVOT_SAMPLE) | 1
    stride, scatter = size // count, size
    for drawn in range(count):
        scatter = (scatter * 1103515245 + 12345) & 0x7FFFFFFF
        source = start + drawn * stride + (scatter * stride >> 31)
        value, place = values[source], start + drawn
        values[source] = values[place]
        while place > start and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
    share = (k - start) / size
    # Leaning toward the middle makes it likely that rank k falls on the short side.
    rank = share * count + (0.5 - share) * 2 * np.sqrt(count * share * (1 - share) + 0.5)
    return values[start + int(rank)]
