"""The distribution of the true regressors, which an interval y needs and a precise y does not.

Given the controls, the true x is a mixture of normals, with as many components as Akaike's
criterion favours. The true values of any noisy controls are normal, given the exact ones.
"""

import math

import numpy as np

from slopewise.arrays import Floats
from slopewise.numerics.jit import kernel

_MOST_COMPONENTS, _ROWS_FOR_A_COMPONENT = 5, 12
_MOST_STEPS, _SETTLED = 500, 0.01
# In units of the variance of the measured values.
_LEAST_VARIANCE = 0.003
# Beyond this many rows, those within these steps in value and in log variance are fitted as one.
_MOST_UNGROUPED, _ALIKE_VALUES, _ALIKE_ERRORS = 250, 0.04, 0.3


def components_of(regressors: Floats, variances: Floats, weights: Floats) -> Floats:
    """For each row and component, what `expect_residuals` takes. The noisy regressors are first."""
    size, q, n = variances.shape
    if not q:
        return np.ones((size, n, 1, 1))
    exact = np.concatenate([np.ones((size, 1, n)), regressors[:, q:]], axis=1)
    weighed = exact * (weights / (1 + variances.sum(axis=1)))[:, None]
    on_exact = np.linalg.pinv(weighed @ exact.mT, hermitian=True) @ (weighed @ regressors[:, :q].mT)
    deviations = regressors[:, :q] - on_exact.mT @ exact
    apart, explained = _first_apart(deviations, variances, weights)
    own = (apart[:, None] @ deviations)[:, 0], (apart[:, None] ** 2 @ variances)[:, 0]
    shares, means, spreads = _mixtures(*own, weights)

    first = np.eye(q)[0]
    true = explained[:, None] + spreads[..., None, None] * np.diag(first)
    covariance = true[:, None] + variances.mT[:, :, None, :, None] * np.eye(q)
    precision = np.linalg.inv(covariance) if q > 1 else 1 / covariance
    log_size = np.linalg.slogdet(covariance)[1] if q > 1 else np.log(covariance[..., 0, 0])
    distances = deviations.mT[:, :, None] - (means[..., None] * first)[:, None]
    scaled = np.vecdot(precision, distances[..., None, :])
    odds = np.log(shares)[:, None] - (log_size + np.vecdot(scaled, distances)) / 2
    chances = np.exp(odds - odds.max(axis=2, keepdims=True))[..., None]
    chances /= chances.sum(axis=2, keepdims=True)
    return np.concatenate([chances, scaled, precision.reshape(*odds.shape, q * q)], axis=3)


