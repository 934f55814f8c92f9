"""What the guided tour says, and what it has Explore do meanwhile."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from engine import load
from engine.history import END, START, History, Moment, Stage
from simulator.explore.model.player import Player
from simulator.explore.model.probe import Probe
from simulator.explore.model.speeds import NORMAL, SPEEDS
from simulator.explore.view import FIRST_SIMULATION, ExploreView

_TRANSFER, _SECOND_WORD = Moment(Stage(2, False)), Moment.epoch(2)


class Scene(NamedTuple):
    """What a step of the tour shows: a tab, a branch, and the stretch of the run to play."""

    page: str
    branch: str
    start: Moment
    until: Moment = END
    simulation: str = FIRST_SIMULATION

    def set_up(self, explore: ExploreView) -> None:
        """Replace the run with the scene's simulation, open its tab, and play its stretch.

        Nothing is asked first, and the speed is set to normal. The Reverberation tab gets noise as
        its cue.
        """

        def play(player: Player) -> None:
            """Watch the scene's branch, and play from its start to its end."""
            player.select(self.branch)
            player.go_to(self.start)
            player.play(self.until)

        explore.transport.speed.setValue(SPEEDS.index(NORMAL))
        explore.document.replace(lambda _: History(load(self.simulation)))
        explore.playback.do(play)
        explore.tabs.setCurrentWidget(page := getattr(explore, self.page))
        if page is explore.reverberation:
            explore.reverberation.give(Probe(seed=1))


class TourStep(NamedTuple):
    """A step's words, its scene, and the widget that it points at."""

    heading: str
    text: str
    scene: Scene | None  # None leaves the run as it is
    subject: Callable[[ExploreView], QWidget] | None  # None for the bar of the three views


STEPS = [
    TourStep(
        "Learning",
        "A network learns to spell MEMORY: shown one letter, it must draw the next. The blue row "
        "is what it draws from the M alone. Two copies of it, left and right, start out alike.",
        Scene("networks", "refresh", START, _TRANSFER),
        lambda explore: explore.networks.sides.recalled[0],
    ),
    TourStep(
        "Forgetting",
        "Now both learn FLIGHTS. Watch the right one, which learns nothing else: its MEMORY "
        "dissolves as the new word takes shape. That is catastrophic forgetting.",
        Scene("networks", "none", _SECOND_WORD),
        lambda explore: explore.networks.sides.curves[1],
    ),
    TourStep(
        "Reverberation",
        "Back to before FLIGHTS. The network has also learned to copy its input. Fed noise, and "
        "then its own copy again and again, it usually settles on a letter of MEMORY.",
        Scene("reverberation", "refresh", _SECOND_WORD, _SECOND_WORD),
        lambda explore: explore.reverberation.maps[0],
    ),
    TourStep(
        "Transfer",
        "What noise draws out is a pseudopattern. NET 2 learns from those of NET 1 alone, and "
        "never sees the word. On the wall beside it, its own answers to noise turn into letters.",
        Scene("networks", "refresh", _TRANSFER, _SECOND_WORD),
        lambda explore: explore.networks.wall,
    ),
    TourStep(
        "Refreshing",
        "While the left network learns FLIGHTS, NET 2's pseudopatterns are mixed in. Its MEMORY "
        "holds, although no letter of it was stored.",
        Scene("networks", "refresh", _SECOND_WORD),
        lambda explore: explore.networks.sides.curves[0],
    ),
    TourStep(
        "Attractors",
        "The same from within. Each line is noise that falls toward a letter which the network "
        "knows. On the left the blue letters keep a share of it. On the right they lose it to the "
        "new word.",
        Scene("attractors", "refresh", _SECOND_WORD),
        lambda explore: explore.attractors.maps[0],
    ),
    TourStep(
        "The human task",
        "People learned four short sequences and then a long one. Given the same task, the model "
        "with refreshing (left) first loses some of the old items, and then gets most of them "
        "back.",
        Scene("networks", "refresh", _SECOND_WORD, simulation="human-task"),
        lambda explore: explore.networks.sides.curves[0],
    ),
    TourStep(
        "Your turn",
        "Move one of these sliders. A network with that setting appears beside the original, and "
        "runs up to the same moment. The Help menu has six exercises.",
        None,
        lambda explore: explore.knobs,
    ),
    TourStep(
        "People",
        "Lab runs the experiment on participants of your own, and Analysis compares them with the "
        "model. Each has a button that fills it with a demonstration.",
        None,
        None,
    ),
]
