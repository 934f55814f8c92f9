"""A simulation's folder: its tables, its figures and the file that reruns it."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.files.folders import require_unused
from engine.files.tables import write_csv
from engine.materials import material_rows
from engine.results import Results, fingerprint
from engine.simulation import Simulation
from engine.simulation_files import to_toml

RUNS_FILE = "runs.sqlite"
_START_FILE = "start.npz"
_SYNTHETIC = {"synthetic": True}


def default_folder(simulation: Simulation) -> Path:
    """The same for the same simulation, so that an interrupted one carries on."""
    return Path("results") / f"{_file_name(simulation.name)}-{fingerprint(simulation)[:8]}"


def claim(folder: Path) -> Path:
    """Make the folder, and return the file in which runs are kept as they arrive."""
    if not (folder / RUNS_FILE).exists():
        require_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / RUNS_FILE


def write(results: Results, folder: Path) -> None:
    """Write everything into the folder, in place of any files of the same names."""
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "results.csv", results.rows())
    write_csv(folder / "curves.csv", _curve_rows(results))
    write_csv(folder / "recall.csv", _recall_rows(results))
    (folder / "failures.csv").unlink(missing_ok=True)
    if results.failures:
        failures = ({**each._asdict(), "cell": _cell_name(each.cell)} for each in results.failures)
        write_csv(folder / "failures.csv", failures)
    write_networks(results, folder)
    _write_figures(results, folder)
    _write_simulation(results.simulation, folder)


def is_written(folder: Path) -> bool:
    """Whether `write` got to its end with every run there."""
    found = {path.name for path in folder.iterdir()}
    return {"results.csv", "simulation.toml"} <= found and "failures.csv" not in found


def write_networks(results: Results, folder: Path) -> None:
    for outcome in results.outcomes():
        if outcome.networks:
            name = f"{outcome.condition} {_cell_name(outcome.cell)} {outcome.replication}"
            path = folder / "networks" / f"{_file_name(name)}.npz"
            path.parent.mkdir(exist_ok=True)
            if not path.exists() or path.stat().st_size < len(outcome.networks):
                path.write_bytes(outcome.networks)


def _write_figures(results: Results, folder: Path) -> None:
    from analysis import style
    from analysis.simulations import figures

    for name, figure in figures.draw(results).items():
        style.save(figure, folder / name, ("png", "svg"))


def _write_simulation(simulation: Simulation, folder: Path) -> None:
    if simulation.start_from:
        if Path(simulation.start_from).resolve() != (folder / _START_FILE).resolve():
            shutil.copyfile(simulation.start_from, folder / _START_FILE)
        simulation = simulation.replace(start_from=_START_FILE)
    (folder / "simulation.toml").write_text(to_toml(simulation), encoding="utf-8")


def _curve_rows(results: Results) -> Iterator[dict[str, Any]]:
    materials = material_rows(results.simulation)
    for outcome in results.outcomes():
        curves = outcome.curves
        identity = {"condition": outcome.condition, "replication": outcome.replication}
        for material, span in materials.items():
            summary = {name: each.round(5) for name, each in curves.scores.summary(span).items()}
            columns = {"phase": curves.phase, "epoch": curves.epoch, **summary}
            row = {**identity, "material": material, **columns, **_SYNTHETIC, **outcome.cell}
            for values in zip(*(each.tolist() for each in columns.values()), strict=True):
                row.update(zip(columns, values, strict=True))
                yield row  # the same one each time, since there can be millions


def _recall_rows(results: Results) -> Iterator[dict[str, Any]]:
    for outcome in results.outcomes():
        identity = {"condition": outcome.condition, "replication": outcome.replication}
        for material, sequences in results.simulation.materials.items():
            for shown, recalled in zip(sequences, outcome.recalled[material], strict=True):
                texts = {"sequence": " ".join(shown), "recalled": " ".join(recalled)}
                yield {**identity, "material": material, **texts, **_SYNTHETIC, **outcome.cell}


def _cell_name(cell: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in cell.items())


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.=]+", "-", text).strip("-.")[-120:] or "simulation"
