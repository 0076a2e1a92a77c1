"""Figures of fitted lines."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from slopewise.analysis.choice import options_of
from slopewise.analysis.line import Line, slope_digits
from slopewise.arrays import Floats
from slopewise.data.container import Data
from slopewise.plotting.labels import plain_text
from slopewise.plotting.lines import draw_points, scatter
from slopewise.plotting.panels import draw_range, panels, slope_axes
from slopewise.plotting.style import BLUE, COLOURS, MARKERS, RED
from slopewise.progress import progress
from slopewise.text import number

_MOST_NAMED_GROUPS = 24
_MOST_BANDS = 4


def lines_figure(lines: Mapping[str, Line]) -> Figure:
    """A panel for each method: the data, its line and its band, and the other lines in grey."""
    first = next(iter(lines.values())).fit
    figure, axes = panels(len(lines), first.data)
    grid, spec = grid_over(first.data), slope_digits(lines.values())
    heights = {method: line.fit.adjusted_y() for method, line in lines.items()}
    fit_to_data(axes[0], np.concatenate([first.adjusted_y(), *_upper_ends(first.data)]))
    with progress(len(lines), "drawing") as advance:
        for ax, (method, line) in zip(axes, lines.items(), strict=True):
            if "sx" in options_of(line.fit.method):  # with the errors that this method uses
                draw_points(ax, line.fit.data, heights[method])
                ax.set(xlabel=None, ylabel=None)
            else:
                scatter(ax, first.data.sample.x[0], heights[method])
            for other in lines.values():
                ax.plot(grid, other.fit.predict(grid), color="0.8", lw=0.6, zorder=1)
            bounded = draw_fit(ax, line, BLUE)
            caveat = "" if bounded else ", band unbounded"
            caveat = caveat if line.fit.identified else ", not identified"
            gap = ": " if len(axes) < 3 else "\n"
            ax.set_title(f"{method}{gap}slope {number(line.fit.slope, spec)}{caveat}")
            advance(1)
    return figure


def groups_figure(
    data: Data, groups: Sequence[str], lines: Mapping[str, Mapping[str, Line]]
) -> Figure:
    """A panel for each method, with each group's points and line in a colour of its own."""
    figure, axes = panels(len(lines), data)
    styles = {
        group: (COLOURS[place % len(COLOURS)], MARKERS[(place + place // 8) % len(MARKERS)])
        for place, group in enumerate(groups)
    }
    heights = [line.fit.adjusted_y() for line in next(iter(lines.values())).values()]
    fit_to_data(axes[0], np.concatenate(heights))
    for ax, (method, by_group) in zip(axes, lines.items(), strict=True):
        for group, line in by_group.items():
            colour, marker = styles[group]
            x, y = line.fit.data.sample.x[0], line.fit.adjusted_y()
            scatter(ax, x, y, color=colour, marker=marker)
            draw_fit(ax, line, colour, band=len(groups) <= _MOST_BANDS, alpha=0.1)
        ax.set_title(method)
    if len(groups) <= _MOST_NAMED_GROUPS and data.grouping:
        title, *names = (plain_text(n[:30]) for n in (data.grouping.name, *groups))
        handles = [
            Line2D([], [], color=colour, marker=marker) for colour, marker in styles.values()
        ]
        figure.legend(handles, names, title=title, loc="outside right upper")
    return figure


def slopes_figure(lines: Mapping[str, Line]) -> Figure:
    """Each line's slope with its interval."""
    slopes = [(line.fit.slope, *line.intervals.slope) for line in lines.values()]
    figure, ax = slope_axes(list(lines), slopes)
    for row, line in enumerate(lines.values()):
        colour = BLUE if line.fit.identified else RED
        draw_range(ax, row, line.intervals.slope, colour)
        ax.plot(line.fit.slope, row, "o", color=colour)
    return figure


def grid_over(data: Data) -> Floats:
    """Places across the range of x."""
    return np.linspace(data.sample.x.min(), data.sample.x.max(), 41)


def fit_to_data(ax: Axes, y: Floats) -> None:
    """Let the data set the vertical scale, since a line or a band may run far away."""
    y = y[np.isfinite(y)]
    margin = 0.1 * (np.ptp(y) or abs(y[0]) or 1)
    ax.set_ylim(y.min() - margin, y.max() + margin)


def draw_fit(
    ax: Axes, line: Line, colour: str, band: bool = True, alpha: float = 0.2, name: str = ""
) -> bool:
    """A line and its band, on axes whose scale is set. Returns whether the band is bounded."""
    grid = grid_over(line.fit.data)
    ax.plot(grid, line.fit.predict(grid), color=colour, label=name, zorder=3)
    if not band:
        return True
    limits, (bottom, top) = line.band(grid), ax.get_ylim()
    far = 10 * (top - bottom)
    ax.fill_between(
        grid, *np.clip(limits, bottom - far, top + far), color=colour, alpha=alpha, lw=0
    )
    return bool(np.isfinite(limits).all())


def _upper_ends(data: Data) -> list[Floats]:
    upper = data.sample.y_upper
    return [] if upper is None or data.control_names else [upper[0]]
