"""Each point's share in Kendall's concordance, in n log n time."""

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.estimators.median_slopes.slope_selection import dense_ranks
from slopewise.numerics.jit import kernel


class Concordance:
    """Of two columns a and b, with a row for each sample."""

    def __init__(self, a: Floats, b: Floats) -> None:
        order = np.argsort(a, axis=1)
        self._ranks = np.empty(a.shape, np.int64)
        np.put_along_axis(self._ranks, order, dense_ranks(np.take_along_axis(a, order, 1)), 1)
        self._order = np.argsort(b, axis=1)
        self._ascending = np.take_along_axis(b, self._order, axis=1)

    def scores(self, weights: Floats | None = None) -> Floats:
        """For each i, Σⱼ weightⱼ·sign(aᵢ − aⱼ)·sign(bᵢ − bⱼ)."""
        scores = np.zeros(self._ranks.shape)
        weights = np.ones_like(scores) if weights is None else weights
        _add_scores(self._ascending, self._order, self._ranks, weights, scores)
        return scores


@kernel(light=True)
def _add_scores(
    ascending: Floats, order: Ints, ranks: Ints, weights: Floats, scores: Floats
) -> None:
    """Sweep up through b and then down, with the weights passed so far in a Fenwick tree on a."""
    n = ascending.shape[1]
    for row in range(len(ascending)):
        for direction in (1, -1):
            b, point = ascending[row, ::direction], order[row, ::direction]
            tree, level = np.zeros(n + 1), np.zeros(n)
            passed, total = 0, 0.0
            for place in range(n):
                while b[passed] != b[place] and passed < place:
                    rank, weight = ranks[row, point[passed]], weights[row, point[passed]]
                    level[rank] += weight
                    total += weight
                    node = rank + 1
                    while node <= n:
                        tree[node] += weight
                        node += node & -node
                    passed += 1
                rank = ranks[row, point[place]]
                node, below = rank, 0.0
                while node:
                    below += tree[node]
                    node &= node - 1
                scores[row, point[place]] += direction * (2 * below + level[rank] - total)
