"""What is kept of a finished run."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.measures.definitions import COURSE_COLUMNS
from engine.measures.scores import Curves, Scores
from engine.methods.pseudopatterns import Pseudopatterns
from engine.simulation.data_files import FileStamp
from engine.simulation.schedule import Phase, Schedule
from engine.training.run import Run
from engine.training.saved_networks import save_networks
from engine.training.starting import Stream
from engine.training.trainer import Progress, Trainer

_PICTURES = 48  # pseudopatterns that are kept for a figure
_LEADING = "incorrect_units", "rms", "items_correct"  # the first measures in results.csv


@dataclass(frozen=True, repr=False)
class Outcome:
    """What is kept of one finished run.

    Attributes
    ----------
    condition : str
    replication : int
    cell : dict
        The values of the swept settings.
    rows : list of dict
        Its rows of results.csv, one for each material.
    recalled : dict
        Each material's sequences as they were recalled at the end, as lists of symbols.
    curves : Curves
        The tests that were recorded, item by item.
    networks : bytes or None
        With `keep_networks`, the content of a file for `start_from`.
    """

    condition: str
    replication: int
    cell: dict[str, Any]
    rows: list[dict[str, Any]]
    recalled: dict[str, list[list[str]]]
    curves: Curves
    networks: bytes | None = None
    pictures: list[list[int]] | None = None  # some of NET 2's pseudo-inputs, from 0 to 255
    data_files: Sequence[FileStamp] = ()  # that the user's code had read by the end of the run

    @classmethod
    def of(cls, run: Run, keep_networks: bool = False) -> "Outcome":
        """Test a finished run's recall, and return its `Outcome`.

        With `keep_networks`, the outcome also holds the two networks. If the settings ask for
        savings, a copy of the tested network relearns each material.
        """
        recall, curves = run.recall(), run.curves()
        networks = None
        if keep_networks:
            file = io.BytesIO()
            save_networks(file, run.networks, run.materials.codes)
            networks = file.getvalue()
        return cls(
            run.condition,
            run.replication,
            run.cell,
            list(_result_rows(run, recall.scores, curves)),
            {name: recall.sequences(name) for name in run.materials.rows},
            curves,
            networks,
            _pictures(run),
            run.simulation.plugins.data_files,
        )

    def row(self, **columns: Any) -> dict[str, Any]:
        """Return a row for a table: these columns, and those that identify the run.

        Those are `condition`, `replication`, `synthetic` and the swept settings.
        """
        identity = {"condition": self.condition, "replication": self.replication}
        return {**identity, **columns, "synthetic": True, **self.cell}

    def __repr__(self) -> str:
        swept = "".join(f", {name}={value}" for name, value in self.cell.items())
        return f"<Outcome of {self.condition}{swept}, replication {self.replication} (synthetic)>"


def _result_rows(run: Run, final: Scores, curves: Curves) -> Iterator[dict[str, Any]]:
    """Yield a finished run's rows of results.csv, one for each material.

    A held-out part gets no row: its score is in the row of the material that it belongs to. If the
    settings ask for savings, a copy of the network relearns each material.
    """
    simulation, schedule = run.simulation, run.schedule
    untrained = None if run.untrained is None else run.scores(run.untrained)
    courses = _course_summaries(curves, untrained, schedule, simulation.accuracy)
    any_course = next(iter(courses.values()), {})
    of_the_run = {"average_accuracy": any_course.get("average_accuracy"), **run.cost._asdict()}
    transfer_kept = _share_kept(run.progress)
    for name, span in run.materials.rows.items():
        if schedule.is_part_of_another(name):
            continue
        taught = [run.progress[phase - 1] for phase in schedule.taught.get(name, ())]
        epochs = sum(progress.epochs for progress in taught)
        interleaved = sum(progress.interleaved for progress in taught)
        scores = {key: value.item() for key, value in final.summary(span).items()}
        yield {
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
            "synthetic": True,
            **run.cell,
        }


def _course_summaries(
    curves: Curves, untrained: Scores | None, schedule: Schedule, accuracy: str
) -> dict[str, dict[str, float]]:
    """Return the usual summaries of continual learning, as a dict for each taught material.

    A summary that does not apply is absent. Accuracy is that on the held-out part, if there is one.

    - `test_accuracy`: the final one, if nothing that is tested was learned.
    - `forgetting`: its best accuracy at the end of an earlier phase, less its final one.
    - `forward_transfer`: its accuracy just before it is first taught, less the untrained one.
    - `lowest_accuracy`: the worst of the tests during later phases that do not teach it, unless
      such a phase was not recorded, since a dip could have passed unseen.
    - `average_accuracy`: the mean final accuracy of all these materials.
    """
    ends, last = curves.phase_ends, len(schedule.phases)
    is_unrecorded = (np.diff(ends, prepend=-1) == 1) & (curves.epoch[ends] > 0)
    summaries, finals = {}, []
    for name, taught in schedule.taught.items():
        rows = schedule.rows[tested := schedule.tested_as(name)]
        course, first = curves.scores.over(rows, accuracy), taught[0]
        at_ends = course[ends]
        is_later_untaught = (curves.phase > first) & ~np.isin(curves.phase, taught)
        summary = {}
        if tested != name or name in schedule.grammars:
            summary["test_accuracy"] = float(at_ends[-1])
        if taught[-1] < last:
            summary["forgetting"] = float(at_ends[first - 1 : -1].max() - at_ends[-1])
        if first > 1 and untrained:
            before = untrained.over(rows, accuracy)
            summary["forward_transfer"] = float(at_ends[first - 2] - before)
        if is_later_untaught.any() and not is_unrecorded[is_later_untaught[ends]].any():
            summary["lowest_accuracy"] = float(course[is_later_untaught].min())
        summaries[name] = summary
        finals.append(at_ends[-1])
    for summary in summaries.values():
        summary["average_accuracy"] = float(np.mean(finals))
    return summaries


def _pictures(run: Run) -> list[list[int]] | None:
    """Return 48 of NET 2's pseudo-inputs as grey levels from 0 to 255, for a figure.

    Returns None unless this is the first replication, the items are pictures, and the method is the
    papers' own.
    """
    has_pictures = run.simulation.picture and run.settings.method is Pseudopatterns
    if not has_pictures or run.replication != 1:
        return None
    items = run.pseudopatterns(_PICTURES).inputs[:, : run.settings.item_units]
    return (255 * items).round().astype(int).tolist()


def _share_kept(progress: list[Progress]) -> float | None:
    """Return the share of the pseudopatterns made in transfers that NET 2 went on to learn.

    Returns None if none were made.
    """
    probes = sum(phase.probes for phase in progress)
    return sum(phase.transferred for phase in progress) / probes if probes else None


def _savings(run: Run, material: str) -> dict[str, Any]:
    """Have a copy of the network relearn a material, and return two columns of results.csv.

    `relearning_epochs` is how long that takes. `savings_share` is Ebbinghaus's savings: the share
    of the first learning's epochs that relearning spares. The first learning lasts until the
    material first meets its phase's tolerance, even if that phase goes on.

    Both are None if the setting `savings` is off, or the material was never learned or was known
    from the start. The share alone is None if relearning fell short.
    """
    nothing = {"relearning_epochs": None, "savings_share": None}
    if not run.settings.savings:
        return nothing
    first_epochs = 0
    for number in run.schedule.taught.get(material, ()):
        progress = run.progress[number - 1]
        if progress.needed is None:
            first_epochs += progress.epochs
            continue
        first_epochs += progress.needed
        if not first_epochs:  # it was known from the start
            return nothing
        second = _relearning(run, run.schedule.phases[number - 1])
        share = 1 - second.epochs / first_epochs if second.learned else None
        return {"relearning_epochs": second.epochs, "savings_share": share}
    return nothing


def _relearning(run: Run, phase: Phase) -> Progress:
    """Have a copy of the tested network relearn a phase's materials, with no refreshing.

    Returns how that went, with its `epochs` and whether it `learned`.
    """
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
