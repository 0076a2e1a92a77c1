"""What the lines with a median slope share: the intercept, and limits for the line's height."""

from typing import Any

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.data.sample import Sample, Solution
from slopewise.estimators.median_slopes.slope_selection import sorted_points
from slopewise.inference.limits import Limits, Request, limits_about_pivot
from slopewise.inference.sign_test import explained, sign_depth
from slopewise.numerics.selection import row_medians


def midpoint(two: Floats) -> Floats:
    """The mean of the two columns, without overflow."""
    return two[:, 0] / 2 + two[:, 1] / 2


def median_line(sample: Sample, slope: Floats, **findings: Any) -> Solution:
    """The line with this slope and the median intercept; none where a difference overflows."""
    points = sample.shared(sorted_points)
    spans = np.maximum(points.x[:, -1] - points.x[:, 0], np.ptp(sample.y, axis=1))
    slope = np.where(spans < np.inf, slope + 0.0, np.nan)
    return Solution(slope, median_intercept(sample, slope) + 0.0, **findings)


def median_intercept(sample: Sample, slope: Floats) -> Floats:
    """The median of y − slope·x."""
    return row_medians(sample.y - slope[:, None] * sample.x)


def median_line_limits(request: Request, slope_lower: Floats, slope_upper: Floats) -> Limits:
    """Limits for the line from those of its slope and the sign test on its residuals.

    The median residual is uncorrelated with the slope at the mean x of the points near the line.
    """
    sample, n = request.sample, request.sample.n
    residuals = request.solution.residuals(sample)
    ascending = np.sort(residuals, axis=1)
    near = (residuals >= ascending[:, [n // 8]]) & (residuals <= ascending[:, [-1 - n // 8]])
    pivot = np.sum(sample.x * (near / near.sum(axis=1, keepdims=True)), axis=1)
    depth = int(sign_depth(np.array(n), request.level))
    margins = ascending[:, [depth - 1, -depth]].T if depth else np.full((2, len(sample)), np.inf)
    down, up = (limits_about_pivot(request, slope_lower, slope_upper, pivot, m) for m in margins)
    return explained(Limits(down.lower, up.upper), request)


def tie_offsets(ascending: np.ndarray) -> Ints:
    """For each value of sorted rows, how many equal ones precede it. They sum to the tied pairs."""
    places = np.arange(ascending.shape[1])
    starts = np.zeros(ascending.shape, np.int64)
    starts[:, 1:] = np.where(ascending[:, 1:] != ascending[:, :-1], places[1:], 0)
    return places - np.maximum.accumulate(starts, axis=1)


def concordance_sd(sample: Sample) -> Floats:
    """The standard deviation of concordant less discordant pairs, were x and y independent."""
    return np.sqrt(concordance_variance(sample.x, sample.y))


def concordance_variance(*columns: Floats) -> Floats:
    """Kendall's formula, for ties in these columns.

    It is written in the numbers of pairs and of triples that are not wholly tied, so that nothing
    cancels.
    """
    size, n = columns[0].shape
    pairs, triples = n * (n - 1) / 2, n * (n - 1) * (n - 2) / 6
    of_pairs, of_triples = np.full(size, pairs), np.full(size, 2 * triples / 3)
    for column in columns:
        tied = tie_offsets(np.sort(column, axis=1)).astype(float)
        of_pairs *= 1 - tied.sum(axis=1) / pairs
        of_triples *= 1 - np.sum(tied * (tied - 1) / 2, axis=1) / max(triples, 1)
    return of_pairs + of_triples
