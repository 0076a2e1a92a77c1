"""Intervals for `huber`, `mallows` and `quantile`."""

import math
from statistics import NormalDist

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.estimators.robust.coarse import least_scale
from slopewise.estimators.robust.convex import HUBER_K, huber_coefficients, weights_at_other_reaches
from slopewise.estimators.robust.sandwich import (
    Sandwich,
    Scores,
    design_for,
    equal_variance_limits,
    sandwich_margins,
    smoothed_sandwich,
    widened,
)
from slopewise.estimators.robust.units import ROUNDING, Units, leveraged_units
from slopewise.inference.influence import Design
from slopewise.inference.limits import Limits, Request, critical_t
from slopewise.numerics.basis import weighted

# A point counts as an outlier in part from the first number of scales, and fully at the second.
_OUTLYING = 3.5, 5.0
# A greater change of the reach takes in so much of a small sample that the move is mostly noise.
_MOST_DOUBT = 0.3
_TOO_FAR_OUT = (
    "Fewer than two points are expected beyond this quantile, so the data do not bound it."
)
_TIED = "So many points lie exactly on this line that the interval has no width."


def huber_limits(request: Request) -> Limits:
    """The smoothed sandwich, widened by the pull of gross outliers and by that of rounding."""
    units, coef, residuals = _fitted(request)
    scale = request.solution.details["scale"] / units.unit_y
    least, own = least_scale(units, residuals), request.options["k"] * scale
    corner = np.maximum(own, HUBER_K * least)
    freed, residuals = _refitted(units, coef, residuals, corner > own, corner)

    corner, window = corner[:, None], _quantile_window(residuals, 0.5)[0]
    scores = Scores(
        residuals.clip(-corner, corner),
        lambda b: _secant(residuals, corner, b),
        # With a small corner the fit is nearly a median's, and takes after it in these two.
        np.sqrt(np.maximum(0.7 * window**2 - corner**2, (0.01 * corner) ** 2)),
        min(1.0, request.options["k"] / HUBER_K),
    )
    sandwich = smoothed_sandwich(request, units, scores, updates=2)

    # Outliers on one side shift the fit by an amount that does not shrink as n grows.
    sizes = np.abs(residuals) / np.maximum(np.maximum(scale, least)[:, None], window / 0.8)
    outlying = np.interp(sizes, _OUTLYING, (0, 1))
    cleaned = freed - _step(sandwich.design, np.fmax(outlying, 0) * scores.values)
    limits = sandwich_margins(request, sandwich, None)
    if "reach" in request.options and "x_weights" not in request.sample.per_point:
        _allow_for_reach(limits, request, units, sandwich, scores.values)
    return widened(request, limits, freed, cleaned)


def _allow_for_reach(
    limits: Limits, request: Request, units: Units, sandwich: Sandwich, scores: Floats
) -> None:
    """Widen for the error of the place where Mallows's weights fall, which comes from the sample.

    That place matters unless the line is the same along all of x. Each of its own confidence limits
    moves the fit, and that move adds in quadrature to the margin on its side.
    """
    sample, estimates = request.sample, request.estimates
    z = critical_t(request.level, np.inf)
    below, above = estimates - limits.lower, limits.upper - estimates
    own = _step(sandwich.design, scores)
    for weights in weights_at_other_reaches(sample, request.options["reach"], z, _MOST_DOUBT):
        other = units._replace(w=weighted(weights, sample.weights))
        step = _step(design_for(request, other, sandwich.rates), scores) - own
        move = np.vecdot(request.contrasts, step[:, None])
        below, above = np.hypot(below, np.fmin(move, 0)), np.hypot(above, np.fmax(move, 0))
    limits.lower, limits.upper = estimates - below, estimates + above


def _step(design: Design, scores: Floats) -> Floats:
    """How far these scores move the user's coefficients, by one step of Newton's method."""
    return np.vecdot(design.to_user, design.pulls(scores).sum(axis=2)[:, None])


def classical_huber_limits(request: Request) -> Limits:
    """Huber's covariance, with his correction for small samples (Robust Statistics, 1981)."""
    units, _, residuals = _fitted(request)
    n, freedom, scale = request.sample.n, request.sample.freedom, request.solution.details["scale"]
    corner = request.options["k"] * (scale / units.unit_y)[:, None]
    inside = np.mean(np.abs(residuals) <= corner, axis=1)
    clipped = np.clip(residuals, -corner, corner)
    correction = 1 + (n - freedom) * (1 - inside) / (inside * (n - 1))
    sd = np.sqrt(np.vecdot(clipped, clipped) / freedom) * correction / inside
    return equal_variance_limits(request, units, np.where(scale == 0, 0.0, sd))


