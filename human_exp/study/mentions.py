"""A person's ID in what was written about others: finding it, and blanking it out."""

import re
from collections.abc import Iterable

from engine.errors import InputError
from engine.words import counted
from human_exp.study import filing, records
from human_exp.study.contents import Contents
from human_exp.study.study import Study


def mentions(contents: Contents, words: Iterable[str]) -> list[str]:
    """Return a line that quotes each note or reason for exclusion with one of these whole words."""
    pattern = _pattern(words)
    owners = [("the study", contents.general_notes)]
    owners += [(person.participant, person.entries) for person in contents.people]
    return [
        f"{'note on' if field == 'text' else 'reason for excluding'} {owner}: "
        + " ".join(entry[field].split())
        for owner, entries in owners
        for entry in entries
        if (field := records.FREE_TEXT.get(entry["event"])) and pattern.search(entry[field])
    ]


def redact(study: Study, word: str) -> str:
    """Blank out a whole word, in any case, in all the saved notes and reasons for exclusion.

    It stays blank in later merges. Returns a message that counts the notes changed. Refuses a word
    that is in none of them.
    """
    if not (word := word.strip()):
        raise InputError("Give the ID or the name to blank out.")
    pattern = _pattern([word])
    with study.changing() as contents:
        changed = [
            entry | {field: pattern.sub(lambda found: records.BLANK * len(found[0]), entry[field])}
            for entry in contents.entries.values()
            if (field := records.FREE_TEXT.get(entry["event"])) and pattern.search(entry[field])
        ]
        if not changed:
            raise InputError(f"No note or reason in {study.folder} has {word!r:.60}.")
        contents.add(changed)
        filing.save(contents)
    return f"Blanked it out in {counted(len(changed), 'note')}."


def _pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for these whole words in any case: P1 is in "p1's", but not in "P12"."""
    alternatives = "|".join(map(re.escape, sorted(words)))
    return re.compile(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", re.IGNORECASE)
