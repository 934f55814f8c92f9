"""The result of a comparison, and what its reports on trials and on means have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from analysis.comparison.search import Fitted
from analysis.documents import SYNTHETIC, Document, Reported, Section
from engine.files.account import Account
from engine.files.tables import write_frame
from engine.words import listed
from human_exp.study.outputs import Origin

_EDGE = 0.01  # of a range


class Findings(Protocol):
    """What was found on some trials, or on some tables of means."""

    def sections(self) -> list[Section]:
        """Return the sections of the report."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of the report, by the names of their files."""


@dataclass(frozen=True)
class Comparison(Reported):
    """How well each contender accounts for some data, as `compare` and `fit` return it."""

    title: str
    findings: Findings
    synthetic: bool = False
    account: Account | None = None
    data_origin: Origin | None = None

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that `write` saves, by their names.

        For trials they are `likelihood`, `differences`, `predictions`, `values` and `comparison`.
        For means they are `fit`, `values` and `comparison`.
        """
        tables = self.findings.tables().items()
        return {
            name: table.assign(synthetic=self._synthetic_column(table)) for name, table in tables
        }

    @property
    def summary(self) -> str:
        """The sentence with which the report begins."""
        return str(self.document.sections[0].parts[0])

    @property
    def origin(self) -> Origin | None:
        """The record of where the participants' data came from, or None if there is none."""
        return self.data_origin

    @cached_property
    def document(self) -> Document:
        """The report of the findings, with a notice if the answers are synthetic."""
        notice = f"{SYNTHETIC}. These answers come from robots or from a model, not from people."
        return Document(self.title, self.findings.sections(), [notice] if self.synthetic else [])

    def write_tables(self, folder: Path) -> None:
        """Write each table as a CSV file, and the account of how the data was read, if any."""
        for name, table in self.tables.items():
            write_frame(folder / f"{name}.csv", table)
        if self.account:
            self.account.save(folder)

    def _synthetic_column(self, table: pd.DataFrame) -> Any:
        """Return the value of a table's column `synthetic`: whether the data is synthetic.

        In a table of means it is a series, which is also True in every row of a contender.
        """
        if "mean" in table:
            return (table.source != "participants") | self.synthetic
        return self.synthetic


def in_a_sentence(title: str) -> str:
    """Return a title with its first letter in lower case, unless it begins with an acronym."""
    return title[0].lower() + title[1:] if title[1:2].islower() or title[1:2] == " " else title


def unsettled(fitted: Sequence[Fitted[Any]], where: str = "") -> list[str]:
    """Return a list with one warning that names the contenders whose search has not settled.

    The list is empty if all have. `where` is a phrase, such as " on X", to follow "The search".
    """
    if not (titles := [in_a_sentence(own.title) for own in fitted if not own.settled]):
        return []
    return [
        f"The search{where} has not settled for {listed(titles)}: in its last round, "
        "fresh networks still did worse than it promised. The figures are from fresh networks, "
        "and better values may exist. Use more networks, or narrower bounds."
    ]


def value_rows(fitted: Fitted[Any]) -> Iterator[dict[str, Any]]:
    """Yield a row of values.csv for each free value of one contender.

    It has the best value, the bounds that were searched, and whether the best is at a bound.
    """
    shares = fitted.solutions[0].place
    for (name, bounds), share in zip(fitted.entry.free.items(), shares, strict=True):
        yield {
            "source": fitted.name,
            "value": name,
            "best": fitted.values[name],
            "searched_from": bounds.low,
            "searched_to": bounds.high,
            "at_edge": not _EDGE < share < 1 - _EDGE,
        }


def value_cells(row: dict[str, Any]) -> list[str]:
    """Format a row of values.csv as three cells: its name, its best value and its bounds.

    A best value at a bound is marked "(at the edge)".
    """
    best = f"{row['best']:g}" + (" (at the edge)" if row["at_edge"] else "")
    return [row["value"], best, f"{row['searched_from']:g} to {row['searched_to']:g}"]
