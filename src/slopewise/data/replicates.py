"""Repeated measurements, whose means are fitted and whose spread gives the error of those means."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slopewise.arrays import Column, Floats, Ints
from slopewise.data.columns import NUMBER, as_codes, as_floats, column_name
from slopewise.errors import DataError

# A table of items by replicates may hold at most this many cells for each measurement.
_MOST_PADDING = 1000


class Replicates:
    """Repeated measurements of each item, to pass in place of x or y.

    Every estimator fits the items' means. Those that use stated errors take them from the spread
    within items, pooled over all of them, and their intervals allow for that being an estimate.

    Parameters
    ----------
    table : table, mapping of columns, or array of shape (..., items, replicates)
        One row for each item. A missing replicate is NaN, and some items may have only one.
    cv : bool
        Pool a coefficient of variation, not a standard deviation: errors grow with the level.
    name : str, optional
        What the variable is called.

    Examples
    --------
    >>> readings = Replicates([[1.0, 3.0], [4.0, 6.0], [8.0, np.nan]])
    >>> readings.mean.tolist(), round(readings.sd, 3)
    ([2.0, 5.0, 8.0], 1.414)
    """

    def __init__(self, table: Any, *, cv: bool = False, name: str | None = None) -> None:
        if isinstance(table, Mapping) or hasattr(table, "columns"):
            labels = list(getattr(table, "columns", table))
            name = name or f"mean of {', '.join(map(str, labels))}"
            columns = [_numbers(table[label], str(label)) for label in labels]
            if len({column.shape for column in columns}) != 1:
                raise DataError("the columns of replicates must be of one length")
            table = np.stack(columns, axis=-1)
        self.values = np.array(_numbers(table, name or "the table of replicates"))
        if self.values.ndim < 2:
            raise DataError(
                "Replicates takes a table with a row for each item; for one column of values and "
                "one of items, use Replicates.from_long"
            )
        self.cv, self.name = cv, name
        self.items: list[Any] | None = None
        self.count = np.count_nonzero(~np.isnan(self.values), axis=-1)
        with np.errstate(invalid="ignore"):
            self.mean = np.nansum(self.values, axis=-1) / self.count
            deviations = np.nan_to_num(self.values - self.mean[..., None], posinf=0, neginf=0)
        self._squares = np.vecdot(deviations, deviations)
        if not np.any(self.freedom):
            raise DataError(f"no item of {name or 'the table'} has two replicates to compare")
        for *_, item in np.argwhere(self.mean <= 0)[:1] if cv else ():
            raise DataError(f"a CV needs positive means, which item {item + 1} does not have")

    @classmethod
    def from_long(
        cls, values: Column, items: Column, *, cv: bool = False, name: str | None = None
    ) -> "Replicates":
        """From one column of measurements and one that says which item each is of.

        Items come in the order of their first rows. One whose values are all missing keeps its
        place, so `values.where(method == "A")` and `values.where(method == "B")` line up.
        """
        name = name or column_name(values, "") or None
        measured = _numbers(values, name or "values")
        places, first_rows = _places(items, measured.shape)
        rows = np.flatnonzero(~np.isnan(measured) & (places >= 0))
        rows = rows[np.argsort(places[rows], kind="stable")]
        turns = np.arange(len(rows)) - np.searchsorted(places[rows], places[rows])
        shape = (len(first_rows), int(turns.max(initial=0)) + 1)
        if shape[0] * shape[1] > _MOST_PADDING * len(measured):
            raise DataError(f"one item has {shape[1]:,} measurements; is its label a missing code?")
        table = np.full(shape, np.nan)
        table[places[rows], turns] = measured[rows]
        replicates = cls(table, cv=cv, name=name)
        replicates.items = np.asarray(items, dtype=object)[first_rows].tolist()
        return replicates

    @staticmethod
    def per_item(column: Column, items: Column) -> np.ndarray:
        """One value for each item of `from_long`, from a column that repeats it on every row."""
        codes = as_codes(column)[0]
        places, rows = _places(items, codes.shape)
        known = np.flatnonzero(~np.isnan(codes) & (places >= 0))
        rows[places[known]] = known
        for row in known[codes[known] != codes[rows[places[known]]]][:1]:
            item = np.asarray(items, dtype=object)[row]
            raise DataError(f"{column_name(column, 'the column')} varies within item {item!r}")
        return np.asarray(column)[rows]

    def __repr__(self) -> str:
        return f"Replicates({self.values.shape[-2]} items, up to {self.count.max()} of each)"

    @property
    def freedom(self) -> Any:
        """The degrees of freedom of the pooled error."""
        return np.maximum(self.count - 1, 0).sum(axis=-1)

    @property
    def sd(self) -> Any:
        """The pooled standard deviation of one measurement."""
        return self._pooled_sd(self._squares)

    @property
    def relative_sd(self) -> Any:
        """The pooled coefficient of variation of one measurement, as a proportion."""
        with np.errstate(all="ignore"):
            return self._pooled_sd(self._squares / self.mean**2)

    def columns(self, axis: str) -> dict[str, Floats]:
        """What the container keeps beside the means, when these are "x" or "y"."""
        columns = {f"{axis}_count": self.count.astype(float), f"{axis}_squares": self._squares}
        if self.cv:
            columns |= {f"{axis}_squares": self._squares / self.mean**2, f"{axis}_level": self.mean}
        return columns | pooled_errors(columns)

    def _pooled_sd(self, squares: Floats) -> Any:
        sd = np.sqrt(pooled_variance(squares, self.count))
        return sd if np.ndim(sd) else float(sd)


def check_same_items(x: Any, y: Any) -> None:
    """Refuse replicates in long form whose items would be paired with other items."""
    if not (isinstance(x, Replicates) and isinstance(y, Replicates) and x.items and y.items):
        return
    for in_x, in_y in zip(x.items, y.items, strict=False):
        if in_x != in_y:
            raise DataError(
                f"x has item {in_x!r} where y has {in_y!r}; give both the same column of items"
            )


def pooled_variance(squares: Floats, count: Floats, weights: Floats | float = 1.0) -> Any:
    """That of one measurement, from the items' sums of squares and counts on the last axis."""
    with np.errstate(all="ignore"):
        return np.nansum(weights * squares, -1) / np.sum(weights * np.maximum(count - 1, 0), -1)


