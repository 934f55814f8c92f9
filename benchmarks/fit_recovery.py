"""Does the fit find known values, off any grid, in studies of the model's own networks?

python benchmarks/fit_recovery.py [--quick] [--workers N]
"""

import argparse
from functools import partial

import numpy as np

from analysis.comparison.agreement import JointMeans
from analysis.comparison.fitting import search
from analysis.comparison.fitting.fitter import Distance
from analysis.comparison.fitting.space import values_at
from analysis.comparison.fitting.subjects import DesignSubject
from analysis.comparison.model import Model, Runner
from analysis.comparison.targets import points_due, scores_at
from analysis.comparison.twins import CONTENDERS, Room, seats_in_turn, trials_of_twins
from analysis.paper.dataset import Design, RecallDataset
from engine import Workers
from human_exp import load_design
from simulator.cli.console import print_table, progress


def study(room, points, values, size, first, runner):
    seats = seats_in_turn(room.protocol, room.condition, size, first)
    sittings = runner.map(partial(room.sit, room.kinds({"late": values})), seats)
    trials = trials_of_twins(seats, [each.get("late") for each in sittings])
    sample = RecallDataset.of("study", design := Design.of(room.protocol), trials, True).sample()
    return JointMeans.of(scores_at(points, sample, design.moments), sample.groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few networks and studies")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    model, studies, size = (Model(networks=2), 2, 8) if options.quick else (Model(), 40, 32)
    room = Room(protocol := load_design(), protocol.conditions[0])
    points, outcomes = points_due(protocol, room.condition), []
    with Workers(options.workers) as workers, progress("Networks") as on_progress:
        subject = DesignSubject(protocol, points, model, {})
        banks = search.search(subject, Runner(workers, on_progress))
        (bank,) = (each for each in banks if each.name == CONTENDERS["late"].label)
        truths = np.random.default_rng(1).random((studies, len(bank.space)))
        for number, truth in enumerate(truths):
            values, first = values_at(bank.space, truth), model.first_network(f"study {number}")
            means = study(room, points, values, size, first, Runner(workers))
            distance = Distance(means, np.eye(len(points)))
            low, high = distance.plausible(bank, best := distance.best(bank))
            outcomes.append([(low <= truth) & (truth <= high), high - low, abs(best - truth)])
    covered, widths, errors = np.array(outcomes).transpose(1, 2, 0)
    print(f"{studies} studies of {size} networks. Sizes are in per cent of the range searched.")
    print_table(
        ["setting", "range holds the truth", "median width", "median error"],
        [
            [name, f"{held.sum():.0f}", *(f"{100 * np.median(each):.0f}" for each in sizes)]
            for name, held, *sizes in zip(bank.space, covered, widths, errors, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
