"""A grid as named columns, of which those in use are drawn out in one pass."""

import itertools
import operator
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.arrays import Ints
from slopewise.errors import DataError
from slopewise.reading.cells import Cells
from slopewise.reading.grid import BLOCK_ROWS, Grid, Options, Row, filled_width
from slopewise.reading.header import bare, find_header, holds_data
from slopewise.reading.notation import cell_text, folded, is_missing
from slopewise.text import did_you_mean, row_list

POSITION = re.compile(r"@(\d+)")
_SUMMARY = re.compile(
    r"(grand |sub-?)?totals?|summe|gesamt|sum|mean|average|avg|median|std\.? ?dev\.?|count"
)
_SUMMARY_ROWS = 6


class Table:
    """The rows of a grid from `start` up to `stop`, under their names."""

    def __init__(self, grid: Grid, options: Options) -> None:
        self.grid, self.label, self.options = grid, grid.label, options
        self.names, below = grid.names or [], 0
        if grid.column is None:
            self.names, below = find_header(grid, options.names, options.header)
        first, last = options.rows or (1, None)
        self.stop: int | None = last
        self.start = max(below, first - 1)
        # Unless the user chose the rows, the last ones of a sheet or a text may sum up the others.
        self.may_end_with_summary = grid.column is None and not options.rows
        rows = grid.head[self.start : self.stop] or grid.head[below:]
        self.sample = [row for row in rows if filled_width(row)]
        if not self.names:
            self.names = [""] * max(map(filled_width, self.sample), default=0)
            self._refuse_one_column_with_commas()

    def first_cells(self, index: int) -> list[str]:
        """The first cells of a column that are not missing."""
        cells = (row[index] for row in self.sample if index < len(row))
        return [cell_text(cell) for cell in cells if not is_missing(cell)]

    def has(self, name: str) -> bool:
        """Whether a column has this name."""
        return folded(name) in map(folded, self.names)

    def find(self, name: str) -> int:
        """The position of the column with this name, or of "@3", the third."""
        for spell in (str.strip, folded, bare):
            found = [i for i, each in enumerate(self.names) if each and spell(each) == spell(name)]
            if len(found) > 1:
                choices = " or ".join(f"@{index + 1}" for index in found)
                raise DataError(f"{self.label} has {len(found)} columns {name!r}; choose {choices}")
            if found:
                return found[0]
        if (position := POSITION.fullmatch(name)) and 1 <= int(position[1]) <= len(self.names):
            return int(position[1]) - 1
        hint = did_you_mean(name, self.names)
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            hint = f"for a position, write @{name}"
        hint = "" if hint.startswith("choose") else f" ({hint})"
        raise DataError(f"no column {name!r}{hint}: {self._listing()}")

    def choose(self, wanted: Sequence[str | None], reserved: Collection[int] = ()) -> list[int]:
        """The positions of columns. Those not named are the rest, if the file has just enough."""
        chosen = [None if name is None else self.find(name) for name in wanted]
        needed, rest = chosen.count(None), list[int]()
        if needed:
            rest = [index for index in self._columns if index not in (*chosen, *reserved)]
        if len(rest) > needed:
            rest = [index for index in rest if not self._holds_labels(index)]
        if len(rest) != needed:
            if len(self._columns) < 2:
                hint = "; --delimiter says what separates them" if self.grid.delimiter else ""
                raise DataError(f"{self.label} has one column, and a line needs two{hint}")
            raise DataError(f"choose columns with --x and --y: {self._listing()}")
        return [rest.pop(0) if index is None else index for index in chosen]

    def load(self, indices: Sequence[int]) -> dict[int, Cells]:
        """These columns, still as the file spells them, without blank rows and comments."""
        if self.grid.column is None:
            columns, rows = self._from_rows(indices)
        else:
            columns = [self.grid.column(index)[self.start : self.stop] for index in indices]
            rows = self.start + 1 + np.arange(len(columns[0]))
        if not len(rows):
            raise DataError(f"{self.label} has no rows of data")
        names = {index: self.names[index] or f"column {index + 1}" for index in indices}
        return {
            index: Cells(cells, names[index], rows, self.grid, self.options)
            for index, cells in zip(indices, columns, strict=True)
        }

    def summary_error(self, number: int, reason: str) -> DataError:
        """The error for a row that seems to sum up the others."""
        first = self.start + 1
        return DataError(
            f"{self.label}, row {number} {reason}, so it looks like a summary; leave it out with "
            f"--rows {first}-{number - 1}, or keep it with --rows {first}-"
        )

    def _from_rows(self, indices: Sequence[int]) -> tuple[list[Any], Ints]:
        picks, width = [operator.itemgetter(index) for index in indices], len(self.names)
        columns: list[Any] = [[] for _ in indices]
        blank, short, last = list[int](), list[int](), deque[Row](maxlen=_SUMMARY_ROWS)
        number, source = self.start, itertools.islice(self.grid.rows(), self.start, self.stop)
        while block := list(itertools.islice(source, BLOCK_ROWS)):
            first, number = number + 1, number + len(block)
            if set(map(len, block)) != {width} or not all(map(picks[0], block)):
                block = list(self._full_rows(enumerate(block, first), indices[0], blank, short))
            for column, pick in zip(columns, picks, strict=True):
                column += map(pick, block)
            last += block[-_SUMMARY_ROWS:]
        rows = np.delete(np.arange(1, number + 1), np.array(blank, int) - 1)[self.start :]
        if self.may_end_with_summary:
            self._refuse_summary(last, rows[len(rows) - len(last) :].tolist())
        comments = [(p, row) for p, row in self.grid.comments.items() if holds_data(row)]
        left_out = [p + 1 for p, row in comments if self.start <= p or len(row) == width]
        if left_out:
            self.grid.notes.append(f"Commented out, and not read: {row_list(left_out)}.")
        if short:
            self.grid.notes.append(
                f"Fewer cells than columns in {row_list(short)}: the last are taken as missing."
            )
        return columns, rows

    def _full_rows(
        self, rows: Iterable[tuple[int, Row]], key: int, blank: list[int], short: list[int]
    ) -> Iterator[Row]:
        """The rows at full width, but for blank ones. Lists the numbers of those and short ones."""
        width, delimiter = len(self.names), self.grid.delimiter
        for number, row in rows:
            if len(row) >= width and row[key] and not any(row[width:]):
                yield row
            elif not (filled := filled_width(row)):
                blank.append(number)
            # Where spaces separate the cells, nothing shows which one is absent.
            elif delimiter and (filled > width or (filled < width and delimiter == " ")):
                raise DataError(
                    f"{self.label}, row {number} has {filled} cells for {width} columns; every "
                    f"column needs a name and a cell, and a cell that holds {delimiter!r} needs "
                    "quotation marks"
                )
            else:
                short += [number] * (len(row) < filled_width(self.names))
                yield [*row, *[""] * (width - len(row))]

    def _refuse_summary(self, last: Collection[Row], numbers: list[int]) -> None:
        """A row of totals would pass for a point, and a very influential one."""
        labels = [{folded(cell).rstrip(":") for cell in row} for row in last]
        everywhere = set.intersection(*labels) if len(labels) > 1 else set()
        for number, row_labels in zip(numbers, labels, strict=True):
            for label in sorted(filter(_SUMMARY.fullmatch, row_labels - everywhere)):
                raise self.summary_error(number, f"is labelled {label!r}")

    def _refuse_one_column_with_commas(self) -> None:
        if (
            self.grid.delimiter == ","
            and self.may_end_with_summary
            and any(map(filled_width, self.grid.head[: self.start][-1:]))
            and len(self.names) == 2
            and all(row[-1].isdecimal() for row in self.sample)
        ):
            raise DataError(
                f"{self.label} looks like one column with decimal commas, and a line needs two; "
                f"if row {self.start} is a title above two columns, say --rows {self.start + 1}-"
            )

    @cached_property
    def _columns(self) -> list[int]:
        """The positions that have a name or a cell."""
        return [i for i, name in enumerate(self.names) if name or self.first_cells(i)]

    def _holds_labels(self, index: int) -> bool:
        """Whether a column has no digit, or holds row labels as R and pandas write them."""
        in_place = index == self._columns[0] or self.grid.names is not None
        unnamed = in_place and not self.names[index] and any(self.names)
        return unnamed or not re.search(r"\d", "".join(self.first_cells(index)))

    def _listing(self) -> str:
        shown = [repr(self.names[i]) if self.names[i] else f"@{i + 1}" for i in self._columns]
        more = f" and {len(shown) - 20} more" if len(shown) > 20 else ""
        return f"{self.label} has {', '.join(shown[:20])}{more}"
