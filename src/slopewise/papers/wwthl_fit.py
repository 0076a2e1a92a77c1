"""How well the talk's five printed efficiencies tell the readings of wwthl apart."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from slopewise.papers.interval_tables import SETTINGS, setting_label
from slopewise.papers.paper import Paper
from slopewise.papers.runs import summarised
from slopewise.plotting.style import BLACK, BLUE, GREY, RED, new_figure
from slopewise.simulation.verdicts import STANDARD_ERRORS, Comparison, Estimate
from slopewise.text import listed

OPTIONS = ["trim_by", "trim", "clip", "power"]
OURS = ("count", 0.2, 0.25, 2)


def readings(paper: Paper) -> pd.DataFrame:
    """Each reading's efficiency in each setting, and its worst `excess`, the best fit first."""
    study, rows = paper.runs.readings, []
    ratios = summarised(study, "relative_efficiency")
    for cell in study.cells.to_dict("records"):
        ours = paper["efficiency", cell["setting"], "wwthl"]
        each = _rescaled(ours, ratios[cell["cell"], "reading"])
        options = [cell[f"estimators.reading.{name}"] for name in OPTIONS]
        rows.append([*options, cell["setting"], each.ours.value, abs(each.excess)])
    long = pd.DataFrame(rows, columns=[*OPTIONS, "setting", "efficiency", "excess"])
    table = long.pivot(index=OPTIONS, columns="setting", values="efficiency")
    table["excess"] = long.groupby(OPTIONS)["excess"].max()
    table["fits"] = table["excess"] <= STANDARD_ERRORS
    return table.sort_values("excess", kind="stable").rename_axis(columns=None).reset_index()


def _rescaled(comparison: Comparison, ratio: Estimate) -> Comparison:
    """The comparison for an estimator that is `ratio` times as efficient as our reading."""
    scaled = comparison.ours.times(ratio.value)
    error = math.hypot(scaled.mcse, comparison.ours.value * ratio.mcse)
    # The talk's own error is that of the efficiency alone, without the ratio's.
    count = round(scaled.replications * (scaled.mcse / error) ** 2)
    return comparison._replace(ours=Estimate(scaled.value, error, count))


def fitting_in_words(table: pd.DataFrame) -> str:
    """The readings that fit, and the nearest that does not, in sentences."""
    fitting, others = table[table["fits"]], table[~table["fits"]]
    names = [
        f"({by}, {trim:g}, {clip:g}, {power:g})"
        for by, trim, clip, power in table[OPTIONS].to_numpy()
    ]
    words = f"**All five printed values are matched by {len(fitting)} of the {len(table)}**"
    words += f": {listed(names[: len(fitting)])}." if len(fitting) else "."
    if len(others):
        miss = others["excess"].iloc[0]
        words += f" The next, {names[len(fitting)]}, misses by {miss:.1f} standard errors."
    return words


def readings_figure(paper: Paper, table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(1, len(SETTINGS), height=2.9, sharex=True)
    offsets = table.groupby(["trim_by", "trim"]).cumcount().to_numpy() / 250 - 0.01
    ours = (table[OPTIONS] == OURS).all(axis=1)
    for ax, setting in zip(axes, SETTINGS, strict=True):
        each = paper["efficiency", setting, "wwthl"]
        value = float(each.printed)
        ax.axhspan(value - each.tolerance, value + each.tolerance, color=GREY, alpha=0.2, lw=0)
        ax.axhline(value, color=BLACK, lw=0.7, label="Published")
        for kind, colour, marker in ("count", BLUE, "o"), ("weight", RED, "^"):
            chosen = (table["trim_by"] == kind).to_numpy()
            points = (table["trim"] + offsets)[chosen], table[setting][chosen]
            ax.plot(*points, marker, color=colour, ms=2.8, mew=0, label=f"Trimmed by {kind}")
        ring = {"mfc": "none", "ms": 7, "mew": 0.8, "label": "Our reading"}
        ax.plot((table["trim"] + offsets)[ours], table[setting][ours], "o", color=BLACK, **ring)
        ax.set_title(setting_label(setting), size=9)
        ax.set_xticks(np.unique(table["trim"])[::2])
    figure.supxlabel("Share trimmed at each end", size=10)
    axes[0].set_ylabel("Relative efficiency")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
