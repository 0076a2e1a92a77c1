"""The data on which the default intervals are judged: ordinary in a laboratory or a survey.

Every design has the same true line. Its slope is so near 1 that equal errors in x and y meet the
assumptions of all the methods that allow errors in both, and far enough from 1 that an interval
stuck on the lattice of whole numbers misses it.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import stats

from slopewise.arrays import Floats

INTERCEPT, SLOPE = 0.3, 1.03
# Which variables have errors. "stated" errors differ from point to point, and the fit is told them.
Errors = Literal["y", "x", "both", "stated"]

_OUTLYING_SHARE, _OUTLYING_DISTANCE = 0.1, 4.0


class Design(NamedTuple):
    """The distribution of the true x, the errors' SD as a function of it, and what else is amiss.

    `outliers` names the variable in which a tenth of the points move by four SDs of the signal,
    upward or, if `either_way`, in a random direction.
    """

    true_x: Any
    sd: Callable[[Floats], Floats | float]
    heavy_tails: bool = False
    whole_numbers: bool = False
    scatter: float = 0.0
    curvature: float = 0.0
    outliers: Literal["x", "y"] | None = None
    either_way: bool = False


_ZERO_TO_TEN = stats.uniform(0, 10)
DESIGNS = {
    "textbook": Design(stats.norm(10, 3), lambda x: 1.0),
    "uniform x": Design(_ZERO_TO_TEN, lambda x: 1.0),
    "constant CV": Design(stats.loguniform(1, 100), lambda x: 0.05 * x),
    "SD rising": Design(_ZERO_TO_TEN, lambda x: 0.15 + 0.135 * x),
    "SD falling": Design(_ZERO_TO_TEN, lambda x: 1.5 - 0.135 * x),
    "skewed x": Design(stats.lognorm(1), lambda x: 0.4),
    "skewed x, constant CV": Design(stats.lognorm(1), lambda x: 0.1 * x),
    "t3 errors": Design(_ZERO_TO_TEN, lambda x: 1.0, heavy_tails=True),
    "rounded": Design(stats.uniform(130, 20), lambda x: 1.0, whole_numbers=True),
    "coarsely rounded": Design(_ZERO_TO_TEN, lambda x: 0.5, whole_numbers=True),
    "intrinsic scatter": Design(_ZERO_TO_TEN, lambda x: 0.55, scatter=1.0),
    "mild curve": Design(stats.gamma(3), lambda x: 0.6, curvature=0.05),
    "y outliers": Design(_ZERO_TO_TEN, lambda x: 0.7, outliers="y", either_way=True),
    "y raised": Design(_ZERO_TO_TEN, lambda x: 0.7, outliers="y"),
    "x raised": Design(_ZERO_TO_TEN, lambda x: 0.7, outliers="x"),
}


def generate(
    rng: np.random.Generator,
    n: int | tuple[int, int],
    design: str,
    errors: Errors,
    population: bool = False,
) -> dict[str, Floats]:
    """Columns x, y, sx and sy: one sample of n points, or a batch if n is (samples, points).

    A `population` is for finding a method's large-sample line. Its x and its errors are evenly
    spaced quantiles, since a random sample's variance settles very slowly under t₃. And uniform
    noise takes the place of rounding, so that the line does not stick to the grid.
    """
    chosen = DESIGNS[design]
    true_x = chosen.true_x.ppf(_even_shares(rng, n) if population else rng.random(n))
    if chosen.whole_numbers and errors == "y":
        true_x = np.round(true_x)
    if chosen.whole_numbers and errors == "x":
        true_x = (np.round(INTERCEPT + SLOPE * true_x) - INTERCEPT) / SLOPE
    columns = {"x": true_x, "y": INTERCEPT + SLOPE * true_x + chosen.scatter * rng.normal(size=n)}
    if chosen.curvature:
        columns["y"] += chosen.curvature * _parabola(true_x, chosen.true_x)
    for name in "xy":
        sd = np.full(n, chosen.sd(true_x) if errors in (name, "both", "stated") else 0.0)
        if errors == "stated":
            sd *= rng.uniform(0.1, 1, n) / 0.55
        values = columns[name] + sd * _noise(rng, n, chosen, population)
        if chosen.outliers == name:
            values += _displacements(rng, n, chosen)
        if chosen.whole_numbers:
            values = (
                values + rng.uniform(-0.5, 0.5, n) * (sd > 0) if population else np.round(values)
            )
        columns |= {name: values, f"s{name}": sd}
    return columns


def _noise(
    rng: np.random.Generator, n: int | tuple[int, int], design: Design, population: bool
) -> Floats:
    """Errors of variance 1."""
    if not population:
        return rng.standard_t(3, n) / np.sqrt(3) if design.heavy_tails else rng.normal(size=n)
    shares, places = np.unique(_even_shares(rng, n), return_inverse=True)
    quantiles = (stats.t(3) if design.heavy_tails else stats.norm).ppf(shares)
    return quantiles[places] / quantiles.std()


def _even_shares(rng: np.random.Generator, n: int | tuple[int, int]) -> Floats:
    ranks = rng.random(n).argsort(axis=-1)
    return (ranks + 0.5) / ranks.shape[-1]


def _displacements(rng: np.random.Generator, n: int | tuple[int, int], design: Design) -> Floats:
    lottery = rng.random(n)
    moved = lottery.argsort(axis=-1) < round(_OUTLYING_SHARE * lottery.shape[-1])
    direction = rng.choice([-1, 1], n) if design.either_way else 1
    return moved * direction * _OUTLYING_DISTANCE * design.true_x.std()


def _parabola(true_x: Floats, distribution: Any) -> Floats:
    """A curve that leaves the best straight line through the true values as it is."""
    mean, variance, skew = distribution.stats("mvs")
    z = (true_x - mean) / np.sqrt(variance)
    return np.sqrt(variance) * (z * z - skew * z - 1)
