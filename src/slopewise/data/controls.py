"""Further regressors, which are exact: numbers, or categories that become indicator columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Column, Floats
from slopewise.data.columns import as_codes, as_floats, column_name
from slopewise.errors import DataError
from slopewise.text import did_you_mean

_MOST_LEVELS = 1000


class Term(NamedTuple):
    """One control. A categorical one has `levels`, and its values are places among them."""

    name: str
    values: Floats
    levels: list[Any] | None = None


@dataclass(frozen=True, eq=False)
class Controls:
    """The controls as given. `prepare` turns a new table into one with a column for each term."""

    terms: tuple[Term, ...]
    prepare: Callable[[Any], Any] | None = None

    def changed(self, change: Callable[[Floats], Floats]) -> "Controls":
        """These controls, with `change` applied to the values of each."""
        terms = [Term(name, change(values), levels) for name, values, levels in self.terms]
        return Controls(tuple(terms), self.prepare)

    def coding(self, complete: Bools | None, intercept: bool) -> "Coding":
        """Columns for the levels that occur in complete rows, but for a first one to compare with.

        Without an intercept, the first categorical control keeps all of its levels. Numbers alone
        need no `complete`.
        """
        columns: list[tuple[int, int | None]] = []
        names, skip, fitted = [], int(intercept), {}
        for place, term in enumerate(self.terms):
            if term.levels is None:
                columns.append((place, None))
                names.append(term.name)
                continue
            present = np.unique(term.values[complete]).astype(int).tolist()
            fitted[term.name] = {term.levels[code]: code for code in present}
            if len(present) > _MOST_LEVELS:
                raise DataError(
                    f"the control {term.name} has {len(present):,} categories, and at most "
                    f"{_MOST_LEVELS:,} are taken; if it holds numbers, convert it"
                )
            columns += [(place, code) for code in present[skip:]]
            names += [f"{term.name}[{'T.' * skip}{term.levels[code]}]" for code in present[skip:]]
            skip = 1
        return Coding(self, tuple(columns), tuple(names), fitted)


class Coding(NamedTuple):
    """The regressors that stand for the controls: each is a term, or one level of a term.

    `fitted` has the code of each level that occurs, for each categorical term.
    """

    controls: Controls
    columns: tuple[tuple[int, int | None], ...]
    names: tuple[str, ...]
    fitted: Mapping[str, Mapping[Any, int]]

    def matrix(self) -> Floats:
        """The regressors, of shape (samples, k, n)."""
        return self._expanded([term.values for term in self.controls.terms])

    def of_new(self, table: Any, shape: tuple[int, ...]) -> Floats:
        """The regressors, of shape (m, k), for new values of the controls at m places."""
        known = self.controls.terms
        table = self.controls.prepare(table) if self.controls.prepare else table
        given = _named_columns(table)
        if not _has_names(table) and len(given) == len(known):
            given = dict(zip((term.name for term in known), given.values(), strict=True))
        values = []
        for term in known:
            if term.name not in given:
                raise DataError(f"the new controls lack {term.name}")
            column = self._recoded(term, given[term.name])
            try:
                values.append(np.broadcast_to(column, shape or (1,)).reshape(1, -1))
            except ValueError:
                raise DataError(f"x_new and the new {term.name} differ in length") from None
        return self._expanded(values)[0].T

    def _recoded(self, term: Term, column: Column) -> Floats:
        if term.levels is None:
            return as_floats(column, term.name)[0]
        fitted = self.fitted[term.name]
        codes, levels = as_codes(column)
        for code in np.unique(codes[~np.isnan(codes)]):
            if (level := levels[int(code)]) not in fitted:
                hint = did_you_mean(level, map(str, fitted))
                raise DataError(f"no fitted row has {term.name} = {level!r}; {hint}")
        places = np.array([*(fitted.get(level, np.nan) for level in levels), np.nan])
        return places[np.nan_to_num(codes, nan=-1).astype(int)]

    def _expanded(self, values: list[Floats]) -> Floats:
        size, n = values[0].shape
        matrix = np.empty((size, len(self.columns), n))
        for column, (place, code) in enumerate(self.columns):
            term = values[place]
            matrix[:, column] = term if code is None else (term == code) + 0 * term
        return matrix


def as_controls(controls: Any) -> Controls:
    """A table, a mapping of columns, one column, or an array of shape (..., n, k)."""
    if isinstance(controls, Controls):
        return controls
    return Controls(tuple(_term(name, each) for name, each in _named_columns(controls).items()))


def repeated_variable(control: str, axis: str, name: str) -> DataError:
    """The error for a control that is made from x or y, and so cannot be held fixed."""
    if axis == "y":
        return DataError(f"the control {control} is made from y, {name}, so it cannot explain it")
    return DataError(
        f"the control {control} would give {name} more than one slope; for a slope in each group "
        "use by, and for a curve make another variable x"
    )


def _has_names(table: Any) -> bool:
    return isinstance(table, Mapping) or hasattr(table, "columns")


def _named_columns(table: Any) -> dict[str, Column]:
    if _has_names(table):
        names = list(getattr(table, "columns", table))
        if len(set(map(str, names))) < len(names):
            raise DataError("two of the controls have the same name")
        return {str(name): table[name] for name in names}
    if isinstance(table, str):
        raise DataError(f"controls takes the columns themselves, such as table[[{table!r}]]")
    if np.ndim(table) < 2:
        return {column_name(table, "control"): table}
    if isinstance(table, list | tuple) and len(table) < np.shape(table)[-1]:
        raise DataError("several controls go in a table or a mapping, such as {'age': age, ...}")
    array = np.asanyarray(table)
    return {f"control_{j + 1}": array[..., j] for j in range(array.shape[-1])}


def _term(name: str, column: Column) -> Term:
    if type(column) is np.ndarray and column.dtype == float:
        return Term(name, column)
    declared = str(getattr(column, "dtype", "")).lower().startswith(("categ", "enum"))
    if not declared and np.asarray(column).dtype.kind not in "OUST":
        return Term(name, as_floats(column, name)[0])
    codes, levels = as_codes(column)
    # Text among numbers is a typing error, which `as_floats` names, not a category.
    if declared or (levels and all(isinstance(level, str | bytes) for level in levels)):
        return Term(name, codes, levels)
    return Term(name, as_floats(column, name)[0])
