"""Lessons: the next few hundred updates of a run, planned ahead so that a kernel can make them.

A lesson's size depends on the settings alone, never on how the run is stepped or watched.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine import interleaving, pseudopatterns
from engine.kernels.layout import NEUTRAL, Patterns
from engine.network import Network, blank_patterns, take
from engine.recollection import recollect
from engine.settings import Settings
from engine.simulation import MAX_ITEMS

_PSEUDOPATTERN_VALUES = 153_600  # per lesson, about: they then stay in the cache beside the weights
_UPDATES = 4096


@dataclass(frozen=True)
class Lesson:
    patterns: Patterns  # the new material, then whatever is interleaved with it
    rows: np.ndarray  # of the patterns, one per update
    epoch_ends: np.ndarray  # updates made by the end of each epoch
    new_rows: int  # how many patterns are the new material
    goal_rows: int  # how many must be learned
    kind: str  # of the rest: "pseudopattern", "recollection" or "rehearsal"

    @property
    def is_transfer(self) -> bool:
        return self.new_rows == 0

    def cut_after_epoch(self, position: int) -> "Lesson":
        """Without the epochs that have not begun by this position."""
        begun = int(np.searchsorted(self.epoch_ends, position)) + 1
        ends = self.epoch_ends[:begun]
        return replace(self, rows=self.rows[: ends[-1]], epoch_ends=ends)


def transfer_size(settings: Settings) -> int:
    """Pseudopatterns per lesson of a transfer: enough for whole sequences where those are used."""
    if settings.refresh == "recollections":
        return MAX_ITEMS
    unit = settings.pseudo_sequence_length if settings.refresh == "pseudo-sequences" else 1
    return max(1, _room(settings) // unit) * unit


def _room(settings: Settings) -> int:
    sizes = settings.sizes
    return min(max(_PSEUDOPATTERN_VALUES // (sizes.input_units + sizes.output_units), 96), 1536)


def transfer_lesson(
    networks: list[Network],
    probes: int,
    learned: Patterns,
    previous: Lesson | None,
    settings: Settings,
    generator: np.random.Generator,
) -> Lesson:
    """Pseudopatterns from NET 1 for NET 2. `learned` serves only to reject similar ones."""
    source, learner = networks
    if settings.refresh == "recollections":
        return _recollected_transfer(source, probes, previous, settings, generator)
    patterns = blank_patterns(probes, source.sizes)
    if settings.refresh == "pseudo-sequences":
        pseudopatterns.generate_sequences(source, patterns, probes, settings, generator)
    else:
        starts = None
        if settings.adaptive_share and previous is not None:
            count = round(settings.adaptive_share * probes)
            starts = pseudopatterns.adaptive_starts(learner, previous.patterns, count, generator)
        pseudopatterns.generate(source, patterns, settings, generator, starts)
    rows = np.arange(probes)
    if settings.reject_within and len(learned.inputs):
        item = np.s_[:, : source.sizes.item_units]
        apart = pseudopatterns.distances(patterns.inputs[item], learned.inputs[item])
        rows = rows[apart.min(axis=1) >= settings.reject_within]
    return Lesson(patterns, rows, np.array([len(rows)]), 0, 0, "pseudopattern")


def learning_lesson(
    new: Patterns,
    old: Patterns,
    source: Network,
    previous: Lesson | None,
    settings: Settings,
    generator: np.random.Generator,
) -> Lesson:
    """Epochs on the new material, refreshed as the settings say by `old` or by `source`."""
    if settings.refresh == "rehearsal":
        return _lesson_beside(new, old, "rehearsal", source, generator)
    if settings.refresh == "recollections" and settings.pseudopatterns:
        if previous and previous.kind == "recollection":
            recollected = take(previous.patterns, np.s_[previous.new_rows :])
        else:
            new_cues = new.inputs[new.context == NEUTRAL, : settings.item_units]
            recollected = recollect(source, settings, generator, avoiding=new_cues)
        return _lesson_beside(new, recollected, "recollection", source, generator)

    new_rows = len(new.context)
    per_epoch = 0 if settings.refresh == "none" else settings.pseudopatterns
    epochs = min(_UPDATES // new_rows, _room(settings) // per_epoch if per_epoch else _UPDATES)
    order = _order(new, max(1, epochs), per_epoch, settings, generator)
    slots = order == interleaving.PSEUDOPATTERN
    is_fixed = settings.pseudopattern_set != "fresh"
    count = per_epoch if is_fixed else int(slots.sum())
    order[slots] = new_rows + np.arange(slots.sum()) % max(count, 1)

    had_set = previous and previous.kind == "pseudopattern"
    if is_fixed and previous and had_set and len(previous.patterns.context) == new_rows + count:
        patterns = previous.patterns
    else:
        patterns = _with_room(new, count, source)
        _refresh(take(patterns, np.s_[new_rows:]), new, source, settings, generator)
    made = order != interleaving.SKIPPED
    goal_rows = new_rows + count * (settings.pseudopattern_set == "fixed-to-criterion")
    ends = np.cumsum(made.sum(axis=1))
    return Lesson(patterns, order[made], ends, new_rows, goal_rows, "pseudopattern")


def _order(
    new: Patterns, epochs: int, per_epoch: int, settings: Settings, generator: np.random.Generator
) -> np.ndarray:
    real = interleaving.presentations(new.context, epochs, generator)
    if settings.interleaving == "between" or not per_epoch:
        return interleaving.between(real, per_epoch)
    gates = generator.random(real.shape) < per_epoch / (settings.burst * real.shape[1])
    within = interleaving.insert if settings.interleaving == "insert" else interleaving.replace
    return within(real, gates, settings.burst)


def _refresh(
    into: Patterns, new: Patterns, source: Network, settings: Settings, rng: np.random.Generator
) -> None:
    if not len(into.context):
        return
    if settings.refresh == "pseudo-sequences":
        pseudopatterns.generate_sequences(source, into, settings.pseudopatterns, settings, rng)
        return
    cued = round(settings.cued_share * len(into.context))
    starts = pseudopatterns.cued_starts(source, new, cued, rng) if cued else None
    pseudopatterns.generate(source, into, settings, rng, starts)


def _recollected_transfer(
    source: Network,
    updates: int,
    previous: Lesson | None,
    settings: Settings,
    generator: np.random.Generator,
) -> Lesson:
    if previous and previous.kind == "recollection":
        patterns = previous.patterns
    else:
        patterns = recollect(source, settings, generator)
    rows = np.arange(0)
    if count := len(patterns.context):
        rows = interleaving.presentations(patterns.context, -(-updates // count), generator)
    rows = rows.ravel()[:updates]
    return Lesson(patterns, rows, np.array([len(rows)]), 0, 0, "recollection")


def _lesson_beside(
    new: Patterns, old: Patterns, kind: str, source: Network, generator: np.random.Generator
) -> Lesson:
    """Each epoch presents all the new sequences, then all the old ones."""
    new_rows, all_rows = len(new.context), len(new.context) + len(old.context)
    patterns = _with_room(new, len(old.context), source)
    for part, values in zip(patterns, old, strict=True):
        part[new_rows:] = values
    epochs = max(1, _UPDATES // all_rows)
    shown = [interleaving.presentations(each.context, epochs, generator) for each in (new, old)]
    rows = np.hstack([shown[0], new_rows + shown[1]]).ravel()
    return Lesson(patterns, rows, all_rows * np.arange(1, epochs + 1), new_rows, new_rows, kind)


def _with_room(new: Patterns, room: int, network: Network) -> Patterns:
    patterns = blank_patterns(len(new.context) + room, network.sizes)
    for part, values in zip(patterns, new, strict=True):
        part[: len(values)] = values
    return patterns
