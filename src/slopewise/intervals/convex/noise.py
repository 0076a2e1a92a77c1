"""How far chance may move the sums of the scores, for the score test of a bound.

Chance multiplies each unit's term by some δ. The sum's z-th normal quantile is close to the most
that Σδ² ≤ z² and |δ| ≤ 1 allow. The second limit matters where a few units dominate: a bounded
score can go to the end of its range, but no further. So the noise never outweighs all rows.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.numerics.basis import norm

# Where to push, from the direction that would move a smooth bound most.
_TURNS = np.radians([0, -35, 35, -70, 70])
_MOST_CLIPPINGS = 8


def pushes(terms: list[Floats], lever: Floats, z: Floats, odds: float = 1.0) -> Floats:
    """Moves of the sums, of shape (samples, pushes, p), that tend to raise `lever` @ sums.

    `terms` are rival sets of each unit's terms, (samples, p, units). Each push is their greatest.
    A score that is negative `odds` times as often as positive can fall less far than it can rise.
    """
    ways = lever = np.nan_to_num(lever / norm(lever)[..., None])
    if lever.shape[2] == 2:
        variances, axes = np.linalg.eigh(sum(each @ each.mT for each in terms))
        spreads = np.sqrt(variances + 1e-9 * variances[:, 1:] + 1e-300)[:, None]
        first = (lever @ axes * spreads) @ [[1], [1j]] * np.exp(1j * _TURNS)[:, None]
        ways = np.concatenate([first.real, first.imag], axis=2) / spreads @ axes.mT
    found = np.array(
        [_multipliers(ways @ each, z[:, None, None], odds) @ each.mT for each in terms]
    )
    best = np.vecdot(found, ways).argmax(axis=0)
    return np.take_along_axis(found, best[None, ..., None], axis=0)[0]


def _multipliers(effects: Floats, z: Floats, odds: float) -> Floats:
    # A push makes up for what chance did, so its range is the reverse of the score's.
    limits, full = np.where(effects > 0, odds**-0.5, -(odds**0.5)), np.zeros(effects.shape, bool)
    for _ in range(_MOST_CLIPPINGS):
        rest, taken = np.where(full, 0, effects), limits * full
        room = np.maximum(z * z - np.vecdot(taken, taken)[..., None], 0)
        found = taken + rest * np.sqrt(room / (np.vecdot(rest, rest)[..., None] + 1e-300))
        if not (over := found / limits > 1).any():
            break
        full |= over
    return np.where(over, limits, found)
