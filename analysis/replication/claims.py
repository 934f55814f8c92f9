"""What the papers report, read from `claims.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from engine.settings import Settings
from engine.simulation import Simulation
from engine.simulation_files import built_in_names, load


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


class Plan(_Entry):
    """How a built-in simulation is run for the report."""

    replications: int
    given_learned: str | None = None  # replications that fail to learn this are left out
    more_conditions: dict[str, dict[str, Any]] = {}
    note: str = ""


@cache
def plans_and_claims() -> tuple[dict[str, Plan], list[Claim]]:
    file = tomllib.loads(Path(__file__).with_name("claims.toml").read_text(encoding="utf-8"))
    plans, claims = {}, []
    for name, section in file.items():
        for entry in section.pop("claims"):
            if "minus" in entry:
                entry["minus"] = entry["of"] | entry["minus"]
            claims.append(Claim(simulation=name, **entry))
        if table := section.pop("table", None):
            claims += _table_claims(name, table)
        plans[name] = Plan(**section)
    return plans, claims


def published_values(simulation: Simulation, measure: str) -> list[Claim]:
    """The papers' numbers for the end of a built-in, unless it has become another simulation."""
    if simulation.name not in built_in_names() or not _is_as_published(simulation):
        return []
    return [
        claim
        for claim in plans_and_claims()[1]
        if (claim.simulation, claim.of.measure) == (simulation.name, measure)
        and claim.of.condition in simulation.conditions
        and claim.value is not None
        and not (claim.minus or claim.of.epoch or claim.of.positions)
    ]


def _is_as_published(simulation: Simulation) -> bool:
    original = load(simulation.name)
    ours = {"mastery", "max_epochs", "record_every", "record_points", "savings", *simulation.sweep}
    mine, theirs = (
        Settings().updated(each.settings).model_dump(exclude=ours)
        for each in (simulation, original)
    )
    return mine == theirs and simulation.materials == original.materials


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
