"""The window's start-up, frame rate, sliders, stalls, flat-out training and memory.

A frame is a repainting with a new state of the run.

xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/window_speed.py [--quick|--targets]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer

from simulator.cli.console import print_table
from simulator.window.application import application
from simulator.window.main_window import MainWindow

Rows = Iterator[tuple[str, str]]


class Watcher(QObject):
    """Runs the event loop, counting the frames painted and timing the longest silence."""

    def __init__(self) -> None:
        super().__init__()
        self.frames, self.stall, self.seconds, self.busy = 0, 0.0, 0.0, 0.0

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.frames += event.type() == QEvent.Type.Paint
        return False

    def watch(self, until: Callable[[], object]) -> "Watcher":
        loop, timer = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        began = last = time.perf_counter()
        self.frames, self.stall, self.seconds, used = 0, 0.0, 0.0, time.thread_time()

        def beat() -> None:
            nonlocal last
            now = time.perf_counter()
            self.stall, self.seconds, last = max(self.stall, now - last), now - began, now
            if until():
                loop.quit()

        timer.timeout.connect(beat)
        timer.start()
        loop.exec()
        timer.stop()
        self.busy = time.thread_time() - used
        return self

    def watch_for(self, seconds: float) -> "Watcher":
        return self.watch(lambda: self.seconds >= seconds)

    def __str__(self) -> str:
        return (
            f"{self.frames / self.seconds:.0f} frames/s, "
            f"{1000 * self.busy / max(self.frames, 1):.1f} ms each, "
            f"longest stall {1000 * self.stall:.0f} ms"
        )


def open_window(watcher: Watcher) -> MainWindow:
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    watcher.watch(lambda: window.windowHandle().isExposed())
    return window


def start_up(repeats: int) -> Rows:
    """From the launch of a new process, which reports when it reached each point."""
    runs = []
    for _ in range(repeats + 1):
        launched = time.time()
        report = subprocess.check_output([sys.executable, __file__, "--start-only"], text=True)
        shown, ready, stall = map(float, report.split())
        runs.append((shown - launched, ready - launched, stall))
    shown, ready, stall = map(statistics.median, zip(*runs[1:], strict=True))
    yield "Window on screen", f"{shown:.2f} s"
    yield "Ready to play", f"{ready:.2f} s, longest stall on the way {1000 * stall:.0f} ms"


def load(explore: Any, watcher: Watcher, simulation: Any, start: Any) -> None:
    from engine.history import History

    playback = explore.playback
    explore.document.replace(lambda _: History(simulation))
    playback.do(lambda player: player.go_to(start))
    watcher.watch(lambda: playback.is_answered and not playback.frame.moving)


def frame_rates(explore: Any, watcher: Watcher, seconds: float) -> Rows:
    from real_material import POEM

    import engine
    from engine.history import Moment

    simulations = {name: engine.load(name) for name in ("letters", "digits", "grammar")}
    for name, simulation in (simulations | {"a poem": engine.from_lines(POEM)}).items():
        for tab, seen in play_each_tab(explore, watcher, simulation, Moment.epoch(2), seconds):
            yield f"Playing {name}, {tab} tab", seen


def play_each_tab(
    explore: Any, watcher: Watcher, simulation: Any, start: Any, seconds: float
) -> Rows:
    playback = explore.playback
    load(explore, watcher, simulation, start)
    for name, page in explore.pages.items():
        if page.follows_the_run:
            explore.tabs.setCurrentWidget(page)
            playback.do(lambda player: player.go_to(start))
            watcher.watch(lambda: explore.is_at_rest)
            playback.do(lambda player: player.play())
            yield (
                name,
                str(watcher.watch(lambda: watcher.seconds > seconds or playback.frame.finished)),
            )
    explore.tabs.setCurrentIndex(0)


def many_lines(count: int) -> Any:
    """Lines of seven words. 33 have ten times the items of the paper's simulation."""
    import engine

    lines = (" ".join(f"w{line}.{word}" for word in range(7)) for line in range(count))
    return engine.from_lines("\n".join(lines)).replace(settings={"max_epochs": 300})


