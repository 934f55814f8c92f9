"""From the text of a protocol, a design or a file of texts to checked values."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from engine.errors import InputError
from engine.files.toml import parse_toml
from engine.files.validation import explain
from human_exp.protocol import consistency, first_format, formats, item_files, second_format
from human_exp.protocol.fields import MAX_TEXT
from human_exp.protocol.mistakes import locating_errors
from human_exp.protocol.protocol import AS_RELEASED, OF_MOMENTS, OF_SUMS, Protocol
from human_exp.protocol.sequences import is_picture
from human_exp.trials.kinds import kind_texts

MAX_BYTES = 200_000
DESIGNS = (
    *("paper", "control", "test-once", "next-day", "paired-associates"),
    *("mixed-lists", "recognition", "blocked-interleaved"),
)
_NO_PREDICTIONS: dict[str, Any] = {"contrasts": []}  # a file that states none has none
_PROTOCOLS_KEPT = 16


class _Parsed(NamedTuple):
    """A protocol that has been parsed, kept until its items' files change."""

    protocol: Protocol
    values: dict[str, Any]
    files: list[Path]  # of its items
    state: list[tuple[int, ...] | None]  # of those files, when they were read


_parsed: dict[tuple[str, Path, Path], _Parsed] = {}  # a protocol is read with every look at a study


def read_utf8(path: Path) -> str:
    """Return the text of a protocol or a file of texts. Refuses one too large, or not UTF-8."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def load_design(design: str | Path = "paper", **changes: Any) -> Protocol:
    """Return the protocol of a design, with any changes to its settings.

    Raises `InputError` for an unknown design, an empty file or an invalid protocol.

    Parameters
    ----------
    design : str or Path
        One of `DESIGNS`, or a TOML file. What the file leaves out is as in the paper's design,
        except that it predicts nothing unless it has contrasts. A table of items and pictures are
        looked for beside the file.
    **changes
        Settings and tables, in place of the design's. With ``language="fr"``, a shipped design has
        French words and instructions.

    Returns
    -------
    Protocol

    Examples
    --------
    >>> load_design("test-once", target=80).test_moments
    (0, 1, 5, 10, 20)
    """
    path = formats.SHIPPED / f"designs/{design}.toml" if design in DESIGNS else Path(design)
    if not path.is_file():
        raise InputError(
            f"There is no design {str(design)!r}. Give a TOML file or one of {', '.join(DESIGNS)}."
        )
    text = read_utf8(path)
    with locating_errors(path, text):
        if not (fields := _toml(text)):
            raise InputError("it is empty. Say in it what differs from the design paper.")
        version = _pop_format(fields, "settings", default=formats.newest("settings"))
        _check_known(fields, version)
        if version == 1:
            check_fit_to_run(text, path, path.parent)
        fields = _NO_PREDICTIONS | _migrated(fields, version)
        protocol = _validated_protocol(fields, path.parent)
    if design in DESIGNS:
        fields |= _translation(str(design), str(changes.get("language", "en")))
    return _validated_protocol(fields | changes, path.parent) if changes else protocol


def _translation(design: str, language: str) -> dict[str, Any]:
    """Return the fields that replace a shipped design's in a language, or {} if none ship."""
    name = f"designs/{design}.{language.lower()}.toml"
    is_shipped = formats.SHIPPED / name in formats.SHIPPED.glob("designs/*.toml")
    return formats.shipped(name) if is_shipped else {}


def parse_protocol(text: str, path: Path, items_in: Path) -> tuple[Protocol, dict[str, Any]]:
    """Parse a study's protocol.toml, and return the protocol and the values to hash.

    Those are the values that the file and its items' files spell out. `items_in` is the folder of
    the items. The result is cached until one of those files changes. A mistake is refused with its
    line.
    """
    key = text, path, items_in.absolute()
    if (known := _parsed.get(key)) and _state_of(known.files) == known.state:
        return known.protocol, known.values
    protocol, values = _parse_protocol(text, path, items_in)
    if len(_parsed) >= _PROTOCOLS_KEPT:
        _parsed.clear()
    files = list(protocol.item_files.values())
    _parsed[key] = _Parsed(protocol, values, files, _state_of(files))
    return protocol, values


def _state_of(files: list[Path]) -> list[tuple[int, ...] | None]:
    """Return each file's size and times of change, or None for one that is missing."""
    statuses = (file.stat() if file.exists() else None for file in files)
    return [
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status else None
        for status in statuses
    ]


def _parse_protocol(text: str, path: Path, items_in: Path) -> tuple[Protocol, dict[str, Any]]:
    """Return a protocol and the values that its text spells out, as `parse_protocol`, uncached."""
    with locating_errors(path, text):
        fields = _toml(text)
        version = _pop_format(fields, "settings")
        required = formats.names("settings", version)
        _check_known(fields, version)
        _check_settings_above_tables(fields, required)
        optional = OF_MOMENTS + OF_SUMS if version >= 3 else ()  # a design may have no use for them
        _check_whole(fields, [name for name in required if name not in optional])
        protocol = _validated_protocol(
            _NO_PREDICTIONS | _migrated(fields, version), items_in, version
        )
        if version == 1:
            return protocol, first_format.spelled_values(protocol)
        spelled = protocol.model_dump(mode="json", exclude_unset=True, include=set(fields))
        if isinstance(protocol.items, str):
            spelled["item"] = list(protocol.item_rows.values())
        pictures = {
            f"picture {name}": item_files.picture_digest(file)
            for name, file in protocol.pictures.items()
        }
        return protocol, _flattened(spelled) | pictures | {"conditions": protocol.conditions}


