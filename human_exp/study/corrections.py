"""Corrections: changing IDs, abandoning or excluding a session, changing the protocol."""

from pathlib import Path

from engine.errors import InputError
from engine.files.folders import is_unused
from human_exp import json_lines
from human_exp.protocol.reading import read_utf8
from human_exp.protocol.script import PROTOCOL, Script
from human_exp.session.results import Session
from human_exp.study import filing, identifiers, locks
from human_exp.study.consent import MAX_NOTE
from human_exp.study.contents import Contents
from human_exp.study.study import Study


def rename(study: Study, participant: str, new: str, *, session_only: bool = False) -> str:
    """Give a person another ID, and rename their files.

    If the new ID has only a consent, the session is joined to it. Refuses an ID that is taken or
    may have been withdrawn, and a join of records whose demographics differ.

    Parameters
    ----------
    study : Study
        The study that has the person.
    participant, new : str
        Their present ID, and the one that they should have.
    session_only : bool
        Whether to move only the session. What was recorded before it began then stays under the
        old ID, for the person whose ID was typed by mistake.

    Returns
    -------
    str
        What was done, to tell the experimenter.
    """
    new = identifiers.checked(new)
    with study.changing() as contents:
        person, holder = contents.person(participant), contents.find(new)
        if holder is person:
            holder = None
        contents.check_not_withdrawn(new)
        if holder and holder.session and person.session:
            raise InputError(
                f"The ID {new} is taken. Choose another, or exchange the two IDs with --swap."
            )
        if session_only:
            if not (person.session and person.earlier_records):
                raise InputError(
                    f"{participant} has no session with a record from before it. Drop "
                    "--session-only."
                )
            staying = [
                person.entry("named", person=identity, participant=person.participant)
                for identity in person.earlier_records
            ]
            contents.add([*person.join_entries(None), *staying, *person.rename_entries(new)])
        elif holder and holder.contradicts(person):
            raise InputError(
                f"{participant} and {new} have different demographics, so they are not joined. "
                "Correct those, or move just the session with --session-only."
            )
        else:
            contents.add(person.rename_entries(new))
        filing.save(contents)
    if holder:
        return f"{participant} is now {new}, joined to what was under that ID."
    return f"{participant} is now {new}."


def swap(study: Study, one: str, other: str) -> str:
    """Exchange two people's IDs, on disk. Each keeps their own session, consent and notes.

    Refuses the same ID twice, and a repeat of a swap in the same order.

    Parameters
    ----------
    study : Study
        The study that has both people.
    one, other : str
        The two IDs. To undo a swap, give them in the other order.

    Returns
    -------
    str
        What was done, to tell the experimenter.
    """
    with study.changing() as contents:
        first, second = contents.person(one), contents.person(other)
        if first is second:
            raise InputError(f"{one} and {other} are the same ID. Name two.")
        # Whoever repeats a command that was killed must not undo it unawares.
        if second.naming.get("swapped_from") == first.key == first.naming.get("swapped_from"):
            raise InputError(
                f"{one} and {other} have been swapped already. To swap them back, name them in "
                "the other order."
            )
        contents.add(
            first.rename_entries(second.participant, swapped_from=first.key)
            + second.rename_entries(first.participant, swapped_from=first.key)
        )
        filing.save(contents)
    return f"{one} is now {other}, and {other} is now {one}."


def abandon(study: Study, participant: str) -> None:
    """Record that a session will never be resumed. Its data stays, and its slot is filled again.

    Refuses a session that is over or still running.

    Parameters
    ----------
    study : Study
        The study that has the session.
    participant : str
        The ID.
    """
    with study.changing() as contents:
        session = _existing_session(contents, participant)
        if not session.resumable:
            raise InputError(f"The session of {session.participant} is already over.")
        if locks.is_running(study.folder, session.path):
            raise InputError(f"The session of {session.participant} is running. Quit it first.")
        contents.add([contents.person(participant).entry("abandoned")])
        filing.save(contents)


