"""Recording consent, demographics and incident notes."""

import time

from engine.errors import InputError
from human_exp import json_lines
from human_exp.randomness import new_identity
from human_exp.study import filing, identifiers, records
from human_exp.study.contents import Contents
from human_exp.study.people import Person
from human_exp.study.records import Demographics
from human_exp.study.study import Study

MAX_NOTE = 5000


def record_consent(
    study: Study, participant: str, demographics: Demographics | None = None
) -> None:
    """Record that someone has consented, so that their session can start.

    Refuses impossible demographics, and an ID that is invalid or may have been withdrawn.

    Parameters
    ----------
    study : Study
        The study that they take part in.
    participant : str
        Their ID, which may be new.
    demographics : Demographics, optional
        Their `age`, `gender` and `handedness`. What is left out keeps any earlier value.
    """
    given = (demographics or Demographics()).checked()
    with study.changing() as contents:
        contents.add(
            [_find_or_add_person(contents, participant).entry("consent", demographics=given)]
        )
        filing.save(contents)


def add_note(study: Study, text: str, participant: str = "") -> None:
    """Save a note on a participant, or on the study as a whole.

    Refuses a note that is empty or too long, and an ID that neither a participant nor a pilot has.

    Parameters
    ----------
    study : Study
        The study that keeps the note.
    text : str
        Up to 5,000 characters.
    participant : str, optional
        The ID of the person whom it is about. Their withdrawal deletes it.
    """
    text = text.strip()
    if not 0 < len(text) <= MAX_NOTE:
        raise InputError(f"A note should have 1 to {MAX_NOTE} characters.")
    with study.changing() as contents:
        if not participant:
            order = time.time_ns() // 1000
            note = json_lines.stamped("note", person=records.NOBODY, order=order, text=text)
        elif contents.pilot(participant) or contents.ledger.is_withdrawn_id(participant):
            note = _find_or_add_person(contents, participant).entry("note", text=text)
        else:
            note = contents.person(participant).entry("note", text=text)
        contents.add([note])
        filing.save(contents)


def _find_or_add_person(contents: Contents, participant: str) -> Person:
    """Return the person with this ID, who is added to the contents in memory if new.

    Refuses an invalid ID, and a new one that may have been withdrawn.
    """
    participant = identifiers.checked(participant)
    if not contents.find(participant):
        contents.check_not_withdrawn(participant)
        contents.add([records.derived("named", new_identity(), 0, participant=participant)])
    return contents.person(participant)
