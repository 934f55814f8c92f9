"""A study as a de-identified Psych-DS dataset, with a codebook and an Excel workbook."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.exceptions import WorkbookAlreadySaved

from engine.errors import InputError
from engine.files.folders import new_folder
from engine.files.tables import write_csv
from human_exp.session.results import Session
from human_exp.study import codebook
from human_exp.study.codebook import CODEBOOK, COLUMNS, COURSE, WHO
from human_exp.study.contents import Contents
from human_exp.study.records import Demographics, Note
from human_exp.study.study import Study

Row = Sequence[Any]


def export(
    study: Study,
    out: str | Path,
    *,
    identified: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> str:
    """Returns what to tell the experimenter, which includes who has no consent on record.

    No ID, date, computer, note or demographic leaves the study, and no pilot. With `identified`,
    a second workbook links the codes to IDs, demographics and notes.
    """
    with study.reading() as contents:
        sessions = sorted(contents.sessions(), key=lambda session: session.code)  # hides the order
    if not sessions:
        raise InputError(f"{study.folder} has no sessions to export yet.")
    with new_folder(Path(out)) as draft:
        with _workbook(draft / "study.xlsx") as workbook:
            _write_tables(draft, workbook, sessions, progress)
        description = json.dumps(_description(study, contents), indent=2, ensure_ascii=False)
        (draft / codebook.DESCRIPTION).write_text(description + "\n", encoding="utf-8")
        contents.script.write(draft / codebook.MATERIALS)
        if identified:
            with _workbook(draft / "identities-do-not-share.xlsx") as workbook:
                _write_identities(workbook, contents, sessions)
    lacking = sorted(session.participant for session in sessions if session.lacks_consent)
    warning = f" No consent is on record for {', '.join(lacking)}. Settle that before sharing it."
    return f"Wrote {out}.{warning * bool(lacking)}"


def _write_tables(
    out: Path, workbook: Workbook, sessions: list[Session], progress: Callable[[int, int], None]
) -> None:
    (out / "data").mkdir()
    sheets = {name: _sheet(workbook, name, columns) for name, columns in COLUMNS.items()}
    shared: dict[str, list[Row]] = {"sessions": [], "scores": []}
    for done, session in enumerate(sessions, 1):
        for name, rows in _tables(session).items():
            for row in rows:
                sheets[name].append(row)
            if name in shared:
                shared[name] += rows
            else:
                _write_csv(out / codebook.data_file(name, session.code), COLUMNS[name], rows)
        progress(done, len(sessions))
    for name, rows in shared.items():
        _write_csv(out / codebook.data_file(name), COLUMNS[name], rows)
    _sheet(workbook, "codebook", ("variable", "description"), CODEBOOK.items())
    _write_csv(out / "codebook.csv", ("variable", "description"), CODEBOOK.items())


def _tables(session: Session) -> dict[str, list[Row]]:
    who = session.code, *(getattr(session, name) for name in WHO[1:])
    course = (getattr(session, name) for name in COURSE)
    breaks = len(session.breaks), sum(pause.after_gate for pause in session.breaks)
    return {
        "sessions": [(*who, *course, *breaks, None if session.synthetic else session.consented)],
        "scores": [(*who, *score) for score in session.scores if session.status == "complete"],
        "recall": [(*who, *recall) for recall in session.recalls],
        "sum": [(*who, *answer) for answer in session.sums],
    }


def _description(study: Study, contents: Contents) -> dict[str, Any]:
    ledger = contents.ledger
    synthetic = "SYNTHETIC data from robots, not people. " if ledger.synthetic else ""
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.name + (" (synthetic)" if synthetic else ""),
        "description": f"{synthetic}Serial recall of old sequences while a new one is learned, "
        f"after Ans, Rousset, French & Musca (2004). Protocol {contents.script.hash}. "
        f"{codebook.WITHDRAWN}: {ledger.withdrawn}. "
        f"{codebook.MISSING}: {ledger.missing_logs(contents.logs)}.",
        "version": codebook.FORMAT,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": description}
            for name, description in CODEBOOK.items()
        ],
    }


def _write_identities(workbook: Workbook, contents: Contents, sessions: list[Session]) -> None:
    rows = []
    for session in sessions:
        consent = contents.person(session.participant).consent
        rows.append((session.code, session.participant, bool(consent), *(consent or ())))
    _sheet(workbook, "identities", ("participant", "id", "consent", *Demographics._fields), rows)
    _sheet(workbook, "notes", Note._fields, contents.notes)


@contextmanager
def _workbook(path: Path) -> Iterator[Workbook]:
    """Whatever openpyxl is left holding open, as on a full disk, prints a traceback later."""
    workbook = Workbook(write_only=True)
    try:
        yield workbook
        workbook.save(packed := io.BytesIO())
        path.write_bytes(packed.getvalue())
    finally:
        for sheet in workbook:
            with suppress(OSError, WorkbookAlreadySaved):
                sheet.close()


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


def _write_csv(path: Path, headings: Row, rows: Iterable[Row]) -> None:
    write_csv(path, (dict(zip(headings, row, strict=True)) for row in rows), headings)
