"""Fonts that have a glyph for all that will be shown. PsychoPy would silently draw boxes."""

import ctypes
import os
import re
import sys
import textwrap
import unicodedata
from typing import Any

from engine.errors import InputError

# These have the same metrics as those asked for.
_SUBSTITUTES = {"Courier New": "Liberation Mono", "Arial": "Liberation Sans"}
_FOR_MESSAGES = (
    *("Arial", "Liberation Sans", "DejaVu Sans", "Segoe UI", "Noto Sans", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic"),
)
_UNASSIGNED = "\u0378"  # so every font draws its sign for a missing glyph
# From Hebrew and Arabic to Sinhala, and Tibetan, Myanmar and Khmer. pyglet cannot shape them.
_NEEDS_SHAPING = re.compile("[\u0590-\u0dff\u0f00-\u109f\u1780-\u17ff]")
_COLUMNS = 56
_FACE_NAME_BYTES = 31  # the most that Windows takes


class FontError(InputError):
    """No font on this computer can draw all that a session shows."""


def for_characters(font: str, characters: str) -> str:
    """Return the name of this font, or else of its substitute, if it has all the characters.

    Raises `FontError` if neither is installed and has them, or for a combining mark that the screen
    cannot draw.
    """
    _check_marks(unicodedata.normalize("NFC", characters))
    return _first_to_show(list(filter(None, (font, _SUBSTITUTES.get(font)))), characters)


def for_messages(text: str) -> str:
    """Return the first of the usual fonts for messages that has every character of this text.

    Raises `FontError` if no installed one has, or for a combining mark that the screen cannot draw.
    """
    _check_marks(as_drawn(text))  # which leaves out Arabic vowel marks, as most prose does
    return _first_to_show(list(_FOR_MESSAGES), text)


def as_drawn(text: str) -> str:
    """Prepare text for pyglet: wrap it, join Arabic letters, and reverse right-to-left lines.

    pyglet draws glyph by glyph from the left, and breaks lines only at spaces. Text without
    right-to-left or wide East Asian characters only has its accents composed.
    """
    text = unicodedata.normalize("NFC", text)
    from_the_right = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    wide = any(unicodedata.east_asian_width(character) == "W" for character in text)
    if not (from_the_right or wide):
        return text
    from arabic_reshaper import reshape
    from bidi import get_display

    columns = _COLUMNS // 2 if wide else _COLUMNS
    lines = (
        line for paragraph in text.split("\n") for line in textwrap.wrap(paragraph, columns) or [""]
    )
    return "\n".join(str(get_display(reshape(line))) for line in lines)


def _check_marks(text: str) -> None:
    """Raise a `FontError` if the text has a combining mark that would be lost or misplaced.

    On Linux pyglet draws only the letter under such a mark, so two words could look the same.
    """
    for character in text:
        is_mark = unicodedata.category(character).startswith("M")
        if is_mark and (sys.platform == "linux" or _NEEDS_SHAPING.match(character)):
            raise FontError(
                f"The screen cannot draw the combining mark {unicodedata.name(character)}. "
                "Write the items and texts without such marks, or show the words as pictures."
            )


def _first_to_show(names: list[str], text: str) -> str:
    """Return the first installed font that can draw the text, or raise a `FontError`."""
    import pyglet

    if sys.platform == "linux":  # pyglet encodes a font's path as Latin-1, and then cannot find it
        from pyglet.font import freetype

        freetype.asbytes = os.fsencode
    visible = {
        character for character in as_drawn(text) if unicodedata.category(character)[0] not in "CZ"
    }
    lacking = {}
    is_installed = _installed_on_windows if sys.platform == "win32" else pyglet.font.have_font
    for name in filter(is_installed, names):
        font = pyglet.font.load(name, 16)
        box = _glyph_image(font, _UNASSIGNED)
        lacking[name] = sorted(
            character for character in visible if _glyph_image(font, character) == box
        )
        if not lacking[name]:
            return name
    if not lacking:
        raise FontError(
            f"The font {names[0]} is missing from this computer. Install {' or '.join(names[:2])}."
        )
    best = min(lacking, key=lambda name: len(lacking[name]))
    absent = ", ".join(name for name in names if name not in lacking)
    raise FontError(
        f"The font {best} cannot show {' '.join(lacking[best][:10])}. Change the text or the font"
        + (f", or install one that can, of: {absent}." if absent else ".")
    )


def _installed_on_windows(name: str) -> bool:
    """Return whether Windows has a font of this name, and make pyglet able to load it.

    PsychoPy pins pyglet 1.4 there. Its list of fonts ends at the first name that is not ASCII,
    and it cannot encode a name beyond Latin-1 for the font's metrics.
    """
    from pyglet.font import win32

    win32.asbytes = lambda text: text.encode("mbcs", "replace")[:_FACE_NAME_BYTES]
    family = ctypes.c_void_p()
    win32.gdiplus.GdipCreateFontFamilyFromName(ctypes.c_wchar_p(name), None, ctypes.byref(family))
    if family:
        win32.gdiplus.GdipDeleteFontFamily(family)
    return bool(family)


def _glyph_image(font: Any, character: str) -> tuple[int, bytes]:
    """Return a character's width and pixels in a font, to tell it from a missing glyph's box."""
    (glyph,) = font.get_glyphs(character)
    pixels = glyph.get_image_data().get_data("RGBA", 4 * glyph.width) if glyph.width else b""
    return glyph.advance, bytes(pixels)
