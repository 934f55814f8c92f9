"""`rsrn fit`: any simulation or design against a small table of means."""

from collections.abc import Set
from contextlib import suppress
from pathlib import Path
from typing import Unpack

import engine
from analysis.comparison.fitting.means_table import read_means
from analysis.comparison.fitting.report import Fit, fit_subject
from analysis.comparison.fitting.space import Sweep
from analysis.comparison.fitting.subjects import DesignSubject, SimulationSubject, Subject
from analysis.comparison.model import Model, Runner
from analysis.comparison.targets import Target
from engine import Simulation
from engine.errors import InputError
from engine.files.options import ReadOptions
from engine.files.text import read_text
from engine.files.toml import parse_toml
from human_exp.protocol import Protocol
from human_exp.protocol.reading import DESIGNS, load_design
from human_exp.protocol.script import PROTOCOL
from human_exp.study import Study


def design_or_simulation(name: str, trust: bool = False) -> Simulation | Protocol:
    """A TOML file is a design if it has any setting that only designs have."""
    path = Path(name)
    if name in DESIGNS:
        return load_design(name)
    if (path / PROTOCOL).is_file():
        return Study(path).protocol
    if path.suffix.lower() == ".toml" and path.is_file():
        keys: Set[str] = set()
        with suppress(InputError):  # reading it as a simulation names the mistake
            keys = parse_toml(read_text(path)).keys()
        if keys & (Protocol.model_fields.keys() - Simulation.model_fields.keys()):
            return load_design(path)
    return engine.load(name, trust)


def open_means(
    what: Simulation | Protocol, path: str | Path, **options: Unpack[ReadOptions]
) -> Target:
    """Read a table of means whose materials and conditions are those of `what`."""
    arm = what.arm if isinstance(what, Protocol) else what.schedule
    materials = {name for condition in what.conditions for name in arm(condition).materials}
    return read_means(Path(path), sorted(materials), what.conditions, **options)


def fit(
    what: Simulation | Protocol,
    means: str | Path | Target,
    model: Model | None = None,
    runner: Runner | None = None,
    sweep: Sweep | None = None,
    measure: str | None = None,
    **options: Unpack[ReadOptions],
) -> Fit:
    """Find the values at which the networks come nearest to a table of means.

    Parameters
    ----------
    what : Simulation or Protocol
        A simulation's conditions contend with each other. A design is sat by the usual contenders.
    means : str or Path
        A table with the columns `material`, `moment`, `mean` and optionally `se`.
    model : Model, optional
        Its settings are held still.
    runner : Runner, optional
    sweep : mapping, optional
        Further settings to search, each with its least and greatest value.
    measure : str, optional
        What the means are in a simulation. By default its `accuracy`.
    **options
        How to read the table: `columns`, `sheet`, `encoding`, `units` and the other `ReadOptions`.
    """
    model, sweep = model or Model(), sweep or {}
    target = means if isinstance(means, Target) else open_means(what, means, **options)
    subject: Subject
    if isinstance(what, Protocol):
        if measure:
            raise InputError("In a design the networks are scored as people are. Remove --measure.")
        if len(what.conditions) > 1 and not target.points[0].condition:
            raise InputError(
                f"The design has several conditions, so {target.name} needs a condition column."
            )
        subject = DesignSubject(what, target.points, model, sweep)
    else:
        subject = SimulationSubject(what, target.points, model, sweep, measure or what.accuracy)
    return fit_subject(subject, target, runner or Runner())
