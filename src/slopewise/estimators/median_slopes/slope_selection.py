"""Order statistics of all pairwise slopes, in about n log n time and linear memory.

A sorted sample of n slopes is a ruler with about n/2 pairs between its marks. Exact counts at a few
marks bracket the wanted rank, and the slopes in the bracket are then listed. The sample steers the
search but cannot change its answer.

That answer is the one from sorting every (yⱼ − yᵢ) / (xⱼ − xᵢ), to the last bit, unless too many
slopes to list lie within rounding of it. Then it is the exact order statistic, correctly rounded,
which differs from the other only by the rounding of those two subtractions.
"""

from typing import Any

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.data.sample import Sample
from slopewise.estimators.median_slopes.crossings import (
    LEFT,
    RIGHT,
    Order,
    Points,
    Row,
    count_up_to,
    list_up_to,
    new_order,
)
from slopewise.numerics.floats import moved_inside, stepped
from slopewise.numerics.jit import kernel
from slopewise.numerics.random_stream import DEFAULT_SEED, random_index
from slopewise.numerics.selection import kth_smallest

# Counting up to this gives the negative slopes.
BELOW_ZERO = -5e-324

_MARKS_TO_LIST = 12
_FEW_PAIRS = 600
_ROOM_PER_POINT = 16
# A slope computed in floating point is fewer floats than this from the exact one.
_ROUNDING_STEPS = 8


class Slopes:
    """The slopes of the pairs in each row of `points`. `total` is their number.

    Larger `room` lets more near-ties be listed.
    """

    def __init__(self, points: Points, room: int = 2**15) -> None:
        self.points = points
        self.total = np.empty(len(points.x), np.int64)
        self._room = max(room, _ROOM_PER_POINT * points.x.shape[1])
        self._marks = np.empty(points.x.shape)
        _draw_marks(*points, self._marks, self.total)
        self._marks.sort(axis=1)

    def count(self, limits: Any) -> Ints:
        """How many slopes are at most each limit. The limits broadcast to (rows, k)."""
        limits = np.zeros((len(self.total), 1)) + limits
        counts = np.empty(limits.shape, np.int64)
        _count_rows(*self.points, limits, counts)
        return counts

    def select(self, ranks: Ints) -> Floats:
        """The slopes with these ranks, from 0, shaped (rows, k). Past either end is infinity."""
        found = np.empty(ranks.shape)
        ranks = np.ascontiguousarray(ranks, np.int64)
        _select_rows(*self.points, self._marks, self.total, ranks, np.empty(self._room), found)
        return found


def sorted_points(sample: Sample) -> Points:
    """The points of each sample, such that any two with different x are a pair."""
    order = np.argsort(sample.x, axis=1)
    order += np.arange(len(sample))[:, None] * sample.n
    x = sample.x.take(order)
    return Points(x, sample.y.take(order), dense_ranks(x), np.full(x.shape, LEFT | RIGHT, np.int8))


def dense_ranks(ascending: np.ndarray) -> Ints:
    """For each value of sorted rows, the number of distinct values below it."""
    rank = np.zeros(ascending.shape, np.int64)
    np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1, out=rank[:, 1:])
    return rank


def all_slopes(sample: Sample) -> Slopes:
    """The slopes between all points of each sample that differ in x."""
    return Slopes(sample.shared(sorted_points))


def middle_ranks(count: Ints) -> Ints:
    """For each count, the two ranks whose values average to the median."""
    return (count[:, None] + np.array([-1, 0])) // 2


@kernel(light=True)
def _draw_marks(x: Floats, y: Floats, rank: Ints, role: Any, marks: Floats, totals: Ints) -> None:
    """Number the pairs, and draw one from each of as many equal stretches as there are points."""
    size = x.shape[1]
    rights, partners = np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(len(x)):
        seen = higher = total = 0
        for i in range(size - 1, -1, -1):
            if i < size - 1 and rank[row, i] != rank[row, i + 1]:
                higher = seen
            partners[i] = higher * (role[row, i] & LEFT)
            total += partners[i]
            rights[seen] = i
            seen += role[row, i] >> 1
        totals[row] = total
        i = passed = 0
        for mark in range(size if total else 0):
            # In floating point, since the product passes 2⁶³ at 2.6 million points.
            position = (float(mark) * total + random_index(DEFAULT_SEED, mark, total)) / size
            number = max(passed, min(int(position), total - 1))
            while number >= passed + partners[i]:
                passed += partners[i]
                i += 1
            j = rights[number - passed]
            marks[row, mark] = (y[row, j] - y[row, i]) / (x[row, j] - x[row, i])


