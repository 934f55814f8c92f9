"""The number of units in each part of a network."""

from typing import Any, NamedTuple


class Sizes(NamedTuple):
    """Units in each part. An input is item then context, and an output is copy then target."""

    item_units: int
    context_units: int
    hidden_units: int
    copy_units: int
    target_units: int

    @property
    def input_units(self) -> int:
        return self.item_units + self.context_units

    @property
    def output_units(self) -> int:
        return self.copy_units + self.target_units

    @property
    def weights(self) -> int:
        into_hidden = (self.input_units + 1) * self.hidden_units
        return into_hidden + (self.hidden_units + 1) * self.output_units

    def as_settings(self) -> dict[str, Any]:
        kinds = ("feedforward", "rfn"), ("srn", "rsrn")
        return {
            "network": kinds[self.context_units > 0][self.copy_units > 0],
            "item_units": self.item_units,
            "hidden_units": self.hidden_units,
            "target_units": 0 if self.target_units == self.item_units else self.target_units,
        }
