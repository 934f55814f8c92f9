"""Opening whichever the user gave: a study folder, its export or a table of scores."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from analysis.scores.dataset import Dataset
from analysis.scores.exports import read_export
from analysis.scores.studies import read_study
from analysis.scores.tables import read_scores
from engine.errors import InputError
from engine.files.options import ReadOptions, as_flags
from human_exp.protocol.script import PROTOCOL
from human_exp.study.codebook import DESCRIPTION, data_file
from human_exp.study.outputs import Origin


def open_scores(
    path: str | Path,
    include_interrupted: bool = False,
    pilots: bool = False,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """The trials and scores in a study's folder, an export's folder or a table.

    Parameters
    ----------
    path : str or Path
        A study's protocol file stands for its folder, and so does an export's description. Any
        other folder is read as one table.
    include_interrupted : bool
        Whether to use sessions that were interrupted after the learning phase and then finished.
    pilots : bool
        Whether to read a study's pilots in place of its sessions.
    **options
        How to read a table: `columns`, `sheet`, `encoding`, `units` and the other `ReadOptions`.
    """
    path = Path(path)
    if path.name in (PROTOCOL, DESCRIPTION):
        path = path.parent
    is_study, is_export = (path / PROTOCOL).is_file(), (path / data_file("sessions")).is_file()
    if pilots and not is_study:
        raise InputError(f"Only a study's folder has pilots, and {path} is not one.")
    if not (is_study or is_export):
        dataset = read_scores(path, include_interrupted, **options)
        source = dataset.account.source if dataset.account else path
        return replace(dataset, origin=Origin.of_file(source))
    if options:
        raise InputError(f"{path} is a study's, and needs no {as_flags(options)}. Remove that.")
    if is_export and not pilots:
        return read_export(path, include_interrupted)
    return read_study(path, include_interrupted, pilots)
