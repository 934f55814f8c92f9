"""Drafts of a paper's Methods and Results, from the protocol and the numbers."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from analysis.documents import decimal, p_value, percent
from analysis.experiment import methods as wording
from analysis.experiment.inference import Anova, HypothesisResult, Inference, Statistics
from analysis.experiment.methods import ALPHA
from analysis.experiment.score_tables import change_text, effect_size_text
from analysis.experiment.session_tables import ages
from analysis.scores.dataset import Dataset, Sessions
from analysis.statistics.anova import Effect, NoTestError
from analysis.statistics.contrasts import ContrastTest
from engine.words import counted, listed
from human_exp.protocol.prose import allocation, procedure

_RECALL = {"old_recall": "the old sequences", "new_recall": "the new sequence"}


def methods(statistics: Statistics) -> Iterator[str]:
    dataset = statistics.dataset
    if sessions := dataset.sessions:
        yield _participants(dataset, sessions)
        yield from procedure(sessions.protocol)
    else:
        count = sum(map(len, dataset.samples))
        yield (
            f"{counted(count, _who(dataset))} were tested after {listed(dataset.design.moments)} "
            "presentations of the new sequence. [A table does not record the procedure: describe "
            "it here.]"
        )
    yield wording.tests(
        any(len(set(each.groups)) > 1 for each in dataset.samples),
        len(dataset.samples) > 1,
        [(np.isfinite(each.old).sum(axis=1) == 1).all() for each in dataset.samples],
    )
    if not isinstance(statistics.mixed_model, NoTestError):
        yield wording.MIXED_MODEL


def _who(dataset: Dataset) -> str:
    return "synthetic " * dataset.synthetic + "pilot " * dataset.pilot + "participant"


def _participants(dataset: Dataset, sessions: Sessions) -> str:
    protocol = sessions.protocol
    reasons = Counter(reason for _, reason in sessions.left_out)
    losses = [f"{count} {reason}" for reason, count in reasons.items()]
    losses += [f"{sessions.withdrawals} withdrew"] * bool(sessions.withdrawals)
    counts = Counter(each.cell for each in sessions.analysed)
    sizes = listed(counts[cell] for cell in protocol.cells)
    return (
        f"The study enrolled {counted(sessions.started, _who(dataset))}, "
        f"{allocation(protocol)}. "
        + (f"Of these, {listed(losses)}, which left " if losses else "That gave ")
        + f"{len(sessions.analysed)} for analysis, in cells of {sizes}. "
        + f"{ages(sessions.analysed) or '[Add their ages.]'} "
        "[Add recruitment, consent and ethical approval.]"
    )


def results(statistics: Statistics) -> Iterator[str]:
    dataset = statistics.dataset
    for sample in dataset.samples:
        for measure, inference in statistics.by_condition[sample.condition].items():
            tested = ~np.isnan(inference.means.value)
            shares = listed(f"{percent(share)}%" for share in inference.means.value[tested])
            opening = (
                f"Recall of {_RECALL.get(measure, measure.removesuffix('_recall'))}"
                f"{sample.label(' in the {} condition')}"
                f"{' (synthetic data)' * dataset.synthetic}{' (pilot data)' * dataset.pilot} "
                f"averaged {shares} after "
                f"{listed(np.array(dataset.design.moments)[tested])} presentations."
            )
            changes = _changes(inference) if measure == "old_recall" else []
            yield " ".join([opening, *_effects(inference.anova), *changes])
    if (between := statistics.between_conditions) is not None:
        if isinstance(between, dict):
            between = {name: each for name, each in between.items() if "group" not in name}
        yield " ".join(["Old recall was then compared across conditions.", *_effects(between)])
    if predicted := [each for each in statistics.outcomes if each.hypothesis.expect]:
        yield " ".join(map(_prediction, predicted))


def _prediction(outcome: HypothesisResult) -> str:
    (name, what, _, expect), scores, answers = outcome
    sign = "negative" if expect == "lower" else "positive"
    opening = f"The planned contrast {name} ({what}) was predicted to be {sign}"
    if isinstance(scores, NoTestError):
        return f"{opening}, but no test was possible: {scores}."
    check = (
        ""
        if isinstance(answers, NoTestError)
        else (
            f" In the mixed model it was {decimal(answers.estimate, sign='+')} log odds, "
            f"t({answers.df}) = {decimal(answers.t)}, p {p_value(answers.p, '= ')}."
        )
    )
    return f"{opening}, and was {_size(scores)}.{check}"


def _size(result: ContrastTest) -> str:
    return (
        f"{change_text(result)} points, F(1, {result.df2}) = {decimal(result.F)}, "
        f"p {p_value(result.p, '= ')}, {effect_size_text(result)}"
    )


def _effects(anova: Anova) -> Iterator[str]:
    if isinstance(anova, NoTestError):
        yield f"No ANOVA was possible: {anova}."
        return
    for name, effect in anova.items():
        test, p = _test(effect)
        what = f"{name.replace(':', ' × ')} interaction" if ":" in name else f"effect of {name}"
        yield f"The {what} was {'significant' if p < ALPHA else 'not significant'}, {test}."


def _test(effect: Effect) -> tuple[str, float]:
    freedom, p, epsilon = f"{effect['df1']}, {effect['df2']}", effect["p"], ""
    if "p_gg" in effect and (effect["mauchly_p"] or 0) < ALPHA:
        freedom, p = f"{decimal(effect['df1_gg'])}, {decimal(effect['df2_gg'])}", effect["p_gg"]
        epsilon = f", ε = {decimal(effect['gg_epsilon'])}"
    size = f"partial η² = {decimal(effect['partial_eta_sq'])}"
    return f"F({freedom}) = {decimal(effect['F'])}, p {p_value(p, '= ')}, {size}{epsilon}", p


def _changes(old: Inference) -> Iterator[str]:
    for (earlier, later), result in old.contrasts.items():
        span = f"From presentation {earlier} to {later}"
        if isinstance(result, NoTestError):
            yield f"{span}, no test was possible: {result}."
            continue
        direction = "fell" if result.estimate > 0 else "rose"
        verb = direction if result.p < ALPHA else "did not change significantly"
        yield f"{span}, recall {verb}: {_size(result.negated())}."
