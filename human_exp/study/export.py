"""A study as a de-identified Psych-DS dataset, with a codebook and an Excel workbook."""

import io
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.exceptions import WorkbookAlreadySaved

from engine.errors import InputError
from engine.files import atomic
from engine.files.folders import new_folder
from engine.files.tables import write_csv
from human_exp.protocol import Protocol
from human_exp.session.eligibility import reason_to_leave_out
from human_exp.session.results import Reply, Session, Timing
from human_exp.session.timing import timing_of
from human_exp.study import codebook
from human_exp.study.codebook import INCLUSION, PROGRESS
from human_exp.study.contents import Contents
from human_exp.study.outputs import Origin, recording
from human_exp.study.people import identities_of
from human_exp.study.records import Demographics, Note
from human_exp.study.study import Study
from human_exp.trials.columns import trial_columns
from human_exp.trials.table import trial_rows

Cells = Sequence[Any]
_MOST_ROWS = 1_048_575  # that Excel shows under a sheet's headings
_OF_EACH_PERSON = "recall", "sum", "trials"  # these tables have a file for each participant


def export(
    study: Study,
    out: str | Path,
    *,
    identified: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> str:
    """Write a study as a de-identified dataset in a new folder.

    It has CSV tables, a workbook, a codebook and the protocol. It has no ID, date, computer, note,
    reason or demographic, no answer to a question that is not shared, and no pilot. Its place is
    noted, so that a withdrawal can delete it. Raises `InputError` if there are no sessions to
    export.

    Parameters
    ----------
    study : Study
        The study to export.
    out : str or Path
        A new or empty folder.
    identified : bool
        Whether to add a workbook that links the participants' codes to what was left out.
    progress : callable
        Is called with the number of sessions done and their total.

    Returns
    -------
    str
        What to tell the experimenter, with anyone whose consent is not on record.
    """
    with study.reading() as contents:
        sessions = sorted(contents.sessions(), key=lambda session: session.code)  # hides the order
    if not sessions:
        raise InputError(f"{study.folder} has no sessions to export yet.")
    # The notes in an identified export are also about people who have no session.
    people = [person for person in contents.people if identified or contents.copies(person)]
    origin = Origin.of_study(study.folder, identities_of(people))
    with new_folder(Path(out)) as folder, recording(folder, origin) as draft:
        with _new_workbook(draft / "study.xlsx") as workbook:
            _write_tables(draft, workbook, sessions, contents.script.protocol, progress)
        description = json.dumps(
            _dataset_description(study, contents), indent=2, ensure_ascii=False
        )
        (draft / codebook.DESCRIPTION).write_text(description + "\n", encoding="utf-8")
        contents.script.write(draft / codebook.MATERIALS)
        if identified:
            with _new_workbook(draft / "identities-do-not-share.xlsx") as workbook:
                _write_identities(workbook, contents, sessions)
    lacking = sorted(session.participant for session in sessions if session.lacks_consent)
    warning = f" No consent is on record for {', '.join(lacking)}. Settle that before sharing it."
    return f"Wrote {out}.{warning if lacking else ''}"


def _write_tables(
    out: Path,
    workbook: Workbook,
    sessions: list[Session],
    protocol: Protocol,
    progress: Callable[[int, int], None],
) -> None:
    """Write the sessions' data and the codebook as CSV files, and into the workbook.

    The trials get no sheet. `progress` is called after each session.
    """
    (out / "data").mkdir()
    columns = codebook.columns(protocol)
    # The trials have no sheet: Excel opens trials.csv, and would run out of rows in a large study.
    sheets = {name: _Sheets(workbook, name, columns[name]) for name in columns if name != "trials"}
    whole: dict[str, list[Cells]] = {name: [] for name in columns if name not in _OF_EACH_PERSON}
    for done, session in enumerate(sessions, 1):
        tables = _session_rows(session, protocol)
        for name, headings in columns.items():
            if name in sheets:
                sheets[name].append(tables[name])
            if name in whole:
                whole[name] += tables[name]
            else:
                _write_csv(out / codebook.data_file(name, session.code), headings, tables[name])
        progress(done, len(sessions))
    for name, rows in whole.items():
        _write_csv(out / codebook.data_file(name), columns[name], rows)
    _join_trials(out, columns["trials"], sessions)
    meanings = codebook.meanings(protocol).items()
    _Sheets(workbook, "codebook", ("variable", "description")).append(meanings)
    _write_csv(out / "codebook.csv", ("variable", "description"), meanings)


def _join_trials(out: Path, headings: Cells, sessions: list[Session]) -> None:
    """Write trials.csv by joining the participants' files, without holding them in memory."""
    _write_csv(out / codebook.TRIALS, headings, [])
    with (out / codebook.TRIALS).open("ab") as joined:
        for session in sessions:
            with (out / codebook.data_file("trials", session.code)).open("rb") as own:
                own.readline()
                shutil.copyfileobj(own, joined)
        atomic.sync(joined)


def _inclusion(session: Session, protocol: Protocol) -> tuple[bool, str]:
    """Return whether a session is analysed, and the reason if it is not."""
    reason = reason_to_leave_out(session, protocol)
    return not reason, reason


def _session_rows(session: Session, protocol: Protocol) -> dict[str, list[Cells]]:
    """Return one session's rows for each table of the export, under its code and not its ID.

    They are by the table's name. Only an analysed session has scores, and only shared questions
    have rows.
    """
    analysed, why_not = _inclusion(session, protocol)
    cell = session.group, session.condition
    who = session.code, session.synthetic, *cell, session.status, analysed, why_not
    delays: list[float | None] = [*session.delay_hours]
    delays += [None] * (len(codebook.delays(protocol)) - len(delays))
    summary = (
        *(getattr(session, name) for name in PROGRESS),
        len(session.breaks),
        sum(pause.after_gate for pause in session.breaks),
        None if session.synthetic else session.consented,
        session.tested_at,
        bool(session.set_aside),
        *(timing_of(session, protocol) or [None] * len(Timing._fields)),
        *delays,
    )
    of_trials = trial_columns(protocol)
    shared = {question.name for question in protocol.questions if question.shared}
    return {
        "sessions": [(*who, *summary)],
        "scores": [(*who, *score) for score in session.scores if analysed],
        "questions": [(*who, *reply) for reply in session.replies if reply.question in shared],
        "recall": [(*who, *recall) for recall in session.recalls],
        "sum": [(*who, *answer) for answer in session.sums],
        "trials": [
            (*(row[name] for name in of_trials), analysed, why_not)
            for row in trial_rows(replace(session, participant=session.code), protocol)
        ],
    }


def _dataset_description(study: Study, contents: Contents) -> dict[str, Any]:
    """Return the content of dataset_description.json, as Psych-DS defines it."""
    ledger = contents.ledger
    synthetic = "SYNTHETIC data from robots, not people. " if ledger.synthetic else ""
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.name + (" (synthetic)" if synthetic else ""),
        "description": f"{synthetic}An experiment on memory, run with RSRN Lab. Its protocol is in "
        f"{codebook.MATERIALS}/. Protocol {contents.script.hash}. "
        f"{codebook.WITHDRAWN}: {ledger.withdrawn}. "
        f"{codebook.MISSING}: {ledger.missing_logs(contents.logs)}.",
        "version": codebook.FORMAT,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": description}
            for name, description in codebook.meanings(contents.script.protocol).items()
        ],
    }


