"""The answers that a protocol's tests yield, and the factors within participants in them."""

from collections.abc import Collection, Iterable
from itertools import combinations
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from human_exp.protocol.arms import Cell
from human_exp.protocol.items import Stimulus
from human_exp.protocol.parts import Part
from human_exp.trials.kind import TrialKind

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol

_MOST_LEVELS = 12  # of a column that is analysed unasked; more are likely numbers or names
_MOST_FACTORS = 4
_FIXED_FACTORS = "group", "moment", "test", "material"
Levels = dict[str, str]  # of each factor within participants


class ScoredTests(NamedTuple):
    """Tests whose answers are one outcome: some parts of kind test, or one material's moments."""

    prefix: str  # of the names of its outcomes
    tests: tuple[str, ...]  # the names of the parts, or none for the moments
    material: str  # of the moments
    trials: list[tuple[TrialKind, ...]]  # of each of its parts
    answers: dict[Cell, list[Levels]]  # that each cell gives, one for each sequence

    def levels(self, factor: str) -> list[str]:
        """Return the levels that a factor has in these tests, with "" if some answer has none."""
        found = (answer.get(factor, "") for answers in self.answers.values() for answer in answers)
        return list(dict.fromkeys(found))


def factor_name(column: str, protocol: "Protocol") -> str:
    """Return the factor's name for a column of the items: the same, or "item_" and it if taken."""
    return f"item_{column}" if column in (*_FIXED_FACTORS, *protocol.factors) else column


def scored_tests(protocol: "Protocol") -> list[ScoredTests]:
    """Return the protocol's tests, grouped by the outcome that they give. Moments come first.

    Each material that is tested at moments is one group. Test parts that put the same kind of
    question to the same people are another.
    """
    with_moments = [part for part in protocol.testing if part.test]
    tested = dict.fromkeys(name for part in with_moments for name in ("old", *part.tested))
    found = [
        ScoredTests(
            f"{material}_",
            (),
            material,
            [part.test_trials for part in with_moments if material in part.tested],
            {cell: _answers_at_moments(protocol, cell, material) for cell in protocol.cells},
        )
        for material in tested
    ]
    comparable = _comparable_tests(protocol)
    for tests in comparable:
        parts = [part for part in protocol.parts if part.name in tests and part.kind == "test"]
        answers = {cell: _answers_in(protocol, cell, tests) for cell in protocol.cells}
        prefix = f"{tests[0]}_" if len(comparable) > 1 or with_moments else ""
        found.append(ScoredTests(prefix, tests, "", [part.trials for part in parts], answers))
    return found


def within_factors(
    protocol: "Protocol", scored: list[ScoredTests], named: Collection[str]
) -> dict[str, tuple[str, ...]]:
    """Return the factors within participants to analyse, with their levels.

    A factor is taken only if it varies, and everyone has answers at each combination of its levels
    with those of the factors before it. Those that contrasts have `named` come first, then rotated
    ones. Others are taken if they sort the items into a few kinds, up to four factors in all.
    """
    candidates = candidate_factors(protocol, scored)
    rotated = [factor_name(name, protocol) for name in protocol.rotated_factors]
    planned = [name for name in candidates if name in named or name in rotated]
    planned.sort(key=lambda name: name not in named)
    taken: list[str] = []
    for name in dict.fromkeys([*planned, *candidates]):
        is_wanted = name in planned or (
            len(taken) < _MOST_FACTORS and _sorts_items_into_kinds(name, scored)
        )
        varies = any(len(set(tests.levels(name)) - {""}) > 1 for tests in scored)
        if is_wanted and varies and all(_is_crossed(tests, [*taken, name]) for tests in scored):
            taken.append(name)
    return {name: levels for name, levels in candidates.items() if name in taken}


def candidate_factors(
    protocol: "Protocol", scored: list[ScoredTests]
) -> dict[str, tuple[str, ...]]:
    """Return the levels of each possible factor within participants, by its name.

    Those are "test", "material" and the items' factors, except the column that names the lists.
    """
    names = ["test", "material", *(factor_name(name, protocol) for name in protocol.item_factors)]
    candidates = {
        name: tuple(
            dict.fromkeys(level for tests in scored for level in tests.levels(name) if level)
        )
        for name in names
    }
    for name, declared in protocol.rotated_factors.items():
        name = factor_name(name, protocol)
        candidates[name] = tuple(level for level in declared if level in candidates[name])
    if protocol.rotation and protocol.rotation.column:
        del candidates[factor_name(protocol.rotation.column, protocol)]
    return candidates


