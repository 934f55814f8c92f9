"""A run stored whole, so that it continues exactly without being replayed."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from engine import archive
from engine.lessons import Lesson
from engine.materials import Materials
from engine.measures import Record
from engine.network import blank_patterns
from engine.run import Progress, Run, Update
from engine.settings import Settings
from engine.simulation import Simulation

_KIND = "a run"


def save_run(run: Run, file: Path | BinaryIO) -> None:
    header, arrays = archive.pack_networks(run.networks, run.materials.codes)
    header |= {
        "simulation": run.simulation.model_dump(mode="json"),
        "condition": run.condition,
        "replication": run.replication,
        "cell": run.cell,
        "settings": run.settings.model_dump(),
        "generator": run.generator.bit_generator.state,
        "progress": [asdict(each) for each in run.progress],
        "records": [each[:2] for each in run.records],
        "changes_made": run.changes_made,
        "position": run.position,
        "last_update": run.last_update,
        "lesson": None,
    }
    arrays["records"] = np.array([each.raw for each in run.records])
    if lesson := run.lesson:
        sizes = run.settings.sizes
        header["lesson"] = lesson.new_rows, lesson.goal_rows, lesson.kind
        arrays |= {
            "lesson/inputs": lesson.patterns.inputs[:, : sizes.input_units],
            "lesson/outputs": lesson.patterns.outputs[:, : sizes.output_units],
            "lesson/context": lesson.patterns.context,
            "lesson/rows": lesson.rows,
            "lesson/epoch_ends": lesson.epoch_ends,
        }
    archive.write_archive(file, _KIND, header, arrays)


def load_run(file: Path | BinaryIO) -> Run:
    with archive.read_archive(file, _KIND) as (header, arrays):
        simulation = Simulation.create(**header["simulation"])
        # The file that the run started from may be gone, and is not needed.
        from_scratch = simulation.replace(start_from=None)
        run = Run(from_scratch, header["condition"], header["replication"], header["cell"])
        run.simulation = simulation
        codes = archive.unpack_networks(header, arrays, run.networks)
        run.materials = Materials(simulation, run.settings, codes)
        run.settings = _same_sizes(run.settings, header["settings"])
        run.generator.bit_generator.state = header["generator"]
        run.progress = [Progress(**each) for each in header["progress"]]
        tests = zip(header["records"], arrays["records"], strict=True)
        run.records = [Record(phase, epoch, raw) for (phase, epoch), raw in tests]
        run.changes_made, run.position = tuple(header["changes_made"]), header["position"]
        run.last_update = header["last_update"] and Update(*header["last_update"])
        if header["lesson"]:
            run.lesson = _lesson(header["lesson"], archive.unnest("lesson", arrays), run.settings)
        return run


def _same_sizes(initial: Settings, stored: dict[str, Any]) -> Settings:
    settings = initial.updated(stored)
    if settings.sizes != initial.sizes:
        raise ValueError("sizes do not change during a run")
    return settings


def _lesson(header: list[Any], arrays: archive.Arrays, settings: Settings) -> Lesson:
    count, sizes = len(arrays["context"]), settings.sizes
    patterns = blank_patterns(count, sizes)
    patterns.inputs[:, : sizes.input_units] = arrays["inputs"]
    patterns.outputs[:, : sizes.output_units] = arrays["outputs"]
    patterns.context[:] = arrays["context"]
    rows, ends = arrays["rows"].astype(np.intp), arrays["epoch_ends"].astype(np.intp)
    lesson = Lesson(patterns, rows, ends, *header)
    if not (((rows >= 0) & (rows < count)).all() and 0 <= lesson.goal_rows <= count):
        raise ValueError("kernels do not check their indices")
    return lesson
