"""Self-refreshing with reverberated pseudopatterns: the papers' own method."""

from typing import TYPE_CHECKING

import numpy as np

from engine.methods import dual
from engine.methods.interleaving import COUNTED_PER, IN_BURSTS, old_patterns_per_epoch
from engine.methods.lessons import Lesson
from engine.methods.method import Method
from engine.network.patterns import Patterns
from engine.pseudopatterns import distances, noise
from engine.setting import OURS, Setting

if TYPE_CHECKING:
    from engine.network.network import Network
    from engine.simulation.settings import Settings

_WITH_A_COPY = {"network": ("rsrn", "rfn")}
_AT_ONCE = 2048  # pseudopatterns chosen among candidates, which bounds the memory that it takes
# Adaptive probing: how many of the last probes are followed up, and how much of each is redrawn.
_SURPRISING_SHARE = 0.1
_REDRAWN_SHARE = 0.25


class PseudopatternTransfer(dual.FromNoise):
    """The papers' transfer, in which NET 2 learns NET 1's reverberated pseudopatterns.

    A phase that is a transfer alone also uses it, if the run's own method makes no transfer.
    """

    name = "pseudopatterns"

    # fmt: off
    reverberations = Setting(
        5, "Times that noise is replaced by its copy before it makes a pseudopattern.",
        maximum=1000, needs=_WITH_A_COPY, group="Refreshing", source="2004, section 4.2")
    raw_share = Setting(
        0.0, "Share of the pseudopatterns made without reverberation.",
        maximum=1, needs=_WITH_A_COPY, group="Refreshing", source=OURS,
        label="Share not reverberated")
    jitter = Setting(
        0.0, "Noise of up to plus or minus this is added to each unit between reverberations.",
        maximum=10, needs=_WITH_A_COPY, group="Refreshing", source=OURS,
        label="Noise between reverberations")
    candidates = Setting(
        1, "Pseudopatterns made for each that is kept. They are kept evenly among the earlier "
        "labels or targets, wherever all start from noise.", minimum=1, maximum=100,
        group="Refreshing", source=OURS, label="Candidates for a pseudopattern")
    adaptive_share = Setting(
        0.0, "Share of the transfer's probes made near those that NET 2 last predicted worst.",
        maximum=1, needs=dual.BY_LEARNING,
        group="Transfer", source="our design, after 2001, section 5",
        label="Share of adaptive probes")
    # fmt: on

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        """Plan a lesson in which NET 2 learns up to `most` of NET 1's pseudopatterns.

        Returns the lesson and how many were made, with any that it rejects. An `adaptive_share` of
        them start near the last lesson's inputs that NET 2 predicts worst.
        """
        patterns = Patterns.blank(min(most, self.most_in_a_lesson), self.settings.sizes)
        starts = None
        if self.adaptive_share and self.previous_lesson:
            count = round(self.adaptive_share * len(patterns))
            starts = self._near_surprises(self.previous_lesson.patterns, count)
        self._generate(self.net_1, patterns, starts)
        return self.lesson_for_net_2(patterns), len(patterns)

    def _generate(self, source: "Network", blank: Patterns, starts: np.ndarray | None) -> None:
        """Fill blank patterns with a network's pseudopatterns, from noise and any given `starts`.

        With several `candidates` and no `starts`, they are chosen evenly among the targets of the
        past materials.
        """
        classes = None
        if self.candidates > 1:
            classes = self.materials.answer_codes_of(self.past_materials)
        generate(source, blank, self.settings, self.generator, starts, classes)

    def _near_surprises(self, earlier: Patterns, count: int) -> np.ndarray:
        """Return noisy variants of the earlier pseudo-inputs whose outputs NET 2 predicts worst.

        The 2001 paper asks for more probes where the function is least predictable, and leaves the
        predictor open. Ours is the learning network, which costs the probed one no extra probe.
        """
        errors = self.net_2.respond(earlier.inputs).outputs - earlier.targets
        ranked = np.argsort(-np.square(errors).sum(axis=1), kind="stable")
        surprising = ranked[: max(1, round(_SURPRISING_SHARE * len(ranked)))]
        parents = earlier.inputs[self.generator.choice(surprising, count)]
        is_redrawn = self.generator.random(parents.shape) < _REDRAWN_SHARE
        return np.where(is_redrawn, noise(count, parents.shape[1], self.generator), parents)


