"""Robots' answers in each design, and what analysis.R makes of them.

To make them again, which needs R with afex: python -m tests.analysis.r_fixtures
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from analysis import analyze, open_scores
from analysis.scores.dataset import Dataset, Design
from analysis.scores.trials import as_trials, tests_in
from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from human_exp.protocol.reading import DESIGNS

FOLDER = Path(__file__).with_name("r")
ROBOTS = dict.fromkeys(DESIGNS, 32) | {"two-factors": 56}
_KEPT = [
    "participant",
    "group",
    "condition",
    "moment",
    "material",
    "sequence",
    "position",
    "correct",
]


def protocol_of(design):
    return load_design(design if design in DESIGNS else FOLDER / f"{design}.toml")


def stored_dataset(design):
    rows = pd.read_csv(FOLDER / f"{design}-synthetic.csv.gz").assign(task="recall")
    trials, protocol = as_trials(rows.to_dict("records")), protocol_of(design)
    return Dataset(design, Design.of(protocol), trials, synthetic=True, protocol=protocol)


def run_r(analysis, folder):
    analysis.write_tables(folder)
    subprocess.run(["Rscript", "analysis.R"], cwd=folder, check=True, capture_output=True)
    return folder / "r-results.csv"


if __name__ == "__main__":
    for design, robots in ROBOTS.items():
        with tempfile.TemporaryDirectory() as name:
            study = dry_run(
                Study.create(Path(name, "s"), protocol_of(design)), robots, Path(name, "d")
            )
            dataset = open_scores(study.folder)
            tests_in(dataset.trials)[_KEPT].to_csv(
                FOLDER / f"{design}-synthetic.csv.gz", index=False
            )
            shutil.copy(run_r(analyze(dataset), Path(name)), FOLDER / f"{design}-results.csv")
