"""A study's protocol.toml and texts: reading, writing, hashing and comparing them."""

import hashlib
import json
import shutil
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from human_exp.errors import StudyError
from human_exp.protocol import Protocol, declarations

FORMAT = 1
PROTOCOL = "protocol.toml"
MAX_BYTES = 200_000
MAX_TEXT = 800  # characters; more would not fit on the screen
_MOST_DOTS = 1000  # in a line. The parser's time grows with the square of a dotted key's length
_SHIPPED = Path(__file__).parent
_HEADING = f"""\
# The protocol of Ans, Rousset, French & Musca (2004), section 5.1.
# Edit it freely until the first real session, which freezes it and the texts.
format = {FORMAT}
"""


@dataclass(frozen=True)
class Script:
    """All that decides what participants see: the protocol, and the texts in its language.

    `files` has the text of each file that it was read from, by its path in the study.
    """

    protocol: Protocol
    texts: dict[str, str]
    files: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        files = {PROTOCOL: _text(folder / PROTOCOL)}
        name = _texts_file(_protocol(files[PROTOCOL], folder / PROTOCOL).language)
        if not (folder / name).is_file():
            raise StudyError(f"{folder / name} is missing. Add it, or change the language.")
        return cls.parse(files | {name: _text(folder / name)}, folder)

    @classmethod
    def parse(cls, files: dict[str, str], folder: Path) -> Self:
        protocol = _protocol(files[PROTOCOL], folder / PROTOCOL)
        name = _texts_file(protocol.language)
        files = {PROTOCOL: files[PROTOCOL], name: files[name]}
        return cls(protocol, _texts(files[name], folder / name), files)

    def write(self, folder: Path) -> None:
        shutil.copytree(_SHIPPED / "texts", folder / "texts", dirs_exist_ok=True)
        self.restore(folder)

    def restore(self, folder: Path) -> None:
        for name, text in self.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    @cached_property
    def values(self) -> dict[str, Any]:
        texts = {f"text {name}": text for name, text in self.texts.items()}
        return self.protocol.model_dump(mode="json") | texts

    @cached_property
    def hash(self) -> str:
        """Of the values alone, so that comments and line endings do not count."""
        return hashlib.sha256(json.dumps(self.values, sort_keys=True).encode()).hexdigest()

    def differences(self, other: "Script") -> str:
        changes = [
            f"{name}: {_brief(value, other.values[name])} -> {_brief(other.values[name], value)}"
            for name, value in self.values.items()
            if value != other.values[name]
        ]
        return "; ".join(changes[:8]) + (f"; {len(changes) - 8} more" if changes[8:] else "")


def new_script(protocol: Protocol) -> Script:
    """With the texts that ship in the protocol's language."""
    name = _texts_file(protocol.language)
    if not (_SHIPPED / name).is_file():
        raise StudyError(f"No texts ship in {protocol.language!r}. Choose from: en, fr.")
    lines = [
        f"\n# {setting.description}\n"
        f"{setting.name} = {json.dumps(setting.value, ensure_ascii=False)}  # {setting.source}\n"
        for setting in declarations(protocol)
    ]
    return Script.parse({PROTOCOL: _HEADING + "".join(lines), name: _text(_SHIPPED / name)}, Path())


def checked_protocol(fields: dict[str, Any]) -> Protocol:
    try:
        return Protocol(**fields)
    except ValidationError as error:
        problem = error.errors()[0]
        wanted = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise StudyError(f"{wanted}.") from None
        wanted = wanted[wanted.find("should") :].replace("a valid tuple", "a [list]")
        raise StudyError(f"{problem['loc'][0]} {wanted}, not {problem['input']!r:.60}.") from None


def _texts_file(language: str) -> str:
    return f"texts/{language.lower()}.toml"


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise StudyError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StudyError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _protocol(text: str, path: Path) -> Protocol:
    fields = _fields(text, path, Protocol.model_fields)
    try:
        return checked_protocol(fields)
    except StudyError as error:
        raise StudyError(f"{path}: {error}") from None


def _texts(text: str, path: Path) -> dict[str, str]:
    names = tomllib.loads(_text(_SHIPPED / _texts_file("en"))).keys() - {"format"}
    texts = _fields(text, path, sorted(names))
    for name, value in texts.items():
        if not isinstance(value, str) or len(value) > MAX_TEXT:
            raise StudyError(f"{path}: {name} should be text of at most {MAX_TEXT} characters.")
    return texts


def _fields(text: str, path: Path, names: Collection[str]) -> dict[str, Any]:
    """Every name is required: a default must not stand in for the end of a truncated file."""
    if any(line.count(".") > _MOST_DOTS for line in text.splitlines()):
        raise StudyError(f"{path} is nested too deeply, or is not a protocol's file.")
    try:
        fields = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise StudyError(f"{path} is not valid TOML: {error}.") from None
    if (version := fields.pop("format", FORMAT)) != FORMAT:
        raise StudyError(
            f"{path} has format {version!r:.20}, not {FORMAT}. Upgrade RSRN Lab, or mend it."
        )
    for name in fields:
        if name not in names:
            close = get_close_matches(name.lower(), names, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "Remove it."
            raise StudyError(f"{path}: there is no setting {name!r:.60}. {hint}")
    if missing := [name for name in names if name not in fields]:
        more = f" and {len(missing) - 1} more" if missing[1:] else ""
        raise StudyError(f"{path} lacks {missing[0]}{more}. Copy what is missing from a new study.")
    return fields


def _brief(value: Any, other: Any) -> str:
    """Long texts are cut to the place where they start to differ."""
    if isinstance(value, str) and len(value) > 40:
        pairs = enumerate(zip(value, other, strict=False))
        start = max(next((i for i, (a, b) in pairs if a != b), min(len(value), len(other))) - 10, 0)
        value = f"...{value[start : start + 40]}..."
    return json.dumps(value, ensure_ascii=False)
