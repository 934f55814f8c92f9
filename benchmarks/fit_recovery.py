"""Whether a comparison finds the true contender, and whether its intervals hold the truth.

    uv run python benchmarks/fit_recovery.py [--studies N] [--coins N]

Each synthetic study has 24 participants, who choose the next event of 48 stories, in blocks or
interleaved. They are twins of one contender at random values, and every contender is fitted to
them. The true difference between two contenders is that in 96 further participants, at the values
that the study's folds were given. In the last studies every answer is a coin toss. It takes about
five minutes of one core.
"""

import argparse
from collections import Counter, defaultdict

import numpy as np
from scipy import stats

from analysis.comparison import response
from analysis.comparison.baselines import Counting
from analysis.comparison.contender import Range
from analysis.comparison.likelihood import Likelihood
from analysis.comparison.model import Model, as_contender, entries
from analysis.comparison.participant import own_values
from analysis.comparison.runner import Runner
from analysis.comparison.search import Search, fit_all
from analysis.comparison.sitting import with_random_pace
from analysis.comparison.trials import ParticipantTrials

PEOPLE, FURTHER, STORIES = 24, 96, 48
MODELS = "start", "never", "rehearsal"
TRUTHS = [*map(as_contender, MODELS), Counting()]
RANGES = {
    "mapping": Range(3, 15),
    "pace_sd": Range(0.2, 1),
    "temperature": Range(0.03, 0.15),
    "lapses": Range(0.02, 0.3),
    "pseudopatterns": Range(2, 20, is_whole=True),
    "fading": Range(0.02, 0.4),
}
CHAINS = {"x": ["x a1 b2 c1", "x a2 b1 c2"], "y": ["y a1 b1 c1", "y a2 b2 c2"]}


def participant(truth, values, seed):
    """Returns the trials of one twin, with its answers. With no truth they are coin tosses."""
    generator, rows = np.random.default_rng(seed), []
    for trial in range(STORIES):
        material = "xy"[(trial if seed % 2 else trial // 12) % 2]
        story = CHAINS[material][generator.integers(2)].split()
        for at in 1, 2, 3:
            options = f"{story[at][0]}1|{story[at][0]}2"
            rows.append(
                {"trial": trial, "material": material, "position": at + 1, "cue": story[at - 1]}
                | {"expected": story[at], "asked": at > 1, "options": options, "taught": True}
                | {"answer": story[at], "correct": at > 1}
            )
    trials = ParticipantTrials(rows)
    shares = trials.allowed / 2
    if truth:
        distances = truth.follow(trials, own_values(with_random_pace(values, seed)), seed)
        shares = response.distribution(distances, trials.allowed, values | {"dont_know": 0})
    for row, answer in zip(trials.asked, response.draw(shares, generator), strict=True):
        rows[row] |= {"answer": trials.items[answer]}
        rows[row] |= {"correct": rows[row]["answer"] == rows[row]["expected"]}
    return ParticipantTrials(rows)


def sample(truth, values, first, count):
    people = [participant(truth, values, seed) for seed in range(first, first + count)]
    return Likelihood(people, [str(n % 2) for n in range(count)], Model.networks, first)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--coins", type=int, default=8)
    parser.add_argument("--first", type=int, default=0, help="the number of the first study")
    arguments = parser.parse_args()
    runner, held, tried, recovered = Runner(1), Counter(), Counter(), defaultdict(list)
    contenders = entries(Model(contenders=MODELS), {}, [participant(None, {}, 0)])

    def count(what, is_so):
        held[what] += bool(is_so)
        tried[what] += 1
        print(f"  {what}: {bool(is_so)}", flush=True)

    def predicted(further, fitted):
        fits = [(person, fitted.solutions[1 + fold]) for person, fold in enumerate(further.folds)]
        return further.predict(Search(fitted.entry, runner, "", 1), fits, "predict")

    for number in range(arguments.studies + arguments.coins):
        study = arguments.first + number
        truth = TRUTHS[study % len(TRUTHS)] if number < arguments.studies else None
        generator = np.random.default_rng(study)
        known = [*response.RULE, "mapping", "pace_sd", *(truth.free if truth else ())]
        values = {k: bounds.at(generator.random()) for k, bounds in RANGES.items() if k in known}
        fitted = fit_all(sample(truth, values, 1000 * study, PEOPLE), contenders, runner, study)
        by_name = {own.name: own for own in fitted}
        if not truth:
            gains = [own.result.gain_over(by_name["chance"].result) for own in fitted]
            count("coins: nothing beats chance", all(g.value <= g.margin for g in gains))
            continue
        true = by_name[truth.name]
        rivals = sorted((f for f in fitted if f is not true), key=lambda f: -f.result.mean.value)
        gain = true.result.gain_over(rivals[0].result)
        count("the truth wins or ties", gain.value >= -gain.margin)
        count("the truth is first", gain.value > 0)
        count("the truth wins reliably", gain.value > gain.margin)
        count("every search settled", all(own.settled for own in fitted))
        further = sample(truth, values, 1000 * study + 100, FURTHER)
        later = predicted(further, true)
        for rival in rivals[0], by_name["constant"]:
            real = later.gain_over(predicted(further, rival)).value
            low, high = true.result.gain_over(rival.result).interval()
            count("an interval holds the difference", low <= real <= high)
        for name, fitted_value in true.values.items():
            recovered[name].append((values[name], fitted_value))
        print(
            study, truth.name, values, true.values, rivals[0].name, f"{gain.value:.4f}", flush=True
        )
    for what in tried:
        print(f"{what}: {held[what]} of {tried[what]}")
    for name, pairs in recovered.items():
        correlation = stats.spearmanr(pairs).statistic
        print(f"{name}: true and fitted correlate at {correlation:.2f} in {len(pairs)} studies")


if __name__ == "__main__":
    main()
