"""Checking the values that a user gave, and saying in one plain line what is wrong with them."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from engine.errors import InputError, unknown

_PLAINER = {
    "a valid tuple": "a [list]",
    "a valid dictionary( or instance of .*)?": "a table",
    r"match pattern '\^\\w.*": "be a name of up to 40 letters, digits, - and _",
}


def explain(error: ValidationError, name: str = "it") -> InputError:
    """Translate pydantic's first complaint into an `InputError` whose `place` says where it is.

    `name` is what to call a value that was validated alone, and so has no key.
    """
    problem = error.errors()[0]
    # Pydantic also lists the members of a union that it tried, such as "tuple[str, ...]".
    place = tuple(key for key in problem["loc"] if "[" not in str(key))
    if cause := problem.get("ctx", {}).get("error"):  # raised by one of our own checks
        return InputError(str(cause), *place, *getattr(cause, "place", ()))
    name = next((key for key in reversed(place) if isinstance(key, str)), name)
    if problem["type"] == "missing":
        return InputError(f"{name} is missing from this table. Add it.", *place)
    wanted = problem["msg"][max(problem["msg"].find("should"), 0) :]
    for technical, plain in _PLAINER.items():
        wanted = re.sub(technical, plain, wanted)
    return InputError(f"{name} {wanted}, not {problem['input']!r:.60}.", *place)


class CheckedTable(BaseModel):
    """A table of a TOML file as an object that never changes. An unknown key is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, fields: Any) -> Any:
        """Raise `InputError` for an unknown key, and suggest the nearest known one."""
        for key in fields if isinstance(fields, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", str(key), cls.model_fields, place=(key,))
        return fields


class SimulationTable(CheckedTable):
    """A table of a simulation file. A mistake is an `InputError` that starts with its table."""

    def __init__(self, /, **fields: Any) -> None:
        """Validate the fields. A mistake raises an `InputError` that names its table and key."""
        try:
            super().__init__(**fields)
        except ValidationError as error:
            mistake = explain(error)
            keys = [key + 1 if isinstance(key, int) else key for key in mistake.place]
            if keys and str(keys[-1]) in re.findall(r"^\w+|(?<=no key ')\w+", str(mistake)):
                keys.pop()  # the message names it
            table = " ".join(map(str, keys))
            raise InputError(f"{table}: {mistake}" if table else str(mistake)) from None

    def __repr_args__(self) -> Any:
        """Show only the fields that differ from their defaults."""
        fields = type(self).model_fields
        return [(name, value) for name, value in self if value != fields[name].default]
