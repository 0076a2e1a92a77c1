"""Figures of panels and rows for users' data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slopewise.data.container import Data
from slopewise.data.interval import Interval
from slopewise.plotting.labels import label, plain_text, show_dates
from slopewise.plotting.style import new_figure, new_grid


def panels(count: int, data: Data) -> tuple[Figure, Sequence[Axes]]:
    """A figure with `count` panels of y against x, on common scales."""
    columns = min(count, 2 if count == 4 else 3 if count in (3, 5, 6, 9) else 4)
    rows = math.ceil(count / columns)
    width = 8.6 if columns == 4 else 7.0
    height = 4.4 if count == 1 else 0.5 + rows * (2.7 if columns == 2 else 2.2)
    figure, axes = new_grid(count, columns, height=height, width=width, sharex=True)
    show_dates(axes[0].xaxis, data.x_kind)
    show_dates(axes[0].yaxis, data.y_kind)
    figure.supxlabel(label(data, "x"), size=10)
    figure.supylabel(label(data, "y", adjusted=True), size=10)
    return figure, axes


def slope_axes(methods: Sequence[str], values: Sequence[Any]) -> tuple[Figure, Axes]:
    """A figure with a row for each method, wide enough for the finite ones among `values`."""
    figure, ax = new_figure(height=0.9 + 0.27 * len(methods))
    flat = np.ravel(values)
    ax.update_datalim([(value, 0) for value in flat[np.isfinite(flat)]] or [(-1, 0), (1, 0)])
    ax.autoscale_view()
    ax.set_yticks(range(len(methods)), list(map(plain_text, methods)))
    ax.set(xlabel="slope", xlim=ax.get_xlim(), ylim=(len(methods) - 0.5, -0.5))
    ax.grid(axis="x")
    return figure, ax


def draw_range(ax: Axes, row: int, ends: Interval, colour: str, **style: Any) -> None:
    """A bar along a row of `slope_axes`. An infinite end is an arrow at the edge."""
    edges = ax.get_xlim()
    ax.plot(np.clip(ends, *edges), [row, row], color=colour, solid_capstyle="butt", **style)
    for end, edge, arrow in zip(ends, edges, "<>", strict=True):
        if np.isinf(end):
            ax.plot(edge, row, arrow, color=colour, ms=6, clip_on=False)
