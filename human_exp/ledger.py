"""What the ledgers of a study's computers say, taken together. No ID appears in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from human_exp import identifiers, journal
from human_exp.errors import StudyError
from human_exp.journal import Entry
from human_exp.protocol_files import Script

FOLDER = "ledgers"


@dataclass
class Ledger:
    frozen: Script | None = None
    synthetic: bool = False
    allocated_sessions: set[str] = field(default_factory=set)
    withdrawn_tokens: set[str] = field(default_factory=set)
    withdrawn_sessions: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, study: Path) -> "Ledger":
        ledger = cls()
        for path in journal.files(study / FOLDER):
            for entry in journal.read(path):
                try:
                    ledger._take(entry, path)
                except (LookupError, TypeError):
                    raise StudyError(f"{path} is not a ledger. Restore it from a copy.") from None
        return ledger

    def has_withdrawn(self, participant: str) -> bool:
        return identifiers.token(participant) in self.withdrawn_tokens

    def missing_logs(self, found: Iterable[str]) -> list[str]:
        """A line on the sessions that were given a group and are not among these, if any."""
        missing = self.allocated_sessions - self.withdrawn_sessions - set(found)
        line = (
            f"Sessions that were given a group but have no log here: {len(missing)}. They are in "
            "no count. Merge or restore them, unless they crashed before their first screen."
        )
        return [line] if missing else []

    def _take(self, entry: Entry, path: Path) -> None:
        match entry["event"]:
            case "synthetic":
                self.synthetic = True
            case "frozen":
                script = Script.parse(entry["files"], path)
                if self.frozen and (differences := self.frozen.differences(script)):
                    raise StudyError(
                        f"{path} is of another protocol ({differences}). Move it away."
                    )
                self.frozen = script
            case "allocated":
                self.allocated_sessions.add(entry["session"])
            case "withdrawn":
                self.withdrawn_tokens.add(entry["token"])
                if entry["session"]:
                    self.withdrawn_sessions.add(entry["session"])
