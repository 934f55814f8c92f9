"""How long users' files take to read, and how much memory, in this checkout and in another.

    python benchmarks/reading_speed.py [OTHER_CHECKOUT] [--scale 1]

Each file is made up and read in a fresh process, after the imports. A refusal is timed too.
It needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

ROOT = Path(__file__).parents[1]
CHILD = """
import json, re, sys, time
import bs4, openpyxl, pandas, analysis, engine
read = engine.load if sys.argv[1] == "material" else analysis.open_scores
engine.load("human-task")
start, outcome = time.process_time(), "read"
try:
    read(sys.argv[2])
except engine.InputError:
    outcome = "refused"
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([time.process_time() - start, peak, outcome]))
"""


def make_files(folder, scale):
    """Yield what each file is, how it is read, and its path."""
    random = np.random.default_rng(0)

    def saved(name, table, **options):
        path = folder / name
        save = table.to_excel if name.endswith(".xlsx") else table.to_csv
        save(path, index=False, **options)
        return path

    def examples(values, prefix):
        table = pd.DataFrame(values).add_prefix(prefix)
        return table.assign(label=random.integers(10, size=len(table)))

    def scores(people):
        index = pd.MultiIndex.from_product([range(people), [1, 5, 10, 20]])
        table = index.to_frame(index=False, name=["participant", "moment"])
        recall = random.integers(5, size=len(table)) / 4
        return table.assign(group=table.participant % 4 + 1, old_recall=recall)

    rows = int(5000 * scale)
    pixels = random.integers(256, size=(rows, 784)) * (random.random((rows, 784)) < 0.2)
    yield f"{rows:,} × 784 pixels", "material", saved("pixels.csv", examples(pixels, "pixel"))
    measured = examples(random.normal(size=(8 * rows, 30)).round(4), "measure ")
    yield f"{8 * rows:,} × 30 measurements", "material", saved("points.csv", measured)
    path = saved("commas.csv", measured, sep=";", decimal=",")
    yield "the same, with decimal commas", "material", path
    yield f"{10 * rows:,} scores", "scores", saved("scores.csv", scores(10 * rows // 4))
    yield f"{rows:,} scores in a workbook", "scores", saved("scores.xlsx", scores(rows // 4))
    for number in range(rows // 5):
        path = folder / "images" / str(number % 10) / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[number].reshape(28, 28).astype(np.uint8)).save(path)
    yield f"{rows // 5:,} images", "material", folder / "images"
    (folder / "long.csv").write_text("participant,group,old_1\n" + "1,1,1\n" * 6_000_000)
    yield "too many rows", "scores", folder / "long.csv"
    with (folder / "large.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    yield "too many bytes", "material", folder / "large.csv"


def measure(checkout, kind, path):
    command = [sys.executable, "-c", CHILD, kind, path]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output(command, cwd=checkout, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the files that are read")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for what, kind, path in make_files(Path(folder), arguments.scale):
            seconds, peak, outcome = measure(ROOT, kind, path)
            line = f"{what:32}{outcome:8}{seconds:6.2f} s {peak:5.0f} MB"
            if arguments.other:
                before, peak, outcome = measure(arguments.other, kind, path)
                line += f" | {outcome:8}{before:6.2f} s {peak:5.0f} MB"
                line += f" | {before / seconds:4.1f}× as fast" if seconds > 0.01 else ""
            print(line, flush=True)


if __name__ == "__main__":
    main()
