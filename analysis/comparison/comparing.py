"""`compare` and `fit`: contenders against participants' trials, or against tables of means."""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

import engine
from analysis.comparison.baselines import Chance, ConstantLevel, Counting
from analysis.comparison.comparison import Comparison
from analysis.comparison.likelihood import Likelihood
from analysis.comparison.mean_fit import DesignTask, MeanDistance
from analysis.comparison.means_report import MeansFindings, MeansResult
from analysis.comparison.means_table import read_means
from analysis.comparison.model import Entry, Model, Sweep, entries
from analysis.comparison.published import published_results
from analysis.comparison.runner import Runner
from analysis.comparison.search import fit_all
from analysis.comparison.simulation_fit import SimulationTask
from analysis.comparison.targets import Target
from analysis.comparison.trial_data import NO_PILOTS, NoTrialsError, TrialData, trials_of_study
from analysis.comparison.trial_files import read_trial_table
from analysis.comparison.trial_report import TrialFindings
from analysis.paper.dataset import as_recall
from analysis.scores.dataset import Dataset
from analysis.scores.sources import open_scores
from analysis.scores.tables import TWIN_COLUMNS
from engine import Simulation
from engine.errors import InputError
from engine.files.account import Account
from engine.files.options import ReadOptions
from engine.files.text import read_text
from engine.files.toml import parse_toml
from human_exp.protocol import Protocol
from human_exp.protocol.reading import DESIGNS, load_design
from human_exp.protocol.script import PROTOCOL
from human_exp.study import Study
from human_exp.study.codebook import DESCRIPTION, data_file

FEWEST_TO_COMPARE, FEWEST_TO_FIT = 2, 8


class DesignScores(NamedTuple):
    """Scores without trials, and the design that they come from."""

    dataset: Dataset
    design: Protocol

    @property
    def account(self) -> Account | None:
        """The account of how the table of scores was read, or None if there is none."""
        return self.dataset.account


