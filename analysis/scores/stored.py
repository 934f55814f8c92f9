"""The description that is saved beside the product's own tables, so that they read back alike."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from engine.errors import InputError
from engine.files.atomic import write_text
from engine.files.text import read_text
from human_exp.protocol.analysis_plan import describe
from human_exp.protocol.description import Description
from human_exp.protocol.script import PROTOCOL, Script
from human_exp.study import codebook

FILE = "description.json"


class _File(BaseModel):
    """The content of description.json."""

    format: Literal[1] = 1
    description: Description


def save(description: Description, folder: Path) -> None:
    """Write description.json into a folder."""
    write_text(folder / FILE, _File(description=description).model_dump_json(indent=1) + "\n")


def description_of(table: Path, headings: list[str]) -> Description | None:
    """Return the description that lies beside one of the product's own tables, or else None.

    Those are an analysis's trials.csv and scores.csv, and an export's tables of trials. Refuses a
    description that is damaged, or from a newer release. It is also None if the table lacks the
    column of one of its outcomes.
    """
    folder, description = table.parent, None
    if table.name in ("trials.csv", "scores.csv") and (folder / FILE).is_file():
        try:
            description = _File.model_validate_json(read_text(folder / FILE)).description
        except ValidationError:
            raise InputError(
                f"{folder / FILE} is damaged, or from a newer RSRN Lab. Move it away, and name the "
                "columns with --outcome, --between and --within."
            ) from None
        if table.name == "scores.csv":
            description = _of_scores(description, headings)
    elif "trials" in table.name:
        for export in folder, folder.parent:
            if (export / codebook.MATERIALS / PROTOCOL).is_file():
                description = describe(Script.read(export / codebook.MATERIALS).protocol)
    if description and all(outcome.column in headings for outcome in description.outcomes):
        return description if description.outcomes else None
    return None


def _of_scores(description: Description, headings: list[str]) -> Description:
    """Adapt a description of trials to scores.csv, where each outcome is a column of means.

    Outcomes that are not among the headings are dropped, and so is every selection of rows.
    """
    outcomes = tuple(
        outcome.model_copy(
            update={
                "column": outcome.name,
                "where": {},
                "kind": "proportion" if outcome.is_share else "number",
            }
        )
        for outcome in description.outcomes
        if outcome.name in headings
    )
    return description.model_copy(update={"outcomes": outcomes, "where": {}})
