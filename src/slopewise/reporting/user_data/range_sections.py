"""The report on interval data, a function for each section."""

import numpy as np
import pandas as pd

from slopewise.analysis.bounds_comparison import BoundsComparison
from slopewise.analysis.figures.bounds import bounds_figure, caps_figure, slope_ranges_figure
from slopewise.arrays import Floats
from slopewise.data.boxes import Boxes
from slopewise.data.container import Data
from slopewise.errors import DataError
from slopewise.intervals.caps import bounds_by_cap
from slopewise.reporting.markup import literal
from slopewise.reporting.page import Page
from slopewise.reporting.user_data.sections import show_remarks, show_table
from slopewise.text import percent

_MOST_FIGURES = 16


def show_data(page: Page, data: Data) -> None:
    """How coarse x and y are."""
    boxes = Boxes.of(data.sample)
    rows = (
        _coarseness(f"x: {data.x_name}", *boxes[:2]),
        _coarseness(f"y: {data.y_name}", *boxes[2:]),
    )
    caption = "The number of values of each kind, and the widths of the intervals with two ends."
    page.table(pd.DataFrame(rows), "data", caption)


def show_bounds(page: Page, comparison: BoundsComparison) -> None:
    """Every method's bounds, as tables and as a figure."""
    for table in comparison.tables():
        show_table(page, table)
    show_remarks(page, comparison.remarks())
    caption = (
        f"The bounds on the slope (thick) and their {percent(comparison.choice.level)} intervals "
        "(thin). An arrow marks an infinite end, and a cross the slope of the midpoints, if every "
        "interval has one."
    )
    caption += " Orange is the one slope that normal errors would give." * bool(comparison.lines)
    page.figure(slope_ranges_figure(comparison.ranges, comparison.lines), "slopes", caption)


def show_caps(page: Page, comparison: BoundsComparison) -> None:
    """Where an open end leaves the first method's slope unbounded: the bounds against a cap."""
    found = next(iter(comparison.bounds.values()), None)
    if found is None or np.isfinite(found.slope).all() or comparison.data.grouping:
        return
    try:
        table = bounds_by_cap(found.data, method=found.method, **found.options)
    except DataError:  # no end of y is open, so the cause lies in x
        return
    if not np.isfinite(table[["slope_bound_lower", "slope_bound_upper"]]).all(axis=None):
        return
    both = " The other side is closed at its outermost finite end." * (table["side"].nunique() > 1)
    caption = (
        f"What an open end hides: the bounds of `{found.method}` if no *y* could pass a cap. A "
        f"conclusion holds only as far as you can defend the cap.{both}"
    )
    page.figure(caps_figure(found.data, table), "caps", caption)
    names = {"slope_bound_lower": "least slope", "slope_bound_upper": "greatest slope"}
    shown = table[["side", "cap", *names]].rename(columns=names)
    page.table(shown, "caps", "The same bounds, as numbers.", data=table)


def show_methods(page: Page, comparison: BoundsComparison) -> None:
    """A figure for each method."""
    for place, (name, found) in enumerate(list(comparison.bounds.items())[:_MOST_FIGURES], 1):
        stem = name if name == found.method else f"{found.method}_{place}"
        caption = f"{literal(name)}: the band, the data sets with extreme slopes, and the region."
        page.figure(bounds_figure({name: found}, width=8.6), stem, caption)
    if len(comparison.bounds) > _MOST_FIGURES:
        page.text(f"These are the first {_MOST_FIGURES} of {len(comparison.bounds)}.")


def _coarseness(name: str, lower: Floats, upper: Floats) -> dict[str, object]:
    widths = upper - lower
    closed = widths[(widths > 0) & np.isfinite(widths)]
    return {
        "variable": name,
        "precise": np.count_nonzero(widths == 0),
        "two ends": len(closed),
        "open below": np.count_nonzero(np.isinf(lower)),
        "open above": np.count_nonzero(np.isinf(upper)),
        "median width": np.median(closed) if len(closed) else np.nan,
        "greatest width": closed.max() if len(closed) else np.nan,
    }