def compare(
    data: str | Path | Dataset | TrialData | DesignScores | None = None,
    model: Model | None = None,
    runner: Runner | None = None,
    condition: str | None = None,
    fit: Sweep | None = None,
    *,
    between: str | Sequence[str] = (),
    design: str | Protocol | None = None,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Give each participant twins under every contender, and judge them on held-out people.

    For a table of scores, and for the published results, the contenders are fitted to the means
    instead. Nothing is written until the result's `write` is called. Raises `InputError` for data
    that cannot be compared, such as pilots or too few participants.

    Parameters
    ----------
    data : str, Path or Dataset, optional
        A table of trials, a study's folder or its export, or what `open_scores` made of one. By
        default the contenders are set against the published results.
    model : Model, optional
        The contenders and their settings.
    runner : Runner, optional
    condition : str, optional
        Only its participants take part.
    fit : mapping, optional
        Asks for a fit of all the free values. It gives further settings to search with their
        bounds, or is `{}`. Without it only the response rule is fitted.
    between : str or list of str
        The columns that make the figure's panels. By default `condition`.
    design : str or Protocol, optional
        For a table of scores, which has no trials: the design that twins then sit by themselves.
    **options
        How to read a table: `columns`, `sheet`, `encoding` and the other `ReadOptions`.

    Returns
    -------
    Comparison
    """
    model, runner = model or Model(), runner or Runner()
    if data is None:
        if condition or between or design or options:
            raise InputError("The published results take no condition, design or column.")
        findings = _fit_designs(list(published_results().values()), model, runner, fit)
        return Comparison("The published results against the models", findings)
    if not isinstance(data, TrialData | DesignScores):
        data = open_data(data, between, design, **options)
    if isinstance(data, DesignScores):
        return _compare_scores(data, model, runner, condition, fit)
    data = data.only(condition).checked(FEWEST_TO_COMPARE if fit is None else FEWEST_TO_FIT)
    contenders = entries(model, fit, data.people)
    with runner.working(len(contenders)):
        criterion = Likelihood(data.people, data.conditions, model.networks, model.seed)
        fitted = fit_all(criterion, contenders, runner, model.seed)
    found = TrialFindings(data, fitted, model, fit is not None)
    title = f"{data.name} against the models"
    return Comparison(title, found, data.synthetic, data.account, data.origin)


def open_data(
    data: str | Path | Dataset,
    between: str | Sequence[str] = (),
    design: str | Protocol | None = None,
    include_interrupted: bool = False,
    **options: Unpack[ReadOptions],
) -> TrialData | DesignScores:
    """Read trials or, where there are none and the design is known, scores.

    `data` is a table of trials or of scores, a study, an export, or a dataset made of one. A study
    knows its own design. Raises `NoTrialsError` for scores without a design. Refuses `design` for
    data that has trials, and `between` for data that has none.
    """
    between = [between] if isinstance(between, str) else between
    if not isinstance(data, Dataset) and _is_study_or_export(Path(data)):
        data = open_scores(data, include_interrupted, **options)
    try:
        if not isinstance(data, Dataset):
            trials = read_trial_table(Path(data), between, include_interrupted, **options)
        elif data.sessions:
            trials = trials_of_study(data, between)
        elif data.account:
            trials = read_trial_table(
                data.account.source, between, False, **_earlier_read_options(data, options)
            )
            is_analysed = trials.table.participant.isin(data.trials.participant)
            trials = replace(trials, table=trials.table[is_analysed])
        else:
            raise NoTrialsError(f"{data.name} has no trials.")
    except NoTrialsError as error:
        known = data.protocol if isinstance(data, Dataset) and data.sessions else None
        if not (design := design or known):
            raise NoTrialsError(
                f"{error} For scores, name the design that gave them, as in --design paper."
            ) from None
        if between:
            raise InputError("--between needs trials. For scores, use --condition.") from None
        if not isinstance(data, Dataset):
            data = open_scores(data, include_interrupted, **options)
        return DesignScores(data, design if isinstance(design, Protocol) else _open_design(design))
    if design:
        raise InputError(f"{trials.name} has its own trials, and so needs no design. Remove that.")
    return trials


def fit(
    what: Simulation | Protocol,
    means: str | Path | Target,
    model: Model | None = None,
    runner: Runner | None = None,
    sweep: Sweep | None = None,
    measure: str | None = None,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Find the values at which each contender comes nearest to a table of means.

    Nothing is written until the result's `write` is called. Raises `InputError` for means that the
    design or simulation does not test, and for a `measure` beside a design.

    Parameters
    ----------
    what : Simulation or Protocol
        A design is sat by the model's contenders. A simulation's conditions contend instead.
    means : str or Path
        A table with the columns `material`, `moment`, `mean` and optionally `se`.
    model : Model, optional
        Its settings are held still.
    runner : Runner, optional
    sweep : mapping, optional
        Further settings to search, each with its least and greatest value.
    measure : str, optional
        What the means are in a simulation. By default its `accuracy`.
    **options
        How to read the table: `columns`, `sheet`, `encoding`, `units` and the other `ReadOptions`.

    Returns
    -------
    Comparison
    """
    model, runner, sweep = model or Model(), runner or Runner(), sweep or {}
    target = means if isinstance(means, Target) else open_means(what, means, **options)
    if isinstance(what, Protocol):
        if measure:
            raise InputError("In a design the twins are scored as people are. Remove --measure.")
        contests = [_contest(what, target, model, sweep)]
    else:
        task = SimulationTask(what, target.points, model, sweep, measure or what.accuracy)
        criterion = MeanDistance(task, target, model.networks, candidates=max(model.networks, 4))
        contests = [(criterion, task.entries())]
    findings = MeansFindings(_fit_means(contests, model, runner), model, True, "fit")
    return Comparison(f"A fit to {target.name}", findings, target.synthetic, target.account)


def design_or_simulation(name: str, trust: bool = False) -> Simulation | Protocol:
    """Open a design or a simulation, given its name, its file or a study's folder.

    A TOML file is taken for a design if it has any setting that only designs have. `trust` allows a
    simulation to run the Python files that it names.
    """
    path = Path(name)
    if name in DESIGNS or (path / PROTOCOL).is_file():
        return _open_design(name)
    if path.suffix.lower() == ".toml" and path.is_file():
        keys: Set[str] = set()
        with suppress(InputError):  # reading it as a simulation names the mistake
            keys = parse_toml(read_text(path)).keys()
        if keys & (Protocol.model_fields.keys() - Simulation.model_fields.keys()):
            return load_design(path)
    return engine.load(name, trust)


def open_means(
    what: Simulation | Protocol, path: str | Path, **options: Unpack[ReadOptions]
) -> Target:
    """Read a table of means whose materials and conditions are those of `what`."""
    arm = what.arm if isinstance(what, Protocol) else what.schedule
    materials = {name for condition in what.conditions for name in arm(condition).materials}
    return read_means(Path(path), sorted(materials), what.conditions, **options)


def _compare_scores(
    scores: DesignScores, model: Model, runner: Runner, condition: str | None, sweep: Sweep | None
) -> Comparison:
    """Fit the contenders to the means of one condition in a table of scores, by its design.

    Refuses pilots, a condition that the design does not have, and, for a design with a single
    condition, a control condition that learned no new sequence.
    """
    dataset, design = as_recall(scores.dataset), scores.design
    if dataset.pilot:
        raise InputError(NO_PILOTS)
    sample = dataset.sample(condition)
    if len(design.conditions) == 1:
        if "new_recall" in dataset.measures and "new_recall" not in sample.recall:
            raise InputError(
                f"Condition {sample.condition} learned no new sequence, unlike those in this "
                "design. Name a design that has such a condition."
            )
    elif sample.condition not in design.conditions:
        raise InputError(
            f"The design's conditions are {', '.join(design.conditions)}, and the scores must "
            "name one of those."
        )
    named = sample.condition if len(design.conditions) > 1 else ""
    findings = _fit_designs(
        [(design, Target.of_scores(dataset, sample, named))], model, runner, sweep
    )
    title = f"{dataset.name} against the models"
    return Comparison(title, findings, dataset.synthetic, dataset.account, dataset.origin)


def _fit_designs(
    results: Sequence[tuple[Protocol, Target]], model: Model, runner: Runner, sweep: Sweep | None
) -> MeansFindings:
    """Fit the contenders to each pair of a design and its means, and return the findings.

    Without a sweep, only the models' response rule is fitted.
    """
    contests = [_contest(design, target, model, sweep) for design, target in results]
    return MeansFindings(_fit_means(contests, model, runner), model, sweep is not None)


def _contest(
    design: Protocol, target: Target, model: Model, sweep: Sweep | None
) -> tuple[MeanDistance, list[Entry]]:
    """Return the criterion of a fit to a design's means, and the contenders that take part.

    The contenders are the model's, followed by the baselines chance, constant and counting.
    """
    task = DesignTask(design, target.points)
    baselines = Chance(), ConstantLevel(), Counting()
    criterion = MeanDistance(task, target, model.networks)
    return criterion, entries(model, sweep, task.plans, baselines)


def _fit_means(
    contests: Sequence[tuple[MeanDistance, list[Entry]]], model: Model, runner: Runner
) -> list[MeansResult]:
    """Fit each list of contenders by its criterion. Returns a result for each table of means."""
    with runner.working(sum(len(contenders) for _, contenders in contests)):
        return [
            MeansResult(own.target, fit_all(own, contenders, runner, model.seed), own.task.measure)
            for own, contenders in contests
        ]


def _open_design(name: str) -> Protocol:
    """Load the design of this name, file or study folder."""
    is_study = name not in DESIGNS and (Path(name) / PROTOCOL).is_file()
    return Study(name).protocol if is_study else load_design(name)


def _is_study_or_export(path: Path) -> bool:
    """Return whether a path is a study's or an export's folder, or the file that describes one."""
    is_folder = (path / PROTOCOL).is_file() or (path / data_file("sessions")).is_file()
    return is_folder or path.name in (PROTOCOL, DESCRIPTION)


def _earlier_read_options(dataset: Dataset, options: ReadOptions) -> ReadOptions:
    """Return the options by which a dataset's table was read, overridden by `options`.

    Of the columns that were then named, only the participant's and those for twins are kept, since
    the other roles are those of an analysis.
    """
    assert dataset.account
    earlier: ReadOptions = {**dataset.account.options}
    named = earlier.pop("columns", {})
    if kept := {role: named[role] for role in ("participant", *TWIN_COLUMNS) if named.get(role)}:
        earlier["columns"] = kept
    return {**earlier, **options}
