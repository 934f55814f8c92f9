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
    """Name a folder that is the same for the same simulation, so that one cut short carries on."""
    return Path("results") / f"{_file_name(simulation.name)}-{fingerprint(simulation)[:8]}"


def set_aside_outdated(simulation: Simulation, folder: Path) -> Path | None:
    """Move results of users' code that will not be reused to another folder, and return that."""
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
    """Make the folder, and return the file in which runs are kept as they arrive."""
    if not (folder / RUNS_FILE).exists():
        require_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / RUNS_FILE


def write(results: Results, folder: str | Path) -> None:
    """Write all that `rsrn simulate` does, in place of any files of the same names.

    `engine.load_results` opens the folder again.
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
        failures = ({**each._asdict(), "cell": _cell_name(each.cell)} for each in results.failures)
        write_csv(folder / "failures.csv", failures)
    write_networks(results, folder)
    report.document(results).write(folder)
    _write_simulation(results.simulation, folder)


def is_written(folder: Path) -> bool:
    """Whether `write` got to its end with every run there."""
    found = {path.name for path in folder.iterdir()}
    return {"results.csv", SIMULATION_FILE} <= found and "failures.csv" not in found


def write_networks(results: Results, folder: Path) -> None:
    stems = _network_stems(results.simulation)
    for outcome in results.outcomes():
        if outcome.networks:
            stem = stems[outcome.condition, _cell_name(outcome.cell)]
            _write_bytes(
                folder / "networks" / f"{stem}-{outcome.replication}.npz", outcome.networks
            )


def _network_stems(simulation: Simulation) -> dict[tuple[str, str], str]:
    series = list(product(simulation.conditions, map(_cell_name, simulation.cells())))
    return dict(zip(series, _distinct(_file_name(" ".join(each)) for each in series), strict=True))


def _distinct(stems: Iterable[str]) -> Iterator[str]:
    """Number the stems that would be one name to a file system that ignores case."""
    seen: Counter[str] = Counter()
    for stem in stems:
        seen[stem.casefold()] += 1
        yield stem if (count := seen[stem.casefold()]) == 1 else f"{stem}({count})"


def _write_simulation(simulation: Simulation, folder: Path) -> None:
    """Write it with copies of the files that it needs, so that the folder can be moved."""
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
    path.parent.mkdir(exist_ok=True)
    if not path.exists() or path.read_bytes() != content:
        with replacing(path) as file:
            file.write(content)


def _curve_rows(results: Results) -> Iterator[dict[str, Any]]:
    for columns in results.curve_columns():
        floats = (
            k for k, v in columns.items() if isinstance(v, np.ndarray) and v.dtype.kind == "f"
        )
        yield columns | {name: columns[name].round(5) for name in floats}


def _recall_rows(results: Results) -> Iterator[dict[str, Any]]:
    simulation = results.simulation
    schedules = {name: simulation.schedule(name) for name in simulation.conditions}
    for outcome in results.outcomes():
        schedule, final = schedules[outcome.condition], outcome.curves.scores.at(-1)
        for material, sequences in schedule.materials.items():
            strings = zip(
                sequences, outcome.recalled[material], schedule.sequence_rows(material), strict=True
            )
            for shown, recalled, rows in strings:
                scores = {name: float(final.over(rows, name)) for name in simulation.more_measures}
                texts = {"sequence": " ".join(shown), "recalled": " ".join(recalled)}
                yield outcome.row(material=material, **texts, **scores)


def _cell_name(cell: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in cell.items())


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.=]+", "-", text).strip("-.")[-120:] or "simulation"
