"""Search each method's own setting for the `rivals` simulation, on a seed that it does not use.

A value's score is the mean of two final average accuracies, strict and by the nearest symbol.
"""

import argparse

import engine

SEED, REPLICATIONS = 101, 6
GRIDS = {
    "ewc": {"ewc_strength": [0.1, 0.3, 1, 3, 5, 10, 20, 30, 50, 100, 300, 1000, 10_000]},
    "lwf": {"lwf_share": [0.01, 0.03, 0.06, 0.09, 0.12, 0.15, 0.2, 0.25, 0.4, 0.6]},
    "replay": {"replayed": [1, 3, 10, 30, 100]},
    "pseudopatterns": {"pseudopatterns": [1, 3, 10, 30, 100]},
    "pseudo-sequences": {"pseudopatterns": [1, 3, 10, 30, 100]},
}


def search(method, sequences, workers):
    rivals = engine.load("rivals")
    phases = rivals.schedule(f"none, {sequences}").phases
    (setting,) = grid = GRIDS[method]
    conditions = {method: {"refresh": method, "phases": phases}}
    simulation = rivals.replace(seed=SEED, replications=REPLICATIONS, conditions=conditions)
    simulation = simulation.with_settings(record_every=0)
    table = engine.simulate(simulation.with_sweep(**grid), workers).table()
    taught = table[table.epochs.notna()]
    means = taught.groupby(setting)[["items_correct", "nearest_correct", "updates"]].mean()
    return means.assign(score=(means.items_correct + means.nearest_correct) / 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int)
    parser.add_argument("methods", nargs="*", default=list(GRIDS))
    arguments = parser.parse_args()
    for method in arguments.methods:
        for sequences in "two", "five":
            means = search(method, sequences, arguments.workers)
            print(f"\n{method} on {sequences} sequences (synthetic): best {means.score.idxmax():g}")
            print(means.round(3).to_string(), flush=True)
