"""The best of many candidate slopes for LTS or LMS, without scoring most of them.

A slope's score needs its residuals sorted: the best intercept belongs to h consecutive ones. The
candidates are split at their median again and again, and a part is dropped when a lower bound shows
that none in it beats the best so far. So the answer is that of scoring them all. The bounds:

Crowding. Over a range of slopes each residual sweeps an interval. Histograms of the intervals' ends
limit how many residuals any band of a given width can hold, and a good score needs a crowded band.

Curvature, for LTS. The score is the least of parabolas in the slope, one for each subset of h
points, whose leading coefficients are at most some L. So between two scored slopes b₁ and b₂ it
sags below its chord by no more than L (b − b₁)(b₂ − b).
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.estimators.bucket_sort import bucket_sort
from slopewise.estimators.pair_starts import fill_pair_lines, settle_exact_fit
from slopewise.estimators.robust_units import LARGEST_SCALE, rounding
from slopewise.estimators.selection import kth_smallest
from slopewise.estimators.status import Status
from slopewise.jit import kernel

_FARTHEST_RESIDUAL = 1e140
_OUT_OF_RANGE, _TIED_X = Status.OUT_OF_RANGE.value, Status.TIED_X.value


class _Line(NamedTuple):
    """A scored line. `width` is the range of its h residuals, which is also the score for LMS."""

    a: float
    b: float
    score: float
    width: float


def trimmed_fits(
    u: Floats, v: Floats, h: int, squares: bool, starts: int, seed: int
) -> tuple[Floats, Ints]:
    """Each sample's a, b, score and width, and its status. `squares` picks LTS over LMS."""
    size, n = u.shape
    table, status = np.empty((4, size)), np.empty(size, np.int64)
    bins = int(12 * n**0.5)
    scratch = (
        np.empty((2, n)),
        np.empty((2, n), np.uint32),
        np.empty(min(n, 2**22), np.uint32),
        np.empty((2, bins + 1), np.int32),
    )
    _fill_fits(u, v, h, squares, seed, np.empty((2, starts)), scratch, table, status)
    return table, status


@kernel
def _fill_fits(
    u: Floats,
    v: Floats,
    h: int,
    squares: bool,
    seed: int,
    lines: Floats,
    scratch: tuple,
    table: Floats,
    status: Ints,
) -> None:
    for row in range(len(u)):
        count = fill_pair_lines(u[row], v[row], seed, lines[0], lines[1])
        a, b, score, width = _search(u[row], v[row], h, squares, lines[1, :count], scratch)
        status[row] = 0 if width < LARGEST_SCALE else _OUT_OF_RANGE
        if width <= rounding(a):
            a, b, unique = settle_exact_fit(u[row], v[row], a, b, h, scratch[0][0])
            score, width, status[row] = 0.0, 0.0, 0 if unique else _TIED_X
        table[0, row], table[1, row], table[2, row], table[3, row] = a, b, score, width


@kernel
def _search(u: Floats, v: Floats, h: int, squares: bool, slopes: Floats, scratch: tuple) -> _Line:
    curvature = _largest_curvature(u, h, scratch[0][0]) if squares else np.inf
    best = _Line(0.0, 0.0, np.inf, 1.0)
    # Parts wait in a queue, so the search is coarse before it is fine and finds a good line early.
    # Each has its range in `slopes`, and the slope and score on either side (0 if not scored).
    parts = [(0, len(slopes), -np.inf, 0.0, np.inf, 0.0)]
    taken = 0
    while taken < len(parts) and best.width > rounding(best.a):
        start, stop, left, left_score, right, right_score = parts[taken]
        taken += 1
        end, lowest, highest = start, np.inf, -np.inf
        for i in range(start, stop):
            b = slopes[i]
            chord = (left_score * (right - b) + right_score * (b - left)) / (right - left)
            floor = chord * (1 - 1e-9) - curvature * (b - left) * (right - b)
            if left < b < right and not best.score < floor < np.inf:
                slopes[end] = b
                end += 1
                lowest, highest = min(lowest, b), max(highest, b)
        if end == start or _too_sparse(u, v, h, squares, lowest, highest, best, scratch):
            continue
        middle = (start + end) // 2
        b, score = kth_smallest(slopes[start:end], middle - start), 0.0
        if squares or lowest == highest or not _too_sparse(u, v, h, squares, b, b, best, scratch):
            line = _scored(u, v, h, squares, b, best, scratch)
            best, score = line if line.score < best.score else best, line.score
        parts.append((start, middle, left, left_score, b, score))
        parts.append((middle + 1, end, b, score, right, right_score))
    return best


@kernel
def _largest_curvature(u: Floats, h: int, work: Floats) -> float:
    """The sum of the h largest u², which no h points' sum of squared deviations exceeds."""
    for i in range(len(u)):
        work[i] = -u[i] * u[i]
    kth_smallest(work, h - 1)
    total = 0.0
    for i in range(h):
        total -= work[i]
    return total


