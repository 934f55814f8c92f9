"""The files that ship with the package, and the names that each format of a study's files has."""

import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any, Literal

from engine.errors import InputError, closest

SHIPPED = Path(__file__).parent
Kind = Literal["settings", "texts"]


@cache
def shipped(name: str) -> dict[str, Any]:
    """Return a TOML file of this package, parsed. The result is cached, so do not change it."""
    return tomllib.loads((SHIPPED / name).read_text(encoding="utf-8"))


def newest(kind: Kind) -> int:
    """Return the number of the newest format of protocols ("settings") or of texts."""
    return len(shipped("formats.toml")[kind])


def names(kind: Kind, version: int | None = None) -> list[str]:
    """Return the names of the settings or texts in a format, by default in the newest."""
    added = [name for of_format in shipped("formats.toml")[kind][:version] for name in of_format]
    return [name for name in added if version == 1 or name not in moved()]


def moved() -> dict[str, str]:
    """Return the settings that only format 1 has, each with words that say where it is now."""
    return shipped("formats.toml")["moved"]


def check_names(fields: Collection[str], known: Collection[str]) -> None:
    """Refuse a setting or a text that is not known, and say what became of one that has moved."""
    for name in fields:
        if name in known:
            continue
        if name in moved():
            raise InputError(f"{name} is a setting of format 1. Use {moved()[name]}.", name)
        close = closest(str(name), known)
        hint = f"Did you mean {close!r}?" if close else "Remove it."
        raise InputError(f"there is no setting {name!r:.60}. {hint}", name)
