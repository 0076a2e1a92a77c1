"""Long columns by way of pyarrow, where the text is so regular that it reads as csv would.

Arrays leave by their buffers, because pyarrow's converters import pandas.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from slopewise.arrays import Floats, Ints
from slopewise.reading.grid import SUMMARY_ROWS
from slopewise.reading.notation import COMMA, POINT, USUAL_GAPS

_CELLS_AT_ONCE = 4096
_GAP = f"^(?:{'|'.join(map(re.escape, USUAL_GAPS))})$"


class TextColumn(Sequence[str]):
    """A list of cells that makes Python strings only of those that are looked at."""

    def __init__(self, cells: Any) -> None:
        self._cells = cells

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, place: Any) -> Any:
        found = self._cells[place]
        return found.to_pylist() if isinstance(place, slice) else found.as_py()

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _CELLS_AT_ONCE):
            yield from self[start : start + _CELLS_AT_ONCE]

    def with_marks(self) -> "TextColumn":
        """The cells that have a point or a comma."""
        found = (pc.match_substring(self._cells, mark) for mark in (POINT, COMMA))
        return TextColumn(self._cells.filter(pc.or_(*found)))

    def numbers(self, mark: str) -> Floats | None:
        """The values, if every cell is a gap or a plain number with this decimal mark."""
        cells = self._cells
        if pc.any(pc.ends_with(cells, ")")).as_py():  # Arrow would take "nan(1)" for a number.
            return None
        if mark == COMMA:
            if pc.any(pc.match_substring(cells, POINT)).as_py():
                return None
            cells = pc.replace_substring(cells, COMMA, POINT)
        with contextlib.suppress(pa.ArrowInvalid):
            return as_numbers(cells)
        with contextlib.suppress(pa.ArrowInvalid):
            return as_numbers(pc.replace_substring_regex(cells, _GAP, "nan"))
        return None


def as_numbers(column: Any) -> Floats:
    """An Arrow column as floats, with NaN for null. `ArrowInvalid` if one would not be exact."""
    floats = column.cast(pa.float64()).combine_chunks()
    values = np.frombuffer(floats.buffers()[1], float, len(floats), 8 * floats.offset)
    if not floats.null_count:
        return values
    return np.where(np.from_dlpack(floats.is_null().cast(pa.uint8())), np.nan, values)


def regular_columns(
    text: memoryview, encoding: str, delimiter: str, width: int, indices: Sequence[int]
) -> tuple[list[TextColumn], Ints, bytes] | None:
    """These columns, the places of the lines that are not blank, and the last few of those.

    None unless each line is one row of `width` cells.
    """
    names = list(map(str, range(width)))
    wanted = {names[index]: pa.string() for index in indices}
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            csv.ReadOptions(use_threads=False, column_names=names, encoding=encoding),
            csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=wanted, include_columns=list(wanted)),
        )
    except ValueError:
        return None
    edges = np.r_[0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1, len(text)]
    edges = edges[:-1] if edges[-2] == len(text) else edges
    if table.num_rows != len(edges) - 1:
        return None
    columns = {name: pc.ascii_trim_whitespace(table[name]) for name in wanted}
    filled: Any = np.any([as_numbers(pc.binary_length(each)) for each in columns.values()], axis=0)
    blank = re.compile(rb'[\s"%s]*' % re.escape(delimiter.encode()))
    for place in np.flatnonzero(~filled).tolist():
        filled[place] = not blank.fullmatch(text, edges[place], edges[place + 1])
    places = np.flatnonzero(filled)
    if not len(places):
        return None
    if len(places) < len(filled):
        kept = pa.Array.from_buffers(pa.int64(), len(places), [None, pa.py_buffer(places)])
        columns = {name: each.take(kept) for name, each in columns.items()}
    last = b"".join(text[edges[place] : edges[place + 1]] for place in places[-SUMMARY_ROWS:])
    return [TextColumn(columns[names[index]]) for index in indices], places, last
