"""Seeded random indices for kernels: SplitMix64, addressed by position instead of by state."""

import numpy as np

from slopewise.numerics.jit import kernel
from slopewise.options import checked_whole

DEFAULT_SEED = 0


def checked_seed(seed: int) -> int:
    """The seed as kernels take it."""
    return checked_whole("seed", seed, 0) % 2**63


@kernel(wraps_around=True)
def _mix(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel(wraps_around=True)
def random_index(seed: int, position: int, size: int) -> int:
    """Draw number `position` of the stream `seed`, uniform on 0 … size − 1."""
    step = np.uint64(np.int64(position + 1)) * np.uint64(0x9E3779B97F4A7C15)
    fraction = np.int64(_mix(_mix(np.uint64(seed)) + step) >> np.uint64(11)) * 2.0**-53
    return int(fraction * size)
