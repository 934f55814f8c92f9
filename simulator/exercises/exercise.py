"""An exercise as its text file has it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

import engine
from engine import InputError, Simulation
from engine.errors import unknown
from engine.files.text import read_text
from engine.files.toml import parse_toml
from engine.files.validation import SimulationTable
from engine.history import START, Moment

_Text = Annotated[str, Field(min_length=1, max_length=2000)]
_Tab = Literal[
    "Networks", "Reverberation", "Attractors", "Learning", "Hidden states", "Replications", "Why?"
]


class PeoplesMeans(SimulationTable):
    """People's mean scores, each to be drawn at an epoch of one phase."""

    label: Annotated[str, Field(min_length=1, max_length=40)]
    phase: PositiveInt
    epochs: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1, max_length=200)]
    means: tuple[Annotated[float, Field(ge=0, le=1)], ...]


class ExerciseStep(SimulationTable):
    """Something for the student to do. The tab is kept as a figure when they go on."""

    text: _Text
    tab: _Tab = "Networks"
    panel: Literal["Settings", "Cut or lesion", "Unit"] | None = None
    measure: str | None = None  # for the tabs Learning and Replications
    people: bool = False  # whether the Learning tab has the exercise's `people`


class Exercise(SimulationTable):
    """The keys of an exercise's file."""

    format: Literal[1] = 1
    title: _Text
    simulation: str  # a built-in's name, or a file beside the exercise
    conditions: tuple[str, ...] = ()  # by default, all. The first is watched
    settings: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, tuple[Any, ...]] = Field(default_factory=dict)
    replications: PositiveInt | None = None
    start: tuple[PositiveInt, NonNegativeInt] | None = None  # a phase, and an epoch of it
    people: PeoplesMeans | None = None
    predict: _Text
    predict_tab: _Tab = "Networks"  # on show while the student predicts
    steps: Annotated[tuple[ExerciseStep, ...], Field(min_length=1, max_length=20)]
    explain: _Text
    expected: str = ""  # for the teacher. The window never shows it

    @property
    def moment(self) -> Moment:
        """The moment of the run at which the student takes over."""
        return Moment.epoch(*self.start) if self.start else START

    def set_up(self, folder: Path) -> Simulation:
        """Load and return the exercise's simulation, with its conditions and settings.

        `folder` is where the exercise's file is. Raises `InputError` if a step's measure, the
        starting phase or the people's means do not suit the simulation or the steps.
        """
        is_built_in = self.simulation in engine.built_in_names()
        is_file = not is_built_in and Path(self.simulation).suffix
        simulation = engine.load(folder / self.simulation if is_file else self.simulation)
        if self.conditions:
            simulation = simulation.only(*self.conditions)
        simulation = simulation.with_settings_and_sweep(self.settings, self.sweep)
        for step in self.steps:
            if step.measure and step.measure not in simulation.measures:
                raise unknown("measure", step.measure, simulation.measures)
            if step.measure and step.tab not in ("Learning", "Replications"):
                raise InputError(f"The tab {step.tab} has no choice of measure. Leave it out.")
            if step.people:
                self._check_people(step, simulation)
        phases = max(len(simulation.schedule(name).phases) for name in simulation.conditions)
        if self.start and self.start[0] > phases:
            raise InputError(f"It starts in phase {self.start[0]}, and the last is {phases}.")
        if self.people and self.people.phase > phases:
            raise InputError(
                f"The people are in phase {self.people.phase}, and the last is {phases}."
            )
        if self.people and not any(step.people for step in self.steps):
            raise InputError("No step shows the people. Give one the line: people = true")
        return simulation.replace(replications=self.replications or simulation.replications)

    def _check_people(self, step: ExerciseStep, simulation: Simulation) -> None:
        """Raise an InputError unless people's means can be drawn in this step.

        That needs a [people] table with a mean for each epoch, the tab Learning, and a measure that
        is a proportion.
        """
        if self.people is None:
            raise InputError("A step shows people, so the file needs a [people] table.")
        if len(self.people.epochs) != len(self.people.means):
            raise InputError("The people need as many means as epochs.")
        if (
            step.tab != "Learning"
            or not simulation.measures[step.measure or simulation.measure].is_share
        ):
            raise InputError(
                "People are drawn on the tab Learning, with a measure that is a proportion, such "
                "as items_correct."
            )


def load_exercise(path: Path) -> tuple[Exercise, Simulation]:
    """Return the exercise in a file, and the simulation that it sets up. Refuses an invalid one."""
    text = read_text(path)
    try:
        exercise = Exercise(**parse_toml(text))
        return exercise, exercise.set_up(path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
