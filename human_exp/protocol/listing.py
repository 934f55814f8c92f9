"""A protocol written out: as a list of its settings, and as the text of its protocol.toml."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import tomlkit

from engine.words import counted
from human_exp.protocol import formats
from human_exp.protocol.protocol import OF_MOMENTS, OF_SUMS, SETTINGS, Protocol
from human_exp.protocol.reading import DESIGNS, load_design

_HEADING = """\
# A protocol of RSRN Lab. "The paper" is Ans, Rousset, French & Musca (2004), section 5.1.
# Edit it freely until the first real session, which freezes it and the texts.
format = {}
"""
_TABLES = [name for name in Protocol.model_fields if name not in SETTINGS and name != "folder"]


class ListedSetting(NamedTuple):
    """A row of `rsrn study protocol`: a value, and where that value comes from."""

    name: str
    value: Any
    source: str
    description: str


def declarations(protocol: Protocol) -> list[ListedSetting]:
    """List each setting and each row of a protocol's tables, with where its value comes from.

    That is the paper, our choice, or the shipped design that the protocol is most like, if the two
    have a part in common. Any other value is "changed".
    """
    values = _values(protocol)

    shipped = {design: _shipped_values(design, protocol.language) for design in DESIGNS}

    def count_differences(design: str) -> int:
        """Count the listed values in which the protocol differs from a shipped design."""
        other = shipped[design]
        return sum(values.get(name) != other.get(name) for name in values.keys() | other.keys())

    design = min(DESIGNS, key=count_differences)
    listed = [*settings(protocol), *_table_entries(protocol)]
    parts = (name for name in values if name.startswith(("learning.", "testing.")))
    if not any(values[name] == shipped[design].get(name) for name in parts):
        return listed
    for index, entry in enumerate(listed):
        if entry.name in SETTINGS and entry.name not in shipped[design]:
            continue  # that design has no sums or no moments, so only the default can be compared
        if entry.value != shipped[design].get(entry.name):
            listed[index] = entry._replace(source="changed")
        elif entry.source == "changed":
            listed[index] = entry._replace(source=f"the design {design}")
    return listed


def settings(protocol: Protocol) -> Iterator[ListedSetting]:
    """Yield each single setting with its value, source and description, but not the tables.

    A value that is not the default has the source "changed". Settings of addition problems or of
    moments are left out if the protocol has none and they are at their defaults.
    """
    values = protocol.model_dump(mode="json", exclude=set(_TABLES))
    unused = (() if protocol.has_moments else OF_MOMENTS) + (() if protocol.has_sums else OF_SUMS)
    for name, setting in SETTINGS.items():
        if getattr(protocol, name) != setting.default:
            yield ListedSetting(name, values[name], "changed", setting.description)
        elif name not in unused:
            yield ListedSetting(name, values[name], setting.source, setting.description)


def as_toml(protocol: Protocol) -> str:
    """Return the text of a protocol.toml, with a comment on each setting and table.

    The materials come last, so that a file that was cut short is never a valid one.
    """
    text = _HEADING.format(formats.newest("settings"))
    for name, value, source, description in settings(protocol):
        note = "" if source == "changed" else f"  # {source}"
        text += f"\n# {description}\n{name} = {json.dumps(value, ensure_ascii=False)}{note}\n"
    tables = {
        name: table for name, table in _tables(protocol).items() if table or name == "testing"
    }
    # What fits on one line is no table to TOML, and must stand above the first of those.
    one_liners = [name for name, table in tables.items() if not table or isinstance(table, str)]
    for name in [*one_liners, *(name for name in tables if name not in one_liners)]:
        value = _with_inline_tables(tables[name])
        text += f"\n# {Protocol.model_fields[name].description}\n{tomlkit.dumps({name: value})}"
    return text


def _with_inline_tables(table: Any) -> Any:
    """Prepare a list of tables, such as parts, so that TOML writes each key on one line.

    Anything but a list is returned as it is.
    """
    if not isinstance(table, list):
        return table
    return [{key: _inline(value) for key, value in entry.items()} for entry in table]


def _inline(value: Any) -> Any:
    """Convert dicts and lists, at any depth, to TOML's inline tables and arrays."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value


def _tables(protocol: Protocol) -> dict[str, Any]:
    """Return all the protocol's tables as plain data, with only the keys that each entry sets."""
    spelled = protocol.model_copy(update={name: getattr(protocol, name) for name in _TABLES})
    return spelled.model_dump(
        mode="json", include=set(_TABLES), exclude_unset=True, exclude_none=True
    )


def _table_entries(protocol: Protocol) -> Iterator[ListedSetting]:
    """Yield a listed setting for each part, material and so on, with the source "changed".

    The table of items gives one, with its number of rows.
    """
    for table, entries in _tables(protocol).items():
        if table == "items" and entries:
            rows = counted(len(protocol.item_rows), "row")
            value = f"{rows} of {entries}" if isinstance(entries, str) else rows
            yield ListedSetting(table, value, "changed", "")
        elif isinstance(entries, dict):
            for name, entry in entries.items():
                yield ListedSetting(f"{table}.{name}", entry, "changed", "")
        else:
            names: Counter[str] = Counter()  # parts for different levels may share a name
            for entry in entries:
                name = entry.pop("name")
                names[name] += 1
                number = f" ({names[name]})" if names[name] > 1 else ""
                value = ", ".join(f"{key} = {value}" for key, value in entry.items())
                yield ListedSetting(f"{table}.{name}{number}", value, "changed", "")


def _values(protocol: Protocol) -> dict[str, Any]:
    """Return the value of each row of a protocol's listing, by the row's name."""
    return {entry.name: entry.value for entry in [*settings(protocol), *_table_entries(protocol)]}


@cache
def _shipped_values(design: str, language: str) -> dict[str, Any]:
    """Return the listed values of a shipped design by name, with its words in a language.

    `language` itself is always listed as "en", so that any other counts as changed.
    """
    return _values(load_design(design, language=language)) | {"language": "en"}
