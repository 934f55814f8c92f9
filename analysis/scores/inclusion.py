"""What a table says of its participants: who is analysed, and whether they are people."""

import pandas as pd

from engine.errors import InputError
from engine.files.input_table import InputTable

_COMPLETE = {"complete", "completed", ""}
LEFT_OUT = {"excluded", "incomplete", "interrupted", "withdrawn"}


def drop_excluded(table: InputTable, include_interrupted: bool) -> None:
    """Remove from the table in memory those whom a study would leave out. Its account names them.

    The column `analysed`, or else `status`, decides. Pilots are removed too, unless all are pilots.
    Refuses an unknown or inconsistent status, and a table with nobody left.
    """
    _drop_by_status(table, include_interrupted)
    if "pilot" in table:
        _drop_pilots(table)


def _drop_pilots(table: InputTable) -> None:
    """Remove the rows that are marked as pilots, unless all are, and name them in the account."""
    is_pilot = table["pilot"].truths() == 1
    if is_pilot.any() and not is_pilot.all():
        names = table["participant"].labels([])[is_pilot].unique()
        table.account.leave_out("Left out, where they are marked as pilots", names)
        table.cells = table.cells[~is_pilot]


def _drop_by_status(table: InputTable, include_interrupted: bool) -> None:
    """Remove the rows of those whom the column `analysed`, or else `status`, leaves out.

    Refuses a status that is unknown or differs within a person, and a table with nobody left. The
    account names those left out.
    """
    if "analysed" in table:
        _drop_not_analysed(table, include_interrupted)
        return
    if "status" not in table:
        return
    status, person = table["status"].text().str.casefold(), table["participant"].labels([])
    table["status"].require(
        status.isin(_COMPLETE | LEFT_OUT), f"not complete, {', '.join(sorted(LEFT_OUT))}."
    )
    is_out = status.isin(LEFT_OUT - {"interrupted"} if include_interrupted else LEFT_OUT)
    reasons = dict(zip(person[is_out], status[is_out], strict=True))
    table.require(
        is_out | ~person.isin(reasons),
        lambda row: f"participant {person[row]} is {reasons[person[row]]} in another row.",
    )
    table.cells = table.cells[~is_out]
    who = [f"{name} ({reason})" for name, reason in reasons.items()]
    table.account.leave_out("Left out because of their status", who)
    if not len(table):
        raise InputError(f"{table.account.source}: everyone is left out because of their status.")


def _drop_not_analysed(table: InputTable, include_interrupted: bool) -> None:
    """Remove the rows that an export's column `analysed` marks false, naming them in the account.

    Refuses --include-interrupted if there are such rows, and a table in which nobody is analysed.
    """
    is_out = table["analysed"].truths() == 0
    if include_interrupted and is_out.any():
        raise InputError("--include-interrupted needs the export's folder, not one of its tables.")
    names = table["participant"].labels([])[is_out].unique()
    table.account.leave_out("Left out, as they are marked as not analysed", names)
    table.cells = table.cells[~is_out]
    if not len(table):
        raise InputError(f"{table.account.source}: nobody in it is analysed.")


def synthetic_and_pilot(table: InputTable) -> tuple[bool, bool]:
    """Return whether the table's rows are marked as synthetic, and whether any is a pilot's.

    Refuses a table that mixes synthetic and real rows.
    """
    synthetic, pilot = (
        table[name].truths() == 1 if name in table else pd.Series([False])
        for name in ("synthetic", "pilot")
    )
    if synthetic.nunique() > 1:
        raise InputError(
            f"{table.account.source}: row {table.row_name(synthetic.idxmax())} is synthetic and "
            f"row {table.row_name(synthetic.idxmin())} is real. Keep them in separate tables."
        )
    return bool(synthetic.any()), bool(pilot.any())
