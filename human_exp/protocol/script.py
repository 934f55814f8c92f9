"""A study's protocol.toml and texts: reading, writing, hashing and comparing them.

Files must spell out the names of their own format, and only what they spell out is hashed. So a
release can add settings and texts, and a protocol that was frozen before them stays what it was.
"""

import hashlib
import json
import shutil
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from engine.errors import InputError
from human_exp.protocol.settings import Protocol, declarations

PROTOCOL = "protocol.toml"
MAX_BYTES = 200_000
MAX_TEXT = 800  # characters; more would not fit on the screen
_MOST_DOTS = 1000  # in a line. The parser's time grows with the square of a dotted key's length
_SHIPPED = Path(__file__).parent
_HEADING = """\
# The protocol of Ans, Rousset, French & Musca (2004), section 5.1.
# Edit it freely until the first real session, which freezes it and the texts.
format = {}
"""

Kind = Literal["settings", "texts"]


@dataclass(frozen=True)
class Script:
    """All that decides what participants see: the protocol, and the texts in its language.

    `files` has the text of each file that it was read from, by its path in the study, and `values`
    the settings and texts that those spell out. Any others are the defaults and the shipped texts.
    """

    protocol: Protocol
    texts: dict[str, str]
    files: dict[str, str]
    values: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        files = {PROTOCOL: _text(folder / PROTOCOL)}
        name = _texts_file(_protocol(files[PROTOCOL], folder / PROTOCOL).language)
        if not (folder / name).is_file():
            raise InputError(f"{folder / name} is missing. Add it, or change the language.")
        return cls.parse(files | {name: _text(folder / name)}, folder)

    @classmethod
    def parse(cls, files: dict[str, str], folder: Path) -> Self:
        protocol = _protocol(files[PROTOCOL], folder / PROTOCOL)
        name = _texts_file(protocol.language)
        texts = _texts(files[name], folder / name)
        values = protocol.model_dump(mode="json", exclude_unset=True)
        values |= {f"text {key}": text for key, text in texts.items()}
        shipped = _shipped_texts(name if (_SHIPPED / name).is_file() else _texts_file("en"))
        return cls(
            protocol, shipped | texts, {PROTOCOL: files[PROTOCOL], name: files[name]}, values
        )

    def write(self, folder: Path, *, with_other_languages: bool = False) -> None:
        (folder / "texts").mkdir(parents=True)
        for path in (_SHIPPED / "texts").glob("*.toml") if with_other_languages else ():
            shutil.copyfile(path, folder / "texts" / path.name)
        for name, text in self.files.items():
            (folder / name).write_text(text, encoding="utf-8")

    @cached_property
    def hash(self) -> str:
        """Of the values alone, so that comments and line endings do not count."""
        return hashlib.sha256(json.dumps(self.values, sort_keys=True).encode()).hexdigest()

    def differences(self, other: "Script") -> str:
        pairs = {n: (self.values.get(n), other.values.get(n)) for n in self.values | other.values}
        changes = [
            f"{name}: {_brief(ours, theirs)} -> {_brief(theirs, ours)}"
            for name, (ours, theirs) in pairs.items()
            if ours != theirs
        ]
        return "; ".join(changes[:8]) + (f"; {len(changes) - 8} more" if changes[8:] else "")


def new_script(protocol: Protocol) -> Script:
    """With the texts that ship in the protocol's language."""
    name = _texts_file(protocol.language)
    if not (_SHIPPED / name).is_file():
        raise InputError(f"No texts ship in {protocol.language!r}. Choose from: en, fr.")
    lines = [
        f"\n# {setting.description}\n"
        f"{setting.name} = {json.dumps(setting.value, ensure_ascii=False)}  # {setting.source}\n"
        for setting in declarations(protocol)
    ]
    text = _HEADING.format(len(formats("settings"))) + "".join(lines)
    return Script.parse({PROTOCOL: text, name: _text(_SHIPPED / name)}, Path())


def checked_protocol(fields: dict[str, Any]) -> Protocol:
    try:
        return Protocol(**fields)
    except ValidationError as error:
        problem = error.errors()[0]
        wanted = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise InputError(f"{wanted}.") from None
        wanted = wanted[wanted.find("should") :].replace("a valid tuple", "a [list]")
        raise InputError(f"{problem['loc'][0]} {wanted}, not {problem['input']!r:.60}.") from None


@cache
def formats(kind: Kind) -> list[list[str]]:
    """The names that each format added, from format 1 on."""
    return tomllib.loads(_text(_SHIPPED / "formats.toml"))[kind]


@cache
def _shipped_texts(name: str) -> dict[str, str]:
    texts = tomllib.loads(_text(_SHIPPED / name))
    del texts["format"]
    return texts


def _texts_file(language: str) -> str:
    return f"texts/{language.lower()}.toml"


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@lru_cache(maxsize=16)  # a study's frozen text is read with every look at it
def _protocol(text: str, path: Path) -> Protocol:
    fields = _fields(text, path, "settings", Protocol.model_fields)
    try:
        return checked_protocol(fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@lru_cache(maxsize=16)
def _texts(text: str, path: Path) -> dict[str, str]:
    texts = _fields(text, path, "texts", _shipped_texts(_texts_file("en")))
    for name, value in texts.items():
        if not isinstance(value, str) or len(value) > MAX_TEXT:
            raise InputError(f"{path}: {name} should be text of at most {MAX_TEXT} characters.")
    return texts


def _fields(text: str, path: Path, kind: Kind, names: Collection[str]) -> dict[str, Any]:
    """Its format's names are required, lest a default stand in for the end of a truncated file."""
    if any(line.count(".") > _MOST_DOTS for line in text.splitlines()):
        raise InputError(f"{path} is nested too deeply, or is not a protocol's file.")
    try:
        fields = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    added = formats(kind)
    if (version := fields.pop("format", 1)) not in range(1, len(added) + 1):
        raise InputError(
            f"{path} has format {version!r:.20}, not {len(added)}. Upgrade RSRN Lab, or mend it."
        )
    for name in fields:
        if name not in names:
            close = get_close_matches(name.lower(), names, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "Remove it."
            raise InputError(f"{path}: there is no setting {name!r:.60}. {hint}")
    if missing := [name for each in added[: int(version)] for name in each if name not in fields]:
        more = f" and {len(missing) - 1} more" if missing[1:] else ""
        raise InputError(f"{path} lacks {missing[0]}{more}. Copy what is missing from a new study.")
    return fields


def _brief(value: Any, other: Any) -> str:
    """Long texts are cut to the place where they start to differ."""
    if isinstance(value, str) and len(value) > 40:
        other = str(other or "")
        pairs = enumerate(zip(value, other, strict=False))
        start = max(next((i for i, (a, b) in pairs if a != b), min(len(value), len(other))) - 10, 0)
        value = f"...{value[start : start + 40]}..."
    return "absent" if value is None else json.dumps(value, ensure_ascii=False)
