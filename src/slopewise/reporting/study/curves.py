"""Curves of a measure along a numeric factor, such as power against the true slope."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from slopewise.arrays import Ints
from slopewise.plotting.style import BLACK, COLOURS, MARKERS, new_grid
from slopewise.reporting.study.view import Panel, View, figure_text

_LOG_RANGE = 20  # the ratio of a factor's ends beyond which it gets a logarithmic axis


def natural_axis(view: View) -> str | None:
    """The numeric factor that moves the truth from the null; else n; else that with most levels."""
    numeric = [name for name in view.factors if pd.api.types.is_numeric_dtype(view.cells[name])]
    numeric = [name for name in numeric if np.isfinite(view.cells[name].to_numpy(float)).sum() > 1]
    effect = pd.Series(view.truths() - view.nulls())

    def interest(name: str) -> tuple[bool, bool, int]:
        effects = effect.groupby(view.cells[name]).mean().round(12)
        return effects.nunique() > 1, name == "n", len(effects)

    return max(numeric, key=interest, default=None)


def lines_of_cells(view: View, along: str) -> list[Ints]:
    """The sets of two or more cells that differ in this factor alone, each in rising order."""
    others = [name for name in view.factors if name != along]
    cells = view.cells[np.isfinite(view.cells[along].to_numpy(float))]
    groups = cells.groupby(others, sort=False, dropna=False) if others else [(None, cells)]
    return [group.sort_values(along)["cell"].to_numpy() for _, group in groups if len(group) > 1]


def curves(view: View, panel: Panel, along: str, lines: list[Ints]) -> Figure:
    """A panel for each of `lines`, with a curve for each estimator."""
    columns = 2 if len(lines) == 4 else min(len(lines), 3)
    rows = math.ceil(len(lines) / columns)
    shown = np.flatnonzero(np.isfinite(panel.values).any(axis=0))
    figure, axes = new_grid(
        len(lines),
        columns,
        height=0.7 + 2.0 * rows + 0.18 * math.ceil(len(shown) / 3),
        width=7.0 if columns > 1 else 5.5,
    )
    reference = 1 - view.cells["level"].to_numpy() if panel.name == "rejection" else panel.reference
    for ax, cells in zip(axes, lines, strict=True):
        x = view.cells[along].to_numpy(float)[cells]
        if reference is not None:
            ax.plot(x, reference[cells], ":", color=BLACK, lw=0.8)
        handles = []
        for index in shown:
            values, margin = panel.values[cells, index], 1.96 * panel.errors[cells, index]
            turn, place = divmod(index, len(COLOURS))
            dashes = ("-", "--", "-.")[turn % 3]
            handles += ax.plot(
                x, values, color=COLOURS[place], lw=1.1, marker=MARKERS[place], ms=3, ls=dashes
            )
            ax.fill_between(x, values - margin, values + margin, fc=(COLOURS[place], 0.18), lw=0)
        if x[0] > 0 and x[-1] > _LOG_RANGE * x[0]:
            ax.set_xscale("log")
        ax.set_yscale(**panel.scale())
        ax.set_title(figure_text(view.cell_label(cells[0], along), 110 // columns), size=9)
        ax.grid(axis="y")
    figure.supxlabel(figure_text(view.label(along), 60), size=10)
    figure.supylabel(figure_text(panel.title, 40), size=10)
    names = [figure_text(view.estimators[index]) for index in shown]
    figure.legend(handles, names, loc="outside upper center", ncols=min(len(names), 3))
    return figure
