"""Spreadsheets, by way of calamine."""

import io
from collections.abc import Sequence

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from slopewise.errors import DataError
from slopewise.reading.grid import Grid
from slopewise.reading.header import folded, holds_data, row_with_names


def read_workbook(content: bytes, label: str, names: Sequence[str], sheet: str | None) -> Grid:
    """The named sheet, or else the only visible one that has data and the columns in `names`."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            titles = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        else:
            titles = [each.name for each in sheets if folded(each.name) == folded(sheet)]
        grids = {title: _grid(book, title, label) for title in titles}
    except CalamineError as error:
        raise DataError(f"{label} cannot be read as a spreadsheet: {error}") from None
    if not grids:
        listed = ", ".join(repr(each.name) for each in sheets)
        wanted = "visible sheet" if sheet is None else f"sheet {sheet!r}"
        raise DataError(f"{label} has no {wanted}; choose with --sheet from {listed}")

    named = [t for t in titles if names and row_with_names(grids[t].head, names) is not None]
    filled = [title for title in named or titles if any(map(holds_data, grids[title].head))]
    if len(filled) > 1:
        listed = ", ".join(map(repr, filled))
        raise DataError(f"{label} has several sheets with data; choose with --sheet from {listed}")
    title = (filled or named or titles)[0]
    if len(sheets) > 1:
        grids[title].label = f"{label}, sheet {title!r}"
    return grids[title]


def _grid(book: CalamineWorkbook, title: str, label: str) -> Grid:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # #DIV/0! and its kin become the text that an export to CSV would hold.
    return Grid([tuple(c.value if type(c) is CellError else c for c in row) for row in rows], label)
