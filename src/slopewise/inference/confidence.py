"""Confidence intervals as users get them: the chosen rule, widened where the data require."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from slopewise.arrays import Floats, PerSample
from slopewise.data.interval import Interval
from slopewise.inference.bootstrap import bootstrap_limits
from slopewise.inference.estimated_errors import allowing_for_replicates
from slopewise.inference.limits import Limits, Request
from slopewise.inference.method import Method
from slopewise.inference.resampling import check_resamples
from slopewise.inference.slices import limits_by_slice
from slopewise.numerics.jit import kernel

BOOTSTRAP = "bootstrap"
# Beyond this normal score, a confidence level is too near 1 to be told from it.
_LARGEST_SCORE = 7.0
SMALLEST_P = math.erfc(_LARGEST_SCORE / math.sqrt(2))
# How far floating point can move a limit, relative to itself and to the line's heights.
_ROUNDING, _ROUNDING_OF_ZERO = 1e-11, 1e-13


@dataclass(frozen=True)
class ConfidenceIntervals:
    """Intervals for the coefficients. A standard error is NaN where the rule has none.

    Attributes:
        coef, se: the interval and the standard error of every coefficient, by name.
        method: the rule that gave them.
        scatter: the interval of the scatter, for a method that estimates one.
    """

    slope: Interval
    intercept: Interval
    level: float
    method: str
    slope_se: PerSample = np.nan
    intercept_se: PerSample = np.nan
    notes: tuple[str, ...] = ()
    coef: Mapping[str, Interval] = field(default_factory=dict)
    se: Mapping[str, PerSample] = field(default_factory=dict)
    scatter: Interval | None = None


def check_level(level: float) -> None:
    """Refuse a confidence level that is no proportion."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")


def offered_rules(method: Method, survey: bool) -> list[str]:
    """The method's interval rules, default first. A `survey` has weights or clusters."""
    return [*(n for n in method.intervals if not survey or n in method.for_surveys), BOOTSTRAP]


def chosen_rule(method: Method, name: str | None, survey: bool = False) -> str:
    """The name of the interval rule to use; None means the method's default."""
    offered = offered_rules(method, survey)
    if name is not None and name not in offered:
        kind = " that allows for weights or clusters" * (name in method.intervals)
        raise ValueError(
            f"{method.name} has no {name!r} interval{kind}; use {' or '.join(offered)}"
        )
    return name or offered[0]


def confidence_limits(
    method: Method, rule: str, request: Request, resamples: int, seed: int
) -> Limits:
    """Limits by the named rule: infinite where it gives none, and NaN where the fit failed."""
    check_resamples(resamples)
    sample = request.sample
    with np.errstate(all="ignore"):
        if sample.freedom < 1 or sample.n < method.min_points:
            limits = Limits(*np.full((2, len(sample), request.contrasts.shape[1]), np.nan))
            limits.notes.append("So few points say nothing of the scatter about the line.")
            return _completed(limits, [], request)
        if rule == BOOTSTRAP:
            limits = bootstrap_limits(method, request, resamples, seed)
        else:
            limits = limits_by_slice(method.intervals[rule], request)
        if rule != BOOTSTRAP and "sx" in method.per_point:  # each resample pools its own replicates
            limits = allowing_for_replicates(
                limits,
                request.estimates,
                lambda other: method.solve(other, request.options).values(request.contrasts),
                sample,
                request.level,
            )
        guards = [limits_by_slice(method.guard, request)] if method.guard else []
        return _completed(limits, guards, request)


def p_value(interval_at: Callable[[float], Interval], null: float) -> float:
    """The least 1 − level at which the interval leaves out `null`, down to `SMALLEST_P`."""
    from scipy.optimize import brentq  # slow to import

    @functools.cache  # brentq asks for both ends again
    def outside(score: float) -> float:
        lower, upper = interval_at(math.erf(score / math.sqrt(2)))
        # A limit that equals the null holds it, so that is no root.
        return float(np.clip(max(lower - null, null - upper), -1e300, 1e300)) or -1e-300

    if outside(1e-4) < 0:
        return 1.0
    if outside(_LARGEST_SCORE) > 0:
        return SMALLEST_P
    return math.erfc(brentq(outside, 1e-4, _LARGEST_SCORE, xtol=1e-6) / math.sqrt(2))


def _completed(limits: Limits, guards: list[Limits], request: Request) -> Limits:
    """`limits`, widened to hold those of `guards`, and any round number missed by rounding."""
    sample, solution = request.sample, request.solution
    ends = np.empty((2, len(sample), request.contrasts.shape[1]))
    ends[0], ends[1] = limits.lower, limits.upper
    limits.lower, limits.upper = ends
    for guard in guards:
        limits.hold(guard)
    sizes = np.abs(solution.intercept) + np.abs(solution.slope) * np.abs(sample.x).max(axis=1)
    _round_outward(ends, np.abs(request.contrasts[..., 0]) * sizes[:, None])
    if not sample.intercept:  # the line's height at the origin is then certain
        np.copyto(ends, 0.0, where=~request.contrasts[..., 1:].any(axis=-1))
    ends[:, np.isnan(solution.slope)] = np.nan
    return limits


@kernel
def _round_outward(ends: Floats, heights: Floats) -> None:
    """NaN is unbounded. A limit of 1.0000000000000013, from decimal data, must not exclude 1."""
    for side in range(2):
        outward = 2.0 * side - 1
        for s in range(ends.shape[1]):
            for j in range(ends.shape[2]):
                end, size = ends[side, s, j], abs(ends[side, s, j])
                scale = 10.0 ** (3 - np.floor(np.log10(size)))
                near = np.rint(end * scale) / scale
                if size <= _ROUNDING_OF_ZERO * heights[s, j] < np.inf:
                    near = 0.0
                elif not abs(near - end) <= _ROUNDING * size:
                    near = end
                if not outward * near < outward * end:
                    ends[side, s, j] = near if end == end else outward * np.inf
