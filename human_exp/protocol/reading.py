"""From the text of a protocol, a design or a file of texts to checked values."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine.errors import InputError
from engine.files.toml import parse_toml
from human_exp.protocol import consistency, first_format, formats, second_format
from human_exp.protocol.mistakes import Mistake
from human_exp.protocol.parts import MAX_TEXT
from human_exp.protocol.protocol import Protocol

MAX_BYTES = 200_000
DESIGNS = "paper", "control", "test-once", "next-day", "paired-associates"
_NO_PREDICTIONS: dict[str, Any] = {"contrasts": []}  # a file that states none has none
_PLAINER = {
    "a valid tuple": "a [list]",
    "a valid dictionary or instance of .*": "a table",
    "a valid dictionary": "a table",
    r"match pattern '\^\\w.*": "be a name of up to 40 letters, digits, - and _",
}


def read_utf8(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def load_design(design: str | Path = "paper", **changes: Any) -> Protocol:
    """The protocol of a design, with any changes to its settings.

    Parameters
    ----------
    design : str or Path
        One of `DESIGNS`, or a TOML file. What the file leaves out is as in the paper's design,
        except that it predicts nothing unless it has contrasts.
    """
    path = formats.SHIPPED / f"designs/{design}.toml" if design in DESIGNS else Path(design)
    if not path.is_file():
        raise InputError(
            f"There is no design {str(design)!r}. Give a TOML file or one of {', '.join(DESIGNS)}."
        )
    with _tracing(path, text := read_utf8(path)):
        if not (fields := _toml(text)):
            raise Mistake("it is empty. Say in it what differs from the design paper.")
        version = _version(fields, "settings", default=formats.newest("settings"))
        _check_known(fields, _setting_names(version))
        if version <= 2:
            fields = second_format.from_file(fields)
        if version == 1:
            check_fit_to_run(text, path)
            return checked_protocol(first_format.from_file(fields) | changes)
        protocol = checked_protocol(_NO_PREDICTIONS | fields)
    return checked_protocol(_NO_PREDICTIONS | fields | changes) if changes else protocol


@lru_cache(maxsize=16)  # a study's frozen text is read with every look at it
def parse_protocol(text: str, path: Path) -> tuple[Protocol, dict[str, Any]]:
    """A study's protocol, and the values that its file spells out."""
    with _tracing(path, text):
        version = _version(fields := _toml(text), "settings")
        _check_known(fields, _setting_names(version))
        _check_places(fields, required := formats.names("settings", version))
        _check_whole(fields, required)
        if version <= 2:
            fields = second_format.from_file(fields)
        if version == 1:
            protocol = checked_protocol(first_format.from_file(fields), as_released=True)
            return protocol, first_format.spelled_values(protocol)
        protocol = checked_protocol(_NO_PREDICTIONS | fields)
        spelled = protocol.model_dump(mode="json", exclude_unset=True)
        return protocol, _flat(spelled) | {"conditions": protocol.conditions}


def check_fit_to_run(text: str, path: Path) -> None:
    """Refuses what only a frozen protocol of format 1 may have."""
    protocol, _ = parse_protocol(text, path)
    with _tracing(path, text):
        consistency.check_fit_to_run(protocol)
        if _version(fields := _toml(text), "settings") == 1:
            first_format.check_not_words(fields)


@lru_cache(maxsize=16)
def parse_texts(text: str, path: Path) -> dict[str, str]:
    with _tracing(path, text):
        version = _version(texts := _toml(text), "texts")
        _check_known(texts, formats.names("texts"))
        _check_whole(texts, formats.names("texts", version))
        for name, value in texts.items():
            if not isinstance(value, str) or len(value) > MAX_TEXT:
                raise Mistake(f"{name} should be text of at most {MAX_TEXT} characters.", name)
        return texts


def checked_protocol(fields: dict[str, Any], *, as_released: bool = False) -> Protocol:
    try:
        context = first_format.AS_RELEASED if as_released else None
        return Protocol.model_validate(fields, context=context)
    except ValidationError as error:
        problem = error.errors()[0]
    # A list that was refused for its entries is also reported as too short, but later.
    place = tuple(each for each in problem["loc"] if "[" not in str(each))
    if isinstance(cause := problem.get("ctx", {}).get("error"), Mistake):
        place += cause.place
    place = first_format.former_place(place) if as_released else place
    if isinstance(cause, Mistake):
        raise Mistake(str(cause), *place)
    name = next((each for each in reversed(place) if isinstance(each, str)), "it")
    if problem["type"] == "missing":
        raise Mistake(f"{name} is missing from this table. Add it.", *place)
    wanted = problem["msg"][max(problem["msg"].find("should"), 0) :]
    for technical, plain in _PLAINER.items():
        wanted = re.sub(technical, plain, wanted)
    raise Mistake(f"{name} {wanted}, not {problem['input']!r:.60}.", *place)


@contextmanager
def _tracing(path: Path, text: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise (mistake if mistake.file else mistake.within(path, text)) from None


def _toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_BYTES:
        raise Mistake(f"it is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return parse_toml(text)
    except InputError as error:
        mistake = Mistake(str(error))
        mistake.line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else 0
        raise mistake from None


def _version(fields: dict[str, Any], kind: formats.Kind, default: int = 1) -> int:
    newest = formats.newest(kind)
    if (version := fields.pop("format", default)) not in range(1, newest + 1):
        problem = f"it has format {version!r:.20}, not {newest}. Upgrade RSRN Lab, or mend it."
        raise Mistake(problem, "format")
    return int(version)


def _setting_names(version: int) -> Collection[str]:
    return formats.names("settings", 1) if version == 1 else Protocol.model_fields


def _check_known(fields: dict[str, Any], names: Collection[str]) -> None:
    for name in fields:
        if name in names:
            continue
        if name in formats.moved():
            raise Mistake(f"{name} is a setting of format 1. Use {formats.moved()[name]}.", name)
        if name in Protocol.model_fields and "old_sequences" in names:
            raise Mistake(f"format 1 has no {name}. Make a new study to use it.", name)
        close = get_close_matches(name.lower(), names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "Remove it."
        raise Mistake(f"there is no setting {name!r:.60}. {hint}", name)


def _check_places(fields: dict[str, Any], required: list[str]) -> None:
    """In TOML, what is written below a table's heading belongs to that table."""
    absent = set(required) - fields.keys()
    for table, value in fields.items():
        last = value[-1] if value and isinstance(value, list) else value
        place = (table, len(value) - 1) if last is not value else (table,)
        for name in last if isinstance(last, dict) else ():
            if name in absent or (name == "consent" and table != "texts"):
                raise Mistake(
                    f"{name} has fallen into the table {table}. Single settings must stand above "
                    "the first table, and new tables at the end of the file.",
                    *place,
                    name,
                )


def _check_whole(fields: dict[str, Any], required: list[str]) -> None:
    """Refuse a missing name, lest a default stand in for the end of a truncated file."""
    if missing := [name for name in required if name not in fields]:
        more = f" and {len(missing) - 1} more" if missing[1:] else ""
        raise Mistake(f"it lacks {missing[0]}{more}. Copy what is missing from a new study.")


def _flat(value: Any, name: str = "") -> dict[str, Any]:
    """Put values under dotted names, so that a difference between protocols is short to state."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value, 1))
    if not isinstance(value, dict):
        return {name: value} if value != [] else {}
    nested = (_flat(each, f"{name}.{key}".lstrip(".")) for key, each in value.items())
    return {key: each for part in nested for key, each in part.items()}
