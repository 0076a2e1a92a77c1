"""What the lines through the means share.

They work on standardised data, where the slope is b = β·sd(x) / sd(y) and least squares gives r one
way and 1/r the other. Controls are exact, so they are partialled out of x and y first.
"""

from typing import Any

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.sample import Sample, Solution
from slopewise.data.status import Status
from slopewise.inference.influence import Design, slope_error
from slopewise.inference.limits import (
    REPORTING_LEVEL,
    Limits,
    Request,
    critical_t,
    levers_about,
    limits_from_slope,
)
from slopewise.numerics.basis import norm, weighted
from slopewise.numerics.moments import standardised

NO_CORRELATION = (
    "x and y show no significant correlation, so the data do not identify the slope or its sign."
)


def centred(sample: Sample) -> tuple[Floats, Floats]:
    """The x and y of which `sample.moments` has the means: less the controls, if there are any."""
    return (sample.x, sample.y) if sample.is_plain else sample.partialled[:2]


def standard_units(sample: Sample) -> tuple[Floats, Floats]:
    """x and y, apart from the controls, with mean 0 and variance 1."""
    return standardised(*centred(sample), sample.moments)


def mean_of(sample: Sample, values: Floats) -> Floats:
    """Under the sample's weights, of shape (samples, 1)."""
    return weighted(values, sample.weights).mean(axis=1, keepdims=True)


def line_through_means(sample: Sample, b: Floats, **found: Any) -> Solution:
    """The line of standardised slope b, which is NaN where zero correlation leaves it undefined."""
    moments = sample.moments
    slope, status = b * (moments.sd_y / moments.sd_x), np.zeros(len(b), np.int64)
    if not (moments.r.all() and slope.all()):
        flat = moments.sd_y == 0
        slope[flat] = 0.0
        status[(moments.r == 0) & np.isnan(slope)] = Status.UNCORRELATED
        status[(slope == 0) & (b != 0) & ~flat] = Status.OUT_OF_RANGE
    if sample.is_plain:
        return Solution(slope, moments.mean_y - slope * moments.mean_x, status, **found)
    others = sample.partialled.of_y - slope[:, None] * sample.partialled.of_x
    controls = others[:, 1:] if sample.k else None
    return Solution(slope, others[:, 0], status, controls=controls, **found)


def correlation_margin(sample: Sample, level: float) -> Floats:
    """The margin of least squares' standardised slope r: the classical one, except in a survey."""
    if sample.is_survey:
        return robust_correlation_margin(sample, level)
    return critical_t(level, sample.freedom) * np.sqrt(sample.moments.unexplained / sample.freedom)


def robust_correlation_margin(sample: Sample, level: float) -> Floats:
    """That margin, allowing for unequal variances, weights and clusters; infinite if unknown."""
    se, freedom = sample.shared(_correlation_error)
    return np.nan_to_num(critical_t(level, freedom) * se, nan=np.inf, posinf=np.inf)


def _correlation_error(sample: Sample) -> tuple[Floats, Floats]:
    u, v = standard_units(sample)
    se, freedom = slope_error(Design.of(sample), v - sample.moments.r[:, None] * u)
    return se * sample.moments.sd_x, freedom


def uncorrelated(sample: Sample, level: float = REPORTING_LEVEL) -> Bools:
    """Where the t test finds no correlation. A constant y has none, but its line is certain."""
    moments = sample.moments
    return (np.abs(moments.r) <= correlation_margin(sample, level)) & (moments.sd_y > 0)


def classical_parts(request: Request) -> tuple[Floats, Floats]:
    """Each contrast's lever on the slope, and the error of the rest under equal variances."""
    sample, moments = request.sample, request.sample.moments
    excess = request.solution.slope * moments.sd_x - moments.r * moments.sd_y
    scatter = np.hypot(moments.sd_y * np.sqrt(moments.unexplained), excess)
    centre_se = (scatter / np.sqrt(sample.freedom))[:, None]
    if sample.is_plain:
        return levers_about(request, moments.mean_x), np.abs(request.contrasts[..., 0]) * centre_se
    others = np.delete(request.contrasts, 1, axis=2)
    levers = request.contrasts[..., 1] - np.vecdot(others, sample.partialled.of_x[:, None])
    return levers, norm(others @ sample.basis.to_columns) * np.sqrt(sample.n) * centre_se


def standardised_limits(
    request: Request, lower: Floats, upper: Floats, *, additive: bool = False
) -> Limits:
    """Limits for every contrast from limits for b. NaN stands for unbounded."""
    sample, moments = request.sample, request.sample.moments
    lower, upper = (
        np.where(moments.sd_y > 0, end * (moments.sd_y / moments.sd_x), 0.0)
        for end in (lower, upper)
    )
    levers, errors = classical_parts(request)
    margins = critical_t(request.level, sample.freedom) * errors
    return limits_from_slope(request, lower, upper, levers, margins, additive=additive)
