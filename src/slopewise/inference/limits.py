"""Confidence limits for contrasts of a line's coefficients, and the usual ways to build them.

A contrast is a weight for each of (intercept, slope, controls). So (0, 1) is the slope, (1, 0) the
intercept, and (1, x) the line's height at x.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats, PerSample
from slopewise.data.sample import Sample, Solution

# The level at which a fit reports whether its slope is identified.
REPORTING_LEVEL = 0.95


class Request(NamedTuple):
    """What an interval rule is asked: limits for each of `contrasts`.

    They have shape (samples or 1, m, 2 + k). `sample.freedom` is at least 1. `options` are the
    estimator's own, with defaults filled in. Entries for samples whose fit failed are ignored.
    """

    sample: Sample
    solution: Solution
    level: float
    contrasts: Floats
    options: dict[str, Any]

    @property
    def estimates(self) -> Floats:
        """The fitted value of each contrast, of shape (samples, m)."""
        return self.solution.values(self.contrasts)

    @property
    def is_slope(self) -> Bools:
        """Which contrasts are the slope alone."""
        return (self.contrasts[..., 1] == 1) & (np.count_nonzero(self.contrasts, axis=-1) == 1)


@dataclass(eq=False)
class Limits:
    """Of shape (samples, m). NaN is read as "unbounded". Not every rule has standard errors."""

    lower: Floats
    upper: Floats
    se: Floats | None = None
    notes: list[str] = field(default_factory=list)

    def hold(self, other: "Limits", samples: Any = slice(None)) -> None:
        """Widen the limits of these samples to take in `other`, which has a row for each."""
        self.lower[samples] = np.minimum(self.lower[samples], other.lower)
        self.upper[samples] = np.maximum(self.upper[samples], other.upper)

    def allow_for(self, moves: Any) -> None:
        """Widen the limits to hold themselves when moved by any of these amounts."""
        moves = np.asarray(moves)
        self.lower = self.lower + np.minimum.reduce(moves, initial=0)
        self.upper = self.upper + np.maximum.reduce(moves, initial=0)


def slope_contrast(sample: Sample) -> Floats:
    """The contrasts that ask for the slope alone."""
    return np.eye(2 + sample.k)[None, 1:2]


def contrasts_for(contrasts: Floats, samples: Any) -> Floats:
    """Those of some samples of a batch, which may all share theirs."""
    return contrasts if len(contrasts) == 1 else contrasts[samples]


def critical_t(level: float, degrees_of_freedom: PerSample) -> PerSample:
    """The two-sided quantile of Student's t; infinite degrees of freedom give the normal's."""
    from scipy.special import stdtrit  # slow to import, and point estimates do not need it

    quantile = stdtrit(degrees_of_freedom, (1 + level) / 2)
    return quantile if np.ndim(quantile) else float(quantile)


def variance_factors(level: float, degrees_of_freedom: Floats) -> tuple[Floats, Floats]:
    """What an estimated variance is multiplied by to give its confidence limits, by χ²."""
    from scipy.special import chdtri  # slow to import, and point estimates do not need it

    lower, upper = (chdtri(degrees_of_freedom, (1 + side * level) / 2) for side in (-1, 1))
    return degrees_of_freedom / lower, degrees_of_freedom / upper


def t_limits(request: Request, se: Floats, degrees_of_freedom: PerSample) -> Limits:
    """Each estimate ± t standard errors."""
    estimates, margin = request.estimates, critical_t(request.level, degrees_of_freedom) * se
    return Limits(estimates - margin, estimates + margin, se)


def holding_the_fit(limits: Limits, request: Request) -> Limits:
    """`limits`, widened where they leave out the estimate."""
    estimates = request.estimates
    limits.lower = np.minimum(limits.lower, estimates)
    limits.upper = np.maximum(limits.upper, estimates)
    return limits


def only_where(applies: Bools, limits: Limits) -> Limits:
    """A guard that holds `limits` for some samples, and widens nothing for the others."""
    applies = applies[:, None]
    return Limits(np.where(applies, limits.lower, np.inf), np.where(applies, limits.upper, -np.inf))


def opened_where(applies: Bools, request: Request) -> Limits:
    """A guard that leaves some samples unbounded, and widens nothing for the others."""
    endless = np.full((len(applies), request.contrasts.shape[1]), np.inf)
    return only_where(applies, Limits(-endless, endless))


def levers_about(request: Request, pivot: Floats) -> Floats:
    """How far each contrast moves with the slope, when the line turns about x = `pivot`."""
    return request.contrasts[..., 1] - request.contrasts[..., 0] * pivot[:, None]


def limits_from_slope(
    request: Request,
    slope_lower: Floats,
    slope_upper: Floats,
    levers: Floats,
    margins: Floats,
    *,
    additive: bool = False,
) -> Limits:
    """Limits for contrasts that are each `levers` × slope, plus a part known within `margins`.

    The two parts are uncorrelated, so their margins add in quadrature, each side on its own (Zou
    and Donner's recovery of variances). Slope limits that hold a range of unidentified values are
    no sampling margin, and need `additive`.
    """
    slope = request.solution.slope[:, None]
    down, up = slope - slope_lower[:, None], slope_upper[:, None] - slope
    combine = np.add if additive else np.hypot
    below = combine(np.abs(levers) * np.where(levers > 0, down, up), margins)
    above = combine(np.abs(levers) * np.where(levers > 0, up, down), margins)
    estimates, is_slope = request.estimates, request.is_slope
    return Limits(
        np.where(is_slope, slope_lower[:, None], estimates - below),
        np.where(is_slope, slope_upper[:, None], estimates + above),
    )


def limits_about_pivot(
    request: Request, slope_lower: Floats, slope_upper: Floats, pivot: Floats, margin: Floats
) -> Limits:
    """`limits_from_slope` for a line without controls, whose height at x = `pivot` has `margin`."""
    margins = np.abs(request.contrasts[..., 0]) * margin[:, None]
    levers = levers_about(request, pivot)
    return limits_from_slope(request, slope_lower, slope_upper, levers, margins)


def wald_limits(
    request: Request,
    slope_se: Floats,
    pivot: Floats,
    pivot_se: Floats,
    degrees_of_freedom: PerSample,
) -> Limits:
    """t limits for a line without controls, from the standard errors of its slope and its height.

    The height is that at x = `pivot`, where it is uncorrelated with the slope.
    """
    through_slope = levers_about(request, pivot) * slope_se[:, None]
    se = np.hypot(through_slope, request.contrasts[..., 0] * pivot_se[:, None])
    return t_limits(request, np.where(request.is_slope, slope_se[:, None], se), degrees_of_freedom)
