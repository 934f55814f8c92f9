"""Wall-clock time of `rsrn analyze` and `rsrn compare`, as typed, on robots' studies.

python benchmarks/analysis_speed.py [--quick]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from simulator.cli.console import print_table


def seconds(command: str, folder: Path) -> float:
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "simulator", *command.split()]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small studies and few networks")
    quick = parser.parse_args().quick
    size, few = (12, " --networks 2") if quick else (120, "")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds("study new s", folder)
        seconds(f"study dry-run s --participants {size} --out small", folder)
        seconds(f"study dry-run s --participants {10 * size} --out large", folder)
        seconds("compare small --networks 2", folder)  # the kernels and fonts are cached now
        jobs = [
            ("analyze small", size, "about 5"),
            ("analyze large", 10 * size, "ten times the first"),
            (f"compare small{few}", size, "–"),
            (f"compare small --fit{few}", size, "under 180"),
        ]
        rows = [[job, count, f"{seconds(job, folder):.1f}", aim] for job, count, aim in jobs]
    print_table(["rsrn", "sessions", "seconds", "aim on two cores"], rows)


if __name__ == "__main__":
    main()
