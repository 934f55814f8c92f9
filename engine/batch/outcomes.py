"""What is kept of a finished run."""

import io
from dataclasses import dataclass
from typing import Any

from engine.files.archive import save_networks
from engine.measures.course import summarise
from engine.measures.definitions import OF_THE_COURSE
from engine.measures.scores import Curves
from engine.methods.pseudopatterns import Pseudopatterns
from engine.simulation.schedule import Phase
from engine.training.run import Run
from engine.training.state import Progress, State, Stream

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
        simulation, recall, curves = run.simulation, run.recall(), run.curves()
        untrained = None if run.state.untrained is None else run.scores(run.state.untrained)
        courses = summarise(curves, untrained, run.schedule, simulation.accuracy)
        of_the_run = {
            "average_accuracy": next((each["average_accuracy"] for each in courses.values()), None),
            **run.cost._asdict(),
        }
        rows, transfer_kept = [], _share_kept(run.progress)
        for name, span in run.materials.rows.items():
            if run.schedule.is_part_of_another(name):
                continue
            taught = [run.progress[phase - 1] for phase in run.schedule.taught.get(name, ())]
            epochs = sum(each.epochs for each in taught)
            interleaved = sum(each.interleaved for each in taught)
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
                **{key: courses.get(name, {}).get(key) for key in OF_THE_COURSE},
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
        """A row of a table, with these columns between those that say which run it is of."""
        identity = {"condition": self.condition, "replication": self.replication}
        return {**identity, **columns, "synthetic": True, **self.cell}

    def __repr__(self) -> str:
        swept = "".join(f", {name}={value}" for name, value in self.cell.items())
        return f"<Outcome of {self.condition}{swept}, replication {self.replication} (synthetic)>"


def _pictures(run: Run) -> list[list[int]] | None:
    if not (
        run.simulation.picture and run.replication == 1 and run.settings.method is Pseudopatterns
    ):
        return None
    items = run.pseudopatterns(_PICTURES).inputs[:, : run.settings.item_units]
    return (255 * items).round().astype(int).tolist()


def _share_kept(progress: list[Progress]) -> float | None:
    probes = sum(each.probes for each in progress)
    return sum(each.transferred for each in progress) / probes if probes else None


def _savings(run: Run, material: str) -> dict[str, Any]:
    """Ebbinghaus's measure: the share of the first learning's epochs that relearning spares.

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
    """A copy of the tested network relearns what the phase taught, with no refreshing."""
    again = {
        "materials": run.simulation.conditions[run.condition].get("materials", {}),
        "phases": [Phase(learn=phase.learn, until=phase.until)],
    }
    simulation = run.simulation.rebuilt(
        conditions={"relearning": again}, sweep={}, changes=(), start_from=None, given_learned=None
    )
    tested = run.networks[run.settings.tested_network - 1]
    state = State(
        run.settings.updated({"record_every": 0}),
        run.materials,
        [tested.copy(), tested.copy()],
        Stream.TRAINING.of(simulation.seed, run.replication),
    )
    return Run(simulation, replication=run.replication, state=state).finish().progress[0]
