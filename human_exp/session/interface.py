"""All that the procedure knows of a screen. PsychoPy serves it in the lab, a robot in dry runs."""

from enum import IntEnum
from typing import Any, Literal, NamedTuple, Protocol, Self

from human_exp.protocol.items import Stimulus

ENTER = "enter"
BACKSPACE = "backspace"
ESCAPE = "escape"
CONTINUE, QUIT = "C", "Q"  # on the pause screen
DONT_KNOW = " "
FRAME_SECONDS = 1 / 60
COLOURS = {"stimulus": "black", "typed": "navy", "right": "darkgreen", "wrong": "red"}


class EventMarker(IntEnum):
    """The byte that goes to the serial port with a frame. It also lights the photodiode's patch."""

    NONE = 0
    FIRST_ITEM = 1
    NEXT_ITEM = 2
    PAIR = 3
    CUE = 4
    TERM = 5
    QUESTION = 6
    RATING = 7
    RIGHT = 8
    WRONG = 9


class Question(NamedTuple):
    """What a frame asks for. A person reads that off the screen, and a robot here.

    `kind` is a kind of trial, or "proceed", "keyboard", "question", "paused" or "disturbed".
    """

    kind: str
    expected: str = ""  # what someone who is right types or presses
    sequence: str = ""
    material: str = ""
    position: int = 0
    options: tuple[str, ...] = ()
    keys: str = ""  # if one of these is the whole answer, without Enter

    @classmethod
    def about(cls, kind: str, stimulus: Stimulus, position: int) -> Self:
        """Make the question for the item at one position of a sequence, counted from 1."""
        expected = stimulus.items[position - 1]
        return cls(kind, expected, stimulus.sequence, stimulus.material, position)

    def logged(self) -> dict[str, Any]:
        """Return the question's fields for the log: its kind, and any sequence and options.

        A sequence comes with the position, and options with their keys. The right answer is left
        out.
        """
        fields: dict[str, Any] = {"kind": self.kind}
        if self.sequence:
            fields |= {"sequence": self.sequence, "position": self.position}
        if self.options:
            fields |= {"options": list(self.options), "option_keys": self.keys}
        return fields


class Option(NamedTuple):
    """One option of a choice or a rating, as it is drawn."""

    item: str
    caption: str  # in small type under it, such as its key


class Frame(NamedTuple):
    """What is on the screen at one time.

    `text` is large and central, with any `cue` above it and `options` under it. Each of those can
    be a picture. `message` is a paragraph at the top, and `footer` a line at the bottom.

    `role` says what the items are, for a participant that does not read the screen. A presentation
    is a `first` item and then each `next` one, or a `pair`.
    """

    text: str = ""
    style: Literal["stimulus", "typed", "right", "wrong"] = "stimulus"
    message: str = ""
    footer: str = ""
    question: Question | None = None
    role: Literal["", "first", "next", "pair", "cue", "correction", "term"] = ""
    cue: str = ""
    options: tuple[Option, ...] = ()
    marker: EventMarker = EventMarker.NONE

    @property
    def new_items(self) -> list[tuple[str, str]]:
        """The (role, item) pairs that a simulated participant can learn from this frame.

        A pair gives its cue as "first" and its partner as "next". A question gives its cue, and any
        other frame its text. A frame without a role gives none.
        """
        if self.role == "pair":
            return [("first", self.cue), ("next", self.text)]
        return [(self.role, self.cue if self.question else self.text)] if self.role else []


BLANK = Frame()


class Key(NamedTuple):
    """A key press, with its time on the screen's clock."""

    name: str  # a character as it was typed, ENTER, BACKSPACE or ESCAPE
    time: float


class Disturbance(Exception):
    """Raised when the participant could not follow the session, as when the computer slept.

    `seconds` is the time that passed without the screen's clock counting it.
    """

    def __init__(
        self, cause: Literal["freeze", "sleep", "focus", "covered", "markers"], seconds: float = 0
    ):
        super().__init__(cause, seconds)
        self.cause, self.seconds = cause, seconds


class Screen(Protocol):
    """A display with a keyboard and a clock.

    `show` and `next_key` raise each `Disturbance` once, in place of their work.
    """

    def now(self) -> float:
        """Return seconds on a monotonic clock, which stamps onsets and keys and skips a freeze."""

    def show(self, frame: Frame, seconds: float = 0) -> float:
        """Wait until the last frame has had its seconds, show this one, and return its onset."""

    def next_key(self, timeout: float) -> Key | None:
        """Return the oldest key not yet taken, waiting up to `timeout` seconds, or else None."""

    def describe(self) -> dict[str, Any]:
        """Return what the log should record of the apparatus."""
