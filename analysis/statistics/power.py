"""Power of the drop and rise contrasts, by simulating the design: `rsrn power`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from analysis.documents import Document, Plot, Section, Table, percent
from analysis.statistics import paper
from analysis.statistics.means import means
from analysis.style import COLUMN_WIDTH, line_style, styled
from engine.errors import InputError
from engine.files.tables import write_csv

MAX_RECRUITED, MAX_SIMULATIONS = 5_000, 100_000
TESTS = ("drop", "rise", "both")
_TARGETS = (0.8, 0.9, 0.95)
_SIZES = 40  # at most, along the curve
_STUDIES_PER_ATTRITION = 20  # they share who was lost, and are tested in one call
_CORRELATION = 0.5  # of the two changes: they share one of three equally variable scores


@dataclass(frozen=True)
class Plan:
    """The changes and their SDs are proportions of the characters."""

    drop: float = paper.DROP.size
    rise: float = paper.RISE.size
    attrition: float = 1 - paper.KEPT / paper.RECRUITED
    drop_sd: float = paper.DROP.sd
    rise_sd: float = paper.RISE.sd
    groups: int = paper.GROUPS
    alpha: float = 0.05
    up_to: int | None = None  # recruited; None for as many as the smaller effect needs
    simulations: int = 4000
    seed: int = 1

    def __post_init__(self) -> None:
        bounds = {
            **dict.fromkeys(("drop", "rise"), (0, 1)),
            **dict.fromkeys(("drop_sd", "rise_sd"), (0.001, 1)),
            "attrition": (0, 0.9),
            "alpha": (0.0001, 0.5),
            "groups": (1, 50),
            "up_to": (2 * self.groups, MAX_RECRUITED),
            "simulations": (100, MAX_SIMULATIONS),
            "seed": (0, 2**32),
        }
        for name, (low, high) in bounds.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                hint = " Write 20% as 0.2." if high <= 1 < value else ""
                raise InputError(f"{name} must be from {low:,} to {high:,}, not {value:g}.{hint}")

    def sizes(self) -> range:
        """Numbers recruited, in whole rounds of the groups."""
        effects = [dz for dz in (self.drop / self.drop_sd, self.rise / self.rise_sd) if dz]
        ample = (4.5 / max(min(effects, default=1), 0.01)) ** 2 / (1 - self.attrition)
        largest = self.up_to or min(max(ceil(ample), 16 * self.groups), MAX_RECRUITED)
        step = self.groups * ceil(largest / self.groups / _SIZES)
        return range(max(step, 2 * self.groups), largest + 1, step)


@dataclass(frozen=True)
class Power:
    plan: Plan
    recruited: np.ndarray
    rejected: np.ndarray  # (sizes, TESTS): the share of studies that are significant, two-sided

    def needed(self, test: str, power: float) -> int | None:
        """The smallest simulated number of recruits from which on the power is reached."""
        worst_from_here = np.minimum.accumulate(self.rejected[::-1, TESTS.index(test)])[::-1]
        enough = self.recruited[worst_from_here >= power]
        return int(enough[0]) if len(enough) else None

    @cached_property
    def document(self) -> Document:
        plan = self.plan
        assumptions = (
            f"A drop of {percent(plan.drop)} points (SD {percent(plan.drop_sd)}) and a rise of "
            f"{percent(plan.rise)} (SD {percent(plan.rise_sd)}), normally distributed; "
            f"{percent(plan.attrition)}% of recruits lost at random and not replaced; "
            f"{plan.groups} groups; two-sided tests at {plan.alpha:g}; "
            f"{plan.simulations:,} simulated studies of each size."
        )
        beyond = f"over {self.recruited[-1]}"
        needs = Table(
            ["Recruits needed for", *(f"{target:.0%} power" for target in _TARGETS)],
            [[test, *(self.needed(test, each) or beyond for each in _TARGETS)] for test in TESTS],
            f"The default effects are {paper.ORIGIN}. A published effect tends to overstate the "
            "true one, so try smaller ones too.",
        )
        plot = Plot("power", self.figure, "Power against the number of people recruited.")
        return Document("Power", [Section("Sample size", [assumptions, needs, plot], True)])

    @styled
    def figure(self) -> Figure:
        figure = Figure(figsize=(COLUMN_WIDTH, 2.6))
        axes, plan = figure.subplots(), self.plan
        labels = f"Drop of {percent(plan.drop)}", f"Rise of {percent(plan.rise)}", "Both"
        for index, label in enumerate(labels):
            style = line_style(index, markers=False)
            axes.plot(self.recruited, 100 * self.rejected[:, index], label=label, **style)
        axes.axhline(80, color="0.7", linewidth=0.6, zorder=0)
        axes.set_xlabel(f"People recruited ({plan.attrition:.0%} are lost)")
        axes.set(ylabel=f"Power at α = {plan.alpha:g} (%)", ylim=(0, 102))
        axes.legend()
        return figure

    def write(self, folder: Path) -> None:
        rows = (
            {"recruited": count}
            | {f"power_{test}": share for test, share in zip(TESTS, shares, strict=True)}
            | asdict(self.plan)
            for count, shares in zip(self.recruited, self.rejected, strict=True)
        )
        write_csv(folder / "power.csv", rows)
        self.document.write(folder)


def simulate_power(
    plan: Plan, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Power:
    generator, sizes, rejected = np.random.default_rng(plan.seed), plan.sizes(), []
    for done, recruited in enumerate(sizes, 1):
        batches = ceil(plan.simulations / _STUDIES_PER_ATTRITION)
        studies = np.vstack([_significant(plan, recruited, generator) for _ in range(batches)])
        studies = studies[: plan.simulations]
        rejected.append([*studies.mean(axis=0), studies.all(axis=1).mean()])
        on_progress(done, len(sizes))
    return Power(plan, np.array(sizes), np.array(rejected))


def _significant(plan: Plan, recruited: int, generator: np.random.Generator) -> np.ndarray:
    """(studies, drop and rise). A study too small for a test finds nothing."""
    groups = (np.arange(recruited) % plan.groups)[generator.random(recruited) >= plan.attrition]
    if len(groups) == len(np.unique(groups)):
        return np.zeros((_STUDIES_PER_ATTRITION, 2), bool)
    mixing = np.linalg.cholesky([[1, _CORRELATION], [_CORRELATION, 1]]).T
    noise = generator.standard_normal((len(groups), _STUDIES_PER_ATTRITION, 2)) @ mixing
    changes = [plan.drop, plan.rise] + noise * [plan.drop_sd, plan.rise_sd]
    return means(changes, groups).p < plan.alpha
