"""The step to which values were rounded."""

import numpy as np

from slopewise.arrays import Floats
from slopewise.numerics.jit import kernel

_VALUES_LOOKED_AT = 1024
_MOST_REDUCTIONS = 8


def rounding_step(values: Floats, two_levels: bool = False) -> Floats:
    """For each row, the largest step of a grid that holds its values, or 0 if there is none.

    It is the greatest common divisor of the gaps, by Euclid's method. Two levels are a grid only
    with `two_levels`, and if neither is a single value.
    """
    ordered = np.array(values[:, :: -(-values.shape[1] // _VALUES_LOOKED_AT)], float, order="C")
    ordered.sort()
    steps = np.empty(len(values))
    _fill_steps(ordered, two_levels, steps)
    return steps


@kernel(light=True)
def _fill_steps(ordered: Floats, two_levels: bool, steps: Floats) -> None:
    for row in range(len(ordered)):
        gaps, step, levels = ordered[row, :-1], np.inf, 1
        for i in range(len(gaps)):
            low, high = ordered[row, i], ordered[row, i + 1]
            gap = high / 2 - low / 2  # halves cannot overflow
            gaps[i] = gap if gap > 5e-15 * abs(low) + 5e-15 * abs(high) else 0.0
            if gaps[i] > 0:
                step, levels = min(step, gap), levels + 1
        steps[row] = 0.0
        enough = levels > 2 or (levels == 2 and two_levels and gaps[0] == gaps[len(gaps) - 1] == 0)
        for _ in range(_MOST_REDUCTIONS if enough else 0):
            finer, near = step, 0
            for i in range(len(gaps)):
                # So far out that its place on the grid is lost to rounding, a value is no evidence.
                if gaps[i] / 1e6 < step:
                    left = abs(gaps[i] - np.rint(gaps[i] / step) * step)
                    finer = left if 1e-4 * step < left < finer else finer
                    near += int(gaps[i] / 1e4 < step)
            if finer == step:
                steps[row] = 2 * step if 2 * near > len(gaps) else 0.0
                break
            step = finer
