"""The random draws that nobody may foresee or repeat. Tests seed `secrets.randbits`."""

import secrets


def new_identity() -> str:
    """Return 32 random hexadecimal digits, to identify a session, a record or an entry."""
    return f"{secrets.randbits(128):032x}"


def new_seed() -> int:
    """Return a random seed of 48 bits, from the system's secure source."""
    return secrets.randbits(48)
