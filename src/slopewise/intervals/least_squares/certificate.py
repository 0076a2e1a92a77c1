"""The certified extreme of least squares for one sample, reduced to cases that branching can take.

Branching needs finite boxes whose x intervals share no point. Stretching all x about a point leaves
the line's height there unchanged and shrinks its slope, which removes both exceptions:

- Where the intervals touch and the maximum is finite, stretching about the touching point never
  loses, so some x may be taken at the far end of its interval.
- With open x ends, data that go beyond ±reach are nearly flat, and have the height of data that
  stop there with one x on the limit.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.boxes import EPSILON, Boxes, binary_scale, finite_range
from slopewise.intervals.extremes import Direction
from slopewise.intervals.geometry.frame import in_user_units
from slopewise.intervals.least_squares.ascent import Candidate, ascend
from slopewise.intervals.least_squares.branching import certified_maximum, middle_points
from slopewise.intervals.least_squares.separation import steepest_slope

# Merging boxes into one case costs about 1/n, so many points need few cases.
_MOST_CASES, _CASE_WORK = 16, 4000
# In units of the finite data's spread. The first that settles the maximum is used.
_SLOPE_REACHES, _HEIGHT_REACHES = (2.0**10, 2.0**36), (2.0**10, 2.0**24)


def certified_extreme(
    boxes: Boxes, direction: Direction, tolerance: float
) -> tuple[float, Floats, Floats]:
    """An upper bound, and the x and y of a witness. y is finite, and so is the maximum."""
    # Centring between the innermost ends keeps a narrow separation of the x intervals exact.
    x_centre = np.median([np.median(boxes.x_middle), boxes.x_lower.max(), boxes.x_upper.min()])
    centre = np.array([[x_centre], [np.median(boxes.y_middle)]])
    standard = np.array(boxes) - centre.repeat(2, axis=0)
    sizes = [np.abs(finite_range(*ends)).max(keepdims=True) for ends in np.split(standard, 2)]
    scale = binary_scale(np.array(sizes))
    standard /= scale.repeat(2, axis=0)
    lever = (direction[1] - direction[0] * x_centre) / scale[0, 0]
    length = binary_scale(max(abs(direction[0]), abs(lever)))

    level, best = _maximum(standard, (direction[0] / length, lever / length), tolerance)

    base, rest = direction[0] * centre[1, 0], level * scale[1, 0] * length
    lever_error = abs(lever * best.slope) * scale[1, 0]
    bound = base + rest + 2 * EPSILON * (abs(base) + abs(rest) + lever_error)
    x, y = in_user_units(best.points, standard, np.array(boxes), centre, scale)
    return float(bound), x, y


def _maximum(boxes: Floats, direction: Direction, tolerance: float) -> tuple[float, Candidate]:
    """For boxes whose finite ends lie within ±1, with 0 between the innermost x ends."""
    if np.isfinite(boxes[:2]).all():
        return _finite_maximum(boxes, direction, tolerance)
    d0, d1 = direction
    for reach in _HEIGHT_REACHES if d0 else _SLOPE_REACHES:
        near = np.clip(boxes, -reach, reach)
        far = abs(d1) * steepest_slope(boxes.shape[1], 1.0, reach - 1)
        best = ascend(near, direction, middle_points(near))
        if d0:
            stretch = np.array([[reach], [1]])
            shrunk = near / stretch.repeat(2, axis=0)
            shrunk[0], shrunk[1] = np.minimum(shrunk[0], 0), np.maximum(shrunk[1], 0)
            cases = _with_one_x_at_an_end(shrunk, 1)
            height, flat = _over_cases(cases, shrunk, (d0, 0.0), tolerance, best.value - far)
            best = max(best, ascend(near, direction, stretch * flat.points), key=_value)
            far += height
        if far <= best.value + 1e-12:
            break
    level, found = _finite_maximum(near, direction, tolerance, max(far, best.value))
    return level, max(best, found, key=_value)


def _finite_maximum(
    boxes: Floats, direction: Direction, tolerance: float, floor: float = -np.inf
) -> tuple[float, Candidate]:
    if boxes[0].max() > boxes[1].min():
        return certified_maximum(boxes, direction, tolerance, floor)
    cases = _with_one_x_at_an_end(boxes, np.finfo(float).tiny)
    return _over_cases(cases, boxes, direction, tolerance, floor)


def _over_cases(
    cases: list[Floats], boxes: Floats, direction: Direction, tolerance: float, floor: float
) -> tuple[float, Candidate]:
    """A bound that holds in every case, and the best data that the cases suggest in `boxes`."""
    starts = (ascend(case, direction, middle_points(case)) for case in cases)
    level = max(floor, *map(_value, starts))
    found = []
    for case in cases:
        level, best = certified_maximum(case, direction, tolerance, level)
        found.append(ascend(boxes, direction, best.points))
    return level, max(found, key=_value)


def _with_one_x_at_an_end(boxes: Floats, distance: float) -> list[Floats]:
    """Cases that cover, up to the order of points, all data with an x at an end this far from 0.

    A case stands for a run of similar boxes. Its last slot holds whichever is at the end, and each
    other slot is widened to hold its own box or the next.
    """
    cases, most = [], int(np.clip(_CASE_WORK // boxes.shape[1], 1, _MOST_CASES))
    for end, sign in ((0, -1), (1, 1)):
        able = np.flatnonzero(sign * boxes[end] >= distance)
        distinct = able[np.unique(boxes[::-1, able], axis=1, return_index=True)[1]]
        for run in np.array_split(distinct, min(len(distinct), most)) if len(able) else ():
            case = boxes.copy()
            case[::2, run[:-1]] = np.minimum(boxes[::2, run[:-1]], boxes[::2, run[1:]])
            case[1::2, run[:-1]] = np.maximum(boxes[1::2, run[:-1]], boxes[1::2, run[1:]])
            ends, lows, highs = boxes[end, run], boxes[2, run], boxes[3, run]
            case[:, run[-1]] = ends.min(), ends.max(), lows.min(), highs.max()
            cases.append(case)
    return cases


def _value(candidate: Candidate) -> float:
    return candidate.value
