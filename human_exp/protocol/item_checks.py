"""Checks of a protocol's items. The first mistake is raised as an `InputError`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from engine.errors import InputError, Place, unknown
from human_exp.protocol.arms import Arm
from human_exp.protocol.item_files import READING_OPTIONS, picture_digest
from human_exp.protocol.items import Stimulus, Where, level_key
from human_exp.protocol.scoring import fold
from human_exp.protocol.sequences import is_words
from human_exp.trials.kind import TrialKind, TypedKind

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol


def check_table(protocol: "Protocol") -> None:
    """Refuse a protocol that names a column, value or level which its table of items lacks.

    It also refuses a table without materials that use it and the reverse, options for reading that
    are unknown or unused, and a rotated factor that is unused or has a column's name.
    """
    if unknown_options := sorted(protocol.reading.keys() - set(READING_OPTIONS)):
        raise unknown("option for reading", unknown_options[0], READING_OPTIONS, ("reading",))
    if protocol.reading and not isinstance(protocol.items, str):
        raise InputError("reading would have no effect, since items names no file.", "reading")
    materials = protocol.table_materials
    if bool(materials) != bool(protocol.items):
        raise InputError(
            'items and materials go together, as in items = "words.csv" and, under [materials], '
            'old = { columns = ["cue", "response"] }.',
            "items" if protocol.items else "materials",
        )
    rotated, rows = protocol.rotated_factors, protocol.item_rows.values()
    values = {name: {row[name] for row in rows} for name in next(iter(rows), ())}
    if clash := values.keys() & rotated.keys():
        raise InputError(f"the items have a column {min(clash)}. Rename the factor.", "rotation")
    if protocol.rotation and protocol.rotation.column:
        _require_columns([protocol.rotation.column], values, ("rotation", "column"))
    values |= {name: set(levels) for name, levels in rotated.items()}
    levels = list(chain(*protocol.factors.values(), *rotated.values()))
    used = set(protocol.item_columns)
    for name, material in materials:
        place = "materials", name
        _require_columns(material.item_columns, values, place)
        _check_where(material.where, values, place)
        by_level = material.columns if isinstance(material.columns, dict) else {}
        if unknown_levels := [level for level in by_level if level not in levels]:
            raise unknown("level", unknown_levels[0], levels, place)
        used.update(material.where)
        used.update(factor for factor in rotated if by_level.keys() & set(rotated[factor]))
    for part in protocol.parts:
        of_factors = {name: values[name] for name in protocol.item_factors}
        _check_where(part.where, of_factors, (*protocol.place_of(part), "where"))
        used.update(part.where)
    if unused := [name for name in rotated if name not in used]:
        raise InputError(
            f"the rotated factor {unused[0]} would have no effect. Give a material columns for "
            "each of its levels, or select one with where.",
            "rotation",
        )


def check_materials(protocol: "Protocol", arm: Arm) -> None:
    """Refuse sequences that one condition and rotation of a protocol cannot be run with.

    That is a mix of words and characters, a repeat within a material, a practice without the trials
    for it, a part that selects nothing, sequences that a kind of trial refuses, and a cue that has
    two right answers.
    """
    practice = []
    if protocol.practice_sequence:
        practice = [Stimulus("practice", protocol.practice_sequence, {})]
    first = next(iter(arm.stimuli.values()))[0].sequence
    for stimuli in filter(None, [*arm.stimuli.values(), practice]):
        place = _place_of(stimuli[0])
        for stimulus in stimuli:
            if is_words(stimulus.sequence) != is_words(first):
                advice = "Write a sequence of words as one text, with spaces."
                if stimuli is practice:
                    advice = 'Change practice_sequence, or set it to "".'
                raise InputError(
                    f"{stimulus.sequence} and {first} are not both of words, or both of "
                    f"characters. {advice}",
                    *place,
                )
        sequence, count = Counter(stimulus.sequence for stimulus in stimuli).most_common(1)[0]
        if count > 1:
            raise InputError(f"{sequence!r} comes twice in this material. Remove one.", *place)
    if practice and len(protocol.practice_trials) < 2:
        problem = 'practice_sequence needs a presentation and a typed recall. Set it to "".'
        raise InputError(problem, "practice_sequence")
    for kind in protocol.practice_trials:
        _check_kind(kind, practice, ("practice_sequence",))

    seen = {(stimulus.material, stimulus.sequence): stimulus for stimulus in practice}
    for kind, stimuli, part in arm.trials_with_stimuli():
        place = protocol.place_of(part)
        if not stimuli:
            raise InputError("no sequence has all the values in where.", *place, "where")
        for trial_kind in kind, *arm.shown_again(part):
            _check_kind(trial_kind, stimuli, place)
        if kind.presents or kind.tests_learning():
            seen |= {(stimulus.material, stimulus.sequence): stimulus for stimulus in stimuli}
        if kind.asks and not kind.takes_all_of_a_cue:
            rivals = seen.values() if kind.tests_learning() else stimuli
            _check_cues(stimuli, rivals, kind.items_given(), protocol)


def check_answers(protocol: "Protocol") -> None:
    """Refuse `accept`, `typos` or `lures` that are invalid or unused, and unreadable pictures."""
    items = {protocol.scorer.fold(item): item for item in protocol.all_items}
    is_typed = any(isinstance(kind, TypedKind) for kind in protocol.trial_kinds)
    for name in "accept", "typos":
        if getattr(protocol, name) and not (is_typed and protocol.has_words):
            raise InputError(f"{name} would have no effect, since no word is typed.", name)
    for item, answers in protocol.accept.items():
        if protocol.scorer.fold(item) not in items:
            raise InputError(
                f"{item!r:.60} is no item, so nothing can be accepted for it.", "accept", item
            )
        if not all(answer.strip() for answer in answers):
            raise InputError("an accepted answer cannot be empty.", "accept", item)
    has_choice = any(kind.chance() and kind.tests_learning() for kind in protocol.trial_kinds)
    for name, material in protocol.table_materials:
        if material.lures and not has_choice:
            raise InputError("lures would have no effect without a choice.", "materials", name)
    for path in protocol.pictures.values():
        picture_digest(path)


def _check_kind(kind: TrialKind, stimuli: Sequence[Stimulus], place: Place) -> None:
    """Refuse sequences that a kind of trial cannot run, as a mistake at this place."""
    try:
        kind.check(stimuli)
    except InputError as error:
        raise InputError(str(error), *place) from None


def _check_cues(
    asked: Iterable[Stimulus], seen: Iterable[Stimulus], given: int, protocol: "Protocol"
) -> None:
    """Refuse sequences that begin alike and go on differently, unless labels tell them apart.

    Each sequence that is `asked` is compared with those `seen` so far, on its first `given` items.
    """

    def beginning(stimulus: Stimulus) -> tuple[str, ...]:
        """Return the items that are given of a sequence, without their case."""
        return tuple(fold(item, protocol.language) for item in stimulus.items[:given])

    alike = defaultdict(list)
    for stimulus in seen:
        if len(stimulus.items) > given:
            alike[beginning(stimulus)].append(stimulus)
    for stimulus in asked:
        for rival in alike[beginning(stimulus)]:
            labels = {protocol.labels.get(one.material) for one in (stimulus, rival)} - {None}
            if rival.sequence != stimulus.sequence and len(labels) < 2:
                can_label = rival.material not in (stimulus.material, "practice")
                raise InputError(
                    f"two sequences start with {' '.join(stimulus.items[:given])}. Give each its "
                    f"own cue{', or each material a label' if can_label else ''}.",
                    *_place_of(rival if rival.material == "practice" else stimulus),
                )


def _check_where(where: Where, values: dict[str, set[str]], place: Place) -> None:
    """Refuse a `where` that names a column or a value which is not among the items' `values`."""
    _require_columns(where, values, place)
    for column, wanted in where.items():
        known = set(map(level_key, values[column]))
        if absent := [value for value in wanted if level_key(value) not in known]:
            raise unknown(f"{column} called", absent[0], sorted(values[column])[:20], place)


def _require_columns(names: Iterable[str], known: Collection[str], place: Place) -> None:
    """Refuse a name that is not among the `known` columns of the items."""
    if absent := [name for name in names if name not in known]:
        if not known:
            raise InputError(f"the items have no column {absent[0]} to select by.", *place)
        raise unknown("column of the items called", absent[0], known, place)


def _place_of(stimulus: Stimulus) -> Place:
    """Return the keys under which a sequence's material, or the practice, is in the protocol."""
    is_practice = stimulus.material == "practice"
    return ("practice_sequence",) if is_practice else ("materials", stimulus.material)
