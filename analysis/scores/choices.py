"""What a user chooses to analyse."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator

from engine.errors import InputError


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
        """Wrap a single value in a tuple."""
        return (value,) if isinstance(value, str | int | float) else value

    @field_validator("where", mode="before")
    @classmethod
    def _values_as_text(cls, where: Any) -> Any:
        """Turn the one or several values of each column of `where` into a list of texts."""
        return {
            column: [*map(str, values if isinstance(values, list | tuple | set) else [values])]
            for column, values in dict(where).items()
        }

    @property
    def has_factors(self) -> bool:
        """Whether any factor is named, between or within participants."""
        return bool(self.between or self.within)

    def updated(self, later: "Choices") -> Self:
        """Return a copy of these choices, in which each field that `later` sets is replaced."""
        return self.model_copy(update=later.model_dump(exclude_defaults=True))


def named_values(option: str, form: str, texts: Iterable[str] | None) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each NAME=VALUE typed for an option. Refuses any other form."""
    for text in texts or ():
        name, _, value = map(str.strip, text.partition("="))
        if not (name and value):
            raise InputError(f"{option} takes {form}, not {text!r}.")
        yield name, value


def rows_chosen(texts: Iterable[str] | None) -> dict[str, list[str]]:
    """Read each COLUMN=A,B or COLUMN!=A,B that was typed, as the `where` of `open_scores`.

    Returns the texts for each column, such as `{"COLUMN": ["A,B"]}`, with "!" before a negated one.
    Refuses any other form.
    """
    rows: dict[str, list[str]] = {}
    for column, values in named_values("--where", "COLUMN=A,B", texts):
        negation = "!" if column.endswith("!") else ""
        rows.setdefault(column.removesuffix("!").strip(), []).append(negation + values)
    return rows
