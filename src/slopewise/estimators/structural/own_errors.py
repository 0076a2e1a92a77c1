"""Stated errors that were worked out from the measured values, as √N is from a count.

A point that happens to read low then claims a small error and gets too much weight, which biases
a weighted line however many points there are. Weights that follow only the level do not.
"""

import numpy as np

from slopewise.arrays import Bools, Floats

# As a normal score.
_CLEAR = 1.96
# A bias of this many standard errors.
_NEGLIGIBLE = 0.1
_FEWEST_POINTS = 10
# Fewer than four distinct levels leave the cubic undetermined.
_RIDGE = 1e-9


def follow_the_residuals(
    precisions: Floats, residuals: Floats, levels: Floats
) -> tuple[Bools, Floats]:
    """Where precision depends on the residual, and how far its logarithm exceeds its trend.

    `levels` must be uncorrelated with the residuals. Any trend then gives a valid test, and a
    closer one more power. This is a cubic in the log distance from the weighted mean level.
    """
    if levels.shape[1] < _FEWEST_POINTS or (precisions == precisions[:, :1]).all():
        return np.zeros(len(levels), bool), np.zeros_like(levels)
    total = precisions.sum(axis=1, keepdims=True)
    places = levels - np.vecdot(precisions, levels)[:, None] / total
    sizes = np.abs(places)
    places = np.copysign(
        np.log(1 + sizes * (total / np.vecdot(precisions, sizes)[:, None])), places
    )
    trends = np.ones((len(levels), 4, levels.shape[1]))
    for power in range(1, 4):
        np.multiply(trends[:, power - 1], places, out=trends[:, power])
    excess = np.log(precisions / precisions[:, :1])
    products = trends @ trends.mT + _RIDGE * np.eye(4)
    excess -= (np.linalg.solve(products, trends @ excess[..., None]).mT @ trends)[:, 0]
    scores = residuals * np.sqrt(precisions)
    terms = excess * scores
    bar = np.maximum(
        _CLEAR**2 * np.vecdot(terms, terms), _NEGLIGIBLE**2 * np.vecdot(scores, scores)
    )
    return terms.sum(axis=1) ** 2 > bar, excess
