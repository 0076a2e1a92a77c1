"""Data in units that outliers cannot disturb, in which the robust kernels work.

Each variable is centred on its median and divided by a power of two near its median deviation, so
scaling adds no rounding. Values beyond 1e100 such units are pulled in to keep squares finite. That
does not move a line that treats them as outliers, and the solvers refuse a line that does not.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.sample import Sample, Solution
from slopewise.numerics.jit import kernel, plain
from slopewise.numerics.selection import kth_smallest, median

FARTHEST_U, FARTHEST_V = 1e100, 1e120
# A residual scale beyond this comes from values that were pulled in.
LARGEST_SCALE = 1e80
ROUNDING = 1e-14
# A control's centre and unit only condition the equations, so this many rows settle them.
_ROWS_FOR_A_CONTROL = 32


class Units(NamedTuple):
    """The regressors z, (samples, 1 + k, n), and the response v, (samples, n), in robust units.

    `centres` and `units` are (samples, 2 + k), for y, x and the controls. Without weights, `w` has
    no columns. Without an intercept the centres are 0. A `coef` is (samples, 2 + k), in these
    units: the height a, the slope b, and the controls' coefficients.
    """

    z: Floats
    v: Floats
    w: Floats
    centres: Floats
    units: Floats
    intercept: bool

    @property
    def u(self) -> Floats:
        """x in these units."""
        return self.z[:, 0]

    @property
    def unit_y(self) -> Floats:
        """The size of one unit of v."""
        return self.units[:, 0]

    def take(self, rows: Bools | slice) -> "Units":
        """Some of the samples."""
        z, v, w, centres, units = (each[rows] for each in self[:5])
        return Units(z, v, w, centres, units, self.intercept)

    def part(self, points: Ints) -> "Units":
        """Some of the points."""
        w = self.w.take(points, axis=1) if self.w.size else self.w
        return self._replace(z=self.z.take(points, axis=2), v=self.v.take(points, axis=1), w=w)

    def residuals(self, coef: Floats) -> Floats:
        """v less the fit."""
        fitted = np.einsum("sjn,sj->sn", self.z, coef[:, 1:])
        return np.subtract(self.v - coef[:, :1], fitted, out=fitted)

    def for_user(self, coef: Floats) -> Floats:
        """The coefficients in the user's units; NaN for one that underflows."""
        found = np.empty_like(coef)
        _fill_user_coefficients(coef, self.centres, self.units, found)
        return found

    @property
    def to_user(self) -> Floats:
        """The matrices, (samples, 2 + k, 2 + k), for a change in `coef` in the user's units."""
        ratios, (size, p) = self.units[:, :1] / self.units, self.units.shape
        matrices = np.zeros((size, p, p))
        matrices.reshape(size, p * p)[:, :: p + 1] = ratios
        matrices[:, 0] = -ratios * self.centres
        matrices[:, 0, 0] = self.unit_y
        return matrices

    def change_for_user(self, change: Floats) -> Floats:
        """A change in `coef`, in the user's units."""
        return np.vecdot(self.to_user, change[:, None])

    def solution(
        self,
        coef: Floats,
        status: Ints,
        details: dict[str, Any],
        **checks: Any,
    ) -> Solution:
        """`coef` as a solver's answer. Interval rules find it again in the details."""
        found = self.for_user(coef)
        controls = found[:, 2:] if found.shape[1] > 2 else None
        return Solution(
            found[:, 1], found[:, 0], status, details | {"_coef": coef}, controls=controls, **checks
        )


def spread_rows(n: int, count: int) -> Ints:
    """A random row from each of about `count` equal stretches, the same on every call."""
    stride = n // count
    rows = np.arange(0, n - stride + 1, stride)
    return rows + np.random.default_rng(0).integers(stride, size=len(rows))


def robust_units(sample: Sample) -> Units:
    """For a fit that may reject a point that is far out in x."""
    return in_robust_units(sample.x, sample.y, sample.controls, sample.weights, sample.intercept)


def leveraged_units(sample: Sample, weights: Floats | None = None) -> Units:
    """For a fit that follows such a point, unless it has none of these weights."""
    weights = sample.weights if weights is None else weights
    return in_robust_units(sample.x, sample.y, sample.controls, weights, sample.intercept, True)


