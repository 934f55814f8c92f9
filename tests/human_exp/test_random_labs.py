"""Three copies of a study, and a lab that does anything at all to them in any order.

The test knows who is really who. All that is stored of a human carries a mark of theirs, so the
files' bytes show what is where. The lab settles a refused merge by doing what the message says.
People share IDs, and take over those of people who withdrew. The copies are analysed and exported,
into their folders and elsewhere, and other studies with the same IDs are nested in them.
Set RSRN_SEQUENCES for a longer run, and add --junitxml to count what it met.
"""

import os
import re
import shutil
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from inspect import signature
from itertools import count
from pathlib import Path
from random import Random
from types import SimpleNamespace

import platformdirs
import pytest

from analysis.documents import Reported
from analysis.scores.sources import open_scores
from engine.errors import InputError
from human_exp.protocol import Protocol
from human_exp.session.results import export_code
from human_exp.study import Study, corrections, erasure, filing, identifiers, ledger, locks
from human_exp.study.consent import add_note, record_consent
from human_exp.study.contents import WithdrawalQuestion
from human_exp.study.export import export
from human_exp.study.merge import merge
from human_exp.study.records import Demographics
from human_exp.study.running import freezing_entry
from human_exp.study.status import overview
from tests.human_exp.mishaps import mishap
from tests.human_exp.people import SHORT, Person, contents, crashing_at, people, sit

TINY = Protocol(
    **SHORT.model_dump(exclude={"contrasts"})
    | {"materials": {"old": ["W5"], "new": "SQ"}, "test_moments": [1], "square": [[1]]}
    | {"rest_minutes": 0}
)
STEPS = 30
LIKE_P1 = next(f"Q{n}" for n in count() if identifiers.token(f"Q{n}") == identifiers.token("P1"))
SHARED_IDS = "P1", "p2", LIKE_P1, "Zoé"  # few, so that they clash, swap and are used again
STRAY_NAMES = "{0}/{1} (conflicted copy).jsonl", "{0}/{1}.part", "old/{1}.jsonl", "{0}/{1}.jsonl"
MARK = re.compile(rb"mark-(\d+)-\d+")


@dataclass
class Human:
    number: int
    first_id: str
    home: str | None = None  # the copy that runs their session
    last_id: str | None = None
    withdrawn: bool = False


class Marked(Person):
    """Leaves a mark in the log."""

    def __init__(self, mark, crash):
        super().__init__(crashing_at(crash).script, think_seconds=0.1)
        self.mark = mark

    def describe(self):
        return {"mark": self.mark}


class Scores(Reported):
    """An analysis without its statistics and figures, which would take most of the time."""

    def __init__(self, dataset):
        self.dataset = dataset

    origin = property(lambda self: self.dataset.origin)
    document = property(lambda self: SimpleNamespace(write=lambda folder: None))

    def write_tables(self, folder):
        self.dataset.trials.to_csv(folder / "trials.csv")


@dataclass
class Written:
    folder: Path
    copy: str  # where it was made
    humans: set[int]
    files: dict


