"""The settings that hold whatever the method. Help, forms and the manual are made from them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from engine.errors import InputError, unknown
from engine.network.arrays import Sizes
from engine.setting import OURS, Declaration, declare

MAX_WEIGHTS = 20_000_000
_GROUPS = "Network", "Learning", "Refreshing", "Transfer", "Rivals", "Testing"


# fmt: off
class BaseSettings(BaseModel):
    """The settings that hold whatever the method."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    methods: ClassVar[dict[str, Any]]  # each subclass of `Method`, by its name

    network: Literal["rsrn", "srn", "rfn", "feedforward"] = declare(
        "rsrn", "Network", "2004, section 2.6",
        "An RSRN has context units and an output copy of its input. An SRN has only the context, "
        "an RFN only the copy, and a feedforward network neither.", fixed=True)
    item_units: int = declare(
        100, "Network", "2004, section 4.2", "Units that code one item.",
        fixed=True, ge=1, le=5000)
    hidden_units: int = declare(
        50, "Network", "2004, section 4.2", "Hidden units, and as many context units.",
        fixed=True, ge=1, le=2000)
    target_units: int = declare(
        0, "Network", OURS, "Units of a static pattern's target; 0 for as many as item_units.",
        fixed=True, ge=0, le=5000)
    tag_units: int = declare(
        0, "Network", OURS,
        "Units of each cue that carry a code of its material instead, to tell equal cues apart.",
        fixed=True, ge=0, le=5000)
    overlap: float = declare(
        0.0, "Network", OURS,
        "Share of its code that each item of a later material copies from the item in the same "
        "place of the first material.", fixed=True, ge=0, le=1)
    initial_weight: float = declare(
        0.5, "Network", "2004, section 4.2", "Weights start uniform within plus or minus this.",
        fixed=True, ge=0, le=10)

    learning_rate: float = declare(
        0.01, "Learning", "2004, section 4.2", "Size of each weight change.", ge=0, le=10)
    momentum: float = declare(
        0.5, "Learning", "2004, section 4.2", "Share of the previous change that is repeated.",
        ge=0, le=0.999)
    criterion: float = declare(
        0.1, "Learning", "2004, section 4.3",
        "A unit further than this from its target is incorrect. The last phase stops with none.",
        ge=0.0001, le=0.5)
    mastery: float = declare(
        0.01, "Learning", "our inference, calibrated on Table 1",
        "The tolerance to which earlier material is learned. The literal reading is 0.1.",
        ge=0.0001, le=0.5)
    max_epochs: int = declare(
        20_000, "Learning", OURS, "A phase gives up after this many epochs.", ge=1, le=10_000_000)

    shuffled: bool = declare(
        False, "Learning", OURS,
        "Mix each epoch's new sequences and those that protect the old, in a random order.")
    denoising: float = declare(
        0.0, "Learning", OURS,
        "The largest share of an input's item units that noise replaces, while its copy's target "
        "stays clean. It gives large inputs attractors.", ge=0, le=1)
    noise_share: float = declare(
        0.5, "Learning", OURS, "Share of the units that are on in noise.", ge=0, le=1)

    tested_network: int = declare(
        1, "Testing", OURS, "The network whose recall is recorded: NET 1 or NET 2.", ge=1, le=2)
    correct_rms: float = declare(
        0.1, "Testing", "2004, section 5.2", "An item is correct at an RMS error below this.",
        fixed=True, ge=0.0001, le=1)
    lesion_units: float = declare(
        0.0, "Testing", OURS, "Share of the hidden units silenced before the final test.",
        acts="end", ge=0, le=1)
    lesion_weights: float = declare(
        0.0, "Testing", OURS, "Share of the weights set to zero before the final test.",
        acts="end", ge=0, le=1)
    savings: bool = declare(
        False, "Testing", OURS,
        "After the final test, count the epochs that a copy needs to relearn each material.",
        acts="end")
    record_every: int = declare(
        1, "Testing", OURS, "Epochs between recorded tests; 0 for only the end of each phase.",
        ge=0, le=10_000_000)
    record_points: int = declare(
        64, "Testing", OURS,
        "After this many tests in a phase, their spacing doubles each time the epochs do.",
        ge=1, le=10_000)
    # fmt: on

    def __init__(self, **values: Any) -> None:
        fields = type(self).model_fields
        for name in values.keys() - fields.keys():
            raise unknown("setting", name, fields)
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _explained(error) from None

    if TYPE_CHECKING:

        def __getattr__(self, setting_of_a_method: str) -> Any: ...

    @model_validator(mode="after")
    def _check_together(self) -> Self:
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
        return self

    @property
    def method(self) -> Any:
        """The subclass of `Method` that `refresh` names."""
        return self.methods[self.refresh]

    @property
    def sizes(self) -> Sizes:
        context = self.hidden_units if self.network in ("rsrn", "srn") else 0
        copy = self.item_units + context if self.network in ("rsrn", "rfn") else 0
        target = self.target_units or self.item_units
        return Sizes(self.item_units, context, self.hidden_units, copy, target)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some changed. Values may be text, as typed on a command line."""
        return type(self)(**{**self.__dict__, **changes})

    @classmethod
    def declarations(cls) -> list[Declaration]:
        """Every setting, group by group."""
        return list(_declarations(cls))

    @classmethod
    def fixed(cls) -> set[str]:
        """The settings that cannot change during a run."""
        fields = cls.model_fields.items()
        return {name for name, field in fields if cast(dict, field.json_schema_extra)["fixed"]}

    @classmethod
    def typed(cls, name: str, value: Any) -> Any:
        """One setting's value in its own type, whatever the other settings are."""
        if name not in cls.model_fields:
            raise unknown("setting", name, cls.model_fields)
        try:
            return _adapter(cls, name).validate_python(value)
        except ValidationError as error:
            raise _explained(error, name) from None

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        fields = type(self).model_fields
        return {name: value for name, value in self if value != fields[name].default}

    def __repr_args__(self) -> Any:
        return self.changed().items()


@lru_cache
def _adapter(settings: type[BaseSettings], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(settings.model_fields[name].rebuild_annotation())


def _explained(error: ValidationError, name: str = "") -> InputError:
    problem = error.errors()[0]
    if not (name or problem["loc"]):
        return problem["ctx"]["error"]
    name, wanted = name or str(problem["loc"][0]), problem["msg"].removeprefix("Input ")
    hint = " A method of your own needs `plugins`." * (name == "refresh")
    return InputError(f"{name} {wanted}, not {problem['input']!r}.{hint}")


@lru_cache
def _declarations(settings: type[BaseSettings]) -> list[Declaration]:
    schema = settings.model_json_schema()["properties"]
    own = "name", "choices", "methods"
    found = [
        Declaration(
            name=name,
            choices=get_args(field.annotation),
            methods=tuple(key for key, each in settings.methods.items() if name in each.declared()),
            **{key: schema[name].get(key) for key in Declaration._fields if key not in own},
        )
        for name, field in settings.model_fields.items()
    ]
    groups = list(dict.fromkeys([*_GROUPS, *(each.group for each in found)]))
    return sorted(found, key=lambda each: groups.index(each.group))
