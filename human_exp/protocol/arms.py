"""What one participant is allocated to, and the protocol as it is for them."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from human_exp.protocol.items import Stimulus, is_selected
from human_exp.protocol.parts import Part
from human_exp.trials.kind import TrialKind


class Cell(NamedTuple):
    """What a participant is allocated to: a group, a condition and perhaps a moment of test."""

    group: int  # an order of tests and a rotation of the lists, counted from 1
    condition: str  # a level of each factor between participants, joined by +
    tested_at: int | None = None  # the moment of someone who is tested once

    @classmethod
    def read(cls, entry: dict[str, Any]) -> Self:
        """Make a cell from the `group`, `condition` and any `tested_at` in a stored dict."""
        return cls(entry["group"], entry["condition"], entry.get("tested_at"))

    def stored(self) -> dict[str, Any]:
        """Return the cell's fields that are not None, as a log or a ledger records them."""
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def group_label(self) -> str:
        """The group as it is shown, such as "2", or "2, after 5" for someone who is tested once."""
        if self.tested_at is None:
            return str(self.group)
        return f"{self.group}, after {self.tested_at}"


class Arm(NamedTuple):
    """The protocol as it is for one condition and one rotation of the lists."""

    stimuli: dict[str, tuple[Stimulus, ...]]  # of each material
    moments: tuple[int, ...]  # none, unless a part has a `test`
    tested_once: bool
    learning: tuple[Part, ...]
    testing: tuple[Part, ...]

    @property
    def materials(self) -> dict[str, tuple[str, ...]]:
        """The sequences of each material, as text, by the material's name."""
        return {
            name: tuple(stimulus.sequence for stimulus in stimuli)
            for name, stimuli in self.stimuli.items()
        }

    @property
    def parts(self) -> tuple[Part, ...]:
        """All the parts, in the order of a session."""
        return self.learning + self.testing

    def stimuli_of(self, part: Part) -> list[Stimulus]:
        """Return the sequences that a part's `where` selects from its materials, in their order."""
        return [
            stimulus
            for name in part.materials
            for stimulus in self.stimuli[name]
            if is_selected(stimulus.factors, part.where)
        ]

    def shown_again(self, part: Part) -> list[TrialKind]:
        """Return, in a list, the kind of presentation that follows a round below the criterion.

        It is the last kind of presentation up to and including this part. The list is empty if
        there is none, or if the part has no criterion or `show_again` is off.
        """
        so_far = self.parts[: self.parts.index(part) + 1]
        kinds = [kind for earlier in so_far for kind in earlier.trials if kind.presents]
        return kinds[-1:] if part.share_needed and part.show_again else []

    def trials_with_stimuli(self) -> Iterator[tuple[TrialKind, list[Stimulus], Part]]:
        """Yield each kind of trial of each part, in order, with its sequences and that part.

        The kinds in a part's test at moments come after its own, with the sequences tested. A
        filler task has no sequences, and is left out.
        """
        for part in self.parts:
            stimuli = self.stimuli_of(part)
            tested = [stimulus for name in part.tested for stimulus in self.stimuli[name]]
            if part.materials:
                yield from ((kind, stimuli, part) for kind in part.trials)
            if tested:
                yield from ((kind, tested, part) for kind in part.test_trials)

    def presentations(self, tested_at: int | None = None) -> dict[str, range]:
        """Return the numbers of the blocks of each part that has a `test`, by the part's name.

        Each block presents the new material once, and the count runs on from part to part. A part
        without `blocks` goes on to the last moment, or to `tested_at` for someone who is tested
        once.
        """
        last = max(self.moments, default=0) if tested_at is None else tested_at
        done, spans = 0, {}
        for part in self.testing:
            if part.test:
                end = max(last, done) if part.blocks is None else done + part.blocks
                spans[part.name], done = range(done + 1, end + 1), end
        return spans
