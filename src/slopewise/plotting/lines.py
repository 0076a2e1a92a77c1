"""Points, lines and bands on matplotlib axes. Axes of None mean the current ones."""

from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.arrays import Bools, Floats, Ints
from slopewise.data.container import Data
from slopewise.data.interval import Interval
from slopewise.plotting.labels import name_axes, show_dates

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MANY_POINTS, _MOST_ELLIPSES, _PIXELS = 5000, 500, 300
# In standard deviations: those that hold 95% of a normal error in two dimensions, and in one.
_RADIUS_OF_ELLIPSE, _RADIUS_OF_BAR = 2.448, 1.960


def current(ax: "Axes | None") -> "Axes":
    """`ax`, or else pyplot's current axes."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.gca()


def scatter(ax: "Axes", x: Floats, y: Floats, **style: Any) -> None:
    """Points whose marks shrink as they grow in number."""
    shown = _visible_points(x, y)
    ax.plot(x[shown], y[shown], **_dots(len(x)) | style)


def _dots(count: int) -> dict[str, Any]:
    size = 3.6 if count <= 200 else 2.2 if count <= _MANY_POINTS else 1.2
    marks = {"linestyle": "", "marker": "o", "markersize": size, "markeredgewidth": 0}
    return marks | {"color": "0.35", "alpha": 0.65, "zorder": 1.5, "rasterized": count > 1000}


def _visible_points(x: Floats, y: Floats) -> Ints:
    """The points worth drawing: of many, one for each pixel, so that no outlier is lost."""
    if len(x) <= _MANY_POINTS:
        return np.arange(len(x))
    across, up = (np.rint((v - v.min()) / (np.ptp(v) or 1) * (_PIXELS - 1)) for v in (x, y))
    last_in_pixel = np.full(_PIXELS**2, -1)
    last_in_pixel[(across * _PIXELS + up).astype(np.int64)] = np.arange(len(x))
    return last_in_pixel[last_in_pixel >= 0]


def draw_points(ax: "Axes | None", data: Data, y: Floats, **style: Any) -> "Axes":
    """The rows that are used, at the heights `y`, with their stated errors and intervals.

    The height of an interval is that of its lower end, or of its upper end if that is open.
    """
    ax, sample = current(ax), data.sample
    x = sample.x[0]
    dots = _dots(len(x)) | style
    width = np.zeros(len(x)) if sample.y_upper is None else (sample.y_upper - sample.y)[0]
    scatter(ax, x[width == 0], y[width == 0], **dots)
    if width.any():
        _draw_intervals(ax, x, y, width, sample.y[0] == -np.inf, dots | {"label": None})
    if len(x) <= _MOST_ELLIPSES and sample.per_point.keys() & {"sx", "sy"}:
        _draw_ellipses(ax, data, np.where(width == 0, y, np.nan), dots["color"])
    name_axes(ax, data, adjusted=True)
    return ax


def _draw_intervals(
    ax: "Axes", x: Floats, y: Floats, width: Floats, open_below: Bools, dots: dict[str, Any]
) -> None:
    """Bars for closed intervals, and triangles that point the way in which others are open."""
    closed, open_end = (width > 0) & (width < np.inf), width == np.inf
    alpha = float(np.clip(50 / max(closed.sum(), 1), 0.03, 0.5))
    bars = {"color": dots["color"], "alpha": alpha, "lw": 2, "rasterized": dots["rasterized"]}
    ax.vlines(x[closed], y[closed], (y + np.where(closed, width, 0))[closed], **bars)
    for marker, rows in (("v", open_end & open_below), ("^", open_end & ~open_below)):
        triangles: dict[str, Any] = {"marker": marker, "markersize": 1.4 * dots["markersize"]}
        ax.plot(x[rows], y[rows], **dots | triangles)


def _draw_ellipses(ax: "Axes", data: Data, y: Floats, colour: Any) -> None:
    """The region that holds 95% of each point's errors; a bar if only one of them is stated."""
    from matplotlib.collections import PolyCollection

    x, stated = data.sample.x[0], data.sample.per_point
    sx, sy, correlation = (stated.get(role, 0 * x[None]).T for role in ("sx", "sy", "correlation"))
    radius = np.where(sx * sy > 0, _RADIUS_OF_ELLIPSE, _RADIUS_OF_BAR)
    turn = np.linspace(0, 2 * np.pi, 49)
    across = x[:, None] + radius * sx * np.cos(turn)
    up = y[:, None] + radius * sy * np.cos(turn - np.arccos(correlation))
    outlines = np.stack([across, up], axis=-1)[~np.isnan(y)]
    alpha, few = float(np.clip(15 / len(x), 0.1, 0.5)), len(x) <= 50
    ellipses = PolyCollection(
        list(outlines),
        facecolors=(colour, alpha / 4 * few),
        edgecolors=(colour, alpha),
        linewidths=0.6,
    )
    # A few wild errors must not squeeze a crowd of points into a corner.
    ax.add_collection(ellipses, autolim=few)


def draw_line(
    ax: "Axes | None",
    data: Data,
    x: Floats,
    y: Floats,
    band: Interval | None,
    style: dict[str, Any],
) -> "Axes":
    """A line with its band, or with a label that says that the band is unbounded."""
    ax = current(ax)
    (drawn,) = ax.plot(x, y, **style)
    show_dates(ax.xaxis, data.x_kind)
    if band is not None and np.isfinite(band).all():
        ax.fill_between(x, *band, color=drawn.get_color(), alpha=0.15, lw=0)
    elif band is not None:
        drawn.set_label(f"{drawn.get_label()} (band unbounded)")
    return ax
