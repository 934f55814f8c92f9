"""The two pathways between the networks, and the settings that cut and restore them."""

from typing import Any

from engine import Run, Settings


class Transfer:
    """The pathway by which NET 1 teaches NET 2."""

    name, route = "transfer", "NET 1 → NET 2"

    def is_open(self, run: Run) -> bool:
        """Return whether the run makes transfers.

        It does if its method or a phase calls for one, and the setting `transfer` is not "none".
        """
        is_asked_for = any(phase.is_transfer_alone for phase in run.schedule.phases)
        is_wanted = run.settings.method.makes_transfer or is_asked_for
        return is_wanted and run.settings.transfer != "none"

    def toggled(self, run: Run) -> dict[str, Any]:
        """Return the settings that cut this pathway if it is open, and restore it if not."""
        if self.is_open(run):
            return {"transfer": "none"}
        # A transfer is made only for the sake of refreshing, so restoring it restores both.
        return _restoring(run, "transfer", "refresh")


class Refreshing:
    """The pathway by which NET 2's pseudopatterns reach NET 1."""

    name, route = "refreshing", "NET 2 → NET 1"

    def is_open(self, run: Run) -> bool:
        """Return whether NET 1 is refreshed by NET 2 in this run."""
        return run.settings.method.makes_transfer and run.settings.pseudopatterns > 0

    def toggled(self, run: Run) -> dict[str, Any]:
        """Return the settings that cut this pathway if it is open, and restore it if not."""
        if self.is_open(run):
            return {"pseudopatterns": 0}
        return _restoring(run, "pseudopatterns", "refresh")


def _cuts(settings: Settings, name: str) -> bool:
    """Return whether the named setting has a value that cuts a pathway.

    For `refresh` that is a method without a transfer, and for the others "none" or 0.
    """
    if name == "refresh":
        return not settings.method.makes_transfer
    return getattr(settings, name) in ("none", 0)


def _restoring(run: Run, *names: str) -> dict[str, Any]:
    """Return a new value for each of these settings that cuts a pathway in the run.

    It is the simulation's own value, or the default if that too would cut it.
    """
    shared, values = run.simulation.settings, {}
    for name in names:
        if _cuts(run.settings, name):
            own = run.simulation.plugins.defaults.updated(
                {name: shared[name]} if name in shared else {}
            )
            values[name] = getattr(Settings() if _cuts(own, name) else own, name)
    return values


Pathway = Transfer | Refreshing
TRANSFER, REFRESHING = Transfer(), Refreshing()
