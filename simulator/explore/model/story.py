"""What is happening, in words."""

from engine.history import Moment
from engine.methods.bounds import NoRefreshing
from engine.methods.dual import DualNetwork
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
    phase, old = run.schedule.phases[run.phase - 1], _listed(_earlier(run))
    if not (old or phase.is_sleep):
        return (
            f"NET 1 is learning {_listed(phase.learn)}: given an item, it must produce the next. "
            "Every mistake nudges its weights, and the wrong units die out."
        )
    method = run.settings.method
    if not phase.refreshing or (issubclass(method, DualNetwork) and not REFRESHING.is_open(run)):
        method = NoRefreshing
    if phase.is_sleep:
        given = "nothing" if method is NoRefreshing else f"only what {method.name} can give"
        return f"NET 1 is asleep, and learns {given}. {_outcome(frame)}"
    doing = method.doing.format(name=method.name, old=old)
    return f"NET 1 is learning {_listed(phase.learn)}{doing}. {_outcome(frame)}"


def where(moment: Moment, phases: int) -> str:
    (phase, learning), done = moment
    if phase > phases:
        return "the end"
    return f"phase {phase}, epoch {done:,}" if learning else f"phase {phase}, {done:,} transferred"


def _earlier(run: Run) -> list[str]:
    """The materials learned before the latest phase."""
    return run.schedule.earlier(min(run.phase, len(run.schedule.phases)))


def _outcome(frame: Frame) -> str:
    if not (old := _earlier(frame.selected.run)):
        return ""
    alike = (each for each in frame.shown if each.run.materials.rows.keys() >= set(old))
    counts = (_recalled(each, old) for each in alike if not each.failure)
    return f"Items of {_listed(old)} recalled accurately: {'; '.join(counts)}. "


def _recalled(snapshot: Snapshot, materials: list[str]) -> str:
    correct = snapshot.recall.scores.items_correct[snapshot.run.materials.rows_of(materials)]
    return f"{correct.sum()} of {len(correct)} ({snapshot.phrase})"


def _listed(names: list[str] | tuple[str, ...]) -> str:
    """A name that could pass for a word of the sentence, such as "new", is quoted."""
    names = [f"“{name}”" if name.isalpha() and name.islower() else name for name in names]
    return ", ".join(names) if len(names) <= _MOST_NAMES else f"{names[0]} to {names[-1]}"
