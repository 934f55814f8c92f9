"""Seeded permuted blocks, on each computer by itself."""

import hashlib
from collections import Counter

from human_exp.protocol import Cell, Protocol
from human_exp.session.eligibility import exclusion
from human_exp.session.results import Session


def derive_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


def next_cell(protocol: Protocol, computer: str, filled: Counter[Cell]) -> Cell:
    """The first open slot of the earliest block that has one, so a freed slot is refilled first."""

    def place(cell: Cell) -> tuple[int, int]:
        block = filled[cell]
        return block, derive_seed(protocol.seed, computer, block, *cell.stored().values())

    return min(protocol.cells, key=place)


def holds_slot(session: Session, protocol: Protocol) -> bool:
    """Whether a session that is not running is in the primary analysis, or may yet be."""
    may_yet_be = session.status in ("incomplete", "waiting") and session.resumable
    return (session.status == "complete" or may_yet_be) and not exclusion(session, protocol)
