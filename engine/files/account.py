"""The account of how a user's file was read, which is shown, stored and can be followed again."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files.atomic import write_text
from engine.files.options import ReadOptions, as_flags, check_options, combined
from engine.files.text import read_text
from engine.words import listed

ACCOUNT_FILE = "reading.json"
FORMAT = 1
_MOST_NAMED, _MOST_COLUMNS_NAMED = 8, 14


@dataclass
class Account:
    """What a file or folder was taken to be: the role of each part of it, and what was left out.

    `lines` says it all in sentences. `omissions` has every part that was left out, by the reason,
    also where the sentence names only the first few.
    """

    source: Path
    options: ReadOptions
    unit: str | None = None  # of a text: what --as says that a symbol is
    summary: str = ""  # what the source is, and how large
    sheets: list[str] = field(default_factory=list)  # all that it has, used or not
    roles: dict[str, list[str]] = field(default_factory=dict)  # the headings of each
    notes: list[str] = field(default_factory=list)  # what was left out, and how values were read
    omissions: dict[str, list[str]] = field(default_factory=dict)
    sha256: str = ""  # of all the files that were read
    choices: dict[str, Any] = field(default_factory=dict)  # what an analysis was asked to look at

    @property
    def lines(self) -> list[str]:
        """The account as sentences: the source, the columns' roles, and what was left out."""
        roles = "; ".join(f"{role} = {_columns(own)}" for role, own in self.roles.items())
        return [self.summary, *([f"Columns: {roles}."] if roles else []), *self.notes]

    def say(self, line: str) -> None:
        """Add a sentence to the account's notes, unless it is already there."""
        if line not in self.notes:
            self.notes.append(line)

    def leave_out(self, what: str, names: Iterable[str]) -> None:
        """Record parts that are not used, as in ``leave_out("Columns not used", ["age"])``.

        All the names go into `omissions`, and a sentence with the first few into the notes. With no
        names it does nothing.
        """
        if names := list(names):
            self.omissions.setdefault(what, []).extend(names)
            self.say(f"{what}: {some_of(names)}.")

    def add_contents(self, data: bytes) -> str:
        """Add a file's bytes to the checksum of the source, and return their own checksum."""
        own = hashlib.sha256(data).hexdigest()
        self.sha256 = (
            hashlib.sha256((self.sha256 + own).encode()).hexdigest() if self.sha256 else own
        )
        return own

    def save(self, folder: Path) -> None:
        """Write `reading.json` into a folder. Any command takes it in place of the source."""
        fields = {
            "format": FORMAT,
            "source": _without_user_name(self.source.absolute()),
            "sha256": self.sha256,
            "options": self.options,
            "unit": self.unit,
            "flags": as_flags(self.options),
            "choices": self.choices,
            "account": self.lines,
            "roles": self.roles,
            "left_out": self.omissions,
        }
        write_text(folder / ACCOUNT_FILE, json.dumps(fields, indent=1, ensure_ascii=False) + "\n")

    def __str__(self) -> str:
        """Return the account's sentences, one a line."""
        return "\n".join(self.lines)


def _without_user_name(path: Path) -> str:
    """Return a path with ~ for the home folder, whose name should not go into shared results."""
    if path.is_relative_to(Path.home()):
        return str("~" / path.relative_to(Path.home()))
    return str(path)


def start_account(path: Path, options: ReadOptions) -> tuple[Account, str]:
    """Return a new `Account` of a source, and the checksum that the source must have.

    If the path is a stored `reading.json`, the account is of the source that it names, with the
    stored options added. For any other path the checksum is empty, since any will do. Raises
    `InputError` for invalid options, and for a stored account that is damaged or too new.
    """
    check_options(options)
    if path.name != ACCOUNT_FILE:
        return Account(path, options), ""
    try:
        stored: dict[str, Any] = json.loads(read_text(path))
        if stored["format"] > FORMAT:
            raise InputError(f"{path} was saved by a newer RSRN Lab. Upgrade to open it.")
        check_options(stored["options"])
        options = combined(stored["options"], options)
        account = Account(
            path.parent / Path(stored["source"]).expanduser(), options, stored["unit"]
        )
        account.choices = dict(stored.get("choices", {}))
        return account, stored["sha256"]
    except (json.JSONDecodeError, LookupError, TypeError):
        raise InputError(f"{path} is damaged, or is not the account of a reading.") from None


def require_unchanged(account: Account, sha256: str) -> None:
    """Raise `InputError` if the source's checksum is not `sha256`. An empty one always passes."""
    if sha256 and sha256 != account.sha256:
        raise InputError(
            f"{account.source} has changed since {ACCOUNT_FILE} was written. To read it as it is "
            f"now, give its own path. {as_flags(account.options)}".strip()
        )


def some_of(names: Sequence[str]) -> str:
    """Join names as in "a, b and c". Over eight are cut short, as in "… and 12 more".

    No names give "none".
    """
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 2], f"{len(names) - _MOST_NAMED + 2:,} more"]
    return listed(names) if names else "none"


def _columns(headings: Sequence[str]) -> str:
    """List some headings for the account. Of many, give their number, the first and the last."""
    if len(headings) <= _MOST_COLUMNS_NAMED:
        return listed(headings)
    return f"{len(headings):,} columns, from {headings[0]} to {headings[-1]}"
