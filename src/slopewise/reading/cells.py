"""One column's cells, and the errors that point at them."""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.arrays import Floats, Ints
from slopewise.errors import DataError
from slopewise.progress import progress
from slopewise.reading.grid import HEAD_ROWS, Chunk
from slopewise.reading.header import cell_text
from slopewise.reading.notation import COMMA, POINT, ends, is_missing, is_value, readings

_STEP = 4096

Parse = Callable[[Any], Any]
# Given the `bulk` module, which loads only for long columns, applies one of its functions.
Shortcut = Callable[[Any, Any], tuple[Any, Floats]]


class BadCell(Exception):
    """Raised by a cell parser. The message continues "'the cell' …"."""


@dataclass
class Cells:
    """A column as the file spells it. `first_number` is the number of its first row."""

    chunks: list[Chunk]
    name: str
    label: str
    first_number: int

    def __len__(self) -> int:
        return sum(map(len, self.chunks))

    def __iter__(self) -> Iterator[Any]:
        for chunk in self.chunks:
            for start in range(0, len(chunk), _STEP):
                part = chunk[start : start + _STEP]
                yield from part if isinstance(part, list) else part.to_pylist()

    def present(self) -> Iterator[tuple[int, Any]]:
        """The cells that are not missing, with their indices."""
        return ((index, cell) for index, cell in enumerate(self) if not is_missing(cell))

    def with_marks(self) -> Iterator[tuple[int, str]]:
        """The text cells that have a point or a comma, with their indices."""
        offset = 0
        for chunk in self.chunks:
            if isinstance(chunk, list):
                yield from ((i, cell) for i, cell in enumerate(chunk, offset) if _has_mark(cell))
            elif len(chunk):
                from slopewise.reading.bulk import is_text, matches

                for i in np.flatnonzero(matches(chunk, "[.,]")) if is_text(chunk) else ():
                    yield offset + int(i), chunk[int(i)].as_py()
            offset += len(chunk)

    def shown(self, index: int) -> str:
        """One cell, short enough for a message."""
        text = cell_text(next(itertools.islice(self, index, None)))
        return text if len(text) <= 40 else text[:39] + "…"

    def error(self, index: int, problem: str) -> DataError:
        """The error for one cell. `problem` continues "'the cell' …"."""
        place = f"{self.label}, row {self.first_number + index}, column {self.name!r}"
        return DataError(f"{place}: {self.shown(index)!r} {problem}")

    def convert(self, parse: Parse, width: int, shortcut: Shortcut | None = None) -> Floats:
        """`width` floats for each cell, or NaN if it is missing."""
        values, offset = np.full((len(self), width), np.nan), 0
        for chunk in self.chunks:
            indices, cells = offset + np.arange(len(chunk)), chunk
            if shortcut and _is_long_and_uniform(chunk):
                from slopewise.reading import bulk

                array = bulk.as_array(chunk)
                flags, found = shortcut(bulk, array)
                taken = bulk.to_bools(flags)
                values[indices[taken]] = found if found.ndim == 2 else found[:, None]
                indices, cells = indices[~taken], bulk.left_over(array, flags)
            elif not isinstance(chunk, list):
                cells = chunk.to_pylist()
            values[indices] = self._one_by_one(parse, width, indices, cells)
            offset += len(chunk)
        return values

    def _one_by_one(self, parse: Parse, width: int, indices: Ints, cells: list[Any]) -> Floats:
        parse = functools.lru_cache(100_000, typed=True)(parse)  # brackets and dates repeat
        nothing = np.nan if width == 1 else (np.nan,) * width
        found: list[Any] = []
        with progress(len(cells), "reading") as advance:
            for cell in cells:
                try:
                    if not isinstance(cell, Hashable):
                        raise BadCell("is not a number")
                    found.append(nothing if is_missing(cell) else parse(cell))
                except BadCell as error:
                    raise self._bad_cell(indices[len(found)], cell, error) from None
                if len(found) % _STEP == 0:
                    advance(_STEP)
        return np.array(found, float).reshape(-1, width)

    def _bad_cell(self, index: int, cell: Any, error: BadCell) -> DataError:
        at_an_end = index in (0, *range(len(self) - 3, len(self)))
        is_prose = isinstance(cell, str) and not is_value(cell)
        hint = "; --rows can leave out a row of units or a footer" if at_an_end and is_prose else ""
        return self.error(index, f"{error}{hint}")


def _is_long_and_uniform(chunk: Chunk) -> bool:
    if not isinstance(chunk, list):
        return len(chunk) > 0
    return len(chunk) > 25 * HEAD_ROWS and set(map(type, chunk)) == {str}


def _has_mark(cell: object) -> bool:
    return isinstance(cell, str) and (POINT in cell or COMMA in cell)


def number_spellings(cell: Any) -> list[dict[str, float]]:
    """The readings of each number in a cell that has a point or a comma."""
    return [readings(end) for end in dict.fromkeys(ends(cell) or ())] if _has_mark(cell) else []


def implied_mark(cell: object) -> str | None:
    """The only decimal mark that suits the cell: a point for 1.5, but none for 1.234."""
    return next((next(iter(found)) for found in number_spellings(cell) if len(found) == 1), None)
