"""What the ledgers of a study's computers say, taken together. No ID appears in them.

Every entry has an `id`, by which a merge recognises it. The events and their fields are:

- frozen: the `hash` (SHA-256 of the values, texts, items and pictures), the text of the `files`,
  and the names of the `item_files`.
- allocated: `session`, `group`, `condition`, and `tested_at` for someone who is tested once.
- withdrawn: `session`, and `token`, the first ten bits of the ID's SHA-256. `identities` and
  `tokens` are all that the person had, and `apart` has the codes of other people's withdrawals.
  Format 1 had whole hashes, and `presumed`, the identities that it erased on the ID alone.
- rescored: `verdicts`, true or false by a hash of the item and the answer. The higher `order`
  holds.
- amends: the earlier protocol's `hash`, and the `differences`.
- synthetic: marks a dry run.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.protocol import Cell
from human_exp.protocol.script import Script
from human_exp.study import verdicts, withdrawals

FOLDER = "ledgers"
FORMAT = 2


class Ledger:
    """The frozen protocol, allocations, verdicts and withdrawals, from every computer's ledger.

    Parameters
    ----------
    study : Path
        The study's folder.
    files : mapping
        The entries of each computer's file, by its name.
    frozen : Script, optional
        The script that these files are known to freeze, to save parsing it again.
    """

    def __init__(
        self, study: Path, files: Mapping[str, list[Entry]], frozen: Script | None = None
    ) -> None:
        """Apply every entry of the files. Refuses a malformed one, or one of another protocol."""
        self.files = files
        self.frozen = frozen
        self.synthetic = False
        self.amends: str | None = None
        self.allocations: dict[str, Cell] = {}
        self.verdicts: dict[str, verdicts.AnswerVerdict] = {}  # by the answer's key
        self._study = study
        self._withdrawn: list[Entry] = []
        self.withdrawals: list[withdrawals.Withdrawal] = []
        for name, entries in files.items():
            path = study / FOLDER / name
            try:
                for entry in entries:
                    self._apply(entry, path)
                self.withdrawals = withdrawals.gather(self._withdrawn)
            except InputError:
                raise
            except (LookupError, TypeError, ValueError):
                raise InputError(f"{path} is not a ledger. Restore it from a copy.") from None

    @classmethod
    def read(cls, study: Path) -> "Ledger":
        """Read the ledgers of all the computers from a study's folder."""
        paths = json_lines.files(study / FOLDER)
        return cls(study, {path.name: _read(path) for path in paths})

    def including(self, files: Mapping[str, list[Entry]]) -> "Ledger":
        """Return a new ledger with the entries of these files added, except those that it has."""
        joined = dict(self.files)
        for name, entries in files.items():
            present = joined.get(name, [])
            known = {entry["id"] for entry in present}
            joined[name] = present + [entry for entry in entries if entry["id"] not in known]
        return Ledger(self._study, joined, self.frozen)

    def with_short_tokens(self) -> "Ledger":
        """Return a ledger with the hashes of withdrawn IDs cut to ten bits, or else itself."""
        files = {
            name: list(map(withdrawals.with_short_tokens, entries))
            for name, entries in self.files.items()
        }
        return self if files == self.files else Ledger(self._study, files, self.frozen)

    @property
    def withdrawn(self) -> int:
        """The number of people who withdrew.

        Someone whose consent and session were withdrawn in different copies counts once.
        """
        with_session = [withdrawal for withdrawal in self.withdrawals if withdrawal.session]
        count = len(with_session)
        for withdrawal in self.withdrawals:
            same_id = (other for other in with_session if withdrawal.tokens & other.tokens)
            if not withdrawal.session and all(map(withdrawal.is_apart_from, same_id)):
                count += 1
        return count

    @property
    def withdrawn_identities(self) -> set[str]:
        """The identities of the sessions and records of everyone who withdrew."""
        return {identity for withdrawal in self.withdrawals for identity in withdrawal.identities}

    def is_withdrawn_id(self, participant: str) -> bool:
        """Return whether this may be the ID that someone withdrew under."""
        return any(withdrawal.may_have_id(participant) for withdrawal in self.withdrawals)

    def has(self, entry_id: str) -> bool:
        """Return whether any computer's ledger has the entry with this `id`."""
        return any(entry["id"] == entry_id for entries in self.files.values() for entry in entries)

    def missing_logs(self, found: Iterable[str]) -> int:
        """Count the sessions that were given a cell, but are neither `found` nor withdrawn."""
        gone = (withdrawal.identities | withdrawal.presumed for withdrawal in self.withdrawals)
        return len(set(self.allocations).difference(found, *gone))

    def _apply(self, entry: Entry, path: Path) -> None:
        """Take in what one line of a ledger's file records, in memory.

        That is a dry run, an amendment, the frozen protocol, an allocation, verdicts or a
        withdrawal. A malformed entry raises a lookup, type or value error.
        """
        if not isinstance(entry["id"], str):
            raise TypeError
        match entry["event"]:
            case "synthetic":
                self.synthetic = True
            case "amends":
                self.amends = entry["hash"]
            case "frozen":
                self._freeze(entry, path)
            case "allocated":
                self.allocations[entry["session"]] = Cell.read(entry)
            case "rescored":
                verdicts.update_from(entry, self.verdicts)
            case "withdrawn":
                withdrawals.with_short_tokens(entry)  # raises if its hashes are malformed
                self._withdrawn.append(entry)

    def _freeze(self, entry: Entry, path: Path) -> None:
        """Set `frozen` to the protocol and texts in a ledger's "frozen" entry.

        Refuses an entry that was altered, or that differs from the protocol frozen by an earlier
        one.
        """
        if self.frozen and (self.frozen.hash, self.frozen.files) == (entry["hash"], entry["files"]):
            return
        script = _frozen_script(entry, path, self._study)
        if self.frozen and (differences := self.frozen.differences(script)):
            raise InputError(f"{path} is of another protocol ({differences}). Move it away.")
        self.frozen = script


def items_folder(study: Path, protocol_hash: str) -> Path:
    """Return the folder that keeps the table of items and the pictures as they were frozen."""
    return study / FOLDER / f"items-{protocol_hash[:12]}"


def _frozen_script(entry: Entry, path: Path, study: Path) -> Script:
    """Return the protocol and texts in a "frozen" entry. Refuses them if their hash differs.

    The items come from their frozen copy. If that is missing or damaged, the study's own may serve.
    """
    copy, problem = items_folder(study, entry["hash"]), ""
    for folder in [copy, study] if copy.is_dir() else [study]:
        try:
            script = Script.parse(entry["files"], path, items_in=folder)
        except InputError as error:
            problem = problem or str(error)
        else:
            if script.hash == entry["hash"]:
                return script
    if entry.get("item_files"):
        raise InputError(
            f"The protocol in {path}, or its items in {copy}, are missing or were altered. Restore "
            "them from a copy."
        )
    raise InputError(
        problem or f"The protocol in {path} was altered. Restore the file from a copy."
    )


def _read(path: Path) -> list[Entry]:
    """Return the entries of one computer's ledger, without their numbers."""
    return [json_lines.unnumbered(entry) for entry in json_lines.read(path, newest=FORMAT)]


def file_name(computer: str) -> str:
    """Return the name of a computer's ledger."""
    return f"computer-{computer}.jsonl"


def missing_logs_notice(count: int) -> list[str]:
    """Return a list with a warning that so many logs are missing, or an empty one for 0."""
    line = (
        f"Sessions that were given a group but have no log here: {count}. They are in no count. "
        "Merge or restore them."
    )
    return [line] if count else []
