"""How the cost of a protocol grows with its items: reading it, and a robot's session.

    python benchmarks/protocol_size.py

Each study has a rotated table of pairs that are studied, recalled with feedback, and recognised
with a rating. Ten times the items should take about ten times as long.
"""

import itertools
import tempfile
import time
from pathlib import Path

from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from human_exp.protocol.script import Script
from human_exp.trials.table import trial_table
from simulator.cli.console import print_table

ROBOTS = 4


def measure(folder, count):
    """The processor's seconds for each step."""
    rows = (f"{n % 2},cue{n},first{n},other{n},second{n}" for n in range(count))
    (folder / "words.csv").write_text("\n".join(["list,cue,first,other_cue,second", *rows]))
    *parts, final = load_design("mixed-lists").model_dump(exclude_unset=True)["testing"]
    final["trials"] = [{"kind": "choice", "options": 4}, "rating"]
    changes = {"items": "words.csv", "folder": folder, "testing": [*parts, final]}
    times = [time.process_time()]
    study = Study.create(folder / "s", load_design("mixed-lists", gate_minutes=600, **changes))
    times.append(time.process_time())
    Script.read(study.folder)
    times.append(time.process_time())
    robots = dry_run(study, ROBOTS, folder / "d")
    times.append(time.process_time())
    steps = len(trial_table(robots.sessions(), robots.protocol))
    times.append(time.process_time())
    return steps, [later - earlier for earlier, later in itertools.pairwise(times)]


def main():
    rows = []
    for count in 10, 50, 500:  # the first only loads the libraries
        with tempfile.TemporaryDirectory() as folder:
            steps, seconds = measure(Path(folder), count)
        rows.append((count, steps // ROBOTS, *(f"{step:.3f}" for step in seconds)))
    headings = "making the study, s", "reading it", f"{ROBOTS} robots", "their table"
    print_table(("rows", "steps a session", *headings), rows[1:])


if __name__ == "__main__":
    main()
