"""A pair shown together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from human_exp.protocol.fields import Seconds
from human_exp.protocol.items import Stimulus
from human_exp.session.interface import EventMarker, Frame
from human_exp.trials.kind import TrialKind, require_pairs
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.protocol import Protocol


class Pair(TrialKind):
    """The cue stands above its partner for `seconds`."""

    kind: str = "pair"
    seconds: Seconds = 3.0

    presents = True
    texts = {
        "en": {
            "how_pair": "You will see pairs, with one {item} above the other. Try to remember "
            "which go together."
        },
        "fr": {
            "how_pair": "Vous verrez des paires, un {item} au-dessus de l'autre. Essayez de "
            "retenir lesquels vont ensemble."
        },
    }

    def run(self, trial: Trial) -> None:
        """Show and log both items together, unless the log has that. Any rating follows."""
        cue, partner = trial.stimulus.items
        frame = Frame(partner, cue=cue, role="pair", marker=EventMarker.PAIR)
        trial.present_whole([(frame, self.seconds)], reminder=Frame(cue))

    def check(self, stimuli: Sequence[Stimulus]) -> None:
        """Refuse any sequence that is not a pair."""
        require_pairs(self.kind, stimuli)

    def phrase(self) -> str:
        """Return its name in Methods, with the seconds for a pair."""
        return f"study ({self.seconds:g} s a pair)"

    def methods(self, protocol: "Protocol") -> str:
        """Return the sentence of Methods that explains how a pair was shown."""
        return "For study, the two {item}s of a pair were shown together."
