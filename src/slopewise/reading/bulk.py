"""The plainly written cells of a long column, converted at once by pyarrow.

Each function returns which cells it took, and their values; the rest are read one at a time.
Results leave by DLPack, because pyarrow's own conversions to NumPy import pandas.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.arrays import Bools, Floats

_ISO_WITHOUT_ZONE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"


def as_array(cells: Any) -> Any:
    """A list of strings as a pyarrow array."""
    return pa.array(cells, pa.large_string()) if isinstance(cells, list) else cells


def is_text(cells: Any) -> bool:
    """Whether a pyarrow array holds strings."""
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def matches(cells: Any, pattern: str) -> Bools:
    """Which cells of a text array hold the pattern."""
    return to_bools(_matching(cells, pattern))


def numbers(cells: Any, mark: str) -> tuple[Any, Floats]:
    """Cells such as -1.5e3, and those of a numeric array."""
    if not is_text(cells):
        return cells.is_valid(), _to_floats(cells.drop_null())
    cells = pc.ascii_trim_whitespace(cells)
    taken = _matching(cells, f"^{_number(mark)}$")
    return taken, _to_floats(cells.filter(taken), mark)


def intervals(cells: Any, mark: str) -> tuple[Any, Floats]:
    """Numbers, and cells such as 10-20 and [10, 20). The values are rows of two ends."""
    if not is_text(cells):
        return numbers(cells, mark)
    number = _number(mark)
    between = "; ?" if mark == "," else "[,;] ?"
    forms = (number, f"{number} ?[-–] ?{number}", rf"[\[(]{number}{between}{number}[\])]")
    taken = _matching(cells, f"^(?:{'|'.join(forms)})$")
    found = pc.extract_regex(
        cells.filter(taken), rf"^[\[(]?(?P<lower>{number}) ?[-–,;]? ?(?P<upper>(?:{number})?)"
    )
    lower, upper = found.field("lower"), found.field("upper")
    upper = pc.if_else(_matching(upper, "."), upper, lower)
    return taken, np.column_stack([_to_floats(lower, mark), _to_floats(upper, mark)])


def microseconds(cells: Any) -> tuple[Any, Floats]:
    """Cells such as 2024-01-31 12:00, and those of an array of times, counted from 1970."""
    taken = _matching(cells, _ISO_WITHOUT_ZONE) if is_text(cells) else cells.is_valid()
    try:
        return taken, _to_floats(cells.filter(taken).cast(pa.timestamp("us")).cast(pa.int64()))
    except pa.ArrowInvalid:  # such as 30 February: take none, so that the cell gets named
        return pc.xor(taken, taken), np.empty(0)


def left_over(cells: Any, taken: Any) -> list[Any]:
    """The cells that were not taken."""
    return cells.filter(pc.invert(taken)).to_pylist()


def to_bools(flags: Any) -> Bools:
    """A pyarrow array of flags as a NumPy array."""
    return np.from_dlpack(flags.cast(pa.uint8())).astype(bool)


def _number(mark: str) -> str:
    return rf"-?\d+(?:[{mark}]\d+)?(?:[eE][+-]?\d+)?"


def _matching(cells: Any, pattern: str) -> Any:
    return pc.and_kleene(cells.is_valid(), pc.match_substring_regex(cells, pattern))


def _to_floats(cells: Any, mark: str = ".") -> Any:
    if mark != ".":
        cells = pc.replace_substring(cells, mark, ".")
    return np.from_dlpack(cells.cast(pa.float64(), safe=False))
