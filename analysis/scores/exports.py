"""A study's export, read back so that it gives all that the study gives."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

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

T = TypeVar("T")
_SESSION, _RECALL, _SUM = TypeAdapter(Performance), TypeAdapter(RecalledItem), TypeAdapter(Sum)
_STEP = TypeAdapter(Step)


def read_export(folder: Path, include_interrupted: bool = False) -> Dataset:
    protocol, about = Script.read(folder / codebook.MATERIALS).protocol, _description(folder)
    path, sessions = folder / codebook.data_file("sessions"), []
    replies: dict[str, list[tuple[str, str]]] = {}
    if any(question.shared for question in protocol.questions):
        for _, row in _rows(folder / codebook.data_file("questions")):
            reply = row.get("question", ""), row.get("answer") or ""
            replies.setdefault(row.get("participant", ""), []).append(reply)
    for place, row in _rows(path):
        code = row.get("participant") or ""
        if not code.isalnum():
            raise InputError(f"{place}: the participant is {code!r:.40}. Export the study again.")
        row["recalls"] = _answers(
            folder / codebook.data_file("recall", code), RecalledItem, _RECALL
        )
        row["sums"] = _answers(folder / codebook.data_file("sum", code), Sum, _SUM)
        row["steps"] = _steps(folder / codebook.data_file("trials", code), protocol)
        row["consented"] = row.get("consent") or True  # not every export says
        timing = [row.get(name) for name in Timing._fields]
        row |= {
            "tested_at": row.get("tested_at"),
            "set_aside": "the reason is not exported" * (row.get("set_aside") == "TRUE"),
            "timing": timing if any(timing) else None,
            "moments_done": (),
            "delay_hours": [row[name] for name in codebook.delays(protocol) if row.get(name)],
            "replies": replies.get(code, []),
        }
        session = _checked(_SESSION, row, place)
        if not session.follows(protocol):
            raise InputError(f"{place}: these are not the tests of that group and condition.")
        sessions.append(session)
    if len({session.participant for session in sessions}) < len(sessions):
        raise InputError(f"{path} lists a participant twice. Export the study again.")
    if len(origins := {session.synthetic for session in sessions}) > 1:
        raise InputError(f"{path} mixes people with robots. Keep them apart.")
    withdrawn, missing = (_count(about, words) for words in (codebook.WITHDRAWN, codebook.MISSING))
    enrolment = Enrolment(protocol, sessions, True in origins, withdrawn, missing)
    origin = Origin.of_export(folder, (session.participant for session in sessions))
    return replace(dataset_of(folder.resolve().name, enrolment, include_interrupted), origin=origin)


def _description(folder: Path) -> str:
    path = folder / codebook.DESCRIPTION
    try:
        fields = json.loads(read_text(path))
        version, about = fields["version"], str(fields["description"])
    except (json.JSONDecodeError, LookupError, TypeError):
        raise InputError(f"{path} is not that of a study's export.") from None
    if version != codebook.FORMAT:
        raise InputError(f"{path} has format {version!r:.20}. Upgrade RSRN Lab.")
    return about


def _count(description: str, words: str) -> int:
    found = re.search(rf"{words}: (\d+)", description)
    return int(found[1]) if found else 0


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with its place. An empty cell is None."""
    rows = TextSheet(path, read_bytes(path)).rows()
    _, headings = next(rows, (0, []))
    for number, cells in rows:
        yield (
            f"{path}, row {number}",
            dict(zip_longest(headings, (as_written(cell) or None for cell in cells))),
        )


def _answers(path: Path, kind: type[RecalledItem | Sum], adapter: TypeAdapter[T]) -> list[T]:
    answers = []
    for place, row in _rows(path):
        later = kind._field_defaults  # columns that earlier exports lack
        fields = {name: row.get(name, later.get(name)) for name in kind._fields}
        fields |= {name: row[name] or "" for name in ("answer", "typed") if name in row}
        answers.append(_checked(adapter, fields, place))
    return answers


def _steps(path: Path, protocol: Protocol) -> list[Step]:
    """The steps of a session's trials. An export of an earlier version has none."""
    if not path.exists():
        return []
    of_kinds = ["taught", *(name for kind in protocol.trial_kinds for name in kind.columns())]
    steps = []
    for place, row in _rows(path):
        columns = {name: row.get(name) for name in ("cue", "options")}
        columns |= {name: _value(row.get(name)) for name in of_kinds}
        fields = {name: row.get(name) for name in Step._fields} | {"columns": columns}
        steps.append(_checked(_STEP, fields, place))
    return steps


def _value(cell: str | None) -> bool | int | float | str | None:
    """A cell of a column that a kind of trial adds, as what it was written from."""
    if cell in ("TRUE", "FALSE"):
        return cell == "TRUE"
    if cell is None or not re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", cell):
        return cell
    return int(cell) if cell.lstrip("-").isdigit() else float(cell)


def _checked(adapter: TypeAdapter[T], fields: dict[str, Any], place: str) -> T:
    try:
        return adapter.validate_python(fields)
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)} Export the study again.") from None
