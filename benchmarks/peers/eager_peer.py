"""Simulation 3 one array operation at a time, in NumPy or in PyTorch, with the same savings."""

import numpy as np
import torch
from scipy.linalg.blas import sgemm
from scipy.special import expit

RATE, MOMENTUM, REVERBERATIONS, PER_EPOCH = 0.01, 0.5, 5, 10
TRANSFER_BLOCKS, TRANSFER_BLOCK, EPOCHS_PER_BLOCK = 20, 500, 25


class NumPy:
    array, join, logistic = map(staticmethod, (np.array, np.concatenate, expit))

    @staticmethod
    def step(momenta, senders, deltas):
        sgemm(RATE, deltas[:, None], senders[None], MOMENTUM, momenta.T, overwrite_c=True)


class PyTorch:
    array, join, logistic = map(staticmethod, (torch.tensor, torch.cat, torch.sigmoid))

    @staticmethod
    def step(momenta, senders, deltas):
        momenta.addr_(senders, deltas, beta=MOMENTUM, alpha=RATE)


class Network:
    def __init__(self, library, into_hidden, into_output):
        self.library = library
        self.weights = [library.array(np.ascontiguousarray(w)) for w in (into_hidden, into_output)]
        self.momenta = [0 * each for each in self.weights]
        self.one = library.array(np.ones(1, np.float32))
        self.neutral = library.array(np.full(into_hidden.shape[1], 0.5, np.float32))
        self.random = np.random.default_rng(0)

    def update(self, given, target):
        library, (into_hidden, into_output) = self.library, self.weights
        given = library.join([given, self.one])
        hidden = library.logistic(given @ into_hidden)
        sent = library.join([hidden, self.one])
        output_delta = target - library.logistic(sent @ into_output)
        hidden_delta = hidden * (1 - hidden) * (into_output[:-1] @ output_delta)
        library.step(self.momenta[0], given, hidden_delta)
        library.step(self.momenta[1], sent, output_delta)
        into_hidden += self.momenta[0]
        into_output += self.momenta[1]
        return hidden

    def learn_patterns(self, inputs, outputs):
        for given, target in zip(inputs, outputs, strict=True):
            self.update(given, target)

    def generate(self, count):
        library, (into_hidden, into_output) = self.library, self.weights
        units = len(into_hidden) - 1

        def through(inputs, outputs):
            hidden = library.logistic(inputs @ into_hidden[:-1] + into_hidden[-1])
            return library.logistic(hidden @ outputs[:-1] + outputs[-1])

        inputs = library.array(self.random.integers(0, 2, (count, units), bool).astype(np.float32))
        for _ in range(REVERBERATIONS):
            inputs = through(inputs, into_output[:, :units])
        return inputs, through(inputs, into_output)

    def errors(self, items):
        library, item, context = self.library, items[0], self.neutral
        into_next = self.weights[1][:, -len(item) :]
        for target in items[1:]:
            context = library.logistic(library.join([item, context, self.one]) @ self.weights[0])
            item = library.logistic(context @ into_next[:-1] + into_next[-1])
            yield abs(item - target)

    def incorrect_units(self, items):
        return sum(int((errors > 0.1).sum()) for errors in self.errors(items))

    def train(self, items, tolerance, max_epochs, source=None):
        for epoch in range(max_epochs):
            context = self.neutral
            for position in range(1, len(items)):
                given = self.library.join([items[position - 1], context])
                context = self.update(given, self.library.join([given, items[position]]))
            if source:
                if not (start := epoch % EPOCHS_PER_BLOCK * PER_EPOCH):
                    block = source.generate(EPOCHS_PER_BLOCK * PER_EPOCH)
                self.learn_patterns(*(part[start : start + PER_EPOCH] for part in block))
            if all(errors.max() <= tolerance for errors in self.errors(items)):
                break
        return epoch + 1


def simulate(first, second, a, b, max_epochs):
    """Returns the epochs on A, the epochs on B, and the incorrect units left on A."""
    a_epochs = first.train(a, 0.01, max_epochs)
    for _ in range(TRANSFER_BLOCKS):
        second.learn_patterns(*first.generate(TRANSFER_BLOCK))
    return a_epochs, first.train(b, 0.1, max_epochs, second), first.incorrect_units(a)
