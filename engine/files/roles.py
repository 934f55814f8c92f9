"""Finding a table's header, and giving each of its columns a role."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import median_low

from engine.errors import InputError, closest, unknown
from engine.files.account import some_of
from engine.files.options import IGNORE, AmbiguityError, ReadOptions, as_list
from engine.files.sheets import Sheet, TextSheet

_MOST_TITLE_ROWS = 10
_UNIT_WORDS = {"percent", "percentage", "pct", "proportion"}


@dataclass(frozen=True)
class Role:
    """What a caller needs a column for.

    Parameters
    ----------
    name : str
        As the user gives it in ``--column ROLE=HEADING``.
    headings : str
        The headings that have this role unasked, with spaces between them. Each is a regular
        expression for the whole of `plain(heading)`. Without any, only the user gives the role.
    required : bool
    many : bool
        Whether several columns can have it.
    numeric : bool
        Whether its cells are numbers. Large files are then read faster.
    rest : bool
        Whether it takes all the columns that have no other role, unless some have it by their
        headings or from the user.
    """

    name: str
    headings: str = ""
    required: bool = False
    many: bool = False
    numeric: bool = False
    rest: bool = False

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """One regular expression for all its headings. Without any it matches nothing."""
        return re.compile("|".join(self.headings.split()) or "(?!)")

    def matches(self, heading: str) -> bool:
        """Whether a heading is one of this role's, whatever its case and punctuation."""
        return bool(self._pattern.fullmatch(plain(heading)))


PARTICIPANT = Role("participant", "participant participantid subject subjectid subj sub id")


@lru_cache(maxsize=2**16)
def plain(heading: str) -> str:
    """Return a heading in the form in which headings are compared: "Score (%)" gives "score".

    Only its letters and digits are kept, in lower case, without a word such as "percent".
    """
    text = unicodedata.normalize("NFKC", _without_copy_number(heading[:200])).casefold()
    words = re.findall(r"[^\W\d_]+|\d+", text)
    return "".join(word for word in words if word not in _UNIT_WORDS)


class Header:
    """A sheet's header: its `row`, which is 0 if there is none, and its `headings`.

    The headings are all different. A column with none is called "column 3", and a second "age" is
    called "age (copy 2)".
    """

    def __init__(self, sheet: Sheet, roles: Sequence[Role], options: ReadOptions) -> None:
        """Find a sheet's header, or take the row that --header-row gives, and name its columns.

        A text sheet is first split again, at the separator that shows the most roles. Raises
        `InputError` if the given row is not among the top rows.
        """
        self.sheet, self.roles = sheet, roles
        self.given = {role: as_list(names) for role, names in options.get("columns", {}).items()}
        if isinstance(sheet, TextSheet):
            self._choose_separator(sheet)
        self.row = int(options["header_row"]) if "header_row" in options else self._find_row()
        if self.row > len(sheet.top):
            raise InputError(f"{sheet.place} has no header in row {self.row}.")
        cells = sheet.top[self.row - 1] if self.row else []
        width = max(map(len, sheet.top[max(self.row - 1, 0) :]), default=0)
        self.headings = _unique_headings(cells + [""] * (width - len(cells)))
        self.width, self._cells = len(cells), cells

    @property
    def written(self) -> list[str]:
        """The headings that the file has, without those that were made up."""
        return [heading for heading, cell in zip(self.headings, self._cells, strict=False) if cell]

    @property
    def first(self) -> str:
        """The heading of the first column that is not an empty margin."""
        rows = filter(None, self.sheet.top[max(self.row - 1, 0) :])
        return self.headings[min(next(at for at, cell in enumerate(row) if cell) for row in rows)]

    def positions(self, names: Sequence[str]) -> list[int]:
        """Return the indices of the columns that the user names, singly or as a range "a..b".

        Raises `InputError` for a name that no column has.
        """
        named = (
            heading for name in names for heading in _find_headings(name, self.headings, self.place)
        )
        return [self.headings.index(heading) for heading in named]

    @property
    def roles_found(self) -> int:
        """How many of the roles have a column under this header."""
        return len(self._roles_in(self.headings))

    @property
    def place(self) -> str:
        """The file, sheet and row, for the start of a message."""
        return f"{self.sheet.place}, row {self.row}" if self.row else self.sheet.place

    @property
    def fits(self) -> bool:
        """Whether it has a column for each role that is required, or that the user gave."""
        needed = {role.name for role in self.roles if role.required and not role.rest}
        found = self._roles_in([*self.headings, "file", "sheet"])
        return bool(self.headings) and found >= (needed | self.given.keys()) - {IGNORE}

    def _roles_in(self, cells: list[str]) -> set[str]:
        """Return the names of the roles that a row would supply, if it were the header."""
        distinct = set(cells)
        found = {role.name for role in self.roles if any(map(role.matches, distinct))}
        spelled = {plain(cell) or cell for cell in distinct}
        for role, names in self.given.items():
            ends = {end for name in names for end in (name, *name.split(".."))}
            if any((plain(end) or end) in spelled for end in ends):
                found.add(role)
        return found

    def _candidates(self) -> dict[int, int]:
        """Return the numbers of the rows that could be the header, each with its count of roles.

        They are the top rows that are not empty, up to ten rows past the first that names several
        roles. A bare number can be a heading, but only beside a word that names a role, since any
        row of data has numbers.
        """
        counts, last = {}, len(self.sheet.top)
        for number, row in enumerate(self.sheet.top, 1):
            if number > last:
                break
            if row:
                words = [cell for cell in row if not plain(cell).isdigit()]
                counts[number] = len(self._roles_in(row)) if self._roles_in(words) else 0
                if counts[number] > 1:  # a title can name roles too, so look a little further
                    last = min(last, number + _MOST_TITLE_ROWS)
        return counts

    def _most_roles(self) -> int:
        """Return the highest count of roles among the possible header rows of two cells or more."""
        counts = self._candidates()
        return max((counts[row] for row in counts if len(self.sheet.top[row - 1]) > 1), default=0)

    def _choose_separator(self, sheet: TextSheet) -> None:
        """Split a text at the separator that shows the most roles, or else the most regular one.

        Spaces are tried last, and only if they give a header with known headings.
        """

        def score(separator: str) -> tuple[int, tuple[int, bool]]:
            """Split the sheet at this separator, and rate it by its roles and its regularity."""
            sheet.split_at(separator)
            return self._most_roles(), sheet.regularity(separator)

        best = max(sheet.separators, key=score) if sheet.separators[1:] else sheet.separators[0]
        sheet.split_at(best)
        if all(len(row) < 2 for row in sheet.top):
            sheet.split_at(" ")
            has_header = self._most_roles() > 1 or (
                sheet.data.startswith(b'"') and self._most_roles()
            )
            if not has_header or len({len(row) for row in sheet.top if row}) > 1:
                sheet.split_at(best)

    def _find_row(self) -> int:
        """Return the number of the row that is most likely the header, or 0 if all are empty.

        That is the first that is no title, names the most roles, and is as wide as the table.
        """
        counts = self._candidates()
        if not counts:
            return 0
        usual = median_low(len(row) for row in self.sheet.top if row)

        def score(number: int) -> tuple[bool, int, bool]:
            """Rate a row as a header. A higher tuple is better."""
            row = self.sheet.top[number - 1]
            is_title = usual > 1 and sum(map(bool, row)) == 1
            return not is_title, counts[number], len(row) >= usual

        return max(counts, key=score)


