"""The look of every exported figure: journal widths, real text, legible in greyscale."""

import threading
import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import IO, Any, ParamSpec, TypeVar

import matplotlib
from matplotlib.figure import Figure

from analysis import fonts

COLUMN_WIDTH, PAGE_WIDTH = 3.35, 7.0  # inches

# For conditions, models and other levels of a factor. Mostly after Paul Tol's muted scheme, which
# colour-blind viewers can tell apart. Blue and orange are left to the materials in the window.
COLOURS = ("#332288", "#999933", "#882255", "#1B7F86", "#7A4A21", "#9966CC", "#666666")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv"

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # a dollar sign in a user's label is a dollar sign
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}

_ONE_AT_A_TIME = threading.RLock()  # matplotlib's style is global

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def styled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function to draw or save in our style, leaving the caller's style alone.

    Only one thread at a time runs such a function, since matplotlib's style is global.
    """

    @wraps(function)
    def in_style(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        """Call the function under our style, while holding the lock."""
        with _ONE_AT_A_TIME, matplotlib.rc_context(_STYLE):
            return function(*arguments, **keywords)

    return in_style


def line_style(index: int, markers: bool = True) -> dict[str, Any]:
    """Return the colour, dashes and (with `markers`) marker of line number `index`, as keywords."""
    style = {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}
    return style | {"marker": _MARKERS[index % len(_MARKERS)]} if markers else style


@styled
def save(figure: Figure, file: Path | IO[bytes], kind: str, **options: Any) -> dict[str, str]:
    """Save a figure as "svg", "pdf" or "png". `options` are those of `savefig`.

    An SVG keeps all its text, for its viewer's fonts to draw. In the others, words that no font on
    this computer has are replaced. Returns the stand-in for each such word. The figure is given
    fallback fonts for its labels, if it needs them.
    """
    fonts.use_fonts_for_labels(figure)
    if kind == "svg":
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support")
            figure.savefig(file, format=kind, **options)
        return {}
    with fonts.undrawable_replaced(figure) as stand_ins:
        figure.savefig(file, format=kind, **options)
    return stand_ins
