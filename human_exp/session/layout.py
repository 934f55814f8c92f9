"""Where each part of a frame goes. The real window and the editor's preview both draw from this.

Lengths are shares of the screen's height, measured from its centre, with y upwards.
"""

import math
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from human_exp.session.interface import COLOURS, Frame, Option

MESSAGE_WIDTH = 1.15
LARGEST_PICTURE = 0.4
_CHARACTER_WIDTH = 0.6  # of the items' font, as a share of its size
_LARGEST_IN_PAIR = 0.11
_PATCH = 0.06


class Drawing(NamedTuple):
    """Text in the items' font, text in the messages' font, or a picture.

    `size` is the size of the font, or the side of the square that a picture must fit in. A message
    that `rises` has its last line at `y`, and all else is centred there.
    """

    kind: Literal["item", "message", "picture"]
    content: str
    x: float
    y: float
    size: float
    colour: str = "black"
    rises: bool = False


def lay_out(
    frame: Frame, character_height: float, aspect: float, pictures: Container[str]
) -> list[Drawing]:
    """Return the place, size and colour of each text and picture in a frame.

    The screen is `aspect` times as wide as it is high. `pictures` are the items that are pictures.
    """

    def item(text: str, y: float, picture_size: float, height: float, colour: str) -> Drawing:
        """Return the drawing of a picture, or of a text made small enough to fit the screen."""
        if text in pictures:
            return Drawing("picture", text, 0, y, picture_size)
        fitting = 0.9 * aspect / (_CHARACTER_WIDTH * len(text))
        return Drawing("item", text, 0, y, min(height, fitting), colour)

    drawings, colour, top = [], COLOURS[frame.style], 0.0
    if frame.cue:
        height, is_picture = min(character_height, _LARGEST_IN_PAIR), frame.cue in pictures
        drawings.append(item(frame.cue, 0.17 if is_picture else 0.09, 0.3, height, "black"))
        top = 0.32 if is_picture else 0.09 + 0.6 * height
        if frame.text:
            y = -0.13 if frame.text in pictures else -0.07
            drawings.append(item(frame.text, y, 0.26, height, colour))
    elif frame.text:
        height = min(character_height, _LARGEST_IN_PAIR) if frame.options else character_height
        drawings.append(item(frame.text, 0, LARGEST_PICTURE, height, colour))
        top = 0.2 if frame.text in pictures else 0.6 * height
    if frame.options:
        is_alone = bool(frame.cue) and not frame.text
        drawings += _lay_out_options(frame.options, is_alone, character_height, aspect, pictures)
    if frame.message:
        is_long = len(frame.message) >= 450 or (top > 0.3 and len(frame.message) > 100)
        size = 0.028 if is_long else 0.036
        y = top + 0.03 if top else 0  # above the items, or else in the middle
        drawings.append(Drawing("message", frame.message, 0, y, size, rises=bool(top)))
    if frame.footer:
        drawings.append(Drawing("message", frame.footer, 0, -0.44, 0.03, "dimgray"))
    return drawings


def patch_place(corner: str, aspect: float) -> tuple[float, float, float]:
    """Return x, y and side of the photodiode's square, in a corner such as "top-left".

    They are shares of the screen's height, and x and y are measured from its centre.
    """
    x, y = (aspect - _PATCH) / 2, (1 - _PATCH) / 2
    if corner.endswith("left"):
        x = -x
    if corner.startswith("bottom"):
        y = -y
    return x, y, _PATCH


def _lay_out_options(
    options: tuple[Option, ...],
    is_alone: bool,
    character_height: float,
    aspect: float,
    pictures: Container[str],
) -> Iterator[Drawing]:
    """Yield the drawings of options side by side, with captions, in two rows if they need it.

    They stand higher if `is_alone`, when nothing but a cue shares the screen.
    """
    longest = max(
        (len(option.item) for option in options if option.item not in pictures), default=1
    )
    is_wide = longest > 1 or any(option.item in pictures for option in options)
    rows = 2 if is_alone and is_wide and len(options) > 4 else 1
    per_row = math.ceil(len(options) / rows)
    width = min(0.92 * aspect / per_row, 0.6 if is_wide else 0.2)
    height = min(0.6 * character_height, 0.07, 0.85 * width / (_CHARACTER_WIDTH * longest))
    side = min(0.85 * width, 0.26 if rows == 1 else 0.15)
    tallest = side if any(option.item in pictures for option in options) else height
    first_y = -0.33
    if is_alone:
        first_y = -0.17 if rows == 1 else -0.09
    for index, option in enumerate(options):
        row, column = divmod(index, per_row)
        x = (column - (min(per_row, len(options) - row * per_row) - 1) / 2) * width
        y = first_y - 0.22 * row
        if option.item in pictures:
            yield Drawing("picture", option.item, x, y, side)
        else:
            yield Drawing("item", option.item, x, y, height)
        if option.caption:
            yield Drawing("message", option.caption, x, y - tallest / 2 - 0.03, 0.032, "navy")
