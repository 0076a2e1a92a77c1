"""What a notebook calls to show text, figures and tables, and to save them for a manuscript."""

import base64
import os
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from slopewise.plotting.files import save_figure
from slopewise.plotting.style import RED, use_style
from slopewise.reporting.tables import Formats, Table, to_csv
from slopewise.reporting.templates import NAME_VARIABLE, QUICK_NOTICE, STAGING_VARIABLE
from slopewise.reporting.web import inline_html, markdown_to_html, notice

_PIXELS_PER_INCH = 118  # on screen, where a figure of seven inches fills the column


class Page:
    """Numbers a report's figures and tables, shows them, and saves them under figures/ and tables/.

    With `quick`, the page, each figure and each table say that they come from a quick run.
    """

    def __init__(self, *, quick: bool = False) -> None:
        use_style()
        self._quick = quick
        self._name = os.environ.get(NAME_VARIABLE, "notebook")
        self._root = Path(os.environ.get(STAGING_VARIABLE, "."))
        self._figures = self._tables = 0
        if quick:
            self.notice(QUICK_NOTICE)

    def text(self, markdown: str) -> None:
        """Show Markdown. Pass users' text through `markup.literal`."""
        _show(markdown_to_html(markdown), markdown)

    def notice(self, markdown: str) -> None:
        """Show Markdown that the reader must not miss."""
        _show(notice(markdown), markdown)

    def figure(self, figure: Figure, stem: str, caption: str) -> None:
        """Show `figure` above its caption, and save it as PDF and PNG."""
        self._figures += 1
        if self._quick:
            figure.text(0.998, 0.002, "quick run", ha="right", va="bottom", size=7, color=RED)
        pdf, png = self._files("figures", stem, "pdf", "png")
        save_figure(figure, png)
        save_figure(figure, pdf)
        publish_display_data(
            {"image/png": base64.b64encode(png.read_bytes()).decode(), "text/plain": caption},
            {
                "image/png": {
                    "width": round(figure.get_figwidth() * _PIXELS_PER_INCH),
                    "alt": stem.replace("_", " "),
                }
            },
        )
        _show(self._caption(f"Figure {self._figures}", caption, pdf, png), caption)

    def table(
        self,
        frame: pd.DataFrame,
        stem: str,
        caption: str,
        *,
        formats: Formats | None = None,
        grouped: bool = False,
        max_rows: int = 200,
        data: pd.DataFrame | None = None,
    ) -> None:
        """Show `frame` under its caption, and save it as CSV and LaTeX.

        `formats` maps a column to a format spec or a function. The CSV has every row, at full
        precision, of `data` if given and else of `frame`.
        """
        self._tables += 1
        if self._quick:
            caption += " **Quick run.**"
        data = frame if data is None else data
        if len(data) > max_rows:
            caption += f" The first {max_rows:,} of {len(data):,} rows; the CSV file has all."
        table = Table(frame.head(max_rows), formats or {}, grouped)
        csv, tex = self._files("tables", stem, "csv", "tex")
        csv.write_text(to_csv(data), encoding="utf-8", newline="")
        tex.write_text(table.to_latex(caption, stem), encoding="utf-8")
        title = self._caption(f"Table {self._tables}", caption, csv, tex)
        _show(
            f'<div class="table">{title}<div class="scroll">{table.to_html()}</div></div>', caption
        )

    def _files(self, kind: str, stem: str, *suffixes: str) -> list[Path]:
        folder = self._root / kind / self._name
        folder.mkdir(parents=True, exist_ok=True)
        return [folder / f"{stem}.{suffix}" for suffix in suffixes]

    def _caption(self, title: str, caption: str, *files: Path) -> str:
        links = " · ".join(
            f'<a href="{quote(file.relative_to(self._root).as_posix())}">'
            f"{'LaTeX' if file.suffix == '.tex' else file.suffix[1:].upper()}</a>"
            for file in files
        )
        text = inline_html(f"**{title}.** {caption}")
        return f'<p class="caption">{text} <span class="files">{links}</span></p>'


def _show(markup: str, text: str) -> None:
    # The classes stop Jupyter from typesetting dollar signs in users' text.
    wrapped = f'<div class="mathjax_ignore tex2jax_ignore">{markup}</div>'
    publish_display_data({"text/html": wrapped, "text/plain": text})
