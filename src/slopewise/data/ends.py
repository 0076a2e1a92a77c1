"""Users' x and y, precise or interval, to their lower and upper ends."""

import re
import sys

import numpy as np

from slopewise.arrays import Column, Floats
from slopewise.data.columns import as_floats, column_name
from slopewise.data.interval import Interval
from slopewise.errors import DataError


def variable_name(column: Column, default: str) -> str:
    """A column's name, or the words with which the names of both ends begin."""
    if not isinstance(column, Interval):
        return column_name(column, default)
    lower, upper = (column_name(end, "") for end in column)
    if lower == upper or not (lower and upper):
        return lower or upper or default
    return common_stem(lower, upper) or f"{lower} to {upper}"


def common_stem(lower: str, upper: str) -> str:
    """The words with which two names both begin, as "income" for income_min and income_max."""
    stem = re.fullmatch(r"(.+)[-_. ].*\n\1[-_. ].*", f"{lower}\n{upper}")
    return stem[1] if stem else ""


def as_ends(column: Column, name: str) -> tuple[Floats, Floats, str]:
    """Lower ends, upper ends and the kind of value. A precise column is both ends."""
    interval = column if isinstance(column, Interval) else _from_pandas(column)
    if interval is None:
        values, kind = as_floats(column, name)
        return values, values, kind
    lower, kind = as_floats(interval.lower, f"the lower end of {name}")
    upper, upper_kind = as_floats(interval.upper, f"the upper end of {name}")
    if kind != upper_kind and np.isfinite(lower).any() and np.isfinite(upper).any():
        raise DataError(f"{name} has {kind}s as lower ends and {upper_kind}s as upper ends")
    try:
        if lower.ndim and upper.ndim and lower.shape[-1] != upper.shape[-1]:
            raise ValueError
        lower, upper = np.broadcast_arrays(lower, upper)
    except ValueError:
        raise DataError(
            f"the ends of {name} differ in length or shape: {lower.shape} and {upper.shape}"
        ) from None
    reversed_ends = np.argwhere(np.atleast_1d(lower > upper))
    if len(reversed_ends) and lower.ndim:
        *sample, row = first = tuple(reversed_ends[0].tolist())
        place = f"row {row + 1}" + (f" of sample {sample}" if sample else "")
        others = f", and in {len(reversed_ends) - 1} more" * (len(reversed_ends) > 1)
        raise DataError(
            f"{name} has its lower end above its upper end in {place} "
            f"({lower[first]:.15g} > {upper[first]:.15g}){others}"
        )
    return lower, upper, kind if np.isfinite(lower).any() else upper_kind


def _from_pandas(column: Column) -> Interval | None:
    """The ends of a column of pandas intervals, open or closed; None for any other column."""
    pandas = sys.modules.get("pandas")
    if pandas is None or (isinstance(column, np.ndarray) and column.dtype != object):
        return None
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, pandas.CategoricalDtype):
        cells = pandas.Categorical(column)
        brackets = _from_pandas(cells.categories)
        if brackets is None:
            return None
        lower, upper = (pandas.array(end).take(cells.codes, allow_fill=True) for end in brackets)
        return Interval(lower, upper)
    if isinstance(dtype, pandas.IntervalDtype):
        intervals = pandas.arrays.IntervalArray(column)
        return Interval(intervals.left, intervals.right)
    loose = isinstance(column, list) or (dtype == np.dtype(object) and np.ndim(column))
    if loose and pandas.Interval in set(map(type, column)):
        return Interval(
            *([getattr(cell, side, cell) for cell in column] for side in ("left", "right"))
        )
    return None
