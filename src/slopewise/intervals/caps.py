"""Bounds against a limit that the user might assume for the open ends of y."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.arrays import Column, Floats
from slopewise.data.boxes import Boxes, finite_range, finite_span
from slopewise.errors import DataError
from slopewise.intervals.bounds import Bounds
from slopewise.intervals.request import checked

if TYPE_CHECKING:
    import pandas as pd

# Default caps lie this many times the data's range beyond the outermost finite end.
_SPANS = np.array([0, 0.25, 0.5, 1, 2, 3, 4])


def bounds_by_cap(
    x: Column, y: Column = None, method: str = "ols", *, caps: Column = None, **keywords: Any
) -> "pd.DataFrame":
    """The bounds if no value of y could pass a cap, for each of several caps.

    An open end makes least squares unbounded. This shows what a conclusion would have to assume.

    Parameters
    ----------
    x, y, method, **keywords
        As for `bounds`, with one sample.
    caps : sequence of numbers, optional
        A cap closes the ends that are open on its own side. By default there are seven on each open
        side, from the outermost finite end to four times the range of y beyond it. If both sides
        are open, the other is closed at its outermost finite end.

    Returns
    -------
    DataFrame
        The `side` ("upper" or "lower") and the `cap`, then columns such as `slope_bound_lower`.

    Examples
    --------
    >>> from slopewise import Interval
    >>> table = bounds_by_cap([0, 1, 2], Interval([0, 1, 2], [1, 2, np.inf]), caps=[4, 10])
    >>> table.slope_bound_upper.round(9).tolist()
    [2.0, 5.0]
    """
    import pandas as pd

    data, options = checked(x, y, method, keywords)
    lower, upper = Boxes.of(data.sample).take(0)[2:]
    edges = dict(zip(("lower", "upper"), finite_range(lower, upper), strict=True))
    sides = [side for side, ends in (("upper", upper), ("lower", lower)) if np.isinf(ends).any()]
    if not sides:
        raise DataError(f"{data.y_name} has no open end to cap")
    steps, signs = _SPANS * finite_span(lower, upper), {"lower": -1, "upper": 1}
    wanted = [(side, edges[side] + signs[side] * step) for side in sides for step in steps]
    if caps is not None:
        wanted = [(_side_of(cap, lower, upper, sides), cap) for cap in np.ravel(caps).astype(float)]
    rows = []
    for side, cap in wanted:
        limits, ends = edges | {side: cap}, data.columns
        closed = {
            "y": np.where(ends["y"] == -np.inf, limits["lower"], ends["y"]),
            "y_upper": np.where(ends["y_upper"] == np.inf, limits["upper"], ends["y_upper"]),
        }
        found = Bounds(method, replace(data, columns={**ends, **closed}), options)
        rows.append({"side": side, "cap": cap} | found.columns())
    return pd.DataFrame(rows)


def _side_of(cap: float, lower: Floats, upper: Floats, sides: list[str]) -> str:
    """The open side whose intervals this cap closes without emptying any."""
    above = (lower[np.isinf(upper)] <= cap).all() and "upper" in sides
    below = (upper[np.isinf(lower)] >= cap).all() and "lower" in sides
    if not np.isfinite(cap) or not (above or below):
        raise ValueError(
            f"a cap must lie inside every interval that it closes, and {cap:g} does not"
        )
    return "upper" if above else "lower"
