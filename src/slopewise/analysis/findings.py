"""What the comparisons share: records for programs, and tables and remarks for people."""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from slopewise.data.container import Data
from slopewise.errors import DataError
from slopewise.progress import progress
from slopewise.text import aligned, percent, printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Record = Mapping[str, Any]
Answer = TypeVar("Answer")

# In a record, each of these maps a name to an estimate and its limits.
NESTED = ("coef", "at")
_FEWEST_DIGITS, _MOST_DIGITS = 4, 10


class TextTable(NamedTuple):
    """A header and rows of text. The first `labels` columns name things; `records` has the data."""

    name: str
    caption: str
    rows: list[list[str]]
    records: Sequence[Record]
    labels: int = 1


class Findings(ABC):
    """The answers of several methods about some data. Printing shows their tables."""

    data: Data

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """One for each method, all with the same keys. None marks what a method did not give."""

    @abstractmethod
    def tables(self) -> list[TextTable]:
        """The results for a reader, the main table first."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The figure that --plot draws."""

    def remarks(self) -> list[str]:
        """The methods' notes and failures, each once, after the methods that it concerns."""
        return remarks_on(self.records())

    def to_json(self) -> Any:
        """All the results, as lists and dictionaries."""
        return self.records()

    def to_frame(self) -> "pd.DataFrame":
        """A row for each record."""
        import pandas as pd

        return pd.DataFrame(flattened(self.records()))

    @property
    def heading(self) -> str:
        """Which data these are."""
        data = self.data
        source = [data.origin.source] if data.origin and data.origin.source else []
        about = ", ".join([*source, f"n = {data.n[0]:,}", *data.adjustments])
        return f"{data.y_name} on {data.x_name} ({about})"

    def text(self, width: int = 100) -> str:
        """The heading, the tables and the notes, for a terminal."""
        main, *others = self.tables()
        blocks = [printable(self.heading), "\n".join(aligned(main.rows))]
        for table in others:
            caption = textwrap.fill(printable(table.caption), width)
            blocks.append("\n".join([caption, *aligned(table.rows)]))
        notes = map(printable, (*self.data.notes, *self.remarks()))
        blocks.append("\n".join(textwrap.fill(n, width, subsequent_indent="  ") for n in notes))
        return "\n\n".join(filter(None, blocks))

    def __repr__(self) -> str:
        return self.text()

    def checked(self) -> Self:
        """These findings, unless no method has an answer, which raises `DataError`."""
        records = self.records()
        if all(record["error"] for record in records):
            whose = f"{records[0]['method']}: " if len(records) == 1 else ""
            notes = f". {' '.join(self.data.notes)}" if self.data.notes else ""
            raise DataError(f"{self.heading}: {whose}{records[0]['error']}{notes}")
        return self


def attempt_each(
    names: Sequence[str], attempt: Callable[[str], Answer]
) -> tuple[dict[str, Answer], dict[str, str]]:
    """The answers by name, and why the other names have none."""
    answers, failures = {}, {}
    with progress(len(names), "methods") as advance:
        for name in names:
            try:
                answers[name] = attempt(name)
            except DataError as error:
                failures[name] = str(error).removeprefix(f"{name}: ").rstrip(".")
            advance(1)
    return answers, failures


def data_fields(data: Data) -> dict[str, Any]:
    """The part of a record that describes the data."""
    counts = {"n": int(data.n[0]), "n_dropped": int(data.n_dropped[0])}
    return counts | {"x": data.x_name, "y": data.y_name}


def flattened(records: Sequence[Record]) -> list[dict[str, Any]]:
    """The records with one value in each field, as CSV needs. Lists of notes are joined."""
    left_out = {key for each in records for key in each if isinstance(each[key], dict | tuple)}
    rows = []
    for record in records:
        row = {k: " ".join(v) if isinstance(v, list) else v for k, v in record.items()}
        for kind in NESTED:
            for name, parts in record.get(kind, {}).items():
                row |= {f"{kind}[{name}]_{part}": value for part, value in parts.items()}
        rows.append({key: value for key, value in row.items() if key not in left_out})
    keys = dict.fromkeys(key for row in rows for key in row)
    return [keys | row for row in rows]


def remarks_on(records: Sequence[Record]) -> list[str]:
    """The notes and failures in `records`, each once, after the methods that it concerns."""
    answered = [record["notes"] for record in records if not record["error"]]
    common = [n for n in answered[0] if all(n in rest for rest in answered)] if answered[1:] else []
    whose: dict[str, list[str]] = {}
    for record in records:
        own = " ".join(note for note in record["notes"] if note not in common)
        if text := f"No answer: {record['error']}." if record["error"] else own:
            group = f" ({record['group']})" if "group" in record else ""
            whose.setdefault(text, []).append(record["method"] + group)
    starred = any(record.get("identified") is False for record in records)
    legend = ["* The data do not identify this slope: go by its interval."] if starred else []
    return [*legend, *(f"{', '.join(names)}: {text}" for text, names in whose.items()), *common]


def digits_for(ranges: Iterable[tuple[Any, Any]]) -> str:
    """A number format with enough digits to tell each lower limit from its upper."""
    digits = _FEWEST_DIGITS
    for lower, upper in ranges:
        if lower is not None and math.isfinite(upper - lower):
            size = max(abs(lower), abs(upper))
            if upper - lower > size * 10**-_MOST_DIGITS:
                digits = max(digits, math.ceil(math.log10(size / (upper - lower))) + 2)
            else:
                digits = max(digits, 6)
            if size < 1e7:  # spelt out, such a number is no longer than with an exponent
                digits = max(digits, len(f"{size:.0f}"))
    return f".{min(digits, _MOST_DIGITS)}g"


def ends(record: Record, stem: str = "") -> tuple[Any, Any]:
    """The fields STEM_lower and STEM_upper."""
    return record[f"{stem}_lower".lstrip("_")], record[f"{stem}_upper".lstrip("_")]


def number_text(value: float | None, spec: str = ".4g") -> str:
    """A table's cell, with a dash for no value."""
    if value is None or value != value:
        return "-"
    return format(value + 0.0, spec)  # adding zero clears a negative zero


def range_text(limits: tuple[Any, Any], spec: str = ".4g") -> str:
    """A table's cell for two limits."""
    lower, upper = (number_text(end, spec) for end in limits)
    return "-" if lower == "-" else f"[{lower}, {upper}]"


def p_text(p: float | None) -> str:
    """A p-value in a table."""
    return "<0.0001" if p is not None and p < 1e-4 else number_text(p, ".2g")


def interval_header(level: float) -> str:
    """Such as "95% interval"."""
    return f"{percent(level)} interval"
