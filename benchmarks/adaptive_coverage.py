"""Print the table in docs/adaptive.md: `adaptive_deming`'s band under errors that are lopsided."""

from collections.abc import Callable

import numpy as np
from common import markdown_table

import slopewise as sw
from slopewise.arrays import Floats

REPLICATIONS, SIZES = 2000, (20, 40, 200)
AT = np.array([0.0, 1.0, 5.0, 9.0])
Errors = Callable[[np.random.Generator, tuple[int, int]], Floats]


def shifted(share: float, by: float) -> Errors:
    return lambda rng, shape: rng.normal(size=shape) + by * (rng.random(shape) < share)


ERRORS: dict[str, Errors] = {
    "Normal": shifted(0, 0),
    "Exponential": lambda rng, shape: rng.exponential(size=shape) - 1,
    "Log-normal, σ = 0.5": lambda rng, shape: (rng.lognormal(0, 0.5, shape) - np.exp(0.125)) / 0.6,
    "10% raised by 2 SDs": shifted(0.1, 2),
    "10% raised by 4 SDs": shifted(0.1, 4),
    "20% raised by 4 SDs": shifted(0.2, 4),
    "10% raised by 20 SDs": shifted(0.1, 20),
}


def measured(name: str) -> dict[str, str]:
    """The band's least coverage of y = x, and its median width in the middle."""
    row = {"Errors in y": name}
    for n in SIZES:
        rng, shape = np.random.default_rng(n), (REPLICATIONS, n)
        x = rng.uniform(0, 10, shape)
        band = sw.adaptive_deming(x, x + ERRORS[name](rng, shape) / 2).band(AT)
        least = 100 * np.mean(band.contains(AT), axis=0).min()
        row[f"n = {n}"] = f"{least:.1f} ({np.median(band.width, axis=0)[2]:.2f})"
    return row


if __name__ == "__main__":
    print(markdown_table([measured(name) for name in ERRORS]))
