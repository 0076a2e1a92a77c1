"""Huber's M-estimate, and Mallows's, which also gives less weight to points far out in x."""

from typing import Any

import numpy as np

from slopewise.arrays import Bools, Floats, PerSample
from slopewise.data.sample import Sample, Solution
from slopewise.data.status import Status
from slopewise.estimators.definition import estimator
from slopewise.estimators.robust.coarse import ROUNDED, scale_after_collapse
from slopewise.estimators.robust.convex import (
    HUBER_K,
    MALLOWS_K,
    MALLOWS_REACH,
    free_huber_coefficients,
    huber_coefficients,
    leverage_weights,
    status_of,
)
from slopewise.estimators.robust.convex_limits import classical_huber_limits, huber_limits
from slopewise.estimators.robust.exact_fits import EXACT_FIT, through_exact_points
from slopewise.estimators.robust.units import LARGEST_SCALE, Units, leveraged_units
from slopewise.numerics.basis import weighted

_RULES = {"robust": huber_limits, "analytic": classical_huber_limits}


@estimator(intervals=_RULES, for_surveys=("robust",))
def huber(sample: Sample, *, k: float = HUBER_K, scale: PerSample | None = None) -> Solution:
    """Huber's M-estimate: least squares with residuals clipped at `k` scales.

    It resists outliers in y, but not in x.

    Parameters
    ----------
    k
        Where residuals are clipped. The default is 95% efficient for normal errors.
    scale
        In the units of y; for a batch, one number or one for each sample. By default it is the
        fit's own median absolute residual over 0.6745. `bounds` need it fixed.

    Returns
    -------
    Fit
        The details are `scale`, and `iterations`, the number of scales tried. The default interval
        allows unequal variances; "analytic" is Huber's own, which does not.

    References
    ----------
    Huber (1981), Robust Statistics, chapter 7 (not checked against the book).

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.huber([1, 2, 3, 4, 5, 6], [2.1, 3.9, 60, 8.1, 9.9, 12.1]).slope, 1)
    2.0
    """
    return _solve(sample, sample.shared(leveraged_units), k, scale)


@estimator(intervals=_RULES, for_surveys=("robust",), per_point=("x_weights",))
def mallows(
    sample: Sample,
    *,
    k: float = MALLOWS_K,
    scale: PerSample | None = None,
    reach: float = MALLOWS_REACH,
    x_weights: Floats | None = None,
) -> Solution:
    """Huber's M-estimate with weights that fall with the distance in x.

    It resists outliers in x as well as in y. Unlike `mm` it is convex, so it has sharp `bounds`.

    Parameters
    ----------
    k, scale
        As for `huber`. The default scale is the weighted median absolute residual over 0.6745.
    reach
        A point has half its weight at this many robust SDs from the median of x, or of a control.
        That distance shrinks, to half at most, as more points lie beyond it.
    x_weights
        A column of weights to use in place of those, such as weights that were fixed beforehand.

    Returns
    -------
    Fit
        The details and the intervals are as for `huber`.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.mallows([1, 2, 3, 4, 5, 600], [2.1, 3.9, 6, 8.1, 9.9, 12.1]).slope, 1)
    2.0
    """
    _check_positive("reach", reach, MALLOWS_REACH)
    if x_weights is None:
        x_weights = leverage_weights(sample.x, sample.controls, sample.weights, reach)
    weights = weighted(x_weights, sample.weights)
    weights = weights / weights.max(axis=1, keepdims=True)
    solution = _solve(sample, leveraged_units(sample, weights), k, scale)
    solution.details = {**solution.details, "_weights": weights}
    if not weights.all():
        x = np.where(weights > 0, sample.x, np.nan)
        level = np.fmin.reduce(x, axis=1, keepdims=True) if sample.intercept else 0.0
        spread = (np.abs(x - level) > 0).any(axis=1)
        solution.status = np.where(spread, solution.status, Status.TIED_X)  # type: ignore[arg-type]
    return solution


def _check_positive(name: str, value: Any, example: float) -> None:
    if isinstance(value, float) and 0 < value < np.inf:
        return
    values = np.asarray(value)
    if values.dtype.kind not in "iuf" or not ((values > 0) & (values < np.inf)).all():
        raise ValueError(f"{name} must be a positive number, such as {example}, not {value!r}")


def _solve(sample: Sample, units: Units, k: float, given: PerSample | None) -> Solution:
    _check_positive("k", k, HUBER_K)
    if given is not None:
        _check_positive("scale", given, 0.5)
        if np.size(given) not in (1, len(sample)):
            raise ValueError(
                "scale must be one number, or one for each sample of a batch without missing values"
            )
        scale = np.full(len(sample), np.ravel(given), float)
        coef, found = huber_coefficients(units, k * scale / units.unit_y)
        details = {"scale": scale, "iterations": np.ones(len(sample), np.int64)}
        return units.solution(coef, status_of(units, coef, found), details)

    coef, scale, tried, found = free_huber_coefficients(units, k)
    cautions = {} if scale.all() else _mend_collapsed(units, k, coef, scale, found)
    status = status_of(units, coef, found)
    status[scale > LARGEST_SCALE] = Status.OUT_OF_RANGE.value
    details = {"scale": scale * units.unit_y, "iterations": tried}
    return units.solution(coef, status, details, cautions=cautions)


def _mend_collapsed(
    units: Units, k: float, coef: Floats, scale: Floats, found: Bools
) -> dict[str, Bools]:
    """Refit, in place, the samples whose scale is 0. Returns what users should be told of them."""
    least = scale_after_collapse(units, coef, scale)
    if (rounded := least > 0).any():
        coef[rounded], found[rounded] = huber_coefficients(units.take(rounded), k * least[rounded])
        scale += least
    if units.intercept and coef.shape[1] == 2:
        for row in np.flatnonzero(scale == 0):
            coef[row] = through_exact_points(units.u[row], units.v[row], *coef[row])
    return {EXACT_FIT: scale == 0, ROUNDED: rounded}
