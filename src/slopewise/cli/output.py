"""Results to standard output, and figures to files."""

import argparse
import csv
import json
import math
import os
import shutil
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.plotting.files import METADATA, save_figure
from slopewise.text import csv_text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from slopewise.analysis.findings import Findings


def show(findings: "Findings", args: argparse.Namespace) -> None:
    """Draw the figure if asked. Then print the tables, or only the data, with the notes apart."""
    from slopewise.analysis.findings import flattened

    if args.plot:
        _save(findings.plot(), args.plot)
    if args.format == "table":
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100
        print(findings.text(min(columns, 100)))
        return
    if args.format == "json":
        print(json.dumps(_for_json(findings.to_json()), indent=2, allow_nan=False))
    else:
        flat = flattened(findings.records())
        rows = [flat[0], *(each.values() for each in flat)]
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(_for_csv, row) for row in rows)
    for note in (*findings.data.notes, *findings.remarks()):
        print(printable(note), file=sys.stderr)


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
    if path.suffix.lower() not in METADATA:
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


def _save(figure: "Figure", file: str) -> None:
    try:
        with warnings.catch_warnings(record=True) as caught:
            save_figure(figure, Path(file))
    except OSError as error:
        raise OSError(error.errno, error.strerror, file) from error
    if any("Glyph" in str(warning.message) for warning in caught):
        print("The figure's fonts lack some characters of the column names.", file=sys.stderr)
