"""x or y from its columns: precise values, or intervals in any of their forms."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Bools, Floats
from slopewise.data.columns import NUMBER, as_floats
from slopewise.data.ends import common_stem
from slopewise.reading.cells import Cells
from slopewise.reading.dates import read_times
from slopewise.reading.grid import Options
from slopewise.reading.notation import NOT_DETECTED, folded
from slopewise.reading.numbers import read_ends

BELOW, ABOVE = re.compile(r"(<=?|≤)\D*"), re.compile(r"(>=?|≥)\D*")
_YES, _NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
# Laboratories write U for undetected, and E or J for an estimated value.
UNDETECTED, MEASURED = re.compile(f"uj?|{NOT_DETECTED.pattern}"), {"=", "e", "j"}


class Variable(NamedTuple):
    """A named column of intervals, of zero width if precise. Times are in days; see `as_floats`."""

    name: str
    lower: Floats
    upper: Floats
    kind: str = NUMBER

    @property
    def missing(self) -> Bools:
        """The rows without a value."""
        return np.isnan(self.lower) | np.isnan(self.upper)


def read_column(cells: Cells, intervals: bool = False) -> Variable:
    """A column of numbers or dates, and of intervals if those are allowed."""
    if (times := read_times(cells)) is None:
        return Variable(cells.name, *read_ends(cells, intervals))
    values, kind = as_floats(times, cells.name)
    return Variable(cells.name, values, values, kind)


def read_axis(axis: Options, columns: Sequence[Cells], flags: Cells | None) -> Variable:
    """x or y, with its limits and its rounding. `axis` has the options x_min and so on, as min."""
    intervals = axis.intervals
    first, last = columns[0], columns[-1]
    variable = _from_ends(first, last) if columns[1:] else read_column(first, intervals)
    lower, upper = variable.lower, variable.upper
    if not intervals:
        first.refuse(np.isinf(lower), "is infinite, and a line cannot be fitted to that")
    first.refuse(lower == np.inf, "cannot be a lower end")
    last.refuse(upper == -np.inf, "cannot be an upper end")
    if flags is not None:
        below, above = _limits(flags, axis)
        flags.refuse((below | above) & variable.missing, f"marks a limit, which {last.name} lacks")
        if not intervals:
            flags.refuse(below | above, "marks a limit; slopewise bounds takes those")
        lower, upper = np.where(below, -np.inf, lower), np.where(above, np.inf, upper)
    if axis.precision:
        lower, upper = lower - axis.precision / 2, upper + axis.precision / 2
    if axis.min is not None:
        last.refuse(upper < axis.min, f"is below --{axis.letter}-min")
        lower = np.maximum(lower, axis.min)
    if axis.max is not None:
        first.refuse(lower > axis.max, f"is above --{axis.letter}-max")
        upper = np.minimum(upper, axis.max)
    if variable.kind != NUMBER:
        first.refuse(np.isinf(upper - lower), "has an open end, which dates cannot have")
    return variable._replace(lower=lower, upper=upper)


def _limits(flags: Cells, axis: Options) -> tuple[Bools, Bools]:
    """The rows whose value is only an upper limit, and those where it is a lower one."""
    labels, (_, is_named, value) = flags.labels(), axis.flag.partition("=")
    limits = {word for word in labels.words if BELOW.fullmatch(word) or UNDETECTED.fullmatch(word)}
    lower_limits = set(filter(ABOVE.fullmatch, labels.words))
    known = limits | lower_limits | MEASURED
    if is_named:
        limits, lower_limits, known = {folded(value)}, set(), labels.words
    # In a column named "detected", 1 means the opposite.
    elif not re.search(r"^(is.?)?det|lower|right|event|status", folded(flags.name)):
        limits, known = limits | _YES, known | _YES | _NO
    option = f"--{axis.letter}-flag '{flags.name}=VALUE', with the value that marks an upper limit"
    flags.refuse(labels.among(labels.words - known), f"is no flag that is known here; say {option}")
    below, above = labels.among(limits), labels.among(lower_limits)
    others = f", and a lower limit in {above.sum():,}" * bool(above.any())
    flags.note(
        f"By column {flags.name!r}, {axis.letter} is an upper limit in {below.sum():,} "
        f"of {len(below):,} rows{others}."
    )
    return below, above


def _from_ends(lower_cells: Cells, upper_cells: Cells) -> Variable:
    first, second = read_column(lower_cells), read_column(upper_cells)
    if first.kind != second.kind:
        upper_cells.refuse(~second.missing, f"is a {second.kind}, but its lower end is not")
    lower, upper = first.lower.copy(), second.lower.copy()
    meaning = lower_cells.options.empty_end
    # Some programs write an open end as an empty cell. Leaving such rows out would bias the line.
    for cells, end, half_empty, infinity in (
        (lower_cells, lower, first.missing & ~second.missing, -np.inf),
        (upper_cells, upper, second.missing & ~first.missing, np.inf),
    ):
        if meaning is None:
            problem = "could be an open end or a missing value; say --empty-end open or missing"
            cells.refuse(half_empty, problem)
        elif meaning == "open":
            end[half_empty] = infinity
    lower_cells.refuse(lower > upper, f"is above its upper end, in column {upper_cells.name!r}")
    stem = common_stem(first.name, second.name)
    name = stem if stem not in ("", "column") else f"[{first.name}, {second.name}]"
    return Variable(name, lower, upper, first.kind)
