"""Keeping track of the exports, analyses and comparisons that hold participants' data.

Each such *output* has a provenance.json in its folder, which lists its files and whose data they
hold. Its place is noted twice: in the study, which tells the other copies at a merge, and on this
computer, which works for a study on a read-only disk and for the analysis of an export.
"""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, ValidationError

from engine.errors import InputError
from engine.files import atomic
from engine.files.folders import destination
from human_exp import randomness, this_computer
from human_exp.session.results import export_code
from human_exp.study import ledger, locks

FOLDER = "outputs"
PROVENANCE = "provenance.json"


class Output(BaseModel):
    """The files that one command wrote."""

    id: str = Field(pattern="^[0-9a-f]{32}$")
    people: list[str] | None  # their export codes, or None if a user's own table was the source
    files: dict[str, str] = {}  # the SHA-256 of each, by its path within the folder


class Provenance(BaseModel):
    """The content of provenance.json. From Python, several outputs can go into one folder."""

    format: Literal[1] = 1
    outputs: list[Output] = []


class OutputPlace(BaseModel):
    """Where an output was written."""

    format: Literal[1] = 1
    output: Output
    folder: Path
    computer: str
    study: Path | None


class Origin(NamedTuple):
    """Whose data an output is made from, and the study's folder if that is known."""

    people: frozenset[str] | None  # as in `Output`
    study: Path | None = None

    @classmethod
    def of_study(cls, folder: Path, identities: Iterable[str]) -> Self:
        """Make the origin of an output from a study's folder and the identities of its people."""
        return cls(frozenset(map(export_code, identities)), folder.resolve())

    @classmethod
    def of_export(cls, folder: Path, codes: Iterable[str]) -> Self:
        """Make the origin of an output from an export's folder and the codes of its people.

        The study is the one that the export was made from, if that can be traced.
        """
        known = cls.of_file(folder)
        return cls(frozenset(codes), known.study if known else None)

    @classmethod
    def of_file(cls, path: Path) -> Self | None:
        """Return the people and the study that a table or a folder of tables came from, or None.

        It is traced by a provenance.json nearby, by its hash if it is a copy of an output's file,
        or by lying in a study's folder. Either of the two may stay unknown.
        """
        path = path.resolve()
        known = list(places(this_computer.outputs_folder()).values())
        found = [
            output
            for folder in (path, path.parent, path.parent.parent)
            for output in provenance(folder)
            if any((folder / name).is_relative_to(path) for name in output.files)
        ]
        if not found and path.is_file():  # it may be a copy
            checksum = digest(path)
            found = [place.output for place in known if checksum in place.output.files.values()]
        ids = {output.id for output in found}
        studies = [place.study for place in known if place.output.id in ids and place.study]
        studies += [folder for folder in path.parents if (folder / ledger.FOLDER).is_dir()]
        people = frozenset(code for output in found for code in output.people or ())
        if not (people or studies):
            return None
        return cls(people or None, studies[0] if studies else None)


@contextmanager
def recording(folder: Path, origin: Origin | None) -> Iterator[Path]:
    """Yield a folder to write an output in, so that a withdrawal can find its files later.

    When the block ends, the files move into `folder`, in place of any of the same names. They are
    listed in its provenance.json, and its place is noted in the study and on this computer. If one
    of the people has withdrawn since their data was read, `InputError` is raised and nothing is
    written.

    Parameters
    ----------
    folder : Path
        An existing folder, which may be the draft that `new_folder` yields.
    origin : Origin or None
        None for results that hold no data of a study. Nothing is recorded of those.
    """
    if origin is None:
        yield folder
        return
    people = None if origin.people is None else sorted(origin.people)
    output = Output(id=randomness.new_identity(), people=people)
    place = OutputPlace(
        output=output,
        folder=destination(folder).resolve(),
        computer=this_computer.name(),
        study=origin.study,
    )
    draft = folder / f".writing-{output.id[:8]}"
    _note_place(place)  # first, so that what a kill leaves behind is on record too
    try:
        draft.mkdir()
        yield draft
        _check_nobody_withdrew(origin)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        for index in _indexes(place):
            with suppress(OSError):
                place_file(index, output.id).unlink()
        raise
    written = sorted(path for path in draft.rglob("*") if path.is_file())
    output.files = {path.relative_to(draft).as_posix(): digest(path) for path in written}
    _note_place(place)
    _add_to_provenance(folder, output)
    for name in output.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)
    shutil.rmtree(draft)


def provenance(folder: Path) -> list[Output]:
    """Return the outputs that a folder's provenance.json lists, or none if it cannot be read."""
    try:
        return Provenance.model_validate_json((folder / PROVENANCE).read_bytes()).outputs
    except (OSError, ValidationError):
        return []


def places(index: Path) -> dict[str, OutputPlace]:
    """Return the places of outputs that are noted in the folder `index`, by each output's `id`.

    A note that cannot be read is skipped.
    """
    found = {}
    for path in sorted(index.glob("[!.]*.json")):
        with suppress(OSError, ValidationError):
            place = OutputPlace.model_validate_json(path.read_bytes())
            if path == place_file(index, place.output.id):
                found[place.output.id] = place
    return found


def place_file(index: Path, output_id: str) -> Path:
    """Return the file in the folder `index` that notes where one output was written."""
    return index / f"{output_id}.json"


def digest(path: Path) -> str:
    """Return the SHA-256 hash of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _indexes(place: OutputPlace) -> list[Path]:
    """Return the folders in which an output's place is noted: this computer's, and its study's."""
    indexes = [this_computer.outputs_folder()]
    if place.study and place.study.is_dir():
        indexes.append(place.study / FOLDER)
    return indexes


def _note_place(place: OutputPlace) -> None:
    """Write down an output's place on this computer and in its study, where that is possible."""
    for index in _indexes(place):
        with suppress(OSError):  # a study on a read-only disk can still be analysed
            index.mkdir(parents=True, exist_ok=True)
            atomic.write_text(place_file(index, place.output.id), place.model_dump_json())


def _add_to_provenance(folder: Path, output: Output) -> None:
    """List an output in a folder's provenance.json, in place of earlier files of the same names."""
    earlier = provenance(folder)
    for other in earlier:
        other.files = {name: sha for name, sha in other.files.items() if name not in output.files}
    outputs = [other for other in earlier if other.files] + [output]
    atomic.write_text(folder / PROVENANCE, Provenance(outputs=outputs).model_dump_json(indent=1))


def _check_nobody_withdrew(origin: Origin) -> None:
    """Refuse if one of the origin's people has withdrawn from the study by now."""
    if not (origin.people and origin.study and origin.study.is_dir()):
        return
    with locks.for_reading(origin.study):
        gone = ledger.Ledger.read(origin.study).withdrawn_identities
    if origin.people.intersection(map(export_code, gone)):
        raise InputError(
            f"This data includes someone who has since withdrawn from {origin.study}, so nothing "
            "was written. Start again from the study's folder."
        )
