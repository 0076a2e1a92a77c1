"""What fits and bounds have in common: records by method, and how they are worded."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from slopewise.errors import DataError
from slopewise.progress import progress
from slopewise.reading.dataset import Dataset

Record = Mapping[str, Any]
Answer = TypeVar("Answer")

_FEWEST_DIGITS, _MOST_DIGITS = 4, 10


def attempt_each(
    data: Dataset, methods: Sequence[str], attempt: Callable[[str], Answer]
) -> tuple[dict[str, Answer], dict[str, str]]:
    """The answers by method, and why the other methods have none. If none has, that is an error."""
    answers, failures = {}, {}
    with progress(len(methods), "methods") as advance:
        for method in methods:
            try:
                answers[method] = attempt(method)
            except DataError as error:
                failures[method] = str(error).removeprefix(f"{method}: ").rstrip(".")
            advance(1)
    if not answers:
        whose = f"{methods[0]}: " if len(methods) == 1 else ""
        notes = f". {' '.join(data.notes)}" if data.notes else ""
        raise DataError(f"{heading(data)}: {whose}{failures[methods[0]]}{notes}")
    return answers, failures


def data_fields(data: Dataset) -> dict[str, Any]:
    """The part of a record that describes the data."""
    return {"n": len(data.rows), "n_dropped": len(data.dropped), "x": data.x.name, "y": data.y.name}


def flattened(records: Sequence[Record]) -> list[dict[str, Any]]:
    """The records with one value in each field, as CSV needs: notes joined, the nested left out."""
    nested = {key for each in records for key in each if isinstance(each[key], dict | tuple)}
    return [
        {key: each[key] for key in each if key not in nested} | {"notes": " ".join(each["notes"])}
        for each in records
    ]


def heading(data: Dataset) -> str:
    """Which data these are."""
    return f"{data.y.name} on {data.x.name} ({data.source}, n = {len(data.rows):,})"


def remarks(records: Sequence[Record]) -> list[str]:
    """The methods' notes and failures, each once, after the methods that it concerns."""
    answered = [record["notes"] for record in records if not record["error"]]
    common = [note for note in answered[0] if all(note in notes for notes in answered[1:])]
    common = common if len(answered) > 1 else []
    methods: dict[str, list[str]] = {}
    for record in records:
        own = " ".join(note for note in record["notes"] if note not in common)
        if text := f"No answer: {record['error']}." if record["error"] else own:
            methods.setdefault(text, []).append(record["method"])
    starred = any(record.get("identified") is False for record in records)
    legend = ["* The data do not identify this slope: go by its interval."] if starred else []
    return [*legend, *(f"{', '.join(names)}: {text}" for text, names in methods.items()), *common]


def digits_for(records: Sequence[Record], coefficient: str) -> str:
    """A number format with enough digits to tell each lower limit from its upper."""
    digits = _FEWEST_DIGITS
    for record in records:
        lower, upper = record[f"{coefficient}_lower"], record[f"{coefficient}_upper"]
        if lower is not None and math.isfinite(upper - lower):
            size = max(abs(lower), abs(upper))
            if upper - lower > size * 10**-_MOST_DIGITS:
                digits = max(digits, math.ceil(math.log10(size / (upper - lower))) + 2)
            else:
                digits = max(digits, 6)
            if size < 1e7:  # spelt out, such a number is no longer than with an exponent
                digits = max(digits, len(f"{size:.0f}"))
    return f".{min(digits, _MOST_DIGITS)}g"
