"""Making a simulation's changes and lesions when their time comes."""

import sys

import numpy as np

from engine.network.network import Network
from engine.simulation.schedule import Lesion
from engine.simulation.simulation import changed_settings
from engine.training.state import Stream
from engine.training.stepping import examining
from engine.training.stepping.standing import Standing


def make_due(run: Standing, ending: bool = False) -> tuple[int, int]:
    """Returns the updates and the epochs that can pass before another may be due."""
    state, progress, updates, epochs = run.state, run.progress[-1], sys.maxsize, sys.maxsize
    numbered = enumerate(run.simulation.changes_for(run.condition))
    for number, change in sorted(numbered, key=lambda each: (each[1].phase, each[1].update)):
        if number in state.changes_made or (change.phase > run.phase and not run.finished):
            continue
        if not (ending or run.finished):
            if change.update > progress.updates:
                updates = min(updates, change.update - progress.updates)
                continue
            if change.epoch > progress.epochs:
                epochs = min(epochs, change.epoch - progress.epochs)
                continue
        state.changes_made += (number,)
        state.settings = changed_settings(state.settings, change)
        if change.lesion:
            damage(run, change.lesion, len(state.changes_made))
        if state.lesson:
            state.lesson = state.lesson.cut_after_epoch(state.position)
        if run.finished:  # the final test is of the network as it is left
            state.records[-1] = state.records[-1]._replace(raw=examining.scores(run))
    return updates, epochs


def damage(run: Standing, lesion: Lesion, number: int) -> None:
    """Each `number` has its own random stream."""
    network, units = run.networks[lesion.network - 1], run.settings.hidden_units
    generator = Stream.LESIONS.of(run.simulation.seed, run.replication, number)
    if lesion.anew:
        network.become(Network.random(network.sizes, run.settings.initial_weight, generator))
    network.silence(generator.permutation(units)[: round(lesion.units * units)])
    network.silence(np.array(lesion.hidden, int) - 1)
    if lesion.weights:
        network.erase(lesion.weights, generator)
