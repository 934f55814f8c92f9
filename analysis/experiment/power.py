"""Power of a protocol's contrasts, by simulating the design: `rsrn power`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from analysis.documents import Document, Illustration, Reported, Section, Table, percent
from analysis.paper import published
from analysis.statistics.layout import Layout, NoTestError, combinations_of
from analysis.style import COLUMN_WIDTH, line_style, styled
from engine.errors import InputError, unknown
from engine.files.tables import write_csv
from engine.words import listed
from human_exp.protocol import Protocol
from human_exp.protocol.analysis_plan import describe, planned_levels
from human_exp.protocol.description import Contrast, Description

MAX_RECRUITED, MAX_SIMULATIONS = 5_000, 100_000
_TARGETS = (0.8, 0.9, 0.95)
_SIZES = 40  # at most, along the curve
_STUDIES_PER_ATTRITION = 20  # they share who was lost, and are tested in one call


class AssumedEffect(NamedTuple):
    """A contrast's true size, and the SD of one participant's change or score."""

    size: float
    sd: float


@dataclass(frozen=True)
class Plan:
    """What a power analysis assumes: a protocol, the true effects, and how many are lost.

    `sizes` and `sds` replace those of the protocol's contrasts, and `groups` its number of test
    orders.
    """

    protocol: Protocol = field(default_factory=Protocol)
    sizes: Mapping[str, float] = field(default_factory=dict)
    sds: Mapping[str, float] = field(default_factory=dict)
    attrition: float = 1 - published.KEPT / published.RECRUITED
    groups: int | None = None
    alpha: float = 0.05
    up_to: int | None = None  # recruited; None for as many as the smaller effect needs
    simulations: int = 4000
    seed: int = 1

    def __post_init__(self) -> None:
        """Refuse a protocol without contrasts, an unknown contrast, and any number out of range."""
        names = list(self.contrasts)
        if not names:
            raise InputError(
                "The protocol has no contrasts, so there is no test to plan. Add some."
            )
        for name in {**self.sizes, **self.sds}:
            if name not in names:
                raise unknown("contrast", name, names)
        most = {name: 1 if self.is_share(name) else 10**6 for name in names}
        bounds = [
            *((name, size, 0, most[name]) for name, size in self.sizes.items()),
            *((f"The SD of {name}", sd, 0.001, most[name]) for name, sd in self.sds.items()),
            ("attrition", self.attrition, 0, 0.9),
            ("alpha", self.alpha, 0.0001, 0.5),
            ("groups", self.groups, 1, 50),
            ("simulations", self.simulations, 100, MAX_SIMULATIONS),
            ("seed", self.seed, 0, 2**32),
        ]
        for name, value, low, high in bounds:
            if value is not None and not low <= value <= high:
                hint = " Write 20% as 0.2." if high <= 1 < value else ""
                raise InputError(f"{name} must be from {low:,} to {high:,}, not {value:g}.{hint}")
        fewest = 2 * len(self.one_round)
        if self.up_to is not None and not fewest <= self.up_to <= MAX_RECRUITED:
            raise InputError(
                f"up_to must be from {fewest:,} to {MAX_RECRUITED:,}, not {self.up_to}."
            )

    @cached_property
    def description(self) -> Description:
        """The analysis that the protocol plans."""
        return describe(self.protocol)

    @cached_property
    def contrasts(self) -> dict[str, Contrast]:
        """The planned contrasts, by name."""
        return {contrast.name: contrast for contrast in self.description.contrasts}

    @cached_property
    def effects(self) -> dict[str, AssumedEffect]:
        """The assumed size and SD of each contrast. Refuses a contrast that lacks either."""
        effects = {}
        for contrast in self.contrasts.values():
            size = self.sizes.get(contrast.name, contrast.size)
            sd = self.sds.get(contrast.name, contrast.sd)
            if size is None or sd is None:
                raise InputError(
                    f"The contrast {contrast.name} needs a size and an sd. Add them to it, or "
                    f"give --size {contrast.name}=0.2 --sd {contrast.name}=0.3."
                )
            effects[contrast.name] = AssumedEffect(size, sd)
        return effects

    @cached_property
    def one_round(self) -> Layout:
        """The layout of one recruit in each cell of the allocation."""
        return planned_layout(self.protocol, self.groups)

    @cached_property
    def weights(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """By each contrast's name: its weights (strata, cells), and each stratum's share in it.

        They hold for a layout in which no cell of the allocation is empty.
        """
        return {
            name: _weights(self.one_round, contrast) for name, contrast in self.contrasts.items()
        }

    def is_share(self, contrast: str) -> bool:
        """Return whether the outcome of the contrast of this name is a proportion."""
        return self.description.outcome(self.contrasts[contrast].outcome).is_share

    def amount(self, contrast: str, value: float) -> str:
        """Format a contrast's size or SD: in points for a proportion, or else in its own units."""
        return percent(value) if self.is_share(contrast) else f"{value:g}"

    @property
    def tests(self) -> list[str]:
        """The names of the contrasts and, if there are several, "both" or "all" for the set."""
        names = list(self.effects)
        if len(names) > 1:
            names.append("both" if len(names) == 2 else "all")
        return names

    def numbers(self) -> range:
        """Return the numbers of recruits to simulate: up to 40 multiples of the number of cells.

        They run to `up_to`, or else to about what the hardest contrast needs for very high power.
        """
        cells = len(self.one_round)
        needs = [16.0 * cells]
        for name, (size, sd) in self.effects.items():
            if size:
                needs.append(
                    (4.5 * sd / size) ** 2 * self._relative_cost(name) / (1 - self.attrition)
                )
        largest = self.up_to or min(ceil(max(needs)), max(MAX_RECRUITED, 2 * cells))
        step = cells * ceil(largest / cells / _SIZES)
        return range(max(step, 2 * cells), largest + 1, step)

    def layout(self, recruits: np.ndarray) -> Layout:
        """Return the layout of the recruits with these numbers, dealt to the cells in turn."""
        return self.one_round.of_participants(recruits % len(self.one_round))

    def _relative_cost(self, name: str) -> float:
        """Return roughly how many times more recruits a contrast needs than a paired test."""
        _, scale = self.weights[name]
        return float(len(scale) * scale @ scale)


