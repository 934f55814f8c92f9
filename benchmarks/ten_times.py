"""Every command and view at its usual size and at ten times that, under a cap on memory (Linux).

xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/ten_times.py [WORD ...]

With words, only the commands that have one of them are timed. The word `views` times the window.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from analysis_scale import OPTIONS, write_table
from analysis_speed import seconds
from PySide6.QtCore import QSettings
from window_speed import Watcher, application, many_lines, open_window, play_each_tab

from simulator.cli.console import print_table

MEMORY_CAP = 3 * 2**30  # bytes of data, for each process
# A child's peak starts at its parent's size, so each command gets a small parent of its own.
PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
ONE_MODEL = "--contender start --networks 2"

# Commands with a size in them, and its usual value. Later ones use what earlier ones made.
COMMANDS = [
    ("simulate self-refreshing --replications {}", 10),
    ("simulate self-refreshing --replications 1 --set item_units={}", 100),
    ("simulate self-refreshing --replications {} --sweep pseudopatterns=1,3,10", 3),
    ("simulate lines-{}.txt", 2),
    ("simulate table-{}.csv --set hidden_units=32", 2000),
    ("study dry-run mixed-lists --participants {0} --out lists{0}", 24),
    ("study dry-run recognition --participants {0} --out recognition{0}", 24),
    ("study dry-run blocked-interleaved --model --participants {0} --out stories{0}", 16),
    ("study status lists{}", 24),
    ("study rescore lists{}", 24),
    ("study merge merged{0} lists{0}", 24),
    ("study note merged{} Smith", 24),
    ("study redact merged{} Smith", 24),
    ("study withdraw merged{0} robot-lists{0}-001 --yes", 24),
    ("study export lists{0} --out export{0}", 24),
    ("analyze export{}", 24),
    ("analyze recognition{}", 24),
    (f"analyze trials-{{}}.csv {OPTIONS}", 100),
    (f"compare stories{{}} {ONE_MODEL}", 16),
    (f"compare stories{{}} {ONE_MODEL} --fit", 16),
    ("power --design mixed-lists --simulations {}", 4000),
    ("fit ab-ac means.csv --set transfer=copy --networks {}", 2),
    (f"decide --design blocked-interleaved {ONE_MODEL} --contender never --participants {{}}", 32),
]


def lines(count):
    return "\n".join(" ".join(f"w{line}.{word}" for word in range(7)) for line in range(count))


def table(rows):
    labels = np.arange(rows) % 6
    features = np.random.default_rng(1).normal(np.eye(6, 20)[labels], 0.3).round(3)
    return pd.DataFrame(features).add_prefix("feature").assign(label=labels)


def capped(command, folder):
    """Run a command. Returns its time and the memory of its largest process, in words."""
    start = time.perf_counter()
    rsrn = sys.executable, "-m", "simulator", *command.split()
    done = subprocess.run(
        [sys.executable, "-S", "-c", PEAK_OF, *rsrn], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        return "FAILED"
    return f"{time.perf_counter() - start:.1f} s, {int(done.stdout) / 1024:.0f} MB"


def write_inputs(folder):
    for count in 2, 20:
        (folder / f"lines-{count}.txt").write_text(lines(count))
        table(1000 * count).to_csv(folder / f"table-{1000 * count}.csv", index=False)
        write_table(folder / f"trials-{50 * count}.csv", 50 * count, 200)
    (folder / "means.csv").write_text("material,moment,mean\nAB,1,0.9\nAB,20,0.5\nAC,20,0.9\n")
    for design in "mixed-lists", "recognition", "blocked-interleaved":
        seconds(f"study new {design} --design {design}", folder)


def commands(folder, words):
    for command, size in COMMANDS:
        if not words or set(words) & set(command.split()):
            times = [capped(command.format(n), folder) for n in (size, 10 * size)]
            print(command.format("N"), *times, sep="; ", file=sys.stderr, flush=True)
            yield command.format("N"), size, *times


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


def other_views(window, watcher, folder):
    """Time each thing that the window opens or runs, until it is on screen."""
    import engine
    from engine.history import History
    from simulator.explore.editor.dialog import SimulationEditor
    from simulator.explore.material_dialog import material_dialog

    def view_of(name):
        window.visit(name)
        watcher.watch(lambda: window.loaders[name].view)
        return window.loaders[name].view

    def import_table(rows):
        dialog = material_dialog(window, folder / f"table-{rows}.csv")
        dialog.open()
        return lambda: not dialog.busy and dialog.close()

    def edit_lines(count):
        editor = SimulationEditor(window, many_lines(count))
        editor.open()
        return lambda: editor.windowHandle().isExposed() and editor.close()

    def sweep(replications):
        explore = window.explore
        swept = engine.load("letters").only("refresh").with_sweep(pseudopatterns=[1, 3, 10])
        explore.document.replications.replace_with(None, {})
        explore.document.replace(lambda _: History(swept.replace(replications=replications)))
        explore.tabs.setCurrentWidget(explore.replications)
        watcher.watch(lambda: explore.is_at_rest)
        explore.replications.run()
        return lambda: explore.replications.report and explore.is_at_rest

    def open_in_lab(sessions):
        view, study = view_of("Lab"), folder / f"lists{sessions}"
        view.open_study(study)
        return lambda: view.study and view.study.folder == study and not view.reader.busy

    def open_in_analysis(sessions):
        view, study = view_of("Analysis"), folder / f"lists{sessions}"
        view.open(study)
        return lambda: view.path == study and view.export_button.isEnabled()

    for name, start, size in (
        ("the import dialog, of N rows", import_table, 2000),
        ("the form of a simulation, of N lines", edit_lines, 5),
        ("a sweep of three values, N replications", sweep, 5),
        ("the Lab view, of N sessions", open_in_lab, 24),
        ("the Analysis view, of N sessions", open_in_analysis, 24),
    ):
        seen = []
        for count in size, 10 * size:
            began = time.perf_counter()
            is_done = start(count)
            watcher.watch(is_done)
            took = time.perf_counter() - began
            seen.append(f"{took:.1f} s, stall {1000 * watcher.stall:.0f} ms")
        yield name, size, *seen


def views(folder):
    for size in 24, 240:
        if not (folder / f"lists{size}").exists():
            seconds(f"study dry-run mixed-lists --participants {size} --out lists{size}", folder)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    _app, watcher = application(), Watcher()
    window = open_window(watcher)
    watcher.watch(lambda: window.explore)
    window.explore.transport.timeline.installEventFilter(watcher)
    headings = "playing", "usual", "ten times the weights", "ten times the items"
    print_table(headings, list(explore_views(window, watcher)))
    print_table(["", "usual N", "at N", "at 10 N"], list(other_views(window, watcher, folder)))
    print(f"The window's peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    window.shut_down()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))  # children inherit it
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        if words != ["views"]:
            print_table(["rsrn", "usual N", "at N", "at 10 N"], list(commands(folder, words)))
        if not words or "views" in words:
            views(folder)
