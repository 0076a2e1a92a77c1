"""The structural line, for methods that trust the stated errors to be all that there is."""

from functools import partial

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.sample import Check, Sample
from slopewise.estimators.structural.line import robust_limits, spread_of, structural
from slopewise.inference.limits import (
    REPORTING_LEVEL,
    Limits,
    Request,
    contrasts_for,
    slope_contrast,
)

# The level at which scatter beyond the stated errors is reported.
SCATTER_TEST = 0.05

_MOVED = (
    "The slope lies outside the interval that allows for scatter in y, so the stated errors do not "
    "determine it."
)
_SCATTERED = (
    "The points scatter more than their stated errors allow (χ² test at 5%), which can bias this "
    "line. `structural` estimates that scatter, and the line with it."
)


def scatter_p_value(mswd: Floats, freedom: float) -> Floats:
    """The chance of so large a mean square of weighted residuals, if there is no scatter."""
    from scipy.special import chdtrc  # slow to import, so not before it is needed

    return chdtrc(freedom, mswd * freedom)


def scatter_findings(
    sample: Sample, slopes: Floats, p_values: Floats
) -> tuple[dict[str, Check], dict[str, Check]]:
    """For a `Solution`: where scatter leaves the slope unidentified, and where it is a caution."""
    scattered = p_values < SCATTER_TEST
    return {_MOVED: partial(_ruled_out, sample, slopes, scattered)}, {_SCATTERED: scattered}


def structural_limits(sample: Sample, samples: Ints, contrasts: Floats, level: float) -> Limits:
    """The default limits of some of the samples, without the allowance for replicates."""
    if len(samples) < len(sample):
        sample = sample.take(samples)
        contrasts = contrasts_for(contrasts, samples)
    request = Request(sample, structural.method.solve(sample, {}), level, contrasts, {})
    spread = spread_of(request)
    limits = robust_limits(request)
    unknown = np.isnan(request.solution.slope) | spread.may_be_noise(level)
    limits.lower[unknown] = limits.upper[unknown] = np.nan
    return limits


def _ruled_out(sample: Sample, slopes: Floats, scattered: Bools) -> Bools:
    outside = np.zeros(len(sample), bool)
    if len(samples := np.flatnonzero(scattered)):
        free = structural_limits(sample, samples, slope_contrast(sample), REPORTING_LEVEL)
        own = slopes[samples]
        outside[samples] = (own < free.lower[:, 0]) | (own > free.upper[:, 0])
    return outside
