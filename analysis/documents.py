"""What a report has to say, as plain data, and the one renderer that turns it into HTML."""

import io
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, SupportsFloat

import jinja2
from matplotlib.figure import Figure

from analysis.style import save
from engine.files.tables import write_csv
from engine.words import listed
from human_exp.study.outputs import Origin, recording

SYNTHETIC, PILOT = "SYNTHETIC DATA", "PILOT DATA"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("analysis"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Verdict:
    """A table's cell that is coloured by what it says."""

    text: str
    tone: Literal["good", "fair", "bad", ""]

    def __str__(self) -> str:
        """Return the cell's text."""
        return self.text


@dataclass(frozen=True)
class Table:
    """A table of a report, with a note under it."""

    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class Illustration:
    """A figure of a report, which is drawn only when it is needed."""

    name: str  # of its files
    draw: Callable[[], Figure]
    caption: str
    numbers: Sequence[Mapping[str, Any]] = ()  # what it shows, as the rows of a CSV file

    @classmethod
    def of(cls, name: str, figure: Figure, caption: str) -> "Illustration":
        """Make an illustration of a figure that has been drawn already."""
        return cls(name, lambda: figure, caption)


Part = str | Table | Illustration  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    """A titled run of paragraphs, tables and figures."""

    title: str
    parts: Sequence[Part]
    headline: bool = False  # worth showing in the terminal

    def html(self) -> str:
        """Return its text and tables as HTML, for a window that draws the figures itself."""
        return _TEMPLATES.get_template("section.html").render(section=self, images={})


class _Image(NamedTuple):
    """A figure as SVG for the report's page, with a note on any labels that had no font."""

    svg: str
    note: str


@dataclass(frozen=True)
class Document:
    """A whole report. Its `notices` stand at the top, as for synthetic data."""

    title: str
    sections: Sequence[Section]
    notices: Sequence[str] = field(default_factory=tuple)

    @property
    def plots(self) -> list[Illustration]:
        """The figures of all the sections, in order."""
        parts = (part for section in self.sections for part in section.parts)
        return [part for part in parts if isinstance(part, Illustration)]

    def write(self, folder: Path, with_figure_files: bool = True) -> None:
        """Write report.html, which stands alone, into an existing folder.

        With `with_figure_files`, each figure is also saved as PNG, SVG and PDF, and its numbers, if
        it has any, as CSV.
        """
        images = {}
        for plot in self.plots:
            figure, svg, note = plot.draw(), io.BytesIO(), ""
            save(figure, svg, "svg")
            if with_figure_files:
                figure.set_layout_engine(None)  # it is laid out now, which is half of the work
                (folder / f"{plot.name}.svg").write_bytes(svg.getvalue())
                note = _stand_in_note(save(figure, folder / f"{plot.name}.pdf", "pdf"))
                save(figure, folder / f"{plot.name}.png", "png")
                if plot.numbers:
                    write_csv(folder / f"{plot.name}.csv", plot.numbers)
            images[plot.name] = _Image(svg.getvalue().decode(), note)
        page = _TEMPLATES.get_template("document.html").render(document=self, images=images)
        (folder / "report.html").write_text(page, encoding="utf-8")


def _stand_in_note(stand_ins: Mapping[str, str]) -> str:
    """Return a sentence on the labels that were numbered for want of a font, or "" if none."""
    if not stand_ins:
        return ""
    pairs = listed(f"{stand_in} for {word}" for word, stand_in in stand_ins.items())
    return f"This computer has no font for some labels, so the PNG and PDF have {pairs}."


class Reported(ABC):
    """A result that has a document and some tables."""

    @property
    @abstractmethod
    def document(self) -> Document:
        """The report."""

    @abstractmethod
    def write_tables(self, folder: Path) -> None:
        """Write the data files, without the report and its figures, into an existing folder."""

    @property
    def origin(self) -> Origin | None:
        """Which of a study's participants it holds data of, or None if it is from no study.

        If one of them withdraws, the files that `write` wrote are deleted.
        """
        return None

    def write(self, folder: str | Path) -> None:
        """Write the report, its figures and the data files, as the command does.

        If the data is from a study, the study notes these files, so that it can delete them when a
        participant withdraws. Writing is refused if one of them has withdrawn since the data was
        read.

        Parameters
        ----------
        folder : str or Path
            It is made if it does not exist. Files of the same names in it are replaced.
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with recording(folder, self.origin) as draft:
            self.write_tables(draft)
            self.document.write(draft)


def decimal(value: float | None, digits: int = 2, sign: str = "") -> str:
    """Format a number with so many decimals, or as a dash if it is None or NaN.

    `sign` is "+" to show a plus too. A zero never has a minus.
    """
    if value is None or math.isnan(value):
        return "–"
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


def percent(share: SupportsFloat, sign: str = "") -> str:
    """Format a proportion in per cent, without the symbol, since a difference is in points."""
    return decimal(100 * float(share), 1, sign)


def interval(low: float, high: float, show: Callable[[float], str] = percent) -> str:
    """Format an interval as "[low, high]", by default in per cent."""
    return f"[{show(low)}, {show(high)}]"


def p_value(p: float | None, relation: str = "") -> str:
    """Format a p value in APA style: ".032", "< .001" or "> .999", or a dash for None or NaN.

    `relation`, such as "= ", goes before an exact value.
    """
    if p is not None and p < 0.001:
        return "< .001"
    if p is not None and p > 0.999:
        return "> .999"
    return relation + decimal(p, 3).removeprefix("0")
