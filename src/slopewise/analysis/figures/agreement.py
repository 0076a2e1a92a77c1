"""Figures of a method comparison."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slopewise.analysis.agreement import Agreement, Linearity, pair_means
from slopewise.analysis.figures.lines import draw_fit, fit_to_data, grid_over
from slopewise.analysis.findings import interval_header
from slopewise.analysis.line import Line
from slopewise.data.container import Data
from slopewise.plotting.labels import label, name_axes
from slopewise.plotting.lines import scatter
from slopewise.plotting.style import BLACK, BLUE, GREEN, GREY, PURPLE, RED, new_figure
from slopewise.text import number


def overview_figure(
    lines: Mapping[str, Line], suited: str, absolute: Agreement, percent: Agreement | None
) -> Figure:
    """The lines, and the difference plots beside them."""
    figure, axes = new_figure(1, 2 + (percent is not None), width=10.5, height=3.5)
    _draw_lines(axes[0], lines, suited)
    _draw_differences(axes[1:], lines[suited].fit.data, absolute, percent)
    return figure


def identity_figure(lines: Mapping[str, Line], suited: str) -> Figure:
    """The data and the lines, beside the line y = x."""
    figure, ax = new_figure(width=5.2, height=4.8)
    _draw_lines(ax, lines, suited)
    return figure


def differences_figure(data: Data, absolute: Agreement, percent: Agreement | None) -> Figure:
    """Bland and Altman's plot, absolute and in percent."""
    figure, axes = new_figure(1, 1 + (percent is not None), height=3.3, width=7.6, squeeze=False)
    _draw_differences(axes[0], data, absolute, percent)
    return figure


def bias_figure(
    line: Line, at: Sequence[float], allowable: Callable[[float], float] | None
) -> Figure:
    """The line's bias along x, with its band, the levels asked for and the allowable bias."""
    data = line.fit.data
    x = np.union1d(grid_over(data), at)
    figure, ax = new_figure(height=3.2)
    ax.axhline(0, color=BLACK, lw=0.8)
    ax.fill_between(
        x,
        *(line.band(x) - x),
        color=BLUE,
        alpha=0.2,
        lw=0,
        label=interval_header(line.choice.level),
    )
    ax.plot(x, line.fit.predict(x) - x, color=BLUE, label="bias")
    ax.plot(at, line.fit.predict(at) - at, "o", color=BLUE)
    ax.vlines(at, *(line.band(at) - np.asarray(at)), color=BLUE)
    if allowable:
        most = np.array([allowable(each) for each in x])
        ax.plot(x, most, "--", color=RED, lw=1, label="allowable")
        ax.plot(x, -most, "--", color=RED, lw=1)
    ax.set(xlabel=label(data, "x"), ylabel="bias, y − x")
    figure.legend(loc="outside upper right", ncols=3)
    return figure


def cusum_figure(linearity: Linearity) -> Figure:
    """The running sum of the residuals' signs, between its critical values."""
    figure, ax = new_figure(height=2.6)
    ax.axhline(0, color=BLACK, lw=0.8)
    ax.plot(np.arange(len(linearity.cusum) + 1), [0, *linearity.cusum], color=BLUE)
    for side in (-1, 1):
        ax.axhline(side * linearity.critical, color=RED, ls="--", lw=1)
    ax.set(xlabel="points in order along the line", ylabel="cusum")
    return figure


def _draw_lines(ax: Axes, lines: Mapping[str, Line], suited: str) -> None:
    data = lines[suited].fit.data
    x, y, grid = data.sample.x[0], data.sample.y[0], grid_over(data)
    fit_to_data(ax, np.r_[x, y])
    ax.set(xlim=ax.get_ylim(), aspect="equal")
    scatter(ax, x, y)
    ax.axline((x[0], x[0]), slope=1, color=BLACK, lw=0.8, ls=":", label="y = x")
    draw_fit(ax, lines[suited], BLUE, name=f"{suited}, with its band")
    for name, colour in zip(
        (name for name in lines if name != suited), (GREEN, PURPLE), strict=False
    ):
        ax.plot(grid, lines[name].fit.predict(grid), color=colour, lw=0.9, ls="--", label=name)
    name_axes(ax, data)
    ax.legend(loc="lower right" if np.median(y - x) > 0 else "upper left")


def _draw_differences(
    axes: Sequence[Axes], data: Data, absolute: Agreement, percent: Agreement | None
) -> None:
    names = ("y − x", "y − x, in percent of their mean")
    for ax, found, name in zip(axes, filter(None, (absolute, percent)), names, strict=False):
        ax.axhline(0, color=GREY, lw=0.8, ls=":")
        scatter(ax, pair_means(data.sample), found.differences)
        for part in ("lower_limit", "mean", "upper_limit"):
            value, colour = getattr(found, part), BLUE if part == "mean" else RED
            ax.axhspan(*getattr(found, f"{part}_interval"), color=colour, alpha=0.12, lw=0)
            ax.axhline(value, color=colour, lw=1, ls="-" if part == "mean" else "--")
            beside = ax.get_yaxis_transform()
            ax.text(1.01, value, number(value, ".3g"), color=colour, transform=beside, va="center")
        ax.set(xlabel="mean of x and y", ylabel=name)
