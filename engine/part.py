"""What every part of a simulation file has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.errors import InputError, unknown


class SimulationPart(BaseModel):
    """A part of a simulation. It never changes, and a mistake in it is an `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **fields: Any) -> None:
        for name in fields:
            if name not in type(self).model_fields:
                raise unknown("key", name, type(self).model_fields)
        try:
            super().__init__(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error") or f"{problem['msg']}."
            place = " ".join(str(k + 1 if isinstance(k, int) else k) for k in problem["loc"])
            raise InputError(f"{place}: {cause}" if place else str(cause)) from None

    def __repr_args__(self) -> Any:
        fields = type(self).model_fields
        return [(name, value) for name, value in self if value != fields[name].default]
