"""Intervals that allow for errors having been estimated from replicates.

The spread within items is all but independent of their means. So the fit is repeated with each
pooled variance at its own confidence limits, and how far that moves an estimate is added to the
margin on that side in quadrature (Zou and Donner's recovery of variances).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from slopewise.arrays import Floats
from slopewise.data.sample import Sample
from slopewise.inference.influence import cluster_totals
from slopewise.inference.limits import Limits, critical_t, variance_factors


def allowing_for_replicates(
    limits: Limits,
    estimates: Floats,
    refit: Callable[[Sample], Floats],
    sample: Sample,
    level: float,
) -> Limits:
    """`limits`, widened. `refit` gives the `estimates` for a sample with other stated errors."""
    for axis in "xy":
        if f"{axis}_count" not in sample.per_point:
            continue
        role, freedom, moves = f"s{axis}", _freedom(sample, axis), [np.zeros_like(estimates)]
        for factor in variance_factors(level, freedom):
            errors = {role: sample.per_point[role] * np.sqrt(factor)[:, None]}
            moves.append(
                refit(replace(sample, per_point={**sample.per_point, **errors})) - estimates
            )
        down, up = -np.min(moves, axis=0), np.max(moves, axis=0)
        limits.lower = estimates - np.hypot(estimates - limits.lower, down)
        limits.upper = estimates + np.hypot(limits.upper - estimates, up)
        if limits.se is not None:
            limits.se = np.hypot(limits.se, (down + up) / 2 / critical_t(level, np.inf))
    return limits


def _freedom(sample: Sample, axis: str) -> Floats:
    """That of normal errors, or less if the items' spreads differ more than those would."""
    weights = 1.0 if sample.weights is None else sample.weights
    own = sample.per_point[f"{axis}_count"] - 1
    squares, freedom = weights * sample.per_point[f"{axis}_squares"], weights * own
    terms = np.stack([squares, freedom], axis=1)
    if sample.clusters is not None:
        terms = cluster_totals(terms, sample.clusters)
    shares = terms / terms.sum(axis=2, keepdims=True)
    # Each unit's effect on the logarithm of the pooled variance, were it left out.
    effects = np.nan_to_num((shares[:, 0] - shares[:, 1]) / (1 - shares[:, 1]), posinf=0, neginf=0)
    normal = freedom.sum(axis=1) ** 2 / np.sum(weights * freedom, axis=1)
    return np.minimum(normal, 2 / np.vecdot(effects, effects))