def planned_layout(protocol: Protocol, groups: int | None = None) -> Layout:
    """Return the layout of one participant in each cell of a protocol.

    `groups` replaces its number of counterbalancing groups.
    """
    description, planned = describe(protocol), planned_levels(protocol)
    balancing = [factor.name for factor in description.between if factor.counterbalancing]
    if groups and balancing:
        name = balancing[0]
        firsts = [cell_levels for cell_levels in planned if cell_levels[name] == planned[0][name]]
        planned = [
            cell_levels | {name: (str(n + 1),)} for cell_levels in firsts for n in range(groups)
        ]
    between = {
        factor.name: tuple(dict.fromkeys(cell_levels[factor.name][0] for cell_levels in planned))
        for factor in description.between
    }
    within = {factor.name: factor.levels for factor in description.within if factor.levels}
    codes = [
        [levels.index(cell_levels[name][0]) for name, levels in between.items()]
        for cell_levels in planned
    ]
    cells = combinations_of(within)
    tested = [
        [
            all(level in cell_levels.get(name, (level,)) for name, level in cell.items())
            for cell in cells
        ]
        for cell_levels in planned
    ]
    return Layout(between, within, np.array(codes, int), np.array(tested), frozenset(balancing))


def _weights(layout: Layout, contrast: Contrast) -> tuple[np.ndarray, np.ndarray]:
    """Return a contrast's weights (strata, cells), and each stratum's share of a mean in it.

    Raises `NoTestError` if nobody has a cell that the contrast needs.
    """
    shares = np.array([layout.shares(at) for _, at in contrast.terms])
    signs = [sign for sign, _ in contrast.terms]
    return np.tensordot(signs, shares, 1), shares.sum(axis=2).max(axis=0)


