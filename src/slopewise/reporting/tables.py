"""One table as HTML, LaTeX and CSV."""

import html
import itertools
import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from slopewise.reporting.latex import markdown_to_latex, text_to_latex
from slopewise.reporting.markup import Cell, Flagged, Markdown, number
from slopewise.reporting.web import inline_html
from slopewise.text import csv_text, printable

Text = str | Cell
Format = str | Callable[[Any], Text]
Formats = Mapping[Any, Format]

_NUMERIC = re.compile(r"([-−+–†∞%°±×<>\d.,e()\[\] ]|to)*")
_LONG_TEXT = 40  # characters beyond which a column wraps
_MANY_COLUMNS = 7
_ROWS_ON_A_PAGE = 40


class Table:
    """The cells of a frame as text, ready to be set. The index is left out.

    Two levels of column labels give spanning headers. With `grouped`, a run of equal values in the
    first column is labelled once.
    """

    def __init__(self, frame: pd.DataFrame, formats: Formats, grouped: bool = False) -> None:
        labels: list[Any] = list(frame.columns)
        two_levels = frame.columns.nlevels == 2
        self.headers = [_text(label[1] if two_levels else label) for label in labels]
        spans = itertools.groupby(_text(label[0]) for label in labels) if two_levels else ()
        self.spans = [(label, len(list(run))) for label, run in spans]
        columns = [
            [_text(value, formats.get(label)) for value in values]
            for label, values in frame.items()
        ]
        self.kinds = [_kind(column) for column in columns]
        self.rows = [list(row) for row in zip(*columns, strict=True)]
        self.group_starts = set()
        for index in range(len(self.rows) - 1 if grouped else 0, 0, -1):
            if self.rows[index][0] == self.rows[index - 1][0]:
                self.rows[index][0] = ""
            else:
                self.group_starts.add(index)

    def to_html(self) -> str:
        spans = "".join(
            f'<th colspan="{width}" class="{"span" if label else ""}">{_html(label)}</th>'
            for label, width in self.spans
        )
        head = (
            f"<tr>{spans}</tr>" if spans else ""
        ) + f"<tr>{self._cells('th', self.headers)}</tr>"
        body = "\n".join(
            ('<tr class="group">' if index in self.group_starts else "<tr>")
            + f"{self._cells('td', row)}</tr>"
            for index, row in enumerate(self.rows)
        )
        style = ' class="dense"' if len(self.headers) >= _MANY_COLUMNS else ""
        return f"<table{style}><thead>{head}</thead>\n<tbody>\n{body}\n</tbody></table>"

    def to_latex(self, caption: str, label: str) -> str:
        """A float, or a longtable if it needs more than a page, to be used with \\input."""
        alignment = {"number": "r", "short": "l", "long": r"p{0.45\linewidth}"}
        columns = "".join(alignment[kind] for kind in self.kinds)
        title = f"\\caption{{{markdown_to_latex(caption)}}}\\label{{tab:{label}}}"
        head = [r"\toprule", *self._latex_spans(), _latex_row(self.headers), r"\midrule"]
        body = [
            ("\\addlinespace\n" if index in self.group_starts else "") + _latex_row(row)
            for index, row in enumerate(self.rows)
        ]
        if len(self.rows) > _ROWS_ON_A_PAGE:
            lines = [
                r"% Needs \usepackage{booktabs,longtable}",
                f"{{\\footnotesize\\begin{{longtable}}{{{columns}}}",
                *[title + r"\\", *head, r"\endfirsthead", *head, r"\endhead"],
                *body,
                r"\bottomrule\end{longtable}}",
            ]
        else:
            lines = [
                r"% Needs \usepackage{booktabs,graphicx}",
                r"\begin{table}[htbp]\centering\small",
                title + r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                f"\\begin{{tabular}}{{{columns}}}",
                *head,
                *body,
                r"\bottomrule\end{tabular}}",
                r"\end{table}",
            ]
        return "\n".join(lines) + "\n"

    def _cells(self, tag: str, row: list[Text]) -> str:
        return "".join(
            f'<{tag} class="{kind}{" flagged" * isinstance(cell, Flagged)}">{_html(cell)}</{tag}>'
            for cell, kind in zip(row, self.kinds, strict=True)
        )

    def _latex_spans(self) -> Iterator[str]:
        if self.spans:
            cells = [f"\\multicolumn{{{n}}}{{c}}{{{_latex(label)}}}" for label, n in self.spans]
            yield " & ".join(cells) + r" \\"
        first = 1
        for label, width in self.spans:
            if label:
                yield f"\\cmidrule(lr){{{first}-{first + width - 1}}}"
            first += width


def to_csv(frame: pd.DataFrame) -> str:
    """The frame at full precision, with no cell that a spreadsheet would run as a formula."""
    safe = frame.copy()
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            cells = [csv_text(str(cell)) if isinstance(cell, Text) else cell for cell in column]
            safe.isetitem(position, pd.array(cells, dtype=object))
    header = [
        csv_text(
            " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        )
        for label in frame.columns
    ]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def _text(value: Any, spec: Format | None = None) -> Text:
    if callable(spec):
        return spec(value)
    if isinstance(value, Text):
        return value
    if value is None or value is pd.NA:
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, numbers.Real):
        return number(value, spec or ("," if isinstance(value, numbers.Integral) else ".4g"))  # type: ignore[arg-type]
    return str(value)


def _kind(column: list[Text]) -> str:
    if all(_NUMERIC.fullmatch(str(cell)) for cell in column):
        return "number"
    lengths = (len(str(cell)) for cell in column if not isinstance(cell, Markdown))
    return "long" if max(lengths, default=0) > _LONG_TEXT else "short"


def _html(cell: Text) -> str:
    if isinstance(cell, Markdown):
        return inline_html(cell.text)
    return html.escape(printable(str(cell)))


def _latex(cell: Text) -> str:
    if isinstance(cell, Markdown):
        return markdown_to_latex(cell.text)
    text = text_to_latex(str(cell))
    return f"\\textbf{{{text}}}" if isinstance(cell, Flagged) else text


def _latex_row(row: list[Text]) -> str:
    return " & ".join(map(_latex, row)) + r" \\"
