"""Rescoring near misses by hand, without seeing who gave them or in which condition."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Unpack

from rapidfuzz.distance import DamerauLevenshtein

from engine.errors import InputError
from engine.files.options import ReadOptions
from engine.files.tables import write_csv
from engine.words import counted
from human_exp.protocol.scoring import fold
from human_exp.study import filing, verdicts
from human_exp.study.contents import Contents
from human_exp.study.study import Study


class NearMiss(NamedTuple):
    """A distinct typed answer that is neither the expected word, another item nor "don't know"."""

    key: str
    expected: str
    answer: str
    times: int  # that it was given, by anyone
    edits: int  # letters to change, add, drop or swap to get the expected word
    correct: bool  # as it counts now
    by_hand: bool  # whether a person has decided that, or the protocol


def near_misses(study: Study) -> list[NearMiss]:
    """Return a study's distinct inexact typed answers, those closest to the expected word first.

    "Don't know" and other items of the experiment are left out. A study of characters has none.
    """
    with study.reading() as contents:
        return near_misses_in(contents)


def rescore(study: Study, decided: Mapping[str, bool]) -> str:
    """Record whether some near misses count as right, and return what to tell the scorer.

    A verdict holds wherever that answer was given for that item, in later sessions too. The logs
    stay as they are, and a later verdict replaces an earlier one. Refuses a key that no near miss
    has.

    Parameters
    ----------
    study : Study
        The study that has the answers.
    decided : mapping
        True or False for the `key` of each near miss that was judged.
    """
    with study.changing() as contents:
        known = {miss.key: miss for miss in near_misses_in(contents)}
        if unknown := sorted(decided.keys() - known.keys()):
            raise InputError(
                f"{study.folder} has no near miss with the key {unknown[0]!r:.40}. Merge first, "
                "or take the near misses from this copy again."
            )
        changed = [known[key] for key in decided if known[key].correct != decided[key]]
        new = {
            key: bool(correct)
            for key, correct in decided.items()
            if known[key].correct != correct or not known[key].by_hand
        }
        if new:
            contents.add_to_ledger(
                study.computer, [verdicts.entry(new, contents.ledger.verdicts.values())]
            )
            filing.save(contents)
    answers = counted(sum(miss.times for miss in changed), "answer")
    said = f"Recorded {counted(len(new), 'new verdict')}. That changes the score of {answers}."
    if new and not contents.logs:
        said += " These answers are from pilots, and the verdicts will hold for real sessions too."
    return said


def write_table(study: Study, path: str | Path) -> str:
    """Write the near misses to a new CSV file, with an empty column `correct` for the verdicts.

    Returns a message for the user. Without near misses, nothing is written. Refuses a path that
    exists, or that does not end in .csv.
    """
    path = Path(path)
    if path.suffix.lower() != ".csv":
        raise InputError(f"The near misses are written as CSV, so {path} should end in .csv.")
    if path.exists():
        raise InputError(f"{path} already exists, and may hold verdicts. Choose a new name.")
    if not (misses := near_misses(study)):
        return f"{study.folder} has no near misses, so nothing was written."
    rows = (
        {
            "expected": miss.expected,
            "answer": miss.answer,
            "correct": None,
            "counts_now_as": "right" if miss.correct else "wrong",
            "decided_by": "hand" if miss.by_hand else "protocol",
            "times": miss.times,
            "edits": miss.edits,
            "key": miss.key,  # a spreadsheet may turn an answer into a date or a number
        }
        for miss in misses
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(path, rows)
    return (
        f"Wrote {path}, with {counted(len(misses), 'distinct answer')}. Put yes or no under "
        "correct, or nothing to leave one as it is."
    )


def read_verdicts(path: str | Path, **options: Unpack[ReadOptions]) -> dict[str, bool]:
    """Read a filled-in table from `write_table`, and return each verdict by its key in lower case.

    It may be CSV or a workbook, and rows without a verdict are skipped. Refuses a table with no
    verdicts, an empty key, or opposite verdicts on one key.
    """
    from engine.files.reader import read_table  # slow to import
    from engine.files.roles import Role

    roles = [Role("key", "key", required=True), Role("correct", "correct", required=True)]
    table = read_table(path, roles, **options)
    keys, truths = table["key"].text(), table["correct"].truths()
    decided: dict[str, bool] = {}
    for row, truth in truths.dropna().items():
        if not keys[row]:
            raise table.error(row, "the key is empty. Add no rows to the table.")
        if decided.setdefault(keys[row].lower(), bool(truth)) != bool(truth):
            raise table.error(row, "an earlier row has the same key and the other verdict.")
    if not decided:
        raise InputError(f"{path} has no verdicts. Put yes or no under correct.")
    return decided


def near_misses_in(contents: Contents) -> list[NearMiss]:
    """Return the distinct inexact typed answers in all sessions, the closest to their word first.

    "Don't know" is left out, and so is another item of the experiment unless it counts as right. A
    study of characters has none. Until it has a real session, the answers are those of its pilots.
    """
    protocol = contents.script.protocol
    if not protocol.has_words:  # a character is the right one or another
        return []
    language, times = protocol.language, Counter[str]()
    found: dict[str, tuple[str, str, bool]] = {}
    for session in contents.sessions() or contents.sessions(pilots=True):
        for recall in session.recalls:
            if recall.correct_strict or not recall.answer:
                continue
            if recall.correct or not protocol.scorer.is_item(recall.answer):
                key = verdicts.answer_key(recall.expected, recall.answer, language)
                times[key] += 1
                found[key] = recall.expected, fold(recall.answer, language), recall.correct
    misses = [
        NearMiss(
            key,
            expected,
            protocol.scorer.echo(answer),
            times[key],
            DamerauLevenshtein.distance(fold(expected, language), answer),
            correct,
            by_hand=key in contents.ledger.verdicts,
        )
        for key, (expected, answer, correct) in found.items()
    ]
    # Nothing in the order tells who gave an answer, or when.
    return sorted(misses, key=lambda miss: (miss.edits, miss.expected, miss.answer))
