"""What is happening, in words."""

from engine import Run
from engine.history import Moment
from simulator.explore.model.frames import HistoryFrame, Snapshot
from simulator.explore.model.pathways import REFRESHING

_MOST_NAMES = 3
_MOST_LETTERS = 300


def narrate(frame: HistoryFrame) -> str:
    """Return a sentence or two on what the watched branch is doing, or why it is not."""
    snapshot = frame.selected
    run = snapshot.run
    if snapshot.failure:
        return f"This branch has stopped. {snapshot.failure}"
    if frame.finished:
        return (
            f"Finished. {_recall_sentence(frame)}Drag the timeline to go back, or press Play again."
        )
    if snapshot.is_catching_up:
        return f"“{snapshot.title}” is being run up to the moment that the other side shows."
    if frame.waiting or run.finished:
        return "This branch waits here until the others have finished the same stage."
    if snapshot.fork == snapshot.moment and not frame.moving:
        return f"The branch “{snapshot.title}” starts here. {_recall_sentence(frame)}Press Play."
    if not run.updates:
        about = frame.simulation.description.partition("\n\n")[0]
        title = frame.simulation.title or frame.simulation.name
        about = about if 0 < len(about) < _MOST_LETTERS else f"{title}."
        return f"{about} Press Play."
    has_begun = Moment.of(run).done or run.trainer.position
    return _activity(frame) if has_begun else f"Next: {_activity(frame)}"


def caption_of(frame: HistoryFrame) -> str:
    """Return a figure's caption: the moment, and how much earlier material each side recalls."""
    return f"At {moment_text(frame.moment, frame.axis.phases)}. {_recall_sentence(frame)}".strip()


def _activity(frame: HistoryFrame) -> str:
    """Return a sentence or two on the watched run's stage: a transfer, sleep or learning.

    Where there is earlier material, sleep and learning also say what protects it and how much of it
    is recalled.
    """
    run = frame.selected.run
    if run.stage == "transfer":
        method = run.trainer.transfer_method
        return method.in_transfer.format(name=method.name)
    phase, old = run.schedule.phases[run.phase - 1], _listed(_earlier(run))
    if not (old or phase.is_sleep):
        new = _listed(phase.learn)
        return f"NET 1 is learning {new}: {_task_text(run)}. Every mistake nudges its weights."
    method = run.settings.method
    if not phase.refreshing or (method.makes_transfer and not REFRESHING.is_open(run)):
        method = run.settings.methods["none"]
    if phase.is_sleep:
        given = "nothing" if method.name == "none" else f"only what {method.name} can give"
        return f"NET 1 is asleep, and learns {given}. {_recall_sentence(frame)}"
    doing = method.doing.format(name=method.name, old=old)
    return f"NET 1 is learning {_listed(phase.learn)}{doing}. {_recall_sentence(frame)}"


def _task_text(run: Run) -> str:
    """Return a clause on the network's task, such as "given an item, it must produce the next"."""
    if run.simulation.labels:
        return "shown an example, it must give its label"
    if run.schedule.grammars:
        return "in each new string, it must predict the symbols that can come next"
    return (
        "shown a letter, it must draw the next"
        if run.simulation.picture
        else "given an item, it must produce the next"
    )


def moment_text(moment: Moment, phases: int) -> str:
    """Return a moment in words, such as "phase 2, epoch 5", or "the end" after all phases."""
    (phase, learning), done = moment
    if phase > phases:
        return "the end"
    return f"phase {phase}, epoch {done:,}" if learning else f"phase {phase}, {done:,} transferred"


def _earlier(run: Run) -> list[str]:
    """Return the names of the materials that were learned before the run's latest phase."""
    return run.schedule.earlier(min(run.phase, len(run.schedule.phases)))


def _recall_sentence(frame: HistoryFrame) -> str:
    """Return a sentence on how much of the earlier material each side recalls.

    It ends in a space. Before there is any earlier material, it is "".
    """
    if not (old := _earlier(frame.selected.run)):
        return ""
    alike = (side for side in frame.sides if side.run.materials.rows.keys() >= set(old))
    counts = (_recall_count(side, old) for side in alike if not side.failure)
    what = "unseen examples of the earlier classes" if frame.simulation.labels else _listed(old)
    measure = frame.simulation.measures[frame.simulation.accuracy].label
    return f"{measure} in {what}: {'; '.join(counts)}. "


def _recall_count(snapshot: Snapshot, materials: list[str]) -> str:
    """Return how many of these materials' items a branch gets right, and which branch it is.

    An example is "3 of 5 (with refreshing)".
    """
    run = snapshot.run
    rows = run.materials.rows_of(map(run.schedule.tested_as, materials))
    correct = snapshot.recall.scores[run.simulation.accuracy][rows]
    return f"{correct.sum():.0f} of {len(correct)} ({snapshot.phrase})"


def _listed(names: list[str] | tuple[str, ...]) -> str:
    """Join names with commas, or give the first and last of many.

    A name that could pass for a word of the sentence, such as "new", is quoted.
    """
    names = [
        f"“{name}”" if name.islower() and (name.isalpha() or " and " in name) else name
        for name in names
    ]
    return ", ".join(names) if len(names) <= _MOST_NAMES else f"{names[0]} to {names[-1]}"
