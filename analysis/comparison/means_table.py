"""A small table of published means: a row for each, or a column for each material."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from analysis.comparison.targets import Mean, Point, Target
from engine.errors import InputError, unknown
from engine.files.input_table import Column, InputTable, map_distinct
from engine.files.options import AmbiguityError, ReadOptions
from engine.files.reader import read_table
from engine.files.roles import Role, plain
from engine.files.text import MAX_FILE_BYTES

MAX_MEANS, MAX_CURVES = 500, 12

_STATISTICS = {
    "mean": "means?|average|value|recall|correct",
    "se": "sem?|stderr|standarderror",
    "sd": "sd|standarddeviation",
}
_TIMES = ["moment", "phase"]
_EXPECTED = "It needs the columns material, moment and mean, and may have se."


def means_roles(materials: Iterable[str]) -> list[Role]:
    """Return the roles that columns of a table of means can have, with their usual headings.

    Each material also has roles of its own, such as `old_mean` and `old_se`, for a wide table.
    """
    roles = [
        Role("material", "material list measure curve"),
        Role("moment", "moments? presentations? trials?"),
        *(Role(name, name) for name in ("phase", "condition", "since", "synthetic")),
        *(Role(name, headings, numeric=True) for name, headings in _STATISTICS.items()),
        Role("n", "n", numeric=True),
        Role("factor", "factor.+", many=True),
    ]
    for material in materials:
        for name, headings in _STATISTICS.items():
            ending = f"({headings})?" if name == "mean" else f"({headings})"
            own = re.escape(plain(material)) + ending if plain(material) else ""
            roles.append(Role(f"{material}_{name}", own, numeric=True))
    return roles


def read_means(
    path: Path, materials: Iterable[str], conditions: Iterable[str], **options: Unpack[ReadOptions]
) -> Target:
    """Read a table of means, long or wide, as proportions with their standard errors.

    Its materials and conditions must be among those given, in any case and with any punctuation.
    Rows without a mean are left out. Refuses a repeated mean, a negative one that is no change,
    fewer than two means, and more than `MAX_MEANS` means or `MAX_CURVES` curves.
    """
    materials = list(materials)
    table = read_table(path, means_roles(materials), MAX_FILE_BYTES, **options)
    path = table.account.source
    if len(table) > MAX_MEANS:
        raise InputError(f"{path} has over {MAX_MEANS} means, the limit.")
    prefixes = _settle_layout(table, materials)
    columns = [table[f"{prefix}mean"] for prefix in prefixes.values()]
    is_blank = pd.concat([column.numbers() for column in columns], axis=1).isna().all(axis=1)
    table.leave_out(is_blank, "for having no mean")
    values, scale = table.proportions(columns, "mean")
    points = _points(table, materials, list(conditions))

    means: dict[tuple[Point, Point | None], Mean] = {}
    errors = {prefix: _standard_errors(table, prefix, scale) for prefix in prefixes.values()}
    for row in values.index:
        for column, (material, prefix) in zip(columns, prefixes.items(), strict=True):
            if np.isnan(value := values.at[row, column.heading]):
                continue
            point, since = points[row]
            point = point._replace(material=material or point.material)
            since = since and since._replace(material=point.material)
            if value < 0 and not since:
                raise table.error(row, f"{column.heading} is below zero.")
            if (point, since) in means:
                raise table.error(row, "this mean is given twice. Keep one, or add a condition.")
            means[point, since] = Mean(point, value, errors[prefix][row], since)
    if len(means) < 2:
        raise InputError(f"{path} needs at least two means. {_EXPECTED}")
    synthetic = "synthetic" in table and bool((table["synthetic"].truths() == 1).any())
    label = f"{'Synthetic' if synthetic else 'Published'} means"
    target = Target.of_means(path.name, label, list(means.values()))
    if len(target.curves) > MAX_CURVES:
        raise InputError(f"{path} has over {MAX_CURVES} curves, the limit.")
    return replace(
        target, synthetic=synthetic, notes=tuple(table.account.lines), account=table.account
    )


def _settle_layout(table: InputTable, materials: list[str]) -> dict[str, str]:
    """Find whether a table is long or wide, and set aside the columns that are not needed.

    For a wide table it returns each material's prefix of roles, such as `{"old": "old_"}`. For a
    long one it returns `{"": ""}`. Refuses a table that lacks a column which it needs.
    """
    has_places = any(role in table for role in ("moment", "phase", "condition", "factor"))
    if "mean" in table and ("material" in table or "condition" in table):
        prefixes = {"": ""}
    else:
        own = {table[f"{name}_mean"].heading: name for name in materials if f"{name}_mean" in table}
        prefixes = {
            own[heading]: f"{own[heading]}_" for heading in table.headings if heading in own
        }
    if not prefixes or not has_places:
        absent = next(role for role in ("moment", "material", "mean") if role not in table)
        raise InputError(
            f"{table.account.source}: there is no {absent} column. {_EXPECTED} Say which it is, "
            f"with --column {absent}=HEADING."
        )
    needed = {"moment", "phase", "condition", "since", "synthetic", "factor"}
    for material, prefix in prefixes.items():
        needed |= {f"{prefix}mean"} if material else {"mean", "material"}
        for statistic in "se", "sd":
            if found := next((r for r in (prefix + statistic, statistic) if r in table), None):
                needed |= {found, "n"} if statistic == "sd" else {found}
                break
    unused = [own[0] for role, own in table.roles.items() if role not in needed]
    table.set_aside(unused, "as others give the means and their errors")
    return prefixes


def _points(
    table: InputTable, materials: list[str], conditions: list[str]
) -> dict[int, tuple[Point, Point | None]]:
    """Return for each row its point, and the earlier point if the mean is a change, or else None.

    Refuses an unknown material or condition, a time that is no whole number, a change from a point
    to itself and, if the table has a column for either, a row with neither moment nor phase.
    """

    def whole(role: str, least: int) -> pd.Series:
        """Return a role's column of whole numbers from `least` up, and refuse other numbers.

        It is all NaN if the table has no such column.
        """
        if role not in table:
            return pd.Series(np.nan, table.cells.index)
        values = table[role].numbers()
        is_sound = values.isna() | (values.between(least, 99_999) & (values % 1 == 0))
        table[role].require(is_sound, f"which is not possible as a {role}.")
        return values

    rows = pd.DataFrame({"moment": whole("moment", 0), "phase": whole("phase", 1)})
    if "moment" in table or "phase" in table:
        table.require(rows.count(axis=1) > 0, lambda _: "give a moment, a phase or both.")
    rows["since"] = whole("since", 0)
    is_other = (rows.since != rows.moment.fillna(rows.phase)) & ~(
        rows.moment.isna() & (rows.since < 1)
    )
    table.require(is_other, lambda _: "since must be another moment or phase.")
    rows["material"] = (
        _names(table["material"], "material", materials) if "material" in table else ""
    )
    has_conditions = "condition" in table and table["condition"].labels().notna().any()
    rows["condition"] = (
        _names(table["condition"], "condition", conditions) if has_conditions else ""
    )

    factors = {column.heading: column.text() for column in table.columns("factor")}

    def point(row: int, since: float = np.nan) -> Point:
        """Return a row's point, or with `since` the earlier point that its change is from."""
        moment, phase = (None if np.isnan(at) else int(at) for at in rows.loc[row, _TIMES])
        if not np.isnan(since):
            moment, phase = (moment, int(since)) if moment is None else (int(since), phase)
        levels = tuple((heading, own[row]) for heading, own in factors.items() if own[row])
        return Point(rows.material[row], moment, rows.condition[row], phase, levels)

    return {
        row: (point(row), None if np.isnan(since) else point(row, since))
        for row, since in rows.since.items()
    }


