"""Whether independent groups share a slope, and then an elevation, for any estimator.

A group's intervals at all levels give each slope b a normal score z(b): the interval at the level
of ±z just reaches b. The common slope is the b with the least Σz², and that sum is χ² with one
degree of freedom fewer than there are groups. Since the scores come from the estimator's own
intervals, the test allows for whatever they do: small groups, unequal variances, lopsided limits.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from slopewise.analysis.line import Line
from slopewise.arrays import Floats
from slopewise.data.interval import Interval
from slopewise.errors import DataError
from slopewise.inference.limits import critical_t

_SCORES = np.arange(1, 9) / 2
_STEPS = 2001


class GroupTest(NamedTuple):
    """Tests of equal slopes and, given those, of equal elevations. Both have `freedom` degrees.

    The elevations' test is NaN with controls or without an intercept, where it has no meaning.
    """

    common_slope: float
    common_slope_lower: float
    common_slope_upper: float
    freedom: int
    slopes_statistic: float
    slopes_p_value: float
    elevations_statistic: float
    elevations_p_value: float


def group_test(lines: Sequence[Line]) -> GroupTest:
    """The tests for one method's lines. `DataError` unless two have a slope with finite limits."""
    from scipy.special import chdtrc  # slow to import

    curves = [(line, curve) for line in lines if (curve := _score_curve(line))]
    if len(curves) < 2:
        raise DataError("it takes two groups whose slopes have intervals of finite, non-zero width")
    informative = [line for line, _ in curves]
    normal = critical_t(lines[0].choice.level, np.inf)

    def squares(slopes: Floats) -> Floats:
        return sum(curve(slopes) ** 2 for _, curve in curves)  # type: ignore[return-value]

    slopes = [line.fit.slope for line in informative]
    common = _least(squares, min(slopes), max(slopes))
    statistic = float(squares(np.array(common)))
    widths = [line.slope_interval(0.5).width for line in informative]
    limits = _within(squares, common, statistic + normal**2, np.nanmin(widths))
    elevations = math.nan
    if lines[0].fit.data.intercept and lines[0].fit.data.controls is None:
        elevations = _elevations(informative, common, limits.width / 2 / normal, normal)
    freedom = len(curves) - 1
    p_slopes, p_elevations = chdtrc(freedom, [statistic, elevations]).tolist()
    return GroupTest(common, *limits, freedom, statistic, p_slopes, elevations, p_elevations)


def _score_curve(line: Line) -> Callable[[Floats], Floats] | None:
    """z(b), which stays level beyond the last finite limit and is continued straight otherwise."""
    from scipy.interpolate import PchipInterpolator

    limits = np.array([line.slope_interval(math.erf(z / math.sqrt(2))) for z in _SCORES])
    slopes = np.r_[limits[::-1, 0], line.fit.slope, limits[:, 1]]
    scores = np.r_[-_SCORES[::-1], 0, _SCORES]
    finite = np.isfinite(slopes)
    # Limits from ranks or resamples repeat; a slope takes the lowest level that reaches it.
    order = np.argsort(np.abs(scores[finite]), kind="stable")
    slopes, first = np.unique(slopes[finite][order], return_index=True)
    scores = scores[finite][order][first]
    if len(slopes) < 3 or not (np.diff(scores) > 0).all():
        return None
    inner, rises = PchipInterpolator(slopes, scores), np.diff(scores) / np.diff(slopes)
    below, above = rises[0] * finite[0], rises[-1] * finite[-1]

    def curve(b: Floats) -> Floats:
        held = np.clip(b, slopes[0], slopes[-1])
        return inner(held) + (b - held) * np.where(b < held, below, above)

    return curve


def _least(squares: Callable[[Floats], Floats], low: float, high: float) -> float:
    """By a grid that closes in, since the sum need not be convex."""
    for _ in range(3):
        grid = np.linspace(low, high, _STEPS)
        best = int(np.argmin(squares(grid)))
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, _STEPS - 1)]
    return float(grid[best])


def _within(
    squares: Callable[[Floats], Floats], centre: float, most: float, unit: float
) -> Interval:
    """The slopes about `centre` at which the sum stays under `most`."""
    steps = np.r_[0, unit * np.logspace(-4, 4, _STEPS)]
    found = []
    for side in (-1, 1):
        values = np.maximum.accumulate(squares(centre + side * steps))
        found.append(centre + side * float(np.interp(most, values, steps, right=np.inf)))
    return Interval(*found)


def _elevations(lines: Sequence[Line], slope: float, slope_se: float, normal: float) -> float:
    """Wald's statistic for the heights of parallel lines through the groups' best-known points."""
    pivots, heights, errors = np.transpose([_best_known_point(line) for line in lines])
    pivots -= pivots.mean()
    if not np.isfinite([*errors, slope_se]).all() or not errors.all():
        return math.nan
    unit = errors.max()
    elevations, levers = (heights - slope * pivots) / unit, pivots * slope_se / unit
    covariance = np.diag((errors / normal / unit) ** 2) + np.outer(levers, levers)
    differences = np.diff(np.eye(len(lines)), axis=0)
    gaps = differences @ elevations
    return float(gaps @ np.linalg.solve(differences @ covariance @ differences.T, gaps))


def _best_known_point(line: Line) -> tuple[float, float, float]:
    """x, height and margin where the band is narrowest, and so does not depend on the slope."""
    x = line.fit.data.sample.x[0]
    places = np.r_[x.mean(), np.linspace(x.min(), x.max(), 40)]
    widths = line.band(places).width
    best = np.argmin(widths)
    return places[best], line.fit.predict(places[best]), widths[best] / 2
