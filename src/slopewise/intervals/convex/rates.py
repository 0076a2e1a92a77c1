"""How fast each row's score falls as its fitted value rises, on average.

Only the rows on the score's ramp show that, and a quantile's ramp has no width. So the ramp is
widened in proportion to the residuals' spread at that x, and in small samples each row's own rate
is mixed with what the other rows' residuals would give at its spread.
"""

from statistics import NormalDist

import numpy as np

from slopewise.arrays import Floats

# With this many rows, a row's own rate counts for half.
_EVEN_ROWS = 300
# The spread is fitted to no more rows than this.
_MOST_ROWS = 20_000
_SHARES = (np.arange(21) + 0.2) / 20.4
_SCORES = np.array(list(map(NormalDist().inv_cdf, _SHARES)))


def rates(scores: Floats, residuals: Floats, least_reach: float) -> Floats:
    """Given x's `normal_scores`, for a ramp that reaches at least `least_reach` to each side."""
    n, sizes = len(scores), np.abs(residuals)
    few = slice(None, None, 1 + n // _MOST_ROWS)
    spreads = _spreads(scores, sizes, few, least_reach)
    standard = np.sort(sizes[few] / spreads[few])
    near = standard[min(int((n ** (-1 / 3) + 2 / n) * len(standard)), len(standard) - 1)]
    reach = np.maximum(near * spreads, least_reach)
    with np.errstate(over="ignore"):
        own = 1 / (1 + np.square(np.square(np.square(sizes / reach))))
    if n > _MOST_ROWS:
        return (1e-6 + own) / (2 * reach)
    # A witness often has a residual on the very edge, which rounding must not leave out.
    usual = np.searchsorted(standard, reach / spreads * (1 + 1e-6)) / n
    return (1e-6 + (n * own + _EVEN_ROWS * usual) / (n + _EVEN_ROWS)) / (2 * reach)


def normal_scores(x: Floats) -> Floats:
    """Of the ranks, roughly."""
    ordered = np.sort(x[:: 1 + len(x) // _MOST_ROWS])
    return np.interp(x, ordered[(_SHARES * len(ordered)).astype(int)], _SCORES)


def _spreads(scores: Floats, sizes: Floats, few: slice, least: float) -> Floats:
    """Up to a factor: a line in the scores, fitted to the sizes' logarithms."""
    logs = np.log(sizes[few] + np.median(sizes[few]) / 10 + least / 100)
    centred = scores[few] - scores[few].mean()
    return np.exp(scores * (centred @ logs) / (centred @ centred + 2))
