"""Figures that check a line: residuals, outliers, and the slope against the assumed ratio."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from slopewise.analysis.figures.lines import grid_over
from slopewise.analysis.findings import digits_for, interval_header
from slopewise.analysis.outliers import Outliers
from slopewise.data.container import Data
from slopewise.plotting.labels import label, name_axes, show_dates
from slopewise.plotting.lines import scatter
from slopewise.plotting.style import BLACK, BLUE, COLOURS, GREY, MARKERS, RED, new_figure
from slopewise.text import number

_MOST_LABELS = 8


def residual_figure(data: Data, table: pd.DataFrame) -> Figure:
    """The residuals of `residual_table`, along the line and against normal quantiles."""
    table = table.dropna()
    weighted = "weighted_residual" in table
    residuals = table["weighted_residual" if weighted else "residual"].to_numpy()
    adjusted = ", adjusted to the line" * (not table["adjusted_x"].equals(table["x"]))
    figure, (along, normal) = new_figure(1, 2, height=3.0, sharey=True)
    along.axhline(0, color=BLUE, lw=1)
    scatter(along, table["adjusted_x"].to_numpy(), residuals)
    along.set_xlabel(label(data, "x") + adjusted)
    along.set_ylabel("residual / its standard deviation" if weighted else "residual")
    show_dates(along.xaxis, data.x_kind)
    quantiles = ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    first, third = np.quantile(residuals, [0.25, 0.75])
    ends = quantiles[[0, -1]]
    normal.plot(ends, (first + third) / 2 + ends * (third - first) / (2 * ndtri(0.75)), color=BLUE)
    scatter(normal, quantiles, np.sort(residuals))
    normal.set_xlabel("normal quantile")
    return figure


def outlier_figure(outliers: Outliers) -> Figure:
    """The points with the robust line, and their scores. The flagged ones carry their rows."""
    data, flagged = outliers.data, outliers.flagged
    x, rows, grid = data.sample.x[0], data.rows, grid_over(data)
    figure, (points, scores) = new_figure(1, 2, height=3.2)
    for ax, y in ((points, outliers.fit.adjusted_y()), (scores, outliers.scores)):
        scatter(ax, x[~flagged], y[~flagged])
        if flagged.any():
            scatter(ax, x[flagged], y[flagged], color=RED, alpha=1, marker="D")
        for i in outliers.worst_first[:_MOST_LABELS]:
            place = {"xytext": (4, 2), "textcoords": "offset points"}
            ax.annotate(str(rows[i]), (x[i], y[i]), color=RED, size=8, **place)
    points.set_ylim(points.get_ylim())
    points.plot(grid, outliers.fit.predict(grid), color=BLUE)
    name_axes(points, data, adjusted=True)
    scores.axhline(0, color=BLUE, lw=1)
    scores.set(xlabel=label(data, "x"), ylabel="distance in standard deviations")
    show_dates(scores.xaxis, data.x_kind)
    if np.abs(outliers.scores).max() > 30:
        scores.set_yscale("symlog", linthresh=10)
    return figure


def ratio_figure(curve: pd.DataFrame, level: float, marks: Mapping[str, float]) -> Figure:
    """The curve of `slope_by_ratio` between its limits. `marks` names some of its ratios."""
    figure, ax = new_figure(height=3.8)
    shown = partial(number, spec=digits_for(zip(curve.slope_lower, curve.slope_upper, strict=True)))
    inner = curve.iloc[1:-1]
    limits = curve.slope.iloc[[0, -1]].to_numpy()
    # The band of a weak relation can be vast, and must not flatten the curve.
    reach = np.ptp(limits) + 0.1 * np.abs(limits).max()
    bottom, top = limits.min() - reach, limits.max() + reach
    band = np.clip([inner.slope_lower, inner.slope_upper], bottom - reach, top + reach)
    ax.fill_between(inner.ratio, *band, color=BLUE, alpha=0.15, lw=0, label=interval_header(level))
    ax.plot(inner.ratio, inner.slope, color=BLUE, lw=1.8, label="deming")
    ax.set_ylim(*np.clip(ax.get_ylim(), bottom, top))
    for limit, name, dashes in zip(limits, ("ols_inverse", "ols"), ("--", ":"), strict=True):
        ax.axhline(limit, color=BLACK, lw=0.8, ls=dashes, label=f"{name}: {shown(limit)}")
    for (name, ratio), marker, colour in zip(marks.items(), MARKERS, COLOURS[1:], strict=False):
        for slope in inner.slope[inner.ratio == ratio]:
            ax.plot(ratio, slope, marker, color=colour, ms=6, label=f"{name}: {shown(slope)}")
    ax.set(xscale="log", xlim=(inner.ratio.min(), inner.ratio.max()), ylabel="slope")
    ax.set_xlabel("assumed ratio, var(y error) / var(x error)")
    ax.set_title("← the error is in x", loc="left", color=GREY)
    ax.set_title("the error is in y →", loc="right", color=GREY)
    figure.legend(loc="outside right center")
    return figure
