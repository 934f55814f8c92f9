"""A form in which a simulation's materials, phases and conditions are built or edited."""

from simulator.explore.editor.dialog import SimulationEditor

__all__ = ["SimulationEditor"]
