"""What the Analysis view shows and does, without Qt. Each method is work for another thread."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from matplotlib.figure import Figure

from analysis.comparison.comparing import compare, design_or_simulation, fit, open_data, open_means
from analysis.comparison.comparison import Comparison
from analysis.comparison.decisions import Decisions, decide
from analysis.comparison.model import Model
from analysis.comparison.runner import Runner
from analysis.comparison.targets import Target
from analysis.comparison.trial_data import TrialData
from analysis.comparison.trial_files import read_trial_table
from analysis.documents import Illustration, Section
from analysis.experiment.figures import FigureOptions
from analysis.experiment.report import Analysis, analyze
from analysis.scores.dataset import Dataset
from analysis.scores.sources import open_scores, table_roles
from analysis.scores.tables import NoOutcomeError
from engine import Workers
from engine.errors import InputError
from engine.files.account import Account
from engine.files.folders import new_folder, unused
from engine.files.options import ReadOptions
from human_exp.protocol import Protocol

if TYPE_CHECKING:
    from simulator.tasks import Job

Result = Analysis | Comparison | Decisions
Work = Callable[[Runner], Result]


class ReportPage(NamedTuple):
    """One section of a report, ready for the screen."""

    title: str
    html: str
    figure: Figure | None


@dataclass(frozen=True)
class Shown:
    """A result, and its report as pages for the screen."""

    result: Result
    pages: list[ReportPage]

    @classmethod
    def of(cls, result: Result) -> "Shown":
        """Lay out a result's report, and draw its figures."""
        return cls(result, [_page(section) for section in result.document.sections])

    @property
    def first_with_figure(self) -> str | None:
        """The title of the first page that has a figure, or None if none has."""
        return next((page.title for page in self.pages if page.figure), None)


class Workspace:
    """Keeps the workers and the fitted baselines from one comparison to the next."""

    def __init__(self, workers: int | None = None) -> None:
        self._workers = Workers(workers)
        self._runner = Runner(self._workers)

    def run(self, work: Work, job: "Job") -> Shown | None:
        """Call `work` with the runner, and return what to show of it, or None if it was stopped.

        The runner reports its progress to `job`, and stops when `job` is asked to.
        """
        runner = self._runner
        runner.on_progress, runner.stop = job.progress, job.stop
        try:
            return Shown.of(work(runner))
        except CancelledError:
            return None

    def close(self) -> None:
        """Shut down the worker processes."""
        self._workers.close()


def analysed(dataset: Dataset, figure: FigureOptions) -> Shown:
    """Analyse a dataset, and return the analysis with its report's pages.

    A factor that `figure` names for its x axis or its lines is ignored if the data lacks it.
    """
    known = {factor.name for scores in dataset.scores.values() for factor in scores.compared}
    x, lines = (name if name in known else "" for name in (figure.x, figure.lines))
    return Shown.of(analyze(dataset, replace(figure, x=x, lines=lines)))


def read(path: Path, choices: dict[str, Any], options: ReadOptions) -> Dataset | TrialData:
    """Read a study or a table. A table of answers with no score is read for twins alone.

    `choices` are keywords for `open_scores`. Once the user has named the column of cues or of
    expected items, the table must also suit twins, so that its questions are asked now.
    """
    is_for_twins = bool({"cue", "expected"} & options.get("columns", {}).keys())
    try:
        dataset = open_scores(path, **choices, **options)
    except NoOutcomeError:
        if is_for_twins:
            return read_trial_table(path, (), False, **options)
        with suppress(InputError):
            return read_trial_table(path, (), False, **options)
        raise InputError(
            "To analyse a column, give it the role outcome. To set models against the answers, "
            "give columns the roles cue, expected and answer."
        ) from None
    if is_for_twins:
        open_data(dataset)
    return dataset


def read_for_dialog(
    path: Path, choices: dict[str, Any], options: ReadOptions
) -> tuple[Dataset | TrialData, Account]:
    """Return what `read` makes of a table, and the account of how it was read.

    The account lists only the roles that the import dialog offers.
    """
    data = read(path, choices, options)
    assert data.account
    offered = {role.name for role in table_roles()}
    roles = {role: own for role, own in data.account.roles.items() if role in offered}
    return data, replace(data.account, roles=roles)


def comparing(
    data: Dataset | TrialData | None,
    condition: str | None,
    design: str | None,
    model: Model,
    fits: bool,
) -> Work:
    """Return a function that takes a runner, and compares the models with some data.

    With no data, they are compared with the published results. With `fits`, their free values
    are fitted. For a table of trials, the figure's panels are the levels of its analysis's between
    factors, or else of its first within factor.
    """
    sweep: dict[str, list[float]] | None = {} if fits else None
    between: tuple[str, ...] = ()
    if isinstance(data, Dataset) and data.account and not design:
        between = data.choices.between or data.choices.within[:1]
    return lambda runner: compare(
        data, model, runner, condition, sweep, between=between, design=design
    )


def reading_means(name: str, means: Path, options: ReadOptions) -> tuple[Target, Account]:
    """Read a table of means for the named design or simulation.

    Returns the target of the fit, and the account of how the table was read.
    """
    target = open_means(design_or_simulation(name), means, **options)
    assert target.account
    return target, target.account


def fitting_means(name: str, means: Path | Target, model: Model) -> Work:
    """Return a function that takes a runner, and fits the named design or simulation to means.

    A simulation's conditions are the models that are fitted, so the model's contenders are ignored.
    """

    def work(runner: Runner) -> Comparison:
        """Load the design or simulation, and return its fit to the means."""
        what = design_or_simulation(name)
        own = model if isinstance(what, Protocol) else replace(model, contenders=())
        return fit(what, means, own, runner)

    return work


def deciding(protocol: Protocol, participants: int, model: Model) -> Work:
    """Return a function that takes a runner, and returns the `Decisions` for a design.

    Those say how often studies with so many participants would tell the model's contenders apart.
    """
    return lambda runner: decide(protocol, participants, model, runner)


def export(results: dict[str, Result], parent: Path) -> list[Path]:
    """Write each result into a new folder within `parent`, and return the folders.

    A folder is named by the result's key, with a number added if that name is taken.
    """
    folders = []
    for name, result in results.items():
        folders.append(unused(parent / name))
        with new_folder(folders[-1]) as draft:
            result.write(draft)
    return folders


def _page(section: Section) -> ReportPage:
    """Return a section of a report as a page: its title, its HTML, and its first figure if any."""
    plots = [part for part in section.parts if isinstance(part, Illustration)]
    return ReportPage(section.title, section.html(), plots[0].draw() if plots else None)
