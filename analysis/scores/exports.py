"""A study's export, read back so that it gives all that the study gives."""

import json
import re
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from analysis.scores.dataset import Dataset
from analysis.scores.studies import Enrolment, dataset_of
from engine.errors import InputError
from engine.files.sheets import TextSheet
from engine.files.tables import as_written
from engine.files.text import read_bytes, read_text
from engine.files.validation import explain
from human_exp.protocol import Protocol
from human_exp.protocol.script import Script
from human_exp.session.results import Performance, RecalledItem, Sum, Timing
from human_exp.session.steps import Step
from human_exp.study import codebook
from human_exp.study.outputs import Origin

_SESSION = TypeAdapter(Performance)
Columns = dict[str, list[Any]]  # the cells under each heading


class _ExportedTable:
    """One CSV file of an export, held by column. An empty cell is None."""

    def __init__(self, path: Path) -> None:
        self.path = path
        rows = dict(TextSheet(path, read_bytes(path)).rows())
        self.row_numbers = list(rows)[1:]
        self._cells = {heading: cells for heading, *cells in zip_longest(*rows.values())}

    def __contains__(self, heading: str) -> bool:
        """Return whether the table has a column with this heading."""
        return heading in self._cells

    def column(self, heading: str, default: Any = None) -> list[Any]:
        """Return a column's cells as text, with None for an empty one.

        An earlier export may lack the column, and then all are `default`.
        """
        if heading not in self._cells:
            return [default] * len(self.row_numbers)
        cells = self._cells[heading]
        values = {cell: as_written(cell) if cell else None for cell in set(cells)}
        return [values[cell] for cell in cells]

    def rows(self) -> dict[int, dict[str, Any]]:
        """Return the cells of each row by their headings, under the row's number."""
        columns = {heading: self.column(heading) for heading in self._cells}
        return dict(zip(self.row_numbers, _by_row(columns), strict=True))

    def records(self, record_type: Any, ready: Columns) -> list[Any]:
        """Return a named tuple for each row, from the columns that are named like its fields.

        The columns in `ready` are taken as they are, and the others are converted and checked.
        Refuses a cell that does not fit its field's type, naming its row.
        """
        columns = []
        for name, validator in _column_validators(record_type).items():
            if name in ready:
                columns.append(ready[name])
                continue
            cells = self.column(name, record_type._field_defaults.get(name))
            try:
                columns.append(validator.validate_python(cells))
            except ValidationError as error:
                mistake = explain(error, name)
                raise self.error(self.row_numbers[int(mistake.place[0])], mistake) from None
        return list(map(record_type, *columns))

    def error(self, row: int, problem: object) -> InputError:
        """Return the error for a problem in a row, which advises to export the study again."""
        return InputError(f"{self.path}, row {row}: {problem} Export the study again.")


def read_export(folder: Path, include_interrupted: bool = False) -> Dataset:
    """Read the folder of an export as the dataset that its study would give.

    Refuses a later format, malformed rows, tests that do not fit a group, a participant listed
    twice, and people mixed with robots.
    """
    protocol = Script.read(folder / codebook.MATERIALS).protocol
    description = _read_description(folder)
    table, sessions = _ExportedTable(folder / codebook.data_file("sessions")), []
    replies = _read_replies(folder, protocol)
    for number, row in table.rows().items():
        code = row.get("participant") or ""
        if not code.isalnum():
            raise table.error(number, f"the participant is {code!r:.40}.")
        try:
            session = _session_without_trials(row, replies.get(code, []), protocol)
        except ValidationError as error:
            raise table.error(number, explain(error)) from None
        session = replace(
            session,
            recalls=_read_answers(folder / codebook.data_file("recall", code), RecalledItem),
            sums=_read_answers(folder / codebook.data_file("sum", code), Sum),
            steps=_read_steps(folder / codebook.data_file("trials", code), protocol),
        )
        if not session.matches_schedule(protocol):
            raise table.error(number, "these are not the tests of that group and condition.")
        sessions.append(session)
    if len({session.participant for session in sessions}) < len(sessions):
        raise InputError(f"{table.path} lists a participant twice. Export the study again.")
    is_synthetic = {session.synthetic for session in sessions}
    if len(is_synthetic) > 1:
        raise InputError(f"{table.path} mixes people with robots. Keep them apart.")
    withdrawn = _count_after(codebook.WITHDRAWN, description)
    missing = _count_after(codebook.MISSING, description)
    enrolment = Enrolment(protocol, sessions, any(is_synthetic), withdrawn, missing)
    origin = Origin.of_export(folder, (session.participant for session in sessions))
    return replace(dataset_of(folder.resolve().name, enrolment, include_interrupted), origin=origin)


