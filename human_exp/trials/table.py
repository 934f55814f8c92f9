"""The table of trials: a row for each step of each trial, in the order in which they happened.

Sums and the practice sequence are not in it, since they are no part of the material.
"""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from human_exp.protocol import Protocol, items_of
from human_exp.protocol.description import factor_column
from human_exp.session.results import Performance, RecalledItem
from human_exp.session.steps import Step
from human_exp.trials.columns import OF_THE_PARTICIPANT, item_column, trial_columns

if TYPE_CHECKING:
    import pandas as pd

_OF_THE_ANSWER = "answer", "typed", "correct", "first_key", "enter", "edits", "paused"
_TYPES = {
    **dict.fromkeys(("trial", "block", "moment", "position", "edits"), "Int64"),
    **dict.fromkeys(("correct", "correct_strict", "paused"), "boolean"),
    **dict.fromkeys(("first_key", "enter"), "float64"),
    **dict.fromkeys(("synthetic", "asked", "taught"), "bool"),
}


def trial_rows(session: Performance, protocol: Protocol) -> Iterator[dict[str, Any]]:
    """Yield a session's rows of the table of trials, one for each item shown or asked for.

    Each is a dict of all the `trial_columns`, with None in an empty cell. Answers are taken from
    `session.recalls`, so a session that was rescored gives the new scores. A session from an export
    of an earlier version gives only its answers.
    """
    arm, columns = protocol.arm(session.condition, session.group), trial_columns(protocol)
    parts = {part.name: part for part in arm.parts}
    of_items = {
        (stimulus.material, stimulus.sequence): {
            item_column(name, protocol): level or None for name, level in stimulus.factors.items()
        }
        for stimuli in arm.stimuli.values()
        for stimulus in stimuli
    }
    levels = zip(map(factor_column, protocol.factors), session.condition.split("+"), strict=False)
    common = dict.fromkeys(columns) | dict(levels)
    common |= {name: getattr(session, name) for name in OF_THE_PARTICIPANT}
    answers = iter(session.recalls)
    for step in session.steps or _steps_from_answers(session.recalls):
        items, part = ["", *items_of(step.sequence)], parts[step.phase]
        # Logs of version 0.1.0 do not name the material of a presentation.
        if not step.asked and len(part.materials) == 1:
            step = step._replace(material=part.materials[0])
        feedback = part.feedback if step.moment is None else part.test_feedback
        row = common | step._asdict() | of_items.get((step.material, step.sequence), {})
        row |= {
            "moment": step.moment if step.asked else None,
            "cue": items[step.position - 1] or None,
            "expected": items[step.position],
            "taught": not step.asked or feedback == "correction",
        }
        row |= step.columns
        del row["columns"]
        if part.kind == "test":
            row["test"] = part.name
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
        With a row for each step of each trial, and the columns of an export's trials.csv.

    Examples
    --------
    >>> from human_exp import Study
    >>> from human_exp.dry_run import dry_run
    >>> study = dry_run(Study.create("memory"), 1, "robots")
    >>> trials = trial_table(study.sessions(), study.protocol)
    >>> trials.loc[0, ["phase", "task"]].tolist()
    ['subphase_1', 'show']
    """
    import pandas as pd  # slow to import, and a session does not need it

    columns = list(trial_columns(protocol))
    cells_of = itemgetter(*columns)
    rows = [cells_of(row) for session in sessions for row in trial_rows(session, protocol)]
    return pd.DataFrame(rows, columns=columns).astype(_TYPES)


def _steps_from_answers(recalls: Iterable[RecalledItem]) -> Iterator[Step]:
    """Yield a step for each answer, for an earlier export that has no record of the steps.

    Each is a step of serial recall, and an answer at position 2 begins a new trial.
    """
    trial = 0
    for recall in recalls:
        if recall.position == 2:
            trial += 1
        place = recall.phase, recall.block, recall.moment, recall.material, recall.sequence
        yield Step(trial, "recall", *place, recall.position, asked=True, columns={})
