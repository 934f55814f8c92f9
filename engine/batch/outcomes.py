"""What is kept of a finished run."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.measures.definitions import COURSE_COLUMNS
from engine.measures.scores import Curves, Scores
from engine.methods.pseudopatterns import Pseudopatterns
from engine.simulation.schedule import Phase, Schedule
from engine.training.run import Run
from engine.training.saved_networks import save_networks
from engine.training.starting import Stream
from engine.training.trainer import Progress, Trainer

_PICTURES = 48
_LEADING = "incorrect_units", "rms", "items_correct"


@dataclass(frozen=True, repr=False)
class Outcome:
    """One finished run: its rows of the table, what it recalled, and its recorded curves."""

    condition: str
    replication: int
    cell: dict[str, Any]
    rows: list[dict[str, Any]]  # of results.csv, one per material
    recalled: dict[str, list[list[str]]]  # each material's sequences, as symbols
    curves: Curves
    networks: bytes | None = None  # a file for `start_from`
    pictures: list[list[int]] | None = None  # some of NET 2's pseudo-inputs, from 0 to 255

    @classmethod
    def of(cls, run: Run, keep_networks: bool = False) -> "Outcome":
        """Test a finished run, and summarise it."""
        simulation, recall, curves = run.simulation, run.recall(), run.curves()
        untrained = None if run.untrained is None else run.scores(run.untrained)
        courses = _course_summaries(curves, untrained, run.schedule, simulation.accuracy)
        of_the_run = {
            "average_accuracy": next((c["average_accuracy"] for c in courses.values()), None),
            **run.cost._asdict(),
        }
        rows, transfer_kept = [], _share_kept(run.progress)
        for name, span in run.materials.rows.items():
            if run.schedule.is_part_of_another(name):
                continue
            taught = [run.progress[phase - 1] for phase in run.schedule.taught.get(name, ())]
            epochs = sum(progress.epochs for progress in taught)
            interleaved = sum(progress.interleaved for progress in taught)
            scores = {key: value.item() for key, value in recall.scores.summary(span).items()}
            row = {
                "condition": run.condition,
                "replication": run.replication,
                "material": name,
                "epochs": epochs if taught else None,
                "learned": taught[-1].learned if taught else None,
                **{key: scores.pop(key) for key in _LEADING},
                **scores,
                "interleaved_per_epoch": interleaved / (epochs or 1) if taught else None,
                "transfer_kept": transfer_kept,
                **(_savings(run, name) if simulation.asks_for_savings else {}),
                **{key: courses.get(name, {}).get(key) for key in COURSE_COLUMNS},
                **of_the_run,
            }
            rows.append(row | {"synthetic": True} | run.cell)
        networks = None
        if keep_networks:
            save_networks(file := io.BytesIO(), run.networks, run.materials.codes)
            networks = file.getvalue()
        recalled = {name: recall.sequences(name) for name in run.materials.rows}
        identity = run.condition, run.replication, run.cell
        return cls(*identity, rows, recalled, curves, networks, _pictures(run))

    def row(self, **columns: Any) -> dict[str, Any]:
        """Return a row of a table, with these columns between those that say which run it is of."""
        identity = {"condition": self.condition, "replication": self.replication}
        return {**identity, **columns, "synthetic": True, **self.cell}

    def __repr__(self) -> str:
        swept = "".join(f", {name}={value}" for name, value in self.cell.items())
        return f"<Outcome of {self.condition}{swept}, replication {self.replication} (synthetic)>"


def _course_summaries(
    curves: Curves, untrained: Scores | None, schedule: Schedule, accuracy: str
) -> dict[str, dict[str, float]]:
    """Give each taught material those of the usual summaries of continual learning that apply.

    Accuracy is that on its held-out part, if it has one.

    - `test_accuracy`: the final one, if nothing that is tested was learned.
    - `forgetting`: its best accuracy at the end of an earlier phase, less its final one.
    - `forward_transfer`: its accuracy just before it is first taught, less the untrained one.
    - `lowest_accuracy`: the worst of the tests during later phases that do not teach it, unless
      such a phase was not recorded, since a dip could have passed unseen.
    - `average_accuracy`: the mean final accuracy of all these materials.
    """
    ends, last = curves.phase_ends, len(schedule.phases)
    is_unwatched = (np.diff(ends, prepend=-1) == 1) & (curves.epoch[ends] > 0)
    summaries, finals = {}, []
    for name, taught in schedule.taught.items():
        rows = schedule.rows[tested := schedule.tested_as(name)]
        course, first = curves.scores.over(rows, accuracy), taught[0]
        at_ends = course[ends]
        left_alone = (curves.phase > first) & ~np.isin(curves.phase, taught)
        summary = {}
        if tested != name or name in schedule.grammars:
            summary["test_accuracy"] = float(at_ends[-1])
        if taught[-1] < last:
            summary["forgetting"] = float(at_ends[first - 1 : -1].max() - at_ends[-1])
        if first > 1 and untrained:
            before = untrained.over(rows, accuracy)
            summary["forward_transfer"] = float(at_ends[first - 2] - before)
        if left_alone.any() and not is_unwatched[left_alone[ends]].any():
            summary["lowest_accuracy"] = float(course[left_alone].min())
        summaries[name] = summary
        finals.append(at_ends[-1])
    for summary in summaries.values():
        summary["average_accuracy"] = float(np.mean(finals))
    return summaries


def _pictures(run: Run) -> list[list[int]] | None:
    if not (
        run.simulation.picture and run.replication == 1 and run.settings.method is Pseudopatterns
    ):
        return None
    items = run.pseudopatterns(_PICTURES).inputs[:, : run.settings.item_units]
    return (255 * items).round().astype(int).tolist()


def _share_kept(progress: list[Progress]) -> float | None:
    probes = sum(phase.probes for phase in progress)
    return sum(phase.transferred for phase in progress) / probes if probes else None


def _savings(run: Run, material: str) -> dict[str, Any]:
    """Work out Ebbinghaus's savings: the share of the first epochs that relearning spares.

    The first learning lasts until the material first meets its phase's tolerance, even if that
    phase goes on. Where either learning fell short there is no figure.
    """
    first = 0
    for number in run.schedule.taught.get(material, ()) if run.settings.savings else ():
        progress = run.progress[number - 1]
        first += progress.epochs if progress.needed is None else progress.needed
        if progress.needed is not None:
            if not first:
                break
            second = _relearning(run, run.schedule.phases[number - 1])
            share = 1 - second.epochs / first if second.learned else None
            return {"relearning_epochs": second.epochs, "savings_share": share}
    return {"relearning_epochs": None, "savings_share": None}


def _relearning(run: Run, phase: Phase) -> Progress:
    """Have a copy of the tested network relearn what the phase taught, with no refreshing."""
    again = {
        "materials": run.simulation.conditions[run.condition].get("materials", {}),
        "phases": [Phase(learn=phase.learn, until=phase.until)],
    }
    simulation = run.simulation.replace_unchecked(
        conditions={"relearning": again}, sweep={}, changes=(), start_from=None, given_learned=None
    )
    tested = run.networks[run.settings.tested_network - 1]
    trainer = Trainer(
        run.settings.updated({"record_every": 0}),
        run.materials,
        [tested.copy(), tested.copy()],
        Stream.TRAINING.generator(simulation.seed, run.replication),
    )
    return Run(simulation, replication=run.replication, trainer=trainer).finish().progress[0]
