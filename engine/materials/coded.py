"""Materials as the networks meet them: a pattern for each association."""

from collections.abc import Iterable

import numpy as np

from engine.kernels import lanes
from engine.kernels.layout import CARRIED, NEUTRAL, Patterns
from engine.materials.codes import Codes, tag_of
from engine.network import blank_patterns
from engine.schedule import Schedule
from engine.settings import Settings


class Materials:
    """A schedule's materials under one set of codes."""

    def __init__(self, schedule: Schedule, settings: Settings, codes: Codes) -> None:
        sizes = settings.sizes
        self.codes = codes
        self.associations = schedule.associations
        self.rows = schedule.rows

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
        # Symbols with one code are one answer, and recall names the first of them.
        first = {codes[s].tobytes(): at for at, s in reversed(list(enumerate(self.answers)))}
        wanted_codes = (codes[each.next_item].tobytes() for each in self.associations)
        self.right_answers = np.array([first[code] for code in wanted_codes])

    def rows_of(self, names: Iterable[str]) -> np.ndarray:
        spans = (self.rows[name] for name in dict.fromkeys(names))
        return np.concatenate([np.arange(0), *(np.arange(span.start, span.stop) for span in spans)])

    def patterns_of(self, names: Iterable[str]) -> Patterns:
        """Not to be changed: those of a single material are no copy."""
        names = list(names)
        return self.patterns.take(self.rows[names[0]] if len(names) == 1 else self.rows_of(names))

    def __repr__(self) -> str:
        return f"<Materials {', '.join(self.rows)}: {len(self.associations):,} associations>"
