"""Testing a run's recall, which never changes it."""

import numpy as np

from engine.measures.scores import Record, further_scores
from engine.network.arrays import Response
from engine.network.kernels.layout import Exam, Patterns
from engine.training.stepping.standing import Standing


def exam(run: Standing) -> Exam:
    return Exam(run.materials.patterns, run.materials.answer_codes, run.settings.criterion)


def is_compiled(run: Standing) -> bool:
    """Whether NET 1's training kernel can make the whole test by itself."""
    return run.settings.tested_network == 1 and not run.simulation.further_measures


def scores(run: Standing) -> np.ndarray:
    """Test the run, and return the scores as a `Record` holds them."""
    if run.simulation.further_measures:
        return traced(run)[1]
    return run.networks[run.settings.tested_network - 1].score(exam(run))


def traced(
    run: Standing, network: int | None = None, patterns: Patterns | None = None
) -> tuple[Response, np.ndarray]:
    """The states that recall passes, and the scores."""
    tested = run.networks[(network or run.settings.tested_network) - 1]
    patterns = patterns or run.materials.patterns
    states, raw = tested.recall(exam(run)._replace(patterns=patterns))
    further = further_scores(
        run.simulation.further_measures, tested, run.materials, patterns, states
    )
    return states, np.column_stack([raw, *further]) if further else raw


def record(run: Standing) -> None:
    run.state.records.append(Record(run.phase, run.progress[-1].epochs, scores(run)))


def tolerance(run: Standing) -> float:
    return getattr(run.settings, run.present_phase.until)


def knows_new_material(run: Standing) -> bool:
    new = run.materials.patterns_of(run.present_phase.learn)
    return run.networks[0].has_learned(new, tolerance(run))


def looks_for_goal(run: Standing) -> bool:
    """A phase of fixed length looks only for the sake of savings, and only until it is met."""
    if run.present_phase.epochs is None:
        return True
    return run.simulation.asks_for_savings and run.progress[-1].needed is None
