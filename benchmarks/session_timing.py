"""How closely a session at real speed keeps its 1 s and 250 ms intervals.

    xvfb-run -a python benchmarks/session_timing.py [--minutes 10]

A pilot of the paper's protocol runs in the real window, syncing its log, with right answers
supplied at once. The figures come from the log's onsets. They are the times at which the window's
flips returned: software timing, which says nothing of when the display's light changes.
"""

import argparse
import statistics
import tempfile
from collections import deque
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from human_exp import json_lines
from human_exp.screen.window import open_screen
from human_exp.session.interface import ENTER, ESCAPE, FRAME_SECONDS, Key
from human_exp.study import Study
from human_exp.study.running import run_session
from simulator.cli.console import print_table


class Answering:
    """The real screen, with a participant who is never wrong and who quits when time is up."""

    def __init__(self, screen, seconds):
        self.now, self.describe = screen.now, screen.describe
        self._screen = screen
        self._end = screen.now() + seconds
        self._keys = deque()

    def show(self, frame, seconds=0):
        onset = self._screen.show(frame, seconds)
        if frame.question and frame.question.kind == "paused":
            self._keys.append("Q")
        elif frame.question:
            self._keys += [ESCAPE] if onset > self._end else [*frame.question.expected, ENTER]
        return onset

    def next_key(self, timeout):
        if self._keys:
            return Key(self._keys.popleft(), self.now())
        return self._screen.next_key(timeout)


def measure(minutes, windowed):
    """The onsets of each presentation: a frame, its blank, a frame, and so on."""

    @contextmanager
    def answering(script):
        with open_screen(script, windowed=windowed) as screen:
            yield Answering(screen, 60 * minutes)

    with tempfile.TemporaryDirectory() as folder:
        study = Study.create(Path(folder) / "study")
        log = json_lines.read(run_session(study, "timing", answering, pilot=True).path)
    return [event["onsets"] for event in log if "onsets" in event]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10, help="30 covers a whole session")
    parser.add_argument("--windowed", action="store_true")
    arguments = parser.parse_args()

    errors = {1.0: [], 0.25: []}
    overruns = []
    for onsets in measure(arguments.minutes, arguments.windowed):
        intervals = [later - earlier for earlier, later in pairwise(onsets)]
        planned = [0.25 if index % 2 else 1.0 for index in range(len(intervals))]
        for start, interval, wanted in zip(onsets, intervals, planned, strict=False):
            errors[wanted].append((start, interval - wanted))
        if len(intervals) > 1:
            overruns.append(sum(intervals) - sum(planned))

    rows = []
    for wanted, timed in errors.items():
        starts, signed = zip(*timed, strict=True)
        sizes = sorted(map(abs, signed))
        within = sum(size <= FRAME_SECONDS for size in sizes) / len(sizes)
        trend = 60 * statistics.linear_regression(starts, signed).slope
        figures = statistics.fmean(signed), sizes[int(0.99 * len(sizes))], sizes[-1], trend
        milliseconds = (f"{1000 * figure:.2f}" for figure in figures)
        rows.append((f"{1000 * wanted:.0f} ms", len(sizes), f"{within:.1%}", *milliseconds))
    headings = "mean error, ms", "99th percentile", "worst", "drift, ms a minute"
    print_table(("interval", "count", "within a 60 Hz frame", *headings), rows)
    print(
        f"Whole presentations ({len(overruns)}): {1000 * statistics.fmean(overruns):+.2f} ms on "
        f"average, {1000 * max(map(abs, overruns)):.2f} ms at worst."
    )


if __name__ == "__main__":
    main()
