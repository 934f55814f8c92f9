"""Opening whichever the user gave: a study folder, its export or a table of scores."""

from dataclasses import replace
from pathlib import Path

from analysis.scores.dataset import Dataset
from analysis.scores.exports import read_export
from analysis.scores.studies import read_study
from analysis.scores.tables import read_table
from engine.errors import InputError
from human_exp.protocol.script import PROTOCOL
from human_exp.study.codebook import DESCRIPTION, data_file
from human_exp.study.outputs import Origin


def open_scores(
    path: str | Path, include_interrupted: bool = False, pilots: bool = False
) -> Dataset:
    """The trials and scores in a study's folder, an export's folder or a table.

    Parameters
    ----------
    path : str or Path
        A study's protocol file stands for its folder, and so does an export's description.
    include_interrupted : bool
        Whether to use sessions that were interrupted after the learning phase and then finished.
    pilots : bool
        Whether to read a study's pilots in place of its sessions.
    """
    path = Path(path)
    if path.name in (PROTOCOL, DESCRIPTION):
        path = path.parent
    if pilots:
        if not (path / PROTOCOL).is_file():
            raise InputError(f"Only a study's folder has pilots, and {path} is not one.")
        return read_study(path, include_interrupted, pilots)
    if (path / data_file("sessions")).is_file():
        return read_export(path, include_interrupted)
    if path.is_dir():
        return read_study(path, include_interrupted)
    return replace(read_table(path, include_interrupted), origin=Origin.of_file(path))
