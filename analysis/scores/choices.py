"""What a user chooses to analyse."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator


class Choices(BaseModel):
    """The options of `rsrn analyze` that say what to analyse. `open_scores` describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    outcome: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = {}
    contrasts: tuple[str, ...] = ()
    labels: dict[str, str] = {}
    missing: tuple[str, ...] = ()
    chance: float | None = None

    @field_validator("outcome", "between", "within", "contrasts", "missing", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str | int | float) else value

    @field_validator("where", mode="before")
    @classmethod
    def _values_as_text(cls, where: Any) -> Any:
        return {
            column: [*map(str, values if isinstance(values, list | tuple | set) else [values])]
            for column, values in dict(where).items()
        }

    @property
    def has_factors(self) -> bool:
        return bool(self.between or self.within)

    def updated(self, later: "Choices") -> Self:
        return self.model_copy(update=later.model_dump(exclude_defaults=True))
