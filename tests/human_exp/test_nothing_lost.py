import errno
import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest

from engine.errors import InputError
from human_exp import json_lines
from human_exp.session.interface import ENTER, ESCAPE, Key
from human_exp.study import Study
from tests.human_exp.people import SHORT, Person, crashing_at, events, sit
from tests.human_exp.rules import check_log, trials_of


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_200_kills_lose_no_acknowledged_response_and_duplicate_none(study, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "tests.human_exp.killer", study.folder, "200"]
    kills = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)
    assert int(kills) == 200
    sessions = study.sessions()
    for session in sessions:
        log = events(session)
        check_log(log, study.protocol)  # every position is there, once
        lines = (tmp_path / f"{session.participant}.acknowledged").read_text().splitlines()
        acknowledged = [json.loads(line) for line in lines]
        logged = [
            [
                str(sum(e["terms"])) if "terms" in e else e["sequence"][e["position"] - 1],
                e["answer"],
            ]
            for e in log
            if e["event"] in ("recalled", "summed")
        ]
        remaining = iter(logged)
        assert all(response in remaining for response in acknowledged)
        assert len(acknowledged) >= len(logged) - 40  # killed between the disk and the screen
    assert sum(len(session.breaks) for session in sessions) > 80  # the rest hit the start-up
    assert sum(session.repeated_presentations for session in sessions) > 10


def test_every_response_is_synced_before_the_next_screen(short, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_size))

    class Watcher(Person):
        def show(self, frame, seconds=0):
            path = short.log_path("1")
            assert path.stat().st_size in synced
            asking = bool(frame.style == "typed" and not frame.question)
            assert path.read_text().count('"recalled"') == self.recalls or asking
            return super().show(frame, seconds)

    assert sit(short, "1", Watcher()).status == "complete"


def test_a_resumed_session_has_the_same_order_and_continues_its_recall(study, tmp_path):
    sit(study, "1", crashing_at(1))
    twin = Study(shutil.copytree(study.folder, tmp_path / "twin"))
    stopped = sit(study, "1", crashing_at(2 + 7))
    assert (stopped.status, len(stopped.recalls)) == ("incomplete", 6)
    person = Person()
    resumed, straight = sit(study, "1", person), sit(twin, "1")

    def course(session):
        return [(t["what"], t.get("sequence"), t.get("terms")) for t in trials_of(events(session))]

    assert course(resumed) == course(straight)
    times = [event["t"] for event in events(resumed)]
    assert times == sorted(times)  # the clock goes on from where it stopped
    assert resumed.status == "complete"
    assert resumed.recalls[:6] == stopped.recalls
    asked = [frame for frame in person.frames if frame.question]
    sequence = stopped.recalls[-1].sequence
    assert (asked[1].text, asked[2].question.expected) == (sequence[:3], sequence[3])


def test_time_spent_before_a_crash_counts_towards_the_gate(short):
    def stalls(person, question):
        person.think_seconds = 10**6 if person.recalls == 2 else 1

    class Stalled(Person):
        def next_key(self, timeout):
            if self.now() > 3100:
                raise KeyboardInterrupt
            return super().next_key(timeout)

    with pytest.raises(KeyboardInterrupt):
        sit(short, "1", Stalled(stalls))
    assert sit(short, "1").status == "excluded"


def test_a_break_after_the_gate_is_kept_and_marked(short):
    stopped = sit(short, "1", crashing_at(12))
    assert (stopped.status, stopped.finished, stopped.scores) == ("interrupted", False, [])
    resumed = sit(short, "1")
    assert (resumed.status, resumed.finished, len(resumed.scores)) == ("interrupted", True, 2)
    assert [(pause.cause, pause.after_gate) for pause in resumed.breaks] == [("restart", True)]


def test_someone_elses_session_can_be_left_untouched(short):
    before = sit(short, "1", crashing_at(3)).path.read_bytes()
    assert sit(short, "1", Person(lambda *_: [ESCAPE])).path.read_bytes() == before


def test_quitting_needs_the_experimenters_key_and_can_be_resumed(short):
    def script(person, question):
        if question.kind == "paused":
            return [ENTER, ESCAPE, "Q"]
        return [ESCAPE] if person.recalls == 3 else None

    assert len(sit(short, "1", Person(script)).recalls) == 2
    assert sit(short, "1").status == "complete"


@pytest.mark.parametrize("tail", [b'{"n":', b"\0" * 300, b"\xff\xfe\n\x80"])
def test_a_torn_last_line_is_skipped_and_left_in_place(short, tail):
    path = sit(short, "1", crashing_at(3)).path
    path.write_bytes(before := path.read_bytes() + tail)
    check_log(events(sit(short, "1")), SHORT)
    assert path.read_bytes().startswith(before)


class Mishap(Person):
    """Something breaks as the third recall is asked for. It is mended after a while, or never."""

    def __init__(self, break_it, mend=None):
        super().__init__(self.script)
        self.break_it, self.mend = break_it, mend
        self.warnings = 0

    def script(self, person, question):
        return ["Q"] if question.kind == "paused" else None

    def next_key(self, timeout):
        if "cannot be saved" in self.frames[-1].message:
            self.warnings += 1
            if self.warnings == 9 and not self.mend:
                return Key(ESCAPE, self.now())
            if self.warnings == 9:
                self.mend()
        key = super().next_key(timeout)
        if key and key.name == ENTER and self.recalls == 3 and not self.warnings:
            self.break_it()
        return key


def test_a_full_disk_pauses_and_loses_nothing(short, monkeypatch):
    write = json_lines._write

    def full(path, data):
        write(path, data[:20])
        raise OSError(errno.ENOSPC, "No space left on device")

    person = Mishap(
        *(partial(monkeypatch.setattr, json_lines, "_write", way) for way in (full, write))
    )
    session = sit(short, "1", person)
    assert session == short.session("1")
    check_log(events(session), SHORT)
    assert [pause.cause for pause in session.breaks] == ["disk"]
    assert person.recalls == len(session.recalls)
    assert any(frame.footer == "No space left on device" for frame in person.frames)


def test_a_vanished_folder_pauses_and_loses_nothing(short, tmp_path):
    away = tmp_path / "away"
    person = Mishap(lambda: short.folder.rename(away), lambda: away.rename(short.folder))
    check_log(events(sit(short, "1", person)), SHORT)
    assert person.warnings == 9
    assert not list((tmp_path / "state").rglob("*.jsonl"))


def test_quitting_without_the_folder_keeps_the_answer_for_the_resume(short, tmp_path):
    away = tmp_path / "away"
    with pytest.raises(InputError, match=r"The whole log is in .*rescued"):
        sit(short, "1", Mishap(lambda: short.folder.rename(away)))
    away.rename(short.folder)
    assert len(short.session("1").recalls) == 2
    person = Person()
    session = sit(short, "1", person)
    assert person.recalls == len(session.recalls) - 3
    assert not list((tmp_path / "state").rglob("*.jsonl"))


def test_two_processes_cannot_write_one_session(short):
    answers = []

    def script(person, question):
        if person.recalls == 1 and not answers:
            command = [sys.executable, "-m", "simulator", "session", short.folder]
            answers.append(subprocess.run([*command, "--participant=P1"], capture_output=True))

    check_log(events(sit(short, "p1", Person(script))), SHORT)
    assert answers[0].returncode == 2
    assert b"is running in another window" in answers[0].stderr
