"""Drafts of a paper's Methods and Results, from the description and the numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping

from analysis.documents import decimal, p_value
from analysis.experiment import wording
from analysis.experiment.inference import ContrastResult, OutcomeResults
from analysis.experiment.methods import analysis_methods
from analysis.experiment.score_tables import verdict
from analysis.experiment.session_tables import ages, delays
from analysis.experiment.wording import Scale, freedom, heading
from analysis.scores.dataset import Dataset, Sessions
from analysis.scores.studies import rescoring
from analysis.statistics.anova import Effect, corrected_p, is_significant, is_withheld
from analysis.statistics.ceilings import AT_A_LIMIT
from analysis.statistics.contrasts import ContrastTest
from analysis.statistics.layout import NoTestError
from analysis.statistics.log_odds import LogOdds
from analysis.statistics.means import ALPHA
from engine.words import counted, listed
from human_exp.protocol.description import Factor
from human_exp.protocol.prose import allocation, procedure

_MOST_MEANS = 5  # in the sentence of a main effect
_VERDICTS = {
    "as predicted": "as predicted",
    "the opposite": "the opposite of the prediction",
    "not significant": "not significant",
}


def methods(dataset: Dataset, outcomes: Mapping[str, OutcomeResults]) -> Iterator[str]:
    if sessions := dataset.sessions:
        yield _participants(dataset, sessions)
        yield from procedure(sessions.protocol)
        if delay := delays(sessions.analysed):
            yield delay
    else:
        yield (
            f"The data were from {counted(len(dataset.participants), _who(dataset))}. [A table "
            "does not record the procedure: describe it here.]"
        )
    layouts = {name: results.scores.layout for name, results in outcomes.items()}
    is_planned = any(contrast.expect for contrast in dataset.description.contrasts)
    analysis = analysis_methods(dataset.description, layouts, is_planned)
    yield " ".join([*_omissions(dataset, outcomes), analysis])


def results(dataset: Dataset, outcomes: Mapping[str, OutcomeResults]) -> Iterator[str]:
    """For each outcome a paragraph on its planned contrasts, and one on its ANOVA."""
    marks = [kind for kind, applies in dataset.marks.items() if applies]
    if marks:
        yield f"[These are {listed(marks)} data.]"
    for own in outcomes.values():
        if planned := [each for each in own.tested if each.contrast.expect]:
            yield " ".join(sentence for each in planned for sentence in _contrast(each, own))
        for levels, part in own.by_condition or [({}, own)]:
            if part.scores.compared:
                whose = f" for {wording.mention(levels, own.factors)}" if levels else ""
                yield " ".join(_anova(part, whose))


def _who(dataset: Dataset) -> str:
    return " ".join([*(kind for kind, applies in dataset.marks.items() if applies), "participant"])


def _participants(dataset: Dataset, sessions: Sessions) -> str:
    protocol = sessions.protocol
    reasons = Counter(reason for _, reason in sessions.left_out)
    losses = [f"{count} {reason}" for reason, count in reasons.items()]
    if sessions.withdrawals:
        losses.append(f"{sessions.withdrawals} withdrew")
    counts = Counter(session.cell for session in sessions.analysed)
    sizes = listed(counts[cell] for cell in protocol.cells)
    cells = f", in cells of {sizes}" if len(protocol.cells) > 1 else ""
    return (
        f"The study enrolled {counted(sessions.started, _who(dataset))}, {allocation(protocol)}. "
        + (f"Of these, {listed(losses)}, which left " if losses else "That gave ")
        + f"{len(sessions.analysed)} for analysis{cells}. "
        + f"{ages(sessions.analysed) or '[Add their ages.]'} "
        "[Add recruitment, consent and ethical approval.]"
    )


def _omissions(dataset: Dataset, outcomes: Mapping[str, OutcomeResults]) -> Iterator[str]:
    for column, values in dataset.choices.where.items():
        if chosen := [text for text in values if not text.startswith("!")]:
            yield f"Only trials whose {column} was {_alternatives(chosen)} were analysed."
        if refused := [text[1:] for text in values if text.startswith("!")]:
            yield f"Trials whose {column} was {_alternatives(refused)} were left out."
    if dataset.sessions:
        yield from rescoring(dataset.sessions.analysed)
    for own in outcomes.values():
        scores = own.scores
        if scores.missing:
            yield f"{heading(scores.outcome)} was missing in {counted(scores.missing, 'trial')}."
        if lacking := len(scores.incomplete) + len(scores.unmeasured):
            yield (
                f"The analysis of {scores.outcome.title} left out "
                f"{counted(lacking, 'participant')} with an empty cell."
            )


def _alternatives(values: list[str]) -> str:
    """The values of a --where, in words."""
    phrases = []
    for part in ",".join(values).split(","):
        low, dots, high = part.strip().partition("..")
        phrases.append(f"from {low or 'the lowest'} to {high or 'the highest'}" if dots else low)
    *others, last = phrases
    return f"{', '.join(others)} or {last}" if others else last


def _contrast(result: ContrastResult, own: OutcomeResults) -> Iterator[str]:
    contrast, test, scale = result.contrast, result.scores, Scale.of(own.scores)
    sign = "negative" if contrast.expect == "lower" else "positive"
    what = wording.contrast_wording(contrast, own.factors)
    opening = f"The planned contrast “{contrast.name}” ({what}) was predicted to be {sign}"
    if isinstance(test, NoTestError):
        yield f"{opening}, but no test was possible: {test}."
        return
    yield f"{opening}."
    yield _means_compared(result, own, scale)
    yield f"The contrast was {_size(test, scale)}, which is {_VERDICTS[verdict(result).text]}."
    if isinstance(answers := result.answers, LogOdds):
        yield (
            f"On the single answers it was {decimal(answers.estimate, sign='+')} log odds, "
            f"t({freedom(answers.df)}) = {decimal(answers.t)}, p {p_value(answers.p, '= ')}."
        )
    if own.strict and isinstance(strict := own.strict.test(contrast).scores, ContrastTest):
        yield f"With strict scoring it was {_size(strict, scale)}."


def _means_compared(result: ContrastResult, own: OutcomeResults, scale: Scale) -> str:
    """The means behind a contrast, from the level that is subtracted to the other."""
    paired = [name for name, levels in result.contrast.levels.items() if len(levels) == 2]
    first, *others = paired
    factor, (later, earlier) = own.factors[first], result.contrast.levels[first]
    phrases = []
    for _, levels in result.contrast.terms:
        if levels[first] == later:
            start, end = (
                scale.number(own.mean_at(levels | {first: level})) + scale.unit
                for level in (earlier, later)
            )
            phrase = (
                f"{end} for {factor.mention(later)} against {start} for {factor.mention(earlier)}"
            )
            if others:
                phrase += f" with {wording.mention({n: levels[n] for n in others}, own.factors)}"
            phrases.append(phrase)
    return f"{heading(own.scores.outcome)} averaged {', and '.join(phrases)}."


def _size(test: ContrastTest, scale: Scale) -> str:
    return (
        f"{scale.number(test.estimate, '+')}{scale.difference_unit}, 95% CI "
        f"{scale.interval(test.ci)}, t({freedom(test.df2)}) = {decimal(test.t)}, "
        f"p {p_value(test.p, '= ')}, {wording.effect_size(test)}"
    )


def _anova(own: OutcomeResults, whose: str) -> Iterator[str]:
    subject = own.scores.outcome.title + whose
    if isinstance(own.anova, NoTestError):
        yield f"No ANOVA of {subject} was possible: {own.anova}."
        return
    opening = f"In the ANOVA of {subject}, the"
    for name, effect in own.anova.items():
        factors, title = (
            wording.effect_factors(name, own.factors),
            wording.effect_title(name, own.factors),
        )
        what = f"{title} interaction" if len(factors) > 1 else f"effect of {title}"
        yield f"{opening} {what} {_finding(effect)}."
        if len(factors) == 1 and not factors[0].counterbalancing:
            yield from _main_effect(own, factors[0], is_significant(effect))
        opening = "The"


def _finding(effect: Effect) -> str:
    epsilon = effect.get("gg_epsilon", 1)
    df1, df2 = epsilon * effect["df1"], epsilon * effect["df2"]
    test = (
        f"F({freedom(df1)}, {freedom(df2)}) = {decimal(effect['F'])}, "
        f"p {p_value(corrected_p(effect), '= ')}, partial η² = {decimal(effect['partial_eta_sq'])}"
    )
    if "gg_epsilon" in effect:
        test += f", ε = {decimal(effect['gg_epsilon'])}"
    if is_significant(effect):
        return f"was significant, {test}"
    if is_withheld(effect):
        return f"could not be judged, since {AT_A_LIMIT} (ignoring that, {test})"
    if corrected_p(effect) >= ALPHA:
        return f"was not significant, {test}"
    return (
        f"was not significant once unequal variances were allowed for, "
        f"F({freedom(effect['df1_welch'])}, {freedom(effect['df2_welch'])}) = "
        f"{decimal(effect['F_welch'])}, p {p_value(effect['p_welch'], '= ')} (with equal ones "
        f"assumed, {test})"
    )


def _main_effect(own: OutcomeResults, factor: Factor, is_reliable: bool) -> Iterator[str]:
    """The means of a main effect, with its direction if it has two levels and is significant."""
    if len(factor.levels) > _MOST_MEANS:
        return
    scale = Scale.of(own.scores)
    means = {level: own.mean_at({factor.name: level}) for level in factor.levels}
    texts = {level: scale.number(mean) + scale.unit for level, mean in means.items()}
    if len(means) == 2 and is_reliable:
        low, high = sorted(means, key=means.__getitem__)
        yield (
            f"The mean was higher for {factor.mention(high)} ({texts[high]}) than for "
            f"{factor.mention(low)} ({texts[low]})."
        )
    else:
        each = (f"{text} ({factor.show(level)})" for level, text in texts.items())
        yield f"The means were {listed(each)}."