@dataclass(frozen=True)
class Power(Reported):
    """The simulated power of each test at each number of recruits."""

    plan: Plan
    recruited: np.ndarray
    rejected: np.ndarray  # (numbers, tests): the share of studies that are significant, two-sided

    def needed(self, test: str, power: float) -> int | None:
        """Return the fewest recruits from which on a test has this power, or None if none do.

        Only the numbers that were simulated count.
        """
        powers = self.rejected[:, self.plan.tests.index(test)]
        worst_from_here = np.minimum.accumulate(powers[::-1])[::-1]
        enough = self.recruited[worst_from_here >= power]
        return int(enough[0]) if len(enough) else None

    def with_analysed(self, count: int) -> dict[str, float]:
        """Simulate studies of exactly `count` participants with none lost, and return their power.

        The keys are the names of the plan's tests. A count over `MAX_RECRUITED` is taken as that.
        """
        plan = replace(self.plan, attrition=0)
        shares = _power_at(plan, min(count, MAX_RECRUITED), np.random.default_rng(plan.seed))
        return dict(zip(plan.tests, shares, strict=True))

    @cached_property
    def document(self) -> Document:
        """The report: the assumptions, the recruits that each test needs, and the plot."""
        plan = self.plan
        phrases = []
        for name, (size, sd) in plan.effects.items():
            article = "an" if name[0] in "aeiou" else "a"
            unit = " points" if plan.is_share(name) else ""
            phrases.append(
                f"{article} {name} of {plan.amount(name, size)}{unit} (SD {plan.amount(name, sd)})"
            )
        effects = listed(phrases)
        assumptions = (
            f"{effects[0].upper()}{effects[1:]}, normally distributed; "
            f"{percent(plan.attrition)}% of recruits lost at random; "
            f"{len(plan.one_round)} cells; two-sided tests at {plan.alpha:g}; "
            f"{plan.simulations:,} simulated studies of each size."
        )
        beyond = f"over {self.recruited[-1]}"
        needs = Table(
            ["Recruits needed for", *(f"{target:.0%} power" for target in _TARGETS)],
            [
                [test, *(self.needed(test, power) or beyond for power in _TARGETS)]
                for test in plan.tests
            ],
            "For the contrasts on the scores, if those are not near the ceiling or the floor. A "
            "published effect tends to overstate the true one, so try smaller ones too.",
        )
        plot = Illustration("power", self.figure, "Power against the number of people recruited.")
        return Document("Power", [Section("Sample size", [assumptions, needs, plot], True)])

    @styled
    def figure(self) -> Figure:
        """Draw each test's power against the number of recruits."""
        figure = Figure(figsize=(COLUMN_WIDTH, 2.6))
        axes, plan = figure.subplots(), self.plan
        for index, test in enumerate(plan.tests):
            label = test.capitalize()
            if test in plan.effects:
                label += f" of {plan.amount(test, plan.effects[test].size)}"
            style = line_style(index, markers=False)
            axes.plot(self.recruited, 100 * self.rejected[:, index], label=label, **style)
        axes.axhline(80, color="0.7", linewidth=0.6, zorder=0)
        axes.set_xlabel(f"People recruited ({plan.attrition:.0%} are lost)")
        axes.set(ylabel=f"Power at α = {plan.alpha:g} (%)", ylim=(0, 102))
        axes.legend()
        return figure

    def write_tables(self, folder: Path) -> None:
        """Write power.csv, with each test's power at each number of recruits, and the plan."""
        plan = self.plan
        assumed = {name: size for name, (size, _) in plan.effects.items()}
        assumed |= {f"{name}_sd": sd for name, (_, sd) in plan.effects.items()}
        assumed |= {"groups": len(plan.one_round) // (plan.one_round.strata.pool.max() + 1)}
        settings = "attrition", "alpha", "up_to", "simulations", "seed"
        rows = (
            {"recruited": count}
            | {f"power_{test}": share for test, share in zip(plan.tests, shares, strict=True)}
            | assumed
            | {name: getattr(plan, name) for name in settings}
            for count, shares in zip(self.recruited, self.rejected, strict=True)
        )
        write_csv(folder / "power.csv", rows)


def simulate_power(
    plan: Plan, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Power:
    """Simulate a plan's studies at each number of recruits, and return their power."""
    generator, sizes, rejected = np.random.default_rng(plan.seed), plan.numbers(), []
    for done, recruited in enumerate(sizes, 1):
        rejected.append(_power_at(plan, recruited, generator))
        on_progress(done, len(sizes))
    return Power(plan, np.array(sizes), np.array(rejected))


def _power_at(plan: Plan, recruited: int, generator: np.random.Generator) -> list[float]:
    """Simulate studies of so many recruits, and return the share in which each test is significant.

    The order is that of `plan.tests`: each contrast and then, if there are several, all together.
    """
    batches = ceil(plan.simulations / _STUDIES_PER_ATTRITION)
    studies = np.vstack([_simulate_batch(plan, recruited, generator) for _ in range(batches)])
    studies = studies[: plan.simulations]
    return [*studies.mean(axis=0), studies.all(axis=1).mean()][: len(plan.tests)]


def _simulate_batch(plan: Plan, recruited: int, generator: np.random.Generator) -> np.ndarray:
    """Simulate a batch of studies, and return which contrasts are significant in each.

    The shape is (studies, contrasts). A study too small for a test finds nothing. A person's scores
    are independent and equally variable, so two changes that share one correlate at 0.5. All the
    studies of a batch lose the same recruits.
    """
    layout = plan.layout(np.flatnonzero(generator.random(recruited) >= plan.attrition))
    noise = generator.standard_normal((_STUDIES_PER_ATTRITION, *layout.tested.shape))
    found = np.zeros((_STUDIES_PER_ATTRITION, len(plan.effects)), bool)
    for index, (name, (size, sd)) in enumerate(plan.effects.items()):
        with suppress(NoTestError):
            is_whole = len(layout.strata.sizes) == len(plan.one_round)  # no cell has emptied
            weights, scale = (
                plan.weights[name] if is_whole else _weights(layout, plan.contrasts[name])
            )
            # The SD of a score that gives a participant's change, or mean score, the assumed SD.
            score_sd = sd * scale / np.linalg.norm(weights, axis=1).clip(min=1e-12)
            mean = layout.weighted_sum(noise * score_sd[layout.strata.of, None], weights).mean
            true = size if plan.contrasts[name].expect == "higher" else -size
            found[:, index] = mean._replace(value=mean.value + true).p < plan.alpha
    return found
