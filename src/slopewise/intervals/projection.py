"""The support function nearest to an estimated one.

On K equally spaced directions, h is a support function exactly when A h ≥ 0, where row k of A is
h[k−1] + h[k+1] − 2 cos(2π/K) h[k]. The least-squares projection of g is h = g + Aᵀμ, with μ ≥ 0 and
μ = 0 wherever A h > 0. A has rank K − 2, which defeats solvers that assume full rank, so this is
Lawson and Hanson's active-set method on minimum-norm solutions, and its answer is checked.
"""

import numpy as np

from slopewise.arrays import Floats

_TOLERANCE = 1e-13


def convexity_matrix(count: int, step: float, cyclic: bool) -> Floats:
    """A, for `count` directions `step` radians apart: a whole circle, or an arc of it."""
    same = np.eye(count)
    matrix = np.roll(same, 1, axis=1) + np.roll(same, -1, axis=1) - 2 * np.cos(step) * same
    return matrix if cyclic else matrix[1:-1]


def project_support(raw: Floats, step: float, cyclic: bool) -> Floats:
    """The projection of finite values. Raises `ArithmeticError` rather than return a wrong one."""
    matrix = convexity_matrix(len(raw), step, cyclic)
    if not len(matrix):
        return raw.copy()
    # A translation is no part of the problem, and would swamp the tolerances.
    angles = step * np.arange(len(raw))
    waves = np.column_stack([np.cos(angles), np.sin(angles)])
    shift = waves @ np.linalg.lstsq(waves, raw)[0]
    size = np.abs(raw - shift).max() or 1.0
    shape = (raw - shift) / size

    multipliers = _multipliers(matrix, shape)
    projected = shape + multipliers @ matrix
    slack = matrix @ projected
    allowed = 100 * _TOLERANCE * (1 + multipliers.max())
    if slack.min() < -allowed or np.abs(slack[multipliers > 0]).max(initial=0) > allowed:
        raise ArithmeticError("the projection of the support function failed its optimality check")
    return shift + size * projected


def _multipliers(matrix: Floats, target: Floats) -> Floats:
    multipliers, active = np.zeros(len(matrix)), np.zeros(len(matrix), bool)
    for _ in range(10 * len(matrix)):
        slack = np.where(active, np.inf, matrix @ (target + multipliers @ matrix))
        if slack.min() >= -_TOLERANCE * (1 + multipliers.max()):
            break
        active[slack.argmin()] = True
        while True:
            trial = np.zeros(len(matrix))
            trial[active] = np.linalg.lstsq(matrix[active].T, -target)[0]
            blocked = np.flatnonzero(active & (trial < 0))
            if not len(blocked):
                break
            shares = multipliers[blocked] / (multipliers[blocked] - trial[blocked])
            multipliers += shares.min() * (trial - multipliers)
            active[blocked[shares.argmin()]] = False
        multipliers = trial
    return multipliers
