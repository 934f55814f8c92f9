"""Drafts of a paper's Methods and Results, from the description and the numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping

from analysis.documents import decimal, p_value
from analysis.experiment import wording
from analysis.experiment.inference import ContrastResult, OutcomeResults
from analysis.experiment.methods import analysis_methods
from analysis.experiment.score_tables import verdict
from analysis.experiment.session_tables import ages, delays
from analysis.experiment.wording import Scale, format_df, heading
from analysis.scores.dataset import Dataset, Sessions
from analysis.scores.studies import rescoring_notice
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


def methods(dataset: Dataset, outcomes: Mapping[str, OutcomeResults]) -> Iterator[str]:
    """Yield the paragraphs of the draft Methods: participants, procedure and analysis."""
    if sessions := dataset.sessions:
        yield _participants_paragraph(dataset, sessions)
        yield from procedure(sessions.protocol)
        if delay := delays(sessions.analysed):
            yield delay
    else:
        people = counted(len(dataset.participants), _participant_noun(dataset))
        yield (
            f"The data were from {people}. [A table does not record the procedure: describe it "
            "here.]"
        )
    layouts = {name: results.scores.layout for name, results in outcomes.items()}
    is_planned = any(contrast.expect for contrast in dataset.description.contrasts)
    analysis = analysis_methods(dataset.description, layouts, is_planned)
    yield " ".join([*_omissions(dataset, outcomes), analysis])


def results(dataset: Dataset, outcomes: Mapping[str, OutcomeResults]) -> Iterator[str]:
    """Yield the paragraphs of the draft Results: each outcome's planned contrasts and ANOVA.

    A first one in brackets says if the data is synthetic or from pilots.
    """
    marks = [kind for kind, applies in dataset.marks.items() if applies]
    if marks:
        yield f"[These are {listed(marks)} data.]"
    for outcome in outcomes.values():
        if planned := [result for result in outcome.tested if result.contrast.expect]:
            yield " ".join(
                sentence for result in planned for sentence in _contrast_sentences(result, outcome)
            )
        for levels, part in outcome.by_condition or [({}, outcome)]:
            if part.scores.compared:
                whose = f" for {wording.mention(levels, outcome.factors)}" if levels else ""
                yield " ".join(_anova_sentences(part, whose))


def _participant_noun(dataset: Dataset) -> str:
    """Return "participant", with "synthetic" or "pilot" before it where that applies."""
    return " ".join([*(kind for kind, applies in dataset.marks.items() if applies), "participant"])


def _participants_paragraph(dataset: Dataset, sessions: Sessions) -> str:
    """Return the paragraph on how many were enrolled, left out and analysed, and their ages."""
    protocol = sessions.protocol
    reasons = Counter(reason for _, reason in sessions.left_out)
    losses = [f"{count} {reason}" for reason, count in reasons.items()]
    if sessions.withdrawals:
        losses.append(f"{sessions.withdrawals} withdrew")
    counts = Counter(session.cell for session in sessions.analysed)
    sizes = listed(counts[cell] for cell in protocol.cells)
    cells = f", in cells of {sizes}" if len(protocol.cells) > 1 else ""
    enrolled = counted(sessions.started, _participant_noun(dataset))
    remainder = f"Of these, {listed(losses)}, which left" if losses else "That gave"
    return (
        f"The study enrolled {enrolled}, {allocation(protocol)}. "
        f"{remainder} {len(sessions.analysed)} for analysis{cells}. "
        f"{ages(sessions.analysed) or '[Add their ages.]'} "
        "[Add recruitment, consent and ethical approval.]"
    )


def _omissions(dataset: Dataset, outcomes: Mapping[str, OutcomeResults]) -> Iterator[str]:
    """Yield sentences on the trials chosen by --where, on rescoring, and on missing data."""
    for column, values in dataset.choices.where.items():
        if chosen := [text for text in values if not text.startswith("!")]:
            yield f"Only trials whose {column} was {_alternatives(chosen)} were analysed."
        if refused := [text[1:] for text in values if text.startswith("!")]:
            yield f"Trials whose {column} was {_alternatives(refused)} were left out."
    if dataset.sessions:
        yield from rescoring_notice(dataset.sessions.analysed)
    for outcome in outcomes.values():
        scores = outcome.scores
        if scores.missing:
            yield f"{heading(scores.outcome)} was missing in {counted(scores.missing, 'trial')}."
        if lacking := len(scores.incomplete) + len(scores.unmeasured):
            yield (
                f"The analysis of {scores.outcome.title} left out "
                f"{counted(lacking, 'participant')} with an empty cell."
            )


def _alternatives(values: list[str]) -> str:
    """Return the values of a --where in words, such as "A, B or from 1 to 8"."""
    phrases = []
    for part in ",".join(values).split(","):
        low, dots, high = part.strip().partition("..")
        phrases.append(f"from {low or 'the lowest'} to {high or 'the highest'}" if dots else low)
    *others, last = phrases
    return f"{', '.join(others)} or {last}" if others else last


def _contrast_sentences(result: ContrastResult, outcome: OutcomeResults) -> Iterator[str]:
    """Yield the sentences on one planned contrast: its prediction, its means and its tests.

    Where no test was possible there is one sentence, with the reason.
    """
    contrast, test, scale = result.contrast, result.scores, Scale.of(outcome.scores)
    sign = "negative" if contrast.expect == "lower" else "positive"
    what = wording.contrast_wording(contrast, outcome.factors)
    opening = f"The planned contrast “{contrast.name}” ({what}) was predicted to be {sign}"
    if isinstance(test, NoTestError):
        yield f"{opening}, but no test was possible: {test}."
        return
    yield f"{opening}."
    yield _means_compared(result, outcome, scale)
    finding = verdict(result).text.replace("the opposite", "the opposite of the prediction")
    yield f"The contrast was {_test_phrase(test, scale)}, which is {finding}."
    if isinstance(answers := result.answers, LogOdds):
        yield (
            f"On the single answers it was {decimal(answers.estimate, sign='+')} log odds, "
            f"t({format_df(answers.df)}) = {decimal(answers.t)}, p {p_value(answers.p, '= ')}."
        )
    if outcome.strict and isinstance(strict := outcome.strict.test(contrast).scores, ContrastTest):
        yield f"With strict scoring it was {_test_phrase(strict, scale)}."


def _means_compared(result: ContrastResult, outcome: OutcomeResults, scale: Scale) -> str:
    """Return the sentence that gives the means which a contrast compares."""
    paired = [name for name, levels in result.contrast.levels.items() if len(levels) == 2]
    first, *others = paired
    factor, (later, earlier) = outcome.factors[first], result.contrast.levels[first]
    phrases = []
    for _, levels in result.contrast.terms:
        if levels[first] == later:
            start, end = (
                scale.number(outcome.mean_at(levels | {first: level})) + scale.unit
                for level in (earlier, later)
            )
            phrase = (
                f"{end} for {factor.mention(later)} against {start} for {factor.mention(earlier)}"
            )
            if others:
                at = {name: levels[name] for name in others}
                phrase += f" with {wording.mention(at, outcome.factors)}"
            phrases.append(phrase)
    return f"{heading(outcome.scores.outcome)} averaged {', and '.join(phrases)}."


def _test_phrase(test: ContrastTest, scale: Scale) -> str:
    """Return a contrast's estimate, interval, t, p and effect size, as a paper gives them."""
    return (
        f"{scale.number(test.estimate, '+')}{scale.difference_unit}, 95% CI "
        f"{scale.interval(test.ci)}, t({format_df(test.df2)}) = {decimal(test.t)}, "
        f"p {p_value(test.p, '= ')}, {wording.effect_size(test)}"
    )


