"""An orthonormal basis for a batch of regressors, safe at any offset and scale.

Regressors are centred and scaled before their products are summed, and a second pass mends what an
ill-conditioned first one lost. Arrays have samples on the first axis and rows on the last.
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats
from slopewise.numerics.jit import REORDER_SUMS, kernel, plain
from slopewise.numerics.moments import in_units

# A combination of standardised regressors with less variance than this is zero but for rounding.
COLLINEAR = 1e-13
_WELL_CONDITIONED = 1e-4
_TINY, _ONLY_ROUNDING = float(np.finfo(float).tiny), 1e-24


class Basis(NamedTuple):
    """Combinations `u` of a constant and k columns, with Σ weight·u·uᵀ the identity.

    `to_columns`, of shape (samples, 1 + k, p), turns coefficients on `u` into those on the constant
    and the columns. `weakest` is the least variance of any combination of the standardised columns,
    and `weakest_mix` is that combination.
    """

    u: Floats
    to_columns: Floats
    weights: Floats | None
    constant: bool
    weakest: Floats
    weakest_mix: Floats

    def project(self, values: Floats) -> tuple[Floats, Floats]:
        """The least-squares residuals of `values`, and the coefficients on constant and columns."""
        centre = _mean(values, self.weights) if self.constant else np.zeros(len(values))
        residuals = values - centre[:, None]
        on_u = self.u @ weighted(residuals, self.weights)[:, :, None]
        residuals -= (on_u.mT @ self.u)[:, 0]
        coefficients = (self.to_columns @ on_u)[:, :, 0]
        coefficients[:, 0] += centre
        return residuals, coefficients


def weighted(values: Floats, weights: Floats | None) -> Floats:
    """`values` times the weights of their rows, if there are any."""
    if weights is None:
        return values
    return values * (weights if values.ndim == 2 else weights[:, None])


def norm(values: Floats, weights: Floats | None = None) -> Floats:
    """√Σ weight·value² over the last axis, without overflow."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        length = np.sqrt(np.vecdot(weighted(values, weights), values))
        if np.count_nonzero(safe := (length > 1e-140) & (length < 1e140)) < safe.size:
            size = np.abs(values).max(axis=-1, initial=_TINY)
            scaled = values / size[..., None]
            rescaled = size * np.sqrt(np.vecdot(weighted(scaled, weights), scaled))
            length = np.where(safe, length, rescaled)
    return length


def orthonormal_basis(columns: Floats, weights: Floats | None, constant: bool) -> Basis:
    """The basis for `columns`, of shape (samples, k, n), and for a constant if there is one."""
    size, k, n = columns.shape
    first = int(constant)
    u, to_columns = np.empty((size, first + k, n)), np.zeros((size, 1 + k, first + k))
    totals = np.full(size, float(n)) if weights is None else weights.sum(axis=1)
    if constant:
        to_columns[:, 0, 0] = totals**-0.5
        u[:, 0] = to_columns[:, 0, :1]
    if not k:
        return Basis(u, to_columns, weights, constant, np.ones(size), np.empty((size, 0)))

    centres, per_length = found = np.empty((2, size, k))
    given = np.empty((size, 0)) if weights is None else plain(weights)
    scaled = u if k == 1 else np.empty_like(u)
    _standardise(plain(columns), given, totals, scaled, found)
    if k == 1:  # one column of unit length is orthonormal already
        mix = axes = np.ones((size, 1, 1))
        variances = np.sign(per_length)
    else:
        mix, variances, axes = _whitening(scaled[:, first:], weights)
        np.matmul(mix.mT, scaled[:, first:], out=u[:, first:])
        if (again := variances[:, 0] < _WELL_CONDITIONED).any():
            second = _whitening(u[again, first:], None if weights is None else weights[again])[0]
            u[again, first:], mix[again] = second.mT @ u[again, first:], mix[again] @ second
    to_columns[:, 1:, first:] = mix * per_length[:, :, None]
    to_columns[:, :1, first:] = -centres[:, None] @ to_columns[:, 1:, first:]
    return Basis(u, to_columns, weights, constant, variances[:, 0], axes[:, :, 0])


def _mean(values: Floats, weights: Floats | None) -> Floats:
    if weights is None:
        return values.sum(axis=1) / values.shape[1]
    return np.vecdot(values, weights / weights.sum(axis=1, keepdims=True))


@kernel(fastmath=REORDER_SUMS, _nrt=False, light=True)
def _standardise(columns: Floats, w: Floats, totals: Floats, u: Floats, found: Floats) -> None:
    """Put the columns at unit length in the last rows of `u`, centred if it has one row more.

    `found` gets their centres, and their inverse lengths or else 0. `w` may have no columns.
    """
    size, k, n = columns.shape
    first, has_weights = u.shape[1] - k, w.shape[1] > 0
    for s in range(size):
        weights, per_total = w[s], 1 / totals[s]
        for j in range(k):
            values, scaled = columns[s, j], u[s, first + j]
            centre = shift = spread = squares = 0.0
            for i in range(n * first):
                share = weights[i] * per_total if has_weights else per_total
                centre += in_units(values[i], 0.0, share)
            # The mean is rounded, which matters when the offset dwarfs the spread.
            for i in range(n):
                share = weights[i] * per_total if has_weights else per_total
                term = in_units(values[i], centre, share)
                shift, spread = shift + term, spread + abs(term)
            per_spread = 1 / spread if spread > _TINY else 0.0
            for i in range(n):
                scaled[i] = in_units(in_units(values[i], centre, 1.0), shift * first, per_spread)
                squares += in_units(scaled[i], 0.0, weights[i] if has_weights else 1.0) * scaled[i]
            factor = 1 / np.sqrt(squares) if squares * per_total > _ONLY_ROUNDING else 0.0
            for i in range(n):
                scaled[i] *= factor
            found[0, s, j], found[1, s, j] = centre, per_spread * factor


def _whitening(columns: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The matrix that makes the columns orthonormal, and the eigensystem of their products."""
    products = weighted(columns, weights) @ columns.mT
    products[~np.isfinite(products)] = 0
    variances, axes = np.linalg.eigh(products)
    return axes / np.sqrt(np.maximum(variances, COLLINEAR))[:, None], variances, axes
