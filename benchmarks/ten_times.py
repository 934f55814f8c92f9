"""Every command and view at its usual size and at ten times that.

xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/ten_times.py [--only commands|views]
"""

import argparse
import tempfile
from pathlib import Path

from analysis_speed import seconds
from PySide6.QtCore import QSettings
from window_speed import Watcher, application, load, open_window

from simulator.cli.console import print_table

# Commands with a size in them, and its usual value. Later ones use what earlier ones made.
COMMANDS = [
    ("simulate self-refreshing --replications {}", 10),
    ("simulate self-refreshing --replications 1 --set item_units={}", 100),
    ("simulate self-refreshing --replications {} --sweep pseudopatterns=1,3,10", 5),
    ("simulate lines-{}.txt", 2),
    ("study dry-run s --participants {0} --out d{0}", 32),
    ("study status d{}", 32),
    ("study merge merged{0} d{0}", 32),
    ("study export d{}", 32),
    ("study withdraw merged{0} robot-d{0}-001 --yes", 32),
    ("analyze d{}", 32),
    ("compare d{}", 32),
    ("power --simulations {}", 4000),
]


def lines(count):
    return "\n".join(" ".join(f"w{line}.{word}" for word in range(7)) for line in range(count))


def commands(folder):
    for count in 2, 20:
        (folder / f"lines-{count}.txt").write_text(lines(count))
    for command, size in COMMANDS:
        usual, large = (seconds(command.format(n), folder) for n in (size, 10 * size))
        yield command.format("N"), size, f"{usual:.1f} s", f"{large:.1f} s"


def explore_views(window, watcher):
    import engine
    from engine.history import Moment

    usual, explore = engine.load("self-refreshing"), window.explore
    in_turn = engine.from_lines(lines(33)).replace(settings={"max_epochs": 300})
    simulations = usual, usual.with_settings(item_units=316, hidden_units=158), in_turn
    for index in range(explore.tabs.count() - 1):
        seen = []
        for simulation in simulations:
            load(explore, watcher, simulation, Moment.epoch(len(simulation.phases)))
            explore.tabs.setCurrentIndex(index)
            explore.playback.do(lambda player: player.play())
            watcher.watch(lambda: watcher.seconds > 3 or explore.playback.frame.finished)
            rate = watcher.frames / watcher.seconds
            seen.append(f"{rate:.0f} frames/s, stall {1000 * watcher.stall:.0f} ms")
        yield explore.tabs.tabText(index), *seen


def study_views(window, watcher, folder):
    def show_study(view, study):
        view.open_study(study)
        return lambda: view.study and view.study.folder == study and not view.reader.busy

    def show_analysis(view, study):
        view.open(study)
        return lambda: view.path == study and not view.busy

    for name, show in ("Lab", show_study), ("Analysis", show_analysis):
        window.visit(name)
        place = window.loaders[name]
        watcher.watch(lambda place=place: place.view)
        seen = []
        for study in folder / "d32", folder / "d320":
            watcher.watch(show(place.view, study))
            seen.append(f"{watcher.seconds:.1f} s, stall {1000 * watcher.stall:.0f} ms")
        yield name, *seen


def views(folder):
    for size in 32, 320:
        if not (folder / f"d{size}").exists():
            seconds(f"study dry-run s --participants {size} --out d{size}", folder)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    _app, watcher = application(), Watcher()
    window = open_window(watcher)
    watcher.watch(lambda: window.explore)
    window.explore.transport.timeline.installEventFilter(watcher)
    headings = "playing", "usual", "ten times the weights", "ten times the items"
    print_table(headings, list(explore_views(window, watcher)))
    print_table(["opening", "32 sessions", "320"], list(study_views(window, watcher, folder)))
    window.shut_down()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["commands", "views"])
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        seconds("study new s", folder := Path(name))
        if only != "views":
            print_table(["rsrn", "usual N", "at N", "at 10 N"], list(commands(folder)))
        if only != "commands":
            views(folder)