def _first_apart(deviations: Floats, variances: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mix that frees the first true regressor of the others, and the covariance without it."""
    weights = weights / (1 + variances.sum(axis=1)) ** 2
    weights = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    measured = (deviations * weights) @ deviations.mT
    true = measured - np.vecdot(variances, weights)[..., None] * np.eye(variances.shape[1])
    sizes, axes = np.linalg.eigh(true)
    true = (axes * np.maximum(sizes, _LEAST_VARIANCE * measured[:, 0, :1])[:, None]) @ axes.mT
    apart = np.linalg.inv(true)[:, 0]
    true[:, 0, 0] -= 1 / apart[:, 0]
    return apart / apart[:, :1], true


def _mixtures(values: Floats, variances: Floats, weights: Floats) -> Floats:
    """Shares, means and variances, each of shape (samples, components). Unused shares are 0."""
    unit = values.std(axis=1, keepdims=True)
    rows = np.stack([values / unit, variances / unit**2, weights], axis=1)
    ordered = np.sort(rows[:, 0])
    if values.shape[1] <= _MOST_UNGROUPED:
        best = _best_mixtures(rows, ordered)
    else:
        parts = zip(rows, ordered, strict=True)
        best = np.concatenate([_best_mixtures(_grouped(r)[None], o[None]) for r, o in parts])
    shares, means, spreads = best[..., : max(best[:, 0].any(axis=0).sum(), 1)].swapaxes(0, 1)
    return np.stack([shares, means * unit, spreads * unit**2])


def _grouped(rows: Floats) -> Floats:
    """One row for those whose values and errors hardly differ, with the sum of their weights."""
    sizes = np.rint(np.log(rows[1] + _LEAST_VARIANCE) / _ALIKE_ERRORS)
    sizes -= sizes.min()
    cells = np.rint(rows[0] / _ALIKE_VALUES) * (sizes.max() + 1) + sizes
    cells = np.unique(cells, return_inverse=True)[1]
    weights = np.bincount(cells, rows[2])
    return np.stack([*(np.bincount(cells, rows[2] * each) / weights for each in rows[:2]), weights])


def _best_mixtures(rows: Floats, ordered: Floats) -> Floats:
    """Add components for as long as they pay. Each starts on an equal part of `ordered`."""
    size, n = ordered.shape
    best, criterion = np.zeros((size, 3, _MOST_COMPONENTS)), np.full(size, np.inf)
    best[:, 2], growing = 1.0, np.arange(size)
    for count in range(1, min(_MOST_COMPONENTS, max(n // _ROWS_FOR_A_COMPONENT, 1)) + 1):
        parts = ordered[growing, : n - n % count].reshape(len(growing), count, -1)
        means, fits = parts.mean(axis=2), np.empty(len(growing))
        mixtures = np.stack([np.full_like(means, 1 / count), means, parts.var(axis=2)], axis=1)
        _deconvolve(rows[growing], mixtures, fits, np.empty((6, count)))
        better = 3 * count - fits < criterion[growing]
        growing = growing[better]
        criterion[growing], best[growing, :, :count] = 3 * count - fits[better], mixtures[better]
        if not len(growing):
            break
    return best


@kernel(_nrt=False)
def _deconvolve(rows: Floats, mixtures: Floats, fits: Floats, sums: Floats) -> None:
    """Improve `mixtures`, of shape (samples, 3, components), and give their log-likelihoods.

    `rows` holds values, their errors' variances, and weights. Each step shares out the rows as EM
    does, then moves each component by Fisher's scoring.
    """
    (size, _, n), count, density = rows.shape, mixtures.shape[2], sums[5]
    for s in range(size):
        values, variances, weights, mixture = rows[s, 0], rows[s, 1], rows[s, 2], mixtures[s]
        fits[s] = -np.inf
        for _ in range(_MOST_STEPS):
            for k in range(count):
                mixture[2, k] = max(mixture[2, k], _LEAST_VARIANCE)
                sums[0, k] = sums[1, k] = sums[2, k] = sums[3, k] = sums[4, k] = 0.0
            fit = whole = 0.0
            for i in range(n):
                total = 0.0
                for k in range(count):
                    precision = 1 / (mixture[2, k] + variances[i])
                    distance = values[i] - mixture[1, k]
                    height = math.sqrt(precision) * math.exp(-precision * distance * distance / 2)
                    density[k] = mixture[0, k] * height + 1e-200
                    total += density[k]
                fit, whole = fit + weights[i] * math.log(total), whole + weights[i]
                for k in range(count):
                    precision = 1 / (mixture[2, k] + variances[i])
                    share, distance = weights[i] / total * density[k], values[i] - mixture[1, k]
                    sums[0, k] += share
                    share *= precision
                    sums[1, k] += share
                    sums[2, k] += share * distance
                    sums[3, k] += share * precision
                    sums[4, k] += share * precision * (distance * distance - variances[i])
            gain, fits[s] = fit - fits[s], fit
            if gain < _SETTLED:
                break
            for k in range(count):
                mixture[0, k] = sums[0, k] / whole
                mixture[1, k] += sums[2, k] / sums[1, k]
                mixture[2, k] = sums[4, k] / sums[3, k]
