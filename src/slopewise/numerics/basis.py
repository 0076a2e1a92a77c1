"""An orthonormal basis for a batch of regressors, safe at any offset and scale.

Regressors are centred and scaled before their products are summed, and a second pass mends what an
ill-conditioned first one lost. Arrays have samples on the first axis and rows on the last.
"""

from typing import NamedTuple

import numpy as np

from slopewise.arrays import Floats

# A combination of standardised regressors with less variance than this is zero but for rounding.
COLLINEAR = 1e-13
_WELL_CONDITIONED = 1e-4
_TINY = np.finfo(float).tiny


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
        weights = self.weights
        shares = None if weights is None else weights / weights.sum(axis=1, keepdims=True)
        centre = _mean(values, shares) if self.constant else np.zeros(len(values))
        residuals = values - centre[:, None]
        on_u = self.u @ weighted(residuals, weights)[:, :, None]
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
        if not (safe := (length > 1e-140) & (length < 1e140)).all():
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
    total = n if weights is None else weights.sum(axis=1, keepdims=True)
    if constant:
        to_columns[:, 0, :1] = total**-0.5
        u[:, 0] = to_columns[:, 0, :1]
    if not k:
        return Basis(u, to_columns, weights, constant, np.ones(size), np.empty((size, 0)))

    shares = None if weights is None else weights / total
    centres = _mean(columns, shares) if constant else np.zeros((size, k))
    scaled = columns - centres[:, :, None]
    if constant:  # the means are rounded, which matters when the offset dwarfs the spread
        scaled -= _mean(scaled, shares)[:, :, None]
    lengths = norm(scaled, weights)
    per_length = np.divide(1, lengths, out=np.zeros((size, k)), where=lengths > _TINY)
    if k == 1:  # one column of unit length is orthonormal already
        np.multiply(scaled, per_length[:, :, None], out=u[:, first:])
        mix = axes = np.ones((size, 1, 1))
        variances = np.sign(per_length)
    else:
        scaled *= per_length[:, :, None]
        mix, variances, axes = _whitening(scaled, weights)
        np.matmul(mix.mT, scaled, out=u[:, first:])
        if (again := variances[:, 0] < _WELL_CONDITIONED).any():
            second = _whitening(u[again, first:], None if weights is None else weights[again])[0]
            u[again, first:], mix[again] = second.mT @ u[again, first:], mix[again] @ second
    to_columns[:, 1:, first:] = mix * per_length[:, :, None]
    to_columns[:, :1, first:] = -centres[:, None] @ to_columns[:, 1:, first:]
    return Basis(u, to_columns, weights, constant, variances[:, 0], axes[:, :, 0])


def _mean(values: Floats, shares: Floats | None) -> Floats:
    if shares is None:
        return values.sum(axis=-1) / values.shape[-1]
    return np.vecdot(values, shares if values.ndim == 2 else shares[:, None])


def _whitening(columns: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The matrix that makes the columns orthonormal, and the eigensystem of their products."""
    products = weighted(columns, weights) @ columns.mT
    products[~np.isfinite(products)] = 0
    variances, axes = np.linalg.eigh(products)
    return axes / np.sqrt(np.maximum(variances, COLLINEAR))[:, None], variances, axes
