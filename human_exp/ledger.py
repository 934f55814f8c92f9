"""What the ledgers of a study's computers say, taken together. No ID appears in them."""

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
            case "withdrawn":
                self.withdrawn_tokens.add(entry["token"])
                if entry["session"]:
                    self.withdrawn_sessions.add(entry["session"])
