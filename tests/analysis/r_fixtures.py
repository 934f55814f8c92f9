"""Robots' answers in each design, and what analysis.R makes of them.

To make R's results again, which needs R with afex: python -m tests.analysis.r_fixtures
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from analysis import analyze
from analysis.paper.studies import with_recall_design
from analysis.paper.trials import COLUMNS, TYPES
from analysis.scores.dataset import Dataset
from human_exp import load_design
from human_exp.protocol.analysis_plan import describe
from human_exp.protocol.description import factor_column

FOLDER = Path(__file__).with_name("r")
STORED = sorted(path.name.removesuffix("-synthetic.csv.gz") for path in FOLDER.glob("*.gz"))


def has_afex():
    check = "quit(status = !nzchar(system.file(package = 'afex')))"
    return shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", check]).returncode


needs_r = pytest.mark.skipif(not has_afex(), reason="needs R with afex")


def as_trials(rows):
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(TYPES)


def stored_dataset(design):
    own = FOLDER / f"{design}.toml"
    protocol = load_design(own if own.exists() else design)
    rows = pd.read_csv(FOLDER / f"{design}-synthetic.csv.gz").assign(task="recall")
    trials = as_trials(rows.to_dict("records"))
    for place, factor in enumerate(protocol.factors):
        trials[factor_column(factor)] = trials.condition.str.split("+").str[place]
    dataset = Dataset(design, describe(protocol), trials, synthetic=True, protocol=protocol)
    return with_recall_design(dataset, protocol)


def run_r(analysis, folder, locale="C"):
    analysis.write_tables(folder)
    environment = os.environ | {"LC_ALL": locale}
    done = subprocess.run(
        ["Rscript", "analysis.R"], cwd=folder, capture_output=True, env=environment
    )
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return folder / "r-results.csv"


def leaves(tree, path=""):
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from leaves(value, f"{path}/{key}")
    else:
        yield path[1:], tree


def assert_agrees(statistics, results):
    """R has every test that we print, with our values. It also has those that we withhold."""
    ours = dict(leaves({"outcomes": statistics.as_json()["outcomes"]}))
    theirs = pd.read_csv(results, index_col="statistic").value
    made = [name for name in ours if name.endswith("/p") and "/strict/" not in name]
    assert len(made) >= 4 and set(made) <= set(theirs.index)
    for name, value in theirs.items():
        if f"{name.rpartition('/')[0]}/not_tested" not in ours:
            assert ours[name] == pytest.approx(value, abs=1e-8), name


if __name__ == "__main__":
    for design in STORED:
        with tempfile.TemporaryDirectory() as name:
            results = run_r(analyze(stored_dataset(design)), Path(name))
            shutil.copy(results, FOLDER / f"{design}-results.csv")
