"""What a plot shows. A colour is the index of a material, or None for grey."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

Colour = int | None
Fill = Literal["solid", "hollow", "hatched"]
DataRow = dict[str, Any]

SOLID, DASHED, DOTTED = range(3)
SYMBOLS, CROSS = "●■▲◆▼★", "✕"
NAMES_RADIUS = 1.12  # times a marker's distance from the origin
PICTURES_RADIUS, PICTURE_SIDE = 1.28, 0.27


class Axis(NamedTuple):
    """An axis's range, its named ticks and its label."""

    low: float  # at the left, or at the bottom
    high: float
    ticks: Sequence[tuple[float, str]] = ()  # the earlier ones win where labels would collide
    label: str = ""

    @classmethod
    def from_zero(cls, top: float, label: str, form: str = "{:g}") -> "Axis":
        """Return an axis from 0 with round ticks, up to the first that is not below `top`.

        `form` formats the ticks' names.
        """
        magnitude = 10 ** math.floor(math.log10(top / 4))
        step = next(
            magnitude * factor for factor in (1, 2, 2.5, 5, 10) if magnitude * factor >= top / 4
        )
        values = [step * count for count in range(math.ceil(top / step - 1e-9) + 1)]
        return cls(0, values[-1], [(value, form.format(value)) for value in values], label)

    @classmethod
    def spanning(cls, values: np.ndarray, label: str) -> "Axis":
        """Return an axis that holds zero and all the finite values."""
        finite = np.append(values[np.isfinite(values)], 0)
        low, high = float(finite.min()), float(finite.max())
        if low == 0:
            return cls.from_zero(high or 1, label, "{:,.10g}")
        ticks = [(tick, f"{tick:.3g}") for tick in np.linspace(low, high, 5).tolist()]
        return cls(low, high, ticks, label)


def ticks_of_groups(names: list[str]) -> list[tuple[float, str]]:
    """Return a named tick in the middle of each run of rows that share a name."""
    return [(names.index(name) + names.count(name) / 2, name) for name in dict.fromkeys(names)]


class Line(NamedTuple):
    """Points that are joined by a line."""

    label: str  # for the legend; may be empty
    x: np.ndarray
    y: np.ndarray
    colour: Colour
    dashes: int = SOLID
    faint: bool = False
    width: float = 1  # times the usual


class Points(NamedTuple):
    """Points that share a symbol. `low` and `high` are the ends of their error bars."""

    label: str
    x: np.ndarray
    y: np.ndarray
    colour: Colour
    symbol: str = "●"  # one of SYMBOLS, or CROSS
    faint: bool = False
    low: np.ndarray | None = None
    high: np.ndarray | None = None


class Bars(NamedTuple):
    """Bars that share a width and a fill."""

    label: str
    x: np.ndarray
    heights: np.ndarray
    width: float
    colours: Sequence[Colour]
    fill: Fill


class Paths(NamedTuple):
    """Trajectories, all with the same number of steps."""

    points: np.ndarray  # (steps, paths, 2)
    colours: Sequence[Colour]


class Heat(NamedTuple):
    """An image that fills the axes, first row on top. NaN is blank."""

    values: np.ndarray
    low: float  # negative for a scale that diverges from zero
    high: float
    label: str


class Marker(NamedTuple):
    """A named point. Its name stands on the side away from the origin."""

    x: float
    y: float
    label: str
    colour: Colour
    radius: float  # in points
    picture: np.ndarray | None = None  # (rows, columns), in place of its name


class Band(NamedTuple):
    """A named stretch of the x axis, or with no width a named instant."""

    low: float
    high: float
    label: str
    shaded: bool = False


@dataclass(frozen=True)
class Plot:
    """All that a plot shows, with the means to list its data and to describe a point of it."""

    title: str
    x: Axis
    y: Axis
    rows: Callable[[], Iterable[DataRow]]  # the data behind it, for a CSV file
    lines: Sequence[Line] = ()
    points: Sequence[Points] = ()
    bars: Sequence[Bars] = ()
    bands: Sequence[Band] = ()
    markers: Sequence[Marker] = ()
    paths: Paths | None = None
    heat: Heat | None = None
    square: bool = False
    key: str = ""  # what the marks mean, for the foot of an exported picture
    describe: Callable[[float, float], str] = lambda x, y: ""  # what lies under the pointer
