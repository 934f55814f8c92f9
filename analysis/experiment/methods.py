"""Any protocol's design, procedure and analysis in words, for a report and a preregistration."""

from collections.abc import Collection, Iterator

from analysis.documents import counted, listed
from human_exp.protocol import Part, Protocol
from human_exp.protocol.settings import Arm

ALPHA = 0.05
MIXED_MODEL = (
    "As a check, the contrasts were repeated in a logistic mixed model of the answers, with fixed "
    "effects of each condition and moment and of sequence. It had random intercepts for "
    "participants and, where each made several recalls of several answers, for recalls. Wald tests "
    "used the participants' degrees of freedom."
)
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


def tests(has_orders: bool, has_conditions: bool, tested_once: Collection[bool]) -> str:
    """`tested_once` says of each condition whether a participant takes one test."""
    between = ["test order"] * has_orders + ["condition"] * has_conditions
    between += ["moment of test"] * all(tested_once)
    factors = [f"{listed(between)} between participants"] if between else []
    if not all(tested_once):
        unless = ", or between them where each was tested once" * any(tested_once)
        factors.append(f"moment of test within participants{unless}")
    return (
        f"Recall was analysed by ANOVA (type III sums of squares), with {' and '.join(factors)}. "
        + (
            "Degrees of freedom were corrected by the Greenhouse-Geisser method where Mauchly's "
            "test rejected sphericity or could not be made. "
        )
        * (not all(tested_once))
        + "Each contrast on the scores was a t test, with its error pooled within the cells that "
        f"it compares. Tests were two-sided at α = {ALPHA} and uncorrected, and intervals are 95% "
        "confidence intervals."
    )


def planned_tests(protocol: Protocol) -> str:
    return tests(
        any(cell.group > 1 for cell in protocol.cells),
        len(protocol.conditions) > 1,
        [protocol.arm(each).tested_once for each in protocol.conditions],
    )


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
    test = f" A test was {listed(_steps(part))}, {_FEEDBACK[part.test_feedback]}." * bool(part.test)
    return f"They then had {_blocks(part, arm)}.{test}"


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
    unseen = " At 0 it left out what had not been shown yet." * (0 in arm.moments)
    return f"{who} {listed(arm.moments)} of these blocks. A test had {which}.{unseen}"
