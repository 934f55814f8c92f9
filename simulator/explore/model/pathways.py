"""The two pathways between the networks, and the settings that cut and restore them."""

from collections.abc import Callable
from typing import Any

from engine import Run, Settings


class Transfer:
    name, route = "transfer", "NET 1 → NET 2"

    def is_open(self, run: Run) -> bool:
        is_asked_for = any(phase.is_transfer_alone for phase in run.schedule.phases)
        return (_is_dual(run.settings) or is_asked_for) and run.settings.transfer != "none"

    def toggled(self, run: Run) -> dict[str, Any]:
        if self.is_open(run):
            return {"transfer": "none"}
        # A transfer is made only for the sake of refreshing, so restoring it restores both.
        return _restored(run, transfer=lambda each: each.transfer != "none", refresh=_is_dual)


class Refreshing:
    name, route = "refreshing", "NET 2 → NET 1"

    def is_open(self, run: Run) -> bool:
        return _is_dual(run.settings) and run.settings.pseudopatterns > 0

    def toggled(self, run: Run) -> dict[str, Any]:
        if self.is_open(run):
            return {"pseudopatterns": 0}
        return _restored(run, pseudopatterns=lambda each: each.pseudopatterns > 0, refresh=_is_dual)


def _is_dual(settings: Settings) -> bool:
    return settings.method.makes_transfer


def _restored(run: Run, **works: Callable[[Settings], bool]) -> dict[str, Any]:
    """A value for each setting that cuts the pathway: the simulation's own, or else the default."""
    shared = run.simulation.settings

    def restored(name: str) -> Any:
        is_sound = name in shared and works[name](
            run.simulation.plugins.defaults.updated({name: shared[name]})
        )
        return shared[name] if is_sound else getattr(Settings(), name)

    return {name: restored(name) for name in works if not works[name](run.settings)}


Pathway = Transfer | Refreshing
TRANSFER, REFRESHING = Transfer(), Refreshing()
