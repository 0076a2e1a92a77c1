"""Which row names the columns, among titles, export details and data."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

from slopewise.errors import DataError
from slopewise.reading.grid import Grid, Row, filled_width
from slopewise.reading.notation import is_blank, is_missing, is_value

POSITION = re.compile(r"@(\d+)")
_FIRST_YEAR = 1800


def cell_text(cell: object) -> str:
    """A cell as its user sees it: a spreadsheet's 2020.0 is 2020."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).strip()


def folded(name: str) -> str:
    """A name without differences of letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def names_in(row: Row) -> list[str]:
    """The row read as column names. A leading "# ", as NumPy writes, is not part of them."""
    names = [cell_text(cell) for cell in row]
    if names and names[0].startswith("# ") and not names[0].startswith("# of "):
        names[0] = names[0][2:].strip()
    return names


def holds_data(row: Row) -> bool:
    """Whether the row has two values, as a row of data must."""
    return len(list(itertools.islice(filter(is_value, row), 2))) == 2


def row_with_names(rows: Sequence[Row], names: Sequence[str]) -> int | None:
    """The place of the first row that has all `names`, or None."""
    wanted = {folded(name) for name in names}
    for place, row in enumerate(rows):
        if wanted <= {folded(name) for name in (*names_in(row), *map(cell_text, row[:1]))}:
            return place
        if holds_data(row) and all(map(is_value, names)):
            break  # names such as 2019 and 2020 must not match a row of data
    return None


def find_header(grid: Grid, names: Sequence[str]) -> int | None:
    """The place of the header, or None if the data begin without one."""
    rows = grid.head
    if names and (place := row_with_names(rows, names)) is not None:
        if all(name.isdigit() and int(name) <= len(rows[place]) for name in names):
            raise _undecided(grid, place, "; @1 and @2 choose columns by position")
        return place

    first_data = next((place for place, row in enumerate(rows) if holds_data(row)), None)
    above = [place for place, row in enumerate(rows[:first_data]) if filled_width(row)]
    worded = [place for place in above if sum(map(_is_word, rows[place])) >= 2]
    if first_data is None:
        return next(iter(worded or above), None)
    if worded:
        return _last_header(rows, worded)
    for place in above:
        row = rows[place]
        if any(map(_is_word, row)) and (sum(not is_blank(c) for c in row) > 1 or is_blank(row[0])):
            raise _undecided(grid, place)
    if _counts_columns(rows[first_data], rows[first_data + 1 :]):
        raise _undecided(grid, first_data)
    return None


def _last_header(rows: Sequence[Row], worded: list[int]) -> int:
    """The last of the rows with words, unless it is bad data: "ND, ND", or "A1, 2, oops"."""
    header = worded[0]
    for previous, place in itertools.pairwise(worded):
        repeats = len({str(cell) for cell in rows[place] if _is_word(cell)}) == 1
        if not (repeats or (place == previous + 1 and any(map(is_value, rows[place])))):
            header = place
    return header


def _is_word(cell: object) -> bool:
    return not is_missing(cell) and not is_value(cell)


def _counts_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row is 0, 1, … or a run of years, and the cells below are of another sort."""
    labels = [cell_text(cell) for cell in row if is_value(cell)]
    if not all(label.isdecimal() for label in labels):
        return False
    first = int(labels[0])
    if [int(label) for label in labels] != list(range(first, first + len(labels))):
        return False
    following = [[cell_text(c) for c in each if is_value(c)] for each in below[:5]]
    if first >= _FIRST_YEAR:
        return not any(each[0].isdecimal() and len(each[0]) == 4 for each in following if each)
    return first == 0 and not any(each[0].isdecimal() for each in following if each)


def _undecided(grid: Grid, place: int, hint: str = "") -> DataError:
    shown = ", ".join(cell_text(cell) for cell in grid.head[place][:4])
    return DataError(
        f"{grid.label}, row {place + 1} ({shown}) could be the header or data; "
        f"say --header {place + 1} or --header none{hint}"
    )
