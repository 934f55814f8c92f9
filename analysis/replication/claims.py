"""What the papers report, read from `claims.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from engine import Settings, Simulation, built_in_names, load


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Quantity(_Entry):
    """Something measured once in each replication. `claims.toml` explains the fields."""

    condition: str
    measure: str
    material: str | tuple[str, ...] | None = None
    cell: dict[str, Any] = {}
    epoch: int | None = None
    positions: tuple[int, ...] = ()

    def names(self, condition: str, material: str) -> bool:
        return (self.condition, self.material) == (condition, material)


class Claim(_Entry):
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
    """The papers' numbers for the end of a built-in, in the conditions that are still theirs."""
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
    """Whether a condition is a built-in's own, under either reading and however it is watched."""
    if simulation.name not in built_in_names():
        return False
    original = _built_in(simulation.name)
    if condition not in original.conditions:
        return False
    mine, theirs = (each.settings_for(condition) for each in (simulation, original))
    free = {"mastery", "max_epochs", "record_every", "record_points", "savings", *simulation.sweep}

    def essence(each: Simulation, settings: Settings) -> list[Any]:
        schedule = each.schedule(condition)
        *earlier, last = schedule.phases
        phases = [*(phase.model_copy(update={"until": "mastery"}) for phase in earlier), last]
        changes = each.changes_for(condition)
        chosen = {name: value for name, value in settings.changed().items() if name not in free}
        return [chosen, schedule.materials, phases, changes, each.codes, each.start_from]

    is_a_reading = mine.mastery in (Settings().mastery, mine.criterion)
    has_time = mine.max_epochs >= theirs.max_epochs
    return is_a_reading and has_time and essence(simulation, mine) == essence(original, theirs)


_built_in = cache(load)


def _table_claims(simulation: str, table: dict[str, Any]) -> list[Claim]:
    """Table 1: epochs on B and incorrect units on A, or "UnL", for each procedure and N."""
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
