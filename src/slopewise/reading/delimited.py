"""Text files. Python's csv module splits the rows, and pyarrow the bulk of a long, regular file."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from slopewise.arrays import Bools, Ints
from slopewise.errors import DataError
from slopewise.reading.grid import HEAD_ROWS, Chunk, Grid, Row
from slopewise.reading.header import holds_data, row_with_names
from slopewise.reading.options import FileOptions

# A comma or a space may be part of a number, so they come last.
_DELIMITERS = "\t;|, "
_SAMPLE_ROWS = 120
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)


def read_delimited(content: bytes, label: str, names: Sequence[str], options: FileOptions) -> Grid:
    """The cells of a text file. The column `names` in use help to find the delimiter."""
    content = _as_utf8(content, label, options.encoding)
    delimiter = options.delimiter
    if hint := _EXCEL_HINT.match(content):
        content, delimiter = content[hint.end() :], delimiter or hint[1].decode()
    delimiter = delimiter or _likely_delimiter(content, names)

    reader, rows, tail = _reader(content, delimiter), list[Row](), None
    try:
        rows.extend(itertools.islice(reader, HEAD_ROWS))
        if len(rows) == HEAD_ROWS:
            width = Counter(map(len, filter(None, rows[-_SAMPLE_ROWS:]))).most_common(1)
            tail = width and _regular_tail(content, delimiter, reader.line_num, width[0][0])
            # Tuples of strings escape the garbage collector, which would triple the time.
            rows.extend(() if tail else map(tuple, reader))
    except csv.Error:
        raise _open_quote(label, len(rows)) from None
    grid = _LongGrid(rows, tail, label) if tail else Grid(rows, label)
    grid.delimiter = delimiter
    if b'"' in content:
        _check_quotes(enumerate(rows) if reader.line_num > len(rows) else (), label, delimiter)
        if isinstance(grid, _LongGrid):
            _check_quotes(grid.rows_with_line_breaks(), label, delimiter)
    return grid


def _as_utf8(content: bytes, label: str, encoding: str) -> bytes:
    try:
        text = content.decode(encoding)
    except LookupError:
        raise DataError(f"unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{label}, line {line}: this is not {encoding} text, a workbook or parquet; if it is "
            "text, name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    return text.removeprefix("\ufeff").encode()


def _reader(content: bytes, delimiter: str) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _likely_delimiter(content: bytes, names: Sequence[str]) -> str:
    samples = {}
    for delimiter in _DELIMITERS:
        rows = samples[delimiter] = list[Row]()
        try:
            rows.extend(itertools.islice(_reader(content, delimiter), _SAMPLE_ROWS))
        except csv.Error:
            continue  # the rows so far still count
    splitting = [d for d, rows in samples.items() if any(len(row) > 1 for row in rows)] or [","]
    naming = [d for d in splitting if names and row_with_names(samples[d], names) is not None]
    data_rows = {d: sum(map(holds_data, samples[d])) for d in naming or splitting}
    return next(d for d, count in data_rows.items() if 2 * count >= max(data_rows.values()))


def _regular_tail(content: bytes, delimiter: str, skipped_lines: int, width: int) -> Any:
    """The remaining rows as a pyarrow table of text, if it would split them as csv does."""
    padded = [b"  ", b"\n ", b"\r "] if delimiter == " " else [b' "']
    if not delimiter.isascii() or any(padding in content for padding in padded):
        return None
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    names = [str(index) for index in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, skip_rows=skipped_lines),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=b'"' in content, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _check_quotes(rows: Iterable[tuple[int, Row]], label: str, delimiter: str) -> None:
    """A stray quote is valid CSV, but folds the rows after it into one cell."""
    for place, row in rows:
        for cell in row:
            if any(holds_data(line.split(delimiter)) for line in cell.splitlines()[1:]):
                raise _open_quote(label, place)


def _open_quote(label: str, place: int) -> DataError:
    return DataError(
        f'{label}, row {place + 1}: a quotation mark (") is not closed, and swallows the rows '
        "after it; close or delete it"
    )


class _LongGrid(Grid):
    """Rows as lists, followed by a pyarrow table."""

    def __init__(self, head: Sequence[Row], tail: Any, label: str) -> None:
        super().__init__(head, label)
        self._tail = tail

    def __len__(self) -> int:
        return HEAD_ROWS + len(self._tail)

    def row(self, place: int) -> Row:
        if place < HEAD_ROWS:
            return super().row(place)
        return [column[int(place) - HEAD_ROWS].as_py() for column in self._tail.columns]

    def blank(self, places: Ints) -> Bools:
        if len(places) < HEAD_ROWS:
            return super().blank(places)
        in_head = super().blank(places[places < HEAD_ROWS])
        filled = np.isin(places[len(in_head) :], self._matching(r"\S", self._tail.columns))
        return np.concatenate([in_head, ~filled])

    def column(self, index: int, start: int, stop: int) -> list[Chunk]:
        first, last = max(start - HEAD_ROWS, 0), max(stop - HEAD_ROWS, 0)
        if index >= self._tail.num_columns:
            return [*super().column(index, start, stop), [""] * (last - first)]
        return [*super().column(index, start, stop), self._tail[index][first:last].combine_chunks()]

    def ragged(self, width: int, start: int, stop: int) -> tuple[Ints, Ints]:
        short, long = super().ragged(width, start, stop)
        if self._tail.num_columns < width:
            short = np.append(short, self._matching(r"\S", self._tail.columns))
        long = np.append(long, self._matching(r"\S", self._tail.columns[width:]))
        return short[(start <= short) & (short < stop)], long[(start <= long) & (long < stop)]

    def rows_with_line_breaks(self) -> Iterable[tuple[int, Row]]:
        """Those of the table's rows, with their places."""
        return ((place, self.row(place)) for place in self._matching(r"[\r\n]", self._tail.columns))

    def _matching(self, pattern: str, columns: Sequence[Any]) -> Ints:
        from slopewise.reading.bulk import matches

        found = [matches(column.combine_chunks(), pattern) for column in columns]
        return HEAD_ROWS + np.flatnonzero(np.any(found, axis=0))
