"""The engine against tuned JAX and the streaming floor, in float32 on one core.

    uv run --group benchmarks python benchmarks/engine_speed.py [--sizes paper ...] [--rounds N]

Each contender has its own process, pinned to the same core, and they take turns. A figure is the
best of the rounds. Linux only, for the pinning.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import contenders
import loky
import pandas as pd

from engine.simulation.files import to_toml
from simulator.cli.console import print_table

SIZES = {"paper": (100, 50), "small": (32, 16), "odd": (77, 23), "large": (316, 158)}
JOBS = ["update", "pseudopattern", "recall", "simulation"]

# These make XLA compile each loop as a single function, which it otherwise does for tiny ones only.
TUNED_XLA = (
    "--xla_cpu_prefer_vector_width=512 --xla_cpu_multi_thread_eigen=false "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)
RIVAL = "JAX, tuned XLA"
CONTENDERS = {
    "ours": (contenders.ours, {}),
    "floor": (contenders.floor, {}),
    "JAX": (contenders.in_jax, {}),
    RIVAL: (contenders.in_jax, {"XLA_FLAGS": TUNED_XLA}),
    "NumPy": (partial(contenders.eager, "NumPy"), {}),
    "PyTorch": (partial(contenders.eager, "PyTorch"), {}),
}
RIVAL_AND_FLOOR = "ours", "floor", RIVAL
ONCE_IS_ENOUGH = {("NumPy", "simulation"), ("PyTorch", "simulation")}


@cache
def jobs_of(contender, size):
    return CONTENDERS[contender][0](size)


def seconds_each(contender, size, job):
    """The best call within a fifth of a second."""
    if not (function := jobs_of(contender, size).get(job)):
        return float("inf")
    best, until = float("inf"), time.perf_counter() + 0.2
    while (start := time.perf_counter()) < until:
        count = function()
        best = min(best, (time.perf_counter() - start) / count)
    return best


def command_seconds_each(size):
    """Per update, for a whole process on each side, from its start to its exit.

    Ours also records curves, and writes its tables, figures and report. The rival's imports JAX,
    compiles, and prints each replication's epochs.
    """
    simulation = contenders.simulation(size).replace(replications=contenders.COMMAND_REPLICATIONS)
    with tempfile.TemporaryDirectory() as folder:

        def timed(*arguments, **environment):
            start = time.perf_counter()
            ended = subprocess.run(
                [sys.executable, *map(str, arguments)],
                cwd=folder,
                env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
                check=True,
                capture_output=True,
            )
            return time.perf_counter() - start, ended.stdout

        Path(folder, "given.toml").write_text(to_toml(simulation))
        ours, _ = timed("-m", "simulator", "simulate", "given.toml", "--out", "o", "--workers", 1)
        rows = pd.read_csv(Path(folder, "o", "results.csv"))
        epochs = rows.pivot(index="replication", columns="material", values="epochs").to_numpy()

        contenders.save_starting_points(size, Path(folder, "starts.npz"))
        peer = Path(__file__).resolve().parent / "peers" / "jax_peer.py"
        theirs, printed = timed(peer, "starts.npz", contenders.MAX_EPOCHS, XLA_FLAGS=TUNED_XLA)
    return {
        "ours": ours / sum(contenders.updates(a, b, None) for a, b in epochs),
        RIVAL: theirs / sum(contenders.updates(*line.split()) for line in printed.splitlines()),
    }


def compare(size_name, processes, rounds, with_command):
    size = SIZES[size_name]
    best = {}
    for job in JOBS:
        for number in range(rounds):
            for name, process in processes.items():
                if not number or (name, job) not in ONCE_IS_ENOUGH:
                    seconds = process.submit(seconds_each, name, size, job).result()
                    best[name, job] = min(best.get((name, job), seconds), seconds)
    if with_command:
        best |= {(name, "command"): each for name, each in command_seconds_each(size).items()}

    updates = contenders.ours(size)["simulation"]()
    for job in [*JOBS, "command"] if with_command else JOBS:
        ours, is_whole = best["ours", job], job in ("simulation", "command")
        shown = f"{ours * updates * 1e3:.0f} ms" if is_whole else f"{ours * 1e6:.2f} µs"
        over_floor = f"{ours / best['floor', job]:.2f}×" if job == "update" else ""
        peers = [best.get((name, job)) for name in list(processes)[2:]]
        speedups = [f"{seconds / ours:.2f}×" if seconds else "" for seconds in peers]
        yield [size_name, job, shown, over_floor, *speedups]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--all-peers", action="store_true", help="plain JAX, NumPy and PyTorch too")
    parser.add_argument("--no-command", action="store_true", help="skip the slowest job")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    processes = {
        name: loky.ProcessPoolExecutor(1, env={"OMP_NUM_THREADS": "1", **environment})
        for name, (_, environment) in CONTENDERS.items()
        if options.all_peers or name in RIVAL_AND_FLOOR
    }
    rows = []
    for size in options.sizes:
        rows += compare(size, processes, options.rounds, not options.no_command)
    peers = [f"faster than {name}" for name in list(processes)[2:]]
    print_table(["size", "job", "ours", "over the floor", *peers], rows)


if __name__ == "__main__":
    import engine_speed  # under its own name, workers can find the functions that they are sent

    engine_speed.main()
