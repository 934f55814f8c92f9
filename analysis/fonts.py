"""Users' labels in any script: finding a font that has them, or a stand-in where none does."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_USUAL = "DejaVu Sans"


def use_fonts_for_labels(figure: Figure) -> None:
    """Give a figure's texts fallback fonts for any characters that the usual font lacks.

    The figure is changed in place, with the installed fonts that have those characters.
    """
    families = {_family_with(character) for text in _texts(figure) for character in text.get_text()}
    if others := sorted(family for family in families - {_USUAL} if family):
        for axis in _axes(figure):
            axis.set_tick_params(labelfontfamily=[_USUAL, *others])
        for text in _texts(figure):
            text.set_fontfamily([_USUAL, *others])


@contextmanager
def undrawable_replaced(figure: Figure) -> Iterator[dict[str, str]]:
    """Put [1], [2] and so on for words that no installed font has, which would be drawn as boxes.

    Yields the stand-in for each such word, and puts the words back afterwards.
    """
    characters = {character for text in _texts(figure) for character in text.get_text()}
    lacking = re.escape(
        "".join(character for character in characters if not _family_with(character))
    )
    stand_ins: dict[str, str] = {}
    if not lacking:
        yield stand_ins
        return

    def stand_in(word: re.Match[str]) -> str:
        """Return the number in brackets that stands for a word, giving a new word the next one."""
        return stand_ins.setdefault(word[0], f"[{len(stand_ins) + 1}]")

    def drawable(text: str) -> str:
        """Return a text with a stand-in for each run of characters that no font has."""
        return re.sub(f"[{lacking}]+", stand_in, text)

    with ExitStack() as restore:
        # A tick's text is made anew at each drawing, so it has to be set through its axis.
        for axis in _axes(figure):
            places = axis.get_ticklocs()
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if (changed := [*map(drawable, labels)]) != labels:
                restore.callback(axis.set_ticks, places, labels)
                axis.set_ticks(places, changed)
        for text in _texts(figure):
            restore.callback(text.set_text, text.get_text())
            text.set_text(drawable(text.get_text()))
        yield stand_ins


def _texts(figure: Figure) -> list[Text]:
    """Return every text in a figure."""
    return figure.findobj(Text)


def _axes(figure: Figure) -> Iterator[Axis]:
    """Yield the x and the y axis of each panel of a figure."""
    return (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis))


@cache
def _family_with(character: str) -> str | None:
    """Return an installed font family that has this character, the usual one first, or None."""
    if character.isascii():
        return _USUAL
    # The "Last Resort" fonts have a box for every character.
    installed = {font.name for font in font_manager.fontManager.ttflist if "Last" not in font.name}
    for family in _USUAL, *sorted(installed, key=lambda name: ("Sans" not in name, name)):
        if _font(family).get_char_index(ord(character)):
            return family
    return None


def _font(family: str) -> FT2Font:
    """Load the font of a family."""
    properties = font_manager.FontProperties(family=[family])
    return font_manager.get_font(font_manager.findfont(properties))
