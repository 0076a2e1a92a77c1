"""How far chance may move the sums of the scores, for the score test of a bound.

Chance multiplies each unit's term by some δ. The sum's z-th normal quantile is close to the most
that Σδ² ≤ z² and |δ| ≤ 1 allow. The second limit matters where a few units dominate: a bounded
score can change its sign, but no more. So the noise never outweighs all the rows together.
"""

import numpy as np

from slopewise.arrays import Floats

# Where to push, from the direction that would move a smooth bound most.
_TURNS = np.radians([0, -35, 35, -70, 70])
_CLIPPINGS = 3


def pushes(terms: list[Floats], lever: Floats, z: Floats) -> Floats:
    """Moves of the sums, of shape (samples, pushes, p), that tend to raise `lever` @ sums.

    `terms` are rival sets of each unit's terms, (samples, p, units). Each push is their greatest.
    """
    ways = lever
    if lever.shape[2] == 2:
        variances, axes = np.linalg.eigh(sum(each @ each.mT for each in terms))
        spreads = np.sqrt(variances + 1e-9 * variances[:, 1:] + 1e-300)[:, None]
        first = (lever @ axes * spreads) @ [[1], [1j]] * np.exp(1j * _TURNS)[:, None]
        ways = np.concatenate([first.real, first.imag], axis=2) / spreads @ axes.mT
    found = np.array([_multipliers(ways @ each, z[:, None, None]) @ each.mT for each in terms])
    best = np.vecdot(found, ways).argmax(axis=0)
    return np.take_along_axis(found, best[None, ..., None], axis=0)[0]


def _multipliers(effects: Floats, z: Floats) -> Floats:
    full = np.zeros(effects.shape, bool)
    for _ in range(_CLIPPINGS):
        rest = np.where(full, 0, effects)
        room = np.maximum(z * z - full.sum(axis=2, keepdims=True), 0)
        found = rest * np.sqrt(room / (np.vecdot(rest, rest)[..., None] + 1e-300))
        found = np.where(full, np.sign(effects), found)
        if not (np.abs(found) > 1).any():
            break
        full = np.abs(found) >= 1
    return np.clip(found, -1, 1)
