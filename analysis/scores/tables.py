"""A table of scores, long or wide. Nothing doubtful is averaged, dropped or guessed."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import engine
from analysis.scores.answer_rows import Answers, as_tests, has_answer_rows
from analysis.scores.columns import MISSING, Column, Header, descriptions, find_header
from analysis.scores.dataset import MEASURES, Dataset, Design
from analysis.scores.missing_codes import impossible_score, is_group_code
from analysis.scores.trials import as_trials
from engine.errors import InputError
from engine.files.tables import Row, number, read_rows
from engine.words import listed

MAX_MOMENTS, MAX_GROUPS, MAX_CONDITIONS = 50, 50, 10
_COMPLETE = {"complete", "completed", ""}
_LEFT_OUT = {"excluded", "incomplete", "interrupted", "withdrawn"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_TESTED_ONCE = "Each participant has one test, so moment is a factor between participants."
_LARGEST_COUNT = 12  # a column of percentages goes higher, unless nobody recalled one item in eight


class _Score(NamedTuple):
    line: int
    text: str


@dataclass
class _Participant:
    name: str
    line: int
    labels: dict[str, str]  # group and condition
    scores: dict[tuple[str, int], _Score] = field(default_factory=dict)  # by measure and moment


def read_table(path: Path, include_interrupted: bool = False) -> Dataset:
    """A study's export has a status column, and the study's rule then decides who counts."""
    rows = read_rows(path)
    header = find_header(rows, path)
    rows = [row for row in rows if row.line > header.row.line and row.cells != header.row.cells]
    notes = []
    if described := descriptions(header, rows):
        rows = rows[len(described) :]
        lines = listed(row.line for row in described)
        notes.append(f"Rows taken to describe the columns, and not used: {lines}.")
    reader = _Reader(
        path, header, _LEFT_OUT - {"interrupted"} if include_interrupted else _LEFT_OUT
    )
    rows = [row for row in rows if reader.counts(row)]
    ignored = header.ignored
    if has_answer_rows(header, rows):
        rows, reader.answers = as_tests(header, rows, path)
        ignored = [name for name in ignored if name != header.row.cell(header.position or 0)]
        notes.append("Each row was read as the answer at one position.")
    reader.notes += notes + ([f"Columns not used: {listed(ignored)}."] if ignored else [])
    for row in rows:
        reader.add(row)
    return reader.dataset()


def paper_design(moments: tuple[int, ...]) -> Design:
    """A table names no sequences, so it gets the paper's, each tested equally at every moment."""
    materials = engine.load("human-task").materials
    old, (new,) = (tuple(map("".join, materials[name])) for name in ("old", "new"))
    steps = np.resize([0, 1, 3, 2], len(moments))  # the first row of Williams's square
    orders = tuple(tuple(((steps + first) % len(old)).tolist()) for first in range(len(old)))
    return Design(old, new, moments, orders)


