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


def heading(data: Dataset) -> str:
    """Which data these are."""
    return f"{data.y.name} on {data.x.name} ({data.source}, n = {len(data.rows):,})"


def remarks(records: Sequence[Record]) -> list[str]:
    """The methods' notes and failures, each once, after the methods that it concerns."""
    methods: dict[str, list[str]] = {}
    for record in records:
        failure = [f"No answer: {record['error']}."] if record["error"] else []
        for note in (*failure, *record["notes"]):
            methods.setdefault(note, []).append(record["method"])
    starred = any(record.get("identified") is False for record in records)
    return ["* The data do not identify this slope: go by its interval."] * starred + [
        note if len(names) == len(records) > 1 else f"{', '.join(names)}: {note}"
        for note, names in methods.items()
    ]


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
