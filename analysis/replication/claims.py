"""What the papers report, read from `claims.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from engine import Settings, Simulation, built_in_names, load


class _Entry(BaseModel):
    """A table of `claims.toml`, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Quantity(_Entry):
    """Something measured once in each replication. `claims.toml` explains the fields."""

    condition: str
    measure: str
    material: str | tuple[str, ...] | None = None
    cell: dict[str, Any] = {}
    epoch: int | None = None
    positions: tuple[int, ...] = ()

    def is_of(self, condition: str, material: str) -> bool:
        """Whether it is measured in this condition, on this material alone."""
        return (self.condition, self.material) == (condition, material)


class Claim(_Entry):
    """One published result, and the quantity of ours that it is compared with."""

    simulation: str
    where: str
    text: str
    of: Quantity
    minus: Quantity | None = None
    value: float | None = None  # a published number
    above: float | None = None  # or our bound for a claim made in words
    below: float | None = None
    calibrated: bool = False
    published_epoch: int | None = None  # at which the paper's run ended, with that value


class ReplicationPlan(_Entry):
    """How a built-in simulation is run for the report."""

    replications: int
    more_conditions: dict[str, dict[str, Any]] = {}
    note: str = ""


@cache
def plans_and_claims() -> tuple[dict[str, ReplicationPlan], list[Claim]]:
    """Read `claims.toml` once. Returns each simulation's plan by its name, and all the claims."""
    file = tomllib.loads(Path(__file__).with_name("claims.toml").read_text(encoding="utf-8"))
    plans, claims = {}, []
    for name, section in file.items():
        for entry in section.pop("claims"):
            if "minus" in entry:
                entry["minus"] = entry["of"] | entry["minus"]
            claims.append(Claim(simulation=name, **entry))
        if table := section.pop("table", None):
            claims += _table_claims(name, table)
        plans[name] = ReplicationPlan(**section)
    return plans, claims


def published_values(simulation: Simulation, measure: str) -> list[Claim]:
    """Return the claims that give a number for this measure at the end of a built-in.

    Only conditions that the user has left as they were published have any.
    """
    conditions = [name for name in simulation.conditions if is_as_published(simulation, name)]
    return [
        claim
        for claim in plans_and_claims()[1]
        if (claim.simulation, claim.of.measure) == (simulation.name, measure)
        and claim.of.condition in conditions
        and claim.of.cell.keys() == simulation.sweep.keys()
        and claim.value is not None
        and not (claim.minus or claim.of.epoch or claim.of.positions)
    ]


def is_as_published(simulation: Simulation, condition: str) -> bool:
    """Return whether a condition is still that of the built-in simulation with the same name.

    It may differ in the reading of the stopping rule, in a higher `max_epochs`, in what is
    recorded, and in the settings that are swept.
    """
    if simulation.name not in built_in_names():
        return False
    original = _built_in(simulation.name)
    if condition not in original.conditions:
        return False
    mine, theirs = simulation.settings_for(condition), original.settings_for(condition)
    free = {"mastery", "max_epochs", "record_every", "record_points", "savings", *simulation.sweep}

    def what_is_run(version: Simulation, settings: Settings) -> list[Any]:
        """Return all that decides the condition's results, apart from the `free` settings."""
        schedule = version.schedule(condition)
        *earlier, last = schedule.phases
        phases = [*(phase.model_copy(update={"until": "mastery"}) for phase in earlier), last]
        changes = version.changes_for(condition)
        chosen = {name: value for name, value in settings.changed().items() if name not in free}
        return [chosen, schedule.materials, phases, changes, version.codes, version.start_from]

    is_a_reading = mine.mastery in (Settings().mastery, mine.criterion)
    has_time = mine.max_epochs >= theirs.max_epochs
    return (
        is_a_reading and has_time and what_is_run(simulation, mine) == what_is_run(original, theirs)
    )


_built_in = cache(load)


def _table_claims(simulation: str, table: dict[str, Any]) -> list[Claim]:
    """Make claims of the paper's Table 1, for each procedure and number of pseudopatterns.

    A cell gives two claims, on the epochs on B and the incorrect units on A. One that says "UnL"
    gives a single claim, that B is not always learned.
    """
    claims = []
    for condition, row in table["rows"].items():
        for count, epochs, units in zip(table["columns"], row["epochs"], row["units"], strict=True):
            cells: list[tuple[str, str, str, dict[str, Any]]] = [
                ("epochs on B", "B", "epochs", {"value": epochs}),
                ("incorrect units on A", "A", "incorrect_units", {"value": units}),
            ]
            if epochs == "UnL":
                cells = [("B is not always learned (UnL)", "B", "learned", {"below": 1})]
            for words, material, measure, published in cells:
                cell = {"pseudopatterns": count}
                claims.append(
                    Claim(
                        simulation=simulation,
                        where="Table 1",
                        text=f"{condition}, N = {count}: {words}",
                        of=Quantity(
                            condition=condition, material=material, measure=measure, cell=cell
                        ),
                        calibrated=condition == table["calibrated"] or count == 0,
                        **published,
                    )
                )
    return claims
