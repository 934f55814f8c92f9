"""The first rows of a user's table, for showing it even when it cannot be read yet."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError
from engine.files.account import start_account
from engine.files.options import ReadOptions
from engine.files.reader import open_sheets
from engine.files.roles import Header, Role, with_role_names

_ROWS = 30


class FirstRows(NamedTuple):
    """The top of the sheet that is most likely the table."""

    sheets: list[str]  # all that a workbook has, or none for text
    header_row: int
    headings: list[str]
    rows: dict[int, list[str]]  # by their numbers, with the header and what is above it
    roles: dict[str, list[str]]  # as far as the headings and the user give them


def preview(path: Path, roles: list[Role], options: ReadOptions) -> FirstRows:
    """Return the first rows of a table, with a guess at its header and roles.

    Of a folder, the first few files are tried. Nothing is asked where the table is ambiguous.
    """
    account, _ = start_account(path, options)
    options = with_role_names(account.options, roles)
    headers = [Header(sheet, roles, options) for sheet in open_sheets(account, most_files=3)]
    header = max(headers, key=lambda header: (header.fits, header.roles_found))
    found: dict[str, list[str]] = {}
    for name, given in header.given.items():
        with suppress(InputError):
            found[name] = [header.headings[at] for at in header.positions(given)]
    free = set(header.headings).difference(*found.values())
    for role in roles:
        if role.name not in found:
            found[role.name] = [
                heading for heading in header.headings if heading in free and role.matches(heading)
            ]
            free.difference_update(found[role.name])
    rows = [(number, row) for number, row in enumerate(header.sheet.top, 1) if row]
    return FirstRows(
        account.sheets, header.row, header.headings, dict(rows[: header.row + _ROWS]), found
    )
