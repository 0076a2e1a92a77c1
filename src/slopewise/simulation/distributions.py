"""Draws from any distribution of scipy.stats."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from slopewise.arrays import Floats

# The usual ones come straight from NumPy, which saves each job the import of scipy.stats.
DIRECT: dict[str, Callable[..., Floats]] = {
    "norm": lambda rng, size: rng.standard_normal(size),
    "uniform": lambda rng, size: rng.random(size),
    "expon": lambda rng, size: rng.standard_exponential(size),
    "cauchy": lambda rng, size: rng.standard_cauchy(size),
    "t": lambda rng, size, df: rng.standard_t(df, size),
    "lognorm": lambda rng, size, s: rng.lognormal(0.0, s, size),
}


def draw(
    distribution: Mapping[str, Any], rng: np.random.Generator, size: tuple[int, int]
) -> Floats:
    """loc + scale × the standard form of `dist`."""
    name, shapes = distribution["dist"], distribution["shapes"]
    if name in DIRECT:
        values = DIRECT[name](rng, size, **shapes)
    else:
        import scipy.stats

        values = getattr(scipy.stats, name).rvs(**shapes, size=size, random_state=rng).astype(float)
    if distribution["scale"] != 1:
        values *= distribution["scale"]
    if distribution["loc"]:
        values += distribution["loc"]
    return values
