"""What a network gives back, line by line, in the form that suits the material."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from engine.measures import EXPECTED_SUPPORT, predictions_of
from simulator.explore.model.frames import Snapshot

_MOST_TILES = 600
_EXAMPLES_A_LABEL, _MOST_EXAMPLES = 2, 40
_MOST_SEARCHED = 200  # examples of a material
_MOST_GRAMMARS, _BEST_STRING_LENGTH = 6, 12
_KEY_TO_LABELS = "Examples that it has never learned, and the label that it gives each."
_KEY_TO_PREDICTIONS = (
    "Strings, and under each symbol those that it expects next. Struck out: wrongly."
)
_KEY_TO_PICTURES = (
    "Given the grey letter, it draws the rest. Even a smudge is “recognisable” if no other letter "
    "is nearer."
)
_KEY_TO_SYMBOLS = (
    "Recall from the first item. Outlined: blurred. Struck out: wrong. Plain: not yet met."
)

Kind = Literal["cue", "ahead", "correct", "blurred", "wrong"]  # "ahead" has not been taught yet


class Tile(NamedTuple):
    """A cue, or one of the network's answers."""

    text: str
    kind: Kind
    colour: int
    slot: str  # the text that it has room for
    picture: np.ndarray | None = None  # drawn above the text
    above: str = ""  # a symbol above the text, where there is no picture


class Recital(NamedTuple):
    """Lines of tiles, and a key that says how to read them."""

    lines: list[list[Tile]]
    key: str

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Recital":
        """Return the tiles that show what a branch answers, with the key to them.

        They are its labels for examples, its predictions for a grammar, or else its recall of the
        sequences, which is cut at 600 tiles.
        """
        simulation = snapshot.run.simulation
        if simulation.labels:
            return cls([list(_labelled_examples(snapshot))], _KEY_TO_LABELS)
        if "next_symbol" in simulation.measures:
            return cls(list(_predicted_strings(snapshot)), _KEY_TO_PREDICTIONS)
        lines, count = [], 0
        for line in _recalled_lines(snapshot):
            lines.append(line[: _MOST_TILES - count])
            if (count := count + len(line)) >= _MOST_TILES:
                break
        return cls(lines, _KEY_TO_PICTURES if simulation.picture else _KEY_TO_SYMBOLS)


def _recalled_lines(snapshot: Snapshot) -> Iterator[list[Tile]]:
    """Yield a line of tiles for each sequence: its cue, then what is recalled.

    A material's pairs share one line. Where items are not pictures, a material that is yet to be
    taught shows its right items.
    """
    run, recall, schedule = snapshot.run, snapshot.recall, snapshot.run.schedule
    outputs, steps = recall.states.outputs, recall.materials.associations
    has_pictures = run.simulation.picture and outputs.shape[1] == run.settings.item_units
    is_correct, is_nearest = recall.scores.items_correct, recall.scores.nearest_correct
    kinds = np.select([is_correct, is_nearest], ["correct", "blurred"], "wrong").tolist()
    for name, sequences in schedule.materials.items():
        colour, line = snapshot.colour_of(name), []
        is_ahead = run.phase < schedule.taught.get(name, [1])[0]
        for sequence, rows in zip(
            sequences[:_MOST_TILES], schedule.sequence_rows(name), strict=False
        ):
            cue = sequence[0]
            if has_pictures:
                line.append(Tile("", "cue", colour, "", recall.materials.codes[cue]))
            else:
                line.append(Tile(cue, "cue", colour, cue))
            for row in range(rows.start, rows.stop):
                wanted = steps[row].next_item
                if has_pictures:
                    line.append(Tile("", kinds[row], colour, "", outputs[row]))
                elif is_ahead:
                    line.append(Tile(wanted, "ahead", colour, wanted))
                else:
                    line.append(Tile(recall.symbols[row], kinds[row], colour, wanted))
            if len(sequence) > 2:
                yield line
                line = []
        if line:
            yield line


def _labelled_examples(snapshot: Snapshot) -> Iterator[Tile]:
    """Yield a few test examples of each class, each with the label that the network gives it."""
    recall, schedule, simulation = snapshot.recall, snapshot.run.schedule, snapshot.run.simulation
    steps, longest = recall.materials.associations, max(simulation.labels, key=len)
    rows_of: dict[str, list[int]] = {label: [] for label in simulation.labels[:_MOST_EXAMPLES]}
    for name in schedule.taught:
        span = schedule.rows[schedule.tested_as(name)]
        for row in range(span.start, min(span.stop, span.start + _MOST_SEARCHED)):
            if steps[row].next_item in rows_of:
                rows_of[steps[row].next_item].append(row)
    count = max(1, min(_EXAMPLES_A_LABEL, _MOST_EXAMPLES // len(rows_of)))
    for label, rows in rows_of.items():
        for row in rows[:count]:
            kind: Kind = "correct" if recall.scores.nearest_correct[row] else "wrong"
            tile = Tile(recall.symbols[row], kind, snapshot.colour_of(steps[row].material), longest)
            if simulation.picture:
                yield tile._replace(picture=recall.materials.codes[steps[row].item])
            else:
                yield tile._replace(above=label)


def _predicted_strings(snapshot: Snapshot) -> Iterator[list[Tile]]:
    """Yield a line of tiles for one string of each grammar, for up to six grammars.

    A tile has the symbol that was shown, above up to three that the network expects next.
    """
    run, materials = snapshot.run, snapshot.run.materials
    network = snapshot.recalling.networks[run.settings.tested_network - 1]
    for name in list(run.schedule.taught)[:_MOST_GRAMMARS]:
        strings = run.schedule.sequence_rows(name)
        rows = min(strings, key=lambda rows: abs(rows.stop - rows.start - _BEST_STRING_LENGTH))
        predictions, line = predictions_of(network, materials, materials.patterns, rows), []
        for row, support in enumerate(predictions.support, rows.start):
            least = EXPECTED_SUPPORT * support.max()
            best = [at for at in np.argsort(-support)[:3] if support[at] >= least]
            text = " ".join(materials.answers[at] for at in best)
            kind: Kind = "correct" if snapshot.recall.scores.next_symbol[row] else "wrong"
            shown = materials.associations[row].item
            line.append(Tile(text, kind, snapshot.colour_of(name), "X X X", above=shown))
        yield line
