"""A study as a de-identified Psych-DS dataset, with a codebook and an Excel workbook."""

import csv
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from human_exp import identifiers
from human_exp.codebook import CODEBOOK
from human_exp.errors import StudyError
from human_exp.records import Demographics, Note, read_records
from human_exp.sessions import Recall, Score, Session, Sum
from human_exp.study import Study, make_new_folder

FORMAT = 1
Row = Sequence[Any]

_WHO = "participant", "synthetic", "group", "condition", "status"
_COURSE = "finished", "learning_seconds", "rounds", "repeated_presentations"
_COLUMNS = {
    "scores": (*_WHO, *Score._fields),  # the first sheet, which `rsrn analyze` reads
    "sessions": (*_WHO, *_COURSE, "breaks", "breaks_after_gate"),
    "recall": (*_WHO, *Recall._fields),
    "sum": (*_WHO, *Sum._fields),
}


def export(
    study: Study,
    out: str | Path,
    *,
    identified: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """No ID, date, computer, note or demographic leaves the study, and no pilot.

    With `identified`, a second workbook links the codes to IDs, demographics and notes.
    """
    out = Path(out)
    sessions = sorted(study.sessions(), key=lambda session: session.code)  # hides their order
    if not sessions:
        raise StudyError(f"{study.folder} has no sessions to export yet.")
    make_new_folder(out)
    (out / "data").mkdir()
    workbook = Workbook(write_only=True)
    sheets = {name: _sheet(workbook, name, columns) for name, columns in _COLUMNS.items()}
    shared: dict[str, list[Row]] = {"sessions": [], "scores": []}
    for done, session in enumerate(sessions, 1):
        for name, rows in _tables(session).items():
            for row in rows:
                sheets[name].append(row)
            if name in shared:
                shared[name] += rows
            else:
                _write_data(out, f"subject-{session.code}_task-{name}", _COLUMNS[name], rows)
        progress(done, len(sessions))
    for name, rows in shared.items():
        _write_data(out, f"description-{name}", _COLUMNS[name], rows)
    _sheet(workbook, "codebook", ("variable", "description"), CODEBOOK.items())
    workbook.save(out / "study.xlsx")
    _write_csv(out / "codebook.csv", ("variable", "description"), CODEBOOK.items())
    description = json.dumps(_description(study), indent=2, ensure_ascii=False)
    (out / "dataset_description.json").write_text(description + "\n", encoding="utf-8")
    (out / "materials").mkdir()
    study.script.restore(out / "materials")
    if identified:
        _identities(study, sessions).save(out / "identities-do-not-share.xlsx")


def _tables(session: Session) -> dict[str, list[Row]]:
    who = session.code, *(getattr(session, name) for name in _WHO[1:])
    course = (getattr(session, name) for name in _COURSE)
    breaks = len(session.breaks), sum(pause.after_gate for pause in session.breaks)
    return {
        "sessions": [(*who, *course, *breaks)],
        "scores": [(*who, *score) for score in session.scores if session.status == "complete"],
        "recall": [(*who, *recall) for recall in session.recalls],
        "sum": [(*who, *answer) for answer in session.sums],
    }


def _description(study: Study) -> dict[str, Any]:
    synthetic = "SYNTHETIC data from robots, not people. " if study.synthetic else ""
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.name + (" (synthetic)" if synthetic else ""),
        "description": f"{synthetic}Serial recall of old sequences while a new one is learned, "
        f"after Ans, Rousset, French & Musca (2004). Protocol {study.script.hash}. "
        f"Participants who withdrew, and whose data was removed: {study.withdrawals}.",
        "version": FORMAT,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": description}
            for name, description in CODEBOOK.items()
        ],
    }


def _identities(study: Study, sessions: list[Session]) -> Workbook:
    records = read_records(study)
    rows = []
    for session in sessions:
        consent = records.consents.get(identifiers.key(session.participant))
        rows.append((session.code, session.participant, bool(consent), *(consent or ())))
    workbook = Workbook(write_only=True)
    _sheet(workbook, "identities", ("participant", "id", "consent", *Demographics._fields), rows)
    _sheet(workbook, "notes", Note._fields, records.notes)
    return workbook


def _sheet(workbook: Workbook, name: str, headings: Row, rows: Iterable[Row] = ()) -> Any:
    sheet = workbook.create_sheet(name)
    sheet.freeze_panes = "A2"
    for row in (headings, *rows):
        sheet.append([_text(sheet, value) if isinstance(value, str) else value for value in row])
    return sheet


def _text(sheet: Any, value: str) -> Any:
    """A cell that stays text even if it starts with =."""
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
    cell.data_type = "s"
    return cell


def _write_data(out: Path, keywords: str, columns: Row, rows: list[Row]) -> None:
    _write_csv(out / "data" / f"{keywords}_data.csv", columns, rows)


def _write_csv(path: Path, headings: Row, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [str(value).upper() if isinstance(value, bool) else value for value in row]
            for row in (headings, *rows)
        )
