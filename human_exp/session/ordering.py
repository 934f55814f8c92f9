"""The order in which a block takes its sequences."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from human_exp.protocol.items import Stimulus

Group = Sequence[Stimulus]  # what one trial is about: a sequence, or all those of one cue


def by_cue(stimuli: Sequence[Stimulus]) -> list[Group]:
    """Return the sequences in lists, one for each first item."""
    groups: dict[str, list[Stimulus]] = {}
    for stimulus in stimuli:
        groups.setdefault(stimulus.items[0], []).append(stimulus)
    return list(groups.values())


def interleaved(order: Sequence[Group], names: Sequence[str]) -> list[Group]:
    """Return the same trials with their materials taking turns, in the order of `names`."""
    materials = ([group for group in order if group[0].material == name] for name in names)
    return [group for turn in zip_longest(*materials) for group in turn if group]


def without_repeats(
    order: Sequence[Group],
    previous: Stimulus | None,
    random: Callable[[], float],
    *,
    keep_materials: bool = False,
) -> list[Group]:
    """Return the trials reordered so that no sequence or pair's cue comes twice running.

    Trials are swapped at random for as long as that helps, so a repeat that cannot be avoided
    stays.

    Parameters
    ----------
    order : sequence
        The trials of a block, shuffled.
    previous : Stimulus or None
        That of the trial before the block.
    random : callable
        Returns the session's next random number.
    keep_materials : bool
        Whether each place must keep its material, as where they are interleaved.
    """
    order = list(order)

    def clash(place: int) -> int:
        """Return 3 if this trial has the sequence before it, 1 if only its cue, or else 0."""
        before = order[place - 1][0] if place else previous
        if before is None or place == len(order):
            return 0
        here = order[place][0]
        if here.sequence == before.sequence:
            return 3
        return 1 if _cue_or_sequence(here) == _cue_or_sequence(before) else 0

    def swap_helps(one: int, other: int) -> bool:
        """Swap two trials if that lessens the repeats around them, and return whether it did."""
        if keep_materials and order[one][0].material != order[other][0].material:
            return False
        places = {one, one + 1, other, other + 1}
        before = sum(map(clash, places))
        order[one], order[other] = order[other], order[one]
        if sum(map(clash, places)) < before:
            return True
        order[one], order[other] = order[other], order[one]
        return False

    def mend(place: int) -> bool:
        """Try swaps in random order to remove the repeat here. Return whether one helped."""
        others = sorted(range(len(order)), key=lambda _: random())
        return any(swap_helps(one, other) for one in (place, max(place - 1, 0)) for other in others)

    has_one_cue = len({_cue_or_sequence(group[0]) for group in order}) == 1
    tolerated = 1 if has_one_cue else 0
    while any(clash(place) > tolerated and mend(place) for place in range(len(order))):
        pass  # each swap may have made another possible, so look again from the start
    return order


def _cue_or_sequence(stimulus: Stimulus) -> str:
    """Return what must not come twice running: a pair's cue, or a longer sequence as a whole."""
    items = stimulus.items
    return items[0] if len(items) == 2 else stimulus.sequence
