"""The support function nearest to an estimated one.

On K equally spaced directions, h is a support function exactly when A h ≥ 0, where row k of A is
h[k−1] + h[k+1] − 2 cos(2π/K) h[k]. The least-squares projection of g is h = g + Aᵀμ, with μ ≥ 0 and
μ = 0 wherever A h > 0. A has rank K − 2, which defeats solvers that assume full rank, so this is
Lawson and Hanson's active-set method, with a tolerance that keeps dependent rows out, and its
answer is checked.
"""

import numpy as np

from slopewise.arrays import Floats

_TOLERANCE = 1e-12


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
    allowed = 10 * _TOLERANCE * (1 + multipliers.max())
    if slack.min() < -allowed or np.abs(slack[multipliers > 0]).max(initial=0) > allowed:
        raise ArithmeticError("the projection of the support function failed its optimality check")
    return shift + size * projected


def _multipliers(matrix: Floats, target: Floats) -> Floats:
    from scipy.linalg import qr_delete, qr_insert, solve_triangular  # slow to import

    multipliers = np.zeros(len(matrix))
    active: list[int] = []
    q, r = np.eye(len(target)), np.empty((len(target), 0))  # of the active rows, as columns
    for _ in range(10 * len(matrix)):
        # The residual from the factors is accurate even where the multipliers are large.
        free = q[:, len(active) :]
        slack = _times(matrix, _times(free, _times(free.T, target)))
        slack[active] = np.inf
        if slack.min() >= -_TOLERANCE:
            break
        q, r = qr_insert(q, r, matrix[slack.argmin()], len(active), "col")
        active.append(int(slack.argmin()))
        while True:
            size, current = len(active), multipliers[active]
            trial = solve_triangular(r[:size], -_times(q[:, :size].T, target))
            blocked = np.flatnonzero(trial < 0)
            if not len(blocked):
                break
            shares = current[blocked] / (current[blocked] - trial[blocked])
            multipliers[active] += shares.min() * (trial - current)
            q, r = qr_delete(q, r, blocked[shares.argmin()], 1, "col")
            multipliers[active.pop(blocked[shares.argmin()])] = 0
        multipliers[active] = trial
    return multipliers


def _times(matrix: Floats, vector: Floats) -> Floats:
    """Products this small take far longer if BLAS hands them to threads on a busy machine."""
    return np.einsum("ij,j", matrix, vector)
