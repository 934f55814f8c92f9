"""Scripted stand-ins for people, on the robots' virtual clock."""

import os
from pathlib import Path

from human_exp import json_lines, load_design
from human_exp.participants.robot import Robot
from human_exp.protocol import Protocol
from human_exp.session.interface import ENTER
from human_exp.study.running import run_session


def changed(protocol, settings):
    return Protocol(**protocol.model_dump(exclude_unset=True) | settings)


def with_blocks(*blocks):
    """The paper's learning parts, with these blocks in its first four sub-phases."""
    *counted, last = Protocol().learning
    return [
        *(p.model_copy(update={"blocks": n}) for p, n in zip(counted, blocks, strict=True)),
        last,
    ]


def with_control(protocol):
    """The same with the conditions of the design control, and its predictions for one."""
    control = load_design("control").model_dump(include={"factors", "testing"}, exclude_unset=True)
    contrasts = [c.model_copy(update={"levels": ("interference",)}) for c in protocol.contrasts]
    return changed(protocol, control | {"contrasts": contrasts})


SHORT = Protocol(
    materials={"old": ("W5Z", "AY8"), "new": "SQ0M"},
    test_moments=(1, 2),
    square=((1, 2), (2, 1)),
    learning=with_blocks(1, 0, 0, 0),
    guidance=False,
    practice_sequence="",
)
_DURATIONS = "character", "term", "interval", "cue", "feedback", "warning", "gap"
QUICK = changed(SHORT, {f"{name}_seconds": 0.01 for name in _DURATIONS} | {"rest_minutes": 0.001})


class Crash(BaseException):
    pass


class Person(Robot):
    """Always right, unless `script(person, question)` returns other keys to press."""

    def __init__(self, script=lambda person, question: None, think_seconds=1):
        super().__init__(0)
        self.script = script
        self.think_seconds = think_seconds
        self.recalls = 0
        self.frames = []

    def describe(self):
        return {}

    def show(self, frame, seconds=0):
        self.frames.append(frame)
        return super().show(frame, seconds)

    def reply(self, question):
        self.recalls += question.kind == "recall"
        usual = ["C"] if question.kind == "paused" else [*question.expected, ENTER]
        usual = usual[:1] if question.keys else usual
        return self.script(self, question) or usual


def crashing_at(recall):
    def script(person, question):
        if question.kind == "recall" and person.recalls == recall:
            raise Crash

    return Person(script)


def sit(study, participant, person=None, **options):
    """The session, as far as it got."""
    options.setdefault("confirm_consent", lambda: True)
    try:
        return run_session(study, participant, lambda script: person or Person(), **options)
    except Crash:
        return study.session(participant, pilot=options.get("pilot", False))


def events(session, name=None):
    return [event for event in json_lines.read(session.path) if name in (None, event["event"])]


def contents(folder):
    """Every file's bytes, apart from the empty locks."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.suffix != ".lock"}


def mentions(folder, text):
    """The files whose name or bytes have this text, in any case."""
    found = contents(folder).items()
    return [path for path, data in found if text.lower().encode() in (bytes(path) + data).lower()]


def people(study):
    with study.reading() as held:
        return {person.participant: person for person in held.people}


def ages(study):
    return {name: each.consent.age for name, each in people(study).items() if each.consent}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def refused(answer, *words):
    """A user's mistake: status 2 and one line that has these words."""
    assert answer.status == 2
    assert len(answer.err.splitlines()) == 1
    for word in words:
        assert word in answer.err
