"""The report of the study of confidence-interval coverage."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import TwoSlopeNorm

from slopewise.plotting.style import new_figure
from slopewise.reporting.markup import Flagged
from slopewise.reporting.page import Page
from slopewise.simulation.results import Results
from slopewise.simulation.run import simulate_range

TRUE_LINE, OWN_TARGET = "true line", "own target"
_TARGETS = ("slope", "intercept", "low", "middle", "high")
_CELL = ["part", "estimator", "errors", "design", "n"]
LEAST_COVERAGE = {20: 0.90, 40: 0.90, 200: 0.93}
_MOST_WIDTH = {40: 1.15, 200: 1.05}
# A doubtful cell gets so many times its replications again, unless the study was cut short.
_TIMES_AGAIN, _FULL_RUN = 10, 1000


def coverage(results: Results) -> pd.DataFrame:
    """A row for each estimator, cell and target. `margin` is the coverage above the standard.

    Among thousands of coverages, some fall short by chance. So where one is not a Monte Carlo error
    above the standard, the estimator runs on further replications of that cell, and those alone
    count. `first` keeps the coverage in the study's own replications.
    """
    cells = results.cells[results.cells["part"].isin([TRUE_LINE, OWN_TARGET])]
    large = ~cells["n"].isin(LEAST_COVERAGE)
    limits = results.replications(cells.loc[large, "cell"])
    means = limits.groupby(["errors", "design", "estimator"], observed=True)[list(_TARGETS)].mean()
    own, code, parts = means.to_dict("index"), Path(results.plan.code_folder), []
    for row in cells[~large].to_dict("records"):
        cell, least = results.plan.cells[row["cell"]], LEAST_COVERAGE[row["n"]]
        for label, fits in results.replications(row["cell"]).groupby("estimator", observed=True):
            is_true = row["part"] == TRUE_LINE
            truths = cell.truths if is_true else own[row["errors"], row["design"], label]
            found = first = _scored(fits, truths, least)
            if cell.replications >= _FULL_RUN and (first["margin"] < first["mcse"]).any():
                further = cell.replications, (1 + _TIMES_AGAIN) * cell.replications
                (outcome,) = simulate_range(cell, [str(label)], code, *further).values()
                found = _scored(pd.DataFrame(outcome.columns), truths, least)
            place = {name: row.get(name, label) for name in _CELL}
            parts.append(found.assign(**place, first=first["coverage"], again=found is not first))
    return pd.concat(parts, ignore_index=True)


def _scored(fits: pd.DataFrame, truths: Mapping[Any, float], least: float) -> pd.DataFrame:
    fits = fits[fits["status"] == 0]
    shares = np.array(
        [
            np.mean(fits[f"{name}_lower"].le(truths[name]) & fits[f"{name}_upper"].ge(truths[name]))
            for name in _TARGETS
        ]
    )
    found = {"target": _TARGETS, "coverage": shares, "used": len(fits)}
    mcse = np.sqrt(least * (1 - least) / np.float64(len(fits)))
    return pd.DataFrame(found | {"margin": (shares - least).round(9), "mcse": mcse})


def worst_targets(table: pd.DataFrame) -> pd.DataFrame:
    """Of `coverage`'s rows, each estimator's least covered target in each cell."""
    return table.loc[table.groupby(_CELL, sort=False)["coverage"].idxmin()]


def widths(results: Results) -> pd.DataFrame:
    """The median width of the default interval for the slope over that of the classical one."""
    cells = results.cells[results.cells["rule"].notna()]
    fits = results.replications(cells["cell"])
    fits["width"] = fits["slope_upper"] - fits["slope_lower"]
    groups = fits.groupby(["estimator", "design", "n", "rule"], observed=True)
    medians = groups["width"].median().unstack("rule")
    return (medians["default"] / medians["classical"]).unstack(["design", "n"])


def show_verdict(page: Page, table: pd.DataFrame, results: Results) -> None:
    """How many intervals fall short, and which."""
    short = table[table["margin"] < 0].sort_values("margin")
    failures = results.failures["count"].sum()
    page.text(
        f"**{len(short)} of {len(table):,} coverages fall short.** Their Monte Carlo errors are at "
        f"most {100 * table['mcse'].max():.1f} points. {failures:,} fits failed."
    )
    if len(again := table[table["again"]]):
        at_first = (table["first"] < table["n"].map(LEAST_COVERAGE)).sum()
        page.text(
            f"In the study's own replications, {at_first} fell short. Wherever an "
            "estimator was less than one such error above the standard in a cell, it was measured "
            f"again on {_TIMES_AGAIN} times as many fresh replications, and only those count. That "
            f"was so in {len(worst_targets(again))} of {len(worst_targets(table)):,} cases, whose "
            f"errors are at most {100 * again['mcse'].max():.1f} points."
        )
    if len(short):
        shown = worst_targets(short)[[*_CELL, "target", "coverage"]]
        page.table(
            shown.rename(columns=lambda name: name if name == "n" else name.capitalize()),
            "shortfalls",
            "Every cell that falls short, with its least covered target. Low, middle and high are "
            "points of the band.",
            formats={"Coverage": ".1%"},
            data=short,
        )


def show_map(page: Page, table: pd.DataFrame, part: str) -> None:
    """Each cell's least coverage: a row for each estimator and a panel for each sample size."""
    worst = worst_targets(table[table["part"] == part])
    worst = worst.assign(row=worst["estimator"].astype(str) + " (" + worst["errors"] + ")")
    rows, designs = worst["row"].unique(), worst["design"].unique()
    height = 1.9 + 0.17 * len(rows)
    figure, axes = new_figure(1, 3, height=height, width=2.6 + 0.55 * len(designs), sharey=True)
    colours = TwoSlopeNorm(0, -6, 20)
    for ax, (n, cells) in zip(axes, worst.groupby("n"), strict=True):
        grid = 100 * cells.pivot(index="row", columns="design", values="coverage")
        grid = grid.reindex(index=rows, columns=designs)
        least = 100 * LEAST_COVERAGE[n]  # type: ignore[index]
        ax.imshow((grid - least).round(6), cmap="RdBu", norm=colours, aspect="auto")
        for (row, column), value in np.ndenumerate(grid):
            if np.isfinite(value):
                short = round(value, 6) < least
                style = {"weight": "bold" if short else "normal", "fontsize": 7}
                ink = "white" if value < least - 4 else "black"
                text = f"{np.floor(round(value, 6)):.0f}"
                ax.text(column, row, text, ha="center", va="center", color=ink, **style)
        ax.set_xticks(range(len(designs)), designs, rotation=90)
        ax.set(title=f"$n = {n}$: at least {least:.0f}%")
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    axes[0].set_yticks(range(len(rows)), rows)
    page.figure(
        figure,
        part.replace(" ", "_"),
        "The least coverage of the slope, the intercept and three points of the band, in percent, "
        "rounded down. Brackets say which variables have errors. Bold on red falls short, and a "
        "blank is a case that the method does not claim.",
    )


