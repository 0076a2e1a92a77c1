"""The tables of a study's report."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from slopewise.reporting.markup import number
from slopewise.reporting.study.grid import MEASURES, SHARES, Grid, level_text

_MOST_LEVELS = 12


def settings_table(grid: Grid) -> pd.DataFrame:
    """The factors with their levels, then the settings that all cells share."""
    rows = [("Varied", name, shortened(grid.levels(name)[1])) for name in grid.factors]
    shared = dict(_flat_settings(grid, 0))
    for cell in range(1, len(grid.cells)):
        own = dict(_flat_settings(grid, cell))
        shared = {name: value for name, value in shared.items() if own.get(name) == value}
    rows += [("Fixed", name, value) for name, value in shared.items()]
    rows.append(("Fixed", "seed", str(grid.results.seed)))
    return pd.DataFrame(rows, columns=["", "Setting", "Values"])


def shortened(levels: list[str], most: int = _MOST_LEVELS) -> str:
    if len(levels) <= most:
        return ", ".join(levels)
    return f"{', '.join(levels[: most - 2])}, …, {levels[-1]} ({len(levels):,} levels)"


def _flat_settings(grid: Grid, cell: int) -> Iterator[tuple[str, str]]:
    settings = dict(grid.results.settings(cell))
    estimators = settings.pop("estimators")
    for name, value in (settings.pop("design") | settings).items():
        if value not in (None, {}, []):
            yield name, _in_words(value)
    for label, value in estimators.items():
        yield f"estimator {label}", _in_words(value)


def _in_words(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if item not in (None, {}, [])}
        text = ", ".join(f"{key}: {_in_words(item, True)}" for key, item in kept.items())
        return f"{{{text}}}" if nested else text
    if isinstance(value, list):
        return f"[{', '.join(_in_words(item, True) for item in value)}]"
    return json.dumps(value) if isinstance(value, bool) else level_text(value)


def failures_table(grid: Grid) -> pd.DataFrame:
    """Each estimator's messages, the commonest first, with a replication that shows it."""
    groups = grid.results.failures.groupby(["estimator", "message"], sort=False, dropna=False)
    table = groups.agg(
        fits=("count", "sum"),
        cells=("cell", "nunique"),
        first_cell=("cell", "first"),
        replication=("first_replication", "first"),
    )
    table = table.reset_index().sort_values("fits", ascending=False, kind="stable")
    return table.rename(columns=lambda name: name.replace("_", " ").capitalize())


def overview_table(grid: Grid) -> pd.DataFrame:
    """Each estimator's median and worst cell, on the measures that compare across cells."""
    columns: dict[tuple[str, str], Any] = {("", "Estimator"): grid.estimators}
    for measure in grid.measures("bias", "relative_efficiency", "coverage", "bound_coverage"):
        values = pd.DataFrame(np.abs(measure.values))
        title = "Absolute bias" if measure.name == "bias" else measure.title
        worst = values.max() if measure.name == "bias" else values.min()
        for label, column in ("median", values.median()), ("worst", worst):
            spec = "#.3g" if measure.name == "bias" else ".3f"
            columns[title, label] = [number(value, spec) for value in column]
    return pd.DataFrame(columns)


def measures_table(
    grid: Grid, targets: list[str], most_rows: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each cell and estimator: the first rows as text, and all of them as numbers."""
    summary = grid.results.summary
    rows = summary[summary["target"].isin(targets)]
    # A kept detail has one measure, its mean, and goes by its own name.
    rows = rows.assign(
        name=rows["measure"].where(rows["measure"] != "mean", rows["target"]),
        place=rows["estimator"].map({label: i for i, label in enumerate(grid.estimators)}),
    )
    wide = rows.pivot(index=["cell", "place"], columns="name", values=["value", "mcse"])
    names = [
        name
        for name in [*MEASURES, *targets]
        if name in wide["value"] and _informative(grid, name, wide["value"][name])
    ]
    cells, places = (wide.index.get_level_values(level).to_numpy(int) for level in (0, 1))
    labels = grid.cells[["cell", *grid.factors]].iloc[cells].reset_index(drop=True)
    labels["estimator"] = np.array(grid.estimators, object)[places]
    failed = rows.groupby(["cell", "place"])["failures"].max().to_numpy()
    numbers: dict[str, Any] = {}
    text: dict[str, Any] = {}
    for name in names:
        values, errors = wide["value"][name].to_numpy(), wide["mcse"][name].to_numpy()
        numbers |= {name: values, f"{name}_mcse": errors}
        pairs = zip(values[:most_rows], errors, strict=False)
        text[MEASURES.get(name, name)] = [_with_error(name, *pair) for pair in pairs]
    if failed.any():
        text["Failed"] = list(failed[:most_rows])
    shown = labels.head(most_rows).map(level_text).drop(columns=[] if grid.factors else ["cell"])
    return (
        pd.concat([shown, pd.DataFrame(text)], axis=1),
        pd.concat([labels, pd.DataFrame(numbers | {"failures": failed})], axis=1),
    )


def _informative(grid: Grid, name: str, values: pd.Series) -> bool:
    if name.endswith("unbounded") and name in MEASURES:
        return bool((values > 0).any())
    return name != "relative_efficiency" or len(grid.estimators) > 1


def _with_error(name: str, value: float, error: float) -> str:
    """The value to the second digit of its error, but to at most four digits, then the error."""
    if not (np.isfinite(value) and np.isfinite(error)):
        return number(value, ".3g")
    if name in SHARES or name == "relative_efficiency":
        spec = ".4f" if 0 < error < 0.0005 else ".3f"
    elif 1e-4 <= (size := max(abs(value), error)) < 1e5:
        spec = f".{max(0, 1 - int(np.floor(np.log10(max(error, size / 100)))))}f"
    else:
        return f"{number(value, '.3g')} ({number(error, '.2g')})"
    return f"{number(value, spec)} ({number(error, spec)})"
