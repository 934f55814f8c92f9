"""A study's protocol.toml and texts: reading, writing, hashing and comparing them.

Files must spell out the names of their own format, and only what they spell out is hashed. So a
release can add settings and texts, and a protocol that was frozen before them stays what it was.
"""

import hashlib
import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from engine.errors import InputError
from human_exp.protocol import formats, messages, reading
from human_exp.protocol.listing import as_toml
from human_exp.protocol.protocol import Protocol

PROTOCOL = "protocol.toml"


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
        """Read the protocol and its texts from a study's folder."""
        return cls.parse({PROTOCOL: reading.read_utf8(folder / PROTOCOL)}, folder)

    @classmethod
    def parse(cls, files: dict[str, str], folder: Path, items_in: Path | None = None) -> Self:
        """Make a script from `files`, the text of protocol.toml and perhaps of its texts, by path.

        The texts are read from `folder` unless they are among the files. So are the table of items
        and the pictures, unless `items_in` is another folder that holds them. Refuses an invalid
        protocol, and texts that are missing or invalid.
        """
        protocol, values = reading.parse_protocol(
            files[PROTOCOL], folder / PROTOCOL, items_in or folder
        )
        name = texts_file(protocol.language)
        if name not in files and not (folder / name).is_file():
            raise InputError(f"{folder / name} is missing. Add it, or change the language.")
        text = files[name] if name in files else reading.read_utf8(folder / name)
        spelled = reading.parse_texts(text, folder / name)
        return cls(
            protocol,
            messages.for_protocol(protocol, spelled),
            {PROTOCOL: files[PROTOCOL], name: text},
            values | {f"text {key}": wording for key, wording in spelled.items()},
        )

    def check_fit_to_run(self, folder: Path) -> None:
        """Refuse a protocol with faults that only a frozen one of an earlier format may have.

        Those are a confounded square, a part that may never end, too many items, and words in
        format 1.
        """
        reading.check_fit_to_run(
            self.files[PROTOCOL], folder / PROTOCOL, self.protocol.folder or folder
        )

    @property
    def item_files(self) -> dict[str, Path]:
        """The files of the table of items and of the pictures, by their path in the study."""
        return self.protocol.item_files

    @property
    def wording(self) -> list[str]:
        """Every message that can appear on the screen, so that a font can be chosen for them."""
        questions = (question.wording for question in self.protocol.questions)
        of_trials = (text for kind in self.protocol.trial_kinds for text in kind.own_wording())
        return [*self.texts.values(), *self.protocol.consent, *questions, *of_trials]

    def write(self, folder: Path, *, with_other_languages: bool = False) -> None:
        """Write the protocol, its texts and its items' files into a folder.

        `with_other_languages` adds the shipped texts of the other languages.
        """
        (folder / "texts").mkdir(parents=True)
        others = messages.LANGUAGES if with_other_languages else ()
        shipped = {texts_file(language): messages.shipped_file(language) for language in others}
        for name, text in (shipped | self.files).items():
            (folder / name).write_text(text, encoding="utf-8")
        for name, source in self.item_files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)

    @cached_property
    def hash(self) -> str:
        """The SHA-256 hash of its settings, texts and items. Comments and layout do not count."""
        return hashlib.sha256(json.dumps(self.values, sort_keys=True).encode()).hexdigest()

    def differences(self, other: "Script") -> str:
        """Return the values that differ in another script, as "name: ours -> theirs; ...".

        Beyond eight, the rest are only counted. It is "" if none differ.
        """
        pairs = {
            name: (self.values.get(name), other.values.get(name))
            for name in self.values | other.values
        }
        changes = [
            f"{name}: {_brief(ours, theirs)} -> {_brief(theirs, ours)}"
            for name, (ours, theirs) in pairs.items()
            if ours != theirs
        ]
        if len(changes) > 8:
            changes[8:] = [f"{len(changes) - 8} more"]
        return "; ".join(changes)


def new_script(protocol: Protocol) -> Script:
    """Return the script of a new study: the protocol, with the texts that ship in its language.

    Refuses a language in which no texts ship.
    """
    if (language := protocol.language.lower()) not in messages.LANGUAGES:
        raise InputError(f"No texts ship in {protocol.language!r}. Choose from: en, fr.")
    files = {PROTOCOL: as_toml(protocol), texts_file(language): messages.shipped_file(language)}
    return Script.parse(files, formats.SHIPPED, protocol.folder or Path.cwd())


def texts_file(language: str) -> str:
    """Return the path, within a study, of a language's file of texts."""
    return f"texts/{language.lower()}.toml"


def _brief(value: Any, other: Any) -> str:
    """Return a value as JSON text, or "absent" for None.

    A long text is cut to 40 characters, around where it first differs from `other`.
    """
    if isinstance(value, str) and len(value) > 40:
        pairs = zip(value, str(other or ""), strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        start = max(shared - 10, 0)
        value = f"...{value[start : start + 40]}..."
    return "absent" if value is None else json.dumps(value, ensure_ascii=False)
