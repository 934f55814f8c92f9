"""Consent, demographics and incident notes. They are kept out of the session logs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from human_exp import identifiers, journal
from human_exp.errors import StudyError
from human_exp.study import Study

FOLDER = "participants"
MAX_NOTE = 5000


class Demographics(NamedTuple):
    age: int | None = None
    gender: str = ""
    handedness: str = ""


class Note(NamedTuple):
    at: str
    participant: str  # empty for a note on the study as a whole
    text: str


@dataclass
class Records:
    """`consents` is keyed by `identifiers.key`."""

    consents: dict[str, Demographics] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def record_path(study: Study, participant: str = "") -> Path:
    name = identifiers.file_name(participant) if participant else "notes.jsonl"
    return study.folder / FOLDER / name


def owner(path: Path) -> str:
    """The key of the participant whose record this is, or nothing for the study's own notes."""
    return path.stem.removeprefix("sub-") if path.stem.startswith("sub-") else ""


def record_consent(study: Study, participant: str, demographics: Demographics) -> None:
    """What is left out keeps the value that was recorded before, if any."""
    identifiers.checked(participant)
    if demographics.age is not None and not 1 <= demographics.age <= 120:
        raise StudyError(f"The age should be between 1 and 120, not {demographics.age}.")
    if len(demographics.gender) > 100 or len(demographics.handedness) > 100:
        raise StudyError("Gender and handedness are limited to 100 characters.")
    given = {name: value for name, value in demographics._asdict().items() if value}
    _add(study, participant, journal.stamped("consent", demographics=given))


def add_note(study: Study, text: str, participant: str = "") -> None:
    if not 0 < len(text.strip()) <= MAX_NOTE:
        raise StudyError(f"A note should have 1 to {MAX_NOTE} characters.")
    if participant and not is_known(study, participant):
        raise StudyError(f"{study.folder} has no participant {participant}. Check the ID.")
    _add(study, participant, journal.stamped("note", text=text.strip()))


def is_known(study: Study, participant: str) -> bool:
    logs = study.log_path(participant), study.log_path(participant, pilot=True)
    return any(path.exists() for path in (*logs, record_path(study, participant)))


def read_records(study: Study) -> Records:
    records = Records()
    for path in journal.files(study.folder / FOLDER):
        key = owner(path)
        try:
            for entry in journal.read(path):
                if entry["event"] == "consent":
                    earlier = records.consents.get(key, Demographics())
                    records.consents[key] = earlier._replace(**entry["demographics"])
                else:
                    records.notes.append(Note(str(entry["at"]), key, str(entry["text"])))
        except StudyError as error:
            records.problems.append(str(error))
        except (LookupError, TypeError, ValueError):
            records.problems.append(f"{path} is not a participant's record. Move it away.")
    records.notes.sort(key=lambda note: note.at)
    return records


def _add(study: Study, participant: str, entry: journal.Entry) -> None:
    if participant and study.ledger.has_withdrawn(participant):
        raise StudyError(f"{participant} has withdrawn, so nothing more is recorded under that ID.")
    with study.lock():
        journal.include(record_path(study, participant), [entry])
