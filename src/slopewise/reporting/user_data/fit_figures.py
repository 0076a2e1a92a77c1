"""Figures of fitted lines."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slopewise.progress import progress
from slopewise.reading.dataset import Dataset
from slopewise.reporting.markup import number
from slopewise.reporting.style import BLUE, GREY, RED, new_figure
from slopewise.reporting.user_data.drawing import draw_points, panels
from slopewise.reporting.user_data.fits import Comparison
from slopewise.reporting.user_data.results import digits_for

_MOST_ERROR_BARS = 300


def lines_figure(comparison: Comparison) -> Figure:
    """A panel for each method: the data, its line and its band, and the other lines in grey."""
    data, lines = comparison.data, comparison.lines
    x, y = data.x.lower, data.y.lower
    figure, axes = panels(len(lines), data.x, data.y)
    grid = np.linspace(x.min(), x.max(), 41)
    # The data set the scale, since a line or a band may run far away.
    margin = 0.1 * (np.ptp(y) or abs(y[0]) or 1)
    bottom, top = y.min() - margin, y.max() + margin
    axes[0].set_ylim(bottom, top)
    spec = digits_for(comparison.records(), "slope")
    with progress(len(lines), "drawing") as advance:
        for ax, (method, line) in zip(axes, lines.items(), strict=True):
            draw_points(ax, x, y)
            if method == "york":
                _draw_error_bars(ax, data)
            for other in lines.values():
                ax.plot(grid, other.fit.predict(grid), color="0.8", lw=0.6, zorder=1)
            band = line.fit.band(grid, **comparison.settings.interval_options)
            ends = np.clip(band, bottom - 100 * margin, top + 100 * margin)
            ax.fill_between(grid, *ends, color=BLUE, alpha=0.2, lw=0)
            ax.plot(grid, line.fit.predict(grid), color=BLUE)
            caveat = "" if line.fit.identified else ", not identified"
            caveat = caveat or ("" if np.isfinite(band).all() else ", band unbounded")
            gap = ": " if len(axes) < 3 else "\n"
            ax.set_title(f"{method}{gap}slope {number(line.fit.slope, spec)}{caveat}")
            advance(1)
    return figure


def slopes_figure(comparison: Comparison) -> Figure:
    """Each method's slope with its interval. An unbounded interval runs to the edge."""
    lines = comparison.lines
    figure, ax = new_figure(height=0.8 + 0.27 * len(lines))
    slopes = np.array([(line.fit.slope, *line.intervals.slope) for line in lines.values()])
    ax.update_datalim([(value, 0) for value in slopes[np.isfinite(slopes)]])
    ax.autoscale_view()
    left, right = ax.set_xlim(ax.get_xlim())
    for row, (line, (slope, lower, upper)) in enumerate(zip(lines.values(), slopes, strict=True)):
        colour = BLUE if line.fit.identified else RED
        ax.plot([max(lower, left), min(upper, right)], [row, row], color=colour)
        ax.plot(slope, row, "o", color=colour)
        for end, edge, arrow in ((lower, left, "<"), (upper, right, ">")):
            if np.isinf(end):
                ax.plot(edge, row, arrow, color=colour, clip_on=False)
    ax.set_yticks(range(len(lines)), list(lines))
    ax.set(xlabel="slope", ylim=(len(lines) - 0.5, -0.5))
    ax.grid(axis="x")
    return figure


def _draw_error_bars(ax: Axes, data: Dataset) -> None:
    if len(data.rows) <= _MOST_ERROR_BARS:
        errors = data.errors["sy"], data.errors["sx"]
        ax.errorbar(data.x.lower, data.y.lower, *errors, fmt="none", ecolor=GREY, elinewidth=0.5)