def _sorts_items_into_kinds(factor: str, scored: list[ScoredTests]) -> bool:
    """Return whether a column sorts the tested items into a few kinds, and leaves none out.

    That is at most 12 levels, with two items or more to a level. A built-in factor always passes.
    """
    if factor in _FIXED_FACTORS:
        return True
    for tests in scored:
        levels, answers = tests.levels(factor), max(tests.answers.values(), key=len)
        items = len({answer["(sequence)"] for answer in answers})
        if len(levels) > 1 and ("" in levels or len(levels) > min(_MOST_LEVELS, items / 2)):
            return False
    return True


def _is_crossed(scored: ScoredTests, factors: list[str]) -> bool:
    """Return whether everyone who takes these tests has each combination of the factors' levels."""
    counts = {name: len(set(scored.levels(name)) - {""}) for name in factors}
    varying = [name for name in factors if counts[name] > 1]
    for answers in filter(None, scored.answers.values()):
        found = {tuple(answer.get(name, "") for name in ("moment", *varying)) for answer in answers}
        moments = len({levels[0] for levels in found})
        whole = [levels for levels in found if all(levels[1:])]
        if len(whole) < moments * prod(counts[name] for name in varying):
            return False
    return True


def _comparable_tests(protocol: "Protocol") -> list[tuple[str, ...]]:
    """Group the names of the test parts that put the same kind of question to the same people.

    Such tests form one group if each has materials of its own. Otherwise only those of the same
    materials go together.
    """
    parts: dict[str, list[tuple[str, Part]]] = {}
    for (condition, _), arm in protocol.arms.items():
        for part in arm.parts:
            if part.kind == "test":
                parts.setdefault(part.name, []).append((condition, part))
    alike: dict[object, list[str]] = {}
    for name, uses in parts.items():
        questions = frozenset(
            (condition, kind.kind, kind.chance())
            for condition, part in uses
            for kind in part.trials
            if kind.asks
        )
        alike.setdefault(questions, []).append(name)
    materials = {
        name: frozenset(material for _, part in uses for material in part.materials)
        for name, uses in parts.items()
    }
    families = []
    for names in alike.values():
        sets = list(dict.fromkeys(materials[name] for name in names))
        if len(sets) == len(names) and not any(a & b for a, b in combinations(sets, 2)):
            families.append(tuple(names))  # each list has a test of its own
        else:
            families += [
                tuple(name for name in names if materials[name] == material_set)
                for material_set in sets
            ]
    return families


def _answers_in(protocol: "Protocol", cell: Cell, tests: Collection[str]) -> list[Levels]:
    """Return the factors' levels for each sequence that a cell is asked for in some test parts."""
    arm = protocol.arm(cell.condition, cell.group)
    return [
        levels | {"test": part.name}
        for part in arm.parts
        if part.name in tests and part.kind == "test"
        for levels in _levels_of(arm.stimuli_of(part), protocol)
    ]


def _answers_at_moments(protocol: "Protocol", cell: Cell, material: str) -> list[Levels]:
    """Return the factors' levels, with "moment", for each of a cell's recalls of a material."""
    stimuli, answers = protocol.arm(cell.condition, cell.group).stimuli[material], []
    for moment, test in protocol.schedule(cell).items():
        due = set(test.get(material, ()))
        recalled = (stimulus for stimulus in stimuli if stimulus.sequence in due)
        answers += [levels | {"moment": str(moment)} for levels in _levels_of(recalled, protocol)]
    return answers


def _levels_of(stimuli: Iterable[Stimulus], protocol: "Protocol") -> list[Levels]:
    """Return a dict for each sequence, of its items' factors, "material" and "(sequence)"."""
    return [
        {factor_name(column, protocol): level for column, level in stimulus.factors.items()}
        | {"material": stimulus.material, "(sequence)": stimulus.sequence}
        for stimulus in stimuli
    ]
