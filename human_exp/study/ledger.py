"""What the ledgers of a study's computers say, taken together. No ID appears in them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from engine.errors import InputError
from human_exp import json_lines
from human_exp.json_lines import Entry
from human_exp.protocol import Cell
from human_exp.protocol.script import Script
from human_exp.study import identifiers, withdrawals

FOLDER = "ledgers"


class Ledger:
    """`files` has the entries of each computer's file, by its name."""

    def __init__(self, study: Path, files: Mapping[str, list[Entry]]) -> None:
        self.files = files
        self.frozen: Script | None = None
        self.synthetic = False
        self.amends: str | None = None
        self.allocations: dict[str, Cell] = {}
        self._study = study
        self._withdrawn: list[Entry] = []
        self.withdrawals: list[withdrawals.Withdrawal] = []
        for name, entries in files.items():
            path = study / FOLDER / name
            try:
                for entry in entries:
                    self._take(entry, path)
                self.withdrawals = withdrawals.gather(self._withdrawn)
            except (LookupError, TypeError):
                raise InputError(f"{path} is not a ledger. Restore it from a copy.") from None

    @classmethod
    def read(cls, study: Path) -> "Ledger":
        paths = json_lines.files(study / FOLDER)
        return cls(study, {path.name: json_lines.read(path) for path in paths})

    def including(self, files: Mapping[str, list[Entry]]) -> "Ledger":
        """The ledger with those entries of each file that it lacks."""
        joined = dict(self.files)
        for name, entries in files.items():
            present = joined.get(name, [])
            known = {entry["id"] for entry in present}
            new = (json_lines.unnumbered(entry) for entry in entries if entry["id"] not in known)
            numbered = [json_lines.numbered(entry, n) for n, entry in enumerate(new, len(present))]
            joined[name] = present + numbered
        return Ledger(self._study, joined)

    @property
    def withdrawn(self) -> int:
        """Someone whose consent and session were withdrawn in different copies counts once."""
        with_session = [each for each in self.withdrawals if each.session]
        known = {token for each in with_session for token in each.tokens}
        return len(with_session) + sum(not each.tokens & known for each in self.withdrawals)

    def bars(self, participant: str) -> bool:
        token = identifiers.token(participant)
        return any(token in each.barred for each in self.withdrawals)

    def missing_logs(self, found: Iterable[str]) -> int:
        """The sessions that were given a group, and are neither among these nor withdrawn."""
        gone = (each.identities | each.presumed for each in self.withdrawals)
        return len(set(self.allocations).difference(found, *gone))

    def _take(self, entry: Entry, path: Path) -> None:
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
            case "withdrawn":
                self._withdrawn.append(entry)

    def _freeze(self, entry: Entry, path: Path) -> None:
        script = Script.parse(entry["files"], path)
        if script.hash != entry["hash"]:
            raise InputError(f"The protocol in {path} was altered. Restore the file from a copy.")
        if self.frozen and (differences := self.frozen.differences(script)):
            raise InputError(f"{path} is of another protocol ({differences}). Move it away.")
        self.frozen = script


def file_name(computer: str) -> str:
    return f"computer-{computer}.jsonl"


def missing_logs_notice(count: int) -> list[str]:
    line = (
        f"Sessions that were given a group but have no log here: {count}. They are in no count. "
        "Merge or restore them."
    )
    return [line] if count else []