def with_role_names(options: ReadOptions, roles: Sequence[Role]) -> ReadOptions:
    """Return the options with each role in `columns` under its proper name.

    The user may give a role by any of its headings, such as `cue=` for `input=`.
    """
    names = {role.name for role in roles}
    columns: dict[str, list[str]] = {}
    for name, headings in options.get("columns", {}).items():
        if name not in names:
            name = next((role.name for role in roles if role.matches(name)), name)
        columns.setdefault(name, []).extend(as_list(headings))
    return {**options, "columns": columns} if columns else options


def assign_roles(
    headings: Sequence[str],
    roles: Sequence[Role],
    options: ReadOptions,
    place: str,
    only_if_asked: Collection[str] = (),
) -> dict[str, list[str]]:
    """Return the headings of each role that has any. The user's choices come first.

    Columns in `only_if_asked` get a role from the user alone. Raises `InputError`, starting with
    `place`, if a required role has no column or the choice is in doubt.
    """
    assigned, ignored = _roles_from_user(headings, roles, options, place)
    taken = {
        *ignored,
        *only_if_asked,
        *(heading for found in assigned.values() for heading in found),
    }
    free = [heading for heading in headings if heading not in taken]
    for role in roles:
        if role.name not in assigned:
            found = [heading for heading in free if role.matches(heading)]
            assigned[role.name] = _resolve_rivals(role, found, place)
            matched = set(found)
            free = [heading for heading in free if heading not in matched]
    for role in roles:
        if not assigned[role.name] and role.name not in options.get("columns", {}):
            _refuse_near_miss(role, free, place)
    for role in roles:
        if role.rest and not assigned[role.name]:
            assigned[role.name], free = free, []
        if role.required and not assigned[role.name]:
            raise InputError(
                f"{place}: there is no {role.name} column among {some_of(headings)}. Say which it "
                f"is, with --column {role.name}=HEADING."
            )
    return {role.name: assigned[role.name] for role in roles if assigned[role.name]}


def _roles_from_user(
    headings: Sequence[str], roles: Sequence[Role], options: ReadOptions, place: str
) -> tuple[dict[str, list[str]], set[str]]:
    """Return what --column gives: the headings of each role, and the set of ignored headings.

    Refuses an unknown role or heading, several columns for a role that takes one, and a heading
    that several columns have.
    """
    declared = {role.name: role for role in roles}
    given: dict[str, list[str]] = {}
    for name, texts in options.get("columns", {}).items():
        if name not in declared and name != IGNORE:
            raise unknown("role", name, [*declared, IGNORE])
        found = [
            heading for text in as_list(texts) for heading in _find_headings(text, headings, place)
        ]
        given[name] = list(dict.fromkeys(found))
        if name != IGNORE and len(given[name]) > 1 and not declared[name].many:
            raise InputError(f"Only one column can be the {name}, not {some_of(found)}.")
    ignored = set(given.pop(IGNORE, []))

    # "age" means whichever of the columns with that heading is not ignored.
    namesakes: dict[str, list[str]] = {}
    for heading in headings:
        if heading not in ignored:
            namesakes.setdefault(_without_copy_number(heading), []).append(heading)
    assigned = {}
    for name, found in given.items():
        meant = []
        for heading in found:
            if heading in namesakes:
                meant += _refuse_repeated(namesakes[heading], place, found)
            elif heading not in ignored:
                meant.append(heading)
        assigned[name] = list(dict.fromkeys(meant))
    return assigned, ignored


