"""Users' data on matplotlib axes."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from slopewise.arrays import Floats, Ints
from slopewise.estimators.columns import DATE, DURATION
from slopewise.estimators.plot import plain_text
from slopewise.reading.variable import Variable
from slopewise.reporting.style import new_figure
from slopewise.text import printable

_MANY_POINTS = 5000
_PIXELS = 300


def label(variable: Variable) -> str:
    """A column's name as an axis label."""
    name = printable(variable.name) + (" (days)" if variable.kind == DURATION else "")
    return plain_text(textwrap.fill(name, 60, max_lines=2, placeholder="…"))


def show_dates(axis: Any, variable: Variable) -> None:
    """Tick with dates if the variable holds them. matplotlib, too, counts days from 1970."""
    if variable.kind == DATE:
        locator = AutoDateLocator(minticks=2, maxticks=6)
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator))


def panels(count: int, x: Variable, y: Variable) -> tuple[Figure, Sequence[Axes]]:
    """A figure with `count` panels of y against x, on common scales."""
    columns = min(count, 2 if count == 4 else 3)
    rows = math.ceil(count / columns)
    height = 4.4 if count == 1 else 0.5 + rows * (2.7 if columns == 2 else 2.1)
    figure, grid = new_figure(rows, columns, height=height, sharex=True, sharey=True, squeeze=False)
    axes = list(grid.flat)
    for place in range(count, len(axes)):
        axes[place].remove()
        axes[place - columns].tick_params(labelbottom=True)
    show_dates(axes[0].xaxis, x)
    show_dates(axes[0].yaxis, y)
    figure.supxlabel(label(x), size=10)
    figure.supylabel(label(y), size=10)
    return figure, axes[:count]


def visible_points(x: Floats, y: Floats) -> Ints:
    """The points worth drawing: of many, one for each pixel, so that no outlier is lost."""
    if len(x) <= _MANY_POINTS:
        return np.arange(len(x))
    across, up = (np.rint((v - v.min()) / (np.ptp(v) or 1) * (_PIXELS - 1)) for v in (x, y))
    last_in_pixel = np.full(_PIXELS**2, -1)
    last_in_pixel[(across * _PIXELS + up).astype(np.int64)] = np.arange(len(x))
    return last_in_pixel[last_in_pixel >= 0]


def draw_points(ax: Axes, x: Floats, y: Floats, **style: Any) -> None:
    """A scatter whose marks shrink as they grow in number."""
    shown = visible_points(x, y)
    size = 3.4 if len(x) <= 200 else 2.2 if len(x) <= _MANY_POINTS else 1.2
    dots: dict[str, Any] = {"ls": "", "marker": "o", "ms": size, "mew": 0}
    dots |= {"color": "0.35", "alpha": 0.65, "rasterized": len(x) > 1000}
    ax.plot(x[shown], y[shown], **dots | style)
