"""All the settings of a run: the base settings, and those that the methods declare."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from pydantic import (
    create_model,
)

from engine.errors import InputError
from engine.methods import BUILT_IN
from engine.methods.method import Method
from engine.setting import Setting, declare
from engine.simulation.base_settings import BaseSettings


@lru_cache
def settings_with(methods: tuple[type[Method], ...]) -> "type[Settings]":
    """The class of settings in which `refresh` can name these methods."""
    declared: dict[str, Setting[Any]] = {}
    for method in methods:
        for name, setting in method.declared().items():
            is_taken = (
                name == "refresh"
                or name in BaseSettings.model_fields
                or hasattr(BaseSettings, name)
            )
            if is_taken or not declared.setdefault(name, setting).is_same_as(setting):
                raise InputError(f"Method {method.name}: {name} is taken. Rename the setting.")
    names: Any = Literal[tuple(method.name for method in methods)]
    refresh = declare(
        "pseudopatterns",
        "Refreshing",
        "2004, section 3.2",
        "The method that protects what was learned earlier. Rehearsal of all the true items is "
        "the upper bound, and none the lower.",
        acts="transfer",
    )
    fields: dict[str, Any] = {name: setting.as_field() for name, setting in declared.items()}
    about = "The settings of one run, each with its default. `rsrn settings` describes them."
    made: Any = create_model(
        "Settings", __base__=BaseSettings, __doc__=about, refresh=(names, refresh), **fields
    )
    made.methods = {method.name: method for method in methods}
    return made


if TYPE_CHECKING:
    Settings = BaseSettings
else:
    Settings = settings_with(BUILT_IN)
