"""Freezes, sleep and clocks, on a virtual screen. `test_real_window` has the real ones."""

import os
import sys
import time
from unittest.mock import MagicMock

import pytest

from human_exp import Study
from human_exp.protocol.script import new_script
from human_exp.screen import window
from human_exp.screen.clock import Clock
from human_exp.screen.markers import MarkerPort
from human_exp.session.interface import ENTER, ESCAPE, Disturbance, Frame
from tests.human_exp.people import SHORT, Person, changed, crashing_at, events, refused, sit
from tests.human_exp.rules import check_log


class Disturbed(Person):
    """Is disturbed in place of the frame of that number."""

    def __init__(self, frame, seconds, *script):
        super().__init__(*script)
        self.frame, self.seconds = frame, seconds

    def show(self, frame, seconds=0):
        if len(self.frames) == self.frame:
            self.frame = None
            raise Disturbance("freeze", self.seconds)
        return super().show(frame, seconds)


def test_a_disturbance_at_any_frame_is_a_break_that_loses_nothing(short, monkeypatch):
    # With other sums, an answer of one digit would make a session a frame shorter.
    monkeypatch.setattr("human_exp.randomness.new_seed", lambda: 1)
    calm = Person()
    undisturbed = sit(short, "calm", calm, pilot=True)
    statuses, repeated = [], 0
    for frame in range(0, len(calm.frames), 3):
        session = sit(short, str(frame), Disturbed(frame, 45), pilot=True)
        check_log(events(session), SHORT)
        ((cause, seconds, after_gate),) = session.breaks
        assert (cause, seconds > 45) == ("freeze", True)
        assert session.status == ("interrupted" if after_gate else "complete")
        assert [recall.correct for recall in session.recalls] == [True] * len(undisturbed.recalls)
        assert session.seconds < undisturbed.seconds + 40
        for shown in events(session, "shown"):
            assert shown["onsets"][-1] - shown["onsets"][0] == pytest.approx(
                1.25 * len(shown["onsets"]) / 2 - 0.25, abs=0.001
            )
        statuses.append(session.status)
        repeated += session.repeated_presentations
    assert min(statuses.count("complete"), statuses.count("interrupted"), repeated) > 10


def test_the_experimenter_can_quit_from_the_pause(short):
    keys = {"disturbed": ["Q", ESCAPE], "paused": [ENTER, "Q"]}
    session = sit(short, "1", Disturbed(30, 3, lambda person, question: keys.get(question.kind)))
    assert [event["event"] for event in events(session)[-2:]] == ["disturbed", "quit"]
    assert sit(short, "1").status == "complete"


@pytest.mark.parametrize(
    ("counted", "passed", "noticed"),
    [
        (1, 1, []),
        (45, 45, [("freeze", 45)]),
        (0, 3600, [("sleep", 3600)]),  # a Mac's counter stops
        (0, -3600, []),
    ],
)
def test_the_clock_skips_what_it_reports(monkeypatch, counted, passed, noticed):
    readings, reports = {"perf_counter": 10, "time": 10**9}, []
    for name in readings:
        monkeypatch.setattr(time, name, lambda name=name: readings[name])
    clock = Clock(reports.append)
    clock.start_watching()
    readings["perf_counter"] += counted
    readings["time"] += passed
    assert clock.now() == clock.now() == 10 + (0 if noticed else counted)
    assert [(each.cause, each.seconds) for each in reports] == noticed


def test_a_clock_set_back_before_a_resume_gives_no_negative_break(short, monkeypatch):
    sit(short, "1", crashing_at(3))
    earlier = time.time() - 10_800
    monkeypatch.setattr(time, "time", lambda: earlier)
    (resumed,) = events(sit(short, "1"), "resumed")
    assert (resumed["seconds"], resumed["clock_set_back"]) == (0, True)


def test_a_port_that_cannot_be_opened_is_named_before_any_session_starts(rsrn, tmp_path):
    study = Study.create("s", changed(SHORT, {"marker_port": str(tmp_path / "absent")}))
    refused(rsrn("session", "s", "--participant=1", "--consent"), "absent", "--marker-port")
    assert "markers: FAILED" in rsrn("study", "check", "s").out
    assert not study.sessions()
    Study.create("t", SHORT)
    refused(
        rsrn("session", "t", "--participant=1", "--pilot", "--marker-port=loop://"), "no markers"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_a_port_that_was_unplugged_says_so_until_it_is_back(tmp_path):
    def plug_in():
        reader, terminal = os.openpty()
        (tmp_path / "port").unlink(missing_ok=True)
        (tmp_path / "port").symlink_to(os.ttyname(terminal))
        os.close(terminal)
        return reader

    reader = plug_in()
    port = MarkerPort(str(tmp_path / "port"), 9600)
    os.close(reader)
    (tmp_path / "port").unlink()
    assert (port.send(1), port.send(2)) == (False, False)
    reader = plug_in()
    assert (port.send(3), os.read(reader, 9)) == (True, b"\x03")
    port.close()
    os.close(reader)


def test_a_frame_that_was_uncovered_is_drawn_again_once(monkeypatch):
    for name in "fonts", "Keyboard":
        monkeypatch.setattr(window, name, MagicMock())
    monkeypatch.setattr(window.desktop, "is_covered", lambda handle: False)
    drawn, real = [], MagicMock()
    monkeypatch.setattr(window.PsychopyScreen, "draw", lambda self, frame: drawn.append(frame))
    screen = window.PsychopyScreen(real, new_script(SHORT), {}, None)
    screen.show(Frame("?"))
    screen.next_key(0.05)
    assert drawn == [Frame("?")]
    real.winHandle.push_handlers.call_args.kwargs["on_expose"]()
    screen.next_key(0.2)
    assert drawn == [Frame("?")] * 2