def show_table(page: Page, table: pd.DataFrame) -> None:
    """Each estimator's least coverage."""
    least = table.groupby(["estimator", "part", "n"], sort=False)["coverage"].min()
    wide = least.unstack(["part", "n"]).reindex(table["estimator"].unique())
    shown: dict[tuple[str, str], list[object]] = {("", "Estimator"): list(wide.index)}
    for part in (TRUE_LINE, OWN_TARGET):
        for n, floor in LEAST_COVERAGE.items():
            shown[part.capitalize(), f"n = {n}"] = [
                "" if np.isnan(value) else (Flagged if value < floor else str)(f"{100 * value:.1f}")
                for value in wide[part, n]
            ]
    page.table(
        pd.DataFrame(shown),
        "coverage",
        "The least coverage over all designs and targets, in percent. The CSV file has each one.",
        data=table,
        max_rows=len(table),
    )


def show_widths(page: Page, results: Results) -> None:
    """What the default rules cost where the classical ones are right."""
    ratios = widths(results)
    shown: dict[tuple[str, str], list[object]] = {("", "Estimator"): list(ratios.index)}
    for design, name in (("textbook", "Normal x"), ("uniform x", "Uniform x")):
        for n, most in _MOST_WIDTH.items():
            shown[name, f"n = {n}"] = [
                (Flagged if ratio > most else str)(f"{ratio:.2f}") for ratio in ratios[design, n]
            ]
    page.table(
        pd.DataFrame(shown),
        "widths",
        "Median width of the default interval for the slope, over that of the classical one. "
        "Highlighted values exceed 1.15 at n = 40, or 1.05 at n = 200.",
    )


def confident_misses(results: Results) -> pd.DataFrame:
    """How often `adaptive_deming` says that the slope is identified, and does so and misses it."""
    cells = results.cells.query("part == @TRUE_LINE")
    fits = results.replications(cells["cell"], "adaptive_deming")
    missed = (fits["slope_lower"] > fits["true_slope"]) | (fits["slope_upper"] < fits["true_slope"])
    fits = fits.assign(wrong=fits["identified"] * missed)
    return fits.groupby(["design", "errors", "n"], sort=False)[["identified", "wrong"]].mean()


def show_confident_misses(page: Page, results: Results) -> None:
    """Those two shares for each design, at the worse of errors in y and in both."""
    shares = confident_misses(results).groupby(["design", "n"], sort=False)
    columns = {"Identified": shares["identified"].min(), "And wrong": shares["wrong"].max()}
    designs = columns["Identified"].index.unique("design")
    shown: dict[tuple[str, str], list[object]] = {("", "Design"): list(designs)}
    for name, values in columns.items():
        for n in LEAST_COVERAGE:
            shown[name, f"n = {n}"] = [f"{100 * values[design, n]:.1f}" for design in designs]
    page.table(
        pd.DataFrame(shown),
        "adaptive_deming",
        "Percent of samples in which `adaptive_deming` reports the slope as identified, and in "
        "which it does so and its interval misses. Each is the worse of errors in y and in both.",
    )
