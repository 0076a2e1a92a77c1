"""Read a study's results."""

import itertools
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from slopewise.simulation.generate import Source
from slopewise.simulation.plan import Cell, files_digest, read_plan
from slopewise.simulation.storage import read_groups
from slopewise.simulation.summary import FAILURES_FILE, SUMMARY_FILE


class Results:
    """The results in a study's folder. Cells are numbered from 0, in the order of the grid.

    Attributes:
        title, description, seed: as in the study file.
        factors: the names of the grid's axes, which are columns of the tables.
        estimators: the estimators' labels.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        self._plan = plan = read_plan(Path(folder))
        if not (self.folder / SUMMARY_FILE).is_file():
            raise ValueError(f"the study in {folder} is not finished; run it again to resume")
        self.title, self.description, self.seed = plan.title, plan.description, plan.seed
        self.factors = plan.factors
        self.estimators = list(dict.fromkeys(k for cell in plan.cells for k in cell.estimators))

    def __repr__(self) -> str:
        sizes = f"{len(self._plan.cells)} cells, {len(self.estimators)} estimators"
        return f"<Results of {self.title!r}: {sizes}, in {self.folder}>"

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each cell: its factors, n, the true line, the level and the replications."""
        cells = self._plan.cells
        table: dict[str, Any] = {"cell": range(len(cells))}
        for name in self.factors:
            values = [cell.labels.get(name) for cell in cells]
            if any(isinstance(value, str) for value in values):
                values = [value if value is None else str(value) for value in values]
            table[name] = values
        settings = {
            "n": [cell.design["n"] for cell in cells],
            "true_slope": [cell.design["slope"] for cell in cells],
            "true_intercept": [cell.design["intercept"] for cell in cells],
            "level": [cell.level for cell in cells],
            "replications": [cell.replications for cell in cells],
        }
        return pd.DataFrame(table | settings)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell, estimator, target and measure, with its Monte Carlo error."""
        rest = ["estimator", "target", "measure", "value", "mcse", "used", "failures"]
        table = self._table(SUMMARY_FILE, ["cell", *rest], rest[:3])
        return self.cells[["cell", *self.factors]].merge(table, on="cell")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row for each cell, estimator and reason for a failed fit."""
        return self._table(FAILURES_FILE, None, ["estimator", "message"])

    def settings(self, cell: int) -> dict[str, Any]:
        """A cell's settings with every default filled in."""
        names = ("design", "estimators", "level", "efficiency_against", "replications")
        return {name: getattr(self._cell(cell), name) for name in names}

    def replications(
        self,
        cell: int | Iterable[int] | None = None,
        estimator: str | Iterable[str] | None = None,
        limit: int | None = None,
    ) -> pd.DataFrame:
        """A row for each replication and estimator; with `limit`, the first so many of a cell."""
        cells = range(len(self._plan.cells)) if cell is None else _several(cell)
        labels = self.estimators if estimator is None else _several(estimator)
        for label in set(labels).difference(self.estimators):
            raise ValueError(f"no estimator is labelled {label!r}; there are {self.estimators}")
        parts = [part for each in cells for part in self._parts(each, labels, limit)]
        table = pd.concat(parts, ignore_index=True)
        table = table.sort_values(["cell", "estimator", "replication"], ignore_index=True)
        table["estimator"] = table["estimator"].cat.remove_unused_categories()
        factors = [name for name in self.factors if name not in table]
        described = self.cells[["cell", *factors, "true_slope", "true_intercept"]]
        return described.merge(table, on="cell")

    def data(self, cell: int, replication: int) -> pd.DataFrame:
        """One replication's data, generated afresh: x and y as fitted, and what lay behind them."""
        chosen, plan = self._cell(cell), self._plan
        if not 0 <= replication < chosen.replications:
            raise ValueError(f"cell {cell} has replications 0 to {chosen.replications - 1}")
        name = chosen.design.get("generator", {}).get("function")
        if name and files_digest(plan.sources[name]) != plan.hashes[name]:
            raise ValueError(f"{name} was edited after these results; run the study again")
        source = Source(chosen, Path(plan.code_folder))
        _, columns = next(source.batches(int(replication), int(replication) + 1))
        return pd.DataFrame({name: values[0] for name, values in columns.items()})

    def _cell(self, number: int) -> Cell:
        if not 0 <= number < len(self._plan.cells):
            raise ValueError(f"there are cells 0 to {len(self._plan.cells) - 1}, not {number}")
        return self._plan.cells[number]

    def _parts(self, number: int, labels: list[str], limit: int | None) -> Iterable[pd.DataFrame]:
        cell = self._cell(number)
        stop = min(cell.replications, cell.replications if limit is None else limit)
        files = (read_groups(self.folder / file) for file in cell.files())
        for group in itertools.chain.from_iterable(files):
            part = group.to_pandas()
            part["estimator"] = part["estimator"].cat.set_categories(self.estimators)
            part["message"] = part["message"].astype(object)
            wanted = part["estimator"].isin(labels) & (part["replication"] < stop)
            yield part[wanted].assign(cell=number)
            if part["replication"].iloc[-1] + 1 >= stop:
                return

    def _table(self, name: str, columns: list[str] | None, texts: list[str]) -> pd.DataFrame:
        readers: dict[str, Any] = dict.fromkeys(
            ("value", "mcse"), lambda text: float(text or "nan")
        )
        readers |= dict.fromkeys(texts, lambda text: text.removeprefix("'"))
        path = self.folder / name
        return pd.read_csv(path, usecols=columns, converters=readers, keep_default_na=False)


def load_results(folder: str | os.PathLike[str]) -> Results:
    """The results that `slopewise simulate` or `simulate` left in `folder`."""
    return Results(folder)


def _several(value: Any) -> list[Any]:
    return list(value) if pd.api.types.is_list_like(value) else [value]
