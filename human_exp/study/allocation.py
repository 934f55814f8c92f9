"""Allocation to groups and conditions in randomly permuted blocks, on each computer by itself."""

import hashlib
from collections import Counter

from human_exp.protocol import Cell, Protocol
from human_exp.session.eligibility import exclusion
from human_exp.session.results import Session


def derive_seed(*parts: object) -> int:
    """Return a seed of 48 bits that depends on these values alone."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


def next_cell(protocol: Protocol, filled: Counter[Cell], key: int | str) -> Cell:
    """Return a new participant's cell, drawn from the open slots of the earliest unfilled block.

    Among the open slots of the condition that is drawn, the rotation of lists with the fewest
    people is taken.

    Parameters
    ----------
    protocol : Protocol
        Gives the cells.
    filled : Counter of Cell
        How many slots of each cell are held.
    key : int or str
        Decides the draw, with the protocol's seed. A real session has a new secret one, so that
        nobody can work out its cell, and a slot that was freed is no likelier than any other.
    """
    cells, rounds = protocol.cells, _rounds_in_a_block(protocol)
    block_end = rounds * (1 + min(filled[cell] for cell in cells) // rounds)
    slots = [(cell, turn) for cell in cells for turn in range(filled[cell], block_end)]

    def shuffled_place(slot: tuple[Cell, int]) -> int:
        """Return a slot's place in the shuffled order, as a pseudorandom number."""
        cell, turn = slot
        return derive_seed(protocol.seed, key, turn, *cell.stored().values())

    drawn = treatment(min(slots, key=shuffled_place)[0])
    # Within a condition the rotations of lists take turns, so that they are even at any time.
    turns = Counter[int]()
    for cell in cells:
        if treatment(cell) == drawn:
            turns[protocol.rotation_of(cell.group)] += filled[cell]
    open_slots = (slot for slot in slots if treatment(slot[0]) == drawn)
    return min(
        open_slots,
        key=lambda slot: (turns[protocol.rotation_of(slot[0].group)], shuffled_place(slot)),
    )[0]


def next_pilot_cell(protocol: Protocol, filled: Counter[Cell]) -> Cell:
    """Return a new pilot's cell. Pilots take the conditions in turn, so that each is soon tried."""
    turns = Counter(cell.condition for cell in filled.elements())
    return min(
        protocol.cells,
        key=lambda cell: (
            turns[cell.condition],
            filled[cell],
            derive_seed(protocol.seed, *cell.stored().values()),
        ),
    )


def treatment(cell: Cell) -> tuple[str, int | None]:
    """Return a cell's condition and moment of test, without its counterbalancing group."""
    return cell.condition, cell.tested_at


def holds_slot(session: Session, protocol: Protocol) -> bool:
    """Return whether a session that is not running counts towards the balance of the cells.

    It does if it is not excluded, and is either complete or can be resumed during learning or for a
    further visit.
    """
    may_yet_be = session.status in ("incomplete", "waiting") and session.resumable
    return (session.status == "complete" or may_yet_be) and not exclusion(session, protocol)


def _rounds_in_a_block(protocol: Protocol) -> int:
    """Return how many slots a block of the allocation has for each cell: 1 or 2.

    It is 2 if there are several treatments (condition and moment) and one of them has a single
    cell. With each in a block only once, one session would give away the next.
    """
    slots = Counter(map(treatment, protocol.cells))
    return 2 if len(slots) > 1 and min(slots.values()) == 1 else 1
