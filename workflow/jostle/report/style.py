"""How matplotlib's figures look, and how they are saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from jostle.errors import JostleError, options
from jostle.files import replacing
from jostle.report.drawing.shapes import COLORS, RULE
from jostle.report.fonts import borrow_letters

_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.color": RULE,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
    "savefig.dpi": 150,
    "svg.hashsalt": "jostle",
    "text.parse_math": False,  # A name with two dollar signs is still a name.
}
# Per format, the metadata that would make two saves of one figure differ.
_UNSTAMPED: dict[str, dict[str, None]] = {
    ".pdf": {"CreationDate": None},
    ".png": {},
    ".svg": {"Date": None},
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Build figures inside this block. It ignores the user's matplotlibrc.

    No text is read as mathtext, so a logarithmic axis needs a plain tick formatter.
    """
    with matplotlib.style.context(["default", _SETTINGS]):
        yield


def check_figure_path(path: Path) -> None:
    """Refuse a path that `save_figure` would refuse, before any work is spent on the figure."""
    if path.suffix.lower() not in _UNSTAMPED:
        raise JostleError(
            f"Can't save a figure as {path}: its suffix sets the format. "
            + options(path.suffix, _UNSTAMPED)
        )


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure in the format of the path's suffix; the same figure gives the same bytes."""
    check_figure_path(path)
    # Without this, saving would add a layout engine to a figure that was laid out by hand.
    as_made = matplotlib.rc_context({"figure.constrained_layout.use": False})
    with figure_style(), as_made, replacing(path) as draft:
        borrow_letters(figure)
        figure.savefig(draft, metadata=_UNSTAMPED[path.suffix.lower()])
