"""Fits that minimise Σ w ρ(r) for a convex ρ, on arrays, for estimators and bounds alike.

x, y and the weights are (samples, n) and the controls (samples, k, n), all finite. The answers are
the coefficients, (samples, 2 + k) as intercept, slope and controls, and each sample's `Status`.

Among equally good fits, the answer has the slope nearest to 0, then each control's coefficient
nearest to 0, and then the lowest intercept. That is the limit of a convex penalty free of y.
"""

from collections.abc import Iterator

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.sample import Sample
from slopewise.data.status import Status
from slopewise.estimators.robust.equations import batch_of
from slopewise.estimators.robust.huber_search import (
    NORMAL_QUARTILE,
    fill_fixed_fits,
    fill_free_fits,
)
from slopewise.estimators.robust.quantile_search import quantile_coefficients
from slopewise.estimators.robust.units import (
    FARTHEST_U,
    ROUNDING,
    Units,
    in_robust_units,
    spread_rows,
)
from slopewise.numerics.jit import kernel
from slopewise.numerics.weighted_selection import weighted_median

HUBER_K = 1.345
MALLOWS_K, MALLOWS_REACH = 0.7, 4.0
_WILD_SHARE = 0.02
# Over √n, the relative error of the place where Mallows's weights fall, when x is skewed.
_REACH_ERROR = 2.5


def quantile_fits(
    x: Floats,
    y: Floats,
    q: float,
    *,
    controls: Floats | None = None,
    weights: Floats | None = None,
    intercept: bool = True,
) -> tuple[Floats, Ints]:
    """The fits for ρ(r) = r (q − [r < 0])."""
    units = in_robust_units(x, y, controls, weights, intercept, keep_leverage=True)
    return _answer(units, *quantile_coefficients(units, q))


def huber_fits(
    x: Floats,
    y: Floats,
    corner: float | Floats,
    *,
    controls: Floats | None = None,
    weights: Floats | None = None,
    intercept: bool = True,
) -> tuple[Floats, Ints]:
    """The fits for the ρ whose derivative is r, clipped at ±`corner`: a number or (samples,)."""
    units = in_robust_units(x, y, controls, weights, intercept, keep_leverage=True)
    with np.errstate(over="ignore"):
        corners = corner / units.unit_y
    return _answer(units, *huber_coefficients(units, corners))


def leverage_weights(
    x: Floats,
    controls: Floats | None = None,
    weights: Floats | None = None,
    reach: float = MALLOWS_REACH,
) -> Floats:
    """1.001 / (1 + (d / c)¹⁶), but at most 1, in the regressor where a point has the least.

    The distance d is from the median, in units of the median of the nonzero ones over 0.6745.
    Leaving out the zeros keeps the unit positive, so that no category counts as far. The cutoff c
    falls from `reach` to half of it as up to 2% of the points lie beyond `reach`, since where some
    values are plainly wild, others hide nearer.
    """
    weights = np.ones(x.shape) if weights is None else np.array(weights, order="C")
    found = np.ones(x.shape)
    for column in (x, *(() if controls is None else controls.swapaxes(0, 1))):
        _lower_weights(np.ascontiguousarray(column / 2), weights, float(reach), found)
    return found


def weights_at_other_reaches(
    sample: Sample, reach: float, z: float, most: float
) -> Iterator[Floats]:
    """Mallows's weights, if they fell away z errors nearer, and further.

    The reach changes by `most` at most, on a log scale.
    """
    doubt = min(z * _REACH_ERROR / sample.n**0.5, most)
    for each in reach * np.exp([-doubt, doubt]):
        yield leverage_weights(sample.x, sample.controls, sample.weights, each)