def check_fit_to_run(text: str, path: Path, items_in: Path) -> None:
    """Refuse a protocol's text with faults that only a frozen one of an earlier format may have.

    Those are a confounded square, a part that may never end, too many items, and words in format 1.
    """
    protocol, _ = parse_protocol(text, path, items_in)
    with locating_errors(path, text):
        consistency.check_fit_to_run(protocol)
        fields = _toml(text)
        if _pop_format(fields, "settings") == 1:
            first_format.check_not_words(fields)


@lru_cache(maxsize=16)
def parse_texts(text: str, path: Path) -> dict[str, str]:
    """Return the texts in a TOML file's content, by name. Refuses unknown, missing or long ones."""
    with locating_errors(path, text):
        texts = _toml(text)
        version = _pop_format(texts, "texts")
        formats.check_names(texts, [*formats.names("texts"), *kind_texts("en")])
        _check_whole(texts, formats.names("texts", version))
        for name, value in texts.items():
            if not isinstance(value, str) or len(value) > MAX_TEXT:
                raise InputError(f"{name} should be text of at most {MAX_TEXT} characters.", name)
        return texts


def _migrated(fields: dict[str, Any], version: int) -> dict[str, Any]:
    """Convert the fields of a protocol of any format to those of the newest."""
    if version <= 2:
        fields = second_format.from_file(fields)
    return first_format.from_file(fields) if version == 1 else fields


def _validated_protocol(fields: dict[str, Any], folder: Path, stored_as: int = 3) -> Protocol:
    """Make a protocol from its fields, or raise `InputError` in the terms of the file's format.

    The items' files are looked for in `folder`. A file `stored_as` format 1 or 2 may be frozen, so
    it need not pass `check_fit_to_run`.
    """
    if _names_a_file(fields):
        fields = {"folder": folder.absolute()} | fields
    try:
        return Protocol.model_validate(fields, context=AS_RELEASED if stored_as < 3 else None)
    except ValidationError as error:
        mistake = explain(error)
    if stored_as > 1:
        raise mistake
    place = first_format.former_place(mistake.place)
    keys = [key for key in mistake.place if isinstance(key, str)]
    if keys and str(mistake).startswith(f"{keys[-1]} should") and place != mistake.place:
        raise InputError(str(mistake).replace(keys[-1], str(place[0]), 1), *place)
    raise InputError(str(mistake), *place)


def _names_a_file(value: Any, key: str = "") -> bool:
    """Return whether the fields name a table of items or a picture, at any depth."""
    if isinstance(value, dict):
        return any(_names_a_file(inner, name) for name, inner in value.items())
    if isinstance(value, list | tuple):
        return any(map(_names_a_file, value))
    words = value.replace("|", " ").split() if isinstance(value, str) else []
    return bool(words) and (key == "items" or any(map(is_picture, words)))


def _toml(text: str) -> dict[str, Any]:
    """Parse TOML text, and refuse text that is over the limit of size."""
    if len(text) > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES:,} bytes.")
    return parse_toml(text)


def _pop_format(fields: dict[str, Any], kind: formats.Kind, default: int = 1) -> int:
    """Remove `format` from the fields and return it, or else `default`. Refuses an unknown one."""
    newest = formats.newest(kind)
    if (version := fields.pop("format", default)) not in range(1, newest + 1):
        problem = f"it has format {version!r:.20}, not {newest}. Upgrade RSRN Lab, or mend it."
        raise InputError(problem, "format")
    return int(version)


def _check_known(fields: dict[str, Any], version: int) -> None:
    """Refuse a setting that this format of protocol does not have."""
    known: Collection[str] = Protocol.model_fields.keys() - {"folder"}
    if version == 1:
        later = [
            name for name in fields if name in known and name not in formats.names("settings", 1)
        ]
        if later:
            raise InputError(f"format 1 has no {later[0]}. Make a new study to use it.", later[0])
        known = formats.names("settings", 1)
    formats.check_names(fields, known)


def _check_settings_above_tables(fields: dict[str, Any], required: list[str]) -> None:
    """Refuse a setting that was written below a table's heading, and so fell into that table."""
    absent = set(required) - fields.keys()
    for table, value in fields.items():
        last = value[-1] if value and isinstance(value, list) else value
        place = (table, len(value) - 1) if last is not value else (table,)
        for name in last if isinstance(last, dict) else ():
            if name in absent or (name == "consent" and table != "texts"):
                raise InputError(
                    f"{name} has fallen into the table {table}. Single settings must stand above "
                    "the first table, and new tables at the end of the file.",
                    *place,
                    name,
                )


def _check_whole(fields: dict[str, Any], required: list[str]) -> None:
    """Refuse a file that lacks a required name, so that no default hides a truncated file."""
    if missing := [name for name in required if name not in fields]:
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise InputError(f"it lacks {missing[0]}{more}. Copy what is missing from a new study.")


def _flattened(value: Any, name: str = "") -> dict[str, Any]:
    """Flatten nested tables into one dict with dotted names, such as "learning.1.blocks".

    The tables in a list are numbered from 1, and empty lists are left out.
    """
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value, 1))
    if not isinstance(value, dict):
        return {name: value} if value != [] else {}
    flat: dict[str, Any] = {}
    for key, inner in value.items():
        flat |= _flattened(inner, f"{name}.{key}".lstrip("."))
    return flat
