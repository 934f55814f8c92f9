"""Materials as the networks meet them: a code for each symbol, a pattern for each association."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError
from engine.kernels import lanes
from engine.kernels.layout import CARRIED, NEUTRAL
from engine.network import blank_patterns
from engine.settings import Settings
from engine.simulation import Simulation


@dataclass(frozen=True)
class Association:
    """One step of a sequence. Position 1 is the first item after the cue."""

    material: str
    sequence: int
    position: int
    item: str
    next_item: str


def associations(simulation: Simulation) -> list[Association]:
    """In the order in which scores and patterns list them."""
    return [
        Association(name, number, position, sequence[position - 1], sequence[position])
        for name, sequences in simulation.materials.items()
        for number, sequence in enumerate(sequences, 1)
        for position in range(1, len(sequence))
    ]


def material_rows(simulation: Simulation) -> dict[str, slice]:
    """Where each material stands among the associations."""
    rows, start = {}, 0
    for name, sequences in simulation.materials.items():
        stop = start + sum(len(sequence) - 1 for sequence in sequences)
        rows[name], start = slice(start, stop), stop
    return rows


def tag_of(material: str) -> str:
    """The key of a material's tag among the codes. No symbol read from a file has a newline."""
    return f"tag\n{material}"


def draw_codes(
    simulation: Simulation,
    settings: Settings,
    known: Mapping[str, np.ndarray],
    generator: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Keep the known codes, and give every other symbol a distinct random binary one."""
    sizes = settings.sizes
    widths: dict[str, int] = {}
    for each in associations(simulation):
        for symbol, width in (each.item, sizes.item_units), (each.next_item, sizes.target_units):
            if widths.setdefault(symbol, width) != width:
                raise InputError(
                    f"{symbol!r} is both an item and a target, so target_units must be 0 or equal "
                    "to item_units."
                )
    if settings.tag_units:
        widths |= {tag_of(name): settings.tag_units for name in simulation.materials}

    codes = {symbol: np.array(code, np.float32) for symbol, code in simulation.codes.items()}
    codes |= known
    taken = {code.tobytes() for code in codes.values()}
    for width in set(widths.values()):
        count = sum(width == other for other in widths.values())
        drawn = any(width == other and name not in codes for name, other in widths.items())
        if drawn and count > 2**width:
            raise InputError(f"{width} units cannot code {count} symbols. Use more units.")
    for symbol, width in widths.items():
        while symbol not in codes:
            code = generator.integers(0, 2, width).astype(np.float32)
            if code.tobytes() not in taken or len(taken) >= 2**width:
                taken.add(code.tobytes())
                codes[symbol] = code
        if len(codes[symbol]) != width:
            raise InputError(
                f"The code of {symbol!r} has {len(codes[symbol])} units where the network has "
                f"{width}. Set item_units and target_units to match."
            )
    return codes


class Materials:
    """A simulation's materials under one set of codes."""

    def __init__(
        self, simulation: Simulation, settings: Settings, codes: dict[str, np.ndarray]
    ) -> None:
        sizes = settings.sizes
        self.codes = codes
        self.associations = associations(simulation)
        self.rows = material_rows(simulation)

        self.patterns = blank_patterns(len(self.associations), sizes)
        for each, given, wanted in zip(self.associations, *self.patterns[:2], strict=True):
            given[: sizes.item_units] = codes[each.item]
            if settings.tag_units and each.position == 1:
                tag = slice(sizes.item_units - settings.tag_units, sizes.item_units)
                given[tag] = codes[tag_of(each.material)]
            wanted[: sizes.copy_units] = given[: sizes.copy_units]
            wanted[sizes.copy_units : sizes.output_units] = codes[each.next_item]
        self.patterns.context[:] = [
            NEUTRAL if each.position == 1 else CARRIED for each in self.associations
        ]

        # What a recalled item can be taken for.
        used = (symbol for each in self.associations for symbol in (each.next_item, each.item))
        self.answers = [s for s in dict.fromkeys(used) if len(codes[s]) == sizes.target_units]
        self.answer_codes = lanes.zeros(len(self.answers), sizes.target_units)
        self.answer_codes[:, : sizes.target_units] = [codes[symbol] for symbol in self.answers]
        number = {symbol: index for index, symbol in enumerate(self.answers)}
        self.right_answers = np.array([number[each.next_item] for each in self.associations])

    def rows_of(self, names: Iterable[str]) -> np.ndarray:
        spans = (self.rows[name] for name in dict.fromkeys(names))
        return np.array([row for span in spans for row in range(span.start, span.stop)], np.intp)