def quantile_limits(request: Request) -> Limits:
    """The smoothed sandwich, widened by the pull of rounding."""
    units, coef, residuals = _fitted(request)
    q, n, p = request.options["q"], request.sample.n, coef.shape[1]
    if n * min(q, 1 - q) < 1.999:
        endless = np.full((len(coef), request.contrasts.shape[1]), np.inf)
        return Limits(-endless, endless, notes=[_TOO_FAR_OUT])
    # Spreading each y evenly over ±corner turns the score's jump into Huber's ramp, on average.
    corner, window = least_scale(units, residuals), _quantile_window(residuals, q)[0]
    corner[corner < 0.02 * window[:, 0]] = 0  # so fine a step is lost in the sampling error
    freed, residuals = _refitted(units, coef, residuals, corner > 0, corner, 2 * q - 1)
    if corner.any():
        window = _quantile_window(residuals, q)[0]

    corner, window = corner[:, None], 0.3 * window
    ramp = np.maximum(corner, window)
    values = ramp * (2 * q - 1 + np.clip(residuals / (corner + 1e-12), -1, 1))
    by_row = request.sample.clusters is None
    if by_row:
        # A sign's variance is known. The p points on the fit overstate the density most in a tail,
        # so they count on either side.
        inward = (n * q + p) / (n + 2 * p)
        known = 2 * ramp * math.sqrt(inward * (1 - inward))
        values = np.where(ramp > corner, known, values * math.sqrt(1 + p / n / min(q, 1 - q)))
    values[tied := ramp[:, 0] < ROUNDING] = 0
    scores = Scores(values, lambda b: _secant(residuals, ramp, b), window, 0.0 if by_row else 1.0)
    sandwich = smoothed_sandwich(request, units, scores, updates=3)
    # What is uncertain in this sandwich is the density, which only the points with a rate inform.
    limits = widened(request, sandwich_margins(request, sandwich, np.sqrt(sandwich.rates)), freed)
    if tied.any():
        limits.notes.append(_TIED)
    return limits


def classical_quantile_limits(request: Request) -> Limits:
    """For errors that all have one distribution, whose density comes from the residuals' ranks."""
    units, _, residuals = _fitted(request)
    q = request.options["q"]
    window, share = _quantile_window(residuals, q)
    return equal_variance_limits(request, units, math.sqrt(q * (1 - q)) * 2 * window[:, 0] / share)


def _fitted(request: Request) -> tuple[Units, Floats, Floats]:
    """The data, the coefficients and the residuals, in the units that the solver worked in."""
    sample, found = request.sample, request.solution.details
    if "_weights" in found:
        units = leveraged_units(sample, found["_weights"])
    else:
        units = sample.shared(leveraged_units)
    return units, found["_coef"], units.residuals(found["_coef"])


def _secant(residuals: Floats, corner: Floats, window: Floats) -> Floats:
    """The slope of Huber's ψ over ±window."""
    overlap = np.minimum(corner + window - np.abs(residuals), 2 * np.minimum(corner, window))
    return np.fmax(overlap / (2 * window), 0)


def _quantile_window(residuals: Floats, q: float) -> tuple[Floats, float]:
    """Half the range of the residuals whose ranks are near q, and their share of all.

    "Near" is Hall and Sheather's bandwidth.
    """
    n, normal = residuals.shape[1], NormalDist()
    z = normal.inv_cdf(q)
    band = (1.96**2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / n) ** (1 / 3)
    low = min(max(math.floor((q - band) * (n - 1)), 0), max(n - 4, 0))
    high = min(max(math.ceil((q + band) * (n - 1)), low + 3), n - 1)
    ends = np.partition(residuals, high, axis=1)
    lowest = np.partition(ends[:, :high], low, axis=1)[:, low : low + 1]
    return np.maximum((ends[:, high : high + 1] - lowest) / 2, 1e-30), (high - low) / (n + 1)


def _refitted(
    units: Units, coef: Floats, residuals: Floats, where: Bools, corner: Floats, tilt: float = 0.0
) -> tuple[Floats, Floats]:
    """How the user's coefficients move, and the residuals, if some samples take these corners."""
    if not where.any():
        return np.zeros(coef.shape), residuals
    moved = coef.copy()
    moved[where] = huber_coefficients(units.take(where), corner[where], tilt, coef[where])[0]
    return units.change_for_user(moved - coef), units.residuals(moved)
