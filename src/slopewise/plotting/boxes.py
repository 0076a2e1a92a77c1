"""Boxes, bands, regions and extreme data sets, drawn on matplotlib axes.

What is infinite is drawn far past the view, and takes no part in choosing it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from slopewise.arrays import Floats
from slopewise.data.boxes import Boxes, capped, finite_range
from slopewise.data.container import Data
from slopewise.plotting.labels import name_axes, plain_text
from slopewise.plotting.lines import current

_MOST_ROWS = 2000
_FAR = 100
_GREY = "0.35"


class Extreme(NamedTuple):
    """A data set's x and y, and its line's height at 0 and slope. A label alone has neither."""

    label: str
    points: tuple[Floats, Floats] | None = None
    line: tuple[float, float] = (np.nan, np.nan)
    upper: bool = False


def draw_extremes(ax: Axes | None, data: Data, extremes: Sequence[Extreme]) -> Axes:
    """The boxes, with data sets inside them and their lines."""
    ax, boxes = current(ax), Boxes.of(data.sample).take(0)
    draw_boxes(ax, data)
    rows, view = _shown_rows(boxes), (ax.get_xlim(), ax.get_ylim())
    size = float(np.clip(40 / np.sqrt(len(rows)), 1.5, 4.5))
    for label, points, (height, slope), upper in extremes:
        if points is None:
            ax.plot([], [], linestyle="none", label=plain_text(label))
            continue
        (line,) = ax.plot(view[0], height + slope * np.array(view[0]), label=plain_text(label))
        dots: dict[str, Any] = {"markersize": size, "markeredgewidth": 0, "color": line.get_color()}
        ax.plot(points[0][rows], points[1][rows], "^" if upper else "v", **dots)
    headroom = 0.1 * len(extremes) * (view[1][1] - view[1][0])  # for the legend
    ax.set(xlim=view[0], ylim=(view[1][0], view[1][1] + headroom))
    if extremes:
        corner = _quiet_corner(boxes.take(rows))
        ax.legend(frameon=True, framealpha=0.85, edgecolor="none", loc=corner)
    return ax


def draw_band(
    ax: Axes | None, data: Data, x: Floats, band: Floats, with_boxes: bool, style: dict[str, Any]
) -> Axes:
    """The band whose lower and upper edges are the rows of `band`."""
    ax = current(ax)
    if with_boxes:
        draw_boxes(ax, data)
    edges = np.where(np.isfinite(band), band, np.nan)
    (line,) = ax.plot(np.r_[x, np.nan, x], np.r_[edges[0], np.nan, edges[1]], **style)
    heights = np.r_[edges.ravel(), finite_range(*Boxes.of(data.sample).take(0)[2:])]
    lower, upper = np.clip(band, *_beyond(heights))
    _shade(ax, np.column_stack([np.r_[x, x[::-1]], np.r_[lower, upper[::-1]]]), line)
    return ax


def draw_region(ax: Axes | None, outline: Floats, view: Floats, style: dict[str, Any]) -> Axes:
    """A polygon with rows of (intercept, slope), on axes that hold the points of `view`."""
    ax = current(ax)
    style = {"marker": "o" if len(outline) == 1 else ""} | style
    (line,) = ax.plot([], [], **style)
    line.set_data(*np.concatenate([outline, outline[:1]]).T)
    _shade(ax, outline, line)
    ax.update_datalim(view)
    ax.autoscale_view()
    ax.set(xlabel="intercept", ylabel="slope")
    return ax


def draw_boxes(ax: Axes, data: Data) -> None:
    """The observations. An open end runs off the axes, and a triangle at the edge marks it."""
    boxes = Boxes.of(data.sample).take(0)
    rows = _shown_rows(boxes)
    shown = Boxes(*np.unique(np.array(boxes.take(rows)), axis=1))
    x0, x1, y0, y1 = *capped(*shown[:2], _FAR), *capped(*shown[2:], _FAR)
    strength = float(np.clip(8 / np.sqrt(shown.n), 0.2, 0.7))
    point = (x0 == x1) & (y0 == y1)
    shapes = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]).transpose(2, 0, 1)[~point]
    colours: dict[str, Any] = {
        "facecolors": to_rgba(_GREY, strength / 10),
        "edgecolors": to_rgba(_GREY, strength),
    }
    ax.add_collection(PolyCollection(shapes, linewidths=0.7, **colours), autolim=False)
    ax.plot(x0[point], y0[point], "o", color=_GREY, alpha=strength, markersize=3, markeredgewidth=0)
    marks: dict[str, Any] = {
        "color": _GREY,
        "markersize": 4,
        "markeredgewidth": 0,
        "clip_on": False,
    }
    for end, edge, marker in zip(shown, (0, 1, 0, 1), "<>v^", strict=True):
        opened = np.isinf(end)
        at_edge = np.full(np.count_nonzero(opened), edge)
        if marker in "<>":
            places, transform = (at_edge, shown.y_middle[opened]), ax.get_yaxis_transform()
        else:
            places, transform = (shown.x_middle[opened], at_edge), ax.get_xaxis_transform()
        if opened.any():
            ax.plot(*places, marker, transform=transform, **marks)
    ax.update_datalim(np.column_stack([finite_range(*boxes[:2]), finite_range(*boxes[2:])]))
    ax.autoscale_view()
    name_axes(ax, data)
    if len(rows) < boxes.n:
        note = f"{len(rows):,} of {boxes.n:,} rows shown"
        ax.text(1, 0, note, transform=ax.transAxes, ha="right", va="bottom", size="small", c=_GREY)


def _shown_rows(boxes: Boxes) -> np.ndarray:
    if boxes.n <= _MOST_ROWS:
        return np.arange(boxes.n)
    return np.random.default_rng(0).choice(boxes.n, _MOST_ROWS, replace=False)


def _beyond(values: Floats) -> tuple[float, float]:
    least, greatest = np.nanmin(values), np.nanmax(values)
    margin = _FAR * (greatest - least or 1)
    return least - margin, greatest + margin


def _quiet_corner(boxes: Boxes) -> Any:
    x, y = boxes.x_middle, boxes.y_middle
    rising = np.mean((x > np.median(x)) == (y > np.median(y))) >= 0.5
    return "upper left" if rising else "upper right"


def _shade(ax: Axes, outline: Floats, line: Any) -> None:
    colour = to_rgba(line.get_color(), 0.15)
    ax.add_collection(PolyCollection([outline], facecolors=colour, linewidths=0), autolim=False)
