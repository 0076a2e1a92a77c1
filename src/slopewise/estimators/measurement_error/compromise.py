"""Lines between the two least-squares fits that take their sign from the correlation."""

from functools import partial

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.definition import estimator
from slopewise.estimators.measurement_error.leave_out import jackknife, robust
from slopewise.estimators.measurement_error.moment_line import (
    NO_CORRELATION,
    correlation_margin,
    line_through_means,
    standardised_limits,
    uncorrelated,
)
from slopewise.estimators.measurement_error.oblique_geometry import root_of_quartic
from slopewise.inference.limits import Limits, Request, only_where
from slopewise.numerics.moments import Moments
from slopewise.options import checked_number


def _sign(moments: Moments) -> Floats:
    return moments.r / np.abs(moments.r)


def _oblique_slope(moments: Moments, lam: float) -> Floats:
    return root_of_quartic(moments.r, lam)


def _geometric_reach(request: Request) -> Floats:
    margin = correlation_margin(request.sample, request.level)
    return np.hypot(1, margin) + margin


def _geometric_limits(request: Request) -> Limits:
    ends = _sign(request.sample.moments) * _geometric_reach(request) ** np.array([[-1], [1]])
    return standardised_limits(request, ends.min(axis=0), ends.max(axis=0))


def _either_sign(request: Request) -> Limits:
    """Where the correlation may be zero, the steepest slope that it would give, with both signs."""
    lam = request.options.get("lam", 0.5)
    margin = correlation_margin(request.sample, request.level)
    reach = np.sqrt(np.divide(1 - lam, lam)) * _geometric_reach(request)
    if lam > 0.5:
        reach = np.maximum(reach, root_of_quartic(np.minimum(2 * margin, 1), lam))
    doubtful = uncorrelated(request.sample, request.level) & (lam < 1)
    return only_where(doubtful, standardised_limits(request, -reach, reach))


@estimator(
    intervals={
        "robust": robust(_sign),
        "analytic": _geometric_limits,
        "jackknife": jackknife(_sign),
    },
    for_surveys=("robust", "jackknife"),
    guard=_either_sign,
)
def geometric_mean(sample: Sample) -> Solution:
    """The reduced major axis: slope sign(s_xy)·√(s_yy / s_xx).

    It is unbiased only when the ratio of the error variances is the slope squared. The "analytic"
    interval is Jolicoeur and Mosimann's.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.geometric_mean([1, 2, 3], [1, 3, 2]).slope, 6)
    1.0
    """
    doubts = {NO_CORRELATION: partial(uncorrelated, sample)}
    return line_through_means(sample, _sign(sample.moments), unidentified=doubts)


@estimator(
    intervals={"robust": robust(_oblique_slope), "jackknife": jackknife(_oblique_slope)},
    for_surveys=("robust", "jackknife"),
    guard=_either_sign,
)
def oblique(sample: Sample, *, lam: float) -> Solution:
    """The line of least squared oblique errors (O'Driscoll and Ramirez).

    `lam` runs from 0 (`ols_inverse`) through 0.5 (`geometric_mean`) to 1 (`ols`).

    Parameters
    ----------
    lam : float
        The direction of the errors, from horizontal at 0 to vertical at 1.

    Examples
    --------
    >>> import slopewise as sw
    >>> round(sw.oblique([1, 2, 3], [1, 3, 2], lam=1).slope, 6)
    0.5
    """
    lam = checked_number("lam", lam, 0, 1)
    doubts = {NO_CORRELATION: partial(uncorrelated, sample)} if lam < 1 else {}
    return line_through_means(sample, _oblique_slope(sample.moments, lam), unidentified=doubts)
