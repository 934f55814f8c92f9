"""The kinds of trial. Each file here defines one."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from engine.errors import InputError, unknown
from human_exp.trials.kind import TrialKind


@cache
def all_kinds() -> dict[str, type[TrialKind]]:
    """Import every file in this package, and return each kind of trial's class by its name.

    Raises `TypeError` for a class that is unfinished. The result is cached.
    """
    kinds: dict[str, type[TrialKind]] = {}
    for file in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{file.name}")
        for value in vars(module).values():
            is_kind = isinstance(value, type) and issubclass(value, TrialKind)
            if is_kind and value.__module__ == module.__name__:
                kinds[_checked_name(value, kinds)] = value
    return kinds


def _checked_name(kind: type[TrialKind], others: dict[str, type[TrialKind]]) -> str:
    """Return a kind's name, or raise `TypeError` if its class is unfinished.

    It needs a name in lower case that none of the `others` has, the methods `run` and `phrase`, and
    instructions in both languages unless the welcome explains it.
    """
    name, title = kind.model_fields["kind"].default, f"{kind.__module__}.{kind.__name__}"
    if not isinstance(name, str) or name != name.strip().lower():
        raise TypeError(f'{title} needs a name in lower case, as in `kind: str = "cued"`.')
    if other := others.get(name):
        raise TypeError(
            f"{other.__module__}.{other.__name__} and {title} both have the kind {name!r}. "
            "Give the new one its own."
        )
    for method in "run", "phrase":
        if getattr(kind, method) is getattr(TrialKind, method):
            raise TypeError(f"{title} needs a method {method}.")
    for language in "en", "fr":
        if not kind.is_in_welcome and f"how_{name}" not in kind.texts.get(language, {}):
            raise TypeError(f'{title} needs instructions, as texts["{language}"]["how_{name}"].')
    return name


def kind_from(entry: Any) -> TrialKind:
    """Return the kind of trial that a protocol gives by its name, or as a table with options.

    A `TrialKind` is returned as it is. Refuses an unknown kind, and options that it does not take.
    """
    if isinstance(entry, TrialKind):
        return entry
    fields = {"kind": entry} if isinstance(entry, str) else entry
    if not (isinstance(fields, dict) and isinstance(fields.get("kind"), str)):
        raise InputError('a trial is a name, or a table such as { kind = "cued", deadline = 10 }.')
    name = fields["kind"].strip().lower()
    if name not in all_kinds():
        raise unknown("kind of trial", name, all_kinds())
    return all_kinds()[name].model_validate(fields | {"kind": name})


def kind_texts(language: str) -> dict[str, str]:
    """Return what participants read in all the kinds of trial, by name, in "en" or "fr"."""
    of_each = (kind.texts.get(language, {}) for kind in all_kinds().values())
    return {name: text for texts in of_each for name, text in texts.items()}
