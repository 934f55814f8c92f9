"""Opening whichever the user gave: a study folder or a table of scores."""

from pathlib import Path

from analysis.scores.dataset import Dataset
from analysis.scores.studies import read_study
from analysis.scores.tables import read_table
from human_exp.codebook import SCORES_FILE
from human_exp.protocol_files import PROTOCOL


def open_scores(path: str | Path, include_interrupted: bool = False) -> Dataset:
    """A study's protocol file stands for its folder, and an export for its table of scores."""
    path = Path(path)
    if path.name == PROTOCOL:
        path = path.parent
    if (path / SCORES_FILE).is_file():
        path /= SCORES_FILE
    return (read_study if path.is_dir() else read_table)(path, include_interrupted)
