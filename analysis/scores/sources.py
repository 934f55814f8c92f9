"""Opening whichever the user gave: a study folder, its export or a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from pydantic import ValidationError

from analysis.paper import tables as paper_tables
from analysis.scores import stored
from analysis.scores.choices import Choices
from analysis.scores.dataset import Dataset
from analysis.scores.describing import with_choices
from analysis.scores.exports import read_export
from analysis.scores.studies import read_study
from analysis.scores.tables import TWIN_COLUMNS, VARIABLE_ROLES, headings_named, read_trials
from engine.errors import InputError
from engine.files.account import Account, require_unchanged, start_account
from engine.files.options import ReadOptions, as_flags, as_list, combined
from engine.files.reader import open_sheets
from engine.files.roles import Header, Role, plain
from engine.files.sheets import Sheet
from engine.files.validation import explain
from human_exp.protocol.description import Description
from human_exp.protocol.script import PROTOCOL
from human_exp.study.codebook import DESCRIPTION, data_file
from human_exp.study.outputs import Origin

_SHEETS_SEEN = 20  # whose headings tell what kind of table it is


def open_scores(
    path: str | Path,
    include_interrupted: bool = False,
    pilots: bool = False,
    *,
    outcome: str | Sequence[str] = (),
    between: str | Sequence[str] = (),
    within: str | Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    contrasts: str | Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    missing: str | Sequence[str] = (),
    chance: float | None = None,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """Read a study's folder, an export's folder or a table, as trials with their description.

    A study and an export are described by their protocol. For a table of your own, name its outcome
    and factors. Raises `InputError` for data that cannot be read as asked, and for a table's
    options beside a study or an export.

    Parameters
    ----------
    path : str or Path
        A study's protocol file stands for its folder, and so does an export's description. Any
        other folder is read as one table.
    include_interrupted : bool
        Whether to use sessions that were interrupted after the learning phase and then finished.
    pilots : bool
        Whether to read a study's pilots in place of its sessions.
    outcome : str or list of str
        The columns to analyse. In a wide table, ``"recall=T1..T4"`` names one and its columns.
    between, within : str or list of str
        The columns of the factors between and within participants. In a wide table, the name for
        the factor whose levels are the outcome's columns.
    where : mapping
        The values of some columns that a row must have, as in ``{"phase": ["A1", "A2"]}``.
        ``"1..8"`` is a range of numbers, and ``"!3,7"`` all values but those.
    contrasts : str or list of str
        Such as ``"phase=A2,A1"`` for A2 less A1, or ``"phase=A2,A1:group=near<0"`` for that
        difference in one group, predicted to be negative.
    labels : mapping
        Words for an outcome, a factor or a level, as in ``{"Cond": "cue", "Cond:1": "repeated"}``.
    missing : str or list of str
        Values of an outcome that stand for no answer, such as ``"999"``.
    chance : float, optional
        The score that guessing gives, which the figure marks.
    **options
        How to read a table: `columns`, `sheet`, `encoding`, `units` and the other `ReadOptions`.

    Returns
    -------
    Dataset
        The trials and their description, for `analyze` or `compare`.

    Examples
    --------
    >>> _ = Path("hits.csv").write_text("id,cue,hit\\na,word,1\\na,tone,0\\nb,word,1\\nb,tone,1\\n")
    >>> dataset = open_scores("hits.csv", outcome="hit", within="cue")
    >>> dataset.participants
    ['a', 'b']
    """
    given = {"outcome": outcome, "between": between, "within": within, "where": where or {}}
    given |= {"contrasts": contrasts, "labels": labels or {}, "missing": missing}
    try:
        choices = Choices.model_validate(given | {"chance": chance})
    except ValidationError as error:
        raise explain(error) from None
    path = Path(path)
    if path.name in (PROTOCOL, DESCRIPTION):
        path = path.parent
    is_study, is_export = (path / PROTOCOL).is_file(), (path / data_file("sessions")).is_file()
    if pilots and not is_study:
        raise InputError(f"Only a study's folder has pilots, and {path} is not one.")
    if is_table(path):
        return _open_table(path, include_interrupted, choices, options)
    if options or choices.missing:
        flags = as_flags(options) or "--missing"
        raise InputError(f"{path} is a study's, and needs no {flags}. Remove that.")
    if is_export and not pilots:
        return with_choices(read_export(path, include_interrupted), choices)
    return with_choices(read_study(path, include_interrupted, pilots), choices)


def _open_table(
    path: Path, include_interrupted: bool, choices: Choices, options: ReadOptions
) -> Dataset:
    """Read a table as a dataset, and apply the user's choices and any that were stored.

    It is read as scores of the paper's kind if it looks so and no variables are chosen, and
    otherwise as trials. Refuses a file that has changed since its reading was stored, and a table
    in which most participants lack a cell.
    """
    account, sha256 = start_account(path, options)
    sheets = open_sheets(account)
    require_unchanged(account, sha256)
    headings = _headings(sheets, account, choices)
    choices = _all_choices(account, choices, headings)
    is_default = not (choices.outcome or choices.has_factors or choices.missing)
    known = stored.description_of(account.source, headings)
    dataset: Dataset
    if is_default and paper_tables.is_recall_table(headings, account.options, known):
        dataset = paper_tables.read_scores(sheets, account, choices, include_interrupted)
        to_apply = choices.model_copy(update={"where": {}})
    else:
        to_read = choices if choices.outcome else _with_usual_outcomes(choices, headings, known)
        may_be_recall = (known or is_default) and {*paper_tables.TRIAL_COLUMNS} <= {*headings}
        further = paper_tables.TRIAL_COLUMNS if may_be_recall else ()
        dataset, to_apply = read_trials(
            sheets, headings, account, to_read, known, further, include_interrupted
        )
        if may_be_recall:
            dataset = paper_tables.as_recall_if_it_is(dataset)
        if not choices.outcome:
            to_apply = to_apply.model_copy(update={"outcome": ()})
    dataset = with_choices(dataset, to_apply, account.roles.get("where", ()))
    dataset = replace(dataset, choices=choices, origin=Origin.of_file(account.source))
    if not (known and is_default):  # the levels in the product's own tables are no slips
        _refuse_rare_cells(dataset)
    return dataset


def _with_usual_outcomes(
    choices: Choices, headings: list[str], known: Description | None
) -> Choices:
    """Return the choices with the outcomes of a stored description, or else the column correct.

    If there is neither, they have no outcome.
    """
    if known:
        outcomes = [outcome.name for outcome in known.outcomes]
    else:
        outcomes = [heading for heading in headings if plain(heading) == "correct"][:1]
    return choices.model_copy(update={"outcome": tuple(outcomes)})


def is_table(path: Path) -> bool:
    """Return whether a path is neither a study nor an export, and so is read as a table.

    Those two are known by their files, whether the path is the folder or the file describing it.
    """
    folder = path.parent if path.name in (PROTOCOL, DESCRIPTION) else path
    return not ((folder / PROTOCOL).is_file() or (folder / data_file("sessions")).is_file())


def table_roles() -> list[Role]:
    """Return the roles that a table's columns can have: any table's, the paper's, and twins'."""
    roles = [*VARIABLE_ROLES, *paper_tables.SCORE_ROLES[1:]]
    names = {role.name for role in roles}
    return roles + [Role(name) for name in TWIN_COLUMNS if name not in names]


def _all_choices(account: Account, choices: Choices, headings: list[str]) -> Choices:
    """Merge three sets of choices: the account's, those of --column, and `choices`. Later ones win.

    The result is returned and also kept in the account, whose `columns` option loses the roles
    outcome, between, within and levels. Refuses invalid choices.
    """
    columns, by_role = dict(account.options.get("columns", {})), dict[str, Any]()
    for role in "outcome", "between", "within", "levels":
        texts = as_list(columns.pop(role, None))
        by_role[role] = [
            heading for text in texts for heading in headings_named(headings, text, account)
        ]
    if levels := by_role.pop("levels"):
        by_role["within"].append(f"level={','.join(levels)}")
    if "columns" in account.options:
        account.options["columns"] = columns
    try:
        choices = Choices(**account.choices).updated(Choices(**by_role)).updated(choices)
    except ValidationError as error:
        raise explain(error) from None
    account.choices = choices.model_dump(exclude_defaults=True)
    return choices


def _headings(sheets: Sequence[Sheet], account: Account, choices: Choices) -> list[str]:
    """Return the headings of a table's first 20 sheets, without reading the rows below.

    A heading that an earlier sheet has, in any spelling, is not repeated.
    """
    named = [*choices.outcome, *choices.between, *choices.within]
    named += [
        name for role in ("outcome", "between", "within") for name in account.choices.get(role, ())
    ]
    options = combined(account.options, {"columns": {"outcome": named}})
    headers = (Header(sheet, table_roles(), options) for sheet in sheets[:_SHEETS_SEEN])
    spellings: dict[str, str] = {}
    for header in headers:
        earlier = set(spellings.values())
        spellings |= {
            heading: plain(heading)
            for heading in header.headings
            if not plain(heading) or plain(heading) not in earlier
        }
    return list(spellings)


def _refuse_rare_cells(dataset: Dataset) -> None:
    """Refuse a dataset in which most participants lack a cell, as after a mistyped level."""
    for scores in dataset.scores.values():
        lacking = [tuple(cell.items()) for cell in scores.incomplete.values()]
        everyone = len(lacking) + len(scores.layout)
        if 2 * len(lacking) > everyone:
            cell = max(dict.fromkeys(lacking), key=lacking.count)
            place = " and ".join(f"{factor} {level}" for factor, level in cell)
            raise InputError(
                f"{dataset.name}: {len(lacking)} of {everyone} participants have an empty cell of "
                f"{scores.outcome.name}{f', such as {place}' if cell else ''}. Correct the levels, "
                "choose some with --where, or use fewer factors."
            )
