"""Twins of a table of trials, against the same in tuned JAX and in the trainer's own lessons.

    uv run --group benchmarks python benchmarks/twin_speed.py [--people N] [--rounds N]

The table is made up, in the shape of that of Beukers et al. (2024): 200 stories of three steps, in
blocks or interleaved. A figure is the least processor time of the rounds, on one core, without
compiling. Ours includes making each twin's codes and weights, and the rival's does not. The sizes
are those that twins have for a few items and for more. Linux only, for the pinning.
"""

import argparse
import itertools
import os
import time
from functools import partial

import numpy as np
from engine_speed import TUNED_XLA

from analysis.comparison.networks import FOR_FEW_ITEMS
from analysis.comparison.trials import ParticipantTrials
from engine import Settings, Twin
from simulator.cli.console import print_table

EPOCHS, PSEUDOPATTERNS = 2, 10
SIZES = {"small": FOR_FEW_ITEMS | {"learning_rate": 0.1}, "paper": {}}
STORIES = {
    "jungle": [("jungle", "a1", "b2", "c1"), ("jungle", "a2", "b1", "c2")],
    "deep": [("deep", "a1", "b1", "c1"), ("deep", "a2", "b2", "c2")],
}
SEEDS = itertools.count()  # so that no round finds its codes already drawn
SCHEDULES = {"blocked": np.arange(200) // 40 % 2, "interleaved": np.arange(200) % 2}


def made_up(schedule, generator):
    """Returns one person's stories, and their trials."""
    stories = [STORIES[list(STORIES)[which]][generator.integers(2)] for which in schedule]
    common = {"asked": True, "taught": True, "options": "", "answer": "", "correct": True}
    rows = [
        common
        | {"trial": trial, "material": story[0], "position": at + 1}
        | {"cue": story[at - 1], "expected": story[at]}
        for trial, story in enumerate(stories)
        for at in (1, 2, 3)
    ]
    return stories, ParticipantTrials(rows)


def seconds(work, rounds):
    times = []
    for _ in range(rounds + 1):  # the first compiles
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:])


def ours(people, settings, compiled):
    for _, own in people:
        Twin(settings, own.items, own.taught, next(SEEDS), EPOCHS, 0, compiled).follow(
            own.twin_steps
        )


def in_jax(people, schedule, settings, how):
    import jax
    from peers import jax_twins

    generator, sizes, count = np.random.default_rng(0), settings.sizes, len(people)
    shapes = (sizes.input_units, sizes.hidden_units), (sizes.hidden_units, sizes.output_units)
    weights = tuple(generator.uniform(-0.5, 0.5, (count, a + 1, b)) for a, b in shapes)
    codes = generator.integers(0, 2, (count, len(people[0][1].items), sizes.item_units)) * 1.0
    items = [[[own.items.index(item) for item in s] for s in stories] for stories, own in people]
    begins = np.diff(schedule, prepend=schedule[0]) != 0
    keys = jax.random.split(jax.random.key(0, impl="rbg"), count)
    given = jax.device_put((weights, codes, np.array(items), begins, begins.cumsum() > 0, keys))
    share = PSEUDOPATTERNS // 2 if settings.refresh != "none" else 0  # two stories share an epoch's
    program = jax_twins.twins(how, settings.learning_rate, EPOCHS, share)
    return lambda: program(*given).block_until_ready()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ["XLA_FLAGS"] = TUNED_XLA
    rows, generator = [], np.random.default_rng(1)
    for size, refresh in itertools.product(SIZES, ["none", "pseudopatterns"]):
        settings = Settings(**SIZES[size], refresh=refresh, transfer="copy")
        for name, schedule in SCHEDULES.items():
            people = [made_up(schedule, generator) for _ in range(arguments.people)]
            each = [
                seconds(work, arguments.rounds) / count
                for work, count in [
                    (partial(ours, people, settings, True), len(people)),
                    (in_jax(people, schedule, settings, "vmap"), len(people)),
                    (in_jax(people, schedule, settings, "map"), len(people)),
                    (partial(ours, people[:1], settings, False), 1),
                ]
            ]
            ratios = (f"{own / each[0]:.1f}" for own in each[1:])
            rows.append([size, refresh, name, f"{1000 * each[0]:.1f}", *ratios])
    print_table(["size", "refresh", "stories", "ms a twin", "JAX vmap", "JAX map", "lessons"], rows)
    print("The last three columns are times ours.")


if __name__ == "__main__":
    main()
