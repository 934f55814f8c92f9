"""A study: a folder with a protocol, a log for each session and a ledger for each computer."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from engine.errors import InputError
from engine.files.folders import new_folder
from human_exp import this_computer
from human_exp.protocol import Protocol
from human_exp.protocol.script import PROTOCOL, Script, new_script
from human_exp.session.results import Session
from human_exp.study import identifiers, locks, logs, transaction
from human_exp.study.contents import Contents
from human_exp.study.logs import FileCache, Log


class Study:
    """A study: a folder with a protocol and the sessions that were run under it.

    Parameters
    ----------
    folder : str or Path
        A folder made by `Study.create` or `rsrn study new`.
    computer : str, optional
        Whose ledger to write and whose groups to balance. By default this computer's.

    Examples
    --------
    >>> study = Study.create("memory", Protocol(rest_minutes=2))
    >>> Study("memory").protocol.rest_minutes
    2.0
    >>> study.sessions()
    []
    """

    def __init__(self, folder: str | Path, computer: str | None = None) -> None:
        """Open a study without reading it yet. Refuses a folder that has no protocol."""
        self.folder = Path(folder)
        if not ((self.folder / PROTOCOL).is_file() or transaction.is_cut_short(self.folder)):
            raise InputError(
                f"{folder} is not a study: it has no {PROTOCOL}. Make one with `rsrn study new`."
            )
        self._computer = computer
        self._read_log = FileCache(Log.read)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    @classmethod
    def create(cls, folder: str | Path, protocol: Protocol | None = None) -> Self:
        """Make a study in a new or empty folder.

        Parameters
        ----------
        folder : str or Path
            Where to put it.
        protocol : Protocol, optional
            By default the paper's. `load_design` gives others.

        Returns
        -------
        Study
        """
        with cls.draft(folder, new_script(protocol or Protocol())):
            pass
        return cls(folder)

    @classmethod
    @contextmanager
    def draft(
        cls, folder: str | Path, script: Script, computer: str | None = None
    ) -> Iterator[Self]:
        """Yield a new study with this script, which appears in `folder` only if the block succeeds.

        Refuses a folder that is not empty.
        """
        with new_folder(Path(folder)) as draft:
            (draft / logs.FOLDER).mkdir()
            script.write(draft, with_other_languages=True)
            yield cls(draft, computer)

    @cached_property
    def computer(self) -> str:
        """The name under which this computer writes its ledger and balances its groups."""
        return this_computer.safe_name(self._computer) if self._computer else this_computer.name()

    @property
    def name(self) -> str:
        """The name of the study's folder."""
        return self.folder.resolve().name

    @property
    def protocol(self) -> Protocol:
        """The protocol that the first session froze or, until then, the one in its file."""
        with self.reading() as contents:
            return contents.script.protocol

    def sessions(self, *, pilots: bool = False) -> list[Session]:
        """Return the study's sessions, in the order in which they started.

        Refuses a study with a damaged file, a shared ID, or someone who may have withdrawn.

        Parameters
        ----------
        pilots : bool
            Whether to return the pilots instead.

        Returns
        -------
        list of Session
            Whatever their status.
        """
        with self.reading() as contents:
            return contents.sessions(pilots=pilots)

    def session(self, participant: str, *, pilot: bool = False) -> Session | None:
        """Return one participant's session.

        Parameters
        ----------
        participant : str
            The ID, in any case.
        pilot : bool
            Whether to return the pilot of this ID instead.

        Returns
        -------
        Session or None
            None if there is no such session.
        """
        with self.reading() as contents:
            return contents.session_of(participant, pilot=pilot)

    def log_path(self, participant: str, *, pilot: bool = False) -> Path:
        """Return the path for the log of this ID's session or pilot, whether or not it exists."""
        folder = logs.PILOTS if pilot else logs.FOLDER
        return self.folder / folder / identifiers.file_name(participant)

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        """Lock the study, read its contents and yield them. A read-only disk is not locked."""
        with locks.for_reading(self.folder):
            yield self.contents()

    @contextmanager
    def changing(self) -> Iterator[Contents]:
        """Lock the study and yield its contents, to be changed and given to `filing.save`."""
        with locks.for_changing(self.folder):
            yield self.contents()

    def contents(self) -> Contents:
        """Read the study's contents without locking it. The caller must hold the lock."""
        return Contents(self.folder, self._read_log)
