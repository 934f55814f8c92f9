"""The migration from format 1, whose settings could only vary the paper's design."""

from copy import deepcopy
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, TypeAdapter

from human_exp.protocol import formats
from human_exp.protocol.mistakes import Mistake, TomlPath
from human_exp.protocol.settings import BaseProtocol

AS_RELEASED = "as released"  # the context of validation for a file, which may be a frozen one
_MATERIALS = {"old_sequences": "old", "new_sequence": "new"}


def from_file(fields: dict[str, Any]) -> dict[str, Any]:
    """Add what format 1 did: no guidance, no practice sequence, and spaces of no account."""
    if not isinstance(fields.get("new_sequence", ""), str):
        raise Mistake(
            "new_sequence should be one text. For several, make a new study.", "new_sequence"
        )
    joined = {name: _without_spaces(fields[name]) for name in _MATERIALS if name in fields}
    return fields | joined | {"guidance": False, "practice_sequence": ""}


def check_not_words(fields: dict[str, Any]) -> None:
    """Refuse words in a file that is not frozen yet, where nobody has seen them spelled out."""
    for name in _MATERIALS:
        for text in [fields[name]] if isinstance(fields[name], str) else fields[name]:
            if (tokens := text.split())[1:] and max(map(len, tokens)) > 1:
                raise Mistake(
                    f"{text!r} looks like words, which format 1 cannot show. For words, make a new "
                    "study. For characters, remove the spaces.",
                    name,
                )


def migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Today's fields, with each setting of format 1 applied to the table that replaced it."""
    former = {name: value for name, value in fields.items() if name in formats.moved()}
    new = {name: value for name, value in fields.items() if name not in former}
    paper = formats.shipped("designs/paper.toml")
    if former:
        for table in "materials", "learning", "testing":
            new[table] = _plain(new.get(table, paper[table]))
    for name, value in former.items():
        if name in _MATERIALS:
            new["materials"][_MATERIALS[name]] = value
            new.setdefault("practice_sequence", "")  # ours may share items with these
        elif name != "control_group":
            part_name, field = _part_and_field(name)
            for part in new["learning"] + new["testing"]:
                part |= {field: value} if part["name"] == part_name else {}
    if controlled := _is_true(former.get("control_group", False)):
        _add_control(new)
    if "contrasts" not in new and (controlled or "test_moments" in new):
        new["contrasts"] = _drop_and_rise(new.get("test_moments", (1, 5, 10)), controlled)
    return new


def moved_values(protocol: BaseProtocol) -> dict[str, Any]:
    """The settings of format 1 that have moved, as far as this design has them."""
    parts = {part.name: part for part in protocol.learning + protocol.testing}
    values: dict[str, Any] = {
        "old_sequences": protocol.materials["old"],
        "control_group": "control" in protocol.conditions,
    }
    if len(new := protocol.materials.get("new", ())) == 1:
        values["new_sequence"] = new[0]
    for name in formats.moved().keys() - {*_MATERIALS, "control_group"}:
        part, field = _part_and_field(name)
        values |= {name: getattr(parts[part], field)} if part in parts else {}
    return values


def spelled_values(protocol: BaseProtocol) -> dict[str, Any]:
    """What format 1 hashed, so that a frozen study keeps its hash."""
    values = protocol.model_dump(mode="json") | moved_values(protocol)
    return {name: values[name] for name in formats.names("settings", 1)}


def former_place(place: TomlPath) -> TomlPath:
    """Where a file of format 1 has what is now at this place."""
    match place:
        case ("materials", material, *_):
            return ("old_sequences" if material == "old" else "new_sequence",)
        case ("learning", int(index), field):
            return (f"subphase_{index + 1}_{field}",)
        case ("testing", _, "test_feedback"):
            return ("final_feedback",)
    return place


def _part_and_field(name: str) -> tuple[str, str]:
    part, _, field = name.rpartition("_")
    return part, "test_feedback" if part == "final" else field


def _without_spaces(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_without_spaces, value)]
    return "".join(value.split()) if isinstance(value, str) else value


def _plain(table: Any) -> Any:
    if isinstance(table, dict):
        return dict(table)
    return [
        e.model_dump(exclude_unset=True) if isinstance(e, BaseModel) else dict(e) for e in table
    ]


def _is_true(value: Any) -> bool:
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValueError:
        raise Mistake("control_group should be true or false.", "control_group") from None


def _add_control(fields: dict[str, Any]) -> None:
    control = deepcopy(formats.shipped("designs/control.toml"))
    *_, final = fields["testing"]
    *_, waiting = control["testing"]
    final["only"] = ["interference"]
    fields["testing"].append(waiting | {"test_feedback": final.get("test_feedback", "none")})
    fields["factors"] = control["factors"]


def _drop_and_rise(moments: Any, controlled: bool) -> list[dict[str, Any]]:
    """Format 1 predicted a drop between its first two moments, and a rise between the next two."""
    spans = pairwise(moments if isinstance(moments, list | tuple) else ())
    levels = {"levels": ["interference"]} if controlled else {}
    predictions = formats.shipped("designs/paper.toml")["contrasts"]
    return [
        each | {"moments": span} | levels for each, span in zip(predictions, spans, strict=False)
    ]
