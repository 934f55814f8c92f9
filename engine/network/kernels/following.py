"""A twin's whole session in one call: its answers, its learning and its refreshing.

A participant's trials are short, and the material may change at each of them. Planning a lesson
for every one would take far longer than the learning, so the usual methods are followed here.
"""

from typing import NamedTuple

import numpy as np

from engine.network.arrays import (
    BEGINS_PHASE,
    ENDS_PASS,
    IS_ASKED,
    ITEM,
    NEUTRAL_ACTIVITY,
    SEQUENCE,
    STARTS_MATERIAL,
    UNPROTECTED_EPOCHS,
)
from engine.network.kernels.compilation import kernel, subkernel
from engine.network.kernels.lanes import LANES, load, store
from engine.network.kernels.layout import Activity, PaddedPatterns, Wiring
from engine.network.kernels.learning import Rule, activate, activate_hidden, learn
from engine.network.kernels.reverberation import reverberate

# The columns of the sequences. SIBLINGS is the number of sequences in the same material, and a
# sequence IS_KNOWN once it has been presented.
MATERIAL, FIRST_ROW, END_ROW, SIBLINGS, IS_KNOWN = range(5)
# The counters that last from call to call: the phases begun, the old patterns that are still to be
# interleaved (times SIBLINGS, to keep it whole), and the sequence whose turn it is to be rehearsed.
PHASES, OWED, NEXT_REHEARSED = range(3)


class Memory(NamedTuple):
    """What a twin needs beside its networks. The kernel changes all but the codes."""

    codes: np.ndarray  # (items, item units)
    tags: np.ndarray  # (materials, tag units)
    sequences: np.ndarray
    patterns: PaddedPatterns  # the true ones, and after them room for pseudopatterns
    hidden: np.ndarray  # room for the pseudopatterns' hidden activity
    rows: np.ndarray  # room for the order of learning
    counters: np.ndarray
    random: np.ndarray  # the state of a xorshift generator


@kernel
def follow(
    net: Wiring,
    net_2: Wiring,
    now: Activity,
    memory: Memory,
    steps: np.ndarray,
    rule: Rule,
    plan: tuple[int, int, int, bool],
    outputs: np.ndarray,
) -> None:
    """Have `net` take a twin's steps: answer its questions, and learn its presented sequences.

    The next item that it gives for each question is written into a row of `outputs`. With
    pseudopatterns, `net_2` becomes a copy of `net` whenever a phase begins. The plan has the epochs
    of a presentation, the pseudopatterns of an epoch, their reverberations, and whether true
    sequences are rehearsed.
    """
    pseudopatterns, counters = plan[1], memory.counters
    answers = first_of_pass = 0
    for at, step in enumerate(steps):
        if step[ITEM] >= 0:
            _take_in(net, now, memory, step[ITEM], step[STARTS_MATERIAL])
            if step[IS_ASKED]:
                _answer(net, now, outputs[answers])
                answers += 1
            first_of_pass = at + 1
            continue
        if step[BEGINS_PHASE]:
            counters[PHASES] += 1
            counters[OWED] = 0
            if pseudopatterns:
                _copy_weights(net.hidden.weights, net_2.hidden.weights)
                _copy_weights(net.output.weights, net_2.output.weights)
        memory.sequences[step[SEQUENCE], IS_KNOWN] = 1
        if step[ENDS_PASS]:
            _learn_pass(net, net_2, now, memory, steps[first_of_pass : at + 1], rule, plan)
            first_of_pass = at + 1


@subkernel
def _learn_pass(
    net: Wiring,
    net_2: Wiring,
    now: Activity,
    memory: Memory,
    steps: np.ndarray,
    rule: Rule,
    plan: tuple[int, int, int, bool],
) -> None:
    """Have `net` learn the sequences that these steps present, for the plan's epochs.

    After the first phase and a step's unprotected epochs, each sequence is followed by its share of
    the old patterns: pseudopatterns of `net_2`, or known sequences of other materials.
    """
    epochs, pseudopatterns, cycles, rehearses = plan
    sequences, rows, counters = memory.sequences, memory.rows, memory.counters
    material = sequences[steps[0, SEQUENCE], MATERIAL]
    per_epoch = _count_earlier(sequences, material) if rehearses else pseudopatterns
    first_pseudopattern, planned, made = sequences[-1, END_ROW], 0, 0
    for epoch in range(epochs):
        for at, step in enumerate(steps):
            sequence = sequences[step[SEQUENCE]]
            planned = _plan_rows(rows, planned, sequence[FIRST_ROW], sequence[END_ROW])
            if counters[PHASES] > 1 and epoch >= step[UNPROTECTED_EPOCHS]:
                counters[OWED] += per_epoch  # the material's sequences share one epoch's
            while counters[OWED] >= sequence[SIBLINGS]:
                counters[OWED] -= sequence[SIBLINGS]
                if rehearses:
                    old = sequences[_next_earlier(sequences, material, counters)]
                    planned = _plan_rows(rows, planned, old[FIRST_ROW], old[END_ROW])
                else:
                    rows[planned] = first_pseudopattern + made
                    planned, made = planned + 1, made + 1
            is_full = 2 * made > len(memory.hidden) or 2 * planned > len(rows)
            if is_full or (epoch == epochs - 1 and at == len(steps) - 1):
                if made:
                    _make_pseudopatterns(net_2, memory, first_pseudopattern, made, cycles)
                learn(net, now, memory.patterns, rows[:planned], rule)
                planned = made = 0


