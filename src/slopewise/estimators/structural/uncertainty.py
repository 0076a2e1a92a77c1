"""Confidence limits for the structural line and its scatter, and when the data give none."""

from functools import cached_property

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.interval import Interval
from slopewise.data.sample import Sample
from slopewise.estimators.structural import equations as at
from slopewise.estimators.structural.root import Root, find_root, inverse
from slopewise.inference.estimated_errors import allowing_for_replicates
from slopewise.inference.influence import Design, influence_limits, standard_errors
from slopewise.inference.limits import Limits, Request, critical_t, t_limits, variance_factors
from slopewise.numerics.rounding import rounding_step

# Intervals that leave a contrast this many times the variance of precise values leave it free.
_MOST_INFLATION = 1e4
# Values of x on a grid with steps of more than this many stated errors were set, not rounded.
_COARSEST_STEP = 6


class Spread:
    """How the root would vary from sample to sample. Each part is computed when first wanted."""

    def __init__(self, sample: Sample, root: Root) -> None:
        self.sample, self.root = sample, root

    def robust_limits(self, request: Request) -> Limits:
        """t limits from each unit's influence, as if it were left out."""
        p = self.root.p
        design, whitening = self._design
        influence = self._pulls.copy()
        influence[:, :p] = design.corrected(whitening.mT @ influence[:, :p])
        if self.sample.clusters is None:
            influence[:, :p] *= self._relief[:, None]
        to_user = self._to_user.copy()
        # The whitening's columns are orthogonal, so this undoes its transpose.
        to_user[..., :p] = to_user[..., :p] @ (whitening / np.sum(whitening**2, 1, keepdims=True))
        if self.sample.y_upper is None:
            limits = influence_limits(request, influence, to_user, design)
            return self._allowing_for_rounding(limits, request.contrasts)
        # Intervals that nearly all hold the line have scores near 0, but little information too.
        floor = self._variances(request.contrasts, self._inverse[:, :p, :p])
        se = np.maximum(standard_errors(request.contrasts, influence, to_user), np.sqrt(floor))
        se[self.is_free(request.contrasts)] = np.nan
        limits = t_limits(request, se, design.freedom(request.contrasts))
        return self._allowing_for_rounding(limits, request.contrasts)

    def analytic_limits(self, request: Request) -> Limits:
        """t limits that trust the model: normal errors, and one scatter for all rows.

        For exact regressors the covariance is the inverse of the information. Errors add to it.
        """
        root, sample = self.root, self.sample
        p, q, weights = root.p, root.variances.shape[1], root.state[:, None, at.WEIGHT]
        informed = weights * root.moments[:, None, 0, 1]
        pull = root.pull[:, :q]
        uneven = informed * (root.fixed_weights[:, None] - 1)
        added = (root.regressors * uneven) @ root.regressors.mT
        noise = np.vecdot(root.variances, informed)[..., None] * np.eye(q)
        added[:, :q, :q] += root.error_scale[:, None, None] * noise
        added[:, :q, :q] += (pull * informed * weights) @ pull.mT
        own = self._inverse[:, :p, :p]
        variances = self._variances(request.contrasts, own + own @ added @ own.mT)
        return t_limits(request, np.sqrt(variances * sample.n / sample.freedom), sample.freedom)

    def sandwich_limits(self, request: Request) -> Limits:
        """The large-sample limits, with no correction but G / (G − 1) for G clusters."""
        se = standard_errors(request.contrasts, self._pulls, self._to_user)
        if self.sample.clusters is None:
            return t_limits(request, se, np.inf)
        units = self._design[0].units[:, None]
        return t_limits(request, se * np.sqrt(units / (units - 1)), units - 1)

    def scatter_limits(self, level: float) -> Interval:
        """χ² limits for the variance of a typical residual, less its stated part.

        They have the freedom of normal errors, or less if the residuals' squares vary more.
        """
        root, design = self.root, self._design[0]
        tau, fixed = root.scatter_variance, root.fixed_weights
        levers = root.state[:, at.WEIGHT] * root.state[:, at.PRECISION]
        levers /= levers.sum(axis=1, keepdims=True)
        typical = np.vecdot(levers, 1 / root.state[:, at.PRECISION])
        left = 1 - np.vecdot(levers, design.leverages)  # what fitting leaves of that variance

        influence = (self._inverse[:, -1:] @ self._pulls)[:, 0]
        doubt = critical_t(level, design.units - 1) / critical_t(level, np.inf)
        normal = np.abs(self._inverse[:, -1, -1]) * np.vecdot(levers, fixed)
        variance = np.maximum(np.vecdot(influence, influence) * doubt**2, normal)
        lower, upper = (
            (typical * (factor / left - 1) + tau)[:, None]
            for factor in variance_factors(level, 2 * left * typical**2 / variance)
        )
        limits = allowing_for_replicates(
            Limits(np.minimum(lower, tau[:, None]), upper),
            tau[:, None],
            lambda sample: ((find_root(sample).scatter / root.y_unit) ** 2)[:, None],
            self.sample,
            level,
        )
        lower, upper = np.sqrt(np.maximum([limits.lower, limits.upper], 0))[..., 0] * root.y_unit
        unknown = self.may_be_noise(level) | np.isnan(upper) | (self.sample.freedom < 1)
        return Interval(np.where(unknown, 0, lower), np.where(unknown, np.inf, upper))

    def may_be_noise(self, level: float) -> Bools:
        """Where a regressor, apart from the others, spreads no more than its errors would."""
        root = self.root
        q, weights = root.variances.shape[1], root.state[:, at.WEIGHT, None]
        if not q:
            return np.zeros(len(weights), bool)
        spreads = 1 / np.diagonal(self._precise_inverse, axis1=1, axis2=2)[:, :q]
        terms = weights * root.variances
        noise = terms.sum(axis=2)
        freedom = noise**2 / np.vecdot(terms, terms)
        left = (self.sample.freedom + 1) / self.sample.n
        least = variance_factors(2 * level - 1 if level > 0.5 else 0.0, freedom * left)[0]
        return (spreads * least <= noise * left).any(axis=1)

    def is_free(self, contrasts: Floats) -> Bools:
        """The contrasts about which the intervals of y say next to nothing."""
        p = self.root.p
        observed = self._variances(contrasts, self._inverse[:, :p, :p])
        most = _MOST_INFLATION * self._variances(contrasts, self._precise_inverse)
        return ~((observed >= 0) & (observed <= most))

    def _allowing_for_rounding(self, limits: Limits, contrasts: Floats) -> Limits:
        """Rounding adds step² / 12 to x's error, and the stated error may or may not include it."""
        root, sample, sx = self.root, self.sample, self.sample.per_point.get("sx")
        if sx is None or "x_count" in sample.per_point or not sx.any():
            return limits
        step = rounding_step(sample.x)
        rounded = (step > 0) & (step < _COARSEST_STEP * sx.mean(axis=1))
        if not rounded.any():
            return limits
        variance = np.where(rounded, step * root.to_user[:, 1, 0] / root.y_unit, 0) ** 2 / 12
        slope, weights = root.theta[:, 0], root.state[:, at.WEIGHT]
        precisions = root.state[:, at.PRECISION]
        change = np.zeros((len(sample), root.p + 1))
        change[:, 0] = weights.sum(axis=1) * slope * variance
        change[:, -1] = -np.vecdot(weights, precisions) / 2 * slope**2 * variance
        limits.allow_for([np.vecdot(contrasts @ self._to_user, change[:, None])])
        return limits

    def _variances(self, contrasts: Floats, covariance: Floats) -> Floats:
        standard = contrasts @ self.root.to_user
        return np.vecdot(standard @ covariance, standard)

    @cached_property
    def _inverse(self) -> Floats:
        return inverse(self.root.information)

    @cached_property
    def _precise_inverse(self) -> Floats:
        """That of the information, were y and the regressors precise."""
        regressors = self.root.regressors
        return inverse((regressors * self.root.state[:, at.WEIGHT, None]) @ regressors.mT)

    @cached_property
    def _to_user(self) -> Floats:
        """From terms of the equations to their effects on the user's coefficients."""
        return self.root.to_user @ self._inverse[:, :-1]

    @cached_property
    def _relief(self) -> Floats:
        """Turns HC3 into HC2 for the part of a row's leverage that it owes to its precision.

        HC2 is right for the modelled variances. HC3's surplus is for scatter that grows toward the
        ends of the line, where a precise row is no more likely to lie than another.
        """
        precisions, leverages = self.root.state[:, at.PRECISION], self._design[0].leverages
        by_place = leverages * np.minimum(precisions.mean(axis=1, keepdims=True) / precisions, 1)
        return np.sqrt(np.nan_to_num((1 - leverages) / (1 - by_place), nan=1.0).clip(0, 1))

    @cached_property
    def _pulls(self) -> Floats:
        return self._design[0].totals(self.root.scores)

    @cached_property
    def _design(self) -> tuple[Design, Floats]:
        """The regressors under each row's information, and the matrix that whitens them."""
        root, sample = self.root, self.sample
        curvature = root.state[:, at.WEIGHT] * np.clip(root.moments[:, 0, 1], 1e-9, 1)
        products = (root.regressors * curvature[:, None]) @ root.regressors.mT
        products[~np.isfinite(products).all(axis=(1, 2))] = np.eye(root.p)
        sizes, axes = np.linalg.eigh(products)
        whitening = axes / np.sqrt(np.maximum(sizes, 1e-16 * sizes[:, -1:]))[:, None]
        u, to_user = whitening.mT @ root.regressors, root.to_user @ whitening
        design = Design(u, to_user, curvature, sample.weights, sample.clusters)
        return design.of_precisions(), whitening
