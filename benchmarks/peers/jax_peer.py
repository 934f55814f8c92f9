"""Simulation 3 in JAX, written to be compiled as one program.

It uses the same savings as the engine: pseudopatterns are made in blocks, the criterion check
stops at the first wrong item, and recall computes only the next-item outputs.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

RATE, MOMENTUM, REVERBERATIONS, PER_EPOCH = 0.01, 0.5, 5, 10
TRANSFER_BLOCKS, TRANSFER_BLOCK, EPOCHS_PER_BLOCK = 20, 500, 25


def with_bias(activity):
    return jnp.append(activity, 1.0)


def update(net, given, target, rate=RATE):
    (into_hidden, into_output), momenta = net
    given = with_bias(given)
    hidden = jax.nn.sigmoid(given @ into_hidden)
    output_delta = target - jax.nn.sigmoid(with_bias(hidden) @ into_output)
    hidden_delta = hidden * (1 - hidden) * (into_output @ output_delta)[:-1]
    momenta = (
        jnp.outer(given, rate * hidden_delta) + MOMENTUM * momenta[0],
        jnp.outer(with_bias(hidden), rate * output_delta) + MOMENTUM * momenta[1],
    )
    return ((into_hidden + momenta[0], into_output + momenta[1]), momenta), hidden


def neutral_context(weights):
    return jnp.full(weights[0].shape[1], 0.5)


def learn_patterns(net, inputs, outputs):
    return lax.scan(lambda net, pair: (update(net, *pair)[0], None), net, (inputs, outputs))[0]


def learn_sequence(net, items):
    def step(carry, pair):
        given = jnp.concatenate([pair[0], carry[1]])
        return update(carry[0], given, jnp.concatenate([given, pair[1]])), None

    return lax.scan(step, (net, neutral_context(net[0])), (items[:-1], items[1:]))[0][0]


def generate(weights, key, count):
    into_hidden, into_output = weights
    units = len(into_hidden) - 1
    words = jax.random.bits(key, (count, -(-units // 8)), jnp.uint8)
    inputs = jnp.unpackbits(words, axis=1, count=units).astype(jnp.float32)

    def through(inputs, outputs):
        hidden = jax.nn.sigmoid(inputs @ into_hidden[:-1] + into_hidden[-1])
        return jax.nn.sigmoid(hidden @ outputs[:-1] + outputs[-1])

    for _ in range(REVERBERATIONS):
        inputs = through(inputs, into_output[:, :units])
    return inputs, through(inputs, into_output)


def recall_step(weights, units):
    into_hidden, into_next = weights[0], weights[1][:, -units:]

    def step(item, context):
        hidden = jax.nn.sigmoid(with_bias(jnp.concatenate([item, context])) @ into_hidden)
        return jax.nn.sigmoid(with_bias(hidden) @ into_next), hidden

    return step


def incorrect_units(weights, items):
    step = recall_step(weights, items.shape[1])

    def scored(state, target):
        state = step(*state)
        return state, (abs(state[0] - target) > 0.1).sum()

    return lax.scan(scored, (items[0], neutral_context(weights)), items[1:])[1].sum()


def is_learned(weights, items, tolerance):
    step = recall_step(weights, items.shape[1])

    def check(carry):
        position, state, _ = carry
        state = step(*state)
        return position + 1, state, abs(state[0] - items[position]).max() <= tolerance

    start = 1, (items[0], neutral_context(weights)), True
    return lax.while_loop(lambda carry: carry[2] & (carry[0] < len(items)), check, start)[2]


def train(net, items, tolerance, first_epoch, last_epoch, pseudopatterns=None):
    def epoch(carry):
        net, number, _ = carry
        net = learn_sequence(net, items)
        if pseudopatterns is not None:
            net = learn_patterns(net, *(part[number - first_epoch] for part in pseudopatterns))
        return net, number + 1, is_learned(net[0], items, tolerance)

    start = net, first_epoch, False
    return lax.while_loop(lambda carry: ~carry[2] & (carry[1] < last_epoch), epoch, start)


def simulate(first, second, a, b, key, max_epochs):
    """Returns the epochs on A, the epochs on B, and the incorrect units left on A."""
    first, a_epochs, _ = train(first, a, 0.01, 0, max_epochs)
    transfer_key, refresh_key = jax.random.split(key)

    def transfer(second, key):
        return learn_patterns(second, *generate(first[0], key, TRANSFER_BLOCK)), None

    second = lax.scan(transfer, second, jax.random.split(transfer_key, TRANSFER_BLOCKS))[0]

    def block(carry):
        net, epoch, _ = carry
        key = jax.random.fold_in(refresh_key, epoch)
        made = generate(second[0], key, EPOCHS_PER_BLOCK * PER_EPOCH)
        per_epoch = [part.reshape(EPOCHS_PER_BLOCK, PER_EPOCH, -1) for part in made]
        last = jnp.minimum(epoch + EPOCHS_PER_BLOCK, max_epochs)
        return train(net, b, 0.1, epoch, last, per_epoch)

    start = first, 0, False
    first, b_epochs, _ = lax.while_loop(lambda c: ~c[2] & (c[1] < max_epochs), block, start)
    return a_epochs, b_epochs, incorrect_units(first[0], a)


if __name__ == "__main__":  # a whole process: the file of starting points, and the most epochs
    compiled = jax.jit(simulate)
    for seed, (*weights, a, b) in enumerate(zip(*np.load(sys.argv[1]).values(), strict=True)):
        first, second = ((tuple(w), tuple(0 * m for m in w)) for w in (weights[:2], weights[2:]))
        print(*compiled(first, second, a, b, jax.random.key(seed), int(sys.argv[2])))
