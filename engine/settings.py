"""Every setting, declared once. Help, forms and the reference page are made from this."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from engine.errors import InputError, unknown

MAX_WEIGHTS = 20_000_000
OURS = "our choice"
WITHOUT_NET_2 = "none", "rehearsal"  # the values of `refresh` that leave it idle


def _setting(
    default: Any, group: str, source: str, description: str, *, fixed: bool = False, **bounds: Any
) -> Any:
    extra: dict[str, Any] = {"group": group, "source": source, "fixed": fixed}
    return Field(default, description=description, json_schema_extra=extra, **bounds)


# fmt: off
class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    network: Literal["rsrn", "srn", "rfn", "feedforward"] = _setting(
        "rsrn", "Network", "2004, section 2.6",
        "An RSRN has context units and an output copy of its input. An SRN has only the context, "
        "an RFN only the copy, and a feedforward network neither.", fixed=True)
    item_units: int = _setting(
        100, "Network", "2004, section 4.2", "Units that code one item.",
        fixed=True, ge=1, le=5000)
    hidden_units: int = _setting(
        50, "Network", "2004, section 4.2", "Hidden units, and as many context units.",
        fixed=True, ge=1, le=2000)
    target_units: int = _setting(
        0, "Network", OURS, "Units of a static pattern's target; 0 for as many as item_units.",
        fixed=True, ge=0, le=5000)
    tag_units: int = _setting(
        0, "Network", OURS,
        "Units of each cue that carry a code of its material instead, to tell equal cues apart.",
        fixed=True, ge=0, le=5000)
    initial_weight: float = _setting(
        0.5, "Network", "2004, section 4.2", "Weights start uniform within plus or minus this.",
        fixed=True, ge=0, le=10)

    learning_rate: float = _setting(
        0.01, "Learning", "2004, section 4.2", "Size of each weight change.", ge=0, le=10)
    momentum: float = _setting(
        0.5, "Learning", "2004, section 4.2", "Share of the previous change that is repeated.",
        ge=0, le=0.999)
    criterion: float = _setting(
        0.1, "Learning", "2004, section 4.3",
        "A unit further than this from its target is incorrect. The last phase stops with none.",
        ge=0.0001, le=0.5)
    mastery: float = _setting(
        0.01, "Learning", "our inference, calibrated on Table 1",
        "The tolerance to which earlier material is learned. The literal reading is 0.1.",
        ge=0.0001, le=0.5)
    max_epochs: int = _setting(
        20_000, "Learning", OURS, "A phase gives up after this many epochs.", ge=1, le=10_000_000)

    refresh: Literal[
        "pseudopatterns", "pseudo-sequences", "recollections", "rehearsal", "none"
    ] = _setting(
        "pseudopatterns", "Refreshing", "2004, section 3.2",
        "What NET 1 learns besides the new material. Recollections are our addition: "
        "pseudo-sequences that start from attractors. Rehearsal of the true earlier items is the "
        "upper bound, and none the lower.")
    pseudopatterns: int = _setting(
        10, "Refreshing", "2004, section 4.2",
        "Pseudopatterns that NET 1 learns per epoch. Of recollections it learns all, unless this "
        "is 0.",
        ge=0, le=10_000)
    reverberations: int = _setting(
        5, "Refreshing", "2004, section 4.2",
        "Times that noise is replaced by its copy before it makes a pseudopattern.", ge=0, le=1000)
    raw_share: float = _setting(
        0.0, "Refreshing", OURS, "Share of the pseudopatterns made without reverberation.",
        ge=0, le=1)
    cued_share: float = _setting(
        0.0, "Refreshing", "2001, section 5",
        "Share of NET 2's pseudopatterns that start from a new item instead of noise.", ge=0, le=1)
    interleaving: Literal["between", "insert", "replace"] = _setting(
        "between", "Refreshing", "2004, section 4.8",
        "Pseudopatterns come after each epoch, or in random bursts that are inserted into it or "
        "replace its associations.")
    burst: int = _setting(
        1, "Refreshing", "2004, section 4.8", "Pseudopatterns in a burst (M).", ge=1, le=100)
    pseudopattern_set: Literal["fresh", "fixed", "fixed-to-criterion"] = _setting(
        "fresh", "Refreshing", "2001, section 3",
        "New pseudopatterns every epoch, or one set per phase, or one set that must be learned "
        "too.")
    pseudo_sequence_length: int = _setting(
        10, "Refreshing", "2004, section 4.5",
        "Associations in a pseudo-sequence, and the most in a recollection. Each counts as one "
        "pseudopattern.", ge=1, le=10_000)
    pseudo_sequence_items: Literal["real-valued", "rounded"] = _setting(
        "real-valued", "Refreshing", OURS, "Whether a pseudo-sequence's items are made binary.")

    transfer: Literal["pseudopatterns", "copy", "none"] = _setting(
        "pseudopatterns", "Transfer", "2004, section 3.2",
        "How NET 2 gets what NET 1 knows before each later phase: by learning its pseudopatterns, "
        "as a copy of its weights, or not at all.")
    transfer_pseudopatterns: int = _setting(
        10_000, "Transfer", "2004, section 4.2", "Pseudopatterns that NET 1 generates for NET 2.",
        ge=0, le=100_000_000)
    reject_within: float = _setting(
        0.0, "Transfer", "2001, section 5",
        "Leave out of the transfer every pseudo-input nearer than this (RMS) to a learned input.",
        ge=0, le=1)
    adaptive_share: float = _setting(
        0.0, "Transfer", "our design, after 2001, section 5",
        "Share of the transfer's probes made near those that NET 2 last predicted worst.",
        ge=0, le=1)

    tested_network: int = _setting(
        1, "Testing", OURS, "The network whose recall is recorded: NET 1 or NET 2.", ge=1, le=2)
    correct_rms: float = _setting(
        0.1, "Testing", "2004, section 5.2", "An item is correct at an RMS error below this.",
        fixed=True, ge=0.0001, le=1)
    lesion_units: float = _setting(
        0.0, "Testing", OURS, "Share of the hidden units silenced before the final test.",
        ge=0, le=1)
    lesion_weights: float = _setting(
        0.0, "Testing", OURS, "Share of the weights set to zero before the final test.",
        ge=0, le=1)
    savings: bool = _setting(
        False, "Testing", OURS,
        "After the final test, count the epochs that a copy needs to relearn each material.")
    record_every: int = _setting(
        1, "Testing", OURS, "Epochs between recorded tests; 0 for only the end of each phase.",
        ge=0, le=10_000_000)
    record_points: int = _setting(
        64, "Testing", OURS,
        "After this many tests in a phase, their spacing doubles each time the epochs do.",
        ge=1, le=10_000)
    # fmt: on

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.sizes.weights > MAX_WEIGHTS:
            raise InputError(
                f"The network would have {self.sizes.weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Lower hidden_units or item_units."
            )
        if self.tag_units >= self.item_units:
            raise InputError("tag_units must be less than item_units.")
        if self.refresh == "recollections" and not self.sizes.copy_units:
            raise InputError("Recollections need reverberation: set network=rsrn or network=rfn.")
        if self.refresh == "pseudo-sequences":
            if self.sizes.target_units != self.item_units:
                raise InputError("Pseudo-sequences need targets as large as items.")
            if self.interleaving != "between":
                raise InputError("Pseudo-sequences come between epochs: set interleaving=between.")
        return self

    @property
    def sizes(self) -> "Sizes":
        context = self.hidden_units if self.network in ("rsrn", "srn") else 0
        copy = self.item_units + context if self.network in ("rsrn", "rfn") else 0
        target = self.target_units or self.item_units
        return Sizes(self.item_units, context, self.hidden_units, copy, target)

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with some changed. Values may be text, as typed on a command line."""
        for name in changes:
            if name not in Settings.model_fields:
                raise unknown("setting", name, Settings.model_fields)
        try:
            return Settings(**{**self.__dict__, **changes})
        except ValidationError as error:
            problem = error.errors()[0]
            if not problem["loc"]:
                raise problem["ctx"]["error"] from None
            wanted = problem["msg"].removeprefix("Input ")
            raise InputError(f"{problem['loc'][0]} {wanted}, not {problem['input']!r}.") from None


