"""A table with a row for each recalled position, as experiment programs write it."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from analysis.scores.columns import MISSING, Column, Header
from analysis.scores.dataset import MEASURES
from engine.errors import InputError
from engine.files.tables import Row, number

_RIGHT = {"1": 1, "1.0": 1, "1,0": 1, "true": 1, "0": 0, "0.0": 0, "0,0": 0, "false": 0}

RowsByPosition = dict[int, Row]  # by position
Answers = dict[tuple[int, str], dict[int, int]]  # by a test's first line and measure, then position


def has_answer_rows(header: Header, rows: list[Row]) -> bool:
    """Whether there is a column of positions, and a test has several rows."""
    if header.position is None or Column("moment") not in header.places:
        return False
    return len({_test_of(header, row) for row in rows}) < len(rows)


def as_tests(header: Header, rows: list[Row], path: Path) -> tuple[list[Row], Answers]:
    """A row for each participant and moment, with the share of right answers as its scores."""
    kept: Answers = {}
    tests: dict[tuple[str, ...], RowsByPosition] = defaultdict(dict)
    for row in rows:
        position = number(text := row.cell(header.position or 0))
        if position is None or not position.is_integer():
            raise _error(path, row, f"the position is {text!r}, not a whole number.")
        if (earlier := tests[_test_of(header, row)].setdefault(int(position), row)) is not row:
            raise _error(path, row, f"row {earlier.line} has position {text} of this test too.")
    firsts = [next(iter(test.values())) for test in tests.values()]
    collapsed = [Row(row.line, [*map(row.cell, range(len(header.row.cells)))]) for row in firsts]
    for measure in MEASURES:
        if (at := header.places.get(Column(measure))) is not None:
            answers = [_answers(test, at, path) for test in tests.values()]
            _check_positions(header, firsts, answers, path)
            for row, own in zip(collapsed, answers, strict=True):
                row.cells[at] = repr(fmean(own.values())) if own else ""
                kept[row.line, measure] = own
    return collapsed, kept


def _test_of(header: Header, row: Row) -> tuple[str, ...]:
    places = (at for column, at in header.places.items() if column.name not in MEASURES)
    return tuple(row.cell(at).casefold() for at in places)


def _answers(test: RowsByPosition, at: int, path: Path) -> dict[int, int]:
    answers = {}
    for position, row in test.items():
        if (text := row.cell(at).casefold()) in _RIGHT:
            answers[position] = _RIGHT[text]
        elif text not in MISSING:
            raise _error(path, row, f"an answer is scored {row.cell(at)!r}. Write 1 or 0.")
    return answers


def _check_positions(
    header: Header, rows: list[Row], answers: list[dict[int, int]], path: Path
) -> None:
    """A group recalls one sequence at a moment, so its members have the same positions."""
    places = [at for column, at in header.places.items() if column.name in ("group", "moment")]
    peers = [tuple(row.cell(at).casefold() for at in places) for row in rows]
    expected: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for group, own in zip(peers, answers, strict=True):
        expected[group] |= own.keys()
    for row, group, own in zip(rows, peers, answers, strict=True):
        if own and (absent := expected[group] - own.keys()):
            raise _error(path, row, f"this test lacks position {min(absent)}. Add it.")
    at_first = Counter(own[1] for own in answers if 1 in own)
    if at_first[1] and not at_first[0]:
        raise InputError(
            f"{path}: position 1 is always right, so it may be the cue, which is not scored. "
            "Remove those rows, or number the answers from 2."
        )


def _error(path: Path, row: Row, message: str) -> InputError:
    return InputError(f"{path}, row {row.line}: {message}")
