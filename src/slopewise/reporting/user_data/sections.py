"""The parts that the reports on users' data share."""

from collections.abc import Iterable

import pandas as pd

from slopewise.analysis.findings import TextTable, flattened
from slopewise.data.container import Data
from slopewise.reporting.markup import literal
from slopewise.reporting.page import Page
from slopewise.text import counted, listed, typeset


def show_title(page: Page, data: Data, joint: str = "on") -> None:
    """The page's heading, and how the file was read."""
    x, y = literal(data.x_name), literal(data.y_name)
    source = f" from {literal(data.origin.source)}" if data.origin and data.origin.source else ""
    model = f" The model: {literal(listed(data.adjustments))}." * bool(data.adjustments)
    page.text(f"# {y} {joint} {x}")
    page.text(
        f"{counted(data.n[0], 'point')}{source}, with *x* = {x} and *y* = {y}.{model} "
        + " ".join(map(literal, data.notes))
    )


def show_table(page: Page, table: TextTable) -> None:
    """A table as the terminal shows it, typeset. The CSV file holds its records."""
    header, *body = table.rows
    cells = [[*row[: table.labels], *map(_typeset_cell, row[table.labels :])] for row in body]
    flat = pd.DataFrame(flattened(table.records))
    page.table(pd.DataFrame(cells, columns=header), table.name, literal(table.caption), data=flat)


def show_remarks(page: Page, remarks: Iterable[str]) -> None:
    """A list of sentences."""
    if text := "\n".join(f"- {literal(remark)}" for remark in remarks):
        page.text(text)


def _typeset_cell(cell: str | None) -> str:
    if cell in (None, "-"):
        return "–"
    is_number = str(cell).lstrip("[<-")[:1].isdigit() or str(cell).startswith("[")
    return typeset(str(cell)) if is_number else str(cell)
