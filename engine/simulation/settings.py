"""The settings of a run: those that hold for every method, and those that methods declare."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from engine.errors import InputError, unknown
from engine.methods import BUILT_IN
from engine.methods.method import Method
from engine.network.arrays import KINDS, Sizes
from engine.setting import OURS, Acts, Setting, Value

MAX_WEIGHTS = 20_000_000
_GROUPS = "Network", "Learning", "Refreshing", "Transfer", "Rivals", "Testing"


def _setting(
    default: Value, group: str, source: str, description: str, acts: Acts = "start", **more: Any
) -> Setting[Value]:
    """Declare a setting that holds for every method. By default it acts from the start of a run."""
    return Setting(default, description, group=group, source=source, acts=acts, **more)


class Settings:
    """The value of every setting of one run. It never changes. `rsrn settings` lists them.

    Parameters
    ----------
    methods : tuple of Method, optional
        Those that `refresh` can name. By default the built-in ones.
    **values
        The settings that differ from their defaults, as in `Settings(hidden_units=20)`.

    Attributes
    ----------
    declarations : dict of Setting
        The record of each setting, group by group.
    methods : dict of Method
        By their names.
    method : Method
        The one that `refresh` names.
    sizes : Sizes
        Those of a network with these settings.

    Examples
    --------
    >>> settings = engine.Settings(hidden_units=20)
    >>> settings.hidden_units, settings.learning_rate
    (20, 0.01)
    >>> settings.updated({"momentum": 0.9})
    Settings(hidden_units=20, momentum=0.9)
    """

    declarations: dict[str, Setting[Any]]
    methods: dict[str, type[Method]]
    method: type[Method]
    sizes: Sizes

    # fmt: off
    network = _setting(
        "rsrn", "Network", "2004, section 2.6",
        "An RSRN has context units and an output copy of its input. An SRN has only the context, "
        "an RFN only the copy, and a feedforward network neither.",
        fixed=True, choices=KINDS, label="Kind of network")
    item_units = _setting(
        100, "Network", "2004, section 4.2", "Units that code one item.",
        fixed=True, minimum=1, maximum=5000, label="Units for an item")
    hidden_units = _setting(
        50, "Network", "2004, section 4.2", "Hidden units, and as many context units.",
        fixed=True, minimum=1, maximum=2000)
    target_units = _setting(
        0, "Network", OURS, "Units of a static pattern's target; 0 for as many as item_units.",
        fixed=True, maximum=5000, label="Units for a target")
    tag_units = _setting(
        0, "Network", OURS,
        "Units of a sequence's first item that say which material it is from, so that sequences "
        "may start alike.",
        fixed=True, maximum=5000, label="Units that tag a cue")
    overlap = _setting(
        0.0, "Network", OURS,
        "Share of its code that each item of a later material copies from the item in the same "
        "place of the first material.", fixed=True, maximum=1, label="Similarity of the materials")
    initial_weight = _setting(
        0.5, "Network", "2004, section 4.2", "Weights start uniform within plus or minus this.",
        fixed=True, maximum=10, label="Size of the first weights")

    learning_rate = _setting(
        0.01, "Learning", "2004, section 4.2", "Size of each weight change.", maximum=10)
    momentum = _setting(
        0.5, "Learning", "2004, section 4.2", "Share of the previous change that is repeated.",
        maximum=0.999)
    criterion = _setting(
        0.1, "Learning", "2004, section 4.3",
        "An output unit further than this from its target is incorrect. By default the last phase "
        "ends when none is.",
        minimum=0.0001, maximum=0.5, label="Error allowed in the last phase")
    mastery = _setting(
        0.01, "Learning", "our inference, calibrated on Table 1",
        "Earlier material is learned until every output unit is this near to its target. The "
        "paper states only 0.1.",
        minimum=0.0001, maximum=0.5, label="Error allowed in earlier phases")
    max_epochs = _setting(
        20_000, "Learning", OURS, "A phase gives up after this many epochs.",
        minimum=1, maximum=10_000_000, label="Epochs before giving up")

    shuffled = _setting(
        False, "Learning", OURS,
        "Mix each epoch's new sequences and those that protect the old, in a random order.",
        label="Shuffle old and new")
    denoising = _setting(
        0.0, "Learning", OURS,
        "Up to this share of an item's units is replaced by noise, and the network learns to "
        "restore them. It gives large inputs attractors.", maximum=1, label="Noise in the inputs")
    noise_share = _setting(
        0.5, "Learning", OURS, "Share of the units that are on in noise.", maximum=1,
        label="Units that are on in noise")

    refresh = _setting(
        "pseudopatterns", "Refreshing", "2004, section 3.2",
        "The method that protects what was learned earlier. Rehearsal of all the true items is "
        "the upper bound, and none the lower.", acts="transfer", label="Method of protection")

    tested_network = _setting(
        1, "Testing", OURS, "The network whose recall is recorded: NET 1 or NET 2.",
        minimum=1, maximum=2, label="Network that is tested")
    correct_rms = _setting(
        0.1, "Testing", "2004, section 5.2", "An item is correct at an RMS error below this.",
        fixed=True, minimum=0.0001, maximum=1, label="Error allowed in a correct item")
    lesion_units = _setting(
        0.0, "Testing", OURS, "Share of the hidden units silenced before the final test.",
        acts="end", maximum=1, label="Units silenced at the end")
    lesion_weights = _setting(
        0.0, "Testing", OURS, "Share of the weights set to zero before the final test.",
        acts="end", maximum=1, label="Weights zeroed at the end")
    savings = _setting(
        False, "Testing", OURS,
        "After the final test, count the epochs that a copy needs to relearn each material.",
        acts="end", label="Measure relearning")
    record_every = _setting(
        1, "Testing", OURS, "Epochs between recorded tests; 0 for only the end of each phase.",
        maximum=10_000_000, label="Epochs between tests")
    record_points = _setting(
        64, "Testing", OURS,
        "After this many tests in a phase, their spacing doubles each time the epochs do.",
        minimum=1, maximum=10_000, label="Tests before they thin out")
    # fmt: on

    def __init__(self, methods: tuple[type[Method], ...] = BUILT_IN, /, **values: Any) -> None:
        """Set the defaults, then the given values. Refuses unknown, invalid or clashing ones."""
        declarations = _declarations(cast(Any, methods))
        state = vars(self)  # since `__setattr__` refuses
        state |= {name: setting.default for name, setting in declarations.items()}
        state |= {
            "declarations": declarations,
            "methods": {method.name: method for method in methods},
        }
        state |= {name: self.typed(name, value) for name, value in values.items()}
        state["method"] = self.methods[self.refresh]
        state["sizes"] = Sizes.of(
            self.network, self.item_units, self.hidden_units, self.target_units
        )
        self._check_together()

    if TYPE_CHECKING:

        def __getattr__(self, setting_of_a_method: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse any change, and point to `updated`."""
        raise InputError(f"Settings never change. Use settings.updated({{{name!r}: …}}).")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash(tuple(self.as_dict().items()))

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.changed().items())
        return f"Settings({values})"

    def as_dict(self) -> dict[str, Any]:
        """Return every setting's value by its name."""
        return {name: vars(self)[name] for name in self.declarations}

    def changed(self) -> dict[str, Any]:
        """Return the values that differ from their defaults, by the settings' names."""
        values = self.as_dict().items()
        return {name: value for name, value in values if value != self.declarations[name].default}

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """Return new settings with these changes. Values may be text, as on a command line."""
        return Settings(tuple(self.methods.values()), **{**self.changed(), **changes})

    def typed(self, name: str, value: Any) -> Any:
        """Convert a value to the type of this setting. Raise `InputError` if it is not allowed."""
        if name not in self.declarations:
            raise unknown("setting", name, self.declarations)
        try:
            return self.declarations[name].parse(value)
        except InputError as error:
            if name == "refresh":
                raise InputError(f"{error} A method of your own needs `plugins`.") from None
            raise

    def methods_with(self, name: str) -> list[str]:
        """Name the methods that declare a setting. There are none if it holds for every method."""
        return [key for key, method in self.methods.items() if name in method.declared()]

    def _check_together(self) -> None:
        """Raise `InputError` if the settings conflict, or make too large a network."""
        if self.sizes.weights > MAX_WEIGHTS:
            raise InputError(
                f"The network would have {self.sizes.weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Lower hidden_units or item_units."
            )
        if self.tag_units >= self.item_units:
            raise InputError("tag_units must be less than item_units.")
        if self.shuffled and self.interleaving != "between":
            raise InputError("Shuffling would undo the bursts: set shuffled=false.")
        self.method.check(self)


@lru_cache
def _declarations(methods: tuple[type[Method], ...]) -> dict[str, Setting[Any]]:
    """Return the `Setting` of each name, for `Settings` and these methods, sorted by group.

    Raises `InputError` if a method's setting takes a name that means something else.
    """
    found = {name: value for name, value in vars(Settings).items() if isinstance(value, Setting)}
    found["refresh"] = Settings.refresh.replace(choices=tuple(method.name for method in methods))
    for method in methods:
        for name, setting in method.declared().items():
            first = found.setdefault(name, setting)  # methods may share a setting
            is_shared = (first.default, first.description) == (setting.default, setting.description)
            if name in dir(Settings) or name in Settings.__annotations__ or not is_shared:
                raise InputError(f"Method {method.name}: {name} is taken. Rename the setting.")
    groups = list(dict.fromkeys([*_GROUPS, *(setting.group for setting in found.values())]))
    return dict(sorted(found.items(), key=lambda item: groups.index(item[1].group)))
