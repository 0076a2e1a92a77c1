"""Read a study's results."""

import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from slopewise.simulation.estimates import value_columns
from slopewise.simulation.generate import Source
from slopewise.simulation.keys import own_digest
from slopewise.simulation.plan import (
    COEFFICIENTS,
    FAILURES_FILE,
    SUMMARY_FILE,
    VERDICTS_FILE,
    Cell,
    files_digest,
    home_of,
    read_plan,
)
from slopewise.simulation.storage import StoredCell
from slopewise.simulation.user_code import fresh_imports
from slopewise.text import from_csv_text


class Results:
    """The results in a study's folder. Cells are numbered from 0, in the order of the grid.

    Only `data` runs any of the study's code. A pickle holds the tables and the folder's path, or
    all the files if the folder is a temporary one.

    Attributes
    ----------
    title, description, seed, labels
        As in the study file.
    factors
        The names of the grid's axes, which are columns of the tables.
    estimators
        The estimators' labels.
    plan
        The study with every default filled in.
    """

    def __init__(self, folder: str | os.PathLike[str], *, temporary: bool = False) -> None:
        self.folder, self._temporary = Path(folder).resolve(), temporary
        if temporary:
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.plan = plan = read_plan(Path(folder))
        if not (self.folder / SUMMARY_FILE).is_file():
            raise ValueError(f"the study in {folder} is not finished; run it again to resume")
        self.title, self.description, self.seed = plan.title, plan.description, plan.seed
        self.factors, self.labels = plan.factors, plan.labels
        self.estimators = list(dict.fromkeys(k for cell in plan.cells for k in cell.estimators))

    def __repr__(self) -> str:
        sizes = f"{len(self.plan.cells)} cells, {len(self.estimators)} estimators"
        return f"<Results of {self.title!r}: {sizes}, in {self.folder}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not self._temporary:
            self.summary, self.failures, self.verdicts  # noqa: B018 - the folder may change or go
            return super().__reduce_ex__(protocol)
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return _unpacked, ({str(p.relative_to(self.folder)): p.read_bytes() for p in files},)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each cell: its factors, n, the true line, the level and the replications."""
        cells = self.plan.cells
        table: dict[str, Any] = {"cell": range(len(cells))}
        for name in self.factors:
            values = [cell.labels.get(name) for cell in cells]
            if any(isinstance(value, str) for value in values):
                values = [value if value is None else str(value) for value in values]
            table[name] = values
        settings = {
            "n": [cell.design["n"] for cell in cells],
            "true_slope": [cell.truths["slope"] for cell in cells],
            "true_intercept": [cell.truths.get("intercept", math.nan) for cell in cells],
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

    @cached_property
    def verdicts(self) -> pd.DataFrame | None:
        """A row for each value of the study's `published` table, or None if it has none."""
        if not self.plan.published:
            return None
        texts = dict.fromkeys(self.plan.published[0]["given"], from_csv_text)
        return pd.read_csv(self.folder / VERDICTS_FILE, converters=texts)

    def settings(self, cell: int) -> dict[str, Any]:
        """A cell's settings with every default filled in. The line is the true one, where known."""
        chosen = self._cell(cell)
        design = {
            name: chosen.truths[name] if name in COEFFICIENTS else value
            for name, value in chosen.design.items()
            if name in chosen.truths or name not in COEFFICIENTS
        }
        names = ("estimators", "level", "efficiency_against", "replications")
        return {"design": design} | {name: getattr(chosen, name) for name in names}

    def replications(
        self,
        cell: int | Iterable[int] | None = None,
        estimator: str | Iterable[str] | None = None,
        limit: int | None = None,
    ) -> pd.DataFrame:
        """A row for each replication and estimator; with `limit`, the first so many of a cell."""
        cells = range(len(self.plan.cells)) if cell is None else _several(cell)
        labels = self.estimators if estimator is None else _several(estimator)
        for label in set(labels).difference(self.estimators):
            raise ValueError(f"no estimator is labelled {label!r}; there are {self.estimators}")
        parts = [part for each in cells for part in self._parts(each, labels, limit)]
        columns = dict.fromkeys(name for each in cells for name in value_columns(self._cell(each)))
        names = ["cell", "replication", "estimator", "status", "message", *columns]
        table = pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=names)
        table["estimator"] = pd.Categorical(table["estimator"], self.estimators)
        table = table.sort_values(["cell", "estimator", "replication"], ignore_index=True)
        table["estimator"] = table["estimator"].cat.remove_unused_categories()
        factors = [name for name in self.factors if name not in table]
        described = self.cells[["cell", *factors, "true_slope", "true_intercept"]]
        return described.merge(table, on="cell")

    def data(self, cell: int, replication: int) -> pd.DataFrame:
        """One replication's data, generated afresh: x and y as fitted, and what lay behind them."""
        chosen = self._cell(cell)
        if not 0 <= replication < chosen.replications:
            raise ValueError(f"cell {cell} has replications 0 to {chosen.replications - 1}")
        if name := chosen.design.get("generator", {}).get("function"):
            self._check_unedited(name)
        with fresh_imports():
            source = Source(chosen.seed, chosen.design, Path(self.plan.code_folder))
            _, columns = next(source.batches(int(replication), int(replication) + 1))
        table: dict[str, Any] = {}
        for name, (values,) in columns.items():
            several = {f"{name}{k}": each for k, each in enumerate(values.T, 1) if values.ndim > 1}
            table |= several or {name: values}
        return pd.DataFrame(table)

    def _check_unedited(self, function: str) -> None:
        plan = self.plan
        try:
            if plan.format == 1:
                found = files_digest(plan.sources[function])
            else:
                found = own_digest(function, Path(plan.code_folder), plan.depends_on)
        except FileNotFoundError as error:
            raise ValueError(f"{function} needs {error.filename}, which is missing") from None
        if found != plan.code[function]:
            raise ValueError(f"{function} was edited after these results; run the study again")

    def _cell(self, number: int) -> Cell:
        if not 0 <= number < len(self.plan.cells):
            raise ValueError(f"there are cells 0 to {len(self.plan.cells) - 1}, not {number}")
        return self.plan.cells[number]

    def _parts(self, number: int, labels: list[str], limit: int | None) -> Iterator[pd.DataFrame]:
        cell = self._cell(number)
        stop = min(cell.replications, cell.replications if limit is None else limit)
        stored = StoredCell(home_of(self.folder), cell)
        for label in (label for label in cell.estimators if label in labels):
            for table in stored.tables(label, 0, stop):
                part = table.to_pandas()
                yield part.assign(
                    cell=number, estimator=label, message=part["message"].astype(object)
                )

    def _table(self, name: str, columns: list[str] | None, texts: list[str]) -> pd.DataFrame:
        readers: dict[str, Any] = dict.fromkeys(
            ("value", "mcse"), lambda text: float(text or "nan")
        )
        readers |= dict.fromkeys(texts, from_csv_text)
        path = self.folder / name
        return pd.read_csv(path, usecols=columns, converters=readers, keep_default_na=False)


def load_results(folder: str | os.PathLike[str]) -> Results:
    """The results that `slopewise simulate` or `simulate` left in `folder`, in any release.

    Opening a folder runs none of its code. Earlier versions of its study are in superseded/1,
    superseded/2 and so on, and open in the same way.

    Parameters
    ----------
    folder : path
        What `--out` named.
    """
    return Results(folder)


def _unpacked(files: dict[str, bytes]) -> Results:
    folder = Path(tempfile.mkdtemp(prefix="slopewise-"))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return Results(folder, temporary=True)


def _several(value: Any) -> list[Any]:
    return list(value) if pd.api.types.is_list_like(value) else [value]
