"""Which experiment decides: how often studies of each contender lead back to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.comparison.contender import Contender
from analysis.comparison.likelihood import Likelihood
from analysis.comparison.model import Model, default_values, entries
from analysis.comparison.runner import Runner
from analysis.comparison.search import fit_all
from analysis.comparison.sitting import DesignSessions, with_random_pace
from analysis.comparison.trials import ParticipantTrials
from analysis.documents import SYNTHETIC, Document, Reported, Section, Table
from engine.errors import InputError, unknown
from engine.files.tables import write_frame
from human_exp.protocol import Cell, Protocol
from human_exp.study.allocation import derive_seed

SIZES = (20, 40, 80, 160, 320)
FEWEST_PARTICIPANTS, MAX_PARTICIPANTS, ENOUGH = 8, 5000, 0.8
POOL_PER_NETWORK, STUDIES = 8, 1000
_REFITTED = "mapping", "pace_sd", "onset", "pseudopatterns", "temperature", "dont_know", "lapses"


def decide(
    protocol: Protocol,
    participants: int,
    model: Model | None = None,
    runner: Runner | None = None,
    condition: str | None = None,
) -> "Decisions":
    """Simulate participants from each model, fit all to them, and count who predicts them best.

    Raises `InputError` for too few or too many participants, an unknown condition, or contenders
    that are all baselines.

    Parameters
    ----------
    protocol : Protocol
    participants : int
        Who are analysed in each study.
    model : Model, optional
        The contenders, and their true values. The fits do not know those that they search.
    runner : Runner, optional
    condition : str, optional
        By default the participants are dealt to all.

    Returns
    -------
    Decisions
    """
    model, runner = model or Model(), runner or Runner()
    if not FEWEST_PARTICIPANTS <= participants <= MAX_PARTICIPANTS:
        raise InputError(f"Give from {FEWEST_PARTICIPANTS} to {MAX_PARTICIPANTS:,} participants.")
    if condition and condition not in protocol.conditions:
        raise unknown("condition", condition, protocol.conditions)
    sessions = DesignSessions(protocol)
    cells = [cell for cell in protocol.cells if condition in (None, cell.condition)]
    plans = [sessions.plan(cell).trials for cell in cells]
    if not (truths := model.models()):
        raise InputError("Name at least one contender that is no baseline.")
    entries(model, None, plans)  # refuses settings that nobody uses
    refitted = {*_REFITTED, *(name for truth in truths for name in truth.free)}
    held = {name: value for name, value in model.settings.items() if name not in refitted}
    contenders = entries(replace(model, settings=held), {}, plans)

    generator, rows = np.random.default_rng(model.seed), []
    with runner.working(len(truths) * len(contenders)):
        for truth in truths:
            people, conditions = _pool(sessions, cells, truth, model, runner)
            criterion = Likelihood(people, conditions, model.networks, model.seed)
            fitted = fit_all(criterion, contenders, runner, model.seed)
            likelihoods = np.array([own.result.log_likelihoods for own in fitted])
            for size in sorted({*SIZES, participants}):
                for own, share in zip(fitted, _wins(likelihoods, size, generator), strict=True):
                    rows.append((truth.name, size, own.name, share))
    table = pd.DataFrame(rows, columns=["truth", "participants", "chosen", "share"])
    titles = {entry.contender.name: entry.contender.title for entry in contenders}
    return Decisions(table.assign(synthetic=True), titles, participants, model)


def _pool(
    sessions: DesignSessions, cells: list[Cell], truth: Contender, model: Model, runner: Runner
) -> tuple[list[ParticipantTrials], list[str]]:
    """Simulate participants who sit the design as twins of `truth`, each at a random pace.

    They are dealt to the cells in turn, `POOL_PER_NETWORK` for each of the model's networks.
    Returns the trials and the conditions of those who pass the gate (the design's criterion of
    learning). Raises `InputError` if too few pass.
    """
    values, first = default_values(truth, model), derive_seed(model.seed, truth.name, "studies")
    people, conditions = [], []
    for number in range(max(POOL_PER_NETWORK * model.networks, len(cells))):
        runner.report(0)
        cell, seed = cells[number % len(cells)], first + number
        if rows := sessions.session(truth, with_random_pace(values, seed), cell, seed):
            people.append(ParticipantTrials(rows))
            conditions.append(cell.condition)
    if len(people) < FEWEST_PARTICIPANTS:
        raise InputError(
            f"Only {len(people)} twins under {truth.name} learned in time for the gate. Raise the "
            "mapping, or use more networks."
        )
    return people, conditions


def _wins(likelihoods: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
    """Return the share of resampled studies in which each contender has the best likelihood.

    `likelihoods` has the log-likelihood of each simulated participant, shaped (contenders,
    participants). A study draws `size` of them with replacement. It first weights them at random,
    since they are themselves only a sample.
    """
    pools = generator.dirichlet(np.ones(likelihoods.shape[1]), STUDIES)
    winners = (generator.multinomial(size, pools) @ likelihoods.T).argmax(axis=1)
    return np.bincount(winners, minlength=len(likelihoods)) / STUDIES


@dataclass(frozen=True)
class Decisions(Reported):
    """How often each contender wins in studies of each truth. `table` is decisions.csv."""

    table: pd.DataFrame
    titles: dict[str, str]  # by the contenders' names
    participants: int
    model: Model

    @cached_property
    def document(self) -> Document:
        """The report: how often each true model is chosen, and what sample size is enough."""
        table = self.table
        right = table[table.truth == table.chosen].set_index(["truth", "participants"]).share
        by_size = right.unstack(sort=False)
        failing = [size for size in by_size if by_size[size].min() < ENOUGH]
        if enough := [size for size in by_size if size > max(failing, default=0)]:
            verdict = f"Of the sizes tried, {enough[0]} participants is the least that finds"
        else:
            verdict = f"No size up to {by_size.columns[-1]} finds"
        asked = table[table.participants == self.participants].set_index(["truth", "chosen"]).share
        chosen = Table(
            ["Truth", *self.titles.values()],
            self._rows(asked.unstack(sort=False)),
            f"Per cent of studies of {self.participants} in which each contender has the highest "
            "held-out likelihood.",
        )
        sizes = Table(
            ["Truth", *map(str, by_size.columns)],
            self._rows(by_size),
            "Per cent of studies of each size in which the truth has it.",
        )
        method = (
            f"For each truth, {POOL_PER_NETWORK * self.model.networks} twins sat the design at a "
            f"median of {self.model.mapping:g} epochs a presentation ({self.model.description()}), "
            f"and every contender was fitted to them once. The {STUDIES:,} studies of each size "
            "are drawn from their held-out likelihoods. A smaller real study is fitted less well, "
            "and people are less like any contender, so it needs more participants."
        )
        parts = f"{verdict} every true model four times in five.", chosen, sizes, method
        section = Section("Which contender is chosen", parts, headline=True)
        notice = f"{SYNTHETIC}. All studies are simulated."
        return Document("Which experiment decides?", [section], [notice])

    def write_tables(self, folder: Path) -> None:
        """Write decisions.csv in the folder."""
        write_frame(folder / "decisions.csv", self.table)

    def _rows(self, shares: pd.DataFrame) -> list[list[str]]:
        """Format a table of shares as rows of percentages, each headed by its truth's title."""
        return [
            [self.titles[str(truth)], *(f"{100 * share:.0f}" for share in row)]
            for truth, row in shares.iterrows()
        ]
