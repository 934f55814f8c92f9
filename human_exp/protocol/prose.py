"""A protocol's allocation and procedure in words, for draft Methods and a preregistration."""

from collections.abc import Iterator

from engine.words import counted, listed
from human_exp.protocol.parts import Part
from human_exp.protocol.protocol import Protocol
from human_exp.protocol.settings import Arm

_FEEDBACK = {
    "correction": "with the correct item shown after each answer",
    "errors": "with errors marked but not corrected",
    "none": "without feedback",
}
_TRIALS = {
    "show": "presentation",
    "wait": "a rest as long as a presentation",
    "sum": "a sum",
    "recall": "recall",
}


def allocation(protocol: Protocol) -> str:
    crossed = [f"{name} ({', '.join(levels)})" for name, levels in protocol.factors.items()]
    crossed += ["moment of test"] * any(cell.tested_at is not None for cell in protocol.cells)
    if (groups := max(cell.group for cell in protocol.cells)) > 1:
        crossed.append(counted(groups, "test order"))
    if not crossed:
        return "all in one group"
    return f"allocated in random blocks to {len(protocol.cells)} cells ({' × '.join(crossed)})"


def procedure(protocol: Protocol) -> Iterator[str]:
    item, old = "word" if protocol.has_words else "character", protocol.materials["old"]
    sums = f"two numbers from {protocol.smallest_term} to {protocol.largest_term}"
    yield (
        f"Participants first learned {counted(len(old), 'sequence')} ({', '.join(old)}), shown one "
        f"{item} at a time for {protocol.character_seconds:g} s, "
        f"{1000 * protocol.interval_seconds:g} ms apart. In a recall they saw the first {item} and "
        "typed each of the others. A block had every sequence once, in random order."
        + f" A sum was the addition of {sums}." * protocol.has_sums
        + f" They practised with {protocol.practice_sequence}." * bool(protocol.practice_sequence)
        + " The screen said whether to watch or to recall." * protocol.guidance
    )
    for condition in protocol.conditions:
        arm = protocol.arm(condition)
        who = f"In the {condition} condition, learning" if protocol.factors else "Learning"
        yield " ".join(
            [
                f"{who} consisted of {'; '.join(_blocks(part, arm) for part in arm.learning)}.",
                f"Those who needed {protocol.gate_minutes:g} minutes or more went no further.",
                *(_later(part, arm, protocol) for part in arm.testing),
                _schedule(arm, protocol.orders(condition)),
            ]
        )
    yield f"The score was the proportion of {item}s in their correct position, the cue not counted."


def _blocks(part: Part, arm: Arm) -> str:
    content = listed(_TRIALS[kind] for kind in part.trials)
    if part.material != "old" and set(part.trials) != {"wait"}:
        content += f" of {listed(arm.materials[part.material])}"
    content += f", {_FEEDBACK[part.feedback]}" * ("recall" in part.trials)
    if part.until_perfect:
        again = ", with every sequence shown again after a round with an error" * part.show_again
        return f"rounds of {content}, until one was perfect{again}"
    blocks = part.blocks or len(arm.presentations()[part.name])
    return (
        f"{'up to ' * (arm.tested_once and not part.blocks)}{counted(blocks, 'block')} of {content}"
    )


def _later(part: Part, arm: Arm, protocol: Protocol) -> str:
    if part.hours:
        return "They left, and returned after {:g} to {:g} hours.".format(*part.hours)
    if part.kind == "rest":
        return f"They rested for {protocol.minutes_of(part):g} min."
    sentences = []
    if not part.test or arm.presentations()[part.name]:  # a test at moment 0 follows no block
        sentences.append(f"They then had {_blocks(part, arm)}.")
    if part.test:
        sentences.append(f"A test was {listed(_steps(part))}, {_FEEDBACK[part.test_feedback]}.")
    return " ".join(sentences)


def _steps(part: Part) -> Iterator[str]:
    padded = "", *part.test, "sum"
    for before, step, after in zip(padded, padded[1:], padded[2:], strict=False):
        if step != "sum":
            sums = " with a sum before each sequence" if before == "sum" else ""
            yield f"recall of the {step} material{sums}"
        elif after == "sum":
            yield "a sum"


def _schedule(arm: Arm, orders: tuple[tuple[int, ...], ...]) -> str:
    who = "Each participant took one test, after one of" if arm.tested_once else "Tests came after"
    rows = listed("-".join(map(str, row)) for row in orders) if orders else ""
    which = (
        f"one old sequence, in the groups' orders {rows}"
        if rows
        else "every old sequence, in random order"
    )
    if arm.moments == (0,):
        return f"It was given once, and had {which}."
    unseen = " At 0 it left out what had not been shown yet." * (0 in arm.moments)
    return f"{who} {listed(arm.moments)} of these blocks. A test had {which}.{unseen}"
