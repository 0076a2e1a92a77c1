"""A file as named columns."""

import difflib
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from slopewise.arrays import Ints
from slopewise.errors import DataError
from slopewise.reading.cells import Cells, implied_mark
from slopewise.reading.delimited import read_delimited
from slopewise.reading.grid import HEAD_ROWS, Grid, filled_width
from slopewise.reading.header import POSITION, cell_text, find_header, folded, names_in
from slopewise.reading.notation import is_missing, is_value
from slopewise.reading.options import FileOptions

STANDARD_INPUT = "-"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SUMMARY = re.compile(
    r"(grand |sub-?)?totals?|summe|gesamt|sum|mean|average|avg|median|std\.? ?dev\.?|count"
)
_SUMMARY_ROWS = 6


def open_table(file: str, wanted: Sequence[str], options: FileOptions) -> "Table":
    """Read a file, or standard input for "-". Its first bytes tell the format, not its name."""
    names = [name for name in wanted if not POSITION.fullmatch(name)]
    if file == STANDARD_INPUT:
        content, label = sys.stdin.buffer.read(), "standard input"
    else:
        content, label = Path(file).read_bytes(), Path(file).name
    if content.startswith(_WORKBOOK_SIGNATURES):
        from slopewise.reading.workbook import read_workbook

        return Table(read_workbook(content, label, names, options.sheet), names, options)
    if options.sheet is not None:
        raise DataError(f"{label} is not a spreadsheet, so --sheet does not apply")
    if content.startswith(b"PAR1\x15"):
        from slopewise.reading.parquet import ParquetGrid

        return Table(ParquetGrid(content, label), names, options)
    return Table(read_delimited(content, label, names, options), names, options)