def in_robust_units(
    x: Floats,
    y: Floats,
    controls: Floats | None = None,
    weights: Floats | None = None,
    intercept: bool = True,
    keep_leverage: bool = False,
) -> Units:
    """With `keep_leverage`, a regressor's unit grows until none of it has to be pulled in."""
    size, n = y.shape
    controls = np.empty((size, 0, n)) if controls is None else controls
    weights = np.empty((size, 0)) if weights is None else weights
    p = 2 + controls.shape[1]
    x, y, controls, w = map(plain, (x, y, controls, weights))
    z, v, table = np.empty((size, p - 1, n)), np.empty((size, n)), np.empty((2, size, p))
    _fill_units(x, y, controls, w, intercept, keep_leverage, z, v, table)
    return Units(z, v, w, table[0], table[1], intercept)


@kernel
def rounding(height: float) -> float:
    """The size below which a typical residual from a fit of this height is rounding error."""
    return ROUNDING * (1 + abs(height))


@kernel
def _centre_and_unit(
    values: Floats, w: Floats, centred: bool, stride: int, work: Floats
) -> tuple[float, float, float]:
    """Also the largest deviation that has weight. If most values tie, the least sets the unit."""
    count = len(values) // stride
    for i in range(count):
        work[i] = values[i * stride]
    centre = median(work[:count]) if centred else 0.0
    largest = 0.0
    for i in range(len(values)):
        deviation = abs(values[i] - centre) if len(w) == 0 or w[i] > 0 else 0.0
        largest = deviation if deviation > largest else largest
    for i in range(count):
        work[i] = abs(work[i] - centre)
    typical = kth_smallest(work[:count], (count - 1) // 2)
    if typical == 0:
        typical = largest if largest > 0 else 1.0
        for i in range(len(values)):
            deviation = abs(values[i] - centre)
            typical = deviation if 0 < deviation < typical else typical
    return centre, math.ldexp(0.5, math.frexp(min(typical, 1e308))[1]), largest


@kernel(light=True)
def _fill_units(
    x: Floats,
    y: Floats,
    controls: Floats,
    w: Floats,
    centred: bool,
    keep_leverage: bool,
    z: Floats,
    v: Floats,
    table: Floats,
) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        centres, units, vs = table[0, row], table[1, row], v[row]
        half = 1.0
        for j in range(len(centres)):
            values = y[row] if j == 0 else x[row] if j == 1 else controls[row, j - 2]
            stride = 1 if j < 2 else (n // _ROWS_FOR_A_CONTROL) | 1
            centres[j], unit, largest = _centre_and_unit(values, w[row], centred, stride, vs)
            units[j] = max(unit, min(largest, 1e308) / FARTHEST_U) if keep_leverage and j else unit
            half = 0.5 if largest == np.inf else half  # lest deviations overflow
        xs, ys, us, reach = x[row], y[row], z[row, 0], units[1] * FARTHEST_U
        centre_y, centre_x, unit_y, unit_x = centres[0], centres[1], units[0], units[1]
        for i in range(n):
            dx, dy = half * xs[i] - half * centre_x, half * ys[i] - half * centre_y
            shrink = reach / abs(dx) if abs(dx) > reach else 1.0  # keeps the point's direction
            us[i] = dx * shrink / unit_x / half
            vs[i] = max(-FARTHEST_V, min(FARTHEST_V, dy * shrink / unit_y / half))
        for j in range(2, len(centres)):
            values, scaled, centre, unit = controls[row, j - 2], z[row, j - 1], centres[j], units[j]
            for i in range(n):
                scaled[i] = max(-FARTHEST_U, min(FARTHEST_U, (values[i] - centre) / unit))


_LEAST_RATIO = sys.float_info.min


@kernel
def _fill_user_coefficients(coef: Floats, centres: Floats, units: Floats, found: Floats) -> None:
    for row in range(len(coef)):
        found[row, 0] = centres[row, 0] + coef[row, 0] * units[row, 0]
        for j in range(1, coef.shape[1]):
            ratio = units[row, 0] / units[row, j]
            value = coef[row, j] * ratio if coef[row, j] != 0 else 0.0
            lost = coef[row, j] != 0 and (value == 0 or ratio < _LEAST_RATIO)
            found[row, j] = np.nan if lost else value
            found[row, 0] -= found[row, j] * centres[row, j]