class _Reader:
    def __init__(self, path: Path, header: Header, unused_statuses: set[str]) -> None:
        self.path, self.header, self.unused_statuses = path, header, unused_statuses
        self.left_out: dict[str, str] = {}  # each participant's status
        self.people: dict[str, _Participant] = {}
        self.spellings: dict[tuple[str, str | float], str] = {}
        self.first_lines: dict[bool, int] = {}  # of synthetic and of real data
        self.notes: list[str] = []
        self.answers: Answers = {}
        self.pilots: set[bool] = set()  # what the rows say of being one

    def counts(self, row: Row) -> bool:
        if len(row.cells) > len(self.header.row.cells):
            raise self._error(
                row.line,
                f"there are {len(row.cells)} cells under {len(self.header.row.cells)} headings. "
                "Name every column, and use semicolons between cells if numbers have commas.",
            )
        at = self.header.places.get(Column("status"))
        status = "" if at is None else row.cell(at).casefold()
        if status not in _COMPLETE | _LEFT_OUT:
            raise self._error(
                row.line,
                f"the status is {status!r}. Write complete, {', '.join(sorted(_LEFT_OUT))}.",
            )
        if status in self.unused_statuses:
            self.left_out[row.cell(self.header.places[Column("participant")])] = status
        return status not in self.unused_statuses

    def add(self, row: Row) -> None:
        cells = {column: row.cell(at) for column, at in self.header.places.items()}
        person = self._participant(cells, row.line)
        self._note_origin(cells.get(Column("synthetic"), ""), row.line)
        self.pilots.add(_TRUTHS.get(cells.get(Column("pilot"), "").casefold(), False))
        for (name, moment), text in cells.items():
            if name not in MEASURES:
                continue
            key = name, self._moment(cells, row.line) if moment is None else moment
            if earlier := person.scores.get(key):
                raise self._error(
                    row.line,
                    f"participant {person.name} already has moment {key[1]} in row {earlier.line}. "
                    "Keep one of the two.",
                )
            person.scores[key] = _Score(row.line, text)

    def dataset(self) -> Dataset:
        if not self.people:
            raise InputError(f"{self.path} has a header and no scores to analyse.")
        for name, status in self.left_out.items():
            if person := self.people.get(name.casefold()):
                raise self._error(person.line, f"participant {name} is {status} in another row.")
        if self.left_out:
            who = listed(f"{name} ({status})" for name, status in self.left_out.items())
            self.notes.append(f"Left out because of their status: {who}.")
        conditions: dict[str, list[_Participant]] = {}
        for person in self.people.values():
            conditions.setdefault(person.labels.get("condition", ""), []).append(person)
        schedules = {name: self._schedules(people) for name, people in conditions.items()}
        moments = tuple(sorted({at for each in schedules.values() for own in each for at in own}))
        self._check_count("moments", len(moments), MAX_MOMENTS)
        for label, limit in ("group", MAX_GROUPS), ("condition", MAX_CONDITIONS):
            self._check_count(f"{label}s", sum(key[0] == label for key in self.spellings), limit)
        self._check_groups()
        readers = {measure: self._proportion_reader(measure) for measure in MEASURES}
        if len(self.pilots) > 1:
            self.notes.append("Some rows are marked as pilots, and were analysed with the others.")

        def rank(name: str) -> tuple[bool, bool]:
            has_new = any(_given(person, "new_recall") for person in conditions[name])
            return not has_new, "control" in name.casefold()

        trials = as_trials(
            row
            for name in sorted(conditions, key=rank)
            for row in self._trials(conditions[name], schedules[name], readers)
        )
        design, synthetic = paper_design(moments), True in self.first_lines
        return Dataset(
            self.path.name, design, trials, synthetic, tuple(self.notes), pilot=True in self.pilots
        )

    def _trials(
        self,
        people: list[_Participant],
        schedules: list[tuple[int, ...]],
        readers: dict[str, Callable[[_Score], float]],
    ) -> Iterator[dict[str, Any]]:
        """New recall may be absent from a whole condition, or from its moment 0."""
        for measure, read in readers.items():
            given = {moment for person in people for moment in _moments_given(person, measure)}
            for person, own in zip(people, schedules, strict=True):
                who = {"participant": person.name, "condition": "", **person.labels}
                for moment in own:
                    if measure != "old_recall" and not (given if moment else 0 in given):
                        continue
                    score = self._score(person, measure, moment)
                    test = who | {"moment": moment, "material": measure.removesuffix("_recall")}
                    answers = self.answers.get((score.line, measure), {})
                    for position, correct in sorted(answers.items()):
                        yield test | {"task": "recall", "position": position, "correct": correct}
                    if not answers:
                        yield test | {"task": "score", "correct": read(score)}

    def _participant(self, cells: dict[Column, str], line: int) -> _Participant:
        named = [name for name in ("participant", "group", "condition") if Column(name) in cells]
        for name in named:
            text = cells[Column(name)].casefold()
            # NA may be someone's initials, and "none" a condition.
            if not text or (text in MISSING - {"none"} and name != "participant"):
                raise self._error(line, f"the {name} is missing. Fill it in, or remove the row.")
        name = cells[Column("participant")]
        labels = {label: self._spelling(label, cells[Column(label)]) for label in named[1:]}
        labels.setdefault("group", "1")
        person = self.people.setdefault(name.casefold(), _Participant(name, line, labels))
        for label, value in labels.items():
            if value != person.labels[label]:
                raise self._error(
                    line,
                    f"participant {name} is in {label} {value} here and in {label} "
                    f"{person.labels[label]} in row {person.line}. Give each person one {label} "
                    "and an ID of their own.",
                )
        return person

    def _spelling(self, label: str, text: str) -> str:
        """The first of those that mean the same, such as A and a, or 1 and 1.0."""
        value = number(text)
        return self.spellings.setdefault((label, text.casefold() if value is None else value), text)

    def _moment(self, cells: dict[Column, str], line: int) -> int:
        value = number(text := cells[Column("moment")])
        if value is None or not value.is_integer() or not 0 <= value < 100_000:
            raise self._error(line, f"the moment is {text!r}, not a number of presentations.")
        return int(value)

    def _note_origin(self, text: str, line: int) -> None:
        if text.casefold() not in _TRUTHS:
            raise self._error(line, f"synthetic is {text!r}. Write true or false.")
        self.first_lines.setdefault(_TRUTHS[text.casefold()], line)
        if len(self.first_lines) > 1:
            raise InputError(
                f"{self.path}: row {self.first_lines[True]} is synthetic and row "
                f"{self.first_lines[False]} is real. Keep them in separate tables."
            )

    def _schedules(self, people: list[_Participant]) -> list[tuple[int, ...]]:
        """The moments of each person in a condition: one each, or the same for all.

        A moment that few participants have is more likely a slip than everyone else's gap.
        """
        listed_at = [{moment for _, moment in person.scores} for person in people]
        # A wide table lists every moment, and leaves the untested ones empty.
        given = [
            {at for measure in MEASURES for at in _moments_given(person, measure)} or own
            for person, own in zip(people, listed_at, strict=True)
        ]
        if all(len(own) == 1 for own in given) and len(set().union(*given)) > 1:
            self.notes += [_TESTED_ONCE] * (_TESTED_ONCE not in self.notes)
            return [tuple(own) for own in given]
        counts = Counter(moment for own in listed_at for moment in own)
        for person in people:
            for (_, moment), score in person.scores.items():
                if 2 * counts[moment] < len(people):
                    raise self._error(
                        score.line,
                        f"only {counts[moment]} of {len(people)} participants "
                        f"{'has' if counts[moment] == 1 else 'have'} moment {moment}. "
                        "Correct it, or remove it for all.",
                    )
        return [tuple(sorted(counts))] * len(people)

    def _score(self, person: _Participant, measure: str, moment: int) -> _Score:
        score = person.scores.get((measure, moment), _Score(person.line, ""))
        if score.text.casefold() in MISSING:
            raise self._error(
                score.line,
                f"participant {person.name} has no {measure} at moment {moment}. "
                "Add it, or remove the participant.",
            )
        return score

    def _proportion_reader(self, measure: str) -> Callable[[_Score], float]:
        """The scale is that of most of a measure's scores, so that one slip cannot change it."""
        given = [score for person in self.people.values() for score in _given(person, measure)]
        values = [value for score in given if (value := number(score.text))]
        above_one = [value for value in values if value > 1]
        are_percentages = 2 * len(above_one) > len(values)
        if are_percentages:
            if max(above_one) <= _LARGEST_COUNT and not self.header.says_percent(measure):
                first = next(score for score in given if (number(score.text) or 0) > 1)
                raise self._error(
                    first.line,
                    f"{measure} is {first.text}, and the column looks like counts of characters. "
                    "Divide it by the number of positions scored.",
                )
            self.notes.append(f"{measure} was read as percentages.")

        def read(score: _Score) -> float:
            marked, value = score.text.endswith("%"), number(score.text.removesuffix("%").strip())
            if value is None:
                raise self._error(score.line, f"{measure} is {score.text!r}, not a number.")
            scale = 100 if marked or are_percentages else 1
            if not 0 <= value <= scale or (are_percentages and not marked and 0 < value <= 1):
                kind = "percentages, from 0 to 100" if scale == 100 else "proportions, from 0 to 1"
                raise self._error(
                    score.line, f"{measure} is {score.text} in a column of {kind}. Correct it."
                )
            return value / scale

        if odd := impossible_score([*map(read, given)]):
            score = next(score for score in given if read(score) == odd[0])
            raise self._error(
                score.line,
                f"{measure} is {score.text}, but the other scores are out of {odd[1]} positions, "
                "where that is not possible. If it stands for a missing score, remove the "
                "participant.",
            )
        return read

    def _check_groups(self) -> None:
        is_repeated = any(len({at for _, at in each.scores}) > 1 for each in self.people.values())
        if is_repeated and Column("group") not in self.header.places:
            raise InputError(
                f"{self.path}: there is no group column, for the order of the tests. If all had "
                "the same order, add one of 1s."
            )
        groups = {person.labels["group"]: person for person in reversed(self.people.values())}
        for group, person in groups.items():
            if is_group_code(group, groups):
                raise self._error(
                    person.line,
                    f"group {group} looks like a code for a missing group. Fill it in, or remove "
                    "the participant.",
                )

    def _check_count(self, what: str, count: int, limit: int) -> None:
        if count > limit:
            raise InputError(f"{self.path} has {count:,} {what}, and the limit is {limit}.")

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, row {line}: {message}")


def _given(person: _Participant, measure: str) -> list[_Score]:
    return [person.scores[measure, moment] for moment in _moments_given(person, measure)]


def _moments_given(person: _Participant, measure: str) -> list[int]:
    own = ((at, score) for (name, at), score in person.scores.items() if name == measure)
    return [moment for moment, score in own if score.text.casefold() not in MISSING]
