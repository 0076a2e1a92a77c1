"""Figures of interval data and the lines that they allow."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from slopewise.analysis.line import Line
from slopewise.analysis.ranges import Range
from slopewise.data.container import Data
from slopewise.errors import DataError
from slopewise.intervals.bounds import Bounds
from slopewise.plotting.labels import label, plain_text, show_dates
from slopewise.plotting.panels import draw_range, slope_axes
from slopewise.plotting.style import BLACK, BLUE, RED, new_figure
from slopewise.progress import progress

_MOST_ROWS = 24


def bounds_figure(found: Mapping[str, Bounds], width: float = 9.5) -> Figure:
    """A row for each of the bounds: the boxes with its band, its extreme data sets, its region."""
    if not 0 < len(found) <= _MOST_ROWS:
        raise DataError(f"a figure takes 1 to {_MOST_ROWS} bounds, and there are {len(found)}")
    figure, grid = new_figure(len(found), 3, width=width, height=2.9 * len(found), squeeze=False)
    with progress(len(found), "drawing") as advance:
        for (band, extremes, lines), (name, bounds) in zip(grid, found.items(), strict=True):
            region = bounds.region(_directions(bounds))
            region.plot_band(band, color=BLUE)
            bounds.plot(extremes)
            region.plot(lines, color=BLUE)
            band.set_title(f"{plain_text(name)}: band")
            extremes.set_title("extreme data sets")
            lines.set_title(f"region ({region.kind}{'' if region.bounded else ', unbounded'})")
            advance(1)
    return figure


def _directions(bounds: Bounds) -> int | None:
    """Each takes passes over all the rows, so many rows get a coarser, but still outer, polygon."""
    return None if bounds.n <= 20_000 else 16 if bounds.n <= 200_000 else 4


def slope_ranges_figure(ranges: Mapping[str, Range], lines: Mapping[str, Line]) -> Figure:
    """Each method's bounds on the slope, their interval and the midpoints' slope; then lines."""
    middles = [found.midpoint_slope for found in ranges.values()]
    spans = [(found.intervals or found.bounds).slope for found in ranges.values()]
    ends = [*spans, *(each.bounds.slope for each in ranges.values())]
    ends += [line.intervals.slope for line in lines.values()]
    figure, ax = slope_axes([*ranges, *lines], [*middles, *np.ravel(ends)])
    for row, (found, span) in enumerate(zip(ranges.values(), spans, strict=True)):
        draw_range(ax, row, span, BLUE, lw=1)
        draw_range(ax, row, found.bounds.slope, BLUE, lw=6, alpha=0.6)
    ax.plot(middles, range(len(ranges)), "x", color=BLACK, ms=5)
    for row, line in enumerate(lines.values(), len(ranges)):
        draw_range(ax, row, line.intervals.slope, RED, lw=1)
        ax.plot(line.fit.slope, row, "o", color=RED)
    return figure


def caps_figure(data: Data, table: pd.DataFrame) -> Figure:
    """The table of `bounds_by_cap`, with a panel for each open side."""
    sides = dict(list(table.groupby("side", sort=False)))
    figure, axes = new_figure(1, len(sides), height=3.0, sharey=True, squeeze=False)
    for ax, (side, rows) in zip(axes[0], sides.items(), strict=True):
        ends = rows[["slope_bound_lower", "slope_bound_upper"]].to_numpy()
        ax.fill_between(rows["cap"], *ends.T, color=BLUE, alpha=0.2, lw=0)
        ax.plot(rows["cap"], ends, "o-", color=BLUE, ms=3)
        ax.axhline(0, color=BLACK, lw=0.6, ls=":")
        ax.set_xlabel(f"assumed {'greatest' if side == 'upper' else 'least'} {label(data, 'y')}")
        show_dates(ax.xaxis, data.y_kind)
    axes[0, 0].set_ylabel("bounds on the slope")
    return figure
