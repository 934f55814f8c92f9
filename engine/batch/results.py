"""The outcomes of a simulation's runs, kept on disk as they arrive."""

import io
import json
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.batch.outcomes import Outcome
from engine.batch.provenance import fingerprint, release
from engine.errors import InputError
from engine.files.folders import unused
from engine.measures.scores import Curves, Scores
from engine.simulation.data_files import FileStamp
from engine.simulation.files import load
from engine.simulation.plugins import Trust
from engine.simulation.simulation import Simulation

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
RUNS_FILE, SIMULATION_FILE = "runs.sqlite", "simulation.toml"
_SCHEMA = f"""
    PRAGMA user_version = {FORMAT};
    CREATE TABLE simulation (fingerprint TEXT, plugins TEXT);
    CREATE TABLE origin (release TEXT);
    CREATE TABLE runs (number INTEGER PRIMARY KEY, summary TEXT, curves BLOB, networks BLOB);
    CREATE TABLE failures (failure TEXT);
    CREATE TABLE data_files (path TEXT, size INT, changed_at INT, UNIQUE (path, size, changed_at));
"""
# Release 0.1.0 wrote format 1 without these tables.
_FROM_FORMAT_1 = """
    CREATE TABLE IF NOT EXISTS origin AS SELECT 'RSRN Lab 0.1.0' AS release;
    CREATE TABLE IF NOT EXISTS failures (failure TEXT);
"""


class Failure(NamedTuple):
    """A run that raised an error."""

    condition: str
    replication: int
    cell: dict[str, Any]
    cause: str
    traceback: str = ""  # of an error in the code, as against a mistake in the simulation