def exclude(study: Study, participant: str, reason: str) -> str:
    """Keep a session out of the analysis and free its slot, until `reinstate` undoes that.

    Refuses a reason that is empty or too long.

    Parameters
    ----------
    study : Study
        The study that has the session.
    participant : str
        The ID.
    reason : str
        It appears in the report, but not in a de-identified export.

    Returns
    -------
    str
        What was done, to tell the experimenter.
    """
    reason = reason.strip()
    if not 0 < len(reason) <= MAX_NOTE:
        raise InputError(f"Give a reason for the exclusion, of up to {MAX_NOTE} characters.")
    _record_exclusion(study, participant, reason)
    return f"The session of {participant} is excluded. Its data is kept, and its slot is refilled."


def reinstate(study: Study, participant: str) -> str:
    """Undo `exclude`, so that the session counts again.

    Refuses a session that was not excluded by hand.

    Parameters
    ----------
    study : Study
        The study that has the session.
    participant : str
        The ID.

    Returns
    -------
    str
        What was done, to tell the experimenter.
    """
    _record_exclusion(study, participant, "")
    return f"The session of {participant} is no longer excluded by hand."


def _existing_session(contents: Contents, participant: str) -> Session:
    """Return the session of this ID, or refuse an ID that has none."""
    session = contents.session_of(participant)
    if session is None:
        raise InputError(f"{contents.folder} has no session of {participant}. Check the ID.")
    return session


def _record_exclusion(study: Study, participant: str, reason: str) -> None:
    """Save the reason for excluding a session in its record. An empty one undoes the exclusion.

    Refuses an ID without a session, and undoing an exclusion that was not made by hand.
    """
    with study.changing() as contents:
        session = _existing_session(contents, participant)
        if not (reason or session.set_aside):
            raise InputError(f"The session of {participant} was not excluded by hand.")
        contents.add([contents.person(participant).entry("excluded", reason=reason)])
        filing.save(contents)


def edit(study: Study, files: dict[str, str], before: dict[str, str]) -> None:
    """Write edited protocol and text files into a study. Both dicts have the paths as keys.

    `files` has the new text and `before` the text that was edited. Only files that differ are
    written. Refuses an invalid or frozen protocol, and a file that another program has changed.
    """
    with study.changing() as contents:
        if contents.ledger.frozen:
            raise InputError(f"The protocol of {study.folder} is frozen. Amend it instead.")
        Script.parse(files, study.folder).check_fit_to_run(study.folder)
        paths = {study.folder / name: name for name in files if files[name] != before[name]}
        for path, name in paths.items():
            if read_utf8(path) != before[name]:
                raise InputError(f"{path} was changed by another program. Open it again.")
        filing.save(contents, {path: files[name].encode() for path, name in paths.items()}, paths)


def amend(study: Study, out: str | Path) -> Study:
    """Move the edits of a frozen protocol into a new study, and put the frozen files back.

    Refuses a protocol that is not frozen yet.

    Parameters
    ----------
    study : Study
        A study whose protocol or texts were edited after its first session.
    out : str or Path
        A new or empty folder.

    Returns
    -------
    Study
        The new study, which has the edits and no sessions.
    """
    with study.changing() as contents:
        if not (frozen := contents.ledger.frozen):
            raise InputError(f"The protocol of {study.folder} is not frozen yet. Just edit it.")
        edited = Script.read(study.folder)
        if not _is_amendment(Path(out), frozen, edited):
            with Study.draft(out, edited) as amended, amended.changing() as new:
                differences = frozen.differences(edited)
                entry = json_lines.stamped("amends", hash=frozen.hash, differences=differences)
                new.add_to_ledger(study.computer, [entry])
                filing.save(new)
        files: dict[Path, bytes | Path] = {
            study.folder / name: text.encode() for name, text in frozen.files.items()
        }
        for name, source in frozen.item_files.items():
            path = study.folder / name
            if not (path.is_file() and path.read_bytes() == source.read_bytes()):
                files[path] = source
        filing.save(contents, files, [path for path in files if path.exists()])
    return Study(out, study.computer)


def _is_amendment(folder: Path, frozen: Script, edited: Script) -> bool:
    """Return whether a folder already holds this amendment, from a command that was cut short."""
    if is_unused(folder) or not (folder / PROTOCOL).is_file() or frozen.hash == edited.hash:
        return False
    with Study(folder).reading() as contents:
        return (contents.ledger.amends, contents.script.hash) == (frozen.hash, edited.hash)