class Labs:
    def __init__(self, root, met):
        self.root, self.met = root, met
        self.computer = "a"
        self.outputs, self.nested = [], {}
        with Study.create(self.root / "a", TINY).changing() as held:
            held.add_to_ledger("a", [freezing_entry(held.script)])
            filing.save(held)
        for name in "bc":
            shutil.copytree(self.root / "a", self.root / name)
        self.copies = {name: Study(self.root / name, name) for name in "abc"}
        self.humans, self.numbers, self.saved_files = [], count(), []
        self.sessions = {}  # whose each is
        self.owed = {name: set() for name in "abc"}  # the marks that each copy has held
        self.told = {name: set() for name in "abc"}  # the withdrawals that have reached it

    def arrive(self, copy, pick, crash, trouble):
        if name := self.free_id(copy, pick):
            human = self.new_human(name)
            self.take_over(copy, human, name)
            self.sit(copy, human, name, crash, trouble)

    def consent_and_withdraw(self, copy, pick, trouble):
        """Under an ID that another person has, or will have, in another copy."""
        if name := self.free_id(copy, pick):
            human = self.new_human(name)
            self.take_over(copy, human, name)
            self.consent_as(copy, human, name, None)
            self.withdraw_from(copy, human, trouble)
            self.met["a namesake withdrew"] += 1

    def analyse_or_export(self, copy, pick, place):
        """From the study, or from an earlier export of it."""
        self.computer, study = copy, self.copies[copy]
        folder = self.root / place.format(copy) / f"output-{next(self.numbers)}"
        exports = [o for o in self.outputs if o.copy == copy and any(o.folder.glob("data/*"))]
        with study.reading() as held:
            with_logs = {session for session, copies in held.logs.items() if copies}
        humans = {human.number for one, human in self.holders(copy) if one.session in with_logs}
        try:
            if pick % 4 == 0:
                export(study, folder, identified=True)
                humans = {human.number for human in self.who(copy).values()}
            elif pick % 4 == 1 and (source := choose(exports, pick)):
                codes = {path.name[8:19] for path in source.folder.glob("data/subject-*")}
                humans = {int(n) for key, n in self.sessions.items() if export_code(key) in codes}
                Scores(open_scores(source.folder)).write(folder)
            else:
                Scores(open_scores(study.folder)).write(folder)
        except InputError as refusal:
            assert re.search("no sessions|since withdrawn", str(refusal))
            return
        self.outputs.append(Written(folder, copy, humans, contents(folder)))
        self.met["an output"] += 1

    def nest_a_study(self, copy, pick):
        """With a participant and an analysis of its own, under an ID that ours have too."""
        folder = self.copies[copy].folder / "version-2"
        if not folder.exists():
            sit(Study.create(folder, TINY), choose(SHARED_IDS, pick), Person(think_seconds=0.1))
            Scores(open_scores(folder)).write(beside := folder.with_name("version-2-analysis"))
            self.nested |= {folder: contents(folder), beside: contents(beside)}
            self.met["a nested study"] += 1

    def free_id(self, copy, pick):
        name = choose(SHARED_IDS, pick)
        return name if name.casefold() not in map(str.casefold, self.who(copy)) else None

    def take_over(self, copy, human, name):
        """If the ID may have been withdrawn, the lab says that this is someone else."""
        try:
            with self.copies[copy].reading() as held:
                held.check_not_withdrawn(name)
        except WithdrawalQuestion:
            erasure.keep(self.copies[copy], name)
            add_note(self.copies[copy], self.mark(human), name)
            self.met["an ID was used again"] += 1

    def consent_ahead(self, copy, trouble):
        """Before a session only the ID says who someone is, so these IDs are not shared."""
        human = self.new_human(f"own{len(self.humans)}")
        self.take_over(copy, human, human.first_id)
        self.consent_as(copy, human, human.first_id, trouble)

    def come_as_booked(self, copy, pick, crash, trouble, mistyped):
        """Perhaps to a computer that has not seen their consent."""
        booked = [each for each in self.humans if not each.home and each.first_id.startswith("own")]
        human = choose([each for each in booked if each.number not in self.told[copy]], pick)
        if not human:
            return
        name = next((n for n, who in self.who(copy).items() if who is human), None)
        if name and mistyped and self.sit(copy, human, slip := f"{name}-slip", crash, trouble):
            assert "joined" in corrections.rename(self.copies[copy], slip, name)
            self.met["joined a session to its consent"] += 1
        elif not human.home:
            self.sit(copy, human, name or human.first_id, crash, trouble)

    def resume_or_abandon(self, copy, pick, give_up):
        name, human = self.someone(copy, pick)
        with suppress(InputError):
            if human and give_up:
                corrections.abandon(self.copies[copy], name)
            elif human and human.home == copy and people(self.copies[copy])[name].session:
                self.sit(copy, human, name, 0, None)

    def consent(self, copy, pick, trouble):
        name, human = self.someone(copy, pick)
        if human:
            self.consent_as(copy, human, name, trouble)

    def note(self, copy, pick, trouble):
        name, human = self.someone(copy, pick)
        if human:
            mark = self.mark(human)
            if self.attempt(copy, trouble, lambda study: add_note(study, mark, name)):
                self.owed[copy].add(mark.encode())

    def rename_or_swap(self, copy, pick, to, trouble):
        name, human = self.someone(copy, pick)
        if not human:
            return
        present = people(self.copies[copy])
        to = to if present[name].session else f"{human.first_id}-{next(self.numbers)}"
        other = self.who(copy).get(to)
        if other and name in SHARED_IDS:
            if self.attempt(copy, trouble, lambda study: corrections.swap(study, name, to)):
                assert (self.who(copy)[to], self.who(copy)[name]) == (human, other)
                human.last_id, other.last_id = to, name
                self.met["swapped"] += 1
        elif self.attempt(copy, trouble, lambda study: corrections.rename(study, name, to)):
            assert self.who(copy)[to] is human
            human.last_id = to

    def withdraw(self, copy, pick, trouble):
        _, human = self.someone(copy, pick)
        if human:
            self.withdraw_from(copy, human, trouble)

    def merge(self, order, both, trouble):
        self.merge_into(order[0], order[1 : 2 + both], trouble)

    def save_a_file(self, copy, pick):
        """Not a log under a mistyped ID: without its record, nothing in it says whose it is."""
        path = choose(sorted(self.copies[copy].folder.glob("[sp]*/sub-*.jsonl")), pick)
        if path and not (path.parent.name == "sessions" and b'-slip"' in path.read_bytes()):
            self.saved_files.append((path.parent.name, path.name.split()[0], path.read_bytes()))

    def drop_a_stray_copy(self, copy, pick, pattern):
        if saved := choose(self.saved_files, pick):
            folder, name, data = saved
            path = self.copies[copy].folder / pattern.format(folder, name.removesuffix(".jsonl"))
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(data)
                self.met["a stray copy"] += 1
                self.check_that_status_names_the_withdrawn(copy)
                self.settle(copy)

    def nothing_is_lost(self):
        for copy, study in self.copies.items():
            files = study.folder.glob("[sp]*/*.jsonl")
            held = {found[0] for path in files for found in MARK.finditer(path.read_bytes())}
            self.owed[copy] |= held
            assert [mark for mark in self.owed[copy] - held if not self.of(mark).withdrawn] == []

    def outputs_go_with_their_people(self, copy):
        """Those that this copy made of people who withdrew are gone, and all others are whole."""
        for output in self.outputs:
            if not any(self.humans[number].withdrawn for number in output.humans):
                assert contents(output.folder) == output.files
            elif output.copy == copy and output.humans & self.told[copy]:
                assert not contents(output.folder)
        for folder, files in self.nested.items():
            assert contents(folder) == files

    def converge(self, order):
        first, second, third = order
        for target, source in (first, second), (first, third), (second, first), (third, first):
            self.merge_into(target, source, None)
        for _ in range(3):  # settling a conflict is itself a change that has to get around
            if len({repr(self.view(copy)) for copy in order}) > 1:
                for target in order:
                    self.merge_into(target, [each for each in order if each != target], None)
        assert self.view(first) == self.view(second) == self.view(third)
        for output in self.outputs:
            if any(self.humans[number].withdrawn for number in output.humans):
                assert not contents(output.folder)
                self.met["an output was erased"] += 1
        staying = {mark for marks in self.owed.values() for mark in marks}
        staying = {mark for mark in staying if not self.of(mark).withdrawn}
        for copy, study in self.copies.items():
            everything = b"".join(contents(study.folder).values())
            assert {found[0] for found in MARK.finditer(everything)} == staying
            for name, human in self.who(copy).items():
                assert human.first_id.startswith("own") or name == (human.last_id or human.first_id)
                log = study.log_path(name)
                assert not log.exists() or self.of(MARK.search(log.read_bytes())[0]) is human

    def view(self, copy):
        state = overview(self.copies[copy])
        logs = [path.read_bytes() for path in sorted(self.root.glob(f"{copy}/sessions/*.jsonl"))]
        entries = {name: person.entries for name, person in people(self.copies[copy]).items()}
        return state.sessions, state.notes, state.withdrawals, entries, logs

    def new_human(self, name):
        self.humans.append(Human(len(self.humans), name))
        return self.humans[-1]

    def mark(self, human):
        return f"mark-{human.number}-{next(self.numbers)}"

    def of(self, mark):
        return self.humans[int(MARK.match(mark)[1])]

    def holders(self, copy):
        """Each person of the study with the one human whose marks they have."""
        with self.copies[copy].reading() as held:
            for person in held.people:
                logs = b"".join(log.path.read_bytes() for log in held.copies(person))
                numbers = set(MARK.findall(repr(person.entries).encode() + logs))
                numbers |= {self.sessions[person.session]} if person.session else set()
                assert len(numbers) == 1, "a record was given to another person"
                yield person, self.humans[int(numbers.pop())]

    def who(self, copy):
        return {person.participant: human for person, human in self.holders(copy)}

    def someone(self, copy, pick):
        return choose(list(self.who(copy).items()), pick) or (None, None)

    def attempt(self, copy, trouble, change):
        """Whether it was done. If it is cut short it has done all or nothing, and is repeated."""
        self.computer, study = copy, self.copies[copy]
        before = contents(study.folder)
        try:
            if trouble:
                with mishap(*trouble) as struck:
                    change(study)
                if not struck:
                    return True
                overview(study)
                self.met[f"{trouble[0]} during a change"] += 1
                if contents(study.folder) != before:
                    return True  # each caller checks that all of it is there
            change(study)
        except InputError as refusal:
            self.refusal = str(refusal)
            assert contents(study.folder) == before
            return False
        return True

    def sit(self, copy, human, name, crash, trouble):
        mark, study = self.mark(human), self.copies[copy]
        enrolling = trouble and ("kill", trouble[1])  # a full disk would only pause the session
        if done := self.attempt(copy, enrolling, lambda s: sit(s, name, Marked(mark, crash))):
            session = study.session(name)
            assert session.consented
            self.sessions[session.id] = str(human.number).encode()
            human.home = copy
        return done

    def consent_as(self, copy, human, name, trouble):
        """Always the same gender: one that differed would show two people."""
        given = Demographics(gender=f"mark-{human.number}-0")
        if self.attempt(copy, trouble, lambda study: record_consent(study, name, given)):
            assert people(self.copies[copy])[name].consent == given

    def withdraw_from(self, copy, human, trouble=None):
        for name in [name for name, who in self.who(copy).items() if who is human]:
            if name in self.who(copy):
                assert self.attempt(copy, trouble, lambda s, n=name: erasure.withdraw(s, n))
        assert human not in self.who(copy).values()
        human.withdrawn = True
        self.told[copy].add(human.number)
        self.check_that_status_names_the_withdrawn(copy, erased=True)
        self.outputs_go_with_their_people(copy)
        self.met["withdrew"] += 1

    def merge_into(self, target, sources, trouble):
        others = [self.copies[source] for source in sources]
        for _ in range(40):
            if self.attempt(target, trouble, lambda study: merge(study.folder, others)):
                break
            self.follow(self.refusal)
        else:
            raise AssertionError(f"following the messages never ends: {self.refusal}")
        for source in sources:
            self.owed[target] |= self.owed[source]
            self.told[target] |= self.told[source]
        assert not self.told[target] & {human.number for human in self.who(target).values()}
        self.computer = target
        if erasure.preview_outside(self.copies[target]):
            erasure.tidy(self.copies[target], outside=True)
        self.check_that_status_names_the_withdrawn(target, erased=True)
        self.outputs_go_with_their_people(target)
        self.nothing_is_lost()

    def settle(self, copy):
        while conflicts := [
            p for p in overview(self.copies[copy]).problems if "an ID" in p or "same ID" in p
        ]:
            self.follow(conflicts[0])

    def follow(self, message):
        clash = r"the same ID: (\S+) \(in \S+ and (\S+)\)"
        found = re.search(rf"{clash}|(\S+) \(in (\S+)\) has (had )?an ID", message)
        assert found, message
        name, copy = found[1] or found[3], Path(found[2] or found[4]).name
        self.computer, study = copy, self.copies[copy]
        with study.reading() as held:
            session = held.person(name).session
        human = next(
            h for p, h in self.holders(copy) if (p.key, p.session) == (name.casefold(), session)
        )
        if found[3] and human.withdrawn:
            erasure.withdraw(study, name)
            self.told[copy].add(human.number)
            self.settle(copy)
            self.withdraw_from(copy, human)
            self.met["asked whether someone had withdrawn"] += 1
        elif found[3]:
            erasure.keep(study, name, re.search(r"keep \S+ \S+ (\w+)", message)[1])
            self.met["asked about a namesake"] += 1
        else:
            human.last_id = f"new{next(self.numbers)}"
            corrections.rename(study, name, human.last_id)
            self.met["settled a clash of IDs"] += 1

    def check_that_status_names_the_withdrawn(self, copy, erased=False):
        study = self.copies[copy]
        problems = " ".join(overview(study).problems)
        doubted = {human.number for human in self.who(copy).values()} & self.told[copy]
        assert not doubted or "withdrawn elsewhere" in problems
        for path, data in contents(study.folder).items():
            if set(map(int, MARK.findall(data))) & self.told[copy] - doubted:
                assert str(study.folder / path) in problems
                assert not (erased and path.parent.name != "old" and path.suffix == ".jsonl")


