"""A history stored with all its branches, each of which continues without being replayed."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from engine.files import archive
from engine.history.branch import Branch, thinned
from engine.history.history import MAX_BRANCHES, History
from engine.history.moment import Moment, Stage
from engine.simulation import files as simulation_files
from engine.simulation.plugins import Plugins, Trust
from engine.training.saved_runs import load_run, save_run

_KIND = "a run with its branches"
_CHECKPOINTS_SAVED = 4


def save_history(history: History, path: str | Path) -> None:
    """Save a history to a file, with all its branches and a few checkpoints of each.

    Parameters
    ----------
    history : History
    path : str or Path
        Give it the ending `.rsrn`, and the window opens it too.
    """
    branches, (of_simulation, arrays) = [], simulation_files.pack_simulation(history.simulation)
    for number, branch in enumerate(history.branches):
        runs = [branch.run, *thinned(branch.checkpoints, _CHECKPOINTS_SAVED)]
        for place, run in enumerate(runs):
            save_run(run, stored := BytesIO())
            arrays[f"{number}/{place}"] = np.frombuffer(stored.getvalue(), np.uint8)
        branches.append(
            {
                "name": branch.name,
                "fork": branch.fork,
                "forked_at_update": branch.forked_at_update,
                "reached": list(branch.reached.items()),
                "furthest": branch.furthest,
                "failure": branch.failure,
                "transfers": [(at, scores.tolist()) for at, scores in branch.transfers.items()],
            }
        )
    header = {
        **of_simulation,
        "branches": branches,
        "selected": history.branches.index(history.selected),
        "cell": history.cell,
        "notes": history.notes,
    }
    arrays |= archive.nest("attached", history.attached)
    archive.write_archive(path, _KIND, header, arrays)


def load_history(path: str | Path, trust: Trust = False) -> History:
    """Open a history that `save_history` or the window saved.

    Parameters
    ----------
    path : str or Path
    trust : bool or list
        As for `engine.load`, if its simulation has plugins.

    Returns
    -------
    History
    """
    with archive.read_archive(path, _KIND) as (header, arrays):
        if not 0 < len(header["branches"]) <= MAX_BRANCHES:
            raise ValueError("no history has so many branches")
        folder = Path(path).absolute().parent
        simulation = simulation_files.unpack_simulation(header, arrays, folder, trust)
        branches = [
            _unpack_branch(fields, archive.unnest(str(number), arrays), simulation.plugins)
            for number, fields in enumerate(header["branches"])
        ]
        replication = branches[0].run.replication
        history = History(
            simulation, branches=branches, replication=replication, cell=header.get("cell")
        )
        history.notes = dict(header.get("notes", {}))
        history.attached = archive.unnest("attached", arrays)
        history.selected = branches[header["selected"]]
        return history


def _unpack_branch(fields: dict[str, Any], runs: archive.Arrays, plugins: Plugins) -> Branch:
    """Rebuild a branch from its stored fields and runs: the present one, then its checkpoints."""
    present, start, *later = (load_run(BytesIO(run.tobytes()), plugins) for run in runs.values())
    return Branch(
        str(fields["name"]),
        present,
        [start, *later],
        fields["fork"] and _unpack_moment(*fields["fork"]),
        fields["forked_at_update"],
        dict(_unpack_moment(*end) for end in fields["reached"]),
        int(fields["furthest"]),
        str(fields["failure"]),
        {
            _unpack_moment(*at): np.array(scores, float)
            for at, scores in fields.get("transfers", ())
        },
    )


def _unpack_moment(stage: list[int], done: int) -> Moment:
    """Rebuild a moment from the numbers that JSON stored."""
    return Moment(Stage(int(stage[0]), bool(stage[1])), int(done))
