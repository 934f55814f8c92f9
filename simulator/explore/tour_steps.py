"""What the guided tour says, and what it has Explore do meanwhile."""

from typing import NamedTuple

from engine.files import simulations
from engine.history import END, START, History, Moment, Stage
from simulator.explore.model.player import Player
from simulator.explore.model.speeds import NORMAL, SPEEDS
from simulator.explore.view import FIRST_SIMULATION, ExploreView

_TRANSFER, _SECOND_MATERIAL = Moment(Stage(2, False)), Moment.epoch(2)


class Scene(NamedTuple):
    page: str
    branch: str
    start: Moment
    until: Moment = END
    simulation: str = FIRST_SIMULATION

    def stage(self, explore: ExploreView) -> None:
        def play(player: Player) -> None:
            player.select(self.branch)
            player.go_to(self.start)
            player.play(self.until)

        explore.transport.speed.setValue(SPEEDS.index(NORMAL))
        explore.document.replace(lambda _: History(simulations.load(self.simulation)))
        explore.session.do(play)
        explore.tabs.setCurrentWidget(page := getattr(explore, self.page))
        if page is explore.reverberation:
            explore.reverberation.inject()


class Step(NamedTuple):
    heading: str
    text: str
    scene: Scene | None  # None for the published results, which Analysis shows


STEPS = [
    Step(
        "Learning",
        "NET 1 is learning a sequence, A. Each item is a pattern of 100 units, and from each the "
        "network must produce the next. The pink dots are its mistakes: watch them go.",
        Scene("networks", "none", START, _TRANSFER),
    ),
    Step(
        "Forgetting",
        "Now it learns a second sequence, B, and nothing else. In the left plot, errors on A shoot "
        "up within a few epochs, long before B is learned. That is catastrophic forgetting.",
        Scene("networks", "none", _SECOND_MATERIAL),
    ),
    Step(
        "Reverberation",
        "Back to before B. The network also learned to copy its input. Feed it noise, then its own "
        "copy again and again, and it usually settles on an item of A. Press Inject for new noise.",
        Scene("reverberation", "refresh", _SECOND_MATERIAL, _SECOND_MATERIAL),
    ),
    Step(
        "Refreshing",
        "So noise can draw out a memory, as pseudopatterns. NET 2 learns those of NET 1. Then it "
        "feeds its own back while NET 1 learns B, and A survives although no item of it was kept.",
        Scene("networks", "refresh", _TRANSFER),
    ),
    Step(
        "Attractors",
        "The same again, from within. Noise falls toward the items that a network knows. Without "
        "refreshing (right), those of A stop attracting it. With refreshing (left), they hold.",
        Scene("attractors", "refresh", _SECOND_MATERIAL),
    ),
    Step(
        "The human task",
        "People learned four short sequences and then a long one. Given the same task, the model "
        "with refreshing first loses some of the old items, and then gets most of them back.",
        Scene("networks", "refresh", _SECOND_MATERIAL, simulation="human-task"),
    ),
    Step(
        "The human curve",
        "Here is what the paper reports of its participants, beside the model. Lab runs that "
        "experiment on participants of your own, and Analysis compares them with the model.",
        None,
    ),
]