class Table:
    """The rows of a grid from `start` up to `stop`, under their names. `notes` are for the user."""

    def __init__(self, grid: Grid, wanted: Sequence[str], options: FileOptions) -> None:
        self.grid, self.label, self.options = grid, grid.label, options
        self.notes: list[str] = []
        self.names, self.start, self.stop = grid.names or [], 0, len(grid)
        if grid.names is None:
            self._find_names(wanted)
        if options.rows:
            self.start = max(self.start, options.rows[0] - 1)
            self.stop = int(min(self.stop, options.rows[1]))
        self._sample = [row for row in grid.head[self.start : self.stop] if filled_width(row)]
        if self.start >= self.stop or (not self._sample and self.stop <= len(grid.head)):
            raise DataError(f"{self.label} has no rows of data")
        if not self.names:
            self.names = [""] * max(map(filled_width, self._sample), default=0)
        if grid.names is None and not options.rows:
            self._refuse_summary_rows()
        if grid.delimiter:
            self._check_row_lengths(grid.delimiter)

    def title(self, index: int) -> str:
        """A column's name, or its position if it has none."""
        return self.names[index] or f"column {index + 1}"

    def choose(self, wanted: Sequence[str | None], reserved: Sequence[int] = ()) -> list[int]:
        """The positions of columns. Those not named are the rest, if the file has just enough."""
        chosen = [None if name is None else self.find(name) for name in wanted]
        rest = [index for index in self._columns if index not in (*chosen, *reserved)]
        if len(rest) > chosen.count(None):
            rest = [index for index in rest if not self._holds_labels(index)]
        if None in chosen and len(rest) != chosen.count(None):
            if len(self._columns) < 2:
                hint = "; --delimiter says what separates them" if self.grid.delimiter else ""
                raise DataError(f"{self.label} has one column, and a line needs two{hint}")
            raise DataError(f"choose columns with --x and --y: {self._listing()}")
        return [rest.pop(0) if index is None else index for index in chosen]

    def has(self, name: str) -> bool:
        """Whether a column has this name."""
        return folded(name) in map(folded, self.names)

    def find(self, name: str) -> int:
        """The position of the column with this name, or of "@3", the third."""
        for spell in (str.strip, folded, lambda text: folded(text).removeprefix("# ")):
            found = [i for i, each in enumerate(self.names) if each and spell(each) == spell(name)]
            if len(found) > 1:
                choices = " or ".join(f"@{index + 1}" for index in found)
                raise DataError(f"{self.label} has {len(found)} columns {name!r}; choose {choices}")
            if found:
                return found[0]
        if (position := POSITION.fullmatch(name)) and 1 <= int(position[1]) <= len(self.names):
            return int(position[1]) - 1
        known = {folded(each): each for each in self.names}
        close = difflib.get_close_matches(folded(name), known, n=1)
        hint = f" (did you mean {known[close[0]]!r}?)" if close else ""
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            hint = f" (for a position, write @{name})"
        raise DataError(f"no column {name!r}{hint}: {self._listing()}")

    def cells(self, index: int) -> Cells:
        """One column, still as the file spells it."""
        chunks = self.grid.column(index, self.start, self.stop)
        return Cells(chunks, self.title(index), self.label, self.start + 1)

    def marks_in_use(self) -> set[str]:
        """The decimal marks that the first rows show beyond doubt, in any column."""
        return {mark for row in self._sample[:200] for cell in row if (mark := implied_mark(cell))}

    @cached_property
    def _columns(self) -> list[int]:
        """The positions that have a name or a cell."""
        return [i for i, name in enumerate(self.names) if name or any(self._first_cells(i))]

    def _first_cells(self, index: int) -> list[str]:
        return [cell_text(row[index]) for row in self._sample if index < len(row)]

    def _holds_labels(self, index: int) -> bool:
        """Whether a column is words without a digit, or row labels as R and pandas write them."""
        in_place = index == self._columns[0] or self.grid.names is not None
        if in_place and not self.names[index] and any(self.names):
            return True
        cells = [cell for cell in self._first_cells(index) if not is_missing(cell)]
        return bool(cells) and not re.search(r"\d", "".join(cells))

    def _find_names(self, wanted: Sequence[str]) -> None:
        grid, given = self.grid, self.options.header
        if len(grid) <= HEAD_ROWS and not any(map(filled_width, grid.head)):
            raise DataError(f"{self.label} is empty")
        header = find_header(grid, wanted) if given is None else given - 1 if given else None
        if header is None:
            if given is None:
                self._skip_titles()
            return
        if header >= len(grid):
            raise DataError(f"{self.label} has no row {header + 1}")
        self.names, self.start = names_in(grid.row(header)), header + 1
        if grid.delimiter == " " and self.names[:1] == ["#"]:
            del self.names[0]
        if given is None and any(map(filled_width, grid.head[:header])):
            self.notes.append(f"Row {header + 1} is the header; the rows above it are not read.")

    def _skip_titles(self) -> None:
        head = self.grid.head
        self.start = next((p for p, row in enumerate(head) if any(map(is_value, row))), len(head))
        self.notes.append(f"There is no header: the data begin in row {self.start + 1}.")
        rows = [row for row in head[self.start :] if row]
        if (
            self.grid.delimiter == ","
            and not self.options.rows
            and any(map(filled_width, head[: self.start][-1:]))
            and all(len(row) <= 2 and row[-1].isdecimal() for row in rows)
            and any(len(row) == 2 for row in rows)
        ):
            raise DataError(
                f"{self.label} looks like one column with decimal commas, and a line needs two; "
                f"if row {self.start} is a title above two columns, say --rows {self.start + 1}-"
            )

    def _refuse_summary_rows(self) -> None:
        """A row of totals would pass for a point, and a very influential one."""
        near = np.arange(max(self.start, self.stop - 10 * _SUMMARY_ROWS), self.stop)
        last = near[~self.grid.blank(near)][-_SUMMARY_ROWS:].tolist()
        labels = [{folded(cell_text(c)).rstrip(":") for c in self.grid.row(p)} for p in last]
        everywhere = set.intersection(*labels) if len(labels) > 1 else set()
        for place, row_labels in zip(last, labels, strict=True):
            for label in sorted(filter(_SUMMARY.fullmatch, row_labels - everywhere)):
                raise self.summary_error(place + 1, f"is labelled {label!r}")

    def summary_error(self, number: int, reason: str) -> DataError:
        """The error for a row that seems to sum up the others."""
        first = self.start + 1
        return DataError(
            f"{self.label}, row {number} {reason}, so it looks like a summary; leave it out with "
            f"--rows {first}-{number - 1}, or keep it with --rows {first}-"
        )

    def _check_row_lengths(self, delimiter: str) -> None:
        width = len(self.names)
        short, long = self.grid.ragged(width, self.start, self.stop)
        named = filled_width(self.names) or width
        if named < width:
            short = self.grid.ragged(named, self.start, self.stop)[0]
        # Where spaces separate the cells, nothing shows which one is absent.
        for place in np.union1d(long, short) if delimiter == " " else long:
            raise DataError(
                f"{self.label}, row {place + 1} has {filled_width(self.grid.row(place))} cells for "
                f"{width} columns; every column needs a name and a cell, and a cell that holds "
                f"{delimiter!r} needs quotation marks"
            )
        if len(short):
            self.notes.append(
                f"Fewer cells than columns in {row_list(short + 1)}: the last are taken as missing."
            )

    def _listing(self) -> str:
        shown = [repr(self.names[i]) if self.names[i] else f"@{i + 1}" for i in self._columns]
        more = f" and {len(shown) - 20} more" if len(shown) > 20 else ""
        return f"{self.label} has {', '.join(shown[:20])}{more}"


def row_list(numbers: Ints, most: int = 10) -> str:
    """Row numbers in words: "row 4", or "rows 4, 9 and 12"."""
    parts = [str(number) for number in numbers[:most]]
    if len(numbers) > most:
        parts.append(f"{len(numbers) - most:,} more")
    return f"rows {', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else f"row {parts[0]}"
