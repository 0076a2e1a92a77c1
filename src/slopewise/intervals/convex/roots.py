"""The level at which a falling function changes sign.

The function is piecewise linear or jumps, and levels range over all of floating point. So secants
are taken in the level, and halves in its inverse hyperbolic sine.
"""

import math
from collections.abc import Callable

HIGHEST_LEVEL = 1e200
FINEST = 1e-14
_MOST_PROPOSALS = 40


def find_root(
    falling: Callable[[float], float],
    start: float,
    step: float,
    width: float,
    propose: Callable[[float], float | None] | None = None,
) -> bool:
    """Call `falling` on both sides of its change of sign, if it has one. Zero counts as positive.

    The last levels differ by `width`, or by that share of their size. `propose` may name the next
    level to try, given that distance.
    """
    here, value, width = float(start), float(falling(start)), max(width, FINEST)
    stride = (1 if value >= 0 else -1) * max(step / math.hypot(1, here), width)
    while True:
        last, last_value, limit = here, value, math.asinh(HIGHEST_LEVEL)
        place = min(max(math.asinh(here) + stride, -limit), limit)
        here = math.sinh(place)
        if ((value := float(falling(here))) >= 0) != (stride > 0):
            break
        if abs(place) == limit:
            return False
        stride *= 3
    (low, high), moves = sorted((last, here)), [math.inf, math.inf]
    while high - low > (close := width * math.hypot(1, min(abs(low), abs(high)))):
        level = propose(close) if propose and len(moves) < _MOST_PROPOSALS else None
        if level is None and value != last_value:
            move = value / (last_value - value) * (here - last)
            # Brent's safeguard: secants must shrink, and may not end in a crawl.
            if low <= here + move <= high and max(abs(move), close) < moves[-2] / 2:
                level = here + move
        if level is None:
            wide = high - low > 1 + min(abs(low), abs(high))
            level = (
                math.sinh(math.asinh(low) / 2 + math.asinh(high) / 2) if wide else (low + high) / 2
            )
        level = min(max(level, low + close / 2), high - close / 2)
        moves.append(abs(level - here))
        last, last_value, here, value = here, value, level, float(falling(level))
        low, high = (here, high) if value >= 0 else (low, here)
    return True
