"""A run stored whole, so that it continues exactly without being replayed."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.files import archive
from engine.files.archive import Arrays, File
from engine.measures.scores import Record
from engine.methods.lessons import Lesson
from engine.network.arrays import Anchor, Sizes, Weights
from engine.network.network import Network
from engine.network.patterns import Patterns
from engine.simulation import files
from engine.simulation.plugins import Trust
from engine.simulation.simulation import Simulation
from engine.training.run import Run
from engine.training.saved_networks import pack_networks, unpack_networks
from engine.training.starting import coded_materials
from engine.training.trainer import Progress, Spent, Trainer, Update

_KIND = "a run"


def save_run(run: Run, file: File) -> None:
    """Save a run, so that `load_run` carries on from the same point.

    Parameters
    ----------
    run : Run
    file : str, Path or open binary file
        A path is written exactly as named.
    """
    trainer = run.trainer
    header, arrays = pack_networks(trainer.networks, trainer.materials.codes)
    of_simulation, given = files.pack_simulation(run.simulation)
    arrays |= given
    header |= {
        **of_simulation,
        "condition": run.condition,
        "replication": run.replication,
        "cell": run.cell,
        "settings": run.settings.as_dict(),
        "generator": trainer.generator.bit_generator.state,
        "progress": [asdict(progress) for progress in run.progress],
        "records": [record[:2] for record in run.records],
        "changes_made": run.changes_made,
        "position": trainer.position,
        "last_update": trainer.last_update,
        "memories": [
            [method, name] for method in trainer.memories for name in trainer.memories[method]
        ],
        "begun": trainer.last_begun,
        "spent": asdict(trainer.spent),
        "lesson": None,
    }
    arrays["records"] = np.array([record.raw for record in run.records])
    if run.untrained is not None:
        arrays["untrained"] = run.untrained
    for number, (method, name) in enumerate(header["memories"]):
        arrays[f"memories/{number}"] = trainer.memories[method][name]
    if trainer.lesson:
        header["lesson"], of_lesson = _pack_lesson(trainer.lesson)
        arrays |= archive.nest("lesson", of_lesson)
    archive.write_archive(file, _KIND, header, arrays)


def load_run(file: File, trust: Trust = False) -> Run:
    """Open what `save_run` wrote.

    Parameters
    ----------
    file : str, Path or open binary file
    trust : bool or list
        As for `engine.load`, if the run has plugins.

    Returns
    -------
    Run
        At the point where it was saved.
    """
    folder = Path(file).absolute().parent if isinstance(file, str | Path) else Path()
    with archive.read_archive(file, _KIND) as (header, arrays):
        return _unpack_run(files.unpack_simulation(header, arrays, folder, trust), header, arrays)


def _unpack_run(simulation: Simulation, header: dict[str, Any], arrays: Arrays) -> Run:
    """Rebuild a run from an archive's header and arrays.

    What release 0.1.0 did not yet store gets a default. Raises `ValueError` if the network's sizes
    are not the simulation's.
    """
    condition, cell = header["condition"], header["cell"]
    initial = simulation.settings_for(condition, cell)
    if (settings := initial.updated(header["settings"])).sizes != initial.sizes:
        raise ValueError("sizes do not change during a run")
    networks = [Network(settings.sizes) for _ in (1, 2)]
    codes = unpack_networks(header, arrays, networks)
    materials = coded_materials(simulation, condition, settings, codes)
    generator = np.random.default_rng()
    generator.bit_generator.state = header["generator"]

    trainer = Trainer(settings, materials, networks, generator)
    trainer.progress = [Progress(**fields) for fields in header["progress"]]
    trainer.position, trainer.last_begun = header["position"], dict(header.get("begun", {}))
    trainer.last_update = header["last_update"] and Update(*header["last_update"])
    trainer.spent = Spent(**header.get("spent", {"is_whole": False}))
    for number, (method, name) in enumerate(header.get("memories", [])):
        trainer.memories.setdefault(method, {})[name] = arrays[f"memories/{number}"]
    if header["lesson"]:
        trainer.lesson = _unpack_lesson(
            header["lesson"], archive.unnest("lesson", arrays), settings.sizes
        )

    run = Run(simulation, condition, header["replication"], cell, trainer=trainer)
    tests = zip(header["records"], arrays["records"], strict=True)
    run.records = [Record(phase, epoch, raw) for (phase, epoch), raw in tests]
    run.untrained, run.changes_made = arrays.get("untrained"), tuple(header["changes_made"])
    return run


def _pack_lesson(lesson: Lesson) -> tuple[list[Any], Arrays]:
    """Return a lesson as a list of plain values for an archive's header, and a dict of arrays."""
    arrays = {
        "inputs": lesson.patterns.inputs,
        "outputs": lesson.patterns.targets,
        "context": lesson.patterns.context,
        "rows": lesson.rows,
        "epoch_ends": lesson.epoch_ends,
    }
    if lesson.passes is not None:
        arrays["passes"] = lesson.passes
    if lesson.noisy is not None:
        arrays["noisy"] = lesson.noisy.inputs
    if lesson.anchor:
        matrices = *lesson.anchor.centres, *lesson.anchor.stiffness
        arrays |= {f"anchor/{number}": matrix for number, matrix in enumerate(matrices)}
    start, stop = lesson.goal
    return [lesson.new_rows, stop, lesson.kind, start, lesson.learner], arrays


def _unpack_lesson(header: list[Any], arrays: Arrays, sizes: Sizes) -> Lesson:
    """Rebuild a lesson from what `_pack_lesson` gave.

    Raises `ValueError` if it refers to rows that it does not have.
    """
    new_rows, stop, kind, *rest = header
    start, learner = rest or (0, 1 if new_rows else 2)  # which release 0.1.0 did not store
    count = len(arrays["context"])
    patterns = Patterns.blank(count, sizes)
    patterns.inputs[:], patterns.targets[:] = arrays["inputs"], arrays["outputs"]
    patterns.context[:] = arrays["context"]
    rows, ends = arrays["rows"].astype(np.intp), arrays["epoch_ends"].astype(np.intp)
    if not (((rows >= 0) & (rows < count)).all() and 0 <= start <= stop <= count):
        raise ValueError("kernels do not check their indices")
    anchor = noisy = None
    if matrices := list(archive.unnest("anchor", arrays).values()):
        anchor = Anchor(Weights(*matrices[:2]), Weights(*matrices[2:]))
    if "noisy" in arrays:
        noisy = patterns.copy()
        noisy.inputs[:] = arrays["noisy"]
    lesson = Lesson(patterns, rows, ends, new_rows, (start, stop), kind, learner, anchor)
    return replace(lesson, noisy=noisy, passes=arrays.get("passes"))
