"""Records as tables for people: a header row, then a row of text for each method."""

import math
from collections.abc import Sequence

from slopewise.reporting.user_data.results import Record, digits_for

_COEFFICIENTS = ("slope", "intercept")


def fit_table(records: Sequence[Record]) -> list[list[str]]:
    """Each method's line, its intervals and its assumption."""
    interval = f"{100 * records[0]['level']:g}% interval"
    rows = [["method", "slope", interval, "intercept", interval, "assumes"]]
    specs = {name: digits_for(records, name) for name in _COEFFICIENTS}
    for record in records:
        cells = []
        for name, spec in specs.items():
            cells += [_number(record[name], spec), _range(record, name, spec)]
        if record["identified"] is False:
            cells[0] += "*"
        rows.append([record["method"], *cells, record["assumption"]])
    return rows


def bounds_table(records: Sequence[Record]) -> list[list[str]]:
    """Each method's bounds, their confidence intervals, and what kind of bounds they are."""
    interval = f"{100 * records[0]['level']:g}% interval"
    rows = [["method", "slope", interval, "intercept", interval, "bounds are"]]
    specs = {name: digits_for(records, name) for name in _COEFFICIENTS}
    for record in records:
        cells = [_range(record, name + part, specs[name]) for name in specs for part in ("", "_ci")]
        rows.append([record["method"], *cells, _kind(record)])
    return rows


def _kind(record: Record) -> str:
    if record["kind"] == "inner":
        return "inner (from a search)"
    if record["slope"] == (-math.inf, math.inf):
        return "infinite"
    if record["sharp"]:
        return "sharp"
    gap = record["gap"]
    return f"outer (gap {100 * gap:.2g}%)" if gap and gap < 0.995 else record["kind"] or "-"


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value + 0.0, spec)  # adding zero clears a negative zero


def _range(record: Record, stem: str, spec: str) -> str:
    lower, upper = record[f"{stem}_lower"], record[f"{stem}_upper"]
    return "-" if lower is None else f"[{_number(lower, spec)}, {_number(upper, spec)}]"
