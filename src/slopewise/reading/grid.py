"""A file's cells by row and column, before any of them means anything."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, TypeAlias

from slopewise.reading.notation import cell_text

# The layout is judged from the head. A block is freed before the garbage collector looks at it.
HEAD_ROWS, BLOCK_ROWS = 1000, 128

Row: TypeAlias = Sequence[Any]
# The keywords of `read`, and `names`: the columns by which to know the sheet and the header.
Options: TypeAlias = SimpleNamespace


@dataclass
class Grid:
    """A sheet or a text, which streams its `rows`; or else a frame, with `names` and `column`.

    A row's place counts from 0, and its number, for users, from 1. Comments are blank rows, whose
    cells are in `comments`. `notes` and `hint`, the end of a message on a cell, are for the user.
    """

    label: str
    head: list[Row]
    rows: Callable[[], Iterator[Row]] = lambda: iter(())
    delimiter: str | None = None
    comments: dict[int, Row] = field(default_factory=dict)
    names: list[str] | None = None
    column: Callable[[int], Any] | None = None
    notes: list[str] = field(default_factory=list)
    hint: str = ""


def filled_width(row: Row) -> int:
    """The number of cells up to the last that holds something."""
    return next((width for width in range(len(row), 0, -1) if cell_text(row[width - 1])), 0)
