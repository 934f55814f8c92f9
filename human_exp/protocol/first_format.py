"""The migration from format 1, whose settings could only vary the paper's design."""

from copy import deepcopy
from typing import Any

from pydantic import TypeAdapter

from engine.errors import InputError, Place
from human_exp.protocol import formats
from human_exp.protocol.protocol import Protocol, paper_predictions

_MATERIALS = {"old_sequences": "old", "new_sequence": "new"}


def from_file(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a protocol of format 1 in today's form, giving the same sessions.

    Refuses a `new_sequence` that is not one text.
    """
    if not isinstance(fields.get("new_sequence", ""), str):
        raise InputError(
            "new_sequence should be one text. For several, make a new study.", "new_sequence"
        )
    joined = {name: _without_spaces(fields[name]) for name in _MATERIALS if name in fields}
    return _in_tables(fields | joined) | {"guidance": False, "practice_sequence": ""}


def check_not_words(fields: dict[str, Any]) -> None:
    """Refuse a sequence that looks like words, which format 1 would show letter by letter."""
    for name in _MATERIALS:
        texts = [fields[name]] if isinstance(fields[name], str) else fields[name]
        for text in texts:
            words = text.split()
            if len(words) > 1 and max(map(len, words)) > 1:
                raise InputError(
                    f"{text!r} looks like words, which format 1 cannot show. For words, make a new "
                    "study. For characters, remove the spaces.",
                    name,
                )


def _in_tables(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with each setting of format 1 moved into the table that replaced it.

    The tables start as the paper's design, and get the paper's contrasts and any control condition.
    """
    former = {name: value for name, value in fields.items() if name in formats.moved()}
    new = {name: value for name, value in fields.items() if name not in former}
    paper = formats.shipped("designs/paper.toml")
    new |= {table: deepcopy(paper[table]) for table in ("materials", "learning", "testing")}
    for name, value in former.items():
        if name in _MATERIALS:
            new["materials"][_MATERIALS[name]] = value
        elif name != "control_group":
            part_name, field = _part_and_field(name)
            for part in new["learning"] + new["testing"]:
                if part["name"] == part_name:
                    part[field] = value
    levels = {}
    if _is_true(former.get("control_group", False)):
        _add_control(new)
        levels = {"levels": ["interference"]}
    predictions = paper_predictions(new.get("test_moments", (1, 5, 10)))
    new["contrasts"] = [prediction | levels for prediction in predictions]
    return new


def _moved_values(protocol: Protocol) -> dict[str, Any]:
    """Return the settings that only format 1 had, read back from the protocol's tables."""
    parts = {part.name: part for part in protocol.parts}
    materials = protocol.arm(protocol.conditions[0]).materials
    values: dict[str, Any] = {
        "old_sequences": materials["old"],
        "new_sequence": materials["new"][0],
        "control_group": "control" in protocol.conditions,
    }
    for name in formats.moved().keys() - values.keys():
        part, field = _part_and_field(name)
        values[name] = getattr(parts[part], field)
    return values


def spelled_values(protocol: Protocol) -> dict[str, Any]:
    """Return each setting of format 1 with its value, so that a frozen study keeps its hash."""
    values = protocol.model_dump(mode="json") | _moved_values(protocol)
    return {name: values[name] for name in formats.names("settings", 1)}


def former_place(place: Place) -> Place:
    """Convert a place in today's tables to the name of the setting that format 1 had for it.

    A place that format 1 had no other name for is returned as it is.
    """
    match place:
        case ("materials", material, *_):
            return ("old_sequences" if material == "old" else "new_sequence",)
        case ("learning", int(index), field):
            return (f"subphase_{index + 1}_{field}",)
        case ("testing", _, "test_feedback"):
            return ("final_feedback",)
    return place


def _part_and_field(name: str) -> tuple[str, str]:
    """Split a setting of format 1, such as subphase_1_blocks, into its part and its key there.

    The setting of the part "final" has the key test_feedback.
    """
    part, _, field = name.rpartition("_")
    return part, "test_feedback" if part == "final" else field


def _without_spaces(value: Any) -> Any:
    """Remove all spaces from a text, or from each text of a list."""
    if isinstance(value, list):
        return [*map(_without_spaces, value)]
    return "".join(value.split()) if isinstance(value, str) else value


def _is_true(value: Any) -> bool:
    """Read the value of control_group as true or false, or refuse it."""
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValueError:
        raise InputError("control_group should be true or false.", "control_group") from None


def _add_control(fields: dict[str, Any]) -> None:
    """Add the control condition and its final part to the fields, in place."""
    control = deepcopy(formats.shipped("designs/control.toml"))
    final, waiting = fields["testing"][-1], control["testing"][-1]
    final["only"] = ["interference"]
    fields["testing"].append(waiting | {"test_feedback": final.get("test_feedback", "none")})
    fields["factors"] = control["factors"]
