"""Who competes, and which of their values are held still or searched."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from analysis.comparison.baselines import Chance, Constant, Counting, Personal
from analysis.comparison.contender import PACE, Contender, Range, Values
from analysis.comparison.networks import AT_A_LOSS, Networks, usual_networks
from analysis.comparison.response import DEFAULT_RULE, RULE
from analysis.comparison.trials import ParticipantTrials
from engine import Method, Settings
from engine.errors import InputError, UntrustedError, unknown
from engine.files.tables import number
from engine.simulation import CodeFile, Plugins

Sweep = Mapping[str, Iterable[Any]]  # a fit searches from the least to the greatest of each
MAX_NETWORKS, MAX_MAPPING, MOST_SEARCHED = 5_000, 1000, 5
DEFAULT_MAPPING, DEFAULT_PACE_SD = 7.5, 0.5  # the paper's 150 epochs over its 20 presentations
_LIMITS = {
    "mapping": (0.001, MAX_MAPPING),
    "pace_sd": (0, 3),
    "temperature": (0.0001, 1000),
    "dont_know": (-1, 10),
    "lapses": (0, 1),
}
_FASTEST_FOR_PAIRS = 100  # people learn a pair at one showing, and pairs are quick to run
BASELINES = Chance(), Constant(), Personal(), Counting()


@dataclass(frozen=True)
class Model:
    """Which models compete, and at which values.

    Parameters
    ----------
    mapping : float
        The epochs that a presentation is worth to the median participant.
    settings : mapping
        Values that are held still, in a fit too: the networks' settings, `onset`, `mapping`,
        `pace_sd`, those of the response rule, and those of your own contenders.
    networks : int
        Twins of each participant. A table of means is judged on four times as many for each mean.
    seed : int
    contenders : sequence, optional
        Names, subclasses or instances of `Contender`, and subclasses of `engine.Method`. By
        default our five kinds of network. The baselines always take part.
    """

    mapping: float = DEFAULT_MAPPING
    settings: Mapping[str, Any] = field(default_factory=dict)
    networks: int = 8
    seed: int = 1
    contenders: Sequence[Any] = ()

    def __post_init__(self) -> None:
        """Take `mapping` from the settings if it is there, and refuse values out of range."""
        mapping = _checked_shared_value("mapping", self.settings.get("mapping", self.mapping))
        object.__setattr__(self, "mapping", mapping)
        if not 2 <= self.networks <= MAX_NETWORKS:
            raise InputError(f"The number of networks must be from 2 to {MAX_NETWORKS:,}.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    def description(self) -> str:
        """Return the seed and the changed settings in words, for a report."""
        changed = ", ".join(f"{name} = {value}" for name, value in self.settings.items())
        return f"seed {self.seed}, {changed or 'default settings'}"

    def models(self) -> list[Contender]:
        """Return the contenders other than the baselines, or the usual networks if none is given.

        Refuses a name that two contenders share, or that a baseline or the participants have.
        """
        given = [self.contenders] if isinstance(self.contenders, str) else self.contenders
        reserved = [baseline.name for baseline in BASELINES]
        models = [as_contender(own) for own in given if own not in reserved]
        names = [*reserved, "participants", *(contender.name for contender in models)]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"The name {name} is taken. Give each contender its own.")
        return models if given else list(usual_networks())


@dataclass(frozen=True)
class Entry:
    """A contender with the values that are held still, and the ranges of those that are fitted."""

    contender: Contender
    held: Values
    free: Mapping[str, Range]

    @property
    def searched(self) -> list[str]:
        """The names of the free values for which twins must be run anew.

        Those of the response rule and of the spread of paces are left out, since they can be
        applied to twins that have already run.
        """
        shared = (*RULE, *PACE) if self.contender.has_pace else RULE
        return [name for name in self.free if name not in shared]

    @property
    def searched_indices(self) -> list[int]:
        """The index of each searched value among the free ones."""
        return [list(self.free).index(name) for name in self.searched]

    def values_at(self, shares: Iterable[float]) -> dict[str, Any]:
        """Return the held and the free values by name, given a share of each free value's range."""
        pairs = zip(self.free.items(), shares, strict=True)
        return {**self.held, **{name: bounds.at(share) for (name, bounds), share in pairs}}