class Sizes(NamedTuple):
    item_units: int
    context_units: int
    hidden_units: int
    copy_units: int
    target_units: int

    @property
    def input_units(self) -> int:
        return self.item_units + self.context_units

    @property
    def output_units(self) -> int:
        return self.copy_units + self.target_units

    @property
    def weights(self) -> int:
        into_hidden = (self.input_units + 1) * self.hidden_units
        return into_hidden + (self.hidden_units + 1) * self.output_units

    def as_settings(self) -> dict[str, Any]:
        kinds = ("feedforward", "rfn"), ("srn", "rsrn")
        return {
            "network": kinds[self.context_units > 0][self.copy_units > 0],
            "item_units": self.item_units,
            "hidden_units": self.hidden_units,
            "target_units": 0 if self.target_units == self.item_units else self.target_units,
        }


class Declaration(NamedTuple):
    """What a form or a reference page needs to know of a setting."""

    name: str
    default: Any
    description: str
    group: str
    source: str
    fixed: bool  # for the life of a run
    choices: tuple[str, ...]
    minimum: float | None
    maximum: float | None

    @property
    def allowed(self) -> str:
        if self.minimum is None or self.maximum is None:
            return ", ".join(self.choices or ("true", "false"))
        return f"{self.minimum:,} to {self.maximum:,}"


def declarations() -> list[Declaration]:
    schema = Settings.model_json_schema()["properties"]
    own = "name", "choices"
    return [
        Declaration(
            name=name,
            choices=get_args(field.annotation),
            **{key: schema[name].get(key) for key in Declaration._fields if key not in own},
        )
        for name, field in Settings.model_fields.items()
    ]


FIXED = frozenset(declaration.name for declaration in declarations() if declaration.fixed)
