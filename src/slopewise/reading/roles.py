"""The columns that the options name, each read for its role and put together as `Data`."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.columns import DATE, NUMBER, of_kind
from slopewise.data.container import Data, Origin
from slopewise.data.controls import repeated_variable
from slopewise.data.interval import Interval
from slopewise.data.observing import observe
from slopewise.data.replicates import Replicates
from slopewise.data.stated_errors import Uncertainty
from slopewise.errors import DataError
from slopewise.reading import selection
from slopewise.reading.cells import Cells, Labels
from slopewise.reading.formats import open_grid
from slopewise.reading.grid import Options
from slopewise.reading.notation import is_label
from slopewise.reading.table import POSITION, Table
from slopewise.reading.variable import read_axis, read_column
from slopewise.text import PLAIN_NUMBER

_CONSTANT = re.compile(rf"{PLAIN_NUMBER.pattern}\s?%?|nan|inf", re.IGNORECASE)
_FEWEST_ROWS_TO_TOTAL = 4


class Reader:
    """The columns in use, for the rows that count. `gaps` has the missing values of those read."""

    def __init__(self, file: Any, options: Options, axes: Sequence[Options]) -> None:
        self.options, self.axes, self.gaps = options, axes, dict[str, Bools]()
        self.where = selection.conditions(options.where)
        errors = [options.sx, options.sy, options.correlation]
        errors += (options.control_errors or {}).values()
        named = [each for each in errors if isinstance(each, str) and not _CONSTANT.fullmatch(each)]
        named += [options.weights, options.clusters, options.by, options.item]
        self.may_vary = [options.method_column, *(name for name, *_ in self.where)]
        named = [*filter(None, [*named, *self.may_vary, *(axis.flag_column for axis in axes)])]
        own = [options.value] * 2 if options.value else [*axes[0].columns, *axes[1].columns]
        options.names = [n for n in [*filter(None, own)] or named if not POSITION.fullmatch(n)]
        self.table = table = Table(open_grid(file, options), options)

        self.terms = [n for n in options.controls if re.search(r"[(:*+]", n) and not table.has(n)]
        self.inputs = [name for name in options.controls if name not in self.terms]
        if self.terms:  # formulaic is slow to import
            from slopewise.data.formula import variables_in

            self.inputs += variables_in(" + ".join(self.terms))
        places = {name: table.find(name) for name in named + self.inputs}
        indices = table.choose(own, reserved=places.values())
        used = list(dict.fromkeys([*indices, *places.values()]))
        split = len(axes[0].columns)
        for control in options.controls:
            for name in variables_in(control) if control in self.terms else [control]:
                if (place := table.find(name)) in indices:
                    raise repeated_variable(control, "xy"[indices.index(place) >= split], name)
        unflagged = indices[split if axes[0].flag else 0 : split if axes[1].flag else None]
        has_none = "none" in (axes[0].flag, axes[1].flag)
        suspects = [] if has_none else selection.possible_flags(table, used, unflagged)
        loaded = table.load([*used, *suspects])
        for name, relation, values in self.where:
            kept = selection.where(loaded[places[name]], relation, values)
            loaded = {index: cells[kept] for index, cells in loaded.items()}
        for index in suspects:
            selection.refuse_ignored_flags(loaded[index])
        self.columns = {name: loaded[index] for name, index in places.items()}
        both = [loaded[index] for index in indices]
        self.cells, self.rows = {"x": both[:split], "y": both[split:]}, both[0].rows

    def data(self) -> Data:
        """x and y, with everything else that is known about each row."""
        options, table = self.options, self.table
        given = self._long_form() if options.item else self._variables()
        for role in ("clusters", "by"):
            if name := getattr(options, role):
                given[role] = self._labels(self.columns[name])
        if options.weights:
            given["weights"] = self._numbers(self.columns[options.weights], least=0)
        for role in ("sx", "sy", "correlation"):
            if (stated := getattr(options, role)) is not None:
                given[role] = self._stated(role, stated)
        if options.controls:
            given["controls"] = self._controls()
        for name, stated in (options.control_errors or {}).items():
            error = self._stated("control-errors", stated)
            given.setdefault("control_errors", {})[self._title(name)] = error
        origin = Origin(table.label, self.rows, tuple(dict.fromkeys(table.grid.notes)))
        data = observe(**given, intercept=options.intercept, origin=origin, copy=False)
        name, gaps = max(self.gaps.items(), key=lambda each: each[1].sum())
        if gaps.all():
            raise DataError(f"{table.label}: column {name!r} has no values")
        if gaps.any() and not data.n.any():
            most = f"{gaps.sum():,} of them in column {name!r}"
            raise DataError(f"{table.label}: every row has a missing value, {most}")
        if table.may_end_with_summary and _ends_with_totals(data):
            raise table.summary_error(data.rows[-1], "holds the sums of the rows above it")
        return data

    def _variables(self) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for axis, (letter, cells) in zip(self.axes, self.cells.items(), strict=True):
            if axis.replicates:
                values = np.column_stack([read_column(each).lower for each in cells])
                name = f"mean of {', '.join(each.name for each in cells)}"
                given[letter] = Replicates(values, cv=self.options.cv, name=name)
                self.gaps[name] = np.isnan(np.fmax.reduce(values, axis=1))
                continue
            variable = read_axis(axis, cells, self.columns.get(axis.flag_column))
            ends = (of_kind(end, variable.kind) for end in (variable.lower, variable.upper))
            given |= {letter: Interval(*ends), f"{letter}_name": variable.name}
            self.gaps[variable.name] = variable.missing
            if letter == "y" and variable.kind != NUMBER:  # the fits themselves say this of x
                since = " from 1970-01-01" if variable.kind == DATE else ""
                cells[0].note(f"y is a {variable.kind}, counted in days{since}.")
        return given

    def _long_form(self) -> dict[str, Any]:
        """x and y as replicates. The other columns are cut down to a row for each item."""
        options, given = self.options, {}
        items = self.columns[options.item]
        codes = items.labels(as_groups=True).codes
        items.refuse(codes < 0, "names no item")
        for letter, (cells, *_) in self.cells.items():
            name, mine, values = cells.name, codes >= 0, np.full(len(codes), np.nan)
            if options.value:
                name = getattr(options, letter)
                mine = selection.satisfying(self.columns[options.method_column], "=", [name])
            values[mine] = self._numbers(cells[mine])
            given[letter] = Replicates.from_long(values, codes, cv=options.cv, name=name)
        _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
        kept = np.isin(np.arange(len(codes)), firsts)
        for name in self.columns.keys() - self.may_vary:
            cells, found = self.columns[name], self.columns[name].labels().codes
            cells.refuse(found != found[firsts][inverse], f"differs within one {items.name}")
        self.columns = {name: cells[kept] for name, cells in self.columns.items()}
        self.rows = self.rows[kept]
        return given

    def _title(self, name: str) -> str:
        return self.columns[name].name if name in self.columns else name

    def _numbers(self, cells: Cells, least: float = -math.inf, most: float = math.inf) -> Floats:
        values = read_column(cells).lower
        rule = "not be negative" if least == 0 else f"lie between {least:g} and {most:g}"
        cells.refuse(np.isinf(values), "is infinite")
        cells.refuse((values < least) | (values > most), f"must {rule}")
        self.gaps[cells.name] = np.isnan(values)
        return values

    def _labels(self, cells: Cells) -> Labels:
        labels = cells.labels(as_groups=True)
        self.gaps[cells.name] = labels.codes < 0
        return labels

    def _controls(self) -> Any:
        """Categories where the user says so, or no cell is a number. Else a word is a mistake."""
        table: dict[str, Any] = {}
        labelled = functools.lru_cache(4096, typed=True)(is_label)  # categories repeat
        for name in self.inputs:
            cells = self.columns[name]
            is_labels = name in self.options.categorical or all(map(labelled, cells.present()))
            try:
                found = self._labels(cells) if is_labels else self._numbers(cells)
            except DataError as error:
                hint = "" if is_labels else f"; for categories, say --categorical {name!r}"
                raise DataError(f"{error}{hint}") from None
            table[name if self.terms else cells.name] = found
        if not self.terms:
            return table
        from pandas import Categorical

        from slopewise.data.formula import controls_from

        for name, each in table.items():
            if hasattr(each, "codes"):
                table[name] = Categorical.from_codes(each.codes, each.categories)
        terms = []
        for name in self.options.controls:
            title = self._title(name)
            if name not in self.terms and "`" not in title:  # a formula cannot quote a backtick
                table[title], name = table[name], title
            terms.append(name if name in self.terms else f"`{name}`")
        return controls_from(terms, table, self.options.intercept)

    def _stated(self, role: str, given: Any) -> Any:
        """An error or a correlation, from a column or a constant."""
        is_error = role != "correlation"
        least, most = (0, np.finfo(float).max) if is_error else (-1, 1)
        if given in self.columns:
            given = self._numbers(self.columns[given], least, most)
        elif isinstance(given, str) and self.table.has(given):
            raise DataError(
                f"--{role} {given} could be a number or a column; write "
                f"@{self.table.find(given) + 1} for the column, or the number in another form"
            )
        elif not least <= float(str(given).removesuffix("%" * is_error)) <= most:
            rule = "be finite and not negative" if is_error else "lie between -1 and 1"
            raise DataError(f"--{role} must {rule}, not {given}")
        elif not str(given).endswith("%"):
            given = float(given)
        percent, sigmas = self.options.errors == "percent", self.options.sigmas
        return Uncertainty(given, percent, sigmas) if is_error else given


def _ends_with_totals(data: Data) -> bool:
    ends = [data.columns.get(f"{each}_upper", data.columns[each])[data.complete] for each in "xy"]
    with np.errstate(all="ignore"):
        return data.n[0] > _FEWEST_ROWS_TO_TOTAL and all(
            0 < abs(each[-1]) < np.inf and math.isclose(each[:-1].sum(), each[-1], rel_tol=1e-6)
            for each in ends
        )
