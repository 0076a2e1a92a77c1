"""Covariances from influence values, for any estimator and any contrast.

A unit is a row, or a cluster of rows. Its influence is how far the coefficients move without it,
and their covariance is the sum of the influences' squares: HC3 for rows and CR3 for clusters.
That sum is noisy when a few units dominate it, so each contrast gets Satterthwaite's degrees of
freedom from the leverages alone, as Bell and McCaffrey (2002) proposed.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.data.sample import Sample
from slopewise.inference.limits import Limits, Request, critical_t
from slopewise.inference.lopsided import make_lopsided
from slopewise.numerics.basis import Basis, norm, orthonormal_basis, weighted
from slopewise.numerics.jit import REORDER_SUMS, kernel

# Within this of a leverage of 1, a unit alone sets some coefficient, and hides its own error.
_ALONE = 1e-9
_MOST_LEVERAGED = 24
_VALUES_AT_ONCE, _BLOCK = 2**21, 512


@dataclass(eq=False)
class Design:
    """Regressors `u` of shape (samples, p, n), with Σ curvature·u·uᵀ the identity.

    An estimator solves Σ weight·u·score = 0, and a row's curvature is its weight times the fall of
    its score with its fitted value: the weight itself, for least squares. `to_user`, of shape
    (samples, 2 + k, p), turns coefficients on `u` into (intercept, slope, controls).
    """

    u: Floats
    to_user: Floats
    curvature: Floats | None
    weights: Floats | None
    clusters: Ints | None
    _latest: tuple[Any, Floats] | None = field(default=None, init=False, repr=False)

    @classmethod
    def of(cls, sample: Sample, x: Floats | None = None, weights: Floats | None = None) -> "Design":
        """For the sample's regressors, with `x` in place of its own if given.

        `weights` are the estimator's own share of the curvature, such as ψ′ for an M-estimate.
        """
        if x is None and weights is None:
            return sample.shared(_least_squares_design)
        basis = sample.basis
        if weights is not None:
            controls = sample.x[:, None][:, :0] if sample.controls is None else sample.controls
            basis = orthonormal_basis(controls, weighted(weights, sample.weights), sample.intercept)
        return _with_x(sample, basis, *basis.project(sample.x if x is None else x))

    @classmethod
    def without_x(cls, sample: Sample) -> "Design":
        """For the intercept and the controls alone."""
        basis = sample.basis
        to_user = np.zeros((len(sample), 2 + sample.k, basis.u.shape[1]))
        to_user[:, 0], to_user[:, 2:] = basis.to_columns[:, 0], basis.to_columns[:, 1:]
        return cls(basis.u, to_user, sample.weights, sample.weights, sample.clusters)

    def of_precisions(self) -> "Design":
        """This design for `freedom`, when the estimator's own weights are inverse variances."""
        if self.clusters is not None or self.curvature is None:
            return self
        return replace(self, weights=np.sqrt(weighted(self.curvature, self.weights)))

    @cached_property
    def leverages(self) -> Floats:
        """Each row's share in its own fitted value."""
        return weighted(np.einsum("spn,spn->sn", self.u, self.u), self.curvature)

    @property
    def units(self) -> Ints:
        """The number of rows, or of clusters, in each sample."""
        if self.clusters is None:
            return np.full(len(self.u), self.u.shape[2])
        return self.clusters.max(axis=1) + 1

    def totals(self, values: Floats) -> Floats:
        """Sums over each unit's rows, of values of shape (samples, any, n)."""
        return values if self.clusters is None else cluster_totals(values, self.clusters)

    def pulls(self, scores: Floats) -> Floats:
        """Each unit's terms in the estimating equations, of shape (samples, p, units)."""
        return self.totals(self.u * weighted(scores, self.weights)[:, None])

    def corrected(self, pulls: Floats, power: float = 1.0) -> Floats:
        """`pulls` over (1 − leverage) to a power: 0, 0.5 and 1 give HC0, HC2 and HC3."""
        if not power:
            return pulls
        if self.clusters is None:
            return pulls * (self._row_gains if power == 1 else self._row_gains**power)[:, None]
        return (self._cluster_gains(power) @ pulls.mT[..., None])[..., 0].mT

    def influence(self, scores: Floats, power: float = 1.0) -> Floats:
        """Each unit's effect on the coefficients on `u`, of shape (samples, p, units)."""
        if self.clusters is None:  # a row's gain can go on its score, which saves a pass
            return self.pulls(self.corrected(scores[:, None], power)[:, 0])
        return self.corrected(self.pulls(scores), power)

    def freedom(self, contrasts: Floats, power: float = 1.0) -> Floats:
        """Degrees of freedom for each contrast; NaN where one unit alone sets it."""
        # The estimators that share a design ask the same of it in turn.
        asked, latest = (contrasts.shape, contrasts.tobytes(), power), self._latest
        if latest is None or latest[0] != asked:
            latest = self._latest = asked, self._freedom(contrasts, power)
        return latest[1].copy()

    def _freedom(self, contrasts: Floats, power: float) -> Floats:
        c = contrasts @ self.to_user
        length = norm(c)
        c /= length[..., None]
        if self.clusters is None:
            freedom = self._row_freedom(c)
        else:
            step = max(1, _VALUES_AT_ONCE // self._blocks[..., 0].size)
            parts = (c[:, first : first + step] for first in range(0, max(c.shape[1], 1), step))
            freedom = np.concatenate([self._cluster_freedom(part, power) for part in parts], axis=1)
        return np.where(length == 0, np.inf, np.maximum(freedom, 1))

    @cached_property
    def _row_gains(self) -> Floats:
        return _gains(self.leverages, 1.0)

    def _row_freedom(self, c: Floats) -> Floats:
        """Rows' terms covary through their leverages, so only the most leveraged are paired up."""
        gains = self._row_gains
        variances = weighted(weighted(gains, self.weights), self.weights)
        u, (size, p, n) = np.ascontiguousarray(self.u), self.u.shape
        sums = np.zeros((2, *c.shape[:2]))
        if c.shape[1] > p * p:  # a long band, whose time must not multiply its points by the rows
            pairs = (u[:, :, None] * u[:, None]).reshape(size, -1, u.shape[2])
            c_pairs = (c[..., None] * c[:, :, None]).reshape(size, -1, p * p)
            sums[:] = _squares(c, u, variances), _squares(c_pairs, pairs, variances**2)
        else:
            _add_row_terms(variances, u, c, sums, np.empty(_BLOCK))
        count = min(_MOST_LEVERAGED, n)
        top = self.leverages.argpartition(n - count)[:, n - count :].copy()
        room = np.zeros((count + p + 1, _MOST_LEVERAGED))  # loops of a fixed length are quickest
        _add_row_pairs(weighted(variances * gains, self.curvature), top, u, c, sums[1], room)
        freedom = sums[0] ** 2 / sums[1]
        if not gains.all():
            alone = weighted(1.0 * (gains == 0), self.curvature)
            freedom[_squares(c, self.u, alone) > _ALONE] = np.nan
        return freedom

    @cached_property
    def _blocks(self) -> Floats:
        """Each cluster's part of Σ curvature·u·uᵀ, of shape (samples, units, p, p)."""
        size, p, _ = self.u.shape
        blocks = np.zeros((size, self.units.max(), p, p))
        curved = np.ascontiguousarray(weighted(self.u, self.curvature))
        _add_products(curved, np.ascontiguousarray(self.u), np.asarray(self.clusters), blocks)
        return np.nan_to_num(blocks, copy=False, posinf=0, neginf=0)

    def _cluster_gains(self, power: float) -> Floats:
        return self._full_gains if power == 1 else _matrix_gains(self._blocks, power)

    @cached_property
    def _full_gains(self) -> Floats:
        blocks = self._blocks
        large = np.einsum("sgij,sgij->sg", blocks, blocks) > 0.25  # few, since traces sum to p
        gains = np.linalg.inv(np.eye(blocks.shape[-1]) - blocks * ~large[..., None, None])
        gains[large] = _matrix_gains(blocks[large], 1.0)
        return gains

    def _cluster_freedom(self, c: Floats, power: float) -> Floats:
        size, units, p, _ = self._blocks.shape
        shape = (size, units, p, c.shape[1])
        gained = (self._cluster_gains(power).reshape(size, -1, p) @ c.mT).reshape(shape)
        shared = self._blocks @ gained
        hidden = c.mT[:, None] - (gained - shared) if power == 1 else np.zeros(shape)
        if self.weights is not None:  # weights scale a cluster's variance beyond its leverage
            total, squares = self.totals(np.stack([self.weights, self.weights**2], 1)).swapaxes(
                0, 1
            )
            root = np.sqrt(np.divide(squares, total, out=squares, where=total > 0))[..., None, None]
            gained, shared = gained * root, shared * root
        own = np.einsum("sgpm,sgpm->smg", shared, gained - shared)
        lengths = np.einsum("sgpm,sgpm->smg", shared, shared)
        across = np.ascontiguousarray(shared.transpose(0, 3, 2, 1))
        between = np.sum((across @ across.mT) ** 2, axis=(2, 3)) - np.vecdot(lengths, lengths)
        freedom = own.sum(axis=2) ** 2 / (np.vecdot(own, own) + np.maximum(between, 0))
        return np.where(np.einsum("sgpm,sgpm->sm", hidden, hidden) > _ALONE, np.nan, freedom)


def cluster_totals(values: Floats, clusters: Ints) -> Floats:
    """Sums over each cluster's rows, of values of shape (samples, any, n)."""
    totals = np.zeros((*values.shape[:2], clusters.max() + 1))
    _add_by_cluster(np.ascontiguousarray(values), clusters, totals)
    return totals


def standard_errors(contrasts: Floats, influence: Floats, to_user: Floats) -> Floats:
    """Of each contrast, from influences on coefficients that `to_user` turns into the user's."""
    return norm(_effects(contrasts, influence, to_user))


def slope_error(design: Design, residuals: Floats) -> tuple[Floats, Floats]:
    """The sandwich standard error of a least-squares slope, and its degrees of freedom."""
    slope = np.eye(design.to_user.shape[1])[None, 1:2]
    se = standard_errors(slope, design.influence(residuals), design.to_user)
    return se[:, 0], design.freedom(slope)[:, 0]


def influence_limits(
    request: Request, influence: Floats, to_user: Floats, design: Design, *, lopsided: bool = False
) -> Limits:
    """t limits from each unit's influence, with the degrees of freedom that `design` gives.

    They are `lopsided` for a line through the means.
    """
    size, count, width = request.contrasts.shape
    contrasts = np.zeros((size, 1 + count, width))
    contrasts[:, 0, 1], contrasts[:, 1:] = 1.0, request.contrasts
    effects = _effects(contrasts, influence, to_user)
    se, correlations = _errors_and_correlations(effects)
    freedom = _mixed(design.freedom(contrasts), correlations)
    estimates, margins = request.estimates, critical_t(request.level, freedom) * se
    alone = np.isnan(freedom[:, 1:])
    se = np.where(alone, np.nan, se[:, 1:])
    limits = Limits(estimates - margins[:, 1:], estimates + margins[:, 1:], se)
    if lopsided:
        make_lopsided(limits, request, margins, correlations)
    if alone.any() and alone[np.isfinite(request.solution.slope)].any():
        unit = "row" if design.clusters is None else "cluster"
        limits.notes.append(f"What rests on a single {unit} has an unbounded interval.")
    return limits


def beside_the_slope(freedom: Floats, effects: Floats) -> Floats:
    """Degrees of freedom for contrasts with these effects, of which the first is the slope.

    Where errors grow with x, a height's variance is mostly the slope's, whatever the leverages say.
    That share of it gets the slope's freedom, if that is less.
    """
    return _mixed(freedom, _errors_and_correlations(effects)[1])


def _errors_and_correlations(effects: Floats) -> tuple[Floats, Floats]:
    """Each contrast's standard error, and its correlation with the first."""
    se = norm(effects)
    return se, np.vecdot(effects, effects[:, :1] / se[:, :1, None]) / se


def _mixed(freedom: Floats, correlations: Floats) -> Floats:
    share = np.fmax(np.square(correlations), 0) ** 2
    mixed = 1 / (share / freedom[:, :1] + (1 - share) / freedom)
    return np.where(freedom[:, :1] < freedom, mixed, freedom)


def sandwich_limits(request: Request, design: Design, scores: Floats) -> Limits:
    """`influence_limits` for an estimator that solves Σ weight·regressors·score = 0."""
    return influence_limits(request, design.influence(scores), design.to_user, design)


def _effects(contrasts: Floats, influence: Floats, to_user: Floats) -> Floats:
    """For each contrast, values with the sums of squares and products of the units' effects."""
    _, p, units = influence.shape
    if contrasts.shape[1] > p + 2 and units > p:  # a long band needs only a triangular factor
        influence = np.asarray(np.linalg.qr(influence.mT, mode="r")).mT
    return contrasts @ to_user @ influence


def _least_squares_design(sample: Sample) -> Design:
    return _with_x(sample, sample.basis, sample.partialled.x, sample.partialled.of_x)


def _with_x(sample: Sample, basis: Basis, residuals: Floats, of_x: Floats) -> Design:
    per_length = 1 / norm(residuals, basis.weights)[:, None]
    to_user = np.zeros((len(sample), 2 + sample.k, basis.u.shape[1] + 1))
    others = np.concatenate([basis.to_columns, (-of_x * per_length)[..., None]], axis=2)
    to_user[:, 0], to_user[:, 1:2, -1], to_user[:, 2:] = others[:, 0], per_length, others[:, 1:]
    u = np.concatenate([basis.u, (residuals * per_length)[:, None]], axis=1)
    return Design(u, to_user, basis.weights, sample.weights, sample.clusters)


def _gains(leverages: Floats, power: float) -> Floats:
    left = 1 - leverages
    if left.min(initial=1) > _ALONE:
        gains = np.reciprocal(left, out=left)
    else:
        gains = np.divide(1, left, out=np.zeros_like(left), where=left > _ALONE)
    return gains if power == 1 else gains**power


def _matrix_gains(blocks: Floats, power: float) -> Floats:
    leverages, axes = np.linalg.eigh(blocks)
    return (axes * _gains(leverages, power)[..., None, :]) @ axes.mT


def _squares(c: Floats, u: Floats, weights: Floats | None) -> Floats:
    """Σ weight·(c·u)² for each contrast."""
    return np.vecdot(c @ (weighted(u, weights) @ u.mT), c)


@kernel(fastmath=REORDER_SUMS, _nrt=False, light=True)
def _add_row_terms(variances: Floats, u: Floats, c: Floats, sums: Floats, values: Floats) -> None:
    """Add each row's variance·(c·u)² to `sums[0]`, and the square of that to `sums[1]`."""
    size, p, n = u.shape
    for s in range(size):
        for first in range(0, n, _BLOCK):
            weights = variances[s, first : first + _BLOCK]
            for m in range(c.shape[1]):
                for j in range(p):
                    factor, column = c[s, m, j], u[s, j, first:]
                    for i in range(len(weights)):
                        values[i] = factor * column[i] + (values[i] if j else 0.0)
                total = squares = 0.0
                for i in range(len(weights)):
                    term = weights[i] * values[i] * values[i]
                    total, squares = total + term, squares + term * term
                sums[0, s, m] += total
                sums[1, s, m] += squares


@kernel(fastmath=REORDER_SUMS, _nrt=False, light=True)
def _add_row_pairs(
    weights: Floats, top: Ints, u: Floats, c: Floats, noise: Floats, room: Floats
) -> None:
    """Add Σ term·term·(u·u)² over pairs of the `top` rows, whose terms are weight·(c·u)²."""
    (size, count), p = top.shape, u.shape[1]
    for s in range(size):
        overlaps, chosen, terms = room[:count], room[count : count + p], room[count + p]
        for j in range(p):
            for a in range(count):
                chosen[j, a] = u[s, j, top[s, a]]
            for a in range(count):
                factor = chosen[j, a]
                for b in range(_MOST_LEVERAGED):
                    overlaps[a, b] = factor * chosen[j, b] + (overlaps[a, b] if j else 0.0)
        for a in range(count):
            overlaps[a, a] = 0.0
        for m in range(c.shape[1]):
            for a in range(count):
                value = 0.0
                for j in range(p):
                    value += c[s, m, j] * chosen[j, a]
                terms[a] = value * value * weights[s, top[s, a]]
            total = 0.0
            for a in range(count):
                for b in range(_MOST_LEVERAGED):
                    total += terms[a] * terms[b] * overlaps[a, b] * overlaps[a, b]
            noise[s, m] += total


@kernel
def _add_by_cluster(values: Floats, clusters: Ints, totals: Floats) -> None:
    for row in range(len(values)):
        for j in range(values.shape[1]):
            for i in range(values.shape[2]):
                totals[row, j, clusters[row, i]] += values[row, j, i]


@kernel
def _add_products(left: Floats, right: Floats, clusters: Ints, blocks: Floats) -> None:
    for row in range(len(left)):
        for i in range(left.shape[2]):
            cluster = clusters[row, i]
            for j in range(left.shape[1]):
                for m in range(left.shape[1]):
                    blocks[row, cluster, j, m] += left[row, j, i] * right[row, m, i]
