"""Where a run stands, which is all that the parts of a step need to know of it."""

from engine.materials.coded import Materials
from engine.network.network import Network
from engine.simulation.schedule import Phase, Schedule
from engine.simulation.settings import Settings
from engine.simulation.simulation import Simulation
from engine.training.state import Progress, State


class Standing:
    """A run without the means to advance it. `Run` adds those."""

    simulation: Simulation
    condition: str
    replication: int
    schedule: Schedule
    state: State

    @property
    def networks(self) -> list[Network]:
        """NET 1 and NET 2."""
        return self.state.networks

    @property
    def settings(self) -> Settings:
        """The settings as they stand, after any changes so far."""
        return self.state.settings

    @property
    def materials(self) -> Materials:
        return self.state.materials

    @property
    def progress(self) -> list[Progress]:
        """An entry for each phase reached, and one more once the run has finished."""
        return self.state.progress

    @property
    def finished(self) -> bool:
        return len(self.progress) > len(self.schedule.phases)

    @property
    def phase(self) -> int:
        """The present phase, counted from 1. It is one past the last when the run has finished."""
        return len(self.progress)

    @property
    def present_phase(self) -> Phase:
        return self.schedule.phases[self.phase - 1]