def _anova_sentences(outcome: OutcomeResults, whose: str) -> Iterator[str]:
    """Yield a sentence on each effect of an ANOVA, and one with the means of each main effect.

    `whose` is a phrase that names the condition, where each has its own ANOVA. If there is no
    ANOVA, one sentence says why.
    """
    subject = outcome.scores.outcome.title + whose
    if isinstance(outcome.anova, NoTestError):
        yield f"No ANOVA of {subject} was possible: {outcome.anova}."
        return
    opening = f"In the ANOVA of {subject}, the"
    for name, effect in outcome.anova.items():
        factors = wording.effect_factors(name, outcome.factors)
        title = wording.effect_title(name, outcome.factors)
        what = f"{title} interaction" if len(factors) > 1 else f"effect of {title}"
        yield f"{opening} {what} {_finding(effect)}."
        if len(factors) == 1 and not factors[0].counterbalancing:
            yield from _main_effect(outcome, factors[0], is_significant(effect))
        opening = "The"


def _finding(effect: Effect) -> str:
    """Return the words that say whether an effect was significant, with its F test.

    They also say if it could not be judged for a ceiling, or failed only with unequal variances.
    """
    epsilon = effect.get("gg_epsilon", 1)
    df1, df2 = epsilon * effect["df1"], epsilon * effect["df2"]
    test = (
        f"F({format_df(df1)}, {format_df(df2)}) = {decimal(effect['F'])}, "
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
        f"F({format_df(effect['df1_welch'])}, {format_df(effect['df2_welch'])}) = "
        f"{decimal(effect['F_welch'])}, p {p_value(effect['p_welch'], '= ')} (with equal ones "
        f"assumed, {test})"
    )


def _main_effect(outcome: OutcomeResults, factor: Factor, is_reliable: bool) -> Iterator[str]:
    """Yield a sentence with a factor's means, unless it has many levels.

    It says which was higher if there are two and the effect `is_reliable`.
    """
    if len(factor.levels) > _MOST_MEANS:
        return
    scale = Scale.of(outcome.scores)
    means = {level: outcome.mean_at({factor.name: level}) for level in factor.levels}
    texts = {level: scale.number(mean) + scale.unit for level, mean in means.items()}
    if len(means) == 2 and is_reliable:
        low, high = sorted(means, key=means.__getitem__)
        yield (
            f"The mean was higher for {factor.mention(high)} ({texts[high]}) than for "
            f"{factor.mention(low)} ({texts[low]})."
        )
    else:
        phrases = (f"{text} ({factor.show(level)})" for level, text in texts.items())
        yield f"The means were {listed(phrases)}."
