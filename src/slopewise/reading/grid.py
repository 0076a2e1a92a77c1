"""A file's cells by row and column, before any of them means anything."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from slopewise.arrays import Bools, Ints
from slopewise.reading.notation import is_blank

# The layout is judged from this many rows. Files that are no longer never load pyarrow.
HEAD_ROWS = 2000

Row: TypeAlias = Sequence[Any]
# A stretch of one column: a list, or a pyarrow array when it is long.
Chunk: TypeAlias = Any


class Grid:
    """Rows of any lengths. A row's place counts from 0, and its number, for users, from 1."""

    delimiter: str | None = None
    # The column names, in a format that keeps them apart from the rows.
    names: list[str] | None = None

    def __init__(self, rows: Sequence[Row], label: str) -> None:
        self.head = rows[:HEAD_ROWS]
        self.label = label
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, place: int) -> Row:
        """One whole row."""
        return self._rows[place]

    def blank(self, places: Ints) -> Bools:
        """Which of these rows hold nothing."""
        return np.array([not filled_width(self.row(place)) for place in places], bool)

    def column(self, index: int, start: int, stop: int) -> list[Chunk]:
        """The cells of one column in the rows from `start` up to `stop`."""
        return [[row[index] if index < len(row) else "" for row in self._rows[start:stop]]]

    def ragged(self, width: int, start: int, stop: int) -> tuple[Ints, Ints]:
        """The places of the rows that stop short of `width` cells, and of those that go beyond."""
        rows = self._rows[start:stop]
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        short = [i for i in np.flatnonzero(lengths < width).tolist() if filled_width(rows[i])]
        long = [
            i for i in np.flatnonzero(lengths > width).tolist() if filled_width(rows[i]) > width
        ]
        return start + np.array(short, np.int64), start + np.array(long, np.int64)


def filled_width(row: Row) -> int:
    """The number of cells up to the last that holds something."""
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if not is_blank(cell)), 0)
