"""The table of trials: a row for each step of each trial, in the order in which they happened.

Sums and the practice sequence are not in it, since they are no part of the material.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from human_exp.protocol import Protocol, items_of
from human_exp.protocol.description import factor_column
from human_exp.session.results import Performance, RecalledItem, Session
from human_exp.session.steps import Step

if TYPE_CHECKING:
    import pandas as pd

_OF_THE_PARTICIPANT = {
    "participant": "Who took the trial.",
    "synthetic": "TRUE for a robot's or a network's data, FALSE for a person's.",
    "group": "The participant's order of tests and rotation of lists, from 1.",
    "condition": "A level of each factor between participants, joined by +.",
}
_OF_THE_STEP = {
    "trial": "The trial's number, from 1. Its rows are one sequence, in order.",
    "task": "The kind of trial, such as show or recall.",
    "phase": "The name of the protocol's part.",
    "block": "The block or round within the part, from 1. Empty in a part with test moments.",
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
_OF_THE_ANSWER = "answer", "typed", "correct", "first_key", "enter", "edits", "paused"
_TYPES = {
    **dict.fromkeys(("trial", "block", "moment", "position", "edits"), "Int64"),
    **dict.fromkeys(("correct", "correct_strict", "paused"), "boolean"),
    **dict.fromkeys(("first_key", "enter"), "float64"),
    **dict.fromkeys(("synthetic", "asked", "taught"), "bool"),
}


def trial_columns(protocol: Protocol) -> dict[str, str]:
    """Return the columns of a protocol's table of trials, in order, each with its meaning."""
    factors = {
        factor_column(name): f"The participant's level of {name}: {', '.join(levels)}."
        for name, levels in protocol.factors.items()
    }
    return _OF_THE_PARTICIPANT | factors | _OF_THE_STEP


def trial_rows(session: Performance, protocol: Protocol) -> Iterator[dict[str, Any]]:
    """Yield a session's rows. Each has all the `trial_columns`, with None in an empty cell.

    Answers are taken from `session.recalls`, so a session that was rescored gives the new scores.
    A session that has no log, as in an export of an earlier version, gives only its answers.
    """
    arm = protocol.arm(session.condition)
    parts = {part.name: part for part in arm.learning + arm.testing}
    levels = zip(map(factor_column, protocol.factors), session.condition.split("+"), strict=False)
    common = dict.fromkeys(trial_columns(protocol)) | dict(levels)
    common |= {name: getattr(session, name) for name in _OF_THE_PARTICIPANT}
    answers = iter(session.recalls)
    for step in session.steps if isinstance(session, Session) else _steps_asked(session.recalls):
        items, part = ["", *items_of(step.sequence)], parts[step.phase]
        feedback = part.feedback if step.moment is None else part.test_feedback
        row = common | step._asdict() | dict(step.columns)
        del row["columns"]
        row |= {
            "moment": step.moment if step.asked else None,
            "cue": items[step.position - 1],
            "expected": items[step.position],
            "taught": not step.asked or feedback == "correction",
        }
        if step.asked:
            answer = next(answers)
            row |= {name: getattr(answer, name) for name in _OF_THE_ANSWER}
            is_scored_once = answer.correct_strict is None
            row["correct_strict"] = answer.correct if is_scored_once else answer.correct_strict
        yield row


def trial_table(sessions: Iterable[Performance], protocol: Protocol) -> "pd.DataFrame":
    """Return the table of trials of some sessions.

    Parameters
    ----------
    sessions : iterable of Session
        Such as `study.sessions()`.
    protocol : Protocol
        The one that they followed.

    Returns
    -------
    pandas.DataFrame
        With the `trial_columns`, and a row for each step of each trial.
    """
    import pandas as pd  # slow to import, and a session does not need it

    rows = [row for session in sessions for row in trial_rows(session, protocol)]
    return pd.DataFrame(rows, columns=list(trial_columns(protocol))).astype(_TYPES)


def _steps_asked(recalls: Iterable[RecalledItem]) -> Iterator[Step]:
    trial = 0
    for recall in recalls:
        trial += recall.position == 2
        place = recall.phase, recall.block, recall.moment, recall.material, recall.sequence
        yield Step(trial, "recall", *place, recall.position, asked=True, columns={})
