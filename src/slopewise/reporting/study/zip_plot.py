"""The zip plot of Morris, White and Crowther (2019): confidence intervals, ranked by their miss."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slopewise.arrays import Floats
from slopewise.plotting.style import BLACK, RED, SKY, new_grid
from slopewise.reporting.study.view import Panel, View, figure_text

MOST_PANELS = 12
MOST_REPLICATIONS = 1000


def choose_panels(coverage: Panel) -> list[tuple[int, int]]:
    """Every cell and estimator if they fit; else each estimator's worst cell, for the worst."""
    pairs = np.argwhere(np.isfinite(coverage.values))
    if len(pairs) <= MOST_PANELS:
        return [(int(cell), int(estimator)) for cell, estimator in pairs]
    assert coverage.reference is not None
    surplus = np.nan_to_num(coverage.values - coverage.reference[:, None], nan=np.inf)
    lowest = surplus.min(axis=0)
    worst = sorted(np.argsort(lowest, kind="stable")[:MOST_PANELS])
    return [(int(surplus[:, i].argmin()), int(i)) for i in worst if np.isfinite(lowest[i])]


def zip_plot(view: View, coverage: Panel, panels: list[tuple[int, int]]) -> Figure:
    columns = min(len(panels), 4 if len(panels) % 4 == 0 or len(panels) > 9 else 3)
    rows = math.ceil(len(panels) / columns)
    figure, axes = new_grid(
        len(panels), columns, height=0.5 + 2.1 * rows, width=min(7, 1 + 3 * columns)
    )
    for ax, (cell, estimator) in zip(axes, panels, strict=True):
        name = view.estimators[estimator]
        fits = view.results.replications(
            cell, view.results.estimators[estimator], MOST_REPLICATIONS
        )
        ends = fits[[f"{view.target}_lower", f"{view.target}_upper"]].dropna().to_numpy(float).T
        _draw(ax, *(ends - view.truths()[cell]))
        ax.axhline(100 * view.cells["level"].iloc[cell], color=BLACK, lw=0.6, ls="--")
        title = [f"{figure_text(name, 22)}: {coverage.values[cell, estimator]:.1%}"]
        title += [figure_text(line, 40) for line in textwrap.wrap(view.cell_label(cell), 28)]
        ax.set_title("\n".join(title), size=9)
    figure.supxlabel(
        f"Confidence interval minus the true {figure_text(view.label(view.target))}", size=10
    )
    figure.supylabel("Centile of the miss", size=10)
    return figure


def miss(lower: Floats, upper: Floats) -> Floats:
    """How far zero is from each interval's middle, in half-widths: above 1 when it is outside."""
    with np.errstate(all="ignore"):
        distance = np.abs(lower + upper) / (upper - lower)
    return np.where(np.isnan(distance), np.where((lower <= 0) & (upper >= 0), 0, np.inf), distance)


def _draw(ax: Axes, lower: Floats, upper: Floats) -> None:
    order = np.argsort(miss(lower, upper), kind="stable")
    lower, upper = lower[order], upper[order]
    sizes = np.abs(np.concatenate([lower, upper]))
    sizes = sizes[sizes < 1e150]
    reach = (1.15 * np.quantile(sizes, 0.98) if sizes.size else 0) or 1
    centiles = 100 * (np.arange(len(lower)) + 0.5) / max(len(lower), 1)
    colours = np.where((lower <= 0) & (upper >= 0), SKY, RED).tolist()
    left, right = np.clip([lower, upper], -reach, reach)
    ax.hlines(
        centiles, left, right, colors=colours, lw=np.clip(100 / max(len(lower), 1), 0.25, 1.5)
    )
    ax.axvline(0, color=BLACK, lw=0.6)
    ax.set(xlim=(-reach, reach), ylim=(0, 100.5), yticks=[0, 25, 50, 75, 100])
    ax.locator_params(axis="x", nbins=4)