class Pseudopatterns(PseudopatternTransfer):
    """NET 2's pseudopatterns are interleaved with the new material (2004, section 3.2)."""

    # fmt: off
    pseudopatterns = dual.PER_EPOCH
    counted_per = COUNTED_PER
    pseudopattern_set = dual.SET
    cued_share = Setting(
        0.0, "Share of NET 2's pseudopatterns that start from a new item instead of noise.",
        maximum=1, acts="learning", group="Refreshing", source="2001, section 5",
        label="Share cued by new items")
    interleaving = Setting(
        "between", "Pseudopatterns come after each epoch, or in random bursts that are inserted "
        "into it or replace its associations.", choices=("between", *IN_BURSTS),
        acts="learning", group="Refreshing", source="2004, section 4.8",
        label="When pseudopatterns come")
    burst = Setting(
        1, "Pseudopatterns in a burst (M).", minimum=1, maximum=100,
        needs={"interleaving": tuple(IN_BURSTS)},
        acts="learning", group="Refreshing", source="2004, section 4.8", label="Length of a burst")
    # fmt: on

    def pseudopatterns_per_epoch(self, new_items: int) -> int:
        """Return how many pseudopatterns go with an epoch of so many new items.

        That is the setting `pseudopatterns` or, with `counted_per=item`, so many for each new item
        and earlier material. Refuses more than memory allows.
        """
        return old_patterns_per_epoch(self, self.pseudopatterns, new_items)

    def interleave(self, real: np.ndarray, count: int) -> np.ndarray:
        """Return the order `real` with slots for pseudopatterns: after each epoch, or in bursts.

        Bursts give `count` an epoch on average.
        """
        if self.interleaving == "between" or not (count and real.size):
            return super().interleave(real, count)
        gates = self.generator.random(real.shape) < count / (self.burst * real.shape[1])
        return IN_BURSTS[self.interleaving](real, gates, self.burst)

    def fill_from_net_2(self, blank: Patterns, new: Patterns) -> None:
        """Fill blank patterns with NET 2's pseudopatterns.

        A proportion `cued_share` of them start from randomly drawn new items.
        """
        starts, cued = None, round(self.cued_share * len(blank))
        if cued and len(new):  # 2001, section 5
            items = new.items[self.generator.integers(len(new), size=cued)]
            starts = self.settings.sizes.in_neutral_context(items)
        self._generate(self.net_2, blank, starts)


def transfer_method(method: type[Method], is_asked_for: bool) -> type[Method]:
    """Return the method that makes a phase's transfer. That is usually `method` itself.

    If the phase asks for a transfer and `method` makes none, it is the papers' transfer.
    """
    return PseudopatternTransfer if is_asked_for and not method.makes_transfer else method


def generate(
    source: "Network",
    blank: Patterns,
    settings: "Settings",
    generator: np.random.Generator,
    starts: np.ndarray | None = None,
    classes: np.ndarray | None = None,
) -> None:
    """Fill blank patterns with a network's pseudopatterns.

    They start from noise, some of which the given `starts` replace. If there are no `starts` and
    the settings ask for several `candidates` for each, they are chosen evenly among the codes of
    targets in `classes`.
    """
    if settings.candidates == 1 or classes is None or starts is not None:
        _from_noise(source, blank, settings, generator, starts)
        return
    for first in range(0, len(blank), _AT_ONCE):
        part = blank[first : first + _AT_ONCE]
        pool = Patterns.blank(settings.candidates * len(part), source.sizes)
        _from_noise(source, pool, settings, generator)
        nearest = distances(pool.next_items, classes).argmin(axis=1)
        rarity = 1 / np.bincount(nearest)[nearest]
        part[:] = pool[generator.choice(len(pool), len(part), p=rarity / rarity.sum())]


def _from_noise(
    source: "Network",
    blank: Patterns,
    settings: "Settings",
    generator: np.random.Generator,
    starts: np.ndarray | None = None,
) -> None:
    """Fill blank patterns with pseudopatterns, by reverberating noise in the network.

    Any `starts` replace random rows of the noise. A `raw_share` of the rows is not reverberated.
    """
    blank.inputs[:] = noise(len(blank), source.sizes.input_units, generator, settings.noise_share)
    if starts is not None:
        blank.inputs[generator.permutation(len(blank))[: len(starts)]] = starts
    if not (settings.raw_share and source.sizes.copy_units):
        _reverberate(source, blank, settings.reverberations, settings.jitter, generator)
        return
    is_raw = generator.random(len(blank)) < settings.raw_share
    for rows, cycles in (is_raw, 0), (~is_raw, settings.reverberations):
        part = blank[rows]
        _reverberate(source, part, cycles, settings.jitter, generator)
        blank[rows] = part


def _reverberate(
    source: "Network",
    patterns: Patterns,
    cycles: int,
    jitter: float,
    generator: np.random.Generator,
) -> None:
    """Reverberate the patterns' inputs in place, and fill their targets with the outputs.

    Noise of up to ± `jitter` is added between cycles, which keeps them off a few strong attractors.
    """
    units = source.sizes.copy_units
    while jitter and units and cycles > 1:
        source.complete(patterns, 0)
        added_noise = generator.random((len(patterns), units), np.float32)
        added_noise -= 0.5
        added_noise *= 2 * jitter
        np.add(patterns.targets[:, :units], added_noise, out=patterns.inputs)
        cycles -= 1
    source.complete(patterns, cycles)
