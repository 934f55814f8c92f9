"""A study: a folder with a protocol, a log for each session and a ledger for each computer."""

import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from human_exp import identifiers, journal, ledger
from human_exp.errors import StudyError
from human_exp.ledger import Ledger
from human_exp.protocol import Protocol
from human_exp.protocol_files import PROTOCOL, Script, new_script
from human_exp.sessions import Session, read_session


class Study:
    """Opens the study in `folder`. `computer` names the ledger to write; by default the host's."""

    def __init__(self, folder: str | Path, computer: str | None = None) -> None:
        self.folder = Path(folder)
        if not (self.folder / PROTOCOL).is_file():
            raise StudyError(
                f"{folder} is not a study: it has no {PROTOCOL}. Make one with `rsrn study new`."
            )
        name = computer or platform.node().partition(".")[0]
        self.computer = re.sub(r"[^\w-]", "-", name).casefold()[:60]
        self._known: dict[Path, tuple[tuple[int, int], Session]] = {}

    @classmethod
    def create(cls, folder: str | Path, protocol: Protocol | None = None) -> Self:
        return cls.from_script(folder, new_script(protocol or Protocol()))

    @classmethod
    def from_script(cls, folder: str | Path, script: Script, computer: str | None = None) -> Self:
        make_new_folder(Path(folder))
        (Path(folder) / "sessions").mkdir()
        script.write(Path(folder))
        return cls(folder, computer)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def ledger(self) -> Ledger:
        return Ledger.read(self.folder)

    @property
    def script(self) -> Script:
        """The frozen script if there is one, whatever has been done to the files since."""
        return self.ledger.frozen or Script.read(self.folder)

    @property
    def protocol(self) -> Protocol:
        return self.script.protocol

    @property
    def synthetic(self) -> bool:
        return self.ledger.synthetic

    @property
    def withdrawals(self) -> int:
        return len(self.ledger.withdrawn_tokens)

    def unedited_script(self) -> Script:
        """The script to run. Refuses files that were edited after they were frozen."""
        script, frozen = Script.read(self.folder), self.ledger.frozen
        if frozen and (differences := frozen.differences(script)):
            raise StudyError(
                f"The protocol of {self.folder} was edited after it was frozen ({differences}). "
                f"Undo that, or make an amended version: rsrn study amend {self.folder} --out NEW"
            )
        return script

    def sessions(self, *, pilots: bool = False) -> list[Session]:
        """The real sessions in the order they started, or else the pilots."""
        sessions, problems = self.readable_sessions(pilots=pilots)
        if problems:
            raise StudyError(problems[0])
        return sessions

    def readable_sessions(self, *, pilots: bool = False) -> tuple[list[Session], list[str]]:
        """The sessions, and a line on each log that cannot be used: it must not stop the lab."""
        record = self.ledger
        sessions: dict[str, Session] = {}
        problems = []
        for path in journal.files(self.folder / _logs(pilots)):
            try:
                session = self._read(path)
                if session.id not in record.withdrawn_sessions:
                    self._check_belongs(session, record, pilots)
                    if (twin := sessions.setdefault(session.id, session)) is not session:
                        raise StudyError(f"{path} is a copy of {twin.path}. Move one away.")
            except StudyError as error:
                problems.append(str(error))
        return sorted(sessions.values(), key=lambda s: (s.started, s.participant)), problems

    def session(self, participant: str, *, pilot: bool = False) -> Session | None:
        path = self.log_path(participant, pilot=pilot)
        return read_session(path) if path.exists() else None

    def log_path(self, participant: str, *, pilot: bool = False) -> Path:
        return self.folder / _logs(pilot) / identifiers.file_name(participant)

    def enter(self, event: str, **fields: Any) -> None:
        """Adds an entry to this computer's ledger."""
        with self.lock():
            self.include([journal.stamped(event, **fields)])

    def include(self, entries: list[journal.Entry]) -> None:
        """Adds stamped entries to this computer's ledger. The caller holds the study's lock."""
        journal.include(self.folder / ledger.FOLDER / f"computer-{self.computer}.jsonl", entries)

    @contextmanager
    def lock(self, participant: str | None = None) -> Iterator[None]:
        """Sole use of one participant's log or, briefly, of the rest of the study."""
        lock = self._file_lock(participant)
        try:
            lock.acquire(timeout=1 if participant else 60)
        except Timeout:
            what = (
                f"The session of {participant} is running" if participant else "The study is busy"
            )
            raise StudyError(f"{what} in another window. Let that finish first.") from None
        try:
            yield
        finally:
            lock.release()

    def is_running(self, session: Session) -> bool:
        lock = self._file_lock(session.participant)
        if not (session.resumable and Path(lock.lock_file).exists()):
            return False
        try:
            with lock.acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _read(self, path: Path) -> Session:
        """Following a running session must not mean reading every other log again."""
        status = path.stat()
        state = status.st_size, status.st_mtime_ns
        if path not in self._known or self._known[path][0] != state:
            self._known[path] = state, read_session(path)
        return self._known[path][1]

    def _file_lock(self, participant: str | None) -> FileLock:
        name = identifiers.token(participant)[:16] if participant else "study"
        return FileLock(self.folder / ".locks" / f"{name}.lock")

    def _check_belongs(self, session: Session, record: Ledger, pilot: bool) -> None:
        path = session.path
        if session.pilot != pilot or path != self.log_path(session.participant, pilot=pilot):
            proper = self.log_path(session.participant, pilot=session.pilot)
            raise StudyError(f"{path} belongs at {proper}. Move it there, or away if it is a copy.")
        if pilot:
            return
        if not record.frozen:
            raise StudyError(f"{self.folder / ledger.FOLDER} is missing. Restore it from a copy.")
        if (session.protocol_hash, session.synthetic) != (record.frozen.hash, record.synthetic):
            raise StudyError(f"{path} is from another study or a dry run. Move it away.")


def make_new_folder(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise StudyError(f"{folder} already exists and is not empty. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _logs(pilots: bool) -> str:
    return "pilots" if pilots else "sessions"
