"""The migration from format 2, which showed every item in capitals, in any order."""

from typing import Any

FORMER_VALUES = {"announce_test": False, "avoid_repeats": False}  # of settings that it lacks


def from_file(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a file of format 1 or 2, changed so that its sessions stay the same.

    Its materials are put in capitals, and `announce_test` and `avoid_repeats` are off.
    """
    return FORMER_VALUES | {name: _with_capitals(name, value) for name, value in fields.items()}


def _with_capitals(name: str, value: Any) -> Any:
    """Return a field's value with the materials in it, at any depth, turned into capitals."""
    if name in ("materials", "practice_sequence", "old_sequences", "new_sequence"):
        return _capitals(value)
    if isinstance(value, dict) and name != "texts":  # the levels of factors have materials too
        return {key: _with_capitals(key, inner) for key, inner in value.items()}
    return value


def _capitals(value: Any) -> Any:
    """Turn all text in a value into capitals, also within lists and tables."""
    if isinstance(value, dict):
        return {key: _capitals(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_capitals(inner) for inner in value]
    return value.upper() if isinstance(value, str) else value
