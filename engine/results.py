"""The outcomes of a simulation's runs, kept on disk as they arrive."""

import hashlib
import io
import json
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.measures import Curves, Scores
from engine.outcomes import Outcome
from engine.settings import Settings
from engine.simulation import Simulation

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_SCHEMA = f"""
    PRAGMA user_version = {FORMAT};
    CREATE TABLE simulation (fingerprint TEXT);
    CREATE TABLE runs (number INTEGER PRIMARY KEY, summary TEXT, curves BLOB, networks BLOB);
"""


class Failure(NamedTuple):
    condition: str
    replication: int
    cell: dict[str, Any]
    cause: str


def fingerprint(simulation: Simulation) -> str:
    """Equal for simulations whose runs can be pooled."""
    content = simulation.model_dump(mode="json", exclude={"start_from"})
    content["settings"] = Settings().model_dump() | content["settings"]
    digest = hashlib.sha256(json.dumps([version("rsrn-lab"), content]).encode())
    if simulation.start_from:
        digest.update(Path(simulation.start_from).read_bytes())
    return digest.hexdigest()


class Results:
    """Runs are listed by cell, condition and replication, whatever order they finished in.

    With a `file` they outlive the process, and opening it again carries on from there.
    """

    def __init__(self, simulation: Simulation, file: Path | None = None) -> None:
        self.simulation = simulation
        self.failures: list[Failure] = []
        self._file = file
        with self._reporting_damage():
            # An empty name asks SQLite for a temporary file, so memory stays flat either way.
            self._database = sqlite3.connect(file or "", timeout=0, check_same_thread=False)
            self.close = weakref.finalize(self, self._database.close)
            self._claim(file)

    def _claim(self, file: Path | None) -> None:
        query, mine = self._database.execute, fingerprint(self.simulation)
        query("PRAGMA locking_mode = EXCLUSIVE")
        stored_format = query("PRAGMA user_version").fetchone()[0]
        if stored_format > FORMAT:
            raise InputError(f"{file} was saved by a newer RSRN Lab. Upgrade to open it.")
        query("PRAGMA journal_mode = WAL")
        query("PRAGMA synchronous = NORMAL")
        if not stored_format:
            claim = f"INSERT INTO simulation VALUES ('{mine}');"
            self._database.executescript(f"BEGIN; {_SCHEMA} {claim} COMMIT;")
        if query("SELECT fingerprint FROM simulation").fetchone()[0] != mine:
            self.close()
            raise InputError(
                f"{file and file.parent} holds the results of a different simulation or version. "
                "Choose another folder."
            )

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM runs").fetchone()[0]

    def has(self, number: int, with_networks: bool = False) -> bool:
        query = "SELECT networks IS NOT NULL FROM runs WHERE number = ?"
        with self._reporting_damage():
            found = self._database.execute(query, [number]).fetchone()
        return found is not None and (found[0] or not with_networks)

    def add(self, number: int, outcome: Outcome) -> None:
        summary = [outcome.condition, outcome.replication, outcome.cell, outcome.rows]
        curves = io.BytesIO()
        for array in (
            outcome.curves.phase,
            outcome.curves.epoch,
            *vars(outcome.curves.scores).values(),
        ):
            np.save(curves, array)
        values = number, json.dumps([*summary, outcome.recalled]), curves.getvalue()
        with self._reporting_damage(), self._database:
            insert = "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)"
            self._database.execute(insert, (*values, outcome.networks))

    def outcomes(self) -> Iterator[Outcome]:
        with self._reporting_damage():
            query = "SELECT summary, curves, networks FROM runs ORDER BY number"
            for summary, stored, networks in self._database.execute(query):
                stream = io.BytesIO(stored)
                phase, epoch = np.load(stream), np.load(stream)
                curves = Curves(phase, epoch, Scores(*(np.load(stream) for _ in fields(Scores))))
                condition, replication, cell, rows, recalled = json.loads(summary)
                yield Outcome(condition, replication, cell, rows, recalled, curves, networks)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows of results.csv."""
        with self._reporting_damage():
            for (summary,) in self._database.execute("SELECT summary FROM runs ORDER BY number"):
                yield from json.loads(summary)[3]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (sqlite3.Error, EOFError, ValueError) as error:
            cause = "it is in use by another simulation" if "locked" in str(error) else error
            raise InputError(
                f"{self._file or 'A temporary file'} cannot be used: {cause}."
            ) from None
