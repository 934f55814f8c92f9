"""Allocation to groups and conditions in randomly permuted blocks, on each computer by itself."""

import hashlib
from collections import Counter

from human_exp.protocol import Cell, Protocol
from human_exp.session.eligibility import exclusion
from human_exp.session.results import Session


def derive_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


def next_cell(protocol: Protocol, filled: Counter[Cell], key: int | str) -> Cell:
    """Draw one of the open slots of the earliest block that has any.

    Parameters
    ----------
    protocol : Protocol
    filled : Counter of Cell
        The slots that are held.
    key : int or str
        Decides the draw, with the protocol's seed. A real session has a new secret one, so that
        nobody can work out its cell, and a slot that was freed is no likelier than any other.
    """
    cells, rounds = protocol.cells, _rounds_in_a_block(protocol)
    block_end = rounds * (1 + min(filled[cell] for cell in cells) // rounds)
    slots = [(cell, turn) for cell in cells for turn in range(filled[cell], block_end)]

    def place(slot: tuple[Cell, int]) -> int:
        cell, turn = slot
        return derive_seed(protocol.seed, key, turn, *cell.stored().values())

    drawn = treatment(min(slots, key=place)[0])
    # Within a condition the rotations of lists take turns, so that they are even at any time.
    turns = Counter[int]()
    for cell in cells:
        if treatment(cell) == drawn:
            turns[protocol.rotation_of(cell.group)] += filled[cell]
    own = (slot for slot in slots if treatment(slot[0]) == drawn)
    return min(own, key=lambda slot: (turns[protocol.rotation_of(slot[0].group)], place(slot)))[0]


def treatment(cell: Cell) -> tuple[str, int | None]:
    """What is compared between participants, as against what is only counterbalanced."""
    return cell.condition, cell.tested_at


def holds_slot(session: Session, protocol: Protocol) -> bool:
    """Whether a session that is not running is in the primary analysis, or may yet be."""
    may_yet_be = session.status in ("incomplete", "waiting") and session.resumable
    return (session.status == "complete" or may_yet_be) and not exclusion(session, protocol)


def _rounds_in_a_block(protocol: Protocol) -> int:
    """A block has each treatment at least twice. Otherwise one session would give away the next."""
    slots = Counter(map(treatment, protocol.cells))
    return 2 if len(slots) > 1 and min(slots.values()) == 1 else 1
