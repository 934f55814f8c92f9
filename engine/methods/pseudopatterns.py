"""Self-refreshing with reverberated pseudopatterns: the papers' own method."""

import numpy as np

from engine.methods import dual, interleaving
from engine.methods.lessons import Lesson
from engine.methods.method import COUNTED_PER, Method
from engine.network.kernels.layout import Patterns
from engine.pseudopatterns import adaptive_starts, cued_starts, generate
from engine.setting import OURS, Setting

_WITH_A_COPY = {"network": ("rsrn", "rfn")}


class PseudopatternTransfer(dual.FromNoise):
    """The papers' transfer. It also serves a phase that asks for one where the method has none."""

    name = "pseudopatterns"

    # fmt: off
    reverberations = Setting(
        5, "Times that noise is replaced by its copy before it makes a pseudopattern.",
        maximum=1000, needs=_WITH_A_COPY, group="Refreshing", source="2004, section 4.2")
    raw_share = Setting(
        0.0, "Share of the pseudopatterns made without reverberation.",
        maximum=1, needs=_WITH_A_COPY, group="Refreshing", source=OURS)
    jitter = Setting(
        0.0, "Noise of up to plus or minus this is added to each unit between reverberations.",
        maximum=10, needs=_WITH_A_COPY, group="Refreshing", source=OURS)
    candidates = Setting(
        1, "Pseudopatterns made for each that is kept. They are kept evenly among the earlier "
        "labels or targets.", minimum=1, maximum=100, group="Refreshing", source=OURS)
    adaptive_share = Setting(
        0.0, "Share of the transfer's probes made near those that NET 2 last predicted worst.",
        maximum=1, needs=dual.BY_LEARNING,
        group="Transfer", source="our design, after 2001, section 5")
    # fmt: on

    def transfer_lesson(self, most: int) -> tuple[Lesson, int]:
        probes, starts = min(most, self._room), None
        if self.adaptive_share and self._previous:
            count = round(self.adaptive_share * probes)
            starts = adaptive_starts(self.net_2, self._previous.patterns, count, self.generator)
        patterns = self.net_1.blank_patterns(probes)
        generate(
            self.net_1, patterns, self.settings, self.generator, starts, self._classes(self._met)
        )
        return self._filtered_for_net_2(patterns), probes

    def _classes(self, materials: list[str]) -> np.ndarray | None:
        return self._state.materials.answers_of(materials) if self.candidates > 1 else None


class Pseudopatterns(PseudopatternTransfer):
    # fmt: off
    pseudopatterns = dual.PER_EPOCH
    counted_per = COUNTED_PER
    pseudopattern_set = dual.SET
    cued_share = Setting(
        0.0, "Share of NET 2's pseudopatterns that start from a new item instead of noise.",
        maximum=1, acts="learning", group="Refreshing", source="2001, section 5")
    interleaving = Setting(
        "between", "Pseudopatterns come after each epoch, or in random bursts that are inserted "
        "into it or replace its associations.", choices=("between", "insert", "replace"),
        acts="learning", group="Refreshing", source="2004, section 4.8")
    burst = Setting(
        1, "Pseudopatterns in a burst (M).", minimum=1, maximum=100,
        needs={"interleaving": ("insert", "replace")},
        acts="learning", group="Refreshing", source="2004, section 4.8")
    # fmt: on

    def _per_epoch(self, new_rows: int) -> int:
        return self._counted(self.pseudopatterns, new_rows)

    def _order(self, real: np.ndarray, count: int) -> np.ndarray:
        if self.interleaving == "between" or not (count and real.size):
            return super()._order(real, count)
        chance = count / (self.burst * real.shape[1])
        within = interleaving.insert if self.interleaving == "insert" else interleaving.replace
        return within(real, self.generator.random(real.shape) < chance, self.burst)

    def _refresh(self, into: Patterns, new: Patterns) -> None:
        cued = round(self.cued_share * len(into.context)) if len(new.context) else 0
        starts = cued_starts(self.net_2, new, cued, self.generator) if cued else None
        generate(self.net_2, into, self.settings, self.generator, starts, self._classes(self._met))


def transferring(method: type[Method], on_request: bool) -> type[Method]:
    """What makes the transfer under a method. A phase that is a transfer alone always gets one."""
    has_its_own = issubclass(method, dual.DualNetwork)
    return PseudopatternTransfer if on_request and not has_its_own else method