def ten_times_the_items(explore: Any, watcher: Watcher, seconds: float) -> Rows:
    from engine.history import Moment

    for tab, seen in play_each_tab(explore, watcher, many_lines(33), Moment.epoch(33), seconds):
        yield f"Ten times the items, {tab} tab", seen


def sliders(explore: Any, watcher: Watcher) -> Rows:
    """Time each slider until the tab is painted with the new branch, and until it rests."""
    import engine
    from engine.history import END, Moment

    page = explore.networks
    for when, moment in ("in mid-run", Moment.epoch(2, 20)), ("at the end", END):
        for name, knob in explore.knobs.knobs.items():
            load(explore, watcher, engine.load("letters"), moment)
            watcher.watch(lambda: explore.is_at_rest)
            shown, done, usual = [], [], knob.slider.value()
            for step in -1, 1, 2:
                began = time.perf_counter()
                knob.slider.setValue(usual + step)
                title = f"{name.replace('_', ' ').capitalize()} {knob.value:g}"
                watcher.watch(lambda title=title: page.sides.curves[1].plot.title.startswith(title))
                page.repaint()
                shown.append(time.perf_counter() - began)
                watcher.watch(lambda: explore.is_at_rest)
                done.append(time.perf_counter() - began)
            yield (
                f"Slider {name}, {when}",
                f"on screen within {1000 * max(shown):.0f} ms, caught up within {max(done):.2f} s",
            )


def flat_out(explore: Any, watcher: Watcher, epochs: int) -> Rows:
    import engine
    from engine.history import START

    phases = [{"learn": "A", "until": "mastery"}, {"learn": "B", "epochs": epochs}]
    simulation, playback = engine.load("self-refreshing").replace(phases=phases), explore.playback
    load(explore, watcher, simulation, START)
    began = time.perf_counter()
    for condition in simulation.conditions:
        engine.Run(simulation, condition).finish()
    headless = time.perf_counter() - began
    explore.transport.speed.setValue(explore.transport.speed.maximum())
    playback.do(lambda player: player.play())
    yield "Flat out", str(watcher.watch(lambda: playback.frame.finished))
    yield "Flat out against headless", f"{headless / watcher.seconds:.0%} of its speed"


def memory(explore: Any, watcher: Watcher, seconds: float) -> Rows:
    """Flat out without end, going round the tabs."""
    import psutil

    import engine
    from engine.history import START

    phases = [{"learn": "A", "until": "mastery"}, {"learn": "B", "epochs": 10_000_000}]
    load(explore, watcher, engine.load("self-refreshing").replace(phases=phases), START)
    explore.playback.do(lambda player: player.play())
    sizes, stall, tabs = [], 0.0, explore.tabs.count()
    for _ in range(5):
        for index in range(tabs):
            explore.tabs.setCurrentIndex(index)
            stall = max(stall, watcher.watch_for(seconds / 5 / tabs).stall)
        sizes.append(f"{psutil.Process().memory_info().rss / 2**20:.0f}")
    yield f"Memory after each fifth of {seconds:g} s", f"{', '.join(sizes)} MB"
    still = "still training" if explore.playback.frame.moving else "STOPPED EARLY"
    yield "Meanwhile", f"longest stall {1000 * stall:.0f} ms, {still}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two minutes instead of fourteen")
    parser.add_argument("--targets", action="store_true", help="only sliders and many items")
    parser.add_argument("--start-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as preferences:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, preferences)
        is_brief = options.start_only or options.targets
        rows = [] if is_brief else list(start_up(1 if options.quick else 5))
        _app, watcher = application(), Watcher()
        window, shown = open_window(watcher), time.time()
        watcher.watch(lambda: window.explore)
        explore: Any = window.explore
        if options.start_only:
            print(shown, time.time(), watcher.stall)
        else:
            explore.transport.timeline.installEventFilter(watcher)
            rows += sliders(explore, watcher)
            rows += ten_times_the_items(explore, watcher, 2)
            if not options.targets:
                rows += frame_rates(explore, watcher, 2 if options.quick else 6)
                rows += flat_out(explore, watcher, 20_000 if options.quick else 100_000)
                rows += memory(explore, watcher, 10 if options.quick else 600)
            print_table(["measure", "result"], rows)
        window.shut_down()


if __name__ == "__main__":
    main()
