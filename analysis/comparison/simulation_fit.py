"""A simulation in place of a design: its conditions contend, and its own measure is fitted."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.comparison.baselines import ConstantLevel
from analysis.comparison.contender import Contender, Range, Values
from analysis.comparison.mean_fit import record_of_shares
from analysis.comparison.model import Entry, Model, Sweep, ranges_of
from analysis.comparison.response import DEFAULT_RULE, RULE
from analysis.comparison.runner import digest
from analysis.comparison.targets import Point
from engine import Run, Simulation
from engine.errors import DivergenceError, InputError, unknown

MAX_EPOCHS = 20_000
_MAPPINGS = Range(1, 30)


class SimulatedCondition(Contender):
    """Names a simulation's condition. `SimulationTask` runs it."""

    has_pace, rule = False, DEFAULT_RULE

    def __init__(self, name: str, label: str) -> None:
        self.name, self.label = name, label


class SimulationTask:
    """A simulation, and the points at which its networks are tested.

    Its conditions contend, unless the points name them: then they are fitted together. A phase in
    which there are moments lasts until the last of them. Refuses a measure that is no share,
    contenders and values that only twins in a design have, a sweep of the simulation's own that is
    neither held nor searched, and points that its schedules lack.
    """

    fewest_answers = 8  # taken for a material's items, since its measure may be no count of answers

    def __init__(
        self,
        simulation: Simulation,
        points: Sequence[Point],
        model: Model,
        sweep: Sweep,
        measure: str,
    ) -> None:
        self.points, self._measure, self.measure = points, measure, f"the measure {measure}"
        shares = [name for name, own in simulation.measures.items() if own.is_share]
        if measure not in shares:
            raise unknown("measure from 0 to 1 called", measure, shares)
        if model.contenders:
            raise InputError("In a simulation its conditions contend. Fit a design instead.")
        if strange := {*sweep, *model.settings} & {"onset", "pace_sd", *RULE}:
            raise InputError(f"{min(strange)} belongs to twins in a design. Fit a design instead.")
        self._free = self._ranges(simulation, model, sweep)
        self._held = {} if "mapping" in self._free else {"mapping": model.mapping}
        searched = {k: [own.at(0), own.at(1)] for k, own in self._free.items() if k != "mapping"}
        settings = {name: value for name, value in model.settings.items() if name != "mapping"}
        checked = simulation.with_settings_and_sweep(settings, searched)
        if others := checked.sweep.keys() - searched.keys():
            raise InputError(
                f"{simulation.name} sweeps {min(others)}. Hold it with --set, or search it with "
                "--sweep."
            )
        self._simulation = checked.replace_unchecked(sweep={}, seed=model.seed)
        for point in points:
            for condition in [point.condition] if point.condition else simulation.conditions:
                self._check(point, condition)
        codes = [(symbol, code.tobytes()) for symbol, code in simulation.codes.items()]
        fields = self._simulation.as_fields(), simulation.plugins.digest, codes
        self.key = digest(fields, points, measure)

    def entries(self) -> list[Entry]:
        """Return the models to fit: one for each condition, then a constant level as the baseline.

        If the means name conditions, the whole simulation is fitted as one model instead.
        """
        simulation, held = self._simulation, DEFAULT_RULE | self._held
        if any(point.condition for point in self.points):
            together = SimulatedCondition(simulation.name, f"The simulation {simulation.name}")
            made = [Entry(together, held, self._free)]
        else:
            made = [
                Entry(
                    SimulatedCondition(name, f"The condition “{name}”"),
                    held,
                    {k: v for k, v in self._free.items() if k not in simulation.own_settings(name)},
                )
                for name in simulation.conditions
            ]
        return [*made, Entry(ConstantLevel(), ConstantLevel.rule, ConstantLevel.free)]

    def answers_matter(self, contender: Contender) -> bool:
        """Return False, since a simulation's networks give no answers."""
        return False

    def record(
        self, contender: Contender, values: Values, temperatures: np.ndarray, seed: int
    ) -> np.ndarray:
        """Run a network in each condition that is needed, and return its measure at each point.

        A point without a condition is of the one that the contender names. The result is laid out
        by `record_of_shares`, and is empty if a network diverges.
        """
        found: dict[Point, float] = {}
        try:
            for name in dict.fromkeys(point.condition for point in self.points):
                points = [point for point in self.points if point.condition == name]
                found |= self._run(name or contender.name, values, seed, points)
        except DivergenceError:
            return record_of_shares([])
        return record_of_shares([found[point] for point in self.points])

    def _ranges(self, simulation: Simulation, model: Model, sweep: Sweep) -> dict[str, Range]:
        """Return the range of each swept value, and of the mapping if there are moments.

        A mapping that the model's settings hold is not added. Refuses an unknown setting, a setting
        of scoring, and a mapping without moments or that needs more than `MAX_EPOCHS`.
        """
        ranges, declared = ranges_of(sweep), simulation.plugins.defaults.declarations
        for name in ranges.keys() - {"mapping"}:
            if name not in declared:
                raise unknown("setting", name, [*declared, "mapping"])
            if declared[name].group == "Testing":
                raise InputError(f"A fit never chooses how the model is scored, so not {name}.")
            ranges[name] = ranges[name]._replace(is_whole=type(declared[name].default) is int)
        moments = [point.moment for point in self.points if point.moment is not None]
        if not moments and "mapping" in (*ranges, *model.settings):
            raise InputError(
                "The mapping turns moments into epochs, and these means are all at the ends of "
                "phases. Leave it out, or give the means a column moment."
            )
        if moments and "mapping" not in model.settings:
            ranges = {"mapping": _MAPPINGS} | ranges
        longest = ranges["mapping"].high if "mapping" in ranges else model.mapping
        if longest * max(moments, default=0) > MAX_EPOCHS:
            raise InputError(
                f"The last moment could take over {MAX_EPOCHS:,} epochs, the limit. Lower the "
                "mapping."
            )
        return ranges

    def _check(self, point: Point, condition: str) -> None:
        """Refuse a point whose material or phase the condition's schedule does not have.

        Also refuses a point with a factor, or with neither moment nor phase.
        """
        schedule = self._simulation.schedule(condition)
        if not point.is_timed or point.levels:
            raise InputError("A simulation's means need a moment or a phase, and take no factor.")
        if point.material not in schedule.materials:
            what = f"material, in condition {condition},"
            raise unknown(what, point.material, schedule.materials)
        if (point.phase or 0) > len(schedule.phases):
            raise InputError(f"Condition {condition} has no phase {point.phase}.")

    def _run(
        self, condition: str, values: Values, seed: int, points: list[Point]
    ) -> dict[Point, float]:
        """Run one network of a condition, and return its measure at each of some points.

        A moment is turned into epochs by the mapping, and a phase with moments ends at the last of
        them. A point without a moment is measured at the end of its phase.
        """
        phases = list(self._simulation.schedule(condition).phases)
        due: dict[int, dict[float, list[Point]]] = {}  # by phase, and by epoch within it
        for point in points:
            epoch = math.inf if point.moment is None else _epochs(point.moment, values["mapping"])
            due.setdefault(point.phase or len(phases), {}).setdefault(epoch, []).append(point)
        for phase, tests in due.items():
            if timed := tests.keys() - {math.inf}:
                phases[phase - 1] = phases[phase - 1].model_copy(update={"epochs": max(1, *timed)})
        run = self._new_run(condition, phases, values, seed)
        shares = {}
        for phase in range(1, max(due) + 1):
            for epoch, tested in sorted(due.get(phase, {}).items()):
                while run.phase == phase and (
                    run.stage == "transfer" or run.progress[-1].epochs < epoch
                ):
                    left = min(epoch - run.progress[-1].epochs, MAX_EPOCHS)
                    run.finish_stage(epochs=int(max(left, 1)))
                scores = run.recall().scores
                for point in tested:
                    rows = run.materials.rows[run.schedule.tested_as(point.material)]
                    shares[point] = float(scores.over(rows, self._measure))
            while run.phase == phase:
                run.finish_stage()
        return shares

    def _new_run(self, condition: str, phases: list[Any], values: Values, seed: int) -> Run:
        """Return an untrained run of a condition, with these phases and the searched values.

        A setting that the condition sets itself keeps that value. No learning curve is recorded.
        """
        conditions = dict(self._simulation.conditions)
        conditions[condition] = {**conditions[condition], "phases": tuple(phases)}
        own = self._simulation.own_settings(condition)
        cell = {k: values[k] for k in self._free if k != "mapping" and k in values and k not in own}
        timed = self._simulation.replace_unchecked(conditions=conditions)
        return Run(timed, condition, seed, cell | {"record_every": 0})


def _epochs(moment: int, mapping: float) -> int:
    """Return the whole number of epochs that `moment` presentations are worth at a mapping.

    It is at least 1, unless there are no presentations.
    """
    return max(math.floor(moment * mapping + 0.5), min(moment, 1))
