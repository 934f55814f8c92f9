"""A protocol that has been checked as a whole, and that takes the settings of format 1 too."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationInfo, model_validator

from human_exp.protocol import consistency, first_format, formats
from human_exp.protocol.settings import BaseProtocol


class Protocol(BaseProtocol):
    """What a study's sessions present and how, as in its protocol.toml. It never changes.

    The defaults are the paper's design. The settings of format 1, such as `old_sequences` and
    `control_group`, are taken as changes to it.
    """

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, fields: Any) -> Any:
        """A file's names are checked as it is read, and by then those of format 1 are gone."""
        return first_format.migrated(fields) if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _check_together(self, info: ValidationInfo) -> Self:
        consistency.check(self)
        if info.context != first_format.AS_RELEASED:
            consistency.check_fit_to_run(self)
        return self

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in formats.moved() and name in (former := first_format.moved_values(self)):
                return former[name]
            return super().__getattr__(name)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        """List only what was changed, which is short and still makes the same protocol."""
        return list(self.model_dump(exclude_defaults=True).items())

    def __str__(self) -> str:
        return repr(self)
