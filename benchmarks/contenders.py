"""The same four jobs for the engine and for each peer.

A contender takes a size and returns its jobs. A job returns how many times it did its thing, and a
whole simulation counts its updates, because random pseudopatterns make their number vary a little.
"""

import numba
import numpy as np

import engine
from engine.methods.pseudopatterns import generate
from engine.network.kernels.lanes import LANES, load, store, zeros

MAX_EPOCHS = 5000
BLOCK = 500
COMMAND_REPLICATIONS = 20


def simulation(size, **settings):
    item_units, hidden_units = size
    sizes = {"item_units": item_units, "hidden_units": hidden_units, "max_epochs": MAX_EPOCHS}
    return engine.load("self-refreshing").only("refresh").with_settings(**sizes, **settings)


def starting_point(size, replication=1):
    """The engine's own initial weights and items, so that every contender learns the same thing."""
    run = engine.Run(simulation(size), replication=replication)
    states = [network.state() for network in run.networks]
    weights = [(state["hidden_weights"], state["output_weights"]) for state in states]
    sequences = [run.simulation.materials[name][0] for name in "AB"]
    return weights, [np.array([run.materials.codes[s] for s in each]) for each in sequences]


def updates(a_epochs, b_epochs, _):
    return 10 * int(a_epochs) + 10_000 + 20 * int(b_epochs)


def counted(count, function):
    def job():
        function()
        return count

    return job


def ours(size):
    unrecorded = simulation(size, record_every=0)
    run = engine.Run(unrecorded)
    source, learner = run.networks
    block, rows = engine.Patterns.blank(BLOCK, source.sizes), np.arange(BLOCK)
    first = engine.Run(unrecorded.replace(materials={"A": unrecorded.materials["A"]}, phases=[{}]))

    def make_pseudopatterns():
        generate(source, block, run.settings, run.trainer.generator)

    def simulate():
        on_a, on_b = engine.simulate(unrecorded.replace(replications=1), workers=1).rows()
        return updates(on_a["epochs"], on_b["epochs"], None)

    make_pseudopatterns()
    return {
        "update": counted(BLOCK, lambda: learner.learn(block, rows, 0.01, 0.5)),
        "pseudopattern": counted(BLOCK, make_pseudopatterns),
        "recall": counted(1, lambda: first.recall().scores.incorrect_units.sum()),
        "simulation": simulate,
    }


@numba.njit(fastmath={"contract"})
def stream(weights, momenta, times):
    for _ in range(times):
        for first in range(0, len(weights), LANES):
            change = 0.5 * load(momenta, first) + 1e-30
            store(momenta, first, change)
            store(weights, first, load(weights, first) + change)


def floor(size):
    """Reading and writing each weight and momentum once, with no padding and no other work."""
    count = simulation(size).settings_for("refresh").sizes.weights
    weights, momenta = zeros(count), zeros(count)
    return {"update": counted(BLOCK, lambda: stream(weights, momenta, BLOCK))}


def save_starting_points(size, file):
    """The first weights and items of each replication, for the rival's own process."""
    starts = [starting_point(size, number + 1) for number in range(COMMAND_REPLICATIONS)]
    parts = zip(*([*first, *second, a, b] for (first, second), (a, b) in starts), strict=True)
    np.savez(file, *map(np.array, parts))


def in_jax(size):
    import jax
    from peers import jax_peer as peer

    weights, (a, b) = jax.device_put(starting_point(size))
    first, second = ((each, tuple(0 * part for part in each)) for each in weights)
    key, wait = jax.random.key(0), jax.block_until_ready
    generate = jax.jit(peer.generate, static_argnames="count")
    learn, recall, simulate = map(
        jax.jit, [peer.learn_patterns, peer.incorrect_units, peer.simulate]
    )
    block = generate(first[0], key, BLOCK)
    return {
        "update": counted(BLOCK, lambda: wait(learn(second, *block))),
        "pseudopattern": counted(BLOCK, lambda: wait(generate(first[0], key, BLOCK))),
        "recall": counted(1, lambda: wait(recall(first[0], a))),
        "simulation": lambda: updates(*simulate(first, second, a, b, key, MAX_EPOCHS)),
    }


def eager(library_name, size):
    from peers import eager_peer as peer

    library = getattr(peer, library_name)
    weights, sequences = starting_point(size)
    a, b = map(library.array, sequences)

    def networks():
        return [peer.Network(library, *each) for each in weights]

    source, learner = networks()
    block = source.generate(BLOCK)
    return {
        "update": counted(BLOCK, lambda: learner.learn_patterns(*block)),
        "pseudopattern": counted(BLOCK, lambda: source.generate(BLOCK)),
        "recall": counted(1, lambda: source.incorrect_units(a)),
        "simulation": lambda: updates(*peer.simulate(*networks(), a, b, MAX_EPOCHS)),
    }
