"""Drafts of a paper's Methods and Results, from the protocol and the numbers."""

from collections import Counter
from collections.abc import Iterator

from analysis.documents import counted, decimal, listed, p_value, percent
from analysis.experiment.inference import Anova, Inference, Statistics
from analysis.experiment.score_tables import change_text, dz_text
from analysis.scores.dataset import Dataset
from analysis.scores.studies import Sessions
from analysis.statistics.anova import Effect, NoTestError
from human_exp.protocol import Protocol

ALPHA = 0.05
_FEEDBACK = {
    "correction": "with the correct character shown after each answer",
    "errors": "with errors marked but not corrected",
    "none": "without feedback",
}
_SUBPHASES = {
    1: "presentation and immediate recall",
    2: "recall alone",
    3: "presentation and immediate recall",
    4: "presentation, a sum and recall",
}
_RECALL = {"old_recall": "the old sequences", "new_recall": "the new sequence"}


def methods(dataset: Dataset) -> Iterator[str]:
    if sessions := dataset.sessions:
        yield _participants(dataset, sessions)
        yield _learning(sessions.protocol)
        yield _final_phase(sessions.protocol)
    else:
        count = sum(map(len, dataset.samples))
        yield (
            f"{counted(count, _who(dataset))} were tested after {listed(dataset.design.moments)} "
            "presentations of the new sequence. [A table does not record the procedure: describe "
            "it here.]"
        )
    yield (
        "Recall was analysed by mixed ANOVA (type III sums of squares), with test order between "
        "participants and moment of test within. Degrees of freedom were corrected by the "
        "Greenhouse-Geisser method where Mauchly's test rejected sphericity or could not be made. "
        "Neighbouring moments were compared by contrasts, each with its own error term. Tests were "
        f"two-sided at α = {ALPHA}, and intervals are 95% confidence intervals."
    )


def _who(dataset: Dataset) -> str:
    return "synthetic participant" if dataset.synthetic else "participant"


def _participants(dataset: Dataset, sessions: Sessions) -> str:
    protocol = sessions.protocol
    reasons = Counter(reason for _, reason in sessions.left_out)
    losses = [f"{count} {reason}" for reason, count in reasons.items()]
    losses += [f"{sessions.withdrawals} withdrew"] * bool(sessions.withdrawals)
    sizes = listed(
        listed(int((each.groups == str(n + 1)).sum()) for n in range(len(protocol.square)))
        + each.label(" in the {} condition")
        for each in dataset.samples
    )
    return (
        f"The study enrolled {counted(sessions.started, _who(dataset))}, allocated in random "
        f"blocks to {counted(len(protocol.square), 'test order')}"
        f"{' in each of two conditions' * protocol.control_group}. "
        + (f"Of these, {listed(losses)}, which left " if losses else "That gave ")
        + f"{len(sessions.analysed)} for analysis, in groups of {sizes}. "
        "[Add recruitment, ages, consent and ethical approval.]"
    )


def _learning(protocol: Protocol) -> str:
    steps = [
        f"{counted(protocol.blocks(number), 'block')} of {content}, "
        + _FEEDBACK[protocol.feedback(f"subphase_{number}")]
        for number, content in _SUBPHASES.items()
        if protocol.blocks(number)
    ]
    return (
        f"Participants first learned {counted(len(protocol.old_sequences), 'sequence')} "
        f"({', '.join(protocol.old_sequences)}), shown one character at a time for "
        f"{protocol.character_seconds:g} s, {1000 * protocol.interval_seconds:g} ms apart. In a "
        "recall they saw the first character and typed each of the others. A block had every "
        f"sequence once, in random order, and they had {'; '.join(steps)}. A sum was the addition "
        f"of two numbers from {protocol.smallest_term} to {protocol.largest_term}. They then "
        f"recalled every sequence after a sum, {_FEEDBACK[protocol.subphase_5_feedback]}, and saw "
        "all the sequences again after a round with any error, until a round was perfect. Those "
        f"who needed {protocol.gate_minutes:g} minutes or more went no further."
    )


def _final_phase(protocol: Protocol) -> str:
    orders = listed("-".join(map(str, row)) for row in protocol.square)
    control = (
        " Those in the control condition rested for the length of each presentation instead, and "
        "recalled only old sequences."
    )
    return (
        f"After a rest of {protocol.rest_minutes:g} minutes, a new sequence "
        f"({protocol.new_sequence}) was presented {counted(protocol.test_moments[-1], 'time')}."
        f" After presentation {listed(protocol.test_moments)}, "
        "participants recalled one old sequence and then the new one, each after "
        f"a sum and {_FEEDBACK[protocol.final_feedback]}. The groups met the old sequences in the "
        f"orders {orders}. The score was the proportion of characters in their correct position, "
        f"the cue not counted.{control * protocol.control_group}"
    )


def results(statistics: Statistics) -> Iterator[str]:
    dataset = statistics.dataset
    for sample in dataset.samples:
        for measure, inference in statistics.by_condition[sample.condition].items():
            shares = listed(f"{percent(share)}%" for share in inference.means.value)
            opening = (
                f"Recall of {_RECALL[measure]}{sample.label(' in the {} condition')}"
                f"{' (synthetic data)' * dataset.synthetic} averaged {shares} after "
                f"{listed(dataset.design.moments)} presentations."
            )
            changes = _changes(inference) if measure == "old_recall" else []
            yield " ".join([opening, *_effects(inference.anova), *changes])
    if (between := statistics.between_conditions) is not None:
        if isinstance(between, dict):
            between = {name: each for name, each in between.items() if "group" not in name}
        yield " ".join(["Old recall was then compared across conditions.", *_effects(between)])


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
        yield (
            f"{span}, recall {verb}: {change_text(result)} points, F(1, {result.df2}) = "
            f"{decimal(result.F)}, p {p_value(result.p, '= ')}, dz = {dz_text(result)}."
        )
