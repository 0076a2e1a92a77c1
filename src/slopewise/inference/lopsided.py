"""Why the limits of a line through the means are not symmetric about it.

Such a slope is a function of s_xx, s_xy and s_yy. It lies a share κ of the way from the
least-squares slope of y on x to that of x on y, which is enough to tell two things.

Its sampling law is skewed away from zero. The slope of x on y has symmetric limits, so the line's
own are their reciprocals, and a line in between gets κ of that bend.

It moves with the errors' variance: that in y steepens it by κ, and that in x flattens it by 1 − κ.
With heavy tails, much of that variance lies in errors so rare that most samples have none, and no
standard error shows them. So each limit allows for unseen variance: the least of three amounts.
"""

import numpy as np

from slopewise.arrays import Floats
from slopewise.inference.limits import Limits, Request
from slopewise.numerics.jit import REORDER_SUMS, kernel

# The unseen variance is at most twice the tails': that of the residuals beyond what their mean size
# implies for normal errors. A small sample can hide its tails altogether, so they count as holding
# this many more rows' worth, less this share of all the rows.
_HIDDEN_ROWS, _CHANCE_SHARE = 3.0, 0.03
# Nor is it more than that of one further error, twice the size of the largest.
_FURTHER_ERROR = 2.0
# Nor more than the pull on the slope of the residuals beyond so many mean sizes, which is 1.5 SDs,
# plus its standard error. That pull is small if the large errors are in the other variable.
_TAIL_FROM = 1.88
_MOST_BEND = 0.5


def make_lopsided(limits: Limits, request: Request, margins: Floats, correlations: Floats) -> None:
    """Move symmetric limits, as far as each contrast goes with the slope.

    `margins` and the contrasts' `correlations` with the slope have the slope itself in front.
    """
    sample = request.sample
    x, y, *_ = sample.partialled
    ends, slopes = (limits.lower, limits.upper), request.solution.slope
    _move_limits(x, y, sample.weights, *sample.moments[2:], slopes, margins, correlations, *ends)


@kernel(fastmath=REORDER_SUMS, _nrt=False, light=True)
def _move_limits(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    sd_x: Floats,
    sd_y: Floats,
    correlation: Floats,
    unexplained: Floats,
    slopes: Floats,
    margins: Floats,
    correlations: Floats,
    lower: Floats,
    upper: Floats,
) -> None:
    size, n = x.shape
    for s in range(size):
        b, margin, r, left = abs(slopes[s]), margins[s, 0], correlation[s], unexplained[s]
        if not 0 < margin / b * left / abs(r) < np.inf:
            continue
        per_x, per_y = 1 / sd_x[s], 1 / sd_y[s]
        share = min(max((b * per_y * sd_x[s] - abs(r)) * abs(r) / left, 0.0), 1.0)
        # Of the residuals of each variable on the other, in standard units.
        size_x = size_y = rows = 0.0
        for i in range(n):
            u, v, w = x[s, i] * per_x, y[s, i] * per_y, 1.0 if weights is None else weights[s, i]
            size_x, size_y = size_x + w * abs(u - r * v), size_y + w * abs(v - r * u)
            rows += w if abs(u) + abs(v) > 1e-9 else 0.0  # not those that the controls fit exactly

        inward = outward = margin
        for in_y in range(2):
            own, other = (y[s], x[s]) if in_y else (x[s], y[s])
            per_own, per_other = (per_y, per_x) if in_y else (per_x, per_y)
            sizes = (size_y, size_x) if in_y else (size_x, size_y)
            stake = share * b if in_y else (1 - share) * (b - margin)
            # Heavy-tailed errors show in both regressions, and a skewed variable only in its own.
            per_square = np.pi / 2 / (rows * n)
            tails = min(left - per_square * sizes[0] ** 2, 2 * (left - per_square * sizes[1] ** 2))
            tails += (_HIDDEN_ROWS / rows - _CHANCE_SHARE) * left
            if tails <= 0 or stake <= 1e-9 * b:
                continue
            start, powers, pull, squares = (_TAIL_FROM * sizes[1] / rows) ** 2, 0.0, 0.0, 0.0
            for i in range(n):
                u, v = own[i] * per_own, other[i] * per_other
                w, residual = 1.0 if weights is None else weights[s, i], v - r * u
                term = w * u * (start / residual - residual) if residual**2 > start else 0.0
                pull, squares = pull + term, squares + term * term
                powers += (w * (u - r * v) ** 2) ** 4
            largest = np.sqrt(np.sqrt(powers))  # nearly, and unlike a maximum it vectorises
            most = min(_FURTHER_ERROR**2 * largest, pull / r + np.sqrt(squares) / abs(r))
            allowance = stake * max(min(2 * tails, most / n), 0.0)
            inward, outward = inward + allowance * (1 - in_y), outward + allowance * in_y

        inward /= 1 + min(share * inward / b, _MOST_BEND)
        outward /= 1 - min(share * outward / b, _MOST_BEND)
        for j in range(lower.shape[1]):
            part = correlations[s, j + 1] * (margins[s, j + 1] / margin)
            down, up = (inward, outward) if (part > 0) == (slopes[s] > 0) else (outward, inward)
            if abs(part) < np.inf:
                lower[s, j] -= abs(part) * (down - margin)
                upper[s, j] += abs(part) * (up - margin)
