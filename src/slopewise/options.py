"""Checks of numeric options, whose messages quote the value."""

import math
import numbers
import operator
from typing import Any


def checked_number(name: str, value: float, least: float, most: float) -> float:
    """The option as a float."""
    if not isinstance(value, numbers.Real) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def checked_whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """The option as an int."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {allowed}, not {value!r}")
    return operator.index(value)
