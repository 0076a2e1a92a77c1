"""Published values beside reproduced ones, as tables and as a figure."""

import collections
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from slopewise.plotting.style import BLUE, RED, new_figure
from slopewise.reporting.markup import Flagged
from slopewise.reporting.study.digits import with_error
from slopewise.reporting.study.view import View, figure_text
from slopewise.reporting.tables import Text
from slopewise.simulation.measures import OF_DETAILS
from slopewise.simulation.verdicts import STANDARD_ERRORS, Comparison
from slopewise.text import counted, number, typeset

KEY = "Monte Carlo standard errors are in parentheses; †\u00a0marks a value that differs."
RULE = (
    "A value *agrees* when it lies within the rounding of the printed digits plus three standard "
    "errors, which combine our Monte Carlo error with the paper's at its own number of runs."
)
AGREEMENT_CAPTION = (
    "Each simulated value against its published counterpart. Dots, in the shaded band, agree, and "
    "those at zero are within the rounding of the printed digits; crosses differ. The scale is "
    "logarithmic outside the band."
)
_CHANCE = math.erfc(STANDARD_ERRORS / math.sqrt(2))
_MEASURES_IN_A_TABLE = 3


def tally(comparisons: Sequence[Comparison]) -> str:
    """A phrase such as "9 of 10 values agree"."""
    agreeing, whole = sum(each.agrees for each in comparisons), counted(len(comparisons), "value")
    if len(comparisons) == 1:
        return f"the one value {'agrees' if agreeing else 'differs'}"
    return f"all {whole} agree" if agreeing == len(comparisons) else f"{agreeing} of {whole} agree"


def by_chance(comparisons: Sequence[Comparison]) -> str:
    """A sentence on how many differences a faithful replication would show."""
    expected = _CHANCE * sum(each.combined_error > 0 for each in comparisons)
    return f"The expected number of differences from chance alone is at most {expected:.2f}."


def printed(comparison: Comparison) -> Text:
    """The published value as a table cell, flagged if it differs."""
    text = typeset(comparison.printed)
    return text if comparison.agrees else Flagged(f"† {text}")


def reproduced(comparison: Comparison, spec: str | None = None) -> str:
    """Our value with its error: by default to the printed digits, or one more for a small error."""
    value, error, _ = comparison.ours
    decimals = max(comparison.decimals + (0 < error < comparison.rounding), 0)
    return with_error(value, error, spec or f".{decimals}f")


def spanned(rows: list[dict[Any, Any]]) -> pd.DataFrame:
    """A frame with two levels of headers, from rows keyed by (heading, label) or by a label."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    labels = [key if isinstance(key, tuple) else ("", key) for key in keys]
    cells = [[row.get(key, "") for key in keys] for row in rows]
    return pd.DataFrame(cells, columns=pd.MultiIndex.from_tuples(labels))


def heading(view: View, row: Mapping[str, Any]) -> str:
    """What a published row measures, and on which scale."""
    target = view.label(row["target"])
    title = view.title(row["measure"]) + (f", {target}" if row["target"] != "slope" else "")
    scale = {1: "", 100: " (%)"}.get(row["scale"], f" × {row['scale']:g}")
    return (f"Mean {target}" if row["measure"] == OF_DETAILS else title) + scale


def place(view: View, row: Mapping[str, Any]) -> dict[Any, str]:
    """The cell and the estimator of a published row, as the first columns of a table."""
    labels = view.results.plan.cells[row["cell"]].labels
    levels = {view.label(name): view.label(labels.get(name)) for name in view.factors}
    return levels | {"Estimator": view.label(row["estimator"])}


def side_by_side(view: View, comparisons: Sequence[Comparison]) -> Iterator[tuple[Any, list[int]]]:
    """Tables with a pair of columns for each measure, each with the published rows that it has."""
    rows = view.results.plan.published
    headings = [heading(view, row) for row in rows]
    for wanted in _shared_tables(rows, headings):
        numbers = [index for index, title in enumerate(headings) if title in wanted]
        lines: dict[Any, dict[Any, Any]] = {}
        seen: collections.Counter[Any] = collections.Counter()
        for index in numbers:
            row, title = rows[index], headings[index]
            # A value that is printed twice gets a second line.
            key = row["cell"], row["estimator"]
            seen[key, title] += 1
            line = lines.setdefault((key, seen[key, title]), place(view, row))
            line[title, "published"] = printed(comparisons[index])
            line[title, "reproduced"] = reproduced(comparisons[index])
        yield spanned(list(lines.values())), numbers


def _shared_tables(rows: list[dict[str, Any]], headings: list[str]) -> Iterator[list[str]]:
    """A few measures at a time, from among those that are printed for the same estimators."""
    estimators, alike = collections.defaultdict(set), collections.defaultdict(list)
    for row, title in zip(rows, headings, strict=True):
        estimators[title].add(row["estimator"])
    for title, labels in estimators.items():
        alike[frozenset(labels)].append(title)
    for titles in alike.values():
        size = math.ceil(len(titles) / math.ceil(len(titles) / _MEASURES_IN_A_TABLE))
        yield from (titles[start : start + size] for start in range(0, len(titles), size))


def agreement_figure(groups: Mapping[str, Sequence[Comparison]]) -> Figure | None:
    """How far each simulated value lies from the published one, with a line for each group."""
    simulated = {
        title: [each for each in group if each.combined_error > 0 and math.isfinite(each.excess)]
        for title, group in groups.items()
    }
    simulated = {title: group for title, group in simulated.items() if group}
    if not simulated:
        return None
    figure, ax = new_figure(height=1.0 + 0.32 * len(simulated))
    ax.axvspan(-STANDARD_ERRORS, STANDARD_ERRORS, color=BLUE, alpha=0.08, lw=0)
    reach = 5.0
    for level, group in enumerate(simulated.values()):
        excess = np.array([each.excess for each in group])
        heights = level + np.linspace(-0.22, 0.22, len(group)) * (len(group) > 1)
        agrees = np.array([each.agrees for each in group])
        for chosen, marker, colour in (agrees, "o", BLUE), (~agrees, "X", RED):
            ax.plot(excess[chosen], heights[chosen], marker, color=colour, ms=4.5, mew=0)
        reach = max(reach, np.abs(excess).max())
    ax.set_xscale("symlog", linthresh=STANDARD_ERRORS, linscale=1)
    near = (1, 2, 3, 5, 10, 30, 100) if reach < 100 else (3, 30, 300, 3000, 30_000)
    ticks = [0, *(sign * tick for tick in near for sign in (-1, 1) if tick < 1.3 * reach)]
    ax.set_xticks(ticks, [number(tick, "d") for tick in ticks])
    ax.minorticks_off()
    ax.grid(axis="y")
    ax.set_yticks(range(len(simulated)), [figure_text(title, 40) for title in simulated])
    ax.set(xlim=(-1.3 * reach, 1.3 * reach), ylim=(len(simulated) - 0.5, -0.5))
    ax.set_xlabel("Reproduced minus published, beyond rounding (combined standard errors)")
    return figure
