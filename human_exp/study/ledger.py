"""What the ledgers of a study's computers say, taken together. No ID appears in them."""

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
    """`files` has the entries of each computer's file, by its name."""

    def __init__(
        self, study: Path, files: Mapping[str, list[Entry]], frozen: Script | None = None
    ) -> None:
        """`frozen` is the script that these files are known to freeze, to save parsing it."""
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
                    self._take(entry, path)
                self.withdrawals = withdrawals.gather(self._withdrawn)
            except InputError:
                raise
            except (LookupError, TypeError, ValueError):
                raise InputError(f"{path} is not a ledger. Restore it from a copy.") from None

    @classmethod
    def read(cls, study: Path) -> "Ledger":
        paths = json_lines.files(study / FOLDER)
        return cls(study, {path.name: _read(path) for path in paths})

    def including(self, files: Mapping[str, list[Entry]]) -> "Ledger":
        """The ledger with those entries of each file that it lacks."""
        joined = dict(self.files)
        for name, entries in files.items():
            present = joined.get(name, [])
            known = {entry["id"] for entry in present}
            joined[name] = present + [entry for entry in entries if entry["id"] not in known]
        return Ledger(self._study, joined, self.frozen)

    def with_short_tokens(self) -> "Ledger":
        files = {
            name: list(map(withdrawals.with_short_tokens, entries))
            for name, entries in self.files.items()
        }
        return self if files == self.files else Ledger(self._study, files, self.frozen)

    @property
    def withdrawn(self) -> int:
        """Someone whose consent and session were withdrawn in different copies counts once."""
        with_session = [known for known in self.withdrawals if known.session]
        return len(with_session) + sum(
            not any(
                one.tokens & other.tokens and not one.is_apart_from(other) for other in with_session
            )
            for one in self.withdrawals
            if not one.session
        )

    def bars(self, participant: str) -> bool:
        """Whether this may be the ID that someone withdrew under."""
        return any(withdrawal.bars(participant) for withdrawal in self.withdrawals)

    def has(self, entry_id: str) -> bool:
        return any(entry["id"] == entry_id for entries in self.files.values() for entry in entries)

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
            case "rescored":
                verdicts.take(entry, self.verdicts)
            case "withdrawn":
                withdrawals.with_short_tokens(entry)  # fails unless they are tokens
                self._withdrawn.append(entry)

    def _freeze(self, entry: Entry, path: Path) -> None:
        if self.frozen and (self.frozen.hash, self.frozen.files) == (entry["hash"], entry["files"]):
            return
        script = _frozen_script(entry, path, self._study)
        if self.frozen and (differences := self.frozen.differences(script)):
            raise InputError(f"{path} is of another protocol ({differences}). Move it away.")
        self.frozen = script


def items_folder(study: Path, protocol_hash: str) -> Path:
    """Where the table of items and the pictures are kept as they were when they were frozen."""
    return study / FOLDER / f"items-{protocol_hash[:12]}"


def _frozen_script(entry: Entry, path: Path, study: Path) -> Script:
    """Until the items have their frozen copy, or if that is damaged, the study's own may serve."""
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


def encode(entries: list[Entry]) -> bytes:
    return json_lines.encode(
        json_lines.numbered(entry, n, FORMAT) for n, entry in enumerate(entries)
    )


def _read(path: Path) -> list[Entry]:
    return [json_lines.unnumbered(entry) for entry in json_lines.read(path, newest=FORMAT)]


def file_name(computer: str) -> str:
    return f"computer-{computer}.jsonl"


def missing_logs_notice(count: int) -> list[str]:
    line = (
        f"Sessions that were given a group but have no log here: {count}. They are in no count. "
        "Merge or restore them."
    )
    return [line] if count else []
