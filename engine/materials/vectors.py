"""The codes that a simulation gives its symbols. A table of images has millions of values."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from engine.errors import InputError

MAX_VALUES = 200_000_000


class Vectors(Mapping[str, np.ndarray]):
    """A vector for each symbol, all in one array that never changes."""

    def __init__(self, units: Mapping[str, int], values: np.ndarray) -> None:
        """Take the vectors laid end to end in `values`, and each symbol's length in `units`.

        Refuses lengths that do not fit the values, and more than `MAX_VALUES` values.
        """
        if sum(units.values()) != values.size:
            raise ValueError("the codes are not as long as they are said to be")
        if values.size > MAX_VALUES:
            raise InputError(f"There are {values.size:,} values, and the limit is {MAX_VALUES:,}.")
        self.units, self.flat = dict(units), values.astype(np.float32, copy=False).ravel()
        self.flat.flags.writeable = False
        self._ends = dict(zip(units, np.cumsum(list(units.values())).tolist(), strict=True))

    @classmethod
    def of(cls, given: Any) -> "Vectors":
        """Make vectors from a mapping of symbols to lists of numbers, or raise `InputError`."""
        if isinstance(given, Vectors):
            return given
        if not isinstance(given, Mapping):
            raise InputError("Give each symbol a list of numbers, as in dog = [1, 0, 1].")
        vectors = {str(symbol): _checked(symbol, code) for symbol, code in given.items()}
        values = np.concatenate([np.zeros(0, np.float32), *vectors.values()])
        return cls({symbol: len(code) for symbol, code in vectors.items()}, values)

    @classmethod
    def from_archive(cls, header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> "Vectors":
        """Rebuild the vectors from what `to_archive` gave."""
        return cls(header["code_units"], arrays["codes"])

    def to_archive(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the vectors as two dicts for an archive: one for its header, and one of arrays."""
        return {"code_units": self.units}, {"codes": self.flat}

    def as_lists(self) -> dict[str, list[float]]:
        """Return each symbol's vector as a list of floats, with no more digits than they need."""
        return {symbol: [float(str(value)) for value in code] for symbol, code in self.items()}

    @cached_property
    def digest(self) -> str:
        """A checksum of the symbols and their vectors."""
        digest = hashlib.sha256(json.dumps(self.units).encode())
        digest.update(self.flat.data)
        return digest.hexdigest()

    def __getitem__(self, symbol: str) -> np.ndarray:
        """Return a symbol's vector, as a read-only view."""
        return self.flat[self._ends[symbol] - self.units[symbol] : self._ends[symbol]]

    def __contains__(self, symbol: object) -> bool:
        return symbol in self.units

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def __eq__(self, other: object) -> bool:
        """Whether another mapping has the same symbols, in the same order, with equal vectors."""
        return isinstance(other, Mapping) and (
            self is other or self.digest == Vectors.of(other).digest
        )

    def __repr__(self) -> str:
        return f"<Vectors for {len(self):,} symbols>"


def _checked(symbol: Any, code: Any) -> np.ndarray:
    """Return a symbol's code as a float32 vector. Raise `InputError` unless it is from 0 to 1."""
    try:
        vector = np.asarray(code, np.float32)
    except (TypeError, ValueError, OverflowError):
        vector = np.array(np.nan)
    if vector.ndim != 1 or not len(vector) or not 0 <= vector.min() <= vector.max() <= 1:
        raise InputError(f"The code of {symbol!r} must be a list of numbers from 0 to 1.")
    return vector
