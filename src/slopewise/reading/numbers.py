"""Columns of numbers and of intervals, with the decimal mark settled for the whole column."""

import functools
import itertools
import re
from decimal import Decimal
from typing import Any

import numpy as np

from slopewise.arrays import Floats
from slopewise.progress import progress
from slopewise.reading import notation
from slopewise.reading.cells import Cells
from slopewise.reading.notation import COMMA, POINT, ends, implied_mark, is_value, number, readings

_BLOCK, _CELLS_FOR_EVIDENCE = 4096, 2000
_USUAL_GAPS = dict.fromkeys(("", "NA", "N/A", "-", ".", "null", "NULL", "#N/A"), "nan")
_PLAIN_RANGE = re.compile(r"^[\[(]?(N)(?: ?[-–] ?|[,;] )(N)[\])]?$".replace("N", r"-?[\d.]+"), re.M)
# Codes for a missing value: -99, 999, -9999, 99.99 and the like.
_NINES = re.compile(r"-9{2,}(\.9+)?|9{3,}(\.9+)?|99\.9+")


def read_ends(cells: Cells, intervals: bool = False) -> tuple[Floats, Floats]:
    """Each cell's lower and upper end, which are equal for a number and NaN for a missing value."""
    is_typed = isinstance(cells.cells, np.ndarray)
    values = cells.cells[:, None].copy() if is_typed else _parsed(cells, intervals)
    for word in cells.options.missing:
        values[(values == next(iter(readings(word).values()), None)).all(axis=1)] = np.nan
    lower, upper = np.ascontiguousarray(values[:, 0]), np.ascontiguousarray(values[:, -1])
    cells.refuse(lower > upper, "has its lower end above its upper")
    if "none" not in cells.options.missing:
        _refuse_missing_codes(cells, values)
    return lower, upper


def _parsed(cells: Cells, intervals: bool) -> Floats:
    mark, currencies = cells.options.decimal or _decimal_mark(cells), set[str]()

    @functools.lru_cache(100_000, typed=True)  # brackets repeat
    def parse(cell: Any) -> list[Any]:
        if cells.is_missing(cell):
            return [np.nan] * 2
        if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
            return [float(cell)] * 2
        if not (pair := isinstance(cell, str) and ends(cell)):
            examples = " or an interval such as [10, 20), 10–20, <5 or 100+"
            raise ValueError("is not a number" + examples * intervals)
        if pair[0] != pair[1] and not intervals:
            raise ValueError("is an interval, not a number; slopewise bounds takes intervals")
        currencies.update(notation.CURRENCY.findall(cell))
        if len(currencies) > 1:
            raise ValueError("is in another currency than a cell above it")
        if None in (found := [number(end, mark) for end in pair]):
            raise ValueError(f"is not a number with the column's decimal mark, {mark!r}")
        return found

    values = np.empty((len(cells.rows), 1 + intervals))
    with progress(len(values), "reading") as advance:
        for start in range(0, len(values), _BLOCK):
            block, part = cells.cells[start : start + _BLOCK], values[start : start + _BLOCK]
            try:
                part[:] = _plain(block, mark, intervals)
            except (TypeError, ValueError):
                found = list[Any]()
                try:
                    found.extend(map(parse, block))
                except (TypeError, ValueError) as error:
                    index = start + len(found)
                    problem = str(error) if isinstance(error, ValueError) else "is not a number"
                    raise cells.error(index, problem + _hint(cells, index)) from None
                part[:] = np.array(found)[:, : 1 + intervals]
            advance(len(block))
    return values


def _plain(block: list[str], mark: str, intervals: bool) -> Floats:
    """Cells such as -1.5e3, or else such as 10-20, with no step in Python for each. Or raises."""
    text = "\n".join(block)
    if "_" in text or (mark == COMMA and POINT in text):  # float would take them
        raise ValueError
    text = text.replace(mark, POINT)
    if intervals and _PLAIN_RANGE.match(text):
        both = itertools.chain.from_iterable(_PLAIN_RANGE.findall(text))
        return np.fromiter(map(float, both), float).reshape(len(block), 2)
    cells = text.split("\n") if mark == COMMA else block
    try:
        values = np.fromiter(map(float, cells), float)
    except ValueError:
        values = np.fromiter(map(float, map(_USUAL_GAPS.get, cells, cells)), float)
    return values.reshape(len(block), 1)


def _hint(cells: Cells, index: int) -> str:
    """What may be done about a word among numbers."""
    cell, row, head = cells.cells[index], cells.rows[index], cells.grid.head
    hint = f"; if it means no value, say --missing {str(cell).strip()[:40]!r}"
    if not isinstance(cell, str) or is_value(cell):
        hint = ""
    elif notation.NOT_DETECTED.fullmatch(cell.strip()):
        hint = "; write a value below a limit as <5, since leaving it out would bias the line"
    elif index >= len(cells.rows) - 3:
        hint += "; --rows can leave out a footer"
    elif row <= len(head) and not any(map(is_value, head[row - 1])):
        hint = f"; if that row names the columns, say --header {row}, or else see --rows"
    return hint + cells.grid.hint


def _refuse_missing_codes(cells: Cells, values: Floats) -> None:
    """Stop at a number such as -9999 that stands apart from the rest of its column."""
    finite = np.isfinite(values)
    for code in (values.min(initial=0, where=finite), values.max(initial=0, where=finite)):
        if not _NINES.fullmatch(spelt := f"{code:.12g}"):
            continue
        rest = np.array([v for v in np.unique(values[finite]) if not _NINES.fullmatch(f"{v:.12g}")])
        is_far = len(rest) > 1 and abs(rest - code).min() > 2 * np.ptp(rest)
        if is_far or (code < 0 and (rest >= 0).all()):
            options = f"--missing {spelt}, or --missing none if it is a number"
            problem = f"looks like a code for a missing value; say {options}"
            cells.refuse((values == code).all(axis=1), problem)


def _decimal_mark(cells: Cells) -> str:
    """The mark that the column shows or, where 1,234 is all it offers, that the file shows."""
    grid = cells.grid
    marked = (c for c in cells.cells if type(c) is str and (POINT in c or COMMA in c))
    doubtful = None
    for cell in itertools.islice(marked, _CELLS_FOR_EVIDENCE):
        if mark := implied_mark(cell):
            return mark
        for found in map(readings, () if doubtful else ends(cell) or ()):
            if found[POINT] != found[COMMA]:
                doubtful = cell, found
    if doubtful is None:
        return POINT
    cell, found = doubtful
    others = itertools.islice(itertools.chain(*grid.head), _CELLS_FOR_EVIDENCE)
    marks = set(filter(None, map(implied_mark, others)))
    has_point = abs(found[POINT]) < abs(found[COMMA])
    if has_point and (grid.delimiter == COMMA or (grid.delimiter != ";" and COMMA not in marks)):
        return POINT
    if len(marks) == 1:
        return marks.pop()
    if grid.delimiter == ";" and not has_point and not marks:  # which is why it has semicolons
        grid.notes.append(f"In column {cells.name!r}, {cell.strip()} has a decimal comma.")
        return COMMA
    raise cells.error(
        cells.cells.index(cell),
        f"could be {found[POINT]:g} or {found[COMMA]:g}; "
        "say --decimal point for the first, or --decimal comma for the second",
    )
