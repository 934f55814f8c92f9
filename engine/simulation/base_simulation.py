"""The keys of a simulation, and what follows from them. `Simulation` adds the checks."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, PositiveInt

from engine.errors import unknown
from engine.files.validation import SimulationTable
from engine.materials import grammars
from engine.materials.grammars import UNGRAMMATICAL, Grammar
from engine.materials.sequences import MAX_MATERIALS, Sequence
from engine.materials.vectors import Vectors
from engine.measures import definitions
from engine.measures.definitions import Measure
from engine.measures.optional import OPTIONAL
from engine.simulation.plugins import Plugins
from engine.simulation.schedule import MAX_PHASES, Change, Phase, Schedule, Share
from engine.simulation.settings import Settings

MAX_RUNS = 1_000_000

Figure = Literal[
    "curves",
    "error-map",
    "positions",
    "items-correct",
    "materials",
    "retention",
    "cost",
    "classes",
    "confusion",
    "pseudopatterns",
    "familiarity",
]
_Materials = Annotated[dict[str, tuple[Sequence, ...]], Field(max_length=MAX_MATERIALS)]
_Phases = Annotated[tuple[Phase, ...], Field(max_length=MAX_PHASES)]


class OwnSchedule(SimulationTable):
    """The keys of a condition that are not settings."""

    materials: _Materials = {}
    phases: _Phases = ()


class BaseSimulation(SimulationTable):
    """The fields are the keys of a simulation file."""

    name: str = "simulation"
    title: str = ""
    source: str = ""
    description: str = ""
    seed: int = Field(1, ge=0, lt=2**63)
    replications: int = Field(10, ge=1, le=MAX_RUNS)
    figures: tuple[Figure, ...] = ("curves",)
    measure: str = "incorrect_units"  # plotted
    accuracy: str = "items_correct"  # the measure behind forgetting and the other summaries
    more_measures: tuple[str, ...] = ()  # of those that are made only on request
    given_learned: str | None = None  # means leave out the runs that never learn this material
    show_recall: bool = False  # print what comes back, as symbols
    start_from: str | None = None  # a file of saved networks
    plugins: Annotated[Plugins, PlainValidator(Plugins.of)] = Field(Plugins(), exclude=True)
    settings: dict[str, Any] = {}
    materials: _Materials = {}
    grammars: Annotated[dict[str, Grammar], Field(max_length=100)] = {}
    codes: Annotated[Vectors, PlainValidator(Vectors.of)] = Field(
        default_factory=lambda: Vectors.of({}), exclude=True
    )
    likeness: dict[str, Share] = {}  # of the cues of a material to their prototype
    labels: tuple[str, ...] = ()  # if given, the only symbols that an output can be taken for
    picture: tuple[PositiveInt, PositiveInt] | None = None  # an item's rows and columns
    phases: _Phases = ()
    conditions: dict[str, dict[str, Any]] = Field(
        {"refresh": {}, "none": {"refresh": "none"}}, min_length=1, max_length=100
    )
    sweep: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = {}
    changes: tuple[Change, ...] = ()

    def schedule(self, condition: str) -> Schedule:
        """A condition's materials and phases: its own where it has them, and else the shared."""
        own = self._condition(condition)
        materials = self.materials | own.get("materials", {})
        phases = own.get("phases") or self.phases
        return Schedule(
            materials | self.test_strings, phases, self.start_from is not None, self.grammars
        )

    @property
    def test_strings(self) -> dict[str, tuple[Sequence, ...]]:
        """Each grammar's strings for tests.

        They depend on the seed, and are the same in every replication.
        """
        strings = {}
        for name, grammar in self.grammars.items():
            strings[name], strings[name + UNGRAMMATICAL] = grammars.test_strings(grammar, self.seed)
        return {name: each for name, each in strings.items() if each}

    def own_settings(self, condition: str) -> dict[str, Any]:
        own = self._condition(condition).items()
        return {name: value for name, value in own if name not in OwnSchedule.model_fields}

    def settings_for(self, condition: str, cell: Mapping[str, Any] | None = None) -> Settings:
        """The settings with which a run of the condition starts, in a cell of the sweep."""
        values = {**self.settings, **self.own_settings(condition), **(cell or {})}
        return self.plugins.settings(**values)

    def changes_for(self, condition: str) -> list[Change]:
        return [change for change in self.changes if change.condition in (None, condition)]

    def cells(self) -> list[dict[str, Any]]:
        """Every combination of the swept settings: without a sweep, a single empty one."""
        return [dict(zip(self.sweep, cell, strict=True)) for cell in product(*self.sweep.values())]

    @property
    def first_cell(self) -> dict[str, Any]:
        return {name: values[0] for name, values in self.sweep.items()}

    @property
    def run_count(self) -> int:
        return math.prod(map(len, self.sweep.values())) * len(self.conditions) * self.replications

    @property
    def measures(self) -> dict[str, Measure]:
        """The built-in ones, then those of the plugins."""
        return {each.name: each for each in (*definitions.BUILT_IN, *self.further_measures)}

    @property
    def further_measures(self) -> tuple[Measure, ...]:
        """The measures that the compiled test does not give."""
        return *(OPTIONAL[name] for name in self.more_measures), *self.plugins.measures

    @property
    def asks_for_savings(self) -> bool:
        """Whether any run does. All runs then have the columns for savings."""
        places = self.sweep, *self.conditions.values(), *(each.settings for each in self.changes)
        return bool(self.settings.get("savings")) or any("savings" in each for each in places)

    def as_fields(self) -> dict[str, Any]:
        """Plain data, with the plugins as the paths of their files, and without the codes."""
        fields = self.model_dump(mode="json", exclude_none=True)
        files = [str(path) for path in self.plugins.files] + self.plugins.missing_files
        return fields | {"plugins": files} if files else fields

    def _condition(self, name: str) -> dict[str, Any]:
        if name not in self.conditions:
            raise unknown("condition", name, self.conditions)
        return self.conditions[name]
