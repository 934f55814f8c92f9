"""Does the fit find known settings in the model's own simulated participants?

python benchmarks/fit_recovery.py [--quick] [--workers N]
"""

import argparse
from collections import defaultdict
from itertools import product

from analysis.comparison import fitting
from analysis.comparison.model import Model, Runner, epochs_for, human_task, prepared
from analysis.scores.tables import paper_design
from analysis.statistics import paper
from engine import Workers
from simulator.cli.console import print_table, progress

TRUE_MAPPINGS = (1, 3, 7.5, 15)
SEARCH_SEED, PARTICIPANTS_SEED = 1, 2  # no network is on both sides


def true_settings(quick: bool) -> list[dict[str, float]]:
    """A Latin square over the searched values, so that each meets every other once."""
    places = [(1, 1, 1)] if quick else [(a, b, (a + b) % 3) for a, b in product(range(3), repeat=2)]
    return [
        {name: values[at] for (name, values), at in zip(fitting.SWEEP.items(), place, strict=True)}
        for place in places
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few networks, one true setting")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    design, sizes = paper_design(paper.MOMENTS), (12,) if options.quick else (32, 120)
    (epochs,) = epochs_for(design.moments[-1:], max(TRUE_MAPPINGS))

    outcomes = defaultdict(list)
    with Workers(options.workers) as workers, progress("Networks") as on_progress:
        runner = Runner(workers, on_progress)
        searching = Model(networks=3 if options.quick else Model.networks, seed=SEARCH_SEED)
        found = fitting.search(design, searching, runner)
        for settings in true_settings(options.quick):
            model = Model(settings=settings, networks=max(sizes), seed=PARTICIPANTS_SEED)
            (cohort,) = runner.run(prepared(human_task(design), model, ["refresh"]), epochs)
            whole = cohort.recall["rms"]
            for size, mapping in product(sizes, TRUE_MAPPINGS):
                recall = whole._replace(old=whole.old[:size], new=whole.new[:size])
                fit = fitting.fit(found, recall.as_participants(design, mapping).sample())
                for name, truth in {"mapping": mapping, **settings}.items():
                    exact, plausible = fit.model.best[name] == truth, truth in fit.plausible[name]
                    outcomes[size, mapping].append((name, exact, plausible))

    names = ["mapping", *fitting.SWEEP]

    def cell(own: list[tuple[str, bool, bool]], name: str) -> str:
        exact, plausible = zip(*(each[1:] for each in own if each[0] == name), strict=True)
        return f"{sum(exact)} / {sum(plausible)} of {len(exact)}"

    print("Fits whose best value is the true one / that list the true one as plausible")
    rows = [[*key, *(cell(own, name) for name in names)] for key, own in outcomes.items()]
    print_table(["participants", "true mapping", *names], rows)


if __name__ == "__main__":
    main()
