"""Least squares of y on x, with the interval rules that other software offers."""

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.definition import estimator
from slopewise.estimators.measurement_error.leave_out import jackknife
from slopewise.estimators.measurement_error.moment_line import classical_parts, line_through_means
from slopewise.inference.influence import Design, influence_limits, standard_errors
from slopewise.inference.limits import Limits, Request, t_limits
from slopewise.numerics.moments import Moments


def _slope(moments: Moments) -> Floats:
    return moments.r


def _residuals(request: Request) -> Floats:
    x, y, *_ = request.sample.partialled
    return y - request.solution.slope[:, None] * x


def _robust_limits(request: Request) -> Limits:
    design = Design.of(request.sample)
    influence = design.influence(_residuals(request))
    return influence_limits(request, influence, design.to_user, design, lopsided=True)


def _classical_limits(request: Request) -> Limits:
    sample, moments = request.sample, request.sample.moments
    levers, errors = classical_parts(request)
    slope_se = np.sqrt(moments.unexplained / sample.freedom) * (moments.sd_y / moments.sd_x)
    return t_limits(request, np.hypot(levers * slope_se[:, None], errors), sample.freedom)


def _sandwich_errors(request: Request, design: Design, power: float) -> Floats:
    influence = design.influence(_residuals(request), power)
    return standard_errors(request.contrasts, influence, design.to_user)


def _hc1_limits(request: Request) -> Limits:
    sample, design = request.sample, Design.of(request.sample)
    units = design.units[:, None]
    factor = np.sqrt(units / (units - 1) * (sample.n - 1) / sample.freedom)
    freedom = sample.freedom if sample.clusters is None else units - 1
    return t_limits(request, factor * _sandwich_errors(request, design, 0), freedom)


def _hc2_limits(request: Request) -> Limits:
    sample, design = request.sample, Design.of(request.sample)
    freedom = sample.freedom if sample.clusters is None else design.freedom(request.contrasts, 0.5)
    return t_limits(request, _sandwich_errors(request, design, 0.5), freedom)


@estimator(
    intervals={
        "robust": _robust_limits,
        "analytic": _classical_limits,
        "jackknife": jackknife(_slope),
        "hc1": _hc1_limits,
        "hc2": _hc2_limits,
    },
    for_surveys=("robust", "jackknife", "hc1", "hc2"),
)
def ols(sample: Sample) -> Solution:
    """Least squares of y on x: slope s_xy / s_xx. Error in x pulls it toward zero.

    The default interval allows for unequal variances, weights and clusters. "analytic" is Student's
    t for equal variances. "hc1" is Stata's robust or clustered interval, and "hc2" is estimatr's.

    Examples
    --------
    >>> import slopewise as sw
    >>> fit = sw.ols([1, 2, 3, 4, 5], [3, 6, 7, 10, 11], controls={"even": [0, 1, 0, 1, 0]})
    >>> round(fit.slope, 6), round(fit.coef["even"], 6)
    (2.0, 1.0)
    """
    return line_through_means(sample, sample.moments.r)
