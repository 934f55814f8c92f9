"""A protocol and its texts while they are being edited, without Qt."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from engine.errors import InputError
from human_exp.preview import length_of, preview
from human_exp.protocol import Protocol
from human_exp.protocol.mistakes import Mistake
from human_exp.protocol.reading import read_utf8
from human_exp.protocol.script import PROTOCOL, Script
from human_exp.session.interface import Frame
from human_exp.study import Study


class Review(NamedTuple):
    """Either a problem, with its place if that is known, or what the session would be like."""

    problem: str = ""
    file: str = ""
    line: int = 0
    length: str = ""
    cells: tuple[str, ...] = ()
    frames: tuple[Frame, ...] = ()
    protocol: Protocol | None = None


@dataclass(frozen=True)
class Draft:
    """A study's protocol and texts as editing began, valid or not, by their paths in the study."""

    study: Study
    files: dict[str, str]
    frozen: bool

    @classmethod
    def of(cls, study: Study) -> Self:
        """Read a study's protocol and texts: the frozen ones, or else those on disk."""
        with study.reading() as contents:
            if frozen := contents.ledger.frozen:
                return cls(study, frozen.files, frozen=True)
            texts = sorted(study.folder.glob("texts/[!.]*.toml"))
            names = PROTOCOL, *(f"texts/{path.name}" for path in texts)
            return cls(study, {name: read_utf8(study.folder / name) for name in names}, False)

    def review(self, files: dict[str, str], cell: int) -> Review:
        """Check the files' texts, and return the session's length, cells and preview frames.

        A cell is a group in a condition. The preview is of number `cell`, or of the first if there
        is no such cell. A mistake in the files is returned in the review, with its file and line if
        known.
        """
        folder = self.study.folder
        try:
            script = Script.parse(files, folder)
            if not self.frozen:
                script.check_fit_to_run(folder)
        except Mistake as mistake:
            name = Path(mistake.file).relative_to(folder).as_posix()
            return Review(str(mistake).replace(mistake.file, name, 1), name, mistake.line)
        except InputError as error:
            return Review(str(error))
        cells = script.protocol.cells
        return Review(
            length=length_of(script),
            cells=tuple(f"Group {own.group_label}, {own.condition}" for own in cells),
            frames=tuple(preview(script, cells[cell if 0 <= cell < len(cells) else 0]).frames),
            protocol=script.protocol,
        )
