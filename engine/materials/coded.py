"""Materials as the networks learn them: a pattern of input and target for each association."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from engine.errors import InputError
from engine.materials.codes import Codes, tag_of
from engine.materials.grammars import Grammar
from engine.materials.sequences import (
    Association,
    Sequences,
    associations_of,
    material_rows,
    sequence_rows,
)
from engine.network.arrays import CARRIED, NEUTRAL, Sizes
from engine.network.patterns import Patterns, RecallTest

MAX_COMPARISONS = 500_000_000_000  # of units, to find the nearest symbol to every item of one test


class Materials:
    """The materials of one run, with every symbol replaced by its code.

    Attributes
    ----------
    sequences : dict
        Each material's sequences of symbols. Those of a grammar are its strings for tests.
    associations : list of Association
        Every step of every sequence. They are the rows of `patterns` and of all scores.
    rows : dict of slice
        The rows of each material.
    patterns : Patterns
    codes : dict of ndarray
        Each symbol's vector.
    answers : list of str
        The symbols that an output can be taken for: the `labels`, if there are any.
    answer_codes : ndarray, shape (answers, target units)
    right_answers : ndarray, shape (associations,)
        The place of each next item among the answers.
    """

    def __init__(
        self,
        sequences: Sequences,
        grammars: Mapping[str, Grammar],
        sizes: Sizes,
        tag_units: int,
        codes: Codes,
        labels: Sequence[str] = (),
    ) -> None:
        """Make a pattern of each association, from the `codes` of its symbols.

        Raises `InputError` for a target that is not among the `labels`, and for too many items and
        targets to compare.
        """
        self.sequences, self.grammars, self.sizes = sequences, grammars, sizes
        self.codes, self.labels, self._tag_units = codes, tuple(labels), tag_units
        self.associations, self.rows = associations_of(sequences), material_rows(sequences)

        used = [symbol for step in self.associations for symbol in (step.next_item, step.item)]
        used += [symbol for grammar in grammars.values() for symbol in grammar.alphabet]
        known = (symbol for symbol in dict.fromkeys(labels or used) if symbol in codes)
        self.answers = [symbol for symbol in known if len(codes[symbol]) == sizes.target_units]
        if len(self.answers) * len(self.associations) * sizes.target_units > MAX_COMPARISONS:
            raise InputError(
                f"{len(self.associations):,} items are too many to compare with "
                f"{len(self.answers):,} different targets. Use fewer rows, or labels."
            )
        # Symbols with one code are one answer, and recall names the first of them.
        first_with_code: dict[bytes, int] = {}
        self._answer_index = {
            symbol: first_with_code.setdefault(codes[symbol].tobytes(), place)
            for place, symbol in enumerate(self.answers)
        }
        if unlabelled := {step.next_item for step in self.associations} - self._answer_index.keys():
            raise InputError(f"{min(unlabelled)!r} is a target, but is not among the labels.")
        self.right_answers = np.array(
            [self._answer_index[step.next_item] for step in self.associations]
        )
        self.patterns = self._as_patterns(self.associations)
        self.test = RecallTest(self.patterns, np.array([codes[symbol] for symbol in self.answers]))
        self.answer_codes = self.test.codes

    def __repr__(self) -> str:
        return f"<Materials {', '.join(self.rows)}: {len(self.associations):,} associations>"

    def cue(self, symbol: str, material: str) -> np.ndarray:
        """Return the input item for a symbol that starts a sequence of this material.

        That is its code, with the last units replaced by the material's tag if there are tags.
        """
        if not self._tag_units:
            return self.codes[symbol]
        return np.append(self.codes[symbol][: -self._tag_units], self.tag(material))

    def tag(self, material: str) -> np.ndarray:
        """Return the code that marks a material's cues. There is one only with `tag_units`."""
        return self.codes[tag_of(material)]

    def rows_of(self, names: Iterable[str]) -> np.ndarray:
        """Return the indices of these materials' associations, in the order of the names."""
        spans = (self.rows[name] for name in dict.fromkeys(names))
        return np.concatenate([np.arange(0), *(np.arange(span.start, span.stop) for span in spans)])

    def sequence_rows(self, material: str) -> list[slice]:
        """Return a slice of the associations for each sequence of a material."""
        return sequence_rows(self.sequences[material], self.rows[material].start)

    def as_tested(self, names: Iterable[str]) -> Patterns:
        """Return the patterns on which these materials are tested: of a grammar, its test strings.

        Do not change them, since they may be a view.
        """
        names = list(names)
        return self.patterns[self.rows[names[0]] if len(names) == 1 else self.rows_of(names)]

    def as_taught(self, names: Iterable[str], generator: np.random.Generator) -> Patterns:
        """Return the patterns that teach these materials for one epoch.

        A grammar draws fresh strings at each call. Any other material gives its fixed patterns.
        """
        names = list(dict.fromkeys(names))
        if not self.grammars.keys() & names:
            return self.as_tested(names)
        sequences = {name: self.sequences[name] for name in names}
        for name in names:
            if grammar := self.grammars.get(name):
                sequences[name] = tuple(grammar.fresh(self._test_strings, generator))
        return self._as_patterns(associations_of(sequences))

    def answer_codes_of(self, names: Iterable[str]) -> np.ndarray:
        """Return the distinct codes of these materials' targets or, given none, of all answers."""
        called_for = np.unique(self.right_answers[self.rows_of(names)])
        return self.answer_codes[called_for] if len(called_for) else self.answer_codes

    @cached_property
    def unmixing(self) -> np.ndarray:
        """A matrix (target units, answers) that gives each answer's share in an output."""
        return np.linalg.pinv(self.answer_codes.astype(float))

    @cached_property
    def legal(self) -> np.ndarray:
        """A mask (associations, answers) of the symbols that a grammar allows next.

        It is all false for a material that is no grammar.
        """
        legal = np.zeros((len(self.associations), len(self.answers)), bool)
        for name, grammar in self.grammars.items():
            for string, rows in zip(self.sequences[name], self.sequence_rows(name), strict=True):
                for row, symbols in enumerate(grammar.legal_after(string[:-1]), rows.start):
                    legal[row, [self._answer_index[symbol] for symbol in symbols]] = True
        return legal

    @cached_property
    def _test_strings(self) -> set[tuple[str, ...]]:
        """The strings of all grammars that are kept for tests, and so are never taught."""
        return {string for name in self.grammars for string in self.sequences[name]}

    def _as_patterns(self, associations: list[Association]) -> Patterns:
        """Make a pattern of each association, from the codes of its item and its next item.

        The first item of a sequence gets the material's tag and the neutral context. Later items
        get the context that is carried over.
        """
        patterns, copied = Patterns.blank(len(associations), self.sizes), self.sizes.copy_units
        items, next_items = patterns.items, patterns.next_items
        for row, (material, _, position, item, next_item) in enumerate(associations):
            items[row] = self.cue(item, material) if position == 1 else self.codes[item]
            next_items[row] = self.codes[next_item]
        patterns.targets[:, :copied] = patterns.inputs[:, :copied]
        patterns.context[:] = [NEUTRAL if step.position == 1 else CARRIED for step in associations]
        return patterns
