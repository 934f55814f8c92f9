"""A simulation's folder: its tables, figures and report, and the file that reruns it."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from engine import Results, Simulation
from engine.batch import RUNS_FILE, SIMULATION_FILE, fingerprint, is_outdated
from engine.files.atomic import replacing
from engine.files.folders import require_unused, unused
from engine.files.tables import write_csv
from engine.simulation import save_simulation

_START_FILE = "start.npz"
_RESULT_SUFFIXES = ".csv", ".png", ".svg", ".pdf", ".html", ".sqlite"


def default_folder(simulation: Simulation) -> Path:
    """Return the path results/NAME-FINGERPRINT for a simulation, without making the folder.

    It is the same each time the simulation is run.
    """
    return Path("results") / f"{_file_name(simulation.name)}-{fingerprint(simulation)[:8]}"


def set_aside_outdated(simulation: Simulation, folder: Path) -> Path | None:
    """Set aside a folder's results if they came from users' code and will not be reused.

    The folder is copied to one beside it whose name has "-earlier" added. Its own results and
    networks are then deleted. Returns the copy's path, or None if nothing had to be set aside.
    """
    if not is_outdated(simulation, folder / RUNS_FILE):
        return None
    earlier = unused(folder.resolve().with_name(f"{folder.resolve().name}-earlier"))
    shutil.copytree(folder, earlier)  # the simulation itself may be read from files in there
    shutil.rmtree(folder / "networks", ignore_errors=True)
    for path in folder.iterdir():
        if path.suffix in _RESULT_SUFFIXES:
            path.unlink()
    (folder / RUNS_FILE).touch()  # by which `claim` knows the folder
    return earlier


def claim(folder: Path) -> Path:
    """Make a simulation's folder if need be, and return the path of the file that keeps its runs.

    Raises `InputError` if the folder has other contents and no such file.
    """
    if not (folder / RUNS_FILE).exists():
        require_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / RUNS_FILE


def write(results: Results, folder: str | Path) -> None:
    """Write the tables, figures and report that `rsrn simulate` does.

    The runs, any networks that were kept, and simulation.toml are saved too. The folder is made if
    it does not exist.

    Parameters
    ----------
    results : Results
    folder : str or Path
        Files of the same names are replaced. `engine.load_results` opens it again.
    """
    from analysis.simulations import classes, contrasts, report, summaries

    folder, swept = Path(folder), list(results.simulation.sweep)
    folder.mkdir(parents=True, exist_ok=True)
    results.save(folder / RUNS_FILE)
    write_csv(folder / "results.csv", results.rows())
    write_csv(folder / "curves.csv", _curve_rows(results))
    write_csv(folder / "recall.csv", _recall_rows(results))
    write_csv(folder / "means.csv", summaries.mean_rows(results), [*summaries.HEADINGS, *swept])
    pairs = contrasts.contrast_rows(results)
    write_csv(folder / "contrasts.csv", pairs, [*contrasts.HEADINGS, *swept])
    if results.simulation.labels:
        write_csv(folder / "classes.csv", classes.class_rows(results))
        write_csv(folder / "confusion.csv", classes.confusion_rows(results))
    (folder / "failures.csv").unlink(missing_ok=True)
    if results.failures:
        failures = (
            {**failure._asdict(), "cell": _cell_name(failure.cell)} for failure in results.failures
        )
        write_csv(folder / "failures.csv", failures)
    write_networks(results, folder)
    report.document(results).write(folder)
    _write_simulation(results.simulation, folder)


def is_written(folder: Path) -> bool:
    """Return whether a folder has results.csv and simulation.toml, and no failures.csv.

    `write` saves simulation.toml last, so the folder is then complete.
    """
    found = {path.name for path in folder.iterdir()}
    return {"results.csv", SIMULATION_FILE} <= found and "failures.csv" not in found


def write_networks(results: Results, folder: Path) -> None:
    """Write each run's two networks into the folder's networks/, if they were kept."""
    stems = _network_stems(results.simulation)
    for outcome in results.outcomes():
        if outcome.networks:
            stem = stems[outcome.condition, _cell_name(outcome.cell)]
            _write_bytes(
                folder / "networks" / f"{stem}-{outcome.replication}.npz", outcome.networks
            )


def _network_stems(simulation: Simulation) -> dict[tuple[str, str], str]:
    """Return a distinct file name, without its ending, for each condition and cell."""
    series = list(product(simulation.conditions, map(_cell_name, simulation.cells())))
    return dict(
        zip(series, _distinct(_file_name(" ".join(names)) for names in series), strict=True)
    )


def _distinct(stems: Iterable[str]) -> Iterator[str]:
    """Yield the stems, adding "(2)", "(3)" and so on to one that repeats another in any case."""
    seen: Counter[str] = Counter()
    for stem in stems:
        seen[stem.casefold()] += 1
        yield stem if (count := seen[stem.casefold()]) == 1 else f"{stem}({count})"


def _write_simulation(simulation: Simulation, folder: Path) -> None:
    """Write simulation.toml, with copies of the files that it needs, so the folder can move."""
    paths: dict[str, Any] = {}
    if simulation.start_from:
        _write_bytes(folder / _START_FILE, Path(simulation.start_from).read_bytes())
        paths["start_from"] = _START_FILE
    if plugins := simulation.plugins.files:
        sources = list(dict.fromkeys(file.path.parent for file in plugins))
        paths["plugins"] = []
        for file in plugins:  # the files of one folder stay together, since they import each other
            number = sources.index(file.path.parent) + 1
            copy = "plugins" if number == 1 else f"plugins-{number}"
            file.write(folder / copy)
            paths["plugins"].append(f"{copy}/{file.path.name}")
        paths["plugins"] += simulation.plugins.missing_files
    save_simulation(simulation, folder / SIMULATION_FILE, **paths)


def _write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, making its folder, unless it already has this content."""
    path.parent.mkdir(exist_ok=True)
    if not path.exists() or path.read_bytes() != content:
        with replacing(path) as file:
            file.write(content)


def _curve_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Yield each run's columns of curves.csv, with the scores rounded to five decimals."""
    for columns in results.curve_columns():
        for name, values in columns.items():
            if isinstance(values, np.ndarray) and values.dtype.kind == "f":
                columns[name] = values.round(5)
        yield columns


def _recall_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Yield the rows of recall.csv: each sequence of each run, beside what was recalled.

    A row also has the sequence's final score on each of the simulation's `more_measures`.
    """
    simulation = results.simulation
    for outcome in results.outcomes():
        schedule, final = simulation.schedule(outcome.condition), outcome.curves.scores.at(-1)
        for material, sequences in schedule.materials.items():
            strings = zip(
                sequences, outcome.recalled[material], schedule.sequence_rows(material), strict=True
            )
            for shown, recalled, rows in strings:
                scores = {name: float(final.over(rows, name)) for name in simulation.more_measures}
                texts = {"sequence": " ".join(shown), "recalled": " ".join(recalled)}
                yield outcome.row(material=material, **texts, **scores)


def _cell_name(cell: dict[str, Any]) -> str:
    """Write a cell of the sweep as text, as in "momentum=0.5 burst=2"."""
    return " ".join(f"{name}={value}" for name, value in cell.items())


def _file_name(text: str) -> str:
    """Turn any text into a safe file name of up to 120 characters."""
    return re.sub(r"[^\w.=]+", "-", text).strip("-.")[-120:] or "simulation"
