"""Figures as files. Importing this does not load matplotlib."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With no date or version in it, the same figure is the same file.
METADATA: dict[str, Any] = {
    ".png": {"Software": None},
    ".pdf": {"CreationDate": None},
    ".svg": {"Date": None},
}


def save_figure(figure: "Figure", path: Path) -> None:
    """Write the figure whole or not at all, in the format of its name. Its layout is then fixed."""
    _fix_layout(figure)
    suffix = path.suffix.lower()
    with replacing(path.resolve()) as draft:  # a link stays one
        figure.savefig(draft, format=suffix[1:], metadata=METADATA[suffix])


def _fix_layout(figure: "Figure") -> None:
    """A figure that has a layout engine is drawn twice for each file."""
    from matplotlib import rcParams

    if engine := figure.get_layout_engine():
        on_screen, saved = figure.dpi, rcParams["savefig.dpi"]
        figure.set_dpi(on_screen if saved == "figure" else saved)
        engine.execute(figure)
        figure.set_dpi(on_screen)
        figure.set_layout_engine(None)
