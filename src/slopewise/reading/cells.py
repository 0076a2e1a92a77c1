"""One column's cells, and the errors that point at them."""

import functools
import itertools
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.arrays import Bools, Ints
from slopewise.errors import DataError
from slopewise.reading.grid import Grid, Options
from slopewise.reading.notation import MISSING, cell_text, folded


@dataclass
class Labels:
    """A categorical column, with the attributes by which the library knows one from pandas."""

    name: str
    codes: Ints
    categories: list[Any]
    dtype: str = "category"

    @property
    def words(self) -> set[str]:
        """The labels, without differences of case and spacing."""
        return set(map(folded, self.categories))

    def among(self, words: Container[str]) -> Bools:
        """The rows that have one of these `words`. A missing label is the empty word."""
        return np.array([folded(each) in words for each in (*self.categories, "")])[self.codes]


@dataclass
class Cells:
    """A column as the file spells it: a list, or a typed array. `rows` has each cell's number."""

    cells: Any
    name: str
    rows: Ints
    grid: Grid
    options: Options

    def __getitem__(self, kept: Bools) -> "Cells":
        is_list = isinstance(self.cells, list)
        cells = list(itertools.compress(self.cells, kept)) if is_list else self.cells[kept]
        return replace(self, cells=cells, rows=self.rows[kept])

    @functools.cached_property
    def missing(self) -> set[str]:
        """The words for a missing value, the user's among them, in lower case."""
        return MISSING | {word.strip().casefold() for word in self.options.missing}

    def present(self) -> Iterator[Any]:
        """The cells that are not missing."""
        return itertools.filterfalse(self.is_missing, self.cells)

    def is_missing(self, cell: Any) -> bool:
        """Whether the cell is empty, or says that it has no value."""
        return cell_text(cell).casefold() in self.missing

    def note(self, text: str) -> None:
        """Tell the user how the column was read."""
        self.grid.notes.append(text)

    def error(self, index: int, problem: str) -> DataError:
        """The error for one cell. `problem` continues "'the cell' …"."""
        place = f"{self.grid.label}, row {self.rows[index]}, column {self.name!r}"
        text = cell_text(self.cells[index])
        return DataError(f"{place}: {text if len(text) <= 40 else text[:39] + '…'!r} {problem}")

    def refuse(self, wrong: Any, problem: str) -> None:
        """Raise the error for the first of the wrong cells, if there is one."""
        if wrong.any():
            raise self.error(int(np.argmax(wrong)), problem)

    def labels(self, *, as_groups: bool = False) -> Labels:
        """The column as categories, which are whole numbers if all of them are.

        If they are to be groups, "North" and "north." raise the question whether they are one.
        """
        cells = self.cells
        if not isinstance(cells, list):
            cells = (cells if cells.dtype == float else cells.astype(str)).tolist()
        spelt = {c: unicodedata.normalize("NFC", cell_text(c)) for c in dict.fromkeys(cells)}
        similar, firsts = self.options.similar_labels, dict[str, str]()
        for cell, text in list(spelt.items()):
            if text != "None" and self.is_missing(text):  # among labels, "None" is one
                del spelt[cell]
            elif as_groups and similar != "different":
                spelt[cell] = firsts.setdefault(folded(text).rstrip("."), text)
                if spelt[cell] != text and similar is None:
                    problem = f"is nearly {spelt[cell]!r}; say --similar-labels same or different"
                    raise self.error(cells.index(cell), problem)
        whole = all(text.isdecimal() and str(int(text)) == text for text in spelt.values())
        levels = sorted(set(spelt.values()), key=lambda text: (len(text) * whole, text))
        places = {text: place for place, text in enumerate(levels)}
        code = {cell: places[text] for cell, text in spelt.items()}
        codes = np.fromiter(map(code.get, cells, itertools.repeat(-1)), np.int64, len(cells))
        return Labels(self.name, codes, [*map(int, levels)] if whole else levels)