def entries(
    model: Model,
    sweep: Sweep | None,
    people: Sequence[ParticipantTrials],
    baselines: Sequence[Contender] = BASELINES,
) -> list[Entry]:
    """Return each model and then each baseline, with the values that are held and those fitted.

    If `sweep` is None, only a model's response rule is fitted. Baselines are always fitted in full,
    and no setting reaches them. Of the `people`, only the kinds of their trials matter. Refuses a
    setting that no model uses, and `dont_know` where there are only choices.
    """
    has_recall = any(trials.has_recall for trials in people)
    models, ranges = model.models(), ranges_of(sweep or {})
    for name in (*model.settings, *ranges):
        _require_used(name, models)
    if not has_recall and "dont_know" in (*model.settings, *ranges):
        raise InputError("dont_know acts only in recall, and here are only choices. Remove it.")
    if sweep is not None and "mapping" not in ranges:
        low, high, _ = PACE["mapping"]
        if all(trials.has_only_pairs for trials in people):
            high = _FASTEST_FOR_PAIRS
        ranges["mapping"] = Range(min(low, model.mapping), max(high, model.mapping))
    made = [_entry(own, model, ranges, sweep is not None, has_recall) for own in models]
    return made + [_entry(own, Model(), {}, True, has_recall) for own in baselines]


def _entry(
    contender: Contender, model: Model, ranges: Mapping[str, Range], fits: bool, has_recall: bool
) -> Entry:
    """Sort a contender's values into those that are held still and those that are fitted.

    The response rule and those of `ranges` that it uses are fitted. With `fits`, so are its own
    free values and its pace. But whatever the model sets or the contender fixes is held, as is
    `dont_know` without recall. Refuses bounds that a value cannot take.
    """
    usual = default_values(contender, model)
    free = dict(RULE)
    if fits:
        free = {**contender.free, **free}
        if contender.has_pace:
            free |= PACE
    for name, bounds in ranges.items():
        if name in _LIMITS:
            for end in bounds[:2]:
                _checked_shared_value(name, end)
            if name in usual:
                free[name] = bounds
        elif contender.takes(name):
            ends = [contender.checked({name: f"{end:.10g}"})[name] for end in bounds[:2]]
            free[name] = bounds._replace(is_whole=isinstance(ends[0], int))
    fixed = {*model.settings, *contender.rule}
    if not has_recall:
        fixed.add("dont_know")
    free = {name: bounds for name, bounds in free.items() if name not in fixed}
    return Entry(contender, {k: v for k, v in usual.items() if k not in free}, free)


def default_values(contender: Contender, model: Model) -> dict[str, Any]:
    """Return the values that a contender has when nothing is fitted, by name.

    They are its defaults (or the middle of a free value's range), the default response rule and its
    pace, overridden by those of the model's settings that it takes. Refuses an invalid setting.
    """
    values = {name: bounds.at(0.5) for name, bounds in contender.free.items()}
    values |= {**contender.defaults, **DEFAULT_RULE}
    if contender.has_pace:
        values |= {"mapping": model.mapping, "pace_sd": DEFAULT_PACE_SD}
    own = {}
    for name, value in model.settings.items():
        if name in _LIMITS and name in values:
            values[name] = _checked_shared_value(name, value)
        elif name not in _LIMITS and contender.takes(name):
            own[name] = value
    return values | contender.checked(own) | dict(contender.rule)


def lone_contender(settings: Values, own: Sequence[Any] = ()) -> tuple[Contender, dict[str, Any]]:
    """Return the one contender that some settings describe, as for a dry run, and its values.

    The setting `refresh` names a method or a contender, which may be one of the user's `own`. By
    default it is pseudopatterns. Refuses a setting, such as an onset, that would have no effect.
    """
    given = dict(settings)
    name, onset = given.pop("refresh", "pseudopatterns"), given.pop("onset", 0)
    contender = as_contender(name, own)
    if str(onset).strip().lower() == AT_A_LOSS:
        onset = AT_A_LOSS
    elif number(str(onset)) != 0:
        given["onset"], onset = onset, None
    if onset and not isinstance(contender, Networks):
        raise InputError(f"{contender.name} has no onset. Remove it.")
    if isinstance(contender, Networks) and onset != 0:
        if contender.refresh == "none":
            raise InputError("onset would have no effect without refreshing. Remove it.")
        contender = Networks(contender.refresh, onset=onset, plugins=contender.plugins)
    for name in given:
        _require_used(name, [contender])
    return contender, default_values(contender, Model(settings=given))


