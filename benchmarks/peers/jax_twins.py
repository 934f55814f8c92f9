"""Twins of a table of trials in JAX: `scan` over each twin's trials, and `vmap` over the twins.

It has the engine's savings: answers need only the next-item outputs, and a trial's pseudopatterns
are made together. Every trial has as many steps, so nothing is padded.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from peers.jax_peer import generate, update, with_bias


def twin(weights, codes, items, begins, has_past, key, rate, epochs, pseudopatterns):
    """Returns the distances at every step, shaped (trials, steps, items)."""
    neutral, units = jnp.full(weights[0].shape[1], 0.5), codes.shape[1]

    def trial(carry, given):
        (net, net_2), (sequence, begins, has_past, key) = carry, given

        def answer(context, item):
            hidden = jax.nn.sigmoid(with_bias(jnp.concatenate([item, context])) @ net[0][0])
            return hidden, jax.nn.sigmoid(with_bias(hidden) @ net[0][1][:, -units:])

        outputs = lax.scan(answer, neutral, sequence[:-1])[1]

        def step(carry, pair):
            given = jnp.concatenate([pair[0], carry[1]])
            return update(carry[0], given, jnp.concatenate([given, pair[1]]), rate), None

        def learn(net):
            return lax.scan(step, (net, neutral), (sequence[:-1], sequence[1:]))[0][0]

        def alone(net):
            return lax.fori_loop(0, epochs, lambda _, net: learn(net), net)

        def refreshed(net):
            def epoch(net, made):
                return lax.scan(lambda n, p: (update(n, *p, rate)[0], None), learn(net), made)

            made = generate(net_2, key, epochs * pseudopatterns)
            shaped = [part.reshape(epochs, pseudopatterns, -1) for part in made]
            return lax.scan(epoch, net, shaped)[0]

        if not pseudopatterns:
            return (alone(net), net_2), outputs
        net_2 = jax.tree.map(partial(jnp.where, begins), net[0], net_2)
        return (lax.cond(has_past, refreshed, alone, net), net_2), outputs

    net = weights, jax.tree.map(jnp.zeros_like, weights)
    given = codes[items], begins, has_past, jax.random.split(key, len(items))
    outputs = lax.scan(trial, (net, weights), given)[1]
    return jnp.square(outputs[:, :, None] - codes).mean(axis=-1)


def twins(how, rate, epochs, pseudopatterns):
    """Compile all the twins: side by side with `vmap`, or one after another with `map`.

    The trials' order of materials is shared, so that `cond` stays a branch under `vmap`.
    """
    one = partial(twin, rate=rate, epochs=epochs, pseudopatterns=pseudopatterns)
    if how == "vmap":
        return jax.jit(jax.vmap(one, in_axes=(0, 0, 0, None, None, 0)))

    def in_turn(weights, codes, items, begins, has_past, keys):
        own = weights, codes, items, keys
        return lax.map(lambda o: one(*o[:3], begins, has_past, o[3]), own)

    return jax.jit(in_turn)
