"""Every command and view at its usual size and at ten times that, under a cap on memory (Linux).

xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/ten_times.py [--only commands|views]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from analysis_speed import seconds
from PySide6.QtCore import QSettings
from window_speed import Watcher, application, many_lines, open_window, play_each_tab

from simulator.cli.console import print_table

MEMORY_CAP = 3 * 2**30  # of addresses, of which pandas' pyarrow reserves 1 GB and leaves it unused

# Commands with a size in them, and its usual value. Later ones use what earlier ones made.
COMMANDS = [
    ("simulate self-refreshing --replications {}", 10),
    ("simulate self-refreshing --replications 1 --set item_units={}", 100),
    ("simulate self-refreshing --replications {} --sweep pseudopatterns=1,3,10", 5),
    ("simulate lines-{}.txt", 2),
    ("simulate table-{}.csv --set hidden_units=32", 2000),
    ("simulate grammar --replications {}", 1),
    ("simulate rivals --replications {}", 1),
    ("study dry-run s --participants {0} --out d{0}", 32),
    ("study dry-run s --model --participants {0} --out networks{0}", 32),
    ("study status d{}", 32),
    ("study merge merged{0} d{0}", 32),
    ("study export d{}", 32),
    ("study withdraw merged{0} robot-d{0}-001 --yes", 32),
    ("analyze d{}", 32),
    ("compare d{}", 32),
    ("power --simulations {}", 4000),
    ("study preregister d{}", 32),
    ("fit ab-ac means.csv --set transfer=copy --networks {}", 2),
    ("decide --design test-once --set transfer=copy --networks 2 --participants {}", 80),
]


def lines(count):
    return "\n".join(" ".join(f"w{line}.{word}" for word in range(7)) for line in range(count))


def table(rows):
    labels = np.arange(rows) % 6
    features = np.random.default_rng(1).normal(np.eye(6, 20)[labels], 0.3).round(3)
    return pd.DataFrame(features).add_prefix("feature").assign(label=labels)


def capped(command, folder):
    """Its time and the memory of its largest process. No process may have more than the cap."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "simulator", *command.split()],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    took = f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"
    return took + " FAILED" * bool(status)


def commands(folder):
    for count in 2, 20:
        (folder / f"lines-{count}.txt").write_text(lines(count))
        table(1000 * count).to_csv(folder / f"table-{1000 * count}.csv", index=False)
    (folder / "means.csv").write_text("material,moment,mean\nAB,1,0.9\nAB,20,0.5\nAC,20,0.9\n")
    for command, size in COMMANDS:
        yield (
            command.format("N"),
            size,
            *(capped(command.format(n), folder) for n in (size, 10 * size)),
        )


def explore_views(window, watcher):
    import engine
    from engine.history import Moment

    usual, explore = engine.load("self-refreshing"), window.explore
    simulations = usual, usual.with_settings(item_units=316, hidden_units=158), many_lines(33)
    seen = [
        dict(play_each_tab(explore, watcher, made, Moment.epoch(len(made.phases)), 3))
        for made in simulations
    ]
    for tab in seen[0]:
        yield tab, *(results[tab] for results in seen)


def study_views(window, watcher, folder):
    def show_study(view, study):
        view.open_study(study)
        return lambda: view.study and view.study.folder == study and not view.reader.busy

    def show_analysis(view, study):
        view.open(study)
        return lambda: view.path == study and not view.busy

    for name, show in ("Lab", show_study), ("Analysis", show_analysis):
        window.visit(name)
        loader = window.loaders[name]
        watcher.watch(lambda loader=loader: loader.view)
        seen = []
        for study in folder / "d32", folder / "d320":
            watcher.watch(show(loader.view, study))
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
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))  # children inherit it
    with tempfile.TemporaryDirectory() as name:
        seconds("study new s", folder := Path(name))
        if only != "views":
            print_table(["rsrn", "usual N", "at N", "at 10 N"], list(commands(folder)))
        if only != "commands":
            views(folder)
