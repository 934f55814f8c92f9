"""The order in which a block takes its sequences."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from human_exp.protocol.items import Stimulus

Group = Sequence[Stimulus]  # what one trial is about: a sequence, or all those of one cue


def by_cue(stimuli: Sequence[Stimulus]) -> list[Group]:
    groups: dict[str, list[Stimulus]] = {}
    for stimulus in stimuli:
        groups.setdefault(stimulus.items[0], []).append(stimulus)
    return list(groups.values())


def in_turns(order: Sequence[Group], names: Sequence[str]) -> list[Group]:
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
    """Swap trials at random until no sequence or pair's cue comes twice running, if it can be.

    Parameters
    ----------
    order : sequence
        The trials of a block, shuffled.
    previous : Stimulus or None
        That of the trial before the block.
    random : callable
    keep_materials : bool
        Whether each place must keep its material, as where they are interleaved.
    """
    order = list(order)

    def clash(place: int) -> int:
        """Return how bad it is that the trial at this place follows the one before it."""
        before = order[place - 1][0] if place else previous
        if before is None or place == len(order):
            return 0
        here = order[place][0]
        return (_identity(here) == _identity(before)) + 2 * (here.sequence == before.sequence)

    def swap_helps(one: int, other: int) -> bool:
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
        others = sorted(range(len(order)), key=lambda _: random())
        return any(swap_helps(one, other) for one in (place, max(place - 1, 0)) for other in others)

    has_one_cue = len({_identity(group[0]) for group in order}) == 1
    tolerated = 1 if has_one_cue else 0
    while any(clash(place) > tolerated and mend(place) for place in range(len(order))):
        pass
    return order


def _identity(stimulus: Stimulus) -> str:
    """Pairs with one cue count as one item. Longer sequences may all begin with their context."""
    items = stimulus.items
    return items[0] if len(items) == 2 else stimulus.sequence
