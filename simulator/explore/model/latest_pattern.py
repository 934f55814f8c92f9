"""The pattern that last passed through the networks, as the values of their layers."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from engine import Network, Run

LayerName = Literal["input", "hidden", "output", "target"]
Layers = dict[LayerName, np.ndarray]

_GENERATED = "pseudopattern", "recollection"  # kinds that the other network makes


class Unit(NamedTuple):
    """One unit, by its network (1 or 2), its layer and its number."""

    network: int
    layer: LayerName
    number: int  # counted from 0


@dataclass(frozen=True)
class LatestPattern:
    """The activity of both networks' layers at a run's last weight update."""

    run: Run
    kind: str  # as in `Update`; empty before the first update
    learner: int
    layers: dict[int, Layers]  # by network. Only the learner has a target
    item: str  # such as "a3 → a4"
    material: str

    @classmethod
    def of(cls, run: Run) -> "LatestPattern":
        """Return the pattern of a run's last update, or its first item if there has been none."""
        learner, kind, association = run.trainer.last_update or (1, "", 0)
        other, sizes = 3 - learner, run.settings.sizes
        given, hidden, output, target = run.networks[learner - 1].activity
        if not kind:  # show the first item, ready to be learned
            given = sizes.in_neutral_context(run.materials.patterns.items[0])
            _, hidden, output = _response(run.networks[0], given).values()
            target = np.append(given[: sizes.copy_units], _first_target(run))
        layers: dict[int, Layers] = {
            learner: {"input": given, "hidden": hidden, "output": output, "target": target},
            other: _resting(run.networks[other - 1]),
        }
        if kind in _GENERATED and not run.schedule.has_past(run.phase):
            # With no earlier material, all that is interleaved is a line's tag with its cue.
            kind = "tag"
        if kind in _GENERATED:
            layers[other] = _response(run.networks[other - 1], given)
        if association is None:
            return cls(run, kind, learner, layers, "stored" if kind == "rehearsal" else "", "")
        step = run.materials.associations[association]
        item = f"a {step.next_item}" if run.materials.labels else f"{step.item} → {step.next_item}"
        return cls(run, kind, learner, layers, item, step.material)

    def answered_by(self, run: Run) -> "LatestPattern":
        """Return a copy of this pattern, with the learning network's response in `run`.

        The input and the target stay, and the hidden and output activity are new.
        """
        before = self.layers[self.learner]
        now = before | _response(run.networks[self.learner - 1], before["input"])
        return replace(self, run=run, layers=self.layers | {self.learner: now})

    def reverberates(self, network: int) -> bool:
        """Return whether this network made the pattern by reverberation.

        It is False once the run has finished.
        """
        settings = self.run.settings
        # A method without a transfer of its own borrows the paper's, where a phase asks for one.
        is_borrowed = self.learner == 2 and not settings.method.makes_transfer
        can_reverberate = is_borrowed or "reverberations" in settings.method.declared()
        has_cycles = can_reverberate and settings.reverberations > 0
        is_maker = (
            network != self.learner and self.kind == "pseudopattern" and not self.run.finished
        )
        return is_maker and has_cycles and self.run.settings.sizes.copy_units > 0

    def wrong(self, network: int) -> np.ndarray:
        """Return for each output unit whether it is further from its target than the criterion.

        A network that has no target has no wrong units.
        """
        layers = self.layers[network]
        error = layers["output"] - layers.get("target", layers["output"])
        return np.abs(error) > self.run.settings.criterion

    def silenced(self, network: int) -> np.ndarray:
        """Return for each hidden unit whether it has been lesioned."""
        run = self.run
        may_be_lesioned = run.simulation.changes or run.settings.lesion_units
        if not may_be_lesioned:  # which spares a look at the weights
            return np.zeros(run.settings.hidden_units, bool)
        return run.networks[network - 1].state()["hidden_alive"] == 0

    def is_resting(self, network: int) -> bool:
        """Return whether this network neither learns the pattern nor made it."""
        return network != self.learner and self.kind not in _GENERATED

    def role(self, network: int) -> str:
        """Return what this network is doing, in a few words such as "learns a real item"."""
        if self.run.finished:
            return "has finished"
        if self.is_resting(network):
            return "resting"
        if self.kind and self.run.trainer.lesson is None:
            return "ready for the next stage"
        if network != self.learner:
            return f"makes a {self.kind}"
        return {
            "": "ready for its first item",
            "item": "learns a real item",
            "rehearsal": "rehearses an earlier item",
            "tag": "learns a line's tag",
        }.get(self.kind, f"learns a {self.kind}")

    def describe(self, unit: Unit) -> str:
        """Return a unit's tooltip: its name, and its activity with any target."""
        layers = self.layers[unit.network]
        shown: tuple[LayerName, ...] = (unit.layer,)
        if unit.layer in ("output", "target"):
            shown = "output", "target"
        values = [f"{name} {layers[name][unit.number]:.3f}" for name in shown if name in layers]
        return f"{name_of(unit)}\n{', '.join(values)}\nClick to see its weights"


def name_of(unit: Unit) -> str:
    """Return a unit's name, such as "NET 1, hidden unit 13"."""
    layer = "output" if unit.layer == "target" else unit.layer
    return f"NET {unit.network}, {layer} unit {unit.number + 1}"


def _first_target(run: Run) -> np.ndarray:
    """Return the code of the item that follows the run's very first item."""
    return run.materials.codes[run.materials.associations[0].next_item]


def _response(network: Network, given: np.ndarray) -> Layers:
    """Return a network's input, hidden and output activity when it is given this input."""
    _, hidden, outputs = network.respond(given[None])
    return {"input": given, "hidden": hidden[0], "output": outputs[0]}


def _resting(network: Network) -> Layers:
    """Return the input, hidden and output activity that a network was last left with."""
    given, hidden, output, _ = network.activity
    return {"input": given, "hidden": hidden, "output": output}
