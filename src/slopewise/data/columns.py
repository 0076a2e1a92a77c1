"""Users' columns to float arrays, with NaN for a missing value."""

import datetime
import math
import numbers
import sys
from decimal import Decimal
from typing import Any

import numpy as np

from slopewise.arrays import Column, Floats
from slopewise.errors import DataError

# What a column was before it became floats. Both kinds of time are counted in days.
NUMBER, DATE, DURATION = "number", "date", "duration"

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")


def as_floats(column: Column, name: str) -> tuple[Floats, str]:
    """The column as float64, and its kind. Dates become days since 1970-01-01 (UTC).

    The result may share memory with the column. Errors count rows from 1.
    """
    if isinstance(column, np.ndarray) and hasattr(column, "mask"):
        hidden, cells = np.ma.getmaskarray(column), np.ma.getdata(column)
        if cells.dtype == object:
            cells = np.where(hidden, np.nan, cells)
        values, kind = as_floats(cells, name)
        return np.where(hidden, np.nan, values), kind
    if hasattr(column, "columns") and np.ndim(column) == 2:
        raise DataError(
            f"{name} is a table, not one column: further regressors go in controls=, repeated "
            "measurements in Replicates, and a batch of samples in an array"
        )
    try:
        raw = np.asarray(column)
    except ValueError:
        raise DataError(f"{name} has rows of different lengths") from None
    match raw.dtype.kind:
        case "f" | "i" | "u" | "b":
            return raw.astype(np.float64, copy=False), NUMBER
        case "M":
            return (raw - _EPOCH) / _DAY, DATE
        case "m":
            return raw / _DAY, DURATION
    return _from_objects(np.asarray(column, dtype=object), name)


def of_kind(values: Floats, kind: str) -> np.ndarray:
    """The inverse of `as_floats`: days become dates or durations again."""
    if kind == NUMBER:
        return values
    return np.rint(values * 86_400e6).astype(
        "datetime64[us]" if kind == DATE else "timedelta64[us]"
    )


def as_codes(column: Column) -> tuple[Floats, list[Any]]:
    """Labels as places in the list of their distinct values, which is sorted; NaN if missing."""
    categorical: Any = getattr(column, "cat", column)
    if hasattr(categorical, "codes"):  # pandas keeps an order
        codes = np.asarray(categorical.codes)
        return np.where(codes < 0, np.nan, codes), list(categorical.categories)
    cells = np.asarray(column, dtype=None if hasattr(column, "dtype") else object)
    codes = np.full(cells.shape, np.nan)
    if cells.dtype != object:
        known = (cells == cells) & ~np.ma.getmask(column)
        distinct, codes[known] = np.unique(cells[known], return_inverse=True)
        return codes, distinct.tolist()
    markers = set(map(id, _missing_markers()))
    labels = [cell for cell in set(cells.flat) if id(cell) not in markers and cell == cell]
    labels.sort(key=lambda cell: (0, cell) if isinstance(cell, numbers.Real) else (1, str(cell)))
    places = {label: place for place, label in enumerate(labels)}
    return np.reshape([places.get(cell, np.nan) for cell in cells.flat], cells.shape) + 0.0, labels


def new_x(x_new: Column, fitted_kind: str) -> Floats:
    """Places at which to evaluate a result. Plain numbers suit any kind of x."""
    at, kind = as_floats(x_new, "x_new")
    if kind not in (NUMBER, fitted_kind):
        raise DataError(f"x_new holds {kind}s, but x held {fitted_kind}s")
    return at


def column_name(column: Column, default: str) -> str:
    """The name that a pandas or polars column carries."""
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else default


def laid_out(name: str, values: Floats, shape: tuple[int, ...], copy: bool) -> Floats:
    """A column with a row for each sample. Only x and y decide how many those are."""
    if values.shape != shape:
        if values.ndim and values.shape[-1] != shape[-1]:
            raise DataError(
                f"x and {name} differ in length: {shape[-1]} and {values.shape[-1]} values"
            )
        try:
            values = np.broadcast_to(values, shape)
        except ValueError:
            raise DataError(
                f"{name} has shape {values.shape}, but x and y have {shape}: it takes one value "
                "for each row (for unequal errors below and above, such as their mean)"
            ) from None
    own = copy or not values.flags.writeable  # numba would compile anew for read-only arrays
    return np.array(values, order="C", copy=own or None).reshape(math.prod(shape[:-1]), shape[-1])


def _missing_markers() -> tuple[Any, ...]:
    pandas = sys.modules.get("pandas")
    return (None, np.ma.masked, *((pandas.NA, pandas.NaT) if pandas else ()))


def _from_objects(cells: np.ndarray, name: str) -> tuple[Floats, str]:
    values = np.full(cells.shape, np.nan)
    kinds = set()
    missing = _missing_markers()
    for index, cell in np.ndenumerate(cells):
        if any(cell is marker for marker in missing):
            continue
        if hasattr(cell, "start_time"):  # a period of pandas
            cell = cell.start_time
        if isinstance(cell, datetime.datetime) and cell.tzinfo:
            cell = cell.astimezone(datetime.UTC).replace(tzinfo=None)
        if isinstance(cell, datetime.date | np.datetime64):
            values[index], kind = (np.datetime64(cell) - _EPOCH) / _DAY, DATE
        elif isinstance(cell, datetime.timedelta | np.timedelta64):
            values[index], kind = np.timedelta64(cell) / _DAY, DURATION
        elif isinstance(cell, numbers.Real | Decimal | np.bool_):
            values[index], kind = float(cell), NUMBER
        else:
            place = f" in row {index[-1] + 1}" if index else ""
            raise DataError(f"{name} holds {cell!r}{place}, which is not a number")
        if not np.isnan(values[index]):
            kinds.add(kind)
    if len(kinds) > 1:
        raise DataError(f"{name} mixes {' and '.join(kind + 's' for kind in sorted(kinds))}")
    return values, kinds.pop() if kinds else NUMBER
