"""A protocol's allocation and procedure in words, for draft Methods and a preregistration."""

from collections.abc import Iterator, Sequence

from engine.words import counted, listed
from human_exp.protocol.arms import Arm
from human_exp.protocol.items import Stimulus
from human_exp.protocol.messages import nouns
from human_exp.protocol.parts import Part
from human_exp.protocol.protocol import Protocol
from human_exp.trials.kind import TrialKind, TypedKind

_MOST_LISTED = 12  # sequences of a material that are spelled out
_FEEDBACK = {
    "correction": "with the correct item shown after each answer",
    "errors": "with errors marked but not corrected",
    "none": "without feedback",
}
_ORDERS = {
    "mixed": "mixed at random",
    "blocked": "one material after the other",
    "interleaved": "the materials taking turns",
}


def allocation(protocol: Protocol) -> str:
    """Return the phrase of Methods that says how participants were allocated to cells.

    It is "all in one group" if there is only one cell.
    """
    crossed = [f"{name} ({', '.join(levels)})" for name, levels in protocol.factors.items()]
    if any(cell.tested_at is not None for cell in protocol.cells):
        crossed.append("moment of test")
    if (orders := max(cell.group for cell in protocol.cells) // protocol.rotations) > 1:
        crossed.append(counted(orders, "test order"))
    if protocol.rotation:
        crossed.append(f"{protocol.rotations} rotations of the lists")
    if not crossed:
        return "all in one group"
    return f"allocated in random blocks to {len(protocol.cells)} cells ({' × '.join(crossed)})"


def procedure(protocol: Protocol) -> Iterator[str]:
    """Yield the paragraphs of Methods: materials and trials, each condition's parts, scoring."""
    item, sequence = nouns(protocol)
    # Two kinds of trial that differ only in their options have the same sentence.
    opening = dict.fromkeys(
        filter(None, [*_materials_sentences(protocol), *_trials_sentences(protocol)])
    )
    courses = [_condition_sentences(protocol, condition) for condition in protocol.conditions]
    for sentences in opening, *courses, _scoring_sentences(protocol):
        text = " ".join(sentences)
        yield text.replace("{item}", item).replace("{sequence}", sequence)


def _materials_sentences(protocol: Protocol) -> Iterator[str]:
    """Yield the sentences that say what each material held, and how the lists rotated."""
    described: dict[str, dict[str, list[str]]] = {name: {} for name in protocol.materials}
    for condition in protocol.conditions:
        arms = [arm for (name, _), arm in protocol.arms.items() if name == condition]
        for name in protocol.materials:
            described[name].setdefault(_contents_phrase(name, arms), []).append(condition)
    for name, versions in described.items():
        if len(versions) == 1:
            yield f"The material {name} had {next(iter(versions))}."
        else:
            phrases = (
                f"{contents} in {listed(conditions)}" for contents, conditions in versions.items()
            )
            yield f"The material {name} had {'; '.join(phrases)}."
    if protocol.pictures:
        yield f"Of the items, {len(protocol.pictures)} were pictures."
    for name, levels in protocol.rotated_factors.items():
        yield (
            f"Lists of items rotated across participants through the levels of {name} "
            f"({', '.join(levels)}), so that each item served at each level."
        )


def _contents_phrase(material: str, rotations: list[Arm]) -> str:
    """Return a phrase such as "2 {sequence}s (AB, CD)" for a material, over some rotations.

    The sequences are listed only if they are few, and the same in every rotation. It also says
    how many of them reuse the cues of an earlier material.
    """
    versions = {arm.materials[material] for arm in rotations}
    sizes = {len(sequences) for sequences in versions}
    phrase = _count_phrase(sizes)
    if len(versions) == 1 and max(sizes) <= _MOST_LISTED:
        phrase += f" ({', '.join(sequence.removesuffix(' |') for sequence in versions.pop())})"
    if reused := list(_reused_cue_phrases(material, rotations)):
        phrase += f", of which {listed(reused)}"
    return phrase


def _count_phrase(counts: set[int]) -> str:
    """Return a number of sequences that may vary by rotation, as in "3 to 4 {sequence}s"."""
    *fewer, most = sorted(counts)
    return (f"{fewer[0]} to " if fewer else "") + counted(most, "{sequence}")


def _reused_cue_phrases(material: str, rotations: list[Arm]) -> Iterator[str]:
    """Yield a phrase for each earlier material whose cues get other partners in this one.

    It names any level of a factor that those pairs have, and no others.
    """
    in_order = list(dict.fromkeys(name for part in rotations[0].parts for name in part.materials))
    for earlier in in_order[: in_order.index(material)] if material in in_order else ():
        reusing = [
            _with_other_partners(arm.stimuli[material], arm.stimuli[earlier]) for arm in rotations
        ]
        if not any(reusing):
            continue
        levels = [set(pair.factors.items()) for pairs in reusing for pair in pairs]
        marks = set.intersection(*levels).difference(
            level
            for arm, pairs in zip(rotations, reusing, strict=True)
            for pair in arm.stimuli[material]
            if pair not in pairs
            for level in pair.factors.items()
        )
        counts = {len(pairs) for pairs in reusing}
        which = " to ".join(map(str, sorted({min(counts), max(counts)})))
        if all(
            len(pairs) == len(arm.stimuli[material])
            for arm, pairs in zip(rotations, reusing, strict=True)
        ):
            which = "each"
        elif marks:
            which += f" ({', '.join(' '.join(level) for level in sorted(marks))})"
        yield f"{which} had a cue of the material {earlier} with another partner"


def _with_other_partners(later: Sequence[Stimulus], earlier: Sequence[Stimulus]) -> list[Stimulus]:
    """Return those of the `later` pairs that give the cue of an `earlier` pair a new partner."""
    known = {tuple(pair.items) for pair in earlier if len(pair.items) == 2}
    cues = {cue for cue, _ in known}
    return [
        pair
        for pair in later
        if len(pair.items) == 2 and pair.items[0] in cues and tuple(pair.items) not in known
    ]


def _trials_sentences(protocol: Protocol) -> Iterator[str]:
    """Yield the sentences of Methods on the kinds of trial, their order, practice and hints.

    There is also one on event markers, if any are sent.
    """
    yield from (kind.methods(protocol) for kind in protocol.trial_kinds)
    yield "A block had every {sequence} once, in random order."
    if protocol.avoid_repeats:
        yield "None came twice running where that could be avoided."
    if protocol.practice_sequence:
        yield f"They practised with {protocol.practice_sequence}."
    if protocol.guidance and any(isinstance(kind, TypedKind) for kind in protocol.trial_kinds):
        yield "The screen said whether to watch or to recall."
    if protocol.labels:
        yield "A label on the screen said which material was meant."
    if protocol.marker_port:
        yield "An event marker was sent to a serial port with each item, question and feedback."


def _condition_sentences(protocol: Protocol, condition: str) -> Iterator[str]:
    """Yield the sentences that follow one condition's session from part to part."""
    arm = protocol.arm(condition)
    who = f"In the {condition} condition, learning" if protocol.factors else "Learning"
    if _learns_only_old(arm):
        who += " of the old material"
    parts = (_part_phrase(part, arm, protocol) for part in arm.learning)
    yield f"{who} consisted of {'; '.join(parts)}."
    yield f"Those who needed {protocol.gate_minutes:g} minutes or more went no further."
    for part in arm.testing:
        if part.hours:
            yield "They left, and returned after {:g} to {:g} hours.".format(*part.hours)
        elif not part.test or arm.presentations()[part.name]:  # a test at 0 follows no block
            yield f"They then had {_part_phrase(part, arm, protocol)}."
        if part.test:
            yield f"A test was {listed(_test_phrases(part))}, {_FEEDBACK[part.test_feedback]}."
    if arm.moments:
        yield _schedule_sentences(arm, tuple(dict.fromkeys(protocol.orders(condition))))


def _part_phrase(part: Part, arm: Arm, protocol: Protocol) -> str:
    """Return a phrase for one part, such as "2 blocks of presentation and recall"."""
    if part.kind == "rest":
        return f"a rest of {protocol.minutes_of(part):g} min"
    content = _phrases(part.trials)
    if part.seconds:
        return (
            f"a filler task of {part.seconds:g} s, with {content} at a time until the time was up "
            "(the last one was finished)"
        )
    if part.has_only_sums:
        sizes = {
            len(other.stimuli_of(part)) for other in protocol.arms.values() if part in other.parts
        }
        content += f" for each of {_count_phrase(sizes)}"
    if any(kind.presents or kind.asks for kind in part.trials):
        details = [f"{name} {' or '.join(values)}" for name, values in part.where.items()]
        if len(part.materials) > 1 and not any(kind.takes_all_of_a_cue for kind in part.trials):
            details.append(_ORDERS[part.order])
        materials = f"material{'s' if len(part.materials) > 1 else ''} {listed(part.materials)}"
        if details or not (part in arm.learning and _learns_only_old(arm)):
            content += f" on the {materials}" + (f" ({', '.join(details)})" if details else "")
    if any(kind.asks for kind in part.trials):
        content += f", {_FEEDBACK[part.feedback]}"
    if needed := part.share_needed:
        goal = "was perfect" if needed == 1 else f"had at least {100 * needed:g}% right"
        limit = f" or {part.blocks} were done" if part.blocks else ""
        again = ", with every {sequence} shown again after a round that fell short"
        return (
            f"rounds of {content}, until one {goal}{limit}{again if arm.shown_again(part) else ''}"
        )
    blocks = len(arm.presentations()[part.name]) if part.test else part.blocks or 1
    if part.kind == "test":
        return f"a test ({part.name}) with {counted(blocks, 'block')} of {content}"
    limit = "up to " if arm.tested_once and part.test and not part.blocks else ""
    return f"{limit}{counted(blocks, 'block')} of {content}"


def _learns_only_old(arm: Arm) -> bool:
    """Return whether the learning parts use the material called "old", and no other."""
    return {name for part in arm.learning for name in part.materials} == {"old"}


def _phrases(kinds: Sequence[TrialKind]) -> str:
    """Return the phrases of some kinds of trial, joined as in "presentation and recall"."""
    return listed(kind.phrase() for kind in kinds)


def _test_phrases(part: Part) -> Iterator[str]:
    """Yield a phrase for each step of a part's test at a moment: recalls and addition problems."""
    if part.test_trials[0].takes_all_of_a_cue:
        yield f"{_phrases(part.test_trials)} on the materials {listed(part.tested)}"
        return
    padded = "", *part.test, "sum"
    for before, step, after in zip(padded, padded[1:], padded[2:], strict=False):
        if step != "sum":
            sums = " with a sum before each {sequence}" if before == "sum" else ""
            yield f"{_phrases(part.test_trials)} of the {step} material{sums}"
        elif after == "sum":
            yield "a sum"


def _schedule_sentences(arm: Arm, orders: tuple[tuple[int, ...], ...]) -> str:
    """Return the sentences that say when the tests came, and which old sequences they had."""
    who = "Each participant took one test, after one of" if arm.tested_once else "Tests came after"
    which = "every old {sequence}, in random order"
    if orders:
        rows = listed("-".join(map(str, row)) for row in orders)
        which = f"one old {{sequence}}, in the groups' orders {rows}"
    if arm.moments == (0,):
        return f"It was given once, and had {which}."
    unseen = " At 0 it left out what had not been shown yet." if 0 in arm.moments else ""
    return f"{who} {listed(arm.moments)} of these blocks. A test had {which}.{unseen}"


def _scoring_sentences(protocol: Protocol) -> Iterator[str]:
    """Yield the sentences that say how answers were scored."""
    kinds = {kind.kind for kind in protocol.trial_kinds if kind.asks}
    if kinds == {"recall"} and not protocol.has_pairs:
        yield (
            "The score was the proportion of {item}s in their correct position, the cue not "
            "counted."
        )
    else:
        yield "The score was the proportion of right answers."
    if protocol.typos:
        yield (
            "In words of four letters or more, one wrong, missing, added or swapped letter was "
            "forgiven, unless the answer was another item of the experiment."
        )
    if protocol.accept:
        words = counted(len(protocol.accept), "word")
        yield f"Other answers, fixed in advance, were accepted for {words}."
