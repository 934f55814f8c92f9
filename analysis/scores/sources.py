"""Opening whichever the user gave: a study folder, its export or a table of scores."""

from pathlib import Path

from analysis.scores.dataset import Dataset
from analysis.scores.exports import read_export
from analysis.scores.studies import read_study
from analysis.scores.tables import read_table
from human_exp.protocol.script import PROTOCOL
from human_exp.study.codebook import DESCRIPTION, data_file


def open_scores(path: str | Path, include_interrupted: bool = False) -> Dataset:
    """The scores in a study's folder, an export's folder or a table.

    Parameters
    ----------
    path : str or Path
        A study's protocol file stands for its folder, and so does an export's description.
    include_interrupted : bool
        Whether to use sessions that were interrupted after the learning phase and then finished.
    """
    path = Path(path)
    if path.name in (PROTOCOL, DESCRIPTION):
        path = path.parent
    if (path / data_file("sessions")).is_file():
        return read_export(path, include_interrupted)
    return (read_study if path.is_dir() else read_table)(path, include_interrupted)