def huber_coefficients(
    units: Units, corners: Floats, tilt: float = 0.0, start: Floats | None = None
) -> tuple[Floats, Bools]:
    """`huber_fits` in robust units, with whether each was found. ψ is raised by `tilt` corners."""
    corners = np.maximum(corners, ROUNDING)
    coef = np.zeros(units.units.shape) if start is None else start.copy()
    found, flat = np.empty((2, len(corners)), bool)
    fill_fixed_fits(batch_of(units), corners, tilt, coef, found, flat)
    # Newton's method may fail at a corner near the rounding error, where the fit is a median's.
    flat = np.where(found, flat, corners < 1e-7)
    if flat.any() and not tilt:
        # Move each point toward a minimiser by its clipped residual. Then the minimisers are just
        # the median regressions of the moved points, among which the simplex method can choose.
        part, reach = units.take(flat), corners[flat, None]
        moved = part._replace(v=part.v - np.clip(part.residuals(coef[flat]), -reach, reach))
        coef[flat], found[flat] = quantile_coefficients(moved, 0.5)
    return coef, found


def free_huber_coefficients(units: Units, k: float) -> tuple[Floats, Floats, Ints, Bools]:
    """With the scale that the residuals give: also that, the scales tried, and whether found."""
    size, p = units.units.shape
    coef: Floats
    scale: Floats
    coef, scale = np.zeros((size, p)), np.full(size, np.nan)
    if (n := units.v.shape[1]) > 4000 * p:  # a fit to some rows saves passes over all
        coef, scale, _, found = free_huber_coefficients(units.part(spread_rows(n, n // 16)), k)
        coef[~found], scale[~found] = 0, np.nan
    tried, found = np.empty(size, np.int64), np.empty(size, bool)
    work = np.empty((2, n)), np.empty(p)
    fill_free_fits(batch_of(units), float(k), coef, scale, tried, found, *work)
    return coef, scale, tried, found


def status_of(units: Units, coef: Floats, found: Bools) -> Ints:
    """A fit that reaches values that were pulled in is out of range."""
    status = np.where(found, 0, Status.NOT_CONVERGED.value)
    _mark_far_fits(units.z, units.w, coef, status)
    return status


def _answer(units: Units, coef: Floats, found: Bools) -> tuple[Floats, Ints]:
    user, status = units.for_user(coef), status_of(units, coef, found)
    status[~np.isfinite(user).all(axis=1)] = Status.OUT_OF_RANGE
    return user, status


_OUT_OF_RANGE = Status.OUT_OF_RANGE.value


@kernel(light=True)
def _mark_far_fits(z: Floats, w: Floats, coef: Floats, status: Ints) -> None:
    for row in range(len(z)):
        far = int(abs(coef[row, 0]) > 1e10 * FARTHEST_U)
        for j in range(z.shape[1]):
            c, column = coef[row, j + 1], z[row, j]
            if abs(c) > 1e10:
                for i in range(len(column)):
                    counts = w.shape[1] == 0 or w[row, i] > 0
                    far += counts and abs(c * column[i]) > 1e10 * FARTHEST_U
        status[row] = _OUT_OF_RANGE if far else status[row]


@kernel(light=True)
def _lower_weights(values: Floats, weights: Floats, reach: float, found: Floats) -> None:
    n = values.shape[1]
    keys, masses = np.empty(n), np.empty(n)
    for row in range(len(values)):
        for i in range(n):
            keys[i], masses[i] = values[row, i], weights[row, i]
        centre = weighted_median(keys, masses)
        for i in range(n):
            keys[i] = abs(keys[i] - centre)
            masses[i] = masses[i] if keys[i] > 0 else 0.0
        unit, total, wild = weighted_median(keys, masses) / NORMAL_QUARTILE, 0.0, 0.0
        for i in range(n):
            keys[i] = abs(values[row, i] - centre) / unit
            total += weights[row, i]
            wild += weights[row, i] * min(max(keys[i] - reach + 0.5, 0.0), 1.0)
        cutoff = reach * (1 - min(wild / total / _WILD_SHARE, 1.0) / 2)
        for i in range(n):
            weight = 1.001 / (1 + (keys[i] / cutoff) ** 16) if keys[i] < 1e6 * cutoff else 0.0
            found[row, i] = weight if weight < found[row, i] and keys[i] > 0 else found[row, i]
