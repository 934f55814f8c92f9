"""Materials as the networks meet them: a pattern for each association."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from engine.errors import InputError
from engine.materials.codes import Codes, tag_of
from engine.materials.sequences import Association, associations_of
from engine.network.kernels import lanes
from engine.network.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.network.network import blank_patterns
from engine.simulation.base_settings import BaseSettings
from engine.simulation.schedule import Schedule

MAX_COMPARISONS = 500_000_000_000  # of units, to find the nearest symbol to every item of one test


class Materials:
    """A schedule's materials under one set of codes.

    `answers` are the symbols that a recalled item can be taken for: the `labels` if there are any.
    """

    def __init__(
        self, schedule: Schedule, settings: BaseSettings, codes: Codes, labels: Sequence[str] = ()
    ) -> None:
        self._schedule, self._sizes, self._tag_units = schedule, settings.sizes, settings.tag_units
        self.labels = tuple(labels)
        self.codes, self.associations, self.rows = codes, schedule.associations, schedule.rows
        units = self._sizes.target_units

        used = [symbol for each in self.associations for symbol in (each.next_item, each.item)]
        used += [symbol for grammar in schedule.grammars.values() for symbol in grammar.alphabet]
        known = (symbol for symbol in dict.fromkeys(labels or used) if symbol in codes)
        self.answers = [symbol for symbol in known if len(codes[symbol]) == units]
        if len(self.answers) * len(self.associations) * units > MAX_COMPARISONS:
            raise InputError(
                f"{len(self.associations):,} items are too many to compare with "
                f"{len(self.answers):,} different targets. Use fewer rows, or labels."
            )
        self.answer_codes = lanes.zeros(len(self.answers), units)
        # Symbols with one code are one answer, and recall names the first of them.
        first: dict[bytes, int] = {}
        self._places = {}
        for at, symbol in enumerate(self.answers):
            self.answer_codes[at, :units] = codes[symbol]
            self._places[symbol] = first.setdefault(codes[symbol].tobytes(), at)
        if strange := {each.next_item for each in self.associations} - self._places.keys():
            raise InputError(f"{min(strange)!r} is a target, but is not among the labels.")
        self.right_answers = np.array([self._places[each.next_item] for each in self.associations])
        self.patterns = self._coded(self.associations)

    def tag(self, material: str) -> np.ndarray:
        return self.codes[tag_of(material)]

    def rows_of(self, names: Iterable[str]) -> np.ndarray:
        spans = (self.rows[name] for name in dict.fromkeys(names))
        return np.concatenate([np.arange(0), *(np.arange(span.start, span.stop) for span in spans)])

    def patterns_of(self, names: Iterable[str]) -> Patterns:
        """The patterns as they are tested.

        Do not change them, since those of one material are no copy.
        """
        names = list(names)
        return self.patterns.take(self.rows[names[0]] if len(names) == 1 else self.rows_of(names))

    def taught(self, names: Iterable[str], generator: np.random.Generator) -> Patterns:
        """The same, but that a grammar gives an epoch's worth of fresh strings."""
        names, schedule = list(dict.fromkeys(names)), self._schedule
        if not schedule.grammars.keys() & names:
            return self.patterns_of(names)
        sequences = {name: schedule.materials[name] for name in names}
        for name in names:
            if grammar := schedule.grammars.get(name):
                sequences[name] = tuple(grammar.fresh(self._unseen, generator))
        return self._coded(associations_of(sequences))

    def answers_of(self, names: Iterable[str]) -> np.ndarray:
        """The codes of the answers that these materials call for, or of all if there are none."""
        called_for = np.unique(self.right_answers[self.rows_of(names)])
        return self.answer_codes[called_for if len(called_for) else ..., : self._sizes.target_units]

    @cached_property
    def unmixing(self) -> np.ndarray:
        """A matrix (target units, answers) that gives each answer's share in an output."""
        return np.linalg.pinv(self.answer_codes[:, : self._sizes.target_units].astype(float))

    @cached_property
    def legal(self) -> np.ndarray:
        """Which answers a grammar allows next, shaped (associations, answers)."""
        legal = np.zeros((len(self.associations), len(self.answers)), bool)
        for name, grammar in self._schedule.grammars.items():
            steps = (
                each for s in self._schedule.materials[name] for each in grammar.legal_after(s[:-1])
            )
            for row, symbols in enumerate(steps, self.rows[name].start):
                legal[row, [self._places[symbol] for symbol in symbols]] = True
        return legal

    @cached_property
    def _unseen(self) -> set[tuple[str, ...]]:
        return {each for name in self._schedule.grammars for each in self._schedule.materials[name]}

    def _coded(self, associations: list[Association]) -> Patterns:
        sizes = self._sizes
        patterns = blank_patterns(len(associations), sizes)
        for each, given, wanted in zip(associations, *patterns[:2], strict=True):
            given[: sizes.item_units] = self.codes[each.item]
            if self._tag_units and each.position == 1:
                given[sizes.item_units - self._tag_units : sizes.item_units] = self.tag(
                    each.material
                )
            wanted[sizes.copy_units : sizes.output_units] = self.codes[each.next_item]
        patterns.outputs[:, : sizes.copy_units] = patterns.inputs[:, : sizes.copy_units]
        patterns.context[:] = [NEUTRAL if each.position == 1 else CARRIED for each in associations]
        return patterns

    def __repr__(self) -> str:
        return f"<Materials {', '.join(self.rows)}: {len(self.associations):,} associations>"
