"""What an analysis has to say, as plain data. The report, the terminal and the window show it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import SupportsFloat

from matplotlib.figure import Figure

from analysis.reports import write_report
from analysis.style import save

SYNTHETIC, PILOT = "SYNTHETIC DATA", "PILOT DATA"


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class Illustration:
    name: str  # of its files
    draw: Callable[[], Figure]
    caption: str


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table | Illustration]  # a string is a paragraph
    headline: bool = False  # worth showing in the terminal


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    notices: Sequence[str] = field(default_factory=tuple)

    @property
    def plots(self) -> list[Illustration]:
        return [
            part for each in self.sections for part in each.parts if isinstance(part, Illustration)
        ]

    def write(self, folder: Path) -> None:
        """report.html, and each plot as PNG, SVG and PDF."""
        for plot in self.plots:
            save(plot.draw(), folder / plot.name)
        images = {
            plot.name: (folder / f"{plot.name}.svg").read_bytes().decode() for plot in self.plots
        }
        write_report(folder / "report.html", "document.html", document=self, images=images)


class Reported(ABC):
    """A result that has a document and some tables."""

    @property
    @abstractmethod
    def document(self) -> Document: ...

    @abstractmethod
    def write_tables(self, folder: Path) -> None: ...

    def write(self, folder: str | Path) -> None:
        """Write the report, its figures and the tables, in place of any files of the same names."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.write_tables(folder)
        self.document.write(folder)


def decimal(value: float | None, digits: int = 2, sign: str = "") -> str:
    """A dash for a value that does not exist, and never a negative zero."""
    if value is None or math.isnan(value):
        return "–"
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


def percent(share: SupportsFloat, sign: str = "") -> str:
    """A share in per cent. It has no symbol, since a difference is in points."""
    return decimal(100 * float(share), 1, sign)


def interval(low: float, high: float, show: Callable[[float], str] = percent) -> str:
    return f"[{show(low)}, {show(high)}]"


def p_value(p: float | None, relation: str = "") -> str:
    """A p value as the APA prints it. `relation` goes before a value that is given exactly."""
    if p is not None and p < 0.001:
        return "< .001"
    return relation + decimal(p, 3).removeprefix("0")
