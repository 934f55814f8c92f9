"""All that the procedure knows of a screen. PsychoPy serves it in the lab, a robot in dry runs."""

from typing import Any, Literal, NamedTuple, Protocol

ENTER = "enter"
BACKSPACE = "backspace"
ESCAPE = "escape"
CONTINUE, QUIT = "C", "Q"  # on the pause screen
DONT_KNOW = " "
FRAME_SECONDS = 1 / 60
COLOURS = {"stimulus": "black", "typed": "navy", "right": "darkgreen", "wrong": "red"}


class Question(NamedTuple):
    """What a frame asks for. A person reads that off the screen, and a robot here."""

    kind: Literal["proceed", "keyboard", "sum", "recall", "question", "paused", "disturbed"]
    expected: str = ""
    sequence: str = ""
    material: str = ""


class Frame(NamedTuple):
    """`text` is large and central, `message` a paragraph above it, `footer` a line below.

    `role` says what the text is, for a participant that does not read the screen. A presentation
    is a `first` item and then each `next` one.
    """

    text: str = ""
    style: Literal["stimulus", "typed", "right", "wrong"] = "stimulus"
    message: str = ""
    footer: str = ""
    question: Question | None = None
    role: Literal["", "first", "next", "cue", "correction", "term"] = ""


BLANK = Frame()


class Key(NamedTuple):
    name: str  # a character as it was typed, ENTER, BACKSPACE or ESCAPE
    time: float


class Disturbance(Exception):
    """The participant could not follow the session. `seconds` passed unseen by the clock."""

    def __init__(self, cause: Literal["freeze", "sleep", "focus", "covered"], seconds: float = 0):
        super().__init__(cause, seconds)
        self.cause, self.seconds = cause, seconds


class Screen(Protocol):
    """`show` and `next_key` raise each `Disturbance` once, in place of their work."""

    def now(self) -> float:
        """Seconds on a monotonic clock, which stamps onsets and keys and skips a freeze."""

    def show(self, frame: Frame, seconds: float = 0) -> float:
        """Lets the last frame have its time, shows this one, and returns its onset at once."""

    def next_key(self, timeout: float) -> Key | None:
        """The oldest key not yet taken, waiting up to `timeout` seconds for one."""

    def describe(self) -> dict[str, Any]:
        """What the log should record of the apparatus."""
