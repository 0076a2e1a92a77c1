"""Figures of interval data and the lines that they allow."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slopewise.progress import progress
from slopewise.reporting.style import BLUE, new_figure
from slopewise.reporting.user_data.drawing import label
from slopewise.reporting.user_data.ranges import BoundsComparison, Range


def overview_figure(comparison: BoundsComparison) -> Figure:
    """A row for each method: the boxes with its band, its extreme data sets, and its region."""
    ranges = comparison.ranges
    figure, grid = new_figure(len(ranges), 3, width=9.5, height=2.9 * len(ranges), squeeze=False)
    with progress(len(ranges), "drawing") as advance:
        for axes, found in zip(grid, ranges.values(), strict=True):
            _draw_method(axes, found)
            advance(1)
    return figure


def _draw_method(axes: Sequence[Axes], found: Range) -> None:
    band, extremes, region = axes
    found.region.plot_band(band, color=BLUE)
    found.bounds.plot(extremes)
    found.region.plot(region, color=BLUE)
    for ax in (band, extremes):
        ax.set(xlabel=label(found.data.x), ylabel=label(found.data.y))
    band.set_title(f"{found.bounds.method}: band")
    extremes.set_title("extreme data sets")
    region.set_title(f"region ({found.region.kind})")
