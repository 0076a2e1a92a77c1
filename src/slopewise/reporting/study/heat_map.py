"""Heat maps of one measure over the grid."""

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize, SymLogNorm, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from slopewise.arrays import Floats
from slopewise.plotting.style import BLACK, DIVERGING, SEQUENTIAL, new_figure, new_grid
from slopewise.reporting.study.view import Panel, View, figure_text, spread
from slopewise.text import number

_MOST_LABELLED_CELLS = 36
_MOST_PANELS = 12
_MOST_NUMBERED_COLUMNS = 8


def heat_map(view: View, measure: Panel) -> Figure:
    """A labelled table for a small grid; else a map of its two factors, or a strip of its cells."""
    measure = measure.with_one_reference()
    shown = np.flatnonzero(np.isfinite(measure.values).any(axis=0))
    values = measure.values[:, shown]
    names = [figure_text(view.estimators[index]) for index in shown]
    colours = _colours(measure)
    if is_plane(view) and len(names) <= _MOST_PANELS:
        figure, image = _planes(view, values, names, colours)
    elif len(values) <= _MOST_LABELLED_CELLS and len(names) <= 24:
        figure, ax = new_figure(height=1.4 + 0.2 * len(values))
        image = _paint(ax, values, colours, numbered=len(names) <= _MOST_NUMBERED_COLUMNS)
        cells = range(len(values))
        ax.set_yticks(cells, [figure_text(view.cell_label(cell), 60) for cell in cells])
        _label(ax.xaxis, names, len(names), room=30)
    else:
        figure, ax = new_figure(height=min(1.2 + 0.25 * len(names), 9))
        image = _paint(ax, values.T, colours, numbered=False)
        _label(ax.yaxis, names, 50)
        if len(values) <= _MOST_NUMBERED_COLUMNS:
            labels = [figure_text(view.cell_label(cell), 60) for cell in range(len(values))]
            _label(ax.xaxis, labels, len(labels), room=60)
        else:
            ax.locator_params(axis="x", integer=True)
            ax.set_xlabel("Cell")
    bar = figure.colorbar(image, ax=figure.axes, label=measure.title, pad=0.02, fraction=0.05)
    bar.ax.spines[:].set_visible(False)
    if isinstance(norm := image.norm, TwoSlopeNorm):
        ticks = np.asarray(norm.inverse(np.linspace(0, 1, 5)))
        bar.set_ticks(ticks.tolist(), labels=[f"{tick:.3g}" for tick in ticks])
    return figure


def is_plane(view: View) -> bool:
    """Whether the grid crosses two factors, which a map can have as its axes."""
    sizes = [len(view.levels(name)[1]) for name in view.factors]
    crossed = len(sizes) == 2 and view.cells[view.factors].notna().all(axis=None)
    return bool(crossed) and min(sizes) > 2 and math.prod(sizes) == len(view.cells)


def _planes(
    view: View, values: Floats, names: list[str], colours: dict[str, Any]
) -> tuple[Figure, AxesImage]:
    (up, up_levels), (across, across_levels) = map(view.levels, view.factors)
    columns = 2 if len(names) == 4 else min(len(names), 3)
    rows = math.ceil(len(names) / columns)
    figure, axes = new_grid(len(names), columns, height=0.7 + 2.1 * rows)
    for ax, name, column in zip(axes, names, values.T, strict=True):
        plane = np.full((len(up_levels), len(across_levels)), np.nan)
        plane[up, across] = column
        numbered = len(across_levels) * columns <= 12 and len(up_levels) <= 10
        image = _paint(ax, plane, colours, numbered)
        _label(ax.xaxis, [figure_text(level, 16) for level in across_levels], 6, 60 // columns)
        _label(ax.yaxis, [figure_text(level, 16) for level in up_levels], 10)
        ax.set_title(name)
    figure.supylabel(figure_text(view.label(view.factors[0])), size=10)
    figure.supxlabel(figure_text(view.label(view.factors[1])), size=10)
    return figure, image


def _colours(measure: Panel) -> dict[str, Any]:
    """Diverging about the value to aim for if there is one, and else from dark to light."""
    values, scale = measure.values, measure.scale()
    norm: Normalize
    if measure.reference is None:
        norm = (LogNorm if scale["value"] == "log" else Normalize)(
            np.nanmin(values), np.nanmax(values)
        )
        name = SEQUENTIAL
    else:
        centre = float(measure.reference[0])
        reach = np.nanmax(np.abs(values - centre)) or 1.0
        if measure.name == "coverage":
            # Each side has its own range, as coverage can fall much further than it can rise.
            norm = TwoSlopeNorm(centre, min(np.nanmin(values), 2 * centre - 1), 1)
        elif scale["value"] == "symlog":
            norm = SymLogNorm(scale["linthresh"], vmin=-reach, vmax=reach)
        else:
            norm = Normalize(-reach, reach)
        name = DIVERGING if measure.name == "bias" else DIVERGING.removesuffix("_r")
    return {"norm": norm, "cmap": mpl.colormaps[name].with_extremes(bad="#BBBBBB")}


def _paint(ax: Axes, values: Floats, colours: dict[str, Any], numbered: bool) -> AxesImage:
    image = ax.imshow(values, aspect="auto", interpolation="none", **colours)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if numbered:
        dark = image.to_rgba(values)[..., :3] @ [0.3, 0.6, 0.1] < 0.5
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if dark[row, column] else BLACK
            text = number(
                value, ".3f" if 0.001 <= np.nanmax(np.abs(values), initial=0) / 10 < 1 else ".3g"
            )
            ax.text(
                column, row, text, ha="center", va="center", size=8, color=colour, in_layout=False
            )
    return image


def _label(axis: Axis, labels: list[str], most: int, room: float = math.inf) -> None:
    """Label at most `most` places, at a slant if they need more than `room` characters."""
    places = spread(len(labels), most)
    chosen = [labels[place] for place in places]
    crowded = len(chosen) * max(map(len, chosen)) > room
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(places, chosen, **(slant if crowded else {}))