def as_ranges(chosen: Sequence[str], headings: Sequence[str]) -> list[str]:
    """Shorten a list of headings: four or more neighbours become "first..last"."""
    position = {heading: index for index, heading in enumerate(headings)}
    runs: list[list[str]] = []
    for heading in chosen:
        if runs and position.get(heading) == position.get(runs[-1][-1], -2) + 1:
            runs[-1].append(heading)
        else:
            runs.append([heading])
    return [name for run in runs for name in (run if len(run) < 4 else [f"{run[0]}..{run[-1]}"])]


def _find_headings(text: str, headings: Sequence[str], place: str) -> list[str]:
    """Return the heading that the user's text names, or the headings of a range "a..b".

    Raises `InputError` with a suggestion if there is none.
    """

    def find(name: str) -> int | None:
        """Return the index of the one heading that is this name, exactly or in plain spelling."""
        if name in headings:
            return headings.index(name)
        alike = [index for index, heading in enumerate(headings) if plain(heading) == plain(name)]
        return alike[0] if plain(name) and len(alike) == 1 else None

    start, dots, end = text.partition("..")
    if dots and text not in headings:
        first, last = find(start), find(end)
        if first is not None and last is not None:
            return list(headings[min(first, last) : max(first, last) + 1])
    elif (index := find(text)) is not None:
        return [headings[index]]
    lowered = {heading.lower(): heading for heading in headings}
    close = closest(text, lowered)
    hint = f"Did you mean {lowered[close]!r}?" if close else f"There are {some_of(headings)}."
    raise InputError(f"{place}: there is no column {text!r}. {hint}")


def _refuse_repeated(namesakes: list[str], place: str, chosen: Collection[str] = ()) -> list[str]:
    """Return `namesakes`, the columns that share one heading, if it is clear which to use.

    If there are several and not all were `chosen`, an `AmbiguityError` asks which.
    """
    if len(namesakes) > 1 and not set(namesakes) <= set(chosen):
        choices: dict[str, ReadOptions] = {}
        for heading in namesakes:
            others = [other for other in namesakes if other != heading]
            choices[f"to use {heading!r}"] = {"columns": {IGNORE: others}}
        question = f"{place}: {some_of([*map(repr, namesakes)])} have the same heading."
        raise AmbiguityError(question, choices)
    return namesakes


def _resolve_rivals(role: Role, found: list[str], place: str) -> list[str]:
    """Return which of the headings that match a role get it.

    A role of many columns takes them all. Otherwise the role's own name wins over its other
    headings. Raises `AmbiguityError` if that leaves several, or if two columns have one heading.
    """
    if role.many:
        counts = Counter(plain(heading) for heading in found)
        twice = next((name for name, count in counts.items() if count > 1), None)
        _refuse_repeated([heading for heading in found if plain(heading) == twice], place)
        return found
    found = [heading for heading in found if plain(heading) == plain(role.name)] or found
    if len({_without_copy_number(heading) for heading in found}) == 1:
        _refuse_repeated(found, place)
    if len(found) > 1:
        raise AmbiguityError(
            f"{place}: {some_of([*map(repr, found)])} could each be the {role.name} column.",
            {f"to use {heading!r}": {"columns": {role.name: heading}} for heading in found},
        )
    return found


def _refuse_near_miss(role: Role, free: list[str], place: str) -> None:
    """Raise `AmbiguityError` if an unused heading looks like the role's name mistyped."""
    if not role.headings or role.rest:
        return
    spelled = {plain(heading): heading for heading in free}
    if close := closest(plain(role.name), spelled, cutoff=0.82):
        heading = spelled[close]
        raise AmbiguityError(
            f"{place}: {heading!r} is not a known column. Did you mean {role.name!r}?",
            {
                "if so": {"columns": {role.name: heading}},
                "if not": {"columns": {IGNORE: heading}},
            },
        )


def _unique_headings(cells: list[str]) -> list[str]:
    """Make distinct headings of a header's cells, such as "column 3" and "age (copy 2)"."""
    headings: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        heading = name = " ".join(cell.split()) or f"column {number}"
        copies = 1
        while heading in headings:
            copies += 1
            heading = f"{name} (copy {copies})"
        headings[heading] = None
    return list(headings)


def _without_copy_number(heading: str) -> str:
    """Return a heading without the "(copy 2)" that tells it from an earlier one."""
    return re.sub(r" \(copy \d+\)$", "", heading)
