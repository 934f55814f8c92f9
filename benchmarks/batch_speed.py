"""Start-up, two workers against one, and memory in large sweeps.

uv run --group benchmarks python benchmarks/batch_speed.py [--quick]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import engine
from simulator.cli.console import print_table

RSRN = Path(sys.executable).with_name("rsrn")


def run(arguments, until=None, watch_memory=False, **environment):
    """Seconds to the end or to a line on stderr, and the peak memory of all processes together."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        start, peak = time.perf_counter(), 0
        command = [RSRN, *arguments.split()]
        with psutil.Popen(command, cwd=folder, env=os.environ | environment, **options) as process:
            if until:
                next(line for line in process.stderr if line.startswith(until))
                seconds = time.perf_counter() - start
            while watch_memory and process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
                time.sleep(0.1)
            if process.wait():
                raise RuntimeError(process.stderr.read())
        return seconds if until else time.perf_counter() - start, peak / 1e6


def start_up():
    one_epoch = "simulate self-refreshing --replications 1 --only none --set max_epochs=1"
    yield "rsrn --help", f"{min(run('--help')[0] for _ in range(5)):.2f} s"
    warm = min(run(one_epoch, until="Runs: 1")[0] for _ in range(5))
    yield "to the end of a first epoch, warm cache", f"{warm:.2f} s"
    with tempfile.TemporaryDirectory() as empty:
        cold = run(one_epoch, until="Runs: 1", XDG_CACHE_HOME=empty)[0]
    yield "the same, compiling", f"{cold:.1f} s"


def scaling(replications):
    simulation = engine.load("self-refreshing").replace(replications=replications)

    def in_python(workers):
        start = time.perf_counter()
        engine.simulate(simulation, workers)
        return time.perf_counter() - start

    def as_command(workers):
        return run(f"simulate self-refreshing --replications {replications} --workers {workers}")[0]

    for name, timed in ("Python", in_python), ("command", as_command):
        one, two = map(min, zip(*((timed(1), timed(2)) for _ in range(2)), strict=True))
        label = f"two workers against one, {simulation.run_count} runs, {name}"
        yield label, f"{one / two:.2f}× ({one:.1f} s, {two:.1f} s)"


def memory(scale):
    short = "--set max_epochs=20 --set transfer_pseudopatterns=100"
    sweep = f"--sweep pseudopatterns=1,2,5,10,20 --replications {1000 // scale} {short}"
    transfer = f"--replications 1 --set transfer_pseudopatterns={10**6 // scale}"
    cases = {
        f"{10_000 // scale:,} short runs": sweep,
        f"{1000 // scale:,} short runs": sweep.replace(f" {1000 // scale} ", f" {100 // scale} "),
        f"a transfer of {10**6 // scale:,}": transfer,
    }
    for label, options in cases.items():
        seconds, peak = run(f"simulate self-refreshing {options}", watch_memory=True)
        yield f"peak memory, {label}", f"{peak:.0f} MB ({seconds:.1f} s)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="a tenth of the work")
    scale = 10 if parser.parse_args().quick else 1
    print_table(["", "result"], [*start_up(), *scaling(400 // scale), *memory(scale)])
