"""Columns of dates or durations."""

import datetime
import itertools
import re
from typing import Any

import numpy as np

from slopewise.reading.cells import BadCell, Cells
from slopewise.reading.notation import is_date_like

_DAYS = (
    *(f"%Y{gap}%m{gap}%d" for gap in "-/."),
    *(f"{order}{gap}%Y" for gap in "/-." for order in (f"%d{gap}%m", f"%m{gap}%d")),
    *(
        form.replace("%b", month)
        for form in ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y")
        for month in ("%b", "%B")
    ),
    "%Y-%m",
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


def holds_times(cells: Cells, date_format: str | None) -> bool:
    """Whether the column's first value is a date or a duration."""
    for _, cell in itertools.islice(cells.present(), 1):
        if isinstance(cell, str):
            return is_date_like(cell) or bool(
                date_format and _parsed(cell, _with_times(date_format))
            )
        return isinstance(cell, datetime.date | datetime.timedelta)
    return False


def read_times(cells: Cells, date_format: str | None) -> np.ndarray:
    """The column as datetime64 in UTC, or as timedelta64, with NaT for a missing value."""
    first = next(cells.present())[1]
    if isinstance(first, datetime.timedelta):
        return cells.convert(_duration, 1)[:, 0].astype("timedelta64[us]")
    formats = _with_times(date_format) if date_format else _formats(cells)
    zoned: set[bool] = set()

    def since_epoch(cell: Any) -> float:
        moment = cell
        if isinstance(cell, str):
            moment = _parsed(cell, formats) or _iso(cell)
        elif type(cell) is datetime.date:
            moment = datetime.datetime.combine(cell, datetime.time())
        if not isinstance(moment, datetime.datetime):
            example = formats[0] if formats else "%d/%m/%y"
            raise BadCell(
                f"is not a date of the form {example}"
                if formats
                else f"is not a date in a known form; describe it, as in --date-format {example}"
            )
        zoned.add(moment.tzinfo is not None)
        if len(zoned) > 1:
            raise BadCell("and the dates above it do not all have a time zone")
        epoch = _EPOCH.replace(tzinfo=datetime.UTC) if moment.tzinfo else _EPOCH
        return (moment - epoch) / _MICROSECOND

    # The shortcut takes no time zones, and would hide a mixture.
    start = _iso(first) if isinstance(first, str) else first
    plain = not date_format and start is not None and getattr(start, "tzinfo", None) is None
    shortcut = (lambda bulk, array: bulk.microseconds(array)) if plain else None
    return cells.convert(since_epoch, 1, shortcut)[:, 0].astype("datetime64[us]")


def _duration(cell: Any) -> float:
    if not isinstance(cell, datetime.timedelta):
        raise BadCell("is not a duration, as the cells above it are")
    return cell / _MICROSECOND


def _formats(cells: Cells) -> list[str]:
    """The formats of the column's dates, apart from ISO 8601. They share one order of fields."""
    days: list[str] = []
    doubtful = None
    for index, cell in cells.present():
        if not isinstance(cell, str) or _iso(cell):
            if not days and index > 1000:
                break
            continue
        fitting = {d: moment for d in days or _DAYS if (moment := _parsed(cell, _with_times(d)))}
        if not fitting:
            return _with_times(days[0]) if days else []  # the conversion names this cell
        days = list(fitting)
        if len(days) == 1:
            return _with_times(days[0])
        if doubtful is None and len(set(fitting.values())) > 1:
            doubtful = index
    if doubtful is not None:
        choices = " or ".join(f"--date-format {day}" for day in days)
        raise cells.error(doubtful, f"could have the day or the month first; say {choices}")
    return _with_times(days[0]) if days else []


def _with_times(day: str) -> list[str]:
    """The format with each way to add a time, unless it has one."""
    return [day] if re.search("%[HIMSfp]", day) else [day + time for time in _TIMES]


def _parsed(text: str, formats: list[str]) -> datetime.datetime | None:
    for form in formats:
        try:
            return datetime.datetime.strptime(text.strip(), form)
        except ValueError:
            continue
    return None


def _iso(text: str) -> datetime.datetime | None:
    try:
        return datetime.datetime.fromisoformat(text.strip()) if "-" in text else None
    except ValueError:
        return None