def _names(column: Column, kind: str, names: Sequence[str]) -> pd.Series:
    """Return a column of materials or conditions, each respelled as it is in `names`.

    Case, punctuation and a final "recall" are ignored. Refuses a cell that is empty or matches no
    single name. `kind` is the noun for that message.
    """

    def named(text: str) -> str | None:
        """Return the name that the text spells, or None if it fits none or several."""
        alike = [name for name in names if plain(text) in (plain(name), plain(f"{name} recall"))]
        return text if text in names else alike[0] if len(alike) == 1 else None

    texts = column.text()
    column.table.require(texts != "", lambda _: f"the {kind} is missing. Name it in every row.")
    found = map_distinct(texts, named)
    column.table.require(found.notna(), lambda row: str(unknown(kind, texts[row], names)))
    return found


def _standard_errors(table: InputTable, prefix: str, scale: float) -> pd.Series:
    """Return each row's standard error as a proportion, from an SE or from an SD and n.

    They are NaN if the table has neither. Without a % sign they are in the units of the means, of
    which `scale` is the whole. Refuses errors outside 0 to 1, errors whose units are ambiguous, and
    an SD without a valid n.
    """
    role = next((r for r in (f"{prefix}se", "se", f"{prefix}sd", "sd") if r in table), None)
    if role is None:
        return pd.Series(np.nan, table.cells.index)
    column = table[role]
    values, is_marked = column.numbers(), column.has_percent()
    if column.is_headed_percent and "units" not in table.options:
        scale = 100
    elif np.isnan(scale):  # every mean has a % sign
        if values[~is_marked].max() < 1:
            raise AmbiguityError(
                f"{table.account.source}: the means have % signs, and {column.heading} has none.",
                {"if it is in points": {"units": "percent"}, "if not": {"units": "proportion"}},
            )
        scale = 100
    errors = (values / scale).mask(is_marked, values / 100)
    column.require(~(errors < 0), "below zero.")
    column.require(~(errors > 1), "on another scale than the means. Use the same.")
    if role.endswith("se"):
        return errors
    if "n" not in table:
        raise InputError(
            f"{table.account.source}: an sd needs the number of participants. Add a column n, or "
            f"leave the sd out with --column ignore={column.heading}."
        )
    people = table["n"].numbers()
    is_sound = errors.isna() | ((people >= 1) & (people % 1 == 0))
    table["n"].require(is_sound, "not a number of participants.")
    return errors / people**0.5
