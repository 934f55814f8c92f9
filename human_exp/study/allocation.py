"""Seeded permuted blocks, on each computer by itself."""

import hashlib
from collections import Counter

from human_exp.protocol import Cell, Protocol
from human_exp.session.results import Session


def derive_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


def next_cell(protocol: Protocol, computer: str, filled: Counter[Cell]) -> Cell:
    """The first open slot of the earliest block that has one, so a freed slot is refilled first."""
    return min(
        protocol.cells,
        key=lambda cell: (filled[cell], derive_seed(protocol.seed, computer, filled[cell], *cell)),
    )


def holds_slot(session: Session) -> bool:
    """Whether a session that is not running is in the primary analysis, or may yet be."""
    return session.status == "complete" or (session.status == "incomplete" and session.resumable)
