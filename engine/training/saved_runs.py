"""A run stored whole, so that it continues exactly without being replayed."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from engine.files import archive
from engine.files.archive import Arrays, File
from engine.materials.coded import Materials
from engine.measures.scores import Record
from engine.methods.lessons import Lesson
from engine.network.arrays import Weights
from engine.network.network import Network
from engine.simulation import files as simulations
from engine.simulation.plugins import Trust
from engine.simulation.settings import Settings
from engine.simulation.simulation import Simulation
from engine.training.run import Run
from engine.training.state import Progress, Spent, State, Update

_KIND = "a run"


def save_run(run: Run, file: File) -> None:
    """Save a run, so that `load_run` carries on from the same point.

    Parameters
    ----------
    run : Run
    file : str, Path or open binary file
        A path is written exactly as named.
    """
    state = run.state
    header, arrays = archive.pack_networks(state.networks, state.materials.codes)
    of_simulation, given = simulations.pack(run.simulation)
    arrays |= given
    header |= {
        **of_simulation,
        "condition": run.condition,
        "replication": run.replication,
        "cell": run.cell,
        "settings": state.settings.model_dump(),
        "generator": state.generator.bit_generator.state,
        "progress": [asdict(each) for each in state.progress],
        "records": [each[:2] for each in state.records],
        "changes_made": state.changes_made,
        "position": state.position,
        "last_update": state.last_update,
        "memories": [[method, name] for method, each in state.memories.items() for name in each],
        "begun": state.begun,
        "spent": asdict(state.spent),
        "lesson": None,
    }
    arrays["records"] = np.array([each.raw for each in state.records])
    if state.untrained is not None:
        arrays["untrained"] = state.untrained
    for number, (method, name) in enumerate(header["memories"]):
        arrays[f"memories/{number}"] = state.memories[method][name]
    if state.lesson:
        header["lesson"], of_lesson = _pack_lesson(state.lesson, state.networks[0])
        arrays |= archive.nest("lesson", of_lesson)
    archive.write_archive(file, _KIND, header, arrays)


def load_run(file: File, trust: Trust = False) -> Run:
    """Open what `save_run` wrote.

    Parameters
    ----------
    file : str, Path or open binary file
    trust : bool or list
        As for `engine.load`, if the run has plugins.
    """
    folder = Path(file).absolute().parent if isinstance(file, str | Path) else Path()
    with archive.read_archive(file, _KIND) as (header, arrays):
        return _run(simulations.unpack(header, arrays, folder, trust), header, arrays)


def _run(simulation: Simulation, header: dict[str, Any], arrays: Arrays) -> Run:
    condition, cell = header["condition"], header["cell"]
    settings = _same_sizes(simulation.settings_for(condition, cell), header["settings"])
    networks = [Network(settings.sizes) for _ in range(2)]
    codes = archive.unpack_networks(header, arrays, networks)
    generator = np.random.default_rng()
    generator.bit_generator.state = header["generator"]
    tests = zip(header["records"], arrays["records"], strict=True)
    state = State(
        settings,
        Materials(simulation.schedule(condition), settings, codes, simulation.labels),
        networks,
        generator,
        progress=[Progress(**each) for each in header["progress"]],
        records=[Record(phase, epoch, raw) for (phase, epoch), raw in tests],
        untrained=arrays.get("untrained"),
        changes_made=tuple(header["changes_made"]),
        position=header["position"],
        last_update=header["last_update"] and Update(*header["last_update"]),
        begun=dict(header.get("begun", {})),
        spent=Spent(**header.get("spent", {"is_whole": False})),
    )
    for number, (method, name) in enumerate(header.get("memories", [])):
        state.memories.setdefault(method, {})[name] = arrays[f"memories/{number}"]
    if header["lesson"]:
        state.lesson = _lesson(header["lesson"], archive.unnest("lesson", arrays), networks[0])
    return Run(simulation, condition, header["replication"], cell, state=state)


def _same_sizes(initial: Settings, stored: dict[str, Any]) -> Settings:
    settings = initial.updated(stored)
    if settings.sizes != initial.sizes:
        raise ValueError("sizes do not change during a run")
    return settings


def _pack_lesson(lesson: Lesson, network: Network) -> tuple[list[Any], Arrays]:
    arrays = {
        "inputs": lesson.patterns.inputs[:, : network.sizes.input_units],
        "outputs": lesson.patterns.outputs[:, : network.sizes.output_units],
        "context": lesson.patterns.context,
        "rows": lesson.rows,
        "epoch_ends": lesson.epoch_ends,
    }
    if lesson.passes is not None:
        arrays["passes"] = lesson.passes
    if lesson.noisy is not None:
        arrays["noisy"] = lesson.noisy[:, : network.sizes.input_units]
    if lesson.anchor:
        arrays |= {f"anchor/{n}": a for n, a in enumerate(network.unpack_anchor(lesson.anchor))}
    start, stop = lesson.goal
    return [lesson.new_rows, stop, lesson.kind, start, lesson.learner], arrays


def _lesson(header: list[Any], arrays: Arrays, network: Network) -> Lesson:
    new_rows, stop, kind, *rest = header
    start, learner = rest or (0, 1 if new_rows else 2)  # which release 0.1.0 did not store
    count, sizes = len(arrays["context"]), network.sizes
    patterns = network.blank_patterns(count)
    patterns.inputs[:, : sizes.input_units] = arrays["inputs"]
    patterns.outputs[:, : sizes.output_units] = arrays["outputs"]
    patterns.context[:] = arrays["context"]
    rows, ends = arrays["rows"].astype(np.intp), arrays["epoch_ends"].astype(np.intp)
    if not (((rows >= 0) & (rows < count)).all() and 0 <= start <= stop <= count):
        raise ValueError("kernels do not check their indices")
    anchor = None
    if parts := list(archive.unnest("anchor", arrays).values()):
        anchor = network.anchor(Weights(*parts[:2]), Weights(*parts[2:]))
    noisy, passes = None, arrays.get("passes")
    if "noisy" in arrays:
        noisy = patterns.inputs.copy()
        noisy[:, : sizes.input_units] = arrays["noisy"]
    return Lesson(
        patterns, rows, ends, new_rows, (start, stop), kind, learner, anchor, noisy, passes=passes
    )
