"""What happens to a participant, written down as the steps that a twin takes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from engine.network.arrays import ENDS_PASS, HAS_LOST

Taught = Mapping[str, Sequence[tuple[str, ...]]]  # the sequences of each material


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
        self._rows: list[list[int]] = []  # with the columns that `network/arrays.py` lists
        self._pass: list[list[int]] = []  # the steps of the pass that has not yet ended
        self._cues_in_pass: set[str] = set()
        self._in_context: tuple[str, ...] = ()  # the material, and the items taken in so far
        self._current: str | None = None
        self._earlier: set[str] = set()
        self._presentations: Counter[int] = Counter()  # of each sequence in this phase
        self._has_lost = False

    def ask(self, material: str, items: tuple[str, ...]) -> None:
        """Add the steps of a question: what follows the first items of a sequence?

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
        """Note that the participant gave a wrong answer.

        If it is about an earlier material, the later presentations of this phase are marked as
        coming after a loss. That starts the method of a twin whose `onset` is None.

        Parameters
        ----------
        material : str
            The list that was asked about.
        """
        if material != self._current and material in self._earlier:
            self._has_lost = True

    def teach(self, material: str, sequence: tuple[str, ...]) -> None:
        """Add the step that presents a sequence once. Another material begins a new phase.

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
        """Return the steps that were added since the last call, and forget them.

        Presentations whose pass has not yet ended are held back.

        Returns
        -------
        ndarray of int
            A row for each step, for `Twin.follow`.
        """
        rows, self._rows = self._rows, []
        return np.array(rows, np.intp).reshape(-1, HAS_LOST + 1)

    def _end_pass_before(self, material: str, cues: tuple[str, ...]) -> None:
        """End the present pass of presentations, unless a trial with these cues can be part of it.

        It cannot if it is of another material, or if one of its cues has already come in the pass.
        The pass's steps are then ready for `take`.
        """
        if self._pass and (material != self._current or not self._cues_in_pass.isdisjoint(cues)):
            self._pass[-1][ENDS_PASS] = True
            self._rows += self._pass
            self._pass, self._cues_in_pass, self._in_context = [], set(), ()
