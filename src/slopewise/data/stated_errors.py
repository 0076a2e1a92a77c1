"""The ways in which people state errors, turned into one standard deviation for each row."""

import numbers
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from slopewise.arrays import Bools, Column, Floats
from slopewise.data.columns import DATE, as_floats
from slopewise.data.controls import Controls
from slopewise.errors import DataError
from slopewise.text import did_you_mean

# The container keeps a control's errors under this word and the control's name.
ERROR_OF = "the error of "
_LOGARITHM = re.compile(r"(np\.)?log\d*\(.+\)")


class Uncertainty(NamedTuple):
    """Stated errors that are not plain standard deviations, to pass as `sx` or `sy`.

    Attributes:
        size: a number, a column, or a percentage such as "3%".
        percent: whether `size` is in percent of each measured value.
        sigmas: how many standard deviations `size` stands for.

    Examples
    --------
    >>> Uncertainty([2.0, 4.0], percent=True, sigmas=2).sd([100.0, -50.0]).tolist()
    [1.0, 1.0]
    """

    size: Column
    percent: bool = False
    sigmas: float = 1

    def sd(self, values: Column | None, name: str = "the error") -> Floats:
        """The standard deviations of the errors in `values`, which are None for intervals."""
        size, percent = self.size, self.percent
        if isinstance(size, str):
            size, percent = _percentage(size, name), True
        if not isinstance(self.sigmas, numbers.Real) or not 0 < self.sigmas < np.inf:
            raise ValueError(f"sigmas must be a positive number, not {self.sigmas!r}")
        sd = as_floats(size, name)[0]
        if percent:
            if values is None:
                raise DataError(f"{name} is a percentage, but an interval has no one value for it")
            # A value of 0 must not hide a negative percentage from the check of its range.
            sd = np.where(sd < 0, sd, _times(sd, np.abs(values), name) / 100)
        return sd if self.sigmas == 1 else sd / self.sigmas


def stated_columns(
    given: Mapping[str, Any], columns: Mapping[str, Floats], controls: Controls | None
) -> dict[str, Floats]:
    """Further columns as floats, by role. `columns` and `controls` are what errors are of."""
    found: dict[str, Floats] = {}
    for role, column in given.items():
        if column is None:
            continue
        if role == "control_errors":
            found |= _control_errors(column, controls)
        elif role in ("sx", "sy"):
            axis = role[1]
            if f"{axis}_count" in columns:
                raise DataError(f"{axis} has replicates, which give its errors; leave out {role}")
            values = None if f"{axis}_upper" in columns else columns[axis]
            found[role] = _as_uncertainty(column).sd(values, role)
        else:
            found[role] = as_floats(column, role)[0]
    return found


def check_percentage(error: Any, name: str, kind: str) -> None:
    """Refuse a percentage of a variable whose zero is arbitrary: a date or a logarithm."""
    if error is None:
        return
    stated = _as_uncertainty(error)
    if not (stated.percent or (isinstance(stated.size, str) and "%" in stated.size)):
        return
    if kind == DATE:
        raise DataError(f"{name} holds dates, so its error is in days and not a percentage")
    if _LOGARITHM.fullmatch(name):
        raise DataError(
            f"{name} is a logarithm, so give its error in its own units: 3% of a value is 0.03 in "
            "its natural logarithm"
        )


def follow_the_values(sd: Floats, values: Floats) -> Bools:
    """Where errors are one percentage of the measured values, over the last axis.

    Such errors are really that percentage of the true values. Taken as they are, they would give
    most weight to the points that happen to read low.
    """
    sizes = np.abs(values)
    implied = sizes * (sd.max(axis=-1, keepdims=True) / sizes.max(axis=-1, keepdims=True))
    return np.asarray((np.abs(sd - implied) <= 0.01 * implied).all(axis=-1) & sd.any(axis=-1))


def _control_errors(stated: Any, controls: Controls | None) -> dict[str, Floats]:
    if not isinstance(stated, Mapping):
        raise DataError("control_errors maps names to errors, such as {'age': 0.5}")
    terms = {term.name: term for term in (controls.terms if controls else ())}
    found = {}
    for name, error in stated.items():
        if name not in terms:
            hint = did_you_mean(name, terms) if terms else "there are none"
            raise DataError(f"control_errors names {name!r}, which is not a control; {hint}")
        if terms[name].levels is not None:
            raise DataError(f"the control {name} is categorical, so it cannot have a stated error")
        found[ERROR_OF + name] = _as_uncertainty(error).sd(terms[name].values, ERROR_OF + name)
    return found


def _as_uncertainty(error: Any) -> Uncertainty:
    return error if isinstance(error, Uncertainty) else Uncertainty(error)


def _percentage(text: str, name: str) -> float:
    try:
        if text.rstrip().endswith("%") and np.isfinite(size := float(text.rstrip()[:-1])):
            return size
    except ValueError:
        pass
    raise DataError(f"{name} is a number, a column or a percentage such as '3%', not {text!r}")


def _times(sd: Floats, values: Floats, name: str) -> Floats:
    try:
        return sd * values
    except ValueError:
        raise DataError(
            f"{name} and its values differ in length: {sd.shape} and {values.shape}"
        ) from None
