"""Opening a user's material: telling which kind it is, and handing it to that kind's reader.

A table's kind follows from its headings, or from the roles that the user gives. A file with no such
header is text, or a row for each sequence.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files.account import Account, require_unchanged, start_account
from engine.files.numbers import is_number
from engine.files.options import IGNORE, AmbiguityError, ReadOptions, refuse_options
from engine.files.reader import open_sheets, table_from, which_sheet
from engine.files.roles import Header, Role, with_role_names
from engine.materials import example_tables, headerless, images, patterns
from engine.materials.headings import FEATURE, INPUT, ITEM, LABEL, LIST, NAME, SPLIT, TARGET, UNIT
from engine.materials.text import Material, TextUnit

MATERIAL_ROLES = [LABEL, INPUT, TARGET, FEATURE, UNIT, ITEM, LIST, NAME, SPLIT]
Fields = dict[str, Any]  # of a simulation


def read_material(
    path: Path, unit: TextUnit | None, options: ReadOptions, default_units: int
) -> tuple[Material | Fields, Account]:
    """Read a text, a table or a folder of images. Also returns the account of how it was read.

    The result is sequences to learn or, for labelled examples, the fields of their simulation.
    `default_units` is the length of a symbol's code. Refuses an option that does not apply, and a
    workbook of several sheets with none chosen. Raises `AmbiguityError` where the source can be
    read in several ways.
    """
    account, sha256 = start_account(path, options)
    unit = account.unit = unit or account.unit  # type: ignore[assignment]
    refuse_options(account.options, ["units"], "Material is scaled by its own range")
    refuse_options(account.options, ["fill"], "Material is learned as it is written")
    account.options = with_role_names(account.options, MATERIAL_ROLES)
    if account.source.is_dir() and (found := images.find_images(account)):
        _refuse_unit(unit, account)
        fields = images.from_images(found, account)
        require_unchanged(account, sha256)
        return fields, account
    sheets = open_sheets(account)
    require_unchanged(account, sha256)
    if len({sheet.path for sheet in sheets}) < len(sheets) and "sheet" not in account.options:
        raise which_sheet(sheets)  # any of them could be a text
    headers = [Header(sheet, MATERIAL_ROLES, account.options) for sheet in sheets]
    header = max(headers, key=lambda header: header.roles_found)
    kind = _kind(header)
    if kind is None or (kind == "items" and unit):
        return headerless.read_sequences(sheets, header, unit, account), account
    _refuse_unit(unit, account)
    if kind == "examples":
        table = table_from(sheets, example_tables.roles_for(header), account)
        return example_tables.from_table(table), account
    if kind == "items":
        return patterns.from_items(table_from(sheets, _item_roles(header), account)), account
    if kind == "vectors":
        return patterns.from_vectors(table_from(sheets, patterns.VECTOR_ROLES, account)), account
    table = table_from(sheets, patterns.static_roles(header), account)
    return patterns.from_static(table, default_units), account


def _refuse_unit(unit: TextUnit | None, account: Account) -> None:
    """Raise `InputError` if --as was given for material that is not a text."""
    if unit:
        raise InputError(f"{account.source} is no text, so it cannot be read as {unit}.")


def _kind(header: Header) -> str | None:
    """Tell the kind of table from its header: "examples", "static", "vectors" or "items".

    Returns None for a header of no known kind. The roles that the user gave come before the
    headings. Refuses an answer that could be a label or a target, and too few roles for any kind.
    """
    for role, kind in ("label", "examples"), ("feature", "examples"), ("item", "items"):
        if role in header.given:
            return kind
    ignored = header.positions(header.given.get(IGNORE, []))
    headings = [heading for at, heading in enumerate(header.headings) if at not in ignored]

    def columns_of(role: Role) -> list[str]:
        """Return the headings that the user gave this role, or else those that match it."""
        return header.given.get(role.name) or [*filter(role.matches, headings)]

    inputs, targets, labels = columns_of(INPUT), columns_of(TARGET), columns_of(LABEL)
    if inputs and targets:
        if labels and len(inputs) > 1 and len(targets) == 1 and "target" not in header.given:
            raise AmbiguityError(
                f"{header.place}: the answer could be in {labels[0]!r} or in {targets[0]!r}.",
                {
                    "for labelled examples": {"columns": {"label": labels[0]}},
                    "for patterns": {"columns": {"target": targets[0]}},
                },
            )
        return "static"
    if columns_of(LIST) and columns_of(UNIT) and not labels:
        return "vectors"
    if len(columns_of(ITEM)) > 1:
        return "items"
    below = header.sheet.top[header.row :]
    has_numbers = any(is_number(cell) for row in below for cell in row) or not any(below)
    if (labels or len(targets) == 1) and len(headings) > 1 and has_numbers:
        return "examples"
    if roles := [role for role in header.given if role != IGNORE]:
        raise InputError(
            f"{header.place}: the role {roles[0]} is not enough. Material needs a label, an input "
            "and a target, a list and units, or items."
        )
    return None


def _item_roles(header: Header) -> list[Role]:
    """Return the roles in a table with a sequence in each row: the row's name, and its items.

    A first column with no heading names the rows, as R and pandas save them.
    """
    sequence, item = patterns.ITEM_ROLES
    is_unnamed = header.row and header.headings[0] == "column 1"
    if is_unnamed and not any(map(sequence.matches, header.headings)):
        sequence = replace(sequence, headings="column1")
    return [sequence, item]
