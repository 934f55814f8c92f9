"""What is kept of a finished run."""

import io
from dataclasses import dataclass
from typing import Any

from engine.archive import save_networks
from engine.measures import Curves
from engine.run import Progress, Run
from engine.simulation import Phase


@dataclass(frozen=True)
class Outcome:
    condition: str
    replication: int
    cell: dict[str, Any]
    rows: list[dict[str, Any]]  # of results.csv, one per material
    recalled: dict[str, list[list[str]]]  # each material's sequences, as symbols
    curves: Curves
    networks: bytes | None = None  # a file for `start_from`

    @classmethod
    def of(cls, run: Run, keep_networks: bool = False) -> "Outcome":
        recall = run.recall()
        identity = {"condition": run.condition, "replication": run.replication}
        trainings = _trainings(run)
        rows = []
        for name, span in run.materials.rows.items():
            phase, progress = trainings.get(name, (None, None))
            scores = {key: value.item() for key, value in recall.scores.summary(span).items()}
            row = {
                **identity,
                "material": name,
                "epochs": progress and progress.epochs,
                "learned": progress and progress.learned,
                **{key: scores.pop(key) for key in ("incorrect_units", "rms", "items_correct")},
                **scores,
                "interleaved_per_epoch": progress and progress.interleaved / (progress.epochs or 1),
                "transfer_kept": _share_kept(run.progress),
            }
            if _asks_for_savings(run):
                row |= _savings(run, phase, progress)
            rows.append(row | {"synthetic": True} | run.cell)
        networks = None
        if keep_networks:
            save_networks(file := io.BytesIO(), run.networks, run.materials.codes)
            networks = file.getvalue()
        recalled = {name: recall.sequences(name) for name in run.materials.rows}
        return cls(run.condition, run.replication, run.cell, rows, recalled, run.curves(), networks)


def _trainings(run: Run) -> dict[str, tuple[Phase, Progress]]:
    """The first phase in which each material was learned."""
    phases = reversed(list(zip(run.simulation.phases, run.progress, strict=False)))
    return {name: (phase, progress) for phase, progress in phases for name in phase.learn}


def _share_kept(progress: list[Progress]) -> float | None:
    probes = sum(each.probes for each in progress)
    return sum(each.transferred for each in progress) / probes if probes else None


def _asks_for_savings(run: Run) -> bool:
    """True for every run of a simulation or for none, so that all have the same columns."""
    simulation = run.simulation
    places = [*simulation.conditions.values(), *(change.settings for change in simulation.changes)]
    return run.settings.savings or any("savings" in each for each in (simulation.sweep, *places))


def _savings(run: Run, phase: Phase | None, first: Progress | None) -> dict[str, Any]:
    """Ebbinghaus's measure: the share of the first learning's epochs that relearning spares.

    A copy of the tested network relearns what that phase taught, to the same tolerance, with no
    refreshing. Where either learning fell short there is no figure.
    """
    if not (run.settings.savings and phase and first and first.learned and first.epochs):
        return {"relearning_epochs": None, "savings_share": None}
    settings = run.settings.model_dump() | {"refresh": "none", "record_every": 0}
    relearning = run.simulation.replace(
        phases=[Phase(learn=phase.learn, until=phase.until)],
        conditions={"relearning": settings},
        sweep={},
        changes=(),
        start_from=None,
    )
    again = Run(relearning, replication=run.replication)
    again.materials = run.materials
    again.networks[0] = run.networks[run.settings.tested_network - 1].copy()
    second = again.finish().progress[0]
    share = 1 - second.epochs / first.epochs if second.learned else None
    return {"relearning_epochs": second.epochs, "savings_share": share}
