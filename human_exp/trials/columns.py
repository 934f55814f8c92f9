"""The columns of the table of trials, each with its meaning."""

from typing import TYPE_CHECKING

from human_exp.protocol.description import factor_column
from human_exp.protocol.outcomes import factor_name

if TYPE_CHECKING:
    from human_exp.protocol.protocol import Protocol

OF_THE_PARTICIPANT = {
    "participant": "Who took the trial.",
    "synthetic": "TRUE for a robot's or a network's data, FALSE for a person's.",
    "group": "The participant's order of tests and rotation of lists, from 1.",
    "condition": "A level of each factor between participants, joined by +.",
}
OF_THE_STEP = {
    "trial": "The trial's number, from 1. Its rows are one sequence, in order.",
    "task": "The kind of trial, such as show or recall.",
    "phase": "The name of the protocol's part, or practice.",
    "block": "The block or round within the part, from 1. Empty in a test at a moment.",
    "moment": "In a test at a moment, the presentations of the new material so far.",
    "material": "The list that the sequence belongs to.",
    "sequence": "The whole sequence or pair.",
    "position": "The position of the expected item in its sequence, whose first item is 1.",
    "cue": "The item before it.",
    "expected": "The item at this position.",
    "asked": "Whether the participant had to give or choose it.",
    "options": "In a choice, the options in their order on the screen, with | between.",
    "answer": "The answer, in the items' own case. Empty for \"don't know\".",
    "typed": "The answer as it was typed.",
    "correct": "Whether the answer counts as right. Empty where nothing was asked.",
    "correct_strict": "Whether it was exactly the expected item, apart from its case.",
    "taught": "Whether they then saw the expected item, in a presentation or as feedback.",
    "first_key": "Seconds from the question's onset to the first key that was accepted.",
    "enter": "Seconds from the question's onset to the end of the answer.",
    "edits": "Characters removed with Backspace.",
    "paused": "Whether a pause fell between question and answer. Latencies leave the pause out.",
}


def trial_columns(protocol: "Protocol") -> dict[str, str]:
    """Return the columns of a protocol's table of trials, in order, each with its meaning."""
    columns = dict(OF_THE_PARTICIPANT)
    for name, levels in protocol.factors.items():
        columns[factor_column(name)] = f"The participant's level of {name}: {', '.join(levels)}."
    columns |= OF_THE_STEP
    if any(part.kind == "test" for part in protocol.parts):
        columns["test"] = "The name of the part, if it is a test."
    for name in protocol.item_factors:
        meaning = f"The column {name} of the table of items."
        if name in protocol.rotated_factors:
            meaning = f"The level of {name} that the item had for this participant."
        columns[item_column(name, protocol)] = meaning
    for kind in protocol.trial_kinds:
        columns |= kind.columns()
    return columns


def item_column(name: str, protocol: "Protocol") -> str:
    """Return the name, in the table of trials, of a factor of the items, such as factor_list."""
    return factor_column(factor_name(name, protocol))