def as_contender(given: Any, own: Sequence[Any] = ()) -> Contender:
    """Return the contender that a name, a class, an instance or an `engine.Method` stands for.

    A name is that of one of the usual networks, of one of the user's `own`, or of a method. Refuses
    anything else, and a contender with a free value that has a reserved name or no `Range`.
    """
    if isinstance(given, str):
        known: dict[str, Any] = {one.name: one for one in (*usual_networks(), *own)}
        if given in known:
            return as_contender(known[given])
        if given in Settings().methods:
            return Networks(given)
        error = unknown("contender", given, dict.fromkeys([*known, *Settings().methods]))
        raise InputError(f"{error} One of your own needs --plugin (in Python, give its class).")
    if isinstance(given, type) and issubclass(given, Method):
        return Networks(given)
    contender = given() if isinstance(given, type) and issubclass(given, Contender) else given
    if not (isinstance(contender, Contender) and hasattr(contender, "name")):
        raise InputError(f"{given!r} is no subclass of analysis.Contender with a name.")
    for name, bounds in contender.free.items():
        if name in (*_LIMITS, "pace"):
            raise InputError(f"The contender {contender.name}: {name} is taken. Rename that value.")
        if not (isinstance(bounds, Range) and bounds.low < bounds.high):
            raise InputError(f"The contender {contender.name}: {name} needs a Range(low, high).")
    return contender


def contenders_in(files: Sequence[str], trust: bool) -> list[Contender]:
    """Run the user's files, and return a contender for each contender and method in them.

    Raises `UntrustedError` unless they are trusted. Refuses a path that is no Python file, and a
    file that defines neither.
    """
    paths = [Path(file) for file in dict.fromkeys(files)]
    for path in paths:
        if not (path.suffix == ".py" and path.is_file()):
            raise InputError(f"There is no Python file {path}.")
    if paths and not trust:
        raise UntrustedError(paths)
    found: list[Contender] = []
    for file in map(CodeFile.read, paths):
        classes = [
            value
            for value in vars(file.run()).values()
            if inspect.isclass(value) and value.__module__ == file.module_name
            if issubclass(value, Contender | Method) and "name" in vars(value)
        ]
        if not classes:
            raise InputError(
                f"{file.path} defines no analysis.Contender and no engine.Method with a name."
            )
        methods = tuple(value for value in classes if issubclass(value, Method))
        plugins = Plugins(methods, (file,), is_from_files=True)
        for value in classes:
            is_method = issubclass(value, Method)
            found.append(
                Networks(value.name, plugins=plugins) if is_method else as_contender(value)
            )
    return found


def ranges_of(sweep: Sweep) -> dict[str, Range]:
    """Return the range between the least and the greatest value of each swept setting.

    Refuses more than `MOST_SEARCHED` settings, and values that are not a range of numbers.
    """
    if len(sweep) > MOST_SEARCHED:
        raise InputError(f"A fit searches at most {MOST_SEARCHED} settings. Hold some with --set.")
    ranges = {}
    for name, given in sweep.items():
        values = [number(str(value)) for value in given]
        numbers = {value for value in values if value is not None}
        if None in values or len(numbers) < 2:
            raise InputError(
                f"A fit searches between two numbers, as in {name}=LOW,HIGH. For other values of "
                f"{name}, fit once for each with --set."
            )
        ranges[name] = Range(min(numbers), max(numbers))
    return ranges


def _require_used(name: str, contenders: Sequence[Contender]) -> None:
    """Refuse a setting that is unknown or that none of the contenders uses, and `refresh`."""
    if name == "refresh":
        raise InputError("Each contender sets refresh itself. Name a method with --contender.")
    if name in RULE or any(own.has_pace if name in PACE else own.takes(name) for own in contenders):
        return
    known = [*_LIMITS, "onset", *Settings().declarations]
    known += (name for own in contenders for name in (*own.free, *own.defaults))
    if name not in known:
        raise unknown("setting", name, known)
    raise InputError(f"No contender uses {name}. Leave it out, or add one that does.")


def _checked_shared_value(name: str, value: Any) -> float:
    """Return a value of the pace or the response rule as a number. Refuses one out of range."""
    low, high = _LIMITS[name]
    if (typed := number(str(value))) is None or not low <= typed <= high:
        raise InputError(f"The {name} must be from {low:g} to {high:,}, not {value}.")
    return typed
