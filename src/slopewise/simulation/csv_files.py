"""The CSV tables of a result folder, without pandas, which is slow for a job to import."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from slopewise.atomic import replacing
from slopewise.text import csv_text, from_csv_text


def write_csv(path: Path, lines: Iterable[Iterable[Any]], float_spec: str = "") -> None:
    """Write the header and the rows, whole or not at all. Text stays text, and NaN is empty."""

    def field(value: Any) -> Any:
        if isinstance(value, float):
            return "" if math.isnan(value) else format(value, float_spec)
        return csv_text(value) if isinstance(value, str) else value

    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(field, line) for line in lines)


def read_csv(path: Path) -> Iterator[dict[str, str]]:
    """The rows as text, by the names in the header."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield {name: from_csv_text(field) for name, field in row.items()}
