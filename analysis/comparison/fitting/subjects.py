"""What is fitted: the contenders that sit a design, or the conditions of a simulation."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.comparison.fitting.space import Range, Space, Sweep, space_of, values_at
from analysis.comparison.model import MAX_EPOCHS, Model, epochs_for
from analysis.comparison.targets import Point, points_due
from analysis.comparison.twins import CONTENDERS, Room, Seat, Values, values_for
from engine import Run, Simulation
from engine.errors import DivergenceError, InputError, unknown
from human_exp.protocol import Protocol

MAPPINGS, PSEUDOPATTERNS = Range(1, 30), Range(2, 40, is_whole=True)


class Subject:
    """Each contender has its own part of one space. The model's settings are held still."""

    model: Model
    points: Sequence[Point]
    spaces: dict[str, Space]  # by the contender's label
    has_monotonic_rival = False

    def recall(self, values: Mapping[str, Values], network: int) -> dict[str, np.ndarray]:
        """One network's at the points, for each contender with its values that does not fail."""
        raise NotImplementedError

    def _space(self, usual: Space, given: Space) -> Space:
        mapping = self.model.mapping
        widened = Range(min(MAPPINGS.low, mapping), max(MAPPINGS.high, mapping))
        space = {"mapping": widened} | usual | given
        return {name: each for name, each in space.items() if name not in self.model.settings}

    def _corners(self) -> list[dict[str, Values]]:
        """The least and the greatest values, which are checked before any network is run."""
        return [
            {name: values_at(space, [end] * len(space)) for name, space in self.spaces.items()}
            for end in (0, 1)
        ]


class DesignSubject(Subject):
    """A network is asked all its sequences at every moment, unnoticed, beside its real tests.

    So one network gives a whole curve, also where people are tested once or on one sequence.
    """

    def __init__(
        self,
        protocol: Protocol,
        points: Sequence[Point],
        model: Model,
        sweep: Sweep,
        condition: str | None = None,
    ) -> None:
        self.model, self.points = model, points
        self._rooms = {
            name: Room(protocol, name or condition or protocol.conditions[0])
            for name in dict.fromkeys(point.condition for point in points)
        }
        self.has_monotonic_rival = len(self._rooms) == 1
        for point in points:
            due = points_due(protocol, self._rooms[point.condition].condition)
            if point._replace(condition="") not in due:
                moments = ", ".join(
                    str(each.moment) for each in due if each.material == point.material
                )
                when = f"phase {point.phase}" if point.moment is None else f"moment {point.moment}"
                raise InputError(
                    f"The design does not test {point.material} at {when}. Its moments are: "
                    f"{moments or 'none'}. Change test_moments in a design of your own."
                )
        usual = {"onset": Range(0, max(max(point.time for point in points), 1))}
        space = self._space(
            usual | ({} if sweep else {"pseudopatterns": PSEUDOPATTERNS}), space_of(sweep)
        )
        self._keys = {each.label: key for key, each in CONTENDERS.items()}
        self.spaces = {
            each.label: {k: v for k, v in space.items() if k not in (*each.unused, *each.fixed)}
            for each in CONTENDERS.values()
        }
        for corner in self._corners():
            for room in self._rooms.values():
                room.kinds(self._completed(corner))

    def recall(self, values: Mapping[str, Values], network: int) -> dict[str, np.ndarray]:
        materials, sat = list(dict.fromkeys(point.material for point in self.points)), {}
        for name, room in self._rooms.items():
            cells = [
                cell
                for cell in room.protocol.cells_of(room.condition)
                if cell.tested_at in (None, room.arm.moments[-1])
            ]
            seat = Seat("network", cells[network % len(cells)], network, network)
            try:
                probed = [each for each in materials if each in room.arm.materials]
                sat[name] = room.sit(room.kinds(self._completed(values)), seat, probed)
            except DivergenceError:
                return {}
        return {
            label: np.array(
                [sat[p.condition][label].shares[p.material, p.time] for p in self.points]
            )
            for label in values
            if all(label in each for each in sat.values())
        }

    def _completed(self, values: Mapping[str, Values]) -> dict[str, Values]:
        return {
            label: values_for(self._keys[label], self.model.values | dict(own))
            for label, own in values.items()
        }


