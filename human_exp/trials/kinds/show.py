"""A presentation: the items of a sequence, one after the other."""

from typing import TYPE_CHECKING

from human_exp.protocol.fields import Seconds
from human_exp.session.interface import EventMarker, Frame
from human_exp.trials.kind import TrialKind
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.protocol import Protocol


class Show(TrialKind):
    """Each item stays for `seconds`, by default the protocol's `character_seconds`."""

    kind: str = "show"
    seconds: Seconds | None = None

    presents = True
    is_in_welcome = True
    texts = {
        "en": {"how_show": "You will see one {item} at a time. Watch, and try to remember."},
        "fr": {"how_show": "Vous verrez un {item} à la fois. Regardez, et essayez de retenir."},
    }

    def run(self, trial: Trial) -> None:
        """Show and log the items one by one, unless the log has that. Any rating follows."""
        seconds = self.seconds or trial.protocol.character_seconds
        trial.present_whole(item_frames(trial.stimulus.items, seconds))

    def phrase(self) -> str:
        """Return its name in Methods, with the seconds for an item if it sets them."""
        return f"presentation ({self.seconds:g} s an item)" if self.seconds else "presentation"

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that gives the timing of a presentation."""
        duration = "" if self.seconds else f" for {protocol.character_seconds:g} s"
        return (
            f"A presentation showed one {{item}} at a time{duration}, "
            f"{1000 * protocol.interval_seconds:g} ms apart."
        )


def item_frames(items: list[str], seconds: float) -> list[tuple[Frame, float]]:
    """Return a (frame, seconds) pair for each item. The first frame has the role "first"."""
    first = Frame(items[0], role="first", marker=EventMarker.FIRST_ITEM)
    others = (Frame(item, role="next", marker=EventMarker.NEXT_ITEM) for item in items[1:])
    return [(frame, seconds) for frame in (first, *others)]
