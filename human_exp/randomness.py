"""The random draws that nobody may foresee or repeat. Tests seed `secrets.randbits`."""

import secrets


def new_identity() -> str:
    """Return 32 hexadecimal digits that name a session, a record or an entry in every copy."""
    return f"{secrets.randbits(128):032x}"


def new_seed() -> int:
    """Return a seed of 48 bits that nobody can foresee."""
    return secrets.randbits(48)