class SimulationSubject(Subject):
    """Its conditions contend, unless the points name them: then they are fitted together.

    Moments count presentations in the last phase, which goes on for as long as they need.
    """

    def __init__(
        self,
        simulation: Simulation,
        points: Sequence[Point],
        model: Model,
        sweep: Sweep,
        measure: str,
    ) -> None:
        self.model, self.points, self._measure = model, points, measure
        shares = [name for name, each in simulation.measures.items() if each.is_share]
        if measure not in shares:
            raise unknown("measure from 0 to 1 called", measure, shares)
        if "onset" in (*sweep, *model.settings):
            raise InputError("onset belongs to networks that sit a design. Fit a design instead.")
        space = self._space({}, space_of(sweep, simulation.plugins.defaults))
        self._moments = sorted({point.moment for point in points if point.moment is not None})
        if not self._moments:
            space.pop("mapping", None)
        longest = space["mapping"].high if "mapping" in space else model.mapping
        if longest * max(self._moments, default=0) > MAX_EPOCHS:
            raise InputError(
                f"The last moment could take over {MAX_EPOCHS:,} epochs, the limit. Lower the "
                "mapping."
            )
        searched = {k: [each.at(0), each.at(1)] for k, each in space.items() if k != "mapping"}
        checked = simulation.with_settings_and_sweep(model.of_the_engine, searched)
        if others := checked.sweep.keys() - searched.keys():
            raise InputError(
                f"{simulation.name} sweeps {min(others)}. Hold it with --set, or search it with "
                "--sweep."
            )
        self._simulation = checked.replace_unchecked(sweep={}, seed=model.seed)
        if any(point.condition for point in points):
            self.spaces = {simulation.name: space}
        else:
            self.spaces = {
                name: {k: v for k, v in space.items() if k not in simulation.own_settings(name)}
                for name in simulation.conditions
            }
        for label in self.spaces:
            for point in points:
                self._check(point, point.condition or label)

    def recall(self, values: Mapping[str, Values], network: int) -> dict[str, np.ndarray]:
        recalled = {}
        for label, own in values.items():
            with suppress(DivergenceError):
                shares: dict[Point, float] = {}
                for name in dict.fromkeys(point.condition for point in self.points):
                    points = [point for point in self.points if point.condition == name]
                    shares |= self._run(name or label, dict(own), network, points)
                recalled[label] = np.array([shares[point] for point in self.points])
        return recalled

    def _check(self, point: Point, condition: str) -> None:
        schedule = self._simulation.schedule(condition)
        if point.material not in schedule.materials:
            raise unknown(
                f"material, in condition {condition},", point.material, schedule.materials
            )
        if (point.phase or 0) > len(schedule.phases):
            raise InputError(f"Condition {condition} has no phase {point.phase}.")

    def _run(
        self, condition: str, cell: dict[str, Any], network: int, points: list[Point]
    ) -> dict[Point, float]:
        epochs = epochs_for(self._moments, cell.pop("mapping", self.model.mapping))
        own = self._simulation.own_settings(condition)
        cell = {k: v for k, v in cell.items() if k not in own} | {"record_every": 0}
        run, shares = Run(self._simulation, condition, network, cell), {}
        *earlier, last = run.schedule.phases
        if epochs:
            lasting = last.model_copy(update={"epochs": epochs[-1] + 1})
            run.schedule = replace(run.schedule, phases=(*earlier, lasting))

        def test(due: list[Point]) -> None:
            for point in due:
                rows = run.materials.rows[run.schedule.tested_as(point.material)]
                shares[point] = float(run.recall().scores.over(rows, self._measure))

        for phase in range(1, len(earlier) + 2):
            for moment, epoch in (
                zip(self._moments, epochs, strict=True) if phase > len(earlier) else ()
            ):
                while run.stage == "transfer" or run.progress[-1].epochs < epoch:
                    run.finish_stage(epochs=max(epoch - run.progress[-1].epochs, 1))
                test([point for point in points if point.moment == moment])
            while run.phase == phase:
                run.finish_stage()
            test([point for point in points if point.phase == phase])
        return shares