def _write_identities(workbook: Workbook, contents: Contents, sessions: list[Session]) -> None:
    """Add sheets of what an export leaves out: IDs and demographics, notes, replies and reasons."""
    identities, replies, reasons = [], [], []
    for session in sessions:
        inclusion = _inclusion(session, contents.script.protocol)
        consent = contents.person(session.participant).consent
        given = consent or [None] * len(Demographics._fields)
        identities.append((session.code, session.participant, bool(consent), *given, *inclusion))
        replies += [(session.code, *reply, *inclusion) for reply in session.replies]
        if session.set_aside:
            reasons.append((session.code, session.set_aside, *inclusion))
    headings = "participant", "id", "consent", *Demographics._fields, *INCLUSION
    _Sheets(workbook, "identities", headings).append(identities)
    _Sheets(workbook, "notes", Note._fields).append(contents.notes)
    _Sheets(workbook, "questions", ("participant", *Reply._fields, *INCLUSION)).append(replies)
    _Sheets(workbook, "exclusions", ("participant", "reason", *INCLUSION)).append(reasons)


@contextmanager
def _new_workbook(path: Path) -> Iterator[Workbook]:
    """Yield a workbook, and save it when the block ends.

    Its sheets are closed even after an error, or openpyxl would print a traceback later.
    """
    workbook = Workbook(write_only=True)
    try:
        yield workbook
        packed = io.BytesIO()
        workbook.save(packed)
        path.write_bytes(packed.getvalue())
    finally:
        for sheet in workbook:
            with suppress(OSError, WorkbookAlreadySaved):
                sheet.close()


class _Sheets:
    """A table in a workbook. Where it outgrows a sheet, it goes on in one such as "recall 2"."""

    def __init__(self, workbook: Workbook, name: str, headings: Cells) -> None:
        """Add the table's first sheet to the workbook, with the headings."""
        self._workbook, self._name, self._headings = workbook, name, headings
        self._rows = 0
        self._start_sheet(name)

    def append(self, rows: Iterable[Cells]) -> None:
        """Add rows to the table, starting another sheet whenever one is full."""
        for row in rows:
            if self._rows and self._rows % _MOST_ROWS == 0:
                self._start_sheet(f"{self._name} {self._rows // _MOST_ROWS + 1}")
            self._write(row)
            self._rows += 1

    def _start_sheet(self, title: str) -> None:
        """Add a sheet with the table's headings, and make it the one that rows go to."""
        self._sheet = self._workbook.create_sheet(title)
        self._sheet.freeze_panes = "A2"
        self._write(self._headings)

    def _write(self, row: Cells) -> None:
        """Add a row to the current sheet, with its text kept from becoming a formula."""
        sheet = self._sheet
        sheet.append(
            [_text_cell(sheet, value) if isinstance(value, str) else value for value in row]
        )


def _text_cell(sheet: Any, value: str) -> Any:
    """Return text for a sheet, as a text cell if it looks like a formula or an error code.

    Characters that Excel does not allow become spaces.
    """
    value = ILLEGAL_CHARACTERS_RE.sub(" ", value)
    if not value.startswith(("=", "#")):
        return value  # plain text is written much faster than a cell
    cell = WriteOnlyCell(sheet, value)
    cell.data_type = "s"
    return cell


def _write_csv(path: Path, headings: Cells, rows: Iterable[Cells]) -> None:
    """Write a CSV file in UTF-8, with a byte order mark unless it is in data/.

    Psych-DS's validator refuses the mark there.
    """
    named = (dict(zip(headings, row, strict=True)) for row in rows)
    write_csv(path, named, headings, "utf-8" if path.parent.name == "data" else "utf-8-sig")