def choose(options, pick):
    return options[pick % len(options)] if options else None


ACTIONS = {
    Labs.arrive: 3,
    Labs.consent_ahead: 2,
    Labs.consent_and_withdraw: 1,
    Labs.analyse_or_export: 3,
    Labs.nest_a_study: 0.5,
    Labs.come_as_booked: 3,
    Labs.resume_or_abandon: 1,
    Labs.consent: 1,
    Labs.note: 2,
    Labs.rename_or_swap: 5,
    Labs.withdraw: 2,
    Labs.merge: 4,
    Labs.save_a_file: 2,
    Labs.drop_a_stray_copy: 2,
}


def arguments(random):
    return {
        "copy": random.choice("abc"),
        "order": random.sample("abc", 3),
        "pick": random.randrange(60),
        "crash": random.randrange(4),
        "to": random.choice(SHARED_IDS),
        "pattern": random.choice(STRAY_NAMES),
        "place": random.choice(["{}/results", "elsewhere"]),
        "trouble": random.choice(
            [None, None, ("kill", step := random.randrange(20)), ("full", step)]
        ),
        **{name: random.random() < 0.4 for name in ("mistyped", "give_up", "both")},
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("RSRN_SEQUENCES", 30))))
def test_nothing_is_lost_misplaced_or_left_behind(seed, tmp_path, record_property, monkeypatch):
    random, met = Random(seed), Counter()
    monkeypatch.setattr(locks, "_holding", lambda *_: nullcontext())  # slow, and needless here
    labs = Labs(tmp_path / "labs", met)
    frozen = labs.copies["a"].contents().script  # the same in every copy, so it is parsed once
    monkeypatch.setattr(ledger, "_frozen_script", lambda *_: frozen)
    state = tmp_path / "state"
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *a, **k: state / labs.computer)
    for action in random.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS):
        drawn = arguments(random)
        wanted = {name: drawn[name] for name in signature(action).parameters if name in drawn}
        print(action.__name__, wanted)
        action(labs, **wanted)
        labs.nothing_is_lost()
    labs.converge(arguments(random)["order"])
    shutil.rmtree(tmp_path)
    for what, times in met.items():
        record_property(what, times)
