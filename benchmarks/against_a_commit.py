"""Whole commands, here and at an earlier commit, one after the other.

uv run --group benchmarks python benchmarks/against_a_commit.py COMMIT [JOB ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from real_material import POEM

from simulator.cli.console import print_table

ROOT = Path(__file__).parents[1]
EIGHT_VALUES = "pseudopatterns=1,2,3,5,8,10,15,20"
ONE_EPOCH = "--set max_epochs=1 --only none --workers 1"
JOBS = {
    "sweep": f"simulate human-task --sweep {EIGHT_VALUES} --replications 30 --workers 1",
    "poem": "simulate poem.txt --workers 1",
    "table": f"simulate 2000.csv {ONE_EPOCH}",
    "large-table": f"simulate 70000.csv {ONE_EPOCH}",
    "replicate": "replicate",
}


def write_table(path):
    random, rows = np.random.default_rng(0), int(path.stem)
    headings = [f"input{n}" for n in range(784)] + [f"target{n}" for n in range(10)]
    texts = np.array([f"{value / 255:.3g}" for value in range(256)])
    with path.open("w") as file:
        print("list", *headings, sep=",", file=file)
        for row in range(rows):
            pixels = texts[random.integers(256, size=784) * (random.random(784) < 0.2)]
            targets = np.eye(10, dtype=int)[row % 10]
            print(f"list {row % 2}", ",".join(pixels), *targets, sep=",", file=file)


def measure(source, arguments, folder):
    """Seconds and the main process's peak megabytes, or None if the command is refused."""
    command = [sys.executable, "-P", "-m", "simulator", *arguments.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as out:
        start, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(source)}
        process = subprocess.Popen([*command, "--out", out], cwd=folder, env=environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        return None if status else (time.perf_counter() - start, usage.ru_maxrss / 1000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commit")
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as earlier, tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        Path(folder, "poem.txt").write_text(POEM)
        for source in earlier, ROOT:  # compile
            measure(source, "simulate self-refreshing --replications 1 --workers 1", folder)
        for job in options.jobs:
            if "table" in job:
                write_table(Path(folder, JOBS[job].split()[1]))
            then, now = (measure(source, JOBS[job], folder) for source in (earlier, ROOT))
            shown = (
                "{:.1f} s, {:.0f} MB".format(*each) if each else "refused" for each in (then, now)
            )
            rows.append([job, *shown, f"{then[0] / now[0]:.1f}×" if then and now else ""])
    print_table(["job", "then", "now", "as fast"], rows)
