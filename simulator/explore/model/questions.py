"""Evidence, from the networks as they stand, on two questions that every class asks."""

from typing import Literal, NamedTuple

import numpy as np

from engine import attractors
from engine.pseudopatterns import distances
from simulator.explore.model.frames import Snapshot
from simulator.explore.model.recital import Recital, Tile

_MOST_ITEMS = 12


class Spelling(NamedTuple):
    """How NET 2 gives the first sequence when it is asked in one way."""

    how: str
    symbols: list[str]  # the cue, and then what each answer is nearest to
    right: int
    recital: Recital

    @property
    def heading(self) -> str:
        """How NET 2 was asked and how many answers are right, as "How: 3 of 5 recognisable"."""
        return f"{self.how}: {self.right} of {len(self.symbols) - 1} recognisable"


def spellings(snapshot: Snapshot) -> list[Spelling]:
    """Return three `Spelling`s of how NET 2 gives the first sequence, up to its twelfth answer.

    It recalls by itself, then is told each item in its own context, and then is told each item in
    NET 1's context.
    """
    run, sizes = snapshot.run, snapshot.run.settings.sizes
    materials, (net_1, net_2) = run.materials, run.networks
    name = next(iter(run.schedule.taught or run.schedule.materials))
    span = run.schedule.sequence_rows(name)[0]
    rows = slice(span.start, min(span.stop, span.start + _MOST_ITEMS))
    steps, colour = materials.associations[rows], snapshot.colour_of(name)
    cue, has_pictures = steps[0].item, run.simulation.picture is not None

    def answers(inputs: np.ndarray) -> np.ndarray:
        """Return NET 2's next-item outputs for the sequence's rows of these inputs."""
        return net_2.respond(inputs[rows]).outputs[:, sizes.copy_units :]

    def spelling(how: str, outputs: np.ndarray) -> Spelling:
        """Read outputs as their nearest symbols, and mark each as right or wrong."""
        nearest = distances(outputs, materials.answer_codes).argmin(axis=1)
        symbols = [materials.answers[at] for at in nearest]
        tiles = [Tile(cue, "cue", colour, cue, materials.codes[cue] if has_pictures else None)]
        for step, symbol, output in zip(steps, symbols, outputs, strict=True):
            kind: Literal["correct", "wrong"] = "correct" if symbol == step.next_item else "wrong"
            tiles.append(
                Tile(symbol, kind, colour, step.next_item, output if has_pictures else None)
            )
        right = sum(tile.kind == "correct" for tile in tiles)
        return Spelling(how, [cue, *symbols], right, Recital([tiles], ""))

    true = materials.patterns
    return [
        spelling("NET 2 by itself", run.recall(2).states.outputs[rows]),
        spelling("Told each item, in its own context", answers(net_2.unroll(true).inputs)),
        spelling("Told each item, in NET 1's context", answers(net_1.unroll(true).inputs)),
    ]


class NoiseAndRecall(NamedTuple):
    """For each learned state of a NET 1, the noise that it draws and how well it is answered."""

    title: str
    labels: list[str]
    colours: list[int]
    shares: np.ndarray
    recalled: np.ndarray  # the share of its associations that are right, by the usual accuracy

    @classmethod
    def of(cls, snapshot: Snapshot) -> "NoiseAndRecall":
        """Measure how often noise settles on each learned state of NET 1, and each one's recall."""
        run, settings = snapshot.run, snapshot.run.settings
        states = attractors.States(run.materials, settings.item_units)
        basins = attractors.basins(run.networks[0], states, noise_share=settings.noise_share)
        scores = run.recall(1).scores[run.simulation.accuracy]
        steps = run.materials.associations
        if run.materials.labels:
            names = np.array([step.next_item for step in steps])
        elif states.labels == states.materials:  # there are so many items that they are grouped
            names = np.array([step.material for step in steps])
        else:
            names = np.array([step.item for step in steps])
        recalled = np.array([scores[names == label].mean() for label in states.labels])
        colours = [snapshot.colour_of(material) for material in states.materials]
        return cls(f"NET 1 ({snapshot.phrase})", states.labels, colours, basins.shares, recalled)

    @property
    def example(self) -> str:
        """A sentence on the fully recalled states that draw the least and the most noise.

        With fewer than two such states, it tells the user to play on.
        """
        known = np.flatnonzero(self.recalled == 1)
        if len(known) < 2:
            return "Play until something has been learned, and then compare the bars."
        least, *_, most = known[np.argsort(self.shares[known], kind="stable")]
        return (
            f"Here {self.labels[least]} and {self.labels[most]} are both answered rightly, and "
            f"they draw {self.shares[least]:.0%} and {self.shares[most]:.0%} of the noise."
        )
