"""The one container for users' data: x, y, and all that is known about each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Column, Floats, Ints
from slopewise.data.batches import RANGES, complete_rows, faults, sort_into_groups
from slopewise.data.columns import NUMBER, laid_out
from slopewise.data.controls import Coding, Controls
from slopewise.data.replicates import pooled_errors
from slopewise.data.sample import Sample
from slopewise.data.stated_errors import ERROR_OF, check_percentage, stated_columns
from slopewise.data.status import Status
from slopewise.errors import DataError
from slopewise.numerics.basis import COLLINEAR
from slopewise.text import row_list


class Origin(NamedTuple):
    """Where data come from: a file's name, each row's number there, and how it was read."""

    source: str
    rows: Ints
    notes: tuple[str, ...] = ()


class Grouping(NamedTuple):
    """The column that splits the data into groups, whose codes are the column "by"."""

    name: str
    levels: Sequence[Any]


@dataclass(eq=False, repr=False)
class Data:
    """Checked data, which every estimator and `bounds` take in place of x and y.

    `read` and `observe` make them. A batch of any `shape` is flattened to a sample in each row.

    Attributes:
        columns: arrays of shape (samples, rows) by role, with NaN for a missing value. "x" and "y"
            are lower ends where "x_upper" or "y_upper" is there too.
        logged: the axes of which `log` took the logarithm.
        n, status: for each sample, the complete rows, and whether they admit a line.
        groups: the samples that do, as solvers take them.
    """

    columns: Mapping[str, Floats]
    shape: tuple[int, ...] = ()
    x_name: str = "x"
    y_name: str = "y"
    x_kind: str = NUMBER
    y_kind: str = NUMBER
    controls: Controls | None = None
    intercept: bool = True
    origin: Origin | None = None
    grouping: Grouping | None = None
    logged: str = ""
    coding: Coding | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._all = dict(self.columns)
        if self.controls is not None:
            terms = {f"control {term.name}": term.values for term in self.controls.terms}
            has_levels = any(term.levels is not None for term in self.controls.terms)
            complete = complete_rows(self._all | terms) if has_levels else None
            self.coding = self.controls.coding(complete, self.intercept)
            if self.coding.names:
                self._all["controls"] = self.coding.matrix()
            if any(role.startswith(ERROR_OF) for role in self.columns):
                exact = np.zeros_like(self.columns["x"])
                errors = [self.columns.get(ERROR_OF + name, exact) for name in self.coding.names]
                self._all["control_errors"] = np.stack(errors, axis=1)
            if len(set(self.coefficient_names)) < len(self.coefficient_names):
                name = self.x_name if self.x_name in self.control_names else "intercept"
                raise DataError(f"{name} is in the model already, so it cannot be a control too")
        self.n, self.status, self.groups = sort_into_groups(self._all, self.intercept)

    def __repr__(self) -> str:
        return f"Data({self.description})"

    @property
    def length(self) -> int:
        """Rows in each sample, complete or not."""
        return self.columns["x"].shape[1]

    @property
    def n_dropped(self) -> Ints:
        """For each sample, the rows left out for a missing value or a weight of 0."""
        return self.length - self.n

    @property
    def is_precise(self) -> bool:
        """Whether neither x nor y holds an interval."""
        return "x_upper" not in self.columns and "y_upper" not in self.columns

    @property
    def control_names(self) -> tuple[str, ...]:
        """A name for each numeric control, and for each level that has a coefficient."""
        return self.coding.names if self.coding else ()

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        """ "intercept", the name of x, and those of the controls."""
        slope = "slope" if self.x_name == "intercept" else self.x_name
        return ("intercept", slope, *self.control_names)

    @property
    def features(self) -> set[str]:
        """What these data ask of a method, beyond a line through precise points."""
        roles = {"controls": "controls", "weights": "weights", "clusters": "clusters"}
        roles |= {"x_upper": "interval_x", "y_upper": "interval_y"}
        asked = {feature for role, feature in roles.items() if role in self._all}
        return asked if self.intercept else asked | {"origin"}

    @cached_property
    def complete(self) -> Bools:
        """The rows that are used, of shape (samples, rows)."""
        return complete_rows(self._all)

    @property
    def row_numbers(self) -> Ints:
        """The number of every row: in the file, or else from 1."""
        return np.arange(1, self.length + 1) if self.origin is None else self.origin.rows

    @property
    def rows(self) -> Ints:
        """The numbers of the rows that are used."""
        return self.row_numbers[self.complete.all(axis=0)]

    @property
    def dropped(self) -> Ints:
        """The numbers of the rows that are left out."""
        return self.row_numbers[~self.complete.all(axis=0)]

    @property
    def notes(self) -> tuple[str, ...]:
        """How a file was read, and which of its rows are left out."""
        if self.origin is None:
            return ()
        if not self.n_dropped.any():
            return self.origin.notes
        return (
            *self.origin.notes,
            f"Left out {self._dropped_rows}: {row_list(self.dropped.tolist())}.",
        )

    @property
    def description(self) -> str:
        """Such as "y on x, n = 48 (2 rows with a missing value left out)"."""
        parts = [f"{self.y_name} on {self.x_name}", *self.adjustments]
        if self.shape:
            count = " × ".join(map(str, self.shape))
            parts.append(f"a batch of {count} separate samples of {self.length} rows")
        else:
            parts.append(f"n = {self.n[0]}")
        return ", ".join(parts) + f" ({self._dropped_rows} left out)" * bool(self.n_dropped.any())

    @property
    def adjustments(self) -> list[str]:
        """In words, how the model differs from a plain line."""
        words = [] if self.intercept else ["no intercept"]
        if self.controls is not None:
            names = [term.name for term in self.controls.terms]
            listed = " + ".join(names) if len(names) <= 6 else f"{len(names)} controls"
            words.append(f"adjusted for {listed}")
        if "weights" in self.columns:
            words.append("with sampling weights")
        if "clusters" in self.columns:
            count = len(np.unique(self.columns["clusters"][self.complete]))
            words.append("clustered" if self.shape else f"in {count:,} clusters")
        return words

    def refuse_batch(self) -> None:
        """For work that takes one sample."""
        if self.shape:
            raise ValueError(f"this takes one sample, not a batch of shape {self.shape}")

    @property
    def sample(self) -> Sample:
        """The complete rows of data that are not a batch. `DataError` if they admit no line."""
        self.refuse_batch()
        if self.status[0]:
            raise DataError(self.cause(Status(self.status[0])))
        return self.groups[0].sample

    def cause(self, status: Status, least: int = 2) -> str:
        """Why the first sample has this status, for a method that needs `least` points."""
        if status == Status.TOO_FEW_POINTS:
            least = max(least, 1 + self.intercept + len(self.control_names))
            dropped = f" after leaving out {self._dropped_rows}" * bool(self.n_dropped[0])
            return f"too few points: it needs at least {least}, and has {self.n[0]}{dropped}"
        if status == Status.COLLINEAR:
            return self._collinearity()
        for axis in "xy" if status == Status.NOT_POSITIVE else ():
            for row in np.flatnonzero((self.columns[axis][0] <= 0) & self.complete[0])[:1]:
                found = f"{self._name_of(axis)} holds {self.columns[axis][0, row]:g}"
                return f"{found} in row {self.row_numbers[row]}, but {status.cause}"
        for fault, role, cells in faults(self._all):
            cells = np.atleast_2d(cells[0]) & self.complete[0]
            for column, row in np.argwhere(cells)[:1] if fault == status else ():
                name, values = self._name_of(role), np.atleast_2d(self._all[role][0])
                if role in ("controls", "control_errors"):
                    name = ERROR_OF * (role != "controls") + self.control_names[column]
                place = f"in row {self.row_numbers[row]}"
                if fault == Status.INVALID_VALUE:
                    return f"{name} holds {values[column, row]:g} {place}, but {RANGES[role][2]}"
                open_end = "; an interval may be open at an end, but must hold a finite value"
                return f"{name} is infinite {place}" + open_end * (not self.is_precise)
        return status.cause

    def take(self, rows: Any) -> "Data":
        """Some of the rows, by their places or by a mask."""

        def taken(values: Floats) -> Floats:
            return np.ascontiguousarray(values[..., rows])

        origin = self.origin or Origin("", self.row_numbers)
        return replace(
            self,
            columns={role: taken(values) for role, values in self.columns.items()},
            controls=self.controls and self.controls.changed(taken),
            origin=origin._replace(rows=origin.rows[rows]),
        )

    def split(self) -> dict[Any, "Data"]:
        """The data of each group that `by` names."""
        if self.grouping is None or self.shape:
            raise ValueError("only one sample with a by= column can be split")
        codes = self.columns["by"][0]
        present = np.unique(codes[self.complete[0]])
        return {self.grouping.levels[int(code)]: self.take(codes == code) for code in present}

    def with_columns(self, **per_point: Column) -> "Data":
        """These data with further columns, or numbers, such as `sx`."""
        check_percentage(per_point.get("sx"), self.x_name, self.x_kind)
        check_percentage(per_point.get("sy"), self.y_name, self.y_kind)
        shape = (*self.shape, self.length)
        shaped = {role: values.reshape(shape) for role, values in self.columns.items()}
        controls = self.controls and self.controls.changed(lambda values: values.reshape(shape))
        stated = stated_columns(per_point, shaped, controls)
        added = {name: laid_out(name, values, shape, True) for name, values in stated.items()}
        return replace(self, columns={**self.columns, **added})

    def log(self, axes: str = "xy") -> "Data":
        """Natural logarithms of "x", "y" or both, with their intervals and stated errors.

        A stated error becomes a relative one. A lower end of 0 becomes an open end.
        """
        if axes not in ("x", "y", "xy"):
            raise ValueError(f"log takes 'x', 'y' or 'xy', not {axes!r}")
        columns, names = dict(self.columns), {}
        for axis in axes:
            name, lower = self._name_of(axis), columns[axis]
            upper = columns.get(f"{axis}_upper", lower)
            if (kind := getattr(self, f"{axis}_kind")) != NUMBER:
                raise DataError(f"{name} holds {kind}s, which have no logarithm")
            for end, bad in ((upper, upper <= 0), (lower, (lower < 0) & (lower > -np.inf))):
                for sample, row in np.argwhere(bad & self.complete)[:1]:
                    raise DataError(
                        f"{name} holds {end[sample, row]:g} in row {self.row_numbers[row]}, which "
                        "has no logarithm"
                    )
            with np.errstate(divide="ignore", invalid="ignore"):
                for role in {axis, f"{axis}_upper"} & columns.keys():
                    columns[role] = np.log(np.maximum(columns[role], 0))
                if f"{axis}_count" in columns:
                    if columns.pop(f"{axis}_level", None) is None:
                        columns[f"{axis}_squares"] = columns[f"{axis}_squares"] / lower**2
                    columns |= pooled_errors(columns)
                elif f"s{axis}" in columns:
                    level = np.where(upper < np.inf, upper, lower)
                    columns[f"s{axis}"] = columns[f"s{axis}"] / np.where(level > 0, level, np.inf)
            names[f"{axis}_name"] = f"log({name})"
        return replace(self, columns=columns, logged=self.logged + axes, **names)  # type: ignore[arg-type]

    @property
    def _dropped_rows(self) -> str:
        count = int(self.n_dropped.sum())
        weightless = "weights" in self.columns and (self.columns["weights"] == 0).any()
        rows = "1 row" if count == 1 else f"{count:,} rows"
        return f"{rows} with a missing value" + " or a weight of 0" * bool(weightless)

    def _name_of(self, role: str) -> str:
        return {"x": self.x_name, "y": self.y_name}.get(role.removesuffix("_upper"), role)

    def _collinearity(self) -> str:
        columns = {role: values[:1][..., self.complete[0]] for role, values in self._all.items()}
        basis = Sample.of(columns, self.intercept).basis
        if basis.weakest[0] > COLLINEAR:
            return f"{self.x_name} is collinear with the controls, so it has no slope of its own"
        *others, last = np.array(self.control_names)[np.abs(basis.weakest_mix[0]) > 1e-4]
        if not others:
            return f"the control {last} is constant; leave it out"
        return f"the controls {', '.join(others)} and {last} are collinear; leave one out"