class Results:
    """The finished runs of a simulation, from `engine.simulate` or `engine.load_results`.

    All of it is synthetic. Runs are listed by cell, condition and replication, whatever order they
    finished in.

    Attributes
    ----------
    simulation : Simulation
    failures : list of Failure
        The runs that failed, each with its `cause`.
    reused : int
        The runs that were found in the file, and not made again.
    """

    def __init__(self, simulation: Simulation, file: str | Path | None = None) -> None:
        """Start empty results, or go on with those in a SQLite file, which is created and locked.

        Without a file they are temporary. A file that `is_outdated` is first renamed to end in
        ".earlier". Raises `InputError` if the file is damaged, in use, or of another simulation.
        """
        if file and is_outdated(simulation, Path(file)):
            Path(file).rename(unused(Path(f"{file}.earlier")))
        self._connect(simulation, None if file is None else Path(file))
        with self._reporting_damage():
            self._claim()

    @classmethod
    def read(cls, simulation: Simulation, file: Path) -> "Results":
        """Open stored results, as a copy that leaves the file unchanged.

        Raises `InputError` if the file is damaged, or was saved by a newer release.
        """
        results = cls.__new__(cls)
        results._connect(simulation, None)
        address = f"{file.resolve().as_uri()}?immutable=1"
        with results._reporting_damage(file), closing(sqlite3.connect(address, uri=True)) as stored:
            _format_of(stored, file)
            stored.backup(results._database)
            results._database.executescript(_FROM_FORMAT_1)
            failures = results._database.execute("SELECT failure FROM failures")
            results.failures = [Failure(*json.loads(text)) for (text,) in failures]
        return results

    def _connect(self, simulation: Simulation, file: Path | None) -> None:
        """Open the SQLite database in this file, or without one a temporary database.

        It also sets the attributes: `simulation`, no `failures`, none `reused`, and `close`.
        """
        self.simulation, self._file, self.reused = simulation, file, 0
        self.failures: list[Failure] = []
        with self._reporting_damage():
            # An empty name asks SQLite for a temporary file, so memory stays flat either way.
            self._database = sqlite3.connect(file or "", timeout=0, check_same_thread=False)
        self.close = weakref.finalize(self, self._database.close)

    def _claim(self) -> None:
        """Lock the database, and create its tables if it is new.

        Raises `InputError` if it has runs of another simulation. Earlier failures are forgotten.
        """
        query, mine = self._database.execute, fingerprint(self.simulation)
        query("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not _format_of(self._database, self._file)
        query("PRAGMA journal_mode = WAL")
        query("PRAGMA synchronous = NORMAL")
        if is_new:
            self._database.executescript(f"BEGIN; {_SCHEMA}")
            query("INSERT INTO simulation VALUES (?, ?)", [mine, self.simulation.plugins.digest])
            query("INSERT INTO origin VALUES (?)", [release()])
            self._database.commit()
        if query("SELECT fingerprint FROM simulation").fetchone()[0] != mine:
            self.close()
            raise InputError(
                f"{self._file and self._file.parent} holds the results of a different simulation, "
                "or of other code. Choose another folder."
            )
        with self._database:
            query("DELETE FROM failures")  # they are tried again

    def __len__(self) -> int:
        """Return the number of finished runs that are stored, without those that failed."""
        return self._database.execute("SELECT count(*) FROM runs").fetchone()[0]

    def __repr__(self) -> str:
        if not self.close.alive:
            return f"<Results of {self.simulation.name}, closed>"
        counts = {"reused": self.reused, "failed": len(self.failures)}
        notes = "".join(f", {count:,} {word}" for word, count in counts.items() if count)
        runs = f"{len(self):,} of {self.simulation.run_count:,} runs{notes}"
        return f"<Results of {self.simulation.name}: {runs} (synthetic)>"

    @property
    def release(self) -> str:
        """The version of RSRN Lab that made the runs."""
        return self._database.execute("SELECT release FROM origin").fetchone()[0]

    # Filling

    def has(self, number: int, with_networks: bool = False) -> bool:
        """Whether the run of this number is stored, and if `with_networks` its networks too."""
        query = "SELECT networks IS NOT NULL FROM runs WHERE number = ?"
        with self._reporting_damage():
            found = self._database.execute(query, [number]).fetchone()
        return found is not None and (found[0] or not with_networks)

    def add(self, number: int, outcome: Outcome) -> None:
        """Write a finished run to the database, in place of any that has the same number."""
        identity = outcome.condition, outcome.replication, outcome.cell
        summary = json.dumps([*identity, outcome.rows, outcome.recalled, outcome.pictures])
        curves = io.BytesIO()
        for array in outcome.curves.phase, outcome.curves.epoch, *outcome.curves.scores.values():
            np.save(curves, array)
        with self._reporting_damage(), self._database:
            self._database.execute(
                "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)",
                (number, summary, curves.getvalue(), outcome.networks),
            )
            if outcome.data_files:
                insert = "INSERT OR IGNORE INTO data_files VALUES (?, ?, ?)"
                self._database.executemany(insert, outcome.data_files)

    def add_failure(self, failure: Failure) -> None:
        """Write a run that failed to the database, and list it in `failures`."""
        self.failures.append(failure)
        with self._reporting_damage(), self._database:
            self._database.execute("INSERT INTO failures VALUES (?)", [json.dumps(failure)])

    def save(self, file: Path) -> None:
        """Write all the runs to a SQLite file, whole or not at all.

        Any other file of that name is replaced. If it is the results' own file, it is only flushed.
        """
        with self._reporting_damage(file):
            if self._file and self._file.resolve() == file.resolve():
                self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                return
            draft = file.with_name(f".{file.name}.part")
            try:
                draft.unlink(missing_ok=True)
                self._database.execute("VACUUM INTO ?", [str(draft)])
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    # Reading

    def outcomes(self) -> Iterator[Outcome]:
        """Yield the `Outcome` of each stored run, in order of cell, condition and replication.

        Returns
        -------
        iterator of Outcome
            Each has the run's curves item by item, which the tables pool.
        """
        simulation = self.simulation
        poolings = {name: measure.pooled for name, measure in simulation.measures.items()}
        with self._reporting_damage():
            query = "SELECT summary, curves, networks FROM runs ORDER BY number"
            for summary, stored, networks in self._database.execute(query):
                condition, replication, cell, rows, recalled, *pictures = json.loads(summary)
                stream = io.BytesIO(stored)
                phase, epoch = np.load(stream), np.load(stream)
                scores = Scores({name: np.load(stream) for name in poolings}, poolings)
                curves = Curves(phase, epoch, scores, simulation.schedule(condition).rows)
                yield Outcome(
                    condition, replication, cell, rows, recalled, curves, networks, *pictures
                )

    def rows_by_run(self) -> Iterator[list[dict[str, Any]]]:
        """Yield each run's rows of results.csv, as one list."""
        with self._reporting_damage():
            for (summary,) in self._database.execute("SELECT summary FROM runs ORDER BY number"):
                yield json.loads(summary)[3]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield the rows of results.csv, each as a dict: one for each run and material."""
        return (row for rows in self.rows_by_run() for row in rows)

    def table(self) -> "pd.DataFrame":
        """Return the table of results.csv.

        Returns
        -------
        DataFrame
            A row for each run and material, with the measures at the run's end.
        """
        import pandas as pd

        table = pd.DataFrame(self.rows())
        return table.astype(dict.fromkeys(table.columns[table.isna().all()], float))

    def curves(self) -> "pd.DataFrame":
        """Return the table of curves.csv.

        Returns
        -------
        DataFrame
            A row for each run, material and recorded test, with every measure.
        """
        import pandas as pd

        tables = [pd.DataFrame(columns) for columns in self.curve_columns()]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def curve_columns(self) -> Iterator[dict[str, Any]]:
        """Yield each run's part of the table `curves`, as a dict of columns.

        A column is an array, or a single value if it is the same throughout the run.
        """
        return (outcome.row(**outcome.curves.columns()) for outcome in self.outcomes())

    @contextmanager
    def _reporting_damage(self, file: Path | None = None) -> Iterator[None]:
        """Turn an error of the database, or of its content, into an `InputError` of one line."""
        try:
            yield
        except InputError:
            raise
        except (sqlite3.Error, EOFError, KeyError, ValueError) as error:
            cause = "it is in use by another simulation" if "locked" in str(error) else error
            name = file or self._file or "A temporary file"
            raise InputError(f"{name} cannot be used: {cause}.") from None


def load_results(folder: str | Path, trust: Trust = False) -> Results:
    """Open the results in a folder again, without running anything or changing the folder.

    Raises `InputError` if the folder lacks the simulation's file or the file of runs.

    Parameters
    ----------
    folder : str or Path
        Written by `rsrn simulate`, the window or `analysis.write`.
    trust : bool or list
        As for `engine.load`, if the simulation has plugins.

    Returns
    -------
    Results
    """
    folder = Path(folder)
    if not (folder / SIMULATION_FILE).is_file():
        raise InputError(f"{folder} has no {SIMULATION_FILE}, so it holds no finished results.")
    if not (folder / RUNS_FILE).is_file():
        raise InputError(
            f"{folder} has no {RUNS_FILE}. Read its CSV files with pandas, or make the runs again "
            f"from its {SIMULATION_FILE}."
        )
    return Results.read(load(folder / SIMULATION_FILE, trust), folder / RUNS_FILE)


def is_outdated(simulation: Simulation, file: Path) -> bool:
    """Whether a file has runs of this simulation, made by users' code, that must not be reused.

    Such code may depend on anything, so its runs serve only to finish an interrupted simulation,
    and only while its files and the data that it read are unchanged. Python objects can change
    without any file changing, so their runs are never reused. Returns False if the simulation has
    no plugins, or the file is absent, unreadable or of another simulation.
    """
    plugins = simulation.plugins
    if not (plugins.parts and file.is_file()):
        return False
    counts = "(SELECT count(*) FROM runs) + (SELECT count(*) FROM failures)"
    query = f"SELECT plugins, {counts} FROM simulation WHERE fingerprint = ?"
    # `Results` reports a file that is damaged, in use or of another simulation.
    with suppress(sqlite3.Error), closing(sqlite3.connect(file, timeout=0)) as database:
        if found := database.execute(query, [fingerprint(simulation)]).fetchone():
            digest, ended = found
            is_same_code = plugins.is_from_files and digest == plugins.digest
            stamps = database.execute("SELECT * FROM data_files").fetchall()
            is_same_data = all(FileStamp(*stamp).is_current for stamp in stamps)
            return not (is_same_code and is_same_data) or ended >= simulation.run_count
    return False


def _format_of(database: sqlite3.Connection, file: Path | None) -> int:
    """Return a database's format number, which is 0 if it is new. A newer format is refused."""
    stored = database.execute("PRAGMA user_version").fetchone()[0]
    if stored > FORMAT:
        raise InputError(f"{file} was saved by a newer RSRN Lab. Upgrade to open it.")
    return stored
