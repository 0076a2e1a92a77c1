"""Parquet files. Only the columns in use are read in full."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet, types

from slopewise.arrays import Bools, Ints
from slopewise.errors import DataError
from slopewise.reading.bulk import is_text
from slopewise.reading.grid import Chunk, Grid

_SAMPLE_ROWS = 200


class ParquetGrid(Grid):
    """A table with names of its own, and no stray rows."""

    def __init__(self, content: bytes, label: str) -> None:
        try:
            self._file = parquet.ParquetFile(pa.BufferReader(content))
            first = next(self._file.iter_batches(_SAMPLE_ROWS), None)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{label} cannot be read as parquet: {error}") from None
        columns = [] if first is None else [_as_list(column) for column in first.columns]
        super().__init__(list(zip(*columns, strict=True)), label)
        # pandas stores an unnamed index under a name of its own making.
        names = self._file.schema_arrow.names
        self.names = ["" if name.startswith("__index_level_") else name for name in names]

    def __len__(self) -> int:
        return self._file.metadata.num_rows

    def blank(self, places: Ints) -> Bools:
        return np.zeros(len(places), bool)

    def column(self, index: int, start: int, stop: int) -> list[Chunk]:
        cells = self._file.reader.read_column(index)[start:stop].combine_chunks()
        if types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        cells = _in_microseconds(cells)
        in_bulk = (types.is_floating, types.is_integer, types.is_timestamp, types.is_date)
        if len(cells) > _SAMPLE_ROWS and (
            is_text(cells) or any(test(cells.type) for test in in_bulk)
        ):
            return [cells]
        return [_as_list(cells)]


def _in_microseconds(cells: Any) -> Any:
    """Python's dates go no finer. A time zone becomes UTC."""
    return cells.cast(pa.timestamp("us"), safe=False) if types.is_timestamp(cells.type) else cells


def _as_list(cells: Any) -> list[Any]:
    return [
        f"[{cell['left']}, {cell['right']}]"  # an interval from pandas
        if isinstance(cell, dict) and cell.keys() == {"left", "right"}
        else cell
        for cell in _in_microseconds(cells).to_pylist()
    ]
