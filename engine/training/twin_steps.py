"""What happens to a participant, written down as the steps that a twin takes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

Taught = Mapping[str, Sequence[tuple[str, ...]]]  # the sequences of each material

# The columns of the steps. A step either takes in an item, or else presents a sequence.
ITEM, STARTS_MATERIAL, IS_ASKED, SEQUENCE, BEGINS_PHASE, ENDS_PASS, PRESENTED, HAS_LOST = range(8)


class TwinSteps:
    """Writes down a participant's questions and presentations as the steps that a `Twin` takes.

    A new *phase* begins whenever what is taught belongs to another material than before.

    Presentations of different sequences of one material make a *pass* through it, which is learned
    as epochs of all those sequences. Learned one after another, each would overwrite the rest of
    its own list. A pass ends as soon as one of its cues comes again, or another material does, so
    no question is about something that was shown and is not yet learned.

    Parameters
    ----------
    items : sequence of str
        Every item that the participant meets.
    taught : mapping
        The sequences of each material. One that is only tested has none.
    """

    def __init__(self, items: Sequence[str], taught: Taught) -> None:
        self._items = {item: place for place, item in enumerate(items)}
        self._materials = {name: place for place, name in enumerate(taught)}
        sequences = ((name, sequence) for name, own in taught.items() for sequence in own)
        self._sequences = {key: place for place, key in enumerate(sequences)}
        self._rows: list[list[int]] = []
        self._pass: list[list[int]] = []  # the steps of the pass that has not yet ended
        self._cues_in_pass: set[str] = set()
        self._in_context: tuple[str, ...] = ()  # the material, and the items taken in so far
        self._current: str | None = None
        self._earlier: set[str] = set()
        self._presentations: Counter[int] = Counter()  # of each sequence in this phase
        self._has_lost = False

    def ask(self, material: str, items: tuple[str, ...]) -> None:
        """Ask what follows the first items of a sequence.

        Parameters
        ----------
        material : str
            The list that the sequence belongs to.
        items : tuple of str
            Its items so far. The last is the cue.
        """
        self._end_pass_before(material, items)
        wanted = material, *items
        goes_on = self._in_context and wanted[:-1][: len(self._in_context)] == self._in_context
        for place in range(len(self._in_context) - 1 if goes_on else 0, len(items)):
            starts = -1 if place else self._materials[material]
            is_asked = place == len(items) - 1
            self._rows.append([self._items[items[place]], starts, is_asked, -1, 0, 0, 0, 0])
        self._in_context = wanted

    def note_error(self, material: str) -> None:
        """Note a wrong answer. One about an earlier material counts as a loss.

        Parameters
        ----------
        material : str
            The list that was asked about.
        """
        if material != self._current and material in self._earlier:
            self._has_lost = True

    def teach(self, material: str, sequence: tuple[str, ...]) -> None:
        """Present a sequence once.

        Parameters
        ----------
        material : str
            The list that it belongs to.
        sequence : tuple of str
            One of those in `taught`.
        """
        self._end_pass_before(material, sequence[:-1])
        begins_phase = material != self._current
        if begins_phase:
            if self._current is not None:
                self._earlier.add(self._current)
            self._current, self._has_lost = material, False
            self._presentations.clear()
        place = self._sequences[material, sequence]
        presented = self._presentations[place] if self._earlier else -1  # nothing to protect yet
        self._pass.append([-1, -1, 0, place, begins_phase, 0, presented, self._has_lost])
        self._cues_in_pass.update(sequence[:-1])
        self._presentations[place] += 1
        self._in_context = ()

    def take(self) -> np.ndarray:
        """Hand over the steps that were written since the last call, but for an unfinished pass.

        Returns
        -------
        ndarray of int
            A row for each step, for `Twin.follow`.
        """
        rows, self._rows = self._rows, []
        return np.array(rows, np.intp).reshape(-1, HAS_LOST + 1)

    def _end_pass_before(self, material: str, cues: tuple[str, ...]) -> None:
        """End the pass if these cues are of another material, or any of them is already in it."""
        if self._pass and (material != self._current or not self._cues_in_pass.isdisjoint(cues)):
            self._pass[-1][ENDS_PASS] = True
            self._rows += self._pass
            self._pass, self._cues_in_pass, self._in_context = [], set(), ()
