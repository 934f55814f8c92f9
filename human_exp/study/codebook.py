"""The files and columns of an export, each described once."""

from human_exp.protocol import Protocol
from human_exp.session.results import RecalledItem, Reply, Score, Sum, Timing
from human_exp.trials.columns import trial_columns

FORMAT = 1
DESCRIPTION = "dataset_description.json"
MATERIALS = "materials"
TRIALS = "trials.csv"
# Counts that stand in the description's text, each after these words and a colon.
WITHDRAWN = "Participants who withdrew, and whose data was removed"
MISSING = "Sessions whose log is missing"

INCLUSION = "analysed", "why_not_analysed"
WHO = "participant", "synthetic", "group", "condition", "status", *INCLUSION
PROGRESS = "finished", "learning_seconds", "rounds", "repeated_presentations"
COLUMNS = {
    "scores": (*WHO, *Score._fields),  # the first sheet, which `rsrn analyze` reads
    "sessions": (
        *WHO,
        *PROGRESS,
        "breaks",
        "breaks_after_gate",
        "consent",
        "tested_at",
        "set_aside",
        *Timing._fields,
    ),
    "recall": (*WHO, *RecalledItem._fields),
    "sum": (*WHO, *Sum._fields),
    "questions": (*WHO, *Reply._fields),  # only if the protocol shares any
}

CODEBOOK = {  # beside the columns of the table of trials
    "participant": "A random code for the participant. It is not the ID used in the lab.",
    "status": "complete, excluded (at the gate), interrupted (after the gate), incomplete (stopped "
    "before the gate) or waiting (between visits). A complete session may still be left out by "
    "the experimenter or the protocol's rules: choose rows by the column analysed.",
    "analysed": "Whether the session is in the primary analysis. Only those have scores.",
    "why_not_analysed": "Why it is not, in the words of the report. Empty if it is analysed.",
    "tested_at": "The moment of a participant who is tested only once.",
    "set_aside": "Whether the experimenter excluded the session. The reason is not exported.",
    "timed_intervals": "The number of stimuli and blanks whose duration the software measured.",
    "intervals_off": "Those that were off by more than one frame at 60 Hz.",
    "mean_error_ms": "The mean absolute error of those durations, in milliseconds.",
    "worst_error_ms": "The largest error of those durations, in milliseconds.",
    "question": "The name of one of the study's own questions.",
    "finished": "Whether every test of the final phase was answered.",
    "learning_seconds": "Seconds from the first stimulus to the gate, without breaks.",
    "rounds": "The most rounds begun in any one part that goes on to a criterion.",
    "breaks": "Restarts, pauses and disturbances in the session.",
    "breaks_after_gate": "Those of the breaks that came after the gate.",
    "repeated_presentations": "Sequences, cues and sums shown again after a break.",
    "consent": "Whether the study has the participant's consent on record. Empty for a robot.",
    "old_sequence": "The old sequence or sequences tested at this moment.",
    "old_recall": "Share of the old sequence's items in their correct position, without cue.",
    "new_recall": "The same share for the new sequence. Empty where it was not tested.",
    "rescored": "Whether a person's verdict on this answer replaced the protocol's score.",
    "first_term": "The first number of a sum.",
    "second_term": "The second number of a sum.",
}


def delays(protocol: Protocol) -> dict[str, str]:
    """Return the meaning of each column of hours between visits, if there are several visits."""
    arms = map(protocol.arm, protocol.conditions)
    returns = max(sum(bool(part.hours) for part in arm.testing) for arm in arms)
    meanings = {}
    for visit in range(1, returns + 1):
        meanings["delay_hours" if visit == 1 else f"delay_hours_{visit}"] = (
            f"Hours from the end of visit {visit} to the start of visit {visit + 1}. Empty for "
            "someone who has not come back."
        )
    return meanings


def columns(protocol: Protocol) -> dict[str, tuple[str, ...]]:
    """Return the names of the tables in this protocol's export, each with its columns."""
    tables = COLUMNS | {"sessions": (*COLUMNS["sessions"], *delays(protocol))}
    tables["trials"] = (*trial_columns(protocol), *INCLUSION)
    if not any(question.shared for question in protocol.questions):
        del tables["questions"]
    return tables


def meanings(protocol: Protocol) -> dict[str, str]:
    """Return what each column of this protocol's export means."""
    used = {name for names in columns(protocol).values() for name in names}
    known = trial_columns(protocol) | CODEBOOK | delays(protocol)
    return {name: text for name, text in known.items() if name in used}


def data_file(table: str, code: str = "") -> str:
    """Return a table's path within an export: the whole study's, or one participant's by `code`."""
    keywords = f"subject-{code}_task-{table}" if code else f"description-{table}"
    return f"data/{keywords}_data.csv"
