"""The two pathways between the networks, and the settings that cut and restore them."""

from typing import Any

from engine.run import Run
from engine.settings import WITHOUT_NET_2, Settings


class Transfer:
    name, route = "transfer", "NET 1 → NET 2"

    def is_open(self, run: Run) -> bool:
        is_asked_for = not all(phase.learn for phase in run.simulation.phases)
        has_use = run.settings.refresh not in WITHOUT_NET_2 or is_asked_for
        return has_use and run.settings.transfer != "none"

    def toggled(self, run: Run) -> dict[str, Any]:
        if self.is_open(run):
            return {"transfer": "none"}
        # A transfer is made only for the sake of refreshing, so restoring it restores both.
        return _restored(run, transfer=("none",), refresh=WITHOUT_NET_2)


class Refreshing:
    name, route = "refreshing", "NET 2 → NET 1"

    def is_open(self, run: Run) -> bool:
        return run.settings.refresh not in WITHOUT_NET_2 and run.settings.pseudopatterns > 0

    def toggled(self, run: Run) -> dict[str, Any]:
        if self.is_open(run):
            return {"pseudopatterns": 0}
        return _restored(run, pseudopatterns=(0,), refresh=WITHOUT_NET_2)


def _restored(run: Run, **cutting: tuple[Any, ...]) -> dict[str, Any]:
    """For each setting that has a cutting value, the simulation's own or else the default."""
    sources = run.simulation.settings, Settings().model_dump()
    return {
        name: next(each[name] for each in sources if name in each and each[name] not in values)
        for name, values in cutting.items()
        if getattr(run.settings, name) in values
    }


Pathway = Transfer | Refreshing
TRANSFER, REFRESHING = Transfer(), Refreshing()
