"""Newton's method for the structural equations, kept on the root that has a positive information.

Far from the root the weights are held fixed, which makes the equations linear if y is precise.
Where the information is not positive, the intervals' expectations are held too, as in EM, and
failing that the stated errors are shrunk, since they then exceed the spread of the data.
"""

import math

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.estimators.structural.equations import (
    hold_residuals,
    linearise,
    weigh,
)
from slopewise.estimators.structural.interval_rows import expect_residuals
from slopewise.numerics.jit import kernel

_MOST_STEPS = 200
# Squared lengths of a step, in variances of one residual.
_CONVERGED, _NEAR, _LONGEST = 1e-12, 0.01, 4.0
_EXACT, _FIXED_WEIGHTS, _CAUTIOUS = range(3)


@kernel(_nrt=False)
def _newton_step(
    system: Floats, theta: Floats, least: float, attempt: int, work: Floats, step: Floats
) -> float:
    """Fill `step`, and return its squared length, or −1 if the information is not positive."""
    p, q = len(system) - 1, system.shape[1] - len(system) - 3
    for j in range(p + 1):
        for k in range(p + 3):
            work[j, k] = system[j, k]
        for k in range(q + 1 if attempt == _EXACT else 0):
            work[j, k if k < q else p] += system[j, p + 3 + k]
    for k in range(p if attempt == _CAUTIOUS else 0):
        work[p, k] = 0.0
    for j in range(p):
        if not work[j, j] > 0:
            return -1.0
        for other in range(p + 1):
            factor = work[other, j] / work[j, j] if other != j else 0.0
            for k in range(j, p + 3):
                work[other, k] -= factor * work[j, k]
    # One equation is left. It is met by τ if that can be positive, and otherwise by κ.
    tau, kappa, on_tau, on_kappa = theta[p], theta[p + 1], work[p, p], work[p, p + 1]
    if not (on_tau > 0 and on_kappa > 0):
        return -1.0
    excess = work[p, p + 2] + on_tau * tau + on_kappa * (kappa - 1)
    step[p] = max(max(excess, 0.0) / on_tau - tau, -0.95 * least)
    step[p + 1] = max(min(excess, 0.0) / on_kappa + 1 - kappa, -kappa)
    if tau + step[p] > 0:
        step[p + 1] = 1 - kappa
    length = on_tau * step[p] * step[p] + on_kappa * step[p + 1] * on_kappa * step[p + 1] / on_tau
    for j in range(p):
        rest = work[j, p + 2] - work[j, p] * step[p] - work[j, p + 1] * step[p + 1]
        step[j] = rest / work[j, j]
    shift = 0.0
    for j in range(p):
        for k in range(p):
            shift += step[j] * system[j, k] * step[k]
    return length + abs(shift)


@kernel(_nrt=False)
def _turns_back(system: Floats, step: Floats, last: Floats) -> bool:
    """Whether `step` opposes the `last` one, which it then becomes. τ and κ count as one move."""
    p, onward = len(system) - 1, 0.0
    for j in range(p + 1):
        move = step[j] if j < p else step[p] + step[p + 1] * system[p, p + 1] / system[p, p]
        onward += move * last[j] * abs(system[j, j])
        last[j] = move
    return onward < 0


@kernel(_nrt=False, light=True)
def solve(
    fixed_weights: Floats,
    regressors: Floats,
    rows: Floats,
    variances: Floats,
    components: Floats | None,
    found: tuple[Floats, Floats, Floats, Floats, Floats, Floats, Bools],
    scratch: tuple[Floats, ...],
) -> None:
    """Move each sample's θ to the root, and fill the rest of `found` with what holds there.

    All but `scratch` have the samples on their first axis. `components` is None if y is precise.
    """
    thetas, states, pulls, all_moments, all_scores, systems, converged = found
    work, held, step, last, sums = scratch
    size, p, n = regressors.shape
    for s in range(size):
        w, given, errors, theta = regressors[s], rows[s], variances[s], thetas[s]
        state, pull, moments, scores = states[s], pulls[s], all_moments[s], all_scores[s]
        pace, before, observed = 1.0, np.inf, systems[s]
        for _ in range(_MOST_STEPS):
            least = weigh(fixed_weights[s], w, given, errors, theta, state, pull, moments)
            hold_residuals(moments)
            if components is not None:
                expect_residuals(given, errors, theta[p], state, pull, components[s], moments, sums)
            length, system = -1.0, observed
            for attempt in range(_EXACT if before < _NEAR else _FIXED_WEIGHTS, _CAUTIOUS + 1):
                if attempt == _CAUTIOUS:
                    hold_residuals(moments)
                    system = held
                linearise(w, errors, theta, state, pull, moments, scores, system)
                length = _newton_step(system, theta, least, attempt, work, step) / n
                if length >= 0 and (attempt != _EXACT or length < 4 * _NEAR):
                    break
            if not length >= 0:
                theta[p + 1] *= 0.7
                continue
            swings = _turns_back(system, step, last) and length > 0.3 * before
            pace = pace / 2 if swings else min(pace * 1.3, 1.0)
            share = pace if pace * pace * length < _LONGEST else math.sqrt(_LONGEST / length)
            for j in range(p + 2):
                theta[j] += share * step[j]
            before, converged[s] = length, length < _CONVERGED
            if converged[s]:
                break


def scratch_for(p: int, q: int) -> tuple[Floats, ...]:
    """The room that `solve` needs for p regressors, of which q have errors."""
    shapes = (p + 1, p + 3), (p + 1, p + q + 4), p + 2, p + 1, (4, q + 3)
    return tuple(np.zeros(shape) for shape in shapes)
