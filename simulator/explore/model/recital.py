"""What a network gives back, line by line, in the form that suits the material."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from engine.measures import EXPECTED_SUPPORT, predictions_of
from simulator.explore.model.frames import Snapshot

_MOST_TILES = 600
_EXAMPLES_A_LABEL, _MOST_EXAMPLES = 2, 40
_STRINGS_A_GRAMMAR, _LONGEST_STRING = 1, 12


class Tile(NamedTuple):
    text: str
    kind: Literal["cue", "ahead", "correct", "blurred", "wrong"]
    colour: int
    slot: str  # the text that it has room for
    picture: np.ndarray | None = None  # drawn above the text
    above: str = ""  # or else a symbol that is


class Recital(NamedTuple):
    lines: list[list[Tile]]
    key: str  # how to read it

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Recital":
        simulation = snapshot.run.simulation
        if simulation.labels:
            return cls(
                [list(_named_examples(snapshot))],
                "Examples that it has never learned, and the label that it gives each.",
            )
        if "next_symbol" in simulation.measures:
            key = "Strings, and under each symbol those that it expects next. Struck out: wrongly."
            return cls(list(_predicted(snapshot)), key)
        lines, count = [], 0
        for line in _recalled(snapshot):
            lines.append(line[: _MOST_TILES - count])
            if (count := count + len(line)) >= _MOST_TILES:
                break
        if simulation.picture:
            return cls(
                lines,
                "Given the grey letter, it draws the rest. Even a smudge is “recognisable” if no "
                "other letter is nearer.",
            )
        return cls(
            lines,
            "Recall from the first item. Outlined: blurred. Struck out: wrong. Plain: not yet met.",
        )


def _recalled(snapshot: Snapshot) -> Iterator[list[Tile]]:
    """A line for each sequence, but pairs share their material's."""
    recall, schedule = snapshot.recall, snapshot.run.schedule
    has_pictures = (
        snapshot.run.simulation.picture
        and recall.states.outputs.shape[1] == snapshot.run.settings.item_units
    )
    for name, sequences in schedule.materials.items():
        colour, line = snapshot.colour_of(name), []
        for sequence, rows in islice(
            zip(sequences, schedule.sequence_rows(name), strict=True), _MOST_TILES
        ):
            cue = recall.materials.codes[sequence[0]] if has_pictures else None
            line.append(Tile(text := "" if has_pictures else sequence[0], "cue", colour, text, cue))
            for row in range(rows.start, rows.stop):
                is_near = recall.scores.nearest_correct[row]
                kind: Literal["correct", "blurred", "wrong"] = "blurred" if is_near else "wrong"
                kind = "correct" if recall.scores.items_correct[row] else kind
                if has_pictures:
                    line.append(Tile("", kind, colour, "", recall.states.outputs[row]))
                elif snapshot.run.phase < schedule.taught.get(name, [1])[0]:
                    word = recall.materials.associations[row].next_item
                    line.append(Tile(word, "ahead", colour, word))
                else:
                    line.append(
                        Tile(
                            recall.symbols[row],
                            kind,
                            colour,
                            recall.materials.associations[row].next_item,
                        )
                    )
            if len(sequence) > 2:
                yield line
                line = []
        if line:
            yield line


def _named_examples(snapshot: Snapshot) -> Iterator[Tile]:
    recall = snapshot.recall
    schedule = snapshot.run.schedule
    labels = snapshot.run.simulation.labels
    chosen: dict[str, list[int]] = {label: [] for label in labels[:_MOST_EXAMPLES]}
    each = max(1, min(_EXAMPLES_A_LABEL, _MOST_EXAMPLES // len(chosen)))
    for name in schedule.taught:
        rows = schedule.rows[schedule.tested_as(name)]
        for row in range(rows.start, min(rows.stop, rows.start + 200)):
            chosen.get(recall.materials.associations[row].next_item, []).append(row)
    for row in (row for rows in chosen.values() for row in rows[:each]):
        step = recall.materials.associations[row]
        picture = recall.materials.codes[step.item] if snapshot.run.simulation.picture else None
        kind: Literal["correct", "wrong"] = (
            "correct" if recall.scores.nearest_correct[row] else "wrong"
        )
        above = "" if snapshot.run.simulation.picture else step.next_item
        yield Tile(
            recall.symbols[row],
            kind,
            snapshot.colour_of(step.material),
            max(labels, key=len),
            picture,
            above,
        )


def _predicted(snapshot: Snapshot) -> Iterator[list[Tile]]:
    run, recall = snapshot.run, snapshot.recall
    for name in list(run.schedule.taught)[:6]:
        strings = sorted(
            run.schedule.sequence_rows(name),
            key=lambda rows: abs(rows.stop - rows.start - _LONGEST_STRING),
        )
        for rows in strings[:_STRINGS_A_GRAMMAR]:
            network = snapshot.recalling.networks[run.settings.tested_network - 1]
            line = []
            for row, support in enumerate(
                predictions_of(network, run.materials, run.materials.patterns, rows).support,
                rows.start,
            ):
                best = [
                    at
                    for at in np.argsort(-support)[:3]
                    if support[at] >= EXPECTED_SUPPORT * support.max()
                ]
                text = " ".join(run.materials.answers[at] for at in best)
                kind: Literal["correct", "wrong"] = (
                    "correct" if recall.scores.next_symbol[row] else "wrong"
                )
                line.append(
                    Tile(
                        text,
                        kind,
                        snapshot.colour_of(name),
                        "X X X",
                        above=run.materials.associations[row].item,
                    )
                )
            yield line
