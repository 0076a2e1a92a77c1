"""Counting and listing the slopes between points without visiting every pair.

Sort the points on y − t·x. Two of them then stand against the order of x exactly when their slope
is at most t, and they change places as t passes that slope. So counting slopes is counting
inversions, and the slopes in a short range are the swaps of an insertion sort.

The keys carry about 106 bits, and t is moved half a step toward the next float. A count is thus the
number of exact slopes that round to t or less, however many are tied or nearly so.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.numerics.floats import ordinal, stepped, two_sum
from slopewise.numerics.fused import fused_multiply_add
from slopewise.numerics.jit import kernel

LEFT, RIGHT = 1, 2
_RUN = 16
_TINY = 1e-307

# One row of each array in `Points`.
Row: TypeAlias = tuple[Floats, Floats, Ints, Any]
# By place: the key's leading part, as an ordinal, and the point. By point: the key's remainder.
Order: TypeAlias = tuple[Ints, Ints, Floats]


class Points(NamedTuple):
    """Sets of points, one in each row, in ascending order of `rank`, which counts from 0.

    A pair is a point whose `role` has the LEFT bit and one of higher rank whose role has the RIGHT
    bit. The second must have the larger x.
    """

    x: Floats
    y: Floats
    rank: Ints
    role: Any


@kernel
def new_order(size: int) -> Order:
    """An order to start from. Any permutation will do, but a nearly right one saves time."""
    point = np.empty(size, np.int64)
    for i in range(size):
        point[i] = i
    return np.empty(size, np.int64), point, np.empty(size)


@kernel(hot=True)
def count_up_to(points: Row, order: Order, slope: float, ahead: Ints) -> int:
    """The number of pairs with at most this slope. It sorts `order` for that slope.

    `ahead` receives, for each place, the number of RIGHT points before it that have a higher rank.
    """
    _set_keys(points, order, slope)
    _sort(order)
    _, _, rank, role = points
    point = order[1]
    depth = 0
    while rank[-1] >> depth:
        depth += 1
    # A binary tree over the ranks. Each node holds the number of points in its upper half.
    tree = np.empty(1 << depth, np.int32)
    for node in range(len(tree)):  # np.zeros is slow to compile
        tree[node] = 0
    for place in range(len(point)):  # gathered first, so that the cache misses overlap
        i = np.uint64(point[place])
        ahead[place] = (rank[i] + len(tree)) << 2 | role[i]
    total = 0
    for place in range(len(point)):
        code = ahead[place]
        node, is_right, higher = code >> 2, code >> 1 & 1, 0
        for _level in range(depth):
            upper = node & 1
            node >>= 1
            held = tree[np.uint64(node)]
            higher += held & (upper - 1)
            tree[np.uint64(node)] = held + (upper & is_right)
        ahead[place] = higher
        total += higher * (code & LEFT)
    return total


@kernel(hot=True)
def list_up_to(points: Row, order: Order, slope: float, slopes: Floats) -> int:
    """List the slopes above the one for which `order` is sorted, up to this one.

    Returns their number, or −1 if that takes more swaps than `slopes` has room.
    """
    _set_keys(points, order, slope)
    x, y, rank, role = points
    key, point, rest = order
    count = swaps = 0
    for start in range(1, len(key)):
        moving, j, place = key[start], point[start], start
        while place and _precedes(moving, j, key[place - 1], point[place - 1], rest):
            i = point[place - 1]
            key[place], point[place] = key[place - 1], i
            place -= 1
            if swaps < len(slopes):
                slopes[count] = (y[j] - y[i]) / (x[j] - x[i])
                count += (rank[i] < rank[j]) & role[i] & (role[j] >> 1)
            swaps += 1
        key[place], point[place] = moving, j
        if swaps > len(slopes):
            return -1
    return count


@kernel
def _set_keys(points: Row, order: Order, slope: float) -> None:
    xs, ys, _, _ = points
    key, point, rest = order
    nudge = min((stepped(slope, 1) - slope) / 2, abs(slope))
    for place in range(len(key)):
        i = np.uint64(point[place])
        x, y = xs[i], ys[i]
        falling = -x if slope >= 0 else x
        if abs(slope) == np.inf:
            leading, remainder = falling, y
        elif abs(slope) < _TINY:
            leading, remainder = y, falling
        else:
            product = slope * x
            rough, error = two_sum(y, -product)
            error -= fused_multiply_add(slope, x, -product) + nudge * x
            leading, remainder = two_sum(rough, error)
            if not abs(leading) < np.inf:
                leading, remainder = rough, falling
        key[place], rest[i] = ordinal(leading), remainder


@kernel(inline="always")
def _precedes(key: int, point: int, other_key: int, other_point: int, rest: Floats) -> bool:
    if key == other_key:
        return rest[np.uint64(point)] < rest[np.uint64(other_point)]
    return key < other_key


@kernel
def _sort(order: Order) -> None:
    """A merge sort that touches only where two runs overlap, so it is linear on a near order."""
    key, point, rest = order
    size, one = len(key), np.uint64(1)
    for start in range(size):
        moving, j, place = key[start], point[start], np.uint64(start)
        while place % np.uint64(_RUN) and _precedes(
            moving, j, key[place - one], point[place - one], rest
        ):
            key[place], point[place] = key[place - one], point[place - one]
            place -= one
        key[place], point[place] = moving, j
    spare_key, spare_point = np.empty(size, np.int64), np.empty(size, np.int64)
    width = _RUN
    while width < size:
        for middle in range(width, size, 2 * width):
            first, right = np.uint64(middle - width), np.uint64(middle)
            end, left = np.uint64(min(middle + width, size)), right
            while left > first and _precedes(
                key[right], point[right], key[left - one], point[left - one], rest
            ):
                left -= one
                spare_key[left], spare_point[left] = key[left], point[left]
            place = left
            while place < right < end:
                a, i, b, j = spare_key[left], spare_point[left], key[right], point[right]
                from_right = np.uint64(_precedes(b, j, a, i, rest))
                key[place], point[place] = min(a, b), i + (j - i) * np.int64(from_right)
                place, left, right = place + one, left + one - from_right, right + from_right
            while place < right:
                key[place], point[place] = spare_key[left], spare_point[left]
                place, left = place + one, left + one
        width *= 2
