"""Rounded values, spread evenly over their rounding step.

Statistics of ranks stick to the grid of rounded data, where they are both wrong and precise. The
spread data have no grid, and the same line.
"""

import dataclasses

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.sample import Sample
from slopewise.numerics.rounding import rounding_step

# Multiples of these, modulo 1, fill the unit square evenly: the inverse golden ratio, and √2 − 1.
_STRIDES = {"y": (5**0.5 - 1) / 2, "x": 2**0.5 - 1}


def spread_over_steps(sample: Sample, x_step: Floats | float, y_step: Floats | float) -> Sample:
    """`sample` with each value moved by up to half its step, whatever the order of the rows."""
    steps = {"x": x_step, "y": y_step}
    if not any(map(np.any, steps.values())):
        return sample
    # A falling line is treated as its mirror image, so that negating x or y mirrors the result.
    sign = np.where(sample.moments.r < 0, -1.0, 1.0)
    steps["y"] = y_step * sign
    order = np.argsort(sample.x + 1j * (sign[:, None] * sample.y), axis=1)
    places = np.arange(sample.n) - (sample.n - 1) / 2
    moved = {}
    for name, step in steps.items():
        offsets = np.empty_like(sample.x)
        np.put_along_axis(offsets, order, (places * _STRIDES[name] + 0.5) % 1 - 0.5, axis=1)
        moved[name] = getattr(sample, name) + np.reshape(step, (-1, 1)) * offsets
    return dataclasses.replace(sample, **moved)


def with_y_spread(sample: Sample) -> Sample:
    """For methods that take x as exact, so that its grid is a design and not rounding."""
    return spread_over_steps(sample, 0.0, rounding_step(sample.y, two_levels=True))
