"""A protocol spelled out: as a list of its settings, and as the text of its protocol.toml."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

from human_exp.protocol import formats
from human_exp.protocol.protocol import Protocol

_HEADING = """\
# A protocol of RSRN Lab. "The paper" is Ans, Rousset, French & Musca (2004), section 5.1.
# Edit it freely until the first real session, which freezes it and the texts.
format = {}
"""
_TABLES = [name for name, field in Protocol.model_fields.items() if not field.json_schema_extra]


class ListedSetting(NamedTuple):
    name: str
    value: Any
    source: str
    description: str


def declarations(protocol: Protocol) -> list[ListedSetting]:
    """Each setting and each entry of a table, as the paper's, our choice, or "changed"."""
    return [*settings(protocol), *_entries(protocol)]


def settings(protocol: Protocol) -> Iterator[ListedSetting]:
    values = protocol.model_dump(mode="json")
    for name, field in Protocol.model_fields.items():
        if isinstance(extra := field.json_schema_extra, dict):
            source = extra["source"] if getattr(protocol, name) == field.default else "changed"
            yield ListedSetting(name, values[name], str(source), field.description or "")


def as_toml(protocol: Protocol) -> str:
    """The materials come last, so that a file that was cut short is never a valid one."""
    text = _HEADING.format(formats.newest("settings"))
    for name, value, source, description in settings(protocol):
        text += f"\n# {description}\n{name} = {json.dumps(value, ensure_ascii=False)}  # {source}\n"
    for name, table in _tables(protocol).items():
        if table:
            text += f"\n# {Protocol.model_fields[name].description}\n{tomlkit.dumps({name: table})}"
    return text


def _tables(protocol: Protocol) -> dict[str, Any]:
    spelled = protocol.model_copy(update={name: getattr(protocol, name) for name in _TABLES})
    return spelled.model_dump(
        mode="json", include=set(_TABLES), exclude_unset=True, exclude_none=True
    )


def _entries(protocol: Protocol) -> Iterator[ListedSetting]:
    papers = _tables(Protocol())
    for table, entries in _tables(protocol).items():
        named = entries.items() if isinstance(entries, dict) else ((e["name"], e) for e in entries)
        usual = papers[table].values() if isinstance(entries, dict) else papers[table]
        for name, entry in named:
            source = "the design paper" if entry in usual else "changed"
            if isinstance(entries, list):
                entry = ", ".join(
                    f"{key} = {value}" for key, value in entry.items() if key != "name"
                )
            yield ListedSetting(f"{table}.{name}", entry, source, "")
