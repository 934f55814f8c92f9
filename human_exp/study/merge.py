"""Joining the copies of a study. Everything is checked before anything is written."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from engine.errors import InputError
from engine.files.folders import is_unused
from human_exp.study import locks, logs
from human_exp.study.contents import Contents
from human_exp.study.erasure import Erasure
from human_exp.study.people import Person
from human_exp.study.rescoring import near_misses_in
from human_exp.study.study import Study


@dataclass
class Merged:
    """What a merge did: its counts of sessions, and remarks for the experimenter."""

    added: int = 0
    extended: int = 0
    unchanged: int = 0
    erased: int = 0
    left_outside: bool = False  # outputs that hold withdrawn people await confirmation
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        """Return a sentence with the counts of sessions, and a line for each remark."""
        counts = (
            f"{self.added} sessions added, {self.extended} extended, {self.unchanged} already "
            f"here, {self.erased} erased as withdrawn."
        )
        return "\n".join([counts, *self.remarks])


def merge(folder: str | Path, sources: Sequence[Study]) -> Merged:
    """Bring the sessions, ledgers and records of other copies of a study into one folder.

    The sources are not changed, and their pilots stay with them. Data of anyone who withdrew in any
    copy is deleted from the folder. If the copies conflict, `InputError` is raised and nothing is
    written.

    Parameters
    ----------
    folder : str or Path
        One copy of the study, or a new folder.
    sources : list of Study
        The other copies.

    Returns
    -------
    Merged
        The numbers of sessions `added`, `extended`, `unchanged` and `erased`, and any `remarks`.
    """
    if not sources:
        raise InputError("Name at least one copy of the study to merge from.")
    if not is_unused(Path(folder)):
        return _merge(Study(folder), sources, is_new=False)
    with sources[0].reading() as first:
        script = first.script
    with Study.draft(folder, script) as target:
        return _merge(target, sources, is_new=True)


def _merge(target: Study, sources: Sequence[Study], is_new: bool) -> Merged:
    """Lock all the copies, check that they fit together, and save their union in the target.

    Data of people who withdrew is deleted from the target. Returns the counts and remarks. A target
    that `is_new` is not checked against the sources.
    """
    studies = {study.folder.resolve(): study for study in (*sources, target)}
    with ExitStack() as stack:
        for _, study in sorted(studies.items()):  # in one order, lest two merges wait on each other
            lock = locks.for_changing if study is target else locks.for_reading
            stack.enter_context(lock(study.folder))
        before, united = target.contents(), target.contents()
        others = [study.contents() for study in studies.values() if study is not target]
        copies = others if is_new else [before, *others]
        _check_protocols(copies)
        united.unite(others)
        erasure = Erasure.of_withdrawn(united, target.computer)
        disagreements = _check_people(united, copies, erasure.found.inside)
        disagreements += _disputed_verdicts(united, copies)
        merged = _count_sessions(before, united)
        merged.left_outside = bool(erasure.found.outside)
        merged.remarks = disagreements + erasure.carry_out(outside=False).splitlines()
        merged.remarks += [
            f"{other.folder} still holds a withdrawn participant's data. Merge into it, too."
            for other in others
            if _holds_withdrawn(other, united)
        ]
        return merged


def _check_protocols(copies: list[Contents]) -> None:
    """Refuse copies that have different protocols, or a dry run with a real study."""
    first = copies[0]
    for other in copies[1:]:
        if differences := first.script.differences(other.script):
            raise InputError(
                f"{first.folder} and {other.folder} have different protocols ({differences}). "
                "Analyse them as separate studies."
            )
        if first.ledger.synthetic != other.ledger.synthetic:
            dry, real = (first, other) if first.ledger.synthetic else (other, first)
            raise InputError(
                f"{dry.folder} is a dry run and {real.folder} is not. Merge dry runs into one "
                "another, or into a folder that does not exist yet."
            )


def _check_people(united: Contents, copies: list[Contents], to_erase: set[Path]) -> list[str]:
    """Refuse copies whose people cannot be merged, and return a line on each overruled correction.

    It refuses a damaged file that is not a pilot's or `to_erase`, a shared ID, a possible
    withdrawal, and demographics that differ under one ID.
    """
    owners = [
        {identity: person for person in copy.people for identity in person.identities}
        for copy in copies
    ]

    def versions(person: Person) -> list[tuple[Path, Person]]:
        """Return each copy's folder and its version of a person, first those with the final ID."""
        found = []
        for copy, owner_of in zip(copies, owners, strict=True):
            known = sorted(person.identities & owner_of.keys())
            found += [
                (copy.folder, same) for same in dict.fromkeys(map(owner_of.__getitem__, known))
            ]
        return sorted(found, key=lambda pair: (pair[1].key != person.key, not pair[1].session))

    def place(person: Person) -> tuple[Path, str]:
        """Return the copy in which to correct a person, and their ID there."""
        places = ((folder, version.participant) for folder, version in versions(person))
        return next(places, (united.folder, person.participant))

    for copy in copies:
        for path, problem in copy.unreadable.items():
            if path.parent.name != logs.PILOTS and path not in to_erase:
                raise InputError(problem)
    if conflicts := united.conflicts(place):
        more = f" There are {len(conflicts) - 3} more conflicts." if len(conflicts) > 3 else ""
        first = conflicts[0]  # its class is kept, so that the window can ask about a withdrawal
        first.args = (". ".join(map(str, conflicts[:3])) + more,)
        raise first
    disagreements: list[str] = []
    for person in united.people:
        united.session(person)  # refuses a log that is damaged or does not belong
        for (here, one), (there, other) in combinations(versions(person), 2):
            if one.contradicts(other) and not one.identities & other.identities:
                raise InputError(
                    f"{one.participant} has other demographics in {here} than {other.participant} "
                    f"in {there}. If they are two people, give one a new ID with `rsrn study "
                    "rename`. If not, correct it with `rsrn study consent`."
                )
            disagreements += _disagreements(person, (here, one), (there, other))
    return list(dict.fromkeys(disagreements))


