"""Results to standard output, and figures to files."""

import argparse
import csv
import json
import math
import os
import shutil
import sys
import tempfile
import textwrap
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.text import csv_text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from slopewise.reading.dataset import Dataset
    from slopewise.reporting.user_data.results import Record

# With no date in it, the same figure is the same file.
_METADATA = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


def print_results(
    data: "Dataset",
    records: Sequence["Record"],
    layout: Callable[[Sequence["Record"]], list[list[str]]],
    form: str,
) -> None:
    """Print a table with its notes, or else only the data, with the notes on standard error."""
    from slopewise.reporting.user_data.results import flattened, heading, remarks

    notes = [printable(note) for note in (*data.notes, *remarks(records))]
    if form == "table":
        width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 100
        wrapped = [textwrap.fill(note, width, subsequent_indent="  ") for note in notes]
        blocks = [printable(heading(data)), _aligned(layout(records)), "\n".join(wrapped)]
        print("\n\n".join(filter(None, blocks)))
        return
    if form == "json":
        print(json.dumps(_for_json(records), indent=2, allow_nan=False))
    else:
        flat = flattened(records)
        rows = [list(flat[0]), *([_for_csv(cell) for cell in each.values()] for each in flat)]
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
    for note in notes:
        print(note, file=sys.stderr)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _for_json(value: Any) -> Any:
    """JSON has no infinity. These spellings are read by Python's float and JavaScript's Number."""
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def _for_csv(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return csv_text(printable(value)) if isinstance(value, str) else value


def check_plot_path(args: argparse.Namespace) -> None:
    """Refuse a path for --plot that will not do, before any work is done."""
    if args.plot is None:
        return
    path = Path(args.plot)
    if path.suffix.lower() not in _METADATA:
        raise ValueError(f"--plot {args.plot}: the name must end in .png, .pdf or .svg")
    if not path.parent.is_dir():
        raise ValueError(f"--plot {args.plot}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise ValueError(f"--plot {args.plot}: that is not a file")
    if path.exists() and _is_input(path, args.file):
        raise ValueError(f"--plot {args.plot} would overwrite the data")


def _is_input(path: Path, file: str) -> bool:
    try:
        source = os.fstat(sys.stdin.fileno()) if file == "-" else Path(file).stat()
    except OSError:
        return False
    return os.path.samestat(path.stat(), source)


def save_figure(figure: "Figure", file: str) -> None:
    """Write the figure whole or not at all."""
    import matplotlib as mpl

    path, suffix = Path(file).resolve(), Path(file).suffix.lower()
    try:
        with (
            tempfile.TemporaryDirectory(prefix=".plot-", dir=path.parent) as folder,
            warnings.catch_warnings(record=True) as caught,
            mpl.rc_context({"svg.hashsalt": "slopewise"}),
        ):
            draft = Path(folder, f"figure{suffix}")
            figure.savefig(draft, metadata=_METADATA[suffix])
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, file) from error
    if any("Glyph" in str(warning.message) for warning in caught):
        print("The figure's fonts lack some characters of the column names.", file=sys.stderr)
