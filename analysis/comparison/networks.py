"""Our networks as contenders, under any method."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Set
from functools import lru_cache
from typing import Any

import numpy as np

import engine
from analysis.comparison.contender import Contender, Range, Values
from analysis.comparison.trials import ParticipantTrials, TrialEvent, as_steps
from engine import Settings
from engine.errors import InputError
from engine.files.tables import number
from engine.simulation import Plugins

AT_A_LOSS = "loss"
DEFAULT_ONSET = 5
# A fit runs thousands of twins. They are the paper's networks, but smaller for someone who meets
# only a few items. There, and for pairs, several epochs are taken as one at so many times the
# learning rate. A longer sequence needs the small steps: with large ones only its end is learned.
FEW_ITEMS, FOR_FEW_ITEMS = 12, {"item_units": 32, "hidden_units": 24}
_EPOCHS_AT_ONCE_FOR_FEW_ITEMS, _EPOCHS_AT_ONCE_FOR_PAIRS = 10, 3
# An experiment decides what is learned, in which order and for how long, and how it is scored.
DECIDED_BY_A_STUDY = {
    *("criterion", "mastery", "max_epochs", "pseudopattern_set", "shuffled", "denoising"),
    *("interleaving", "burst", "overlap", "target_units"),
    *(name for name, setting in Settings().declarations.items() if setting.group == "Testing"),
}
_PSEUDOPATTERNS, _ONSETS = Range(1, 40, is_whole=True), Range(0.5, 20)


class Networks(Contender):
    """Self-refreshing networks, or networks under any other method.

    Parameters
    ----------
    refresh : str or subclass of engine.Method
    name, label : str, optional
        By default the method's name.
    onset : float, "loss" or None
        When the method begins to act in a phase: after so many presentations, or after the first
        wrong answer about an earlier material. With None the number is a free value.
    plugins : list, optional
        Methods of your own that `refresh` can name.
    """

    _twin: "engine.Twin"  # only the copies that `twin` returns have these two
    _steps: "engine.TwinSteps"

    def __init__(
        self,
        refresh: "str | type[engine.Method]" = "pseudopatterns",
        name: str = "",
        label: str = "",
        onset: float | str | None = 0,
        plugins: Any = (),
    ) -> None:
        self.plugins = Plugins.of(plugins if isinstance(refresh, str) else [refresh])
        self.refresh = refresh if isinstance(refresh, str) else refresh.name
        self.name, self.label, self.onset = name or self.refresh, label, onset
        declared = self.plugins.defaults.updated({"refresh": self.refresh}).method.declared()
        free = {}
        if "pseudopatterns" in declared and not declared["pseudopatterns"].needs:
            free["pseudopatterns"] = _PSEUDOPATTERNS
        self.defaults = {name: declared[name].default for name in free}
        if onset is None:
            free["onset"], self.defaults = _ONSETS, {**self.defaults, "onset": DEFAULT_ONSET}
        self.free = free

    @property
    def uses_answers(self) -> bool:
        """Whether the participant's errors matter, which is so if refreshing waits for one."""
        return self.onset == AT_A_LOSS

    def takes(self, name: str) -> bool:
        """Return whether a setting acts under this method. Refuses one that a study decides."""
        settings = self.plugins.defaults
        if name in DECIDED_BY_A_STUDY:
            raise InputError(
                f"A twin cannot use {name}, since the study decides what it learns and how it is "
                "scored. Remove it."
            )
        if name not in settings.declarations or name == "refresh":
            return name in self.free
        return self.refresh in (settings.methods_with(name) or [self.refresh])

    def checked(self, values: Values) -> dict[str, Any]:
        """Return some settings, which may be text, each converted to its type.

        Refuses an invalid value, and a setting that the others leave without effect.
        """
        given, typed = dict(values), {}
        if "onset" in given:
            typed["onset"] = number(str(given.pop("onset")))
            if typed["onset"] is None or typed["onset"] < 0:
                raise InputError(f"onset is a number of presentations, not {values['onset']}.")
        settings = _twin_settings(self.plugins, self.refresh, tuple(given.items()), has_tags=False)
        for name in given.keys() & settings.method.declared().keys():
            for other, needed in settings.method.declared()[name].needs.items():
                if getattr(settings, other) not in needed:
                    raise InputError(
                        f"{name} acts only if {other} is {' or '.join(map(str, needed))}. Change "
                        f"that, or leave {name} out."
                    )
        return typed | {name: getattr(settings, name) for name in given}

    def twin(self, trials: ParticipantTrials, values: Values, seed: int) -> "Networks":
        """Return a copy of this contender with networks of its own, to follow these trials."""
        twin = copy.copy(self)
        twin._twin = self._new_twin(trials, values, seed)
        twin._steps = engine.TwinSteps(trials.items, trials.taught)
        return twin

    def predict(self, material: str, shown: tuple[str, ...]) -> np.ndarray:
        """Have the networks learn what is queued, and return each item's distance as the next."""
        self._steps.ask(material, shown)
        return self._twin.follow(self._steps.take())[0]

    def learn(self, material: str, sequence: tuple[str, ...]) -> None:
        """Queue a presentation, which the networks learn before their next prediction."""
        self._steps.teach(material, sequence)  # it is taken with the next question

    def answered(self, material: str, answer: str | None, is_correct: bool) -> None:
        """If the answer is wrong, queue a note of that, on which refreshing may start."""
        if not is_correct:
            self._steps.note_error(material)

    def meet(self, events: Iterable[TrialEvent], items: int) -> np.ndarray:
        """Have the networks take all the events at once. Returns distances (questions, items)."""
        return self._twin.follow(as_steps(events, self._steps))

    def follow(self, trials: ParticipantTrials, values: Values, seed: int) -> np.ndarray:
        """Have new networks take a participant's trials. Returns distances (answers, items)."""
        return self._new_twin(trials, values, seed).follow(trials.twin_steps)

    def _new_twin(self, trials: ParticipantTrials, values: Values, seed: int) -> "engine.Twin":
        """Make the engine's twin for these trials, from some settings, `pace` and `onset`.

        Unless the values say otherwise, it is smaller for few items, takes several epochs as one
        for few items or for pairs, and has tags if two materials share a cue.
        """
        given = dict(values)
        pace, onset = given.pop("pace"), given.pop("onset", self.onset)
        given |= _smaller_sizes(trials, given.keys())
        if (at_once := _epochs_at_once(trials, given.keys())) > 1:
            pace /= at_once
            given["learning_rate"] = self.plugins.defaults.learning_rate * at_once
        has_tags = _share_a_cue(trials)
        settings = _twin_settings(self.plugins, self.refresh, tuple(given.items()), has_tags)
        onset = None if onset == AT_A_LOSS else onset
        return engine.Twin(settings, trials.items, trials.taught, seed, pace, onset)