def pooled_errors(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """The error of each mean of replicates, as "sx" or "sy", from the rows in `columns` alone.

    "x_squares" holds the sums of squares within items, in units of "x_level" if that is there.
    """
    errors = {}
    for axis in "xy":
        if f"{axis}_count" in columns:
            count, weights = columns[f"{axis}_count"], columns.get("weights", 1.0)
            variance = pooled_variance(columns[f"{axis}_squares"], count, weights)
            sd = np.sqrt(variance[..., None] / np.maximum(count, 1))
            errors[f"s{axis}"] = sd * columns.get(f"{axis}_level", 1.0)
    return errors


def _numbers(column: Column, name: str) -> Floats:
    values, kind = as_floats(column, name)
    if kind != NUMBER:
        raise DataError(f"{name} holds {kind}s, but replicates must be numbers")
    return values


def _places(items: Column, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    """Each row's item, counted in order of appearance and −1 if missing, and their first rows."""
    codes = as_codes(items)[0]
    if codes.ndim != 1 or codes.shape != shape:
        raise DataError(f"the items and the values differ in shape: {codes.shape} and {shape}")
    labelled = np.flatnonzero(~np.isnan(codes))
    _, first, found = np.unique(codes[labelled], return_index=True, return_inverse=True)
    places = np.full(len(codes), -1)
    places[labelled] = np.argsort(np.argsort(first))[found]
    return places, labelled[np.sort(first)]
