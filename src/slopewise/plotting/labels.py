"""Users' names on axes, and ticks that show dates. Importing this does not load matplotlib."""

import textwrap
from typing import TYPE_CHECKING

from slopewise.data.columns import DATE, DURATION
from slopewise.data.container import Data
from slopewise.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis


def plain_text(text: str) -> str:
    """A user's text as a matplotlib label, where two dollar signs would start mathematics."""
    return printable(text).replace("$", r"\$")


def label(data: Data, axis: str, adjusted: bool = False) -> str:
    """The name of "x" or "y" as an axis label, which may be `adjusted` for any controls."""
    name, kind = getattr(data, f"{axis}_name"), getattr(data, f"{axis}_kind")
    lines = textwrap.wrap(name + " (days)" * (kind == DURATION), 60, max_lines=2, placeholder="…")
    ending = ", adjusted for the controls" if adjusted and data.control_names else ""
    return "\n".join(map(plain_text, lines)) + ending


def name_axes(ax: "Axes", data: Data, adjusted: bool = False) -> None:
    """Label a panel of y against x, and tick it with dates where they are."""
    ax.set(xlabel=label(data, "x"), ylabel=label(data, "y", adjusted))
    show_dates(ax.xaxis, data.x_kind)
    show_dates(ax.yaxis, data.y_kind)


def show_dates(axis: "Axis", kind: str) -> None:
    """Tick with dates if the values are of that kind. matplotlib, too, counts days from 1970."""
    if kind == DATE:
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        locator = AutoDateLocator(minticks=2, maxticks=6)
        axis.axis_date()
        axis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
