"""The parts that the two reports share."""

from collections.abc import Sequence

import pandas as pd

from slopewise.reading.dataset import Dataset
from slopewise.reporting.markup import counted, literal
from slopewise.reporting.page import Page
from slopewise.reporting.user_data.results import Record, flattened, remarks


def show_title(page: Page, data: Dataset) -> None:
    """The page's heading, and how the file was read."""
    x, y = literal(data.x.name), literal(data.y.name)
    page.text(f"# {y} on {x}")
    page.text(
        f"{counted(len(data.rows), 'point')} from {literal(data.source)}, with *x* = {x} and "
        f"*y* = {y}. {' '.join(map(literal, data.notes))}"
    )


def show_results(
    page: Page, records: Sequence[Record], rows: list[list[str]], stem: str, caption: str
) -> None:
    """The table of `rows` and the methods' notes. The CSV file holds the records themselves."""
    header, *body = rows
    for row in body:
        row[1:5] = [cell.replace("-", "−").replace("inf", "∞") for cell in row[1:5]]
    flat = pd.DataFrame(flattened(records))
    page.table(pd.DataFrame(body, columns=header), stem, caption, data=flat)
    if notes := remarks(records):
        page.text("\n".join(f"- {literal(note)}" for note in notes))
