"""What is happening, in words."""

from engine.history import Moment
from engine.run import Run
from simulator.explore.model.frames import Frame, Snapshot
from simulator.explore.model.pathways import REFRESHING

_MOST_NAMES = 3


def narrate(frame: Frame) -> str:
    snapshot = frame.selected
    run = snapshot.run
    if snapshot.failure:
        return f"This branch has stopped. {snapshot.failure}"
    if frame.finished:
        return f"Finished. {_outcome(frame)}Drag the timeline to go back, or press Play again."
    if frame.waiting or run.finished:
        return "This branch waits here until the others have finished the same stage."
    if not run.updates:
        return f"{frame.simulation.description or frame.simulation.title} Press Play.".strip()
    if run.stage == "transfer":
        kind = run.settings.refresh if REFRESHING.is_open(run) else "pseudopatterns"
        return (
            f"NET 1 is fed noise, and its answers ({kind}) echo what it has learned. "
            "NET 2 learns those answers, without ever meeting a real item."
        )
    new, old = _listed(run.simulation.phases[run.phase - 1].learn), _listed(_earlier(run))
    if not old:
        return (
            f"NET 1 is learning {new}: given an item, it must produce the next. "
            "Every mistake nudges its weights, and the wrong units die out."
        )
    if run.settings.refresh == "rehearsal":
        return f"NET 1 is learning {new}, and rehearses the true items of {old}. {_outcome(frame)}"
    if REFRESHING.is_open(run):
        return (
            f"NET 1 is learning {new}, mixed with {run.settings.refresh} from NET 2 that "
            f"stand in for {old}. {_outcome(frame)}"
        )
    return f"NET 1 is learning {new} alone, in the very weights that hold {old}. {_outcome(frame)}"


def where(moment: Moment, phases: int) -> str:
    (phase, learning), done = moment
    if phase > phases:
        return "the end"
    return f"phase {phase}, epoch {done:,}" if learning else f"phase {phase}, {done:,} transferred"


def _earlier(run: Run) -> list[str]:
    """The materials learned before the latest phase."""
    *before, latest = run.simulation.phases[: run.phase]
    names = (name for phase in before for name in phase.learn if name not in latest.learn)
    return list(dict.fromkeys(names))


def _outcome(frame: Frame) -> str:
    if not (old := _earlier(frame.selected.run)):
        return ""
    counts = (_recalled(each, old) for each in frame.shown if not each.failure)
    return f"Items of {_listed(old)} recalled accurately: {'; '.join(counts)}. "


def _recalled(snapshot: Snapshot, materials: list[str]) -> str:
    correct = snapshot.recall.scores.items_correct[snapshot.run.materials.rows_of(materials)]
    return f"{correct.sum()} of {len(correct)} ({snapshot.phrase})"


def _listed(names: list[str] | tuple[str, ...]) -> str:
    """A name that could pass for a word of the sentence, such as "new", is quoted."""
    names = [f"“{name}”" if name.isalpha() and name.islower() else name for name in names]
    return ", ".join(names) if len(names) <= _MOST_NAMES else f"{names[0]} to {names[-1]}"
