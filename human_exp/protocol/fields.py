"""The types of value that several tables of a protocol share."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Discriminator, Field

MAX_TEXT = 800  # characters; more would not fit on the screen


def _lower_case(value: Any) -> Any:
    """Return text in lower case and without outer spaces. Any other value is left as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    """Return a number as text. Any other value is left as it is."""
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    """Return a single text or number as a list of one. Any other value is left as it is."""
    return [value] if isinstance(value, str | int | float) else value


def _shape(value: Any) -> str:
    """Return "[list]", "[table]" or "[single]", by how a value is written.

    That chooses the member of a union, so that a mistake is explained for the form that was meant.
    The brackets keep these names out of the mistake's place.
    """
    if isinstance(value, list | tuple):
        return "[list]"
    return "[table]" if isinstance(value, dict | BaseModel) else "[single]"


AnyCase = BeforeValidator(_lower_case)
OneOrMore = BeforeValidator(_as_list)
ByShape = Discriminator(
    _shape, custom_error_type="shape", custom_error_message="should be written as in the manual"
)
Feedback = Annotated[Literal["correction", "errors", "none"], AnyCase]
Name = Annotated[str, Field(pattern=r"^\w[\w-]{0,39}$")]
Text = Annotated[str, BeforeValidator(_as_text)]  # a number in a cell is text too
Texts = Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]
Wording = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Seconds = Annotated[float, Field(ge=0.01, le=600)]
