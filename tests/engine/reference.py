"""The model in naive float64, straight from the paper. It imports nothing from the product."""

import numpy as np


def logistic(net):
    return 1 / (1 + np.exp(-net))


class Reference:
    """Weights are (senders + 1, receivers), with the bias last."""

    def __init__(self, into_hidden, into_output, has_context, has_copy):
        self.weights = [np.array(into_hidden, float), np.array(into_output, float)]
        self.changes = [np.zeros_like(each) for each in self.weights]
        self.neutral = np.full(into_hidden.shape[1] if has_context else 0, 0.5)
        self.copy_units = len(into_hidden) - 1 if has_copy else 0

    def forward(self, given):
        hidden = logistic(np.append(given, 1) @ self.weights[0])
        return hidden, logistic(np.append(hidden, 1) @ self.weights[1])

    def cross_entropy(self, given, target):
        output = self.forward(given)[1]
        return -np.sum(target * np.log(output) + (1 - target) * np.log(1 - output))

    def descent(self, given, target):
        hidden, output = self.forward(given)
        output_delta = target - output
        hidden_delta = hidden * (1 - hidden) * (self.weights[1][:-1] @ output_delta)
        return np.outer([*given, 1], hidden_delta), np.outer([*hidden, 1], output_delta)

    def update(self, given, target, rate=0.01, momentum=0.5):
        """Returns the hidden activity from before the change."""
        hidden = self.forward(given)[0]
        for layer, descent in enumerate(self.descent(given, target)):
            self.changes[layer] = rate * descent + momentum * self.changes[layer]
            self.weights[layer] += self.changes[layer]
        return hidden

    def fisher_information(self, inputs):
        """The mean squared gradient, with each output unit on by the chance that it gives."""
        information = [np.zeros_like(each) for each in self.weights]
        for given in inputs:
            output = self.forward(given)[1]
            for unit, chance in enumerate(output):
                for value, probability in (1, chance), (0, 1 - chance):
                    target = np.where(np.arange(len(output)) == unit, value, output)
                    for total, part in zip(information, self.descent(given, target), strict=True):
                        total += probability * part**2 / len(inputs)
        return information

    def unrolled(self, items):
        """The input at each step of a sequence whose true items are shown."""
        inputs, context = [], self.neutral
        for item in items[:-1]:
            inputs.append(np.concatenate([item, context]))
            context = self.forward(inputs[-1])[0][: len(self.neutral)]
        return inputs

    def learn_association(self, item, context, next_item, **rule):
        given = np.concatenate([item, context])
        target = np.concatenate([given[: self.copy_units], next_item])
        return self.update(given, target, **rule)[: len(self.neutral)]

    def learn_sequence(self, items, **rule):
        context = self.neutral
        for position in range(1, len(items)):
            context = self.learn_association(items[position - 1], context, items[position], **rule)

    def recall(self, cue, length):
        item, context, recalled = cue, self.neutral, []
        for _ in range(length):
            hidden, output = self.forward(np.concatenate([item, context]))
            item, context = output[self.copy_units :], hidden[: len(self.neutral)]
            recalled.append(item)
        return np.array(recalled)

    def pseudopattern(self, given, reverberations):
        for _ in range(reverberations if self.copy_units else 0):
            given = self.forward(given)[1][: self.copy_units]
        return given, self.forward(given)[1]
