"""The look of every figure: journal column widths, embedded fonts, colour-blind-safe colours."""

import contextlib
import functools
import math
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

# The palette of Okabe and Ito, with its yellow, which is faint on white, replaced by grey.
BLUE, RED, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, BLACK, GREY = "#E69F00", "#56B4E9", "#222222", "#8C8C8C"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DIVERGING, SEQUENTIAL = "RdBu_r", "cividis"

_STYLE: dict[Any, Any] = {
    # Both fonts come with matplotlib, so figures look the same on every machine.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "grid.color": "#E3E6E9",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "image.cmap": SEQUENTIAL,
    "savefig.dpi": 200,
    "svg.hashsalt": "slopewise",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
}


@functools.cache
def use_style() -> None:
    """Apply the style to this process, in place of any personal matplotlib settings."""
    mpl.rcdefaults()
    mpl.rcParams.update(_STYLE)


def new_figure(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, width: float = 7.0, **subplots: Any
) -> tuple[Figure, Any]:
    """A figure of `width` by `height` inches in the style, and its axes as `subplots` gives."""
    use_style()
    figure = Figure(figsize=(width, height), layout=_LayoutInAnyScript())
    return figure, figure.subplots(rows, columns, **subplots)


def new_grid(count: int, columns: int, **options: Any) -> tuple[Figure, list[Axes]]:
    """`new_figure` with `count` panels that share their y axis, in rows of `columns`."""
    rows = math.ceil(count / columns)
    figure, grid = new_figure(rows, columns, sharey=True, squeeze=False, **options)
    axes = list(grid.flat)
    for place in range(count, len(axes)):
        axes[place].remove()
        axes[place - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


class _LayoutInAnyScript(ConstrainedLayoutEngine):
    """Draws the characters that our fonts lack, such as Chinese, in any installed font."""

    def execute(self, fig: Figure) -> Any:
        for text in fig.findobj(Text):
            if foreign := frozenset(char for char in text.get_text() if not char.isascii()):
                text.set_fontfamily(_families_for(foreign))
        return super().execute(fig)


@functools.cache
def _families_for(characters: frozenset[str]) -> list[str]:
    families, lacking = list(_STYLE["font.family"]), set(map(ord, characters))
    # A "Last Resort" font has a placeholder for every character.
    fonts = [font for font in fontManager.ttflist if not font.name.lstrip(".").startswith("Last")]
    for font in sorted(fonts, key=lambda font: (font.name not in families, font.name)):
        if not lacking:
            break
        with contextlib.suppress(OSError, RuntimeError):  # a font that was removed, or a bitmap one
            if found := lacking & get_font(font.fname).get_charmap().keys():
                lacking -= found
                families += [font.name] * (font.name not in families)
    return families
