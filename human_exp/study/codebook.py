"""The files and columns of an export, each described once."""

from human_exp.session.results import Recall, Score, Sum

FORMAT = 1
DESCRIPTION = "dataset_description.json"
MATERIALS = "materials"
# Counts that stand in the description's text, each after these words and a colon.
WITHDRAWN = "Participants who withdrew, and whose data was removed"
MISSING = "Sessions whose log is missing"

WHO = "participant", "synthetic", "group", "condition", "status"
COURSE = "finished", "learning_seconds", "rounds", "repeated_presentations"
COLUMNS = {
    "scores": (*WHO, *Score._fields),  # the first sheet, which `rsrn analyze` reads
    "sessions": (*WHO, *COURSE, "breaks", "breaks_after_gate", "consent"),
    "recall": (*WHO, *Recall._fields),
    "sum": (*WHO, *Sum._fields),
}

CODEBOOK = {
    "participant": "A random code for the participant. It is not the ID used in the lab.",
    "synthetic": "TRUE for a robot's data from a dry run, FALSE for a person's.",
    "group": "The row of the Latin square: the order in which the old sequences were tested.",
    "condition": "interference (learned the new sequence) or control (rested instead).",
    "status": "complete, excluded (at the gate), interrupted (after the gate) or incomplete "
    "(stopped before the gate). Only complete sessions are in the table of scores.",
    "finished": "Whether every test of the final phase was answered.",
    "learning_seconds": "Seconds from the first stimulus to the gate, without breaks.",
    "rounds": "Rounds of sub-phase 5 that were begun.",
    "breaks": "Restarts, pauses and disturbances in the session.",
    "breaks_after_gate": "Those of the breaks that came after the gate.",
    "repeated_presentations": "Sequences, cues and sums shown again after a break.",
    "consent": "Whether the study has the participant's consent on record. Empty for a robot.",
    "moment": "In the final phase, presentations of the new sequence (or equal rests) so far.",
    "old_sequence": "The old sequence tested at this moment.",
    "old_recall": "Share of the old sequence's characters in their correct position, without cue.",
    "new_recall": "The same share for the new sequence. Empty in the control condition.",
    "phase": "practice, subphase_1 to subphase_5, or final.",
    "block": "The block within a sub-phase, from 1. In sub-phase 5, the round.",
    "material": "Whether an old or the new sequence was being recalled.",
    "sequence": "The sequence being recalled.",
    "position": "The position asked for. The cue is position 1.",
    "expected": "The character at that position.",
    "answer": 'What was entered. Empty for "don\'t know".',
    "correct": "Whether the answer was right.",
    "first_key": "Seconds from the question's onset to the first character accepted.",
    "enter": "Seconds from the question's onset to Enter.",
    "edits": "Characters removed with Backspace.",
    "paused": "Whether a pause fell between question and answer. Latencies leave the pause out.",
    "first_term": "The first number of a sum.",
    "second_term": "The second number of a sum.",
}


def data_file(table: str, code: str = "") -> str:
    """Within an export: a table of the whole study, or of the participant with that code."""
    keywords = f"subject-{code}_task-{table}" if code else f"description-{table}"
    return f"data/{keywords}_data.csv"