def _disagreements(person: Person, *versions: tuple[Path, Person]) -> Iterator[str]:
    """Yield a message on each detail of a person that two copies independently set differently.

    The details are the ID, the demographics and the exclusion. `versions` are two (folder, person)
    pairs, and `person` is the merged one, whose later value holds.
    """
    (here, one), (there, other) = versions
    ours, theirs = one.decisions, other.decisions
    for what in sorted(ours.keys() & theirs.keys()):
        (our_entry, our_value), (their_entry, their_value) = ours[what], theirs[what]
        if one.has(their_entry) or other.has(our_entry):
            continue
        if str(our_value).casefold() != str(their_value).casefold():
            yield (
                f"The {what} of {person.participant} was set to {our_value!r} in {here} and to "
                f"{their_value!r} in {there}. The later, {person.decisions[what][1]!r}, holds. If "
                "that is wrong, correct it again."
            )


def _disputed_verdicts(united: Contents, copies: list[Contents]) -> list[str]:
    """Return a line on each near miss that two copies rescored in different ways."""
    disputed = set()
    for one, other in combinations((copy.ledger for copy in copies), 2):
        for key in one.verdicts.keys() & other.verdicts.keys():
            ours, theirs = one.verdicts[key], other.verdicts[key]
            if ours.correct != theirs.correct and not (
                one.has(theirs.entry) or other.has(ours.entry)
            ):
                disputed.add(key)
    return [
        f"The answer {miss.answer!r} for {miss.expected!r} was scored as right in one copy and as "
        f"wrong in another. The later, {'right' if miss.correct else 'wrong'}, holds."
        for miss in (near_misses_in(united) if disputed else ())
        if miss.key in disputed
    ]


def _count_sessions(before: Contents, united: Contents) -> Merged:
    """Count the sessions that a merge adds, extends, leaves unchanged and erases."""
    merged = Merged(erased=sum(bool(before.copies(person)) for person in united.withdrawn))
    for person in filter(united.copies, united.people):
        if not before.copies(person):
            merged.added += 1
        elif logs.fullest(united.copies(person)) in before.copies(person):
            merged.unchanged += 1
        else:
            merged.extended += 1
    return merged


def _holds_withdrawn(source: Contents, united: Contents) -> bool:
    """Return whether a source of a merge still has data of someone who withdrew."""
    held = {entry["person"] for entry in source.entries.values()}
    return any(person.identities & held for person in united.withdrawn)