@kernel
def _scored(
    u: Floats, v: Floats, h: int, squares: bool, b: float, near: _Line, scratch: tuple
) -> _Line:
    """The best line of slope b. `near` tells the sort where to expect the residuals."""
    n, work, ordered = len(u), scratch[0][0], scratch[0][1]
    for i in range(n):
        work[i] = max(-_FARTHEST_RESIDUAL, min(_FARTHEST_RESIDUAL, v[i] - b * u[i]))
    spread = near.width + abs(b - near.b)
    bucket_sort(work, near.a, spread, scratch[1][0], scratch[2], ordered)
    if squares:
        return _least_squares_run(ordered, h, b, work)
    first, least = 0, np.inf
    for i in range(n - h + 1):
        width = ordered[np.uint64(i + h - 1)] - ordered[i]
        if width < least:
            first, least = i, width
    return _Line(ordered[first] + least / 2, b, least, least)


@kernel(fastmath={"contract"})
def _least_squares_run(ordered: Floats, h: int, b: float, work: Floats) -> _Line:
    """The h consecutive residuals with the least sum of squared deviations.

    Every run holds the middle residual. Sums grow outward from it, so outliers never cancel.
    """
    n = len(ordered)
    middle, centre, per_point = n // 2, ordered[n // 2], 1 / h
    total = squares = 0.0
    for i in range(middle - 1, -1, -1):
        deviation = ordered[np.uint64(i)] - centre
        total += deviation
        squares += deviation * deviation
        work[np.uint64(2 * i)], work[np.uint64(2 * i + 1)] = total, squares
    total = squares = 0.0
    first, least, mean = 0, np.inf, 0.0
    for last in range(middle, n):
        deviation = ordered[np.uint64(last)] - centre
        total += deviation
        squares += deviation * deviation
        i = last - h + 1
        if i >= 0:
            run_total = total + (work[np.uint64(2 * i)] if i < middle else 0.0)
            run_squares = squares + (work[np.uint64(2 * i + 1)] if i < middle else 0.0)
            score = run_squares - run_total * run_total * per_point
            if score < least:
                first, least, mean = i, score, run_total * per_point
    return _Line(centre + mean, b, max(least, 0.0), ordered[first + h - 1] - ordered[first])


@kernel
def _too_sparse(
    u: Floats,
    v: Floats,
    h: int,
    squares: bool,
    lowest: float,
    highest: float,
    best: _Line,
    scratch: tuple,
) -> bool:
    """Whether the crowding bound rules out every slope from `lowest` to `highest`."""
    if best.score == np.inf:
        return False
    begun, ended = scratch[3][0], scratch[3][1]
    bins = len(begun) - 1
    reach = 1.5 * best.width + max(lowest - best.b, best.b - highest, 0.0)
    size = 2 * reach / bins
    _count_ends(u, v, lowest, highest, best.a - reach, size, scratch)
    if not squares:
        return _fullest_band(begun, ended, int(best.width / size) + 1) < h
    # The sum of the h least squares is the integral over t² of how many of them exceed t².
    rung, floor = max(2, bins // 96), 0.0
    for span in range(rung, bins, rung):
        outside = h - _fullest_band(begun, ended, span)
        floor += max(outside, 0) * (2 * span - rung) * rung * (size / 2) ** 2
        if outside <= 0 or floor > best.score:
            break
    return floor > best.score


@kernel
def _count_ends(
    u: Floats, v: Floats, lowest: float, highest: float, origin: float, size: float, scratch: tuple
) -> None:
    """Count the residuals' intervals that have begun, and that have ended, before each bin.

    Residuals beyond the outer bins are moved into them, which can only add to the crowding.
    """
    starts, stops, begun, ended = scratch[1][0], scratch[1][1], scratch[3][0], scratch[3][1]
    last, per_size = float(len(begun) - 1), 1 / size
    for i in range(len(u)):
        one = (v[i] - lowest * u[i] - origin) * per_size + 1
        other = (v[i] - highest * u[i] - origin) * per_size + 1
        one, other = max(1.0, min(last, one)), max(1.0, min(last, other))
        starts[i], stops[i] = np.int32(min(one, other)), np.int32(max(one, other))
    for place in range(len(begun)):
        begun[place] = ended[place] = 0
    for i in range(len(u)):
        begun[starts[i]] += 1
        ended[stops[i]] += 1
    total_begun = total_ended = 0
    for place in range(len(begun)):
        total_begun += begun[place]
        total_ended += ended[place]
        begun[place], ended[place] = total_begun, total_ended


@kernel
def _fullest_band(begun: np.ndarray, ended: np.ndarray, span: int) -> int:
    """The most intervals that a band can meet if it is at most `span` bins wide."""
    most = np.int32(0)
    for first in range(len(begun) - span - 1):
        most = max(most, np.int32(begun[np.uint64(first + span + 1)] - ended[first]))
    return int(most) if span + 1 < len(begun) else begun[-1]
