"""Time and memory of `rsrn analyze` on 100,000 made-up trials and on a million (Linux, macOS).

    python benchmarks/analysis_scale.py

The table has two outcomes, a factor between participants and two within. It grows once by its
participants and once by the trials of each.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from simulator.cli.console import print_table

OPTIONS = "--outcome correct --outcome rt --between age --within cue --within delay"
SIZES = (500, 200), (5_000, 200), (500, 2_000)  # participants, and the trials of each


def write_table(path: Path, participants: int, trials: int) -> None:
    generator, count = np.random.default_rng(1), participants * trials
    person, trial = np.divmod(np.arange(count), trials)
    table = {
        "participant": np.char.add("p", person.astype(str)),
        "age": np.array(["young", "middle", "old"])[person % 3],
        "trial": trial,
        "cue": np.array(["repeated", "new"])[trial % 2],
        "delay": np.array([0, 5, 30, 60])[trial // 2 % 4],
        "word": np.char.add("w", generator.integers(0, 2000, count).astype(str)),
        "correct": generator.integers(0, 2, count),
        "rt": generator.lognormal(0, 0.4, count).round(4),
        "synthetic": True,
    }
    pd.DataFrame(table).to_csv(path, index=False)


def measure(table: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor time, and megabytes at the peak."""
    command = [sys.executable, "-m", "simulator", "analyze", table.name, *OPTIONS.split()]
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(command, cwd=table.parent, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{people}-by-{trials}.csv") for people, trials in SIZES]
        # In another process, since a child's peak starts from the memory of its parent.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_table, paths, *zip(*SIZES, strict=True)))
        found = np.array([*map(measure, paths)])
    rows = [
        [
            *size,
            *(
                f"{value:.1f} (× {ratio:.1f})"
                for value, ratio in zip(own, own / found[0], strict=True)
            ),
        ]
        for size, own in zip(SIZES, found, strict=True)
    ]
    print_table(["participants", "trials each", "seconds", "processor seconds", "MB"], rows)


if __name__ == "__main__":
    main()