def _session_without_trials(
    row: dict[str, Any], replies: list[tuple[str, str]], protocol: Protocol
) -> Performance:
    """Make a session from its row in the table of sessions, as yet with no answers or steps.

    Raises pydantic's `ValidationError` if the row is malformed.
    """
    timing = [row.get(name) for name in Timing._fields]
    derived = {
        "consented": row.get("consent") or True,  # not every export says
        "tested_at": row.get("tested_at"),
        "set_aside": "the reason is not exported" if row.get("set_aside") == "TRUE" else "",
        "timing": timing if any(timing) else None,
        "moments_done": (),
        "delay_hours": [row[name] for name in codebook.delays(protocol) if row.get(name)],
        "replies": replies,
    }
    return _SESSION.validate_python(row | derived | {"recalls": [], "sums": [], "steps": []})


def _read_replies(folder: Path, protocol: Protocol) -> dict[str, list[tuple[str, str]]]:
    """Return each participant's answers to the study's own questions, as (question, answer) pairs.

    The result is empty unless the protocol shares some question's answers.
    """
    replies: dict[str, list[tuple[str, str]]] = {}
    if any(question.shared for question in protocol.questions):
        for row in _ExportedTable(folder / codebook.data_file("questions")).rows().values():
            reply = row.get("question", ""), row.get("answer") or ""
            replies.setdefault(row.get("participant", ""), []).append(reply)
    return replies


def _read_description(folder: Path) -> str:
    """Return the field "description" of an export's JSON file of metadata.

    Refuses a file that is malformed, or of another format than this release's.
    """
    path = folder / codebook.DESCRIPTION
    try:
        fields = json.loads(read_text(path))
        version, about = fields["version"], str(fields["description"])
    except (json.JSONDecodeError, LookupError, TypeError):
        raise InputError(f"{path} is not that of a study's export.") from None
    if version != codebook.FORMAT:
        raise InputError(f"{path} has format {version!r:.20}. Upgrade RSRN Lab.")
    return about


def _count_after(words: str, description: str) -> int:
    """Return the number that follows these words and a colon in a description, or else 0."""
    found = re.search(rf"{words}: (\d+)", description)
    return int(found[1]) if found else 0


def _read_answers(path: Path, record_type: type[RecalledItem | Sum]) -> list[Any]:
    """Read one participant's recalls or addition problems from an exported table.

    An empty answer is "don't know", and not missing.
    """
    table = _ExportedTable(path)
    texts = {
        heading: [cell or "" for cell in table.column(heading)]
        for heading in ("answer", "typed")
        if heading in table
    }
    return table.records(record_type, texts)


def _read_steps(path: Path, protocol: Protocol) -> list[Step]:
    """Read the steps of one participant's trials from an exported table.

    The list is empty if the file does not exist, as in an export of an earlier version.
    """
    if not path.exists():
        return []
    table = _ExportedTable(path)
    added = {"options": table.column("options")}
    for name in "taught", *(name for kind in protocol.trial_kinds for name in kind.columns()):
        added[name] = list(map(_parse_cell, table.column(name)))
    return table.records(Step, {"columns": _by_row(added)})


def _parse_cell(cell: str | None) -> bool | int | float | str | None:
    """Return a cell as a truth value or a number if it spells one, and otherwise as it is."""
    if cell in ("TRUE", "FALSE"):
        return cell == "TRUE"
    if cell is None or not re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", cell):
        return cell
    return int(cell) if cell.lstrip("-").isdigit() else float(cell)


def _by_row(columns: Columns) -> list[dict[str, Any]]:
    """Turn columns into a list of rows, each with its cells by their headings."""
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


@cache
def _column_validators(record_type: Any) -> dict[str, TypeAdapter[Any]]:
    """Return, for each field of a named tuple, what converts a list of cells to its type."""
    return {
        name: TypeAdapter(list[field_type])  # type: ignore[valid-type]
        for name, field_type in get_type_hints(record_type).items()
    }