@lru_cache(maxsize=64)
def _twin_settings(
    plugins: Plugins, refresh: str, given: tuple[tuple[str, Any], ...], has_tags: bool
) -> Settings:
    """Return a twin's settings under a method: the given ones, and otherwise a twin's defaults.

    By default the transfer is a copy, unless a given setting belongs to a transfer by learning.
    With `has_tags`, half of the item units are by default a tag that names the material.
    """
    settings = plugins.defaults.updated({"refresh": refresh} | dict(given))
    declared, usual = settings.method.declared(), dict[str, Any]()
    is_learned = any("transfer" in declared[name].needs for name, _ in given if name in declared)
    if "transfer" in declared and not is_learned:
        usual["transfer"] = "copy"
    if has_tags:
        usual["tag_units"] = settings.item_units // 2
    return settings.updated(usual | dict(given))


def _smaller_sizes(trials: ParticipantTrials, given: Set[str]) -> dict[str, int]:
    """Return the numbers of units for a twin that meets few items, apart from the `given` settings.

    There are none if it meets more than `FEW_ITEMS`, or if `tag_units` is given.
    """
    if len(trials.items) > FEW_ITEMS or "tag_units" in given:
        return {}
    return {name: size for name, size in FOR_FEW_ITEMS.items() if name not in given}


def _epochs_at_once(trials: ParticipantTrials, given: Set[str]) -> int:
    """Return how many epochs a twin of these trials takes as one, at a higher learning rate.

    That is more than 1 only for few items or for pairs, and only if `learning_rate` is not given.
    """
    if "learning_rate" in given:
        return 1
    if len(trials.items) <= FEW_ITEMS:
        return _EPOCHS_AT_ONCE_FOR_FEW_ITEMS
    return _EPOCHS_AT_ONCE_FOR_PAIRS if trials.has_only_pairs else 1


def _share_a_cue(trials: ParticipantTrials) -> bool:
    """Return whether sequences of two materials start with the same item, and so need tags."""
    materials = defaultdict(set)
    for material, sequences in trials.taught.items():
        for sequence in sequences:
            materials[sequence[0]].add(material)
    return any(len(own) > 1 for own in materials.values())


def departures(people: Iterable[ParticipantTrials], given: Set[str]) -> list[str]:
    """Return sentences on the smaller sizes and higher learning rates of these people's twins.

    `given` names the settings that were held or fitted, which twins take as they are.
    """
    sentences = set()
    for trials in people:
        for name, size in _smaller_sizes(trials, given).items():
            sentences.add(f"For so few items, {name} was {size}.")
        if (at_once := _epochs_at_once(trials, given)) > 1:
            sentences.add(f"Networks took {at_once} epochs as one, at {at_once} times the rate.")
    return sorted(sentences)


def usual_networks() -> list[Networks]:
    """Return the five networks that compete unless others are asked for.

    They refresh from the start, after a delay, after a loss or never, or rehearse truly.
    """
    return [
        Networks(name="start", label="Refreshing from the start"),
        Networks(name="late", label="Refreshing after a delay (ours)", onset=None),
        Networks(name="loss", label="Refreshing after a loss (ours)", onset=AT_A_LOSS),
        Networks("none", "never", "No refreshing"),
        Networks("rehearsal", label="True rehearsal"),
    ]
