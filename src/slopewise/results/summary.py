"""A result as a title, a small table and remarks, for a terminal and for a notebook."""

import html
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slopewise.arrays import PerSample
from slopewise.text import aligned, printable


class Summary(NamedTuple):
    """Plain text throughout. The first row is the table's head."""

    title: str
    rows: Sequence[Sequence[str]]
    remarks: Sequence[str]

    def text(self) -> str:
        """For a terminal."""
        table = [f"  {line}" for line in aligned(self.rows)]
        remarks = (textwrap.fill(printable(remark), 88) for remark in self.remarks)
        return "\n".join([printable(self.title), *table, *remarks])

    def html(self) -> str:
        """For a notebook. The classes keep its maths renderer away from column names."""
        head, *body = self.rows
        table = "".join(
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in [("th", head), *(("td", row) for row in body)]
        )
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.title)}</b></p>'
            f"<table>{table}</table>{remarks}</div>"
        )


def value_text(value: PerSample, digits: int = 6) -> str:
    """A result's number, or the first and last of a batch's."""
    if np.ndim(value):
        return np.array2string(value.ravel(), 200, 4, threshold=6)
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)