@subkernel
def _take_in(net: Wiring, now: Activity, memory: Memory, item: int, material: int) -> None:
    """Feed one item to the network, and compute the hidden activity in `now`, without learning.

    With a `material` of 0 or more, the item starts a sequence, and gets that material's tag and the
    neutral context. With −1, its context is the last hidden activity.
    """
    for unit in range(net.item_units):
        now.input[unit] = memory.codes[item, unit]
    for unit in range(net.context_units):
        carried = now.hidden[unit]
        now.input[net.item_units + unit] = carried if material < 0 else NEUTRAL_ACTIVITY
    tag_units = memory.tags.shape[1]
    for unit in range(tag_units if material >= 0 else 0):
        now.input[net.item_units - tag_units + unit] = memory.tags[material, unit]
    now.input[net.item_units + net.context_units] = 1
    activate_hidden(net, now, (0.0, 0.0), False)


@subkernel
def _answer(net: Wiring, now: Activity, into: np.ndarray) -> None:
    """Compute the next item from the hidden activity in `now`, and write it `into` a row."""
    start, stop = net.copy_units // LANES, len(net.output.weights)
    activate(net.output, start, stop, now.hidden, now.output, (0.0, 0.0), False)
    for unit in range(net.target_units):
        into[unit] = now.output[net.copy_units + unit]


@subkernel
def _make_pseudopatterns(net: Wiring, memory: Memory, first: int, count: int, cycles: int) -> None:
    """Fill `count` rows of the memory's patterns, from `first` on, with pseudopatterns of `net`.

    Each starts as binary noise from the memory's generator, and is reverberated `cycles` times.
    """
    inputs = memory.patterns.inputs[first : first + count]
    state = bits = memory.random[0]
    for row in range(count):
        for unit in range(net.item_units + net.context_units):
            if unit % 32 == 0:
                state ^= state << np.uint64(13)
                state ^= state >> np.uint64(7)
                state ^= state << np.uint64(17)
                bits = state
            inputs[row, unit] = np.int32(bits & np.uint64(1))
            bits >>= np.uint64(1)
    memory.random[0] = state
    outputs = memory.patterns.outputs[first : first + count]
    reverberate(net, inputs, memory.hidden[:count], outputs, cycles)


@subkernel
def _copy_weights(source: np.ndarray, destination: np.ndarray) -> None:
    """Copy one layer's padded weights into another's."""
    for panel in range(source.shape[0]):
        for sender in range(source.shape[1]):
            store(destination, (panel, sender, 0), load(source, (panel, sender, 0)))


@subkernel
def _plan_rows(rows: np.ndarray, planned: int, first: int, end: int) -> int:
    """Write the numbers from `first` up to `end` into `rows`, after the `planned` ones.

    Returns how many rows are planned now.
    """
    for row in range(first, end):
        rows[planned + row - first] = row
    return planned + end - first


@subkernel
def _count_earlier(sequences: np.ndarray, material: int) -> int:
    """Count the sequences that have been presented, and belong to another material than this."""
    count = 0
    for sequence in sequences:
        count += sequence[IS_KNOWN] and sequence[MATERIAL] != material
    return count


@subkernel
def _next_earlier(sequences: np.ndarray, material: int, counters: np.ndarray) -> int:
    """Return the index of the next sequence to rehearse, and move the counter past it.

    The sequences that have been presented, and belong to another material, take turns.
    """
    while True:
        place = counters[NEXT_REHEARSED]
        counters[NEXT_REHEARSED] = (place + 1) % len(sequences)
        if sequences[place, IS_KNOWN] and sequences[place, MATERIAL] != material:
            return place