@kernel(light=True)
def _count_rows(x: Floats, y: Floats, rank: Ints, role: Any, limits: Floats, counts: Ints) -> None:
    ahead, few = np.empty(x.shape[1], np.int64), np.empty(x.shape[1])
    for row in range(len(x)):
        points, order = (x[row], y[row], rank[row], role[row]), new_order(x.shape[1])
        for k in range(limits.shape[1]):
            # Just above the last limit, it is quicker to list the few slopes between the two.
            between = -1
            if k and limits[row, k] > limits[row, k - 1]:
                between = list_up_to(points, order, limits[row, k], few)
            if between < 0:
                counts[row, k] = count_up_to(points, order, limits[row, k], ahead)
            else:
                counts[row, k] = counts[row, k - 1] + between


@kernel(light=True)
def _select_rows(
    x: Floats,
    y: Floats,
    rank: Ints,
    role: Any,
    marks: Floats,
    totals: Ints,
    wanted: Ints,
    listed: Floats,
    found: Floats,
) -> None:
    ahead = np.empty(x.shape[1], np.int64)
    for row in range(len(x)):
        points, order = (x[row], y[row], rank[row], role[row]), new_order(x.shape[1])
        _select(points, order, ahead, marks[row], totals[row], wanted[row], listed, found[row])


@kernel
def _select(
    points: Row,
    order: Order,
    ahead: Ints,
    marks: Floats,
    total: int,
    wanted: Ints,
    listed: Floats,
    found: Floats,
) -> None:
    # Ranks `below` to `within` − 1 lie in (low, high]. `listed` holds `count` from rank `skipped`.
    low, high, below, within = -np.inf, np.inf, 0, total
    skipped, count, settled = 0, -1, False
    for k in range(len(wanted)):
        target = wanted[k]
        if not 0 <= target < total:
            found[k] = -np.inf if target < 0 else np.inf
            continue
        if target >= within:
            low, high, below, within, settled = high, np.inf, within, total, False
        elif target < below:
            low, high, below, within, settled = -np.inf, low, 0, below, False
        budget, steps = max(_MARKS_TO_LIST * total // len(marks), _FEW_PAIRS), 1
        while not settled:
            count, settled = -1, stepped(low, 1) >= high
            if within - below <= (len(listed) if settled else budget):
                # The margin takes in slopes that rounding moves across an end, if they are few.
                for margin in range(_ROUNDING_STEPS, 0 if settled else -1, -_ROUNDING_STEPS):
                    skipped = count_up_to(points, order, stepped(low, -margin), ahead)
                    count = list_up_to(points, order, stepped(high, margin), listed)
                    if skipped <= below and skipped + count >= within:
                        settled = True
                        break
                    count, budget = -1, (within - below) // 4
            if not settled:
                wish = _mark_near(marks, low, high, (target - below + 0.5) / (within - below))
                trial = moved_inside(wish, low, high, steps)
                steps = steps if trial == wish else min(4 * steps, 2**50)
                reached = count_up_to(points, order, trial, ahead)
                if reached > target:
                    high, within = trial, reached
                else:
                    low, below = trial, reached
        if count < 0:
            found[k] = high if low > -np.inf else low
        else:
            found[k] = kth_smallest(listed[:count], target - skipped)


@kernel
def _mark_near(marks: Floats, low: float, high: float, share: float) -> float:
    """The mark that lies this share of the way through (low, high], or else the nearer end."""
    first, end = _marks_up_to(marks, low), _marks_up_to(marks, high)
    if first == end:
        return low if share < 0.5 else high
    distance = min(share, 1 - share) * (end - first)
    if distance < _MARKS_TO_LIST:  # close by, so step over the rank and shut the bracket
        distance = min(distance + np.sqrt(distance) + 1, (end - first) / 2)
    return marks[first + int(distance) if share < 0.5 else end - 1 - int(distance)]


@kernel
def _marks_up_to(marks: Floats, limit: float) -> int:
    first, end = 0, len(marks)
    while first < end:
        middle = (first + end) // 2
        first, end = (middle + 1, end) if marks[middle] <= limit else (first, middle)
    return first
