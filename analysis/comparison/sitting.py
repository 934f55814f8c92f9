"""Twins that sit a design by themselves, and answer by the response rule."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from analysis.comparison.contender import Contender, Values
from analysis.comparison.participant import AnsweringTwin, TwinParticipant, own_values
from analysis.comparison.trials import ParticipantTrials, TrialEvent
from engine.errors import InputError
from human_exp.dry_run import run_all_visits
from human_exp.participants.participant import Participant
from human_exp.protocol import Cell, Part, Protocol
from human_exp.protocol.script import Script, new_script
from human_exp.session.event_log import EventLog
from human_exp.session.interface import DONT_KNOW, Question
from human_exp.study.running import opening_event
from human_exp.trials.table import trial_rows

Rows = list[dict[str, Any]]  # of a table of trials
_ORDERS = 2  # of the trials in each cell, where twins skip the screens
_KEPT_DESIGNS = 8


class Stretch:
    """Some trials of a session, and the rows of those that are questions."""

    def __init__(self, rows: Rows) -> None:
        self.trials = ParticipantTrials(rows)
        self.questions = [rows[at] for at in self.trials.asked]


class Sitting(NamedTuple):
    """What one twin made of the questions of a session, or at least of those of its tests."""

    rows: Rows
    distances: np.ndarray  # (questions, items)
    allowed: np.ndarray  # (questions, items + 1)
    expected: np.ndarray


class _AlwaysWrong(Participant):
    """A participant who never gives the right answer, and so takes every round of a criterion."""

    def recall(self, question: Question) -> str:
        """Return "don't know"."""
        return DONT_KNOW

    def choose(self, question: Question) -> str:
        """Return the first wrong option."""
        right = super().choose(question)
        return next(option for option in question.options if option != right)


class DesignSessions:
    """The sessions of one design, for twins to sit.

    The screens take far longer than the learning. So for a fit, the trials are read off a session
    of someone who is always right, and the rounds of a criterion off one of someone who never is.
    Refuses a design with items that stand alone, since a twin learns what follows what.
    """

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self._made: dict[tuple[Any, ...], Any] = {}
        for cell in protocol.cells:
            for material, stimuli in protocol.arm(cell.condition, cell.group).stimuli.items():
                if any(len(stimulus.items) < 2 for stimulus in stimuli):
                    raise InputError(
                        f"A twin learns what follows what, and the material {material} has items "
                        "that stand alone. Only robots can sit this design."
                    )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the protocol, so that a worker reuses the sessions that it already has."""
        return _in_a_worker, (self.protocol,)

    def plan(self, cell: Cell, order: int = 0) -> Stretch:
        """Return the trials and questions of a cell's session, for someone who is always right.

        `order` is the seed of the order of the trials. The result is cached. Refuses a design in
        which even that person misses the gate.
        """
        return self._once(("plan", cell, order), lambda: Stretch(self._right_rows(cell, order)))

    def participant(
        self, contender: Contender, values: Values, cell: Cell, seed: int
    ) -> TwinParticipant:
        """Return a new twin that can sit a session of a cell in front of the screen."""
        return TwinParticipant(AnsweringTwin(contender, self._plan_with_lures(cell), values, seed))

    def session(self, contender: Contender, values: Values, cell: Cell, seed: int) -> Rows:
        """Run a new twin through a cell's screens, and return its rows of the table of trials.

        The list is empty if it misses the gate, which is the design's criterion of learning.
        """
        rows, passed = self._rows(self.participant(contender, values, cell, seed), cell, seed)
        return rows if passed else []

    def answers_matter(self, contender: Contender, cell: Cell) -> bool:
        """Return whether a twin's answers in a cell change what it is later shown or asked.

        They do if it learns at all, and either it uses answers, or a part has a criterion, or a
        recall goes on from an uncorrected answer.
        """
        has_criterion = any(
            part.share_needed for part in self.protocol.arm(cell.condition, cell.group).parts
        )
        is_chained = any(map(_is_chained, self.plan(cell).questions))
        return contender.learns and (contender.uses_answers or has_criterion or is_chained)

    def sit(self, contender: Contender, values: Values, cell: Cell, seed: int) -> Sitting | None:
        """Have a new twin take a cell's session, and return its questions with its distances.

        Returns None if it misses the gate. The screens are skipped wherever the design allows, and
        questions that are no test and change nothing may be left out.
        """
        arm, order = self.protocol.arm(cell.condition, cell.group), seed % _ORDERS
        criteria, plan = [part for part in arm.parts if part.share_needed], self.plan(cell, order)
        if not self.answers_matter(contender, cell):
            distances = contender.follow(plan.trials, own_values(values), seed)
            return Sitting(plan.questions, distances, plan.trials.allowed, plan.trials.expected)

        twin = AnsweringTwin(contender, self._plan_with_lures(cell), values, seed)
        if not criteria:
            rows = _take(twin, plan)[0]
        elif criteria == [arm.learning[-1]] and criteria[0].order != "blocked":
            rounds, may_fail, rest = self._rounds(cell, order, criteria[0])
            rows = []
            for stretch in rounds:
                asked, marks = _take(twin, stretch, criteria[0].name)
                rows += asked
                if np.mean(marks) >= (criteria[0].share_needed or 0):
                    break
            else:
                if not may_fail:
                    return None
            rows += _take(twin, rest)[0]
        else:
            rows, passed = self._rows(TwinParticipant(twin), cell, seed)
            if not passed:
                return None
            rows = [row for row in rows if row["asked"]]
        return Sitting(rows, *map(np.array, zip(*twin.record, strict=True)))

    def _rounds(self, cell: Cell, order: int, part: Part) -> tuple[list[Stretch], bool, Stretch]:
        """Cut a cell's session into the rounds of a part with a criterion, and the trials after.

        Returns every round that someone could need, whether one who fails them all still goes on,
        and the rest of the session. The first round includes the parts before it. The result is
        cached.
        """

        def make() -> tuple[list[Stretch], bool, Stretch]:
            """Return the rounds, whether one who fails them all goes on, and the trials after."""
            right = self._right_rows(cell, order)
            own = [at for at, row in enumerate(right) if row["phase"] == part.name]
            per_round = sum(right[at]["asked"] for at in own)
            wrong, may_fail = self._rows(_AlwaysWrong(), cell, order)
            asked = [row for row in wrong if row["phase"] == part.name and row["asked"]]
            rounds, first = [], 0
            for last in (row["trial"] for row in asked[per_round - 1 :: per_round]):
                rounds.append(Stretch([row for row in wrong if first < row["trial"] <= last]))
                first = last
            return rounds, may_fail, Stretch(right[own[-1] + 1 :])

        return self._once(("rounds", cell, order), make)

    def _plan_with_lures(self, cell: Cell) -> ParticipantTrials:
        """Return the trials of someone who is always right, knowing every item and lure of a cell.

        Another order of the trials might show any of them. The result is cached.
        """

        def make() -> ParticipantTrials:
            """Return the cell's trials, followed by an idle row for every item and lure."""
            arm = self.protocol.arm(cell.condition, cell.group)
            unseen = dict.fromkeys(["options", "answer", "correct", "asked", "taught", "trial"])
            rows = [
                unseen | {"material": material, "position": 0, "cue": item, "expected": item}
                for material, stimuli in arm.stimuli.items()
                for stimulus in stimuli
                for item in (*stimulus.items, *stimulus.lures)
            ]
            return ParticipantTrials(self._right_rows(cell, 0) + rows)

        return self._once(("everything", cell), make)

    def _right_rows(self, cell: Cell, order: int) -> Rows:
        """Return the table of trials of someone who is always right, in one order of the trials.

        Refuses a design in which even that person misses the gate.
        """
        key = "right", cell, order
        rows, passed = self._once(key, lambda: self._rows(Participant(), cell, order))
        if not passed:
            raise InputError("Even someone who is always right misses the gate. Allow more time.")
        return rows

    def _rows(self, participant: Participant, cell: Cell, seed: int) -> tuple[Rows, bool]:
        """Run a participant through all the visits of a cell's session, in memory.

        Returns the rows of the table of trials, and whether the session was finished, as it is not
        by someone who misses the gate.
        """
        log = EventLog.in_memory()
        log.add(opening_event("", self._script, "twin", cell, participant, seed))
        session = run_all_visits(self._script, log, participant, "twin")
        passed = any(event["event"] == "finished" for event in reversed(log.events))
        return list(trial_rows(session, self.protocol)), passed

    def _once(self, key: tuple[Any, ...], make: Callable[[], Any]) -> Any:
        """Return what `make` gives, calling it only the first time for each key."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    @cached_property
    def _script(self) -> Script:
        """The protocol's script, with the English texts."""
        return new_script(self.protocol.model_copy(update={"language": "en"}))  # nobody reads it


_of_this_worker: dict[str, DesignSessions] = {}


def _in_a_worker(protocol: Protocol) -> DesignSessions:
    """Unpickle a design's sessions, reusing those that this process has already worked out."""
    if (key := protocol.model_dump_json()) not in _of_this_worker:
        if len(_of_this_worker) >= _KEPT_DESIGNS:
            _of_this_worker.clear()
        _of_this_worker[key] = DesignSessions(protocol)
    return _of_this_worker[key]


def is_test(row: dict[str, Any]) -> bool:
    """Return whether a row of a table of trials belongs to a test, and not to the learning."""
    return row["moment"] is not None or bool(row.get("test"))


def _is_chained(row: dict[str, Any]) -> bool:
    """Return whether a row is a recall without feedback at the third position or later.

    Its cue may then be the participant's own last answer.
    """
    return row["position"] > 2 and not (row["taught"] or row["options"])


def _take(twin: AnsweringTwin, stretch: Stretch, criterion: str = "") -> tuple[Rows, list[bool]]:
    """Take a twin through some trials, asking only what is a test or can change what follows.

    Returns the rows that were asked, and whether each answer was right in the part that `criterion`
    names.
    """
    questions, events, asked = iter(stretch.questions), [], []
    for event in stretch.trials.events:
        if not event.is_taught:
            row = next(questions)
            if not (is_test(row) or row["phase"] == criterion or twin.uses_answers):
                continue
            asked.append(row)
        events.append(event)
    options: list[Sequence[str]] = [r["options"].split("|") if r["options"] else () for r in asked]
    if twin.uses_answers or any(map(_is_chained, asked)):
        answers = list(_answer_in_turn(twin, events, zip(asked, options, strict=True)))
    else:
        answers = twin.answer_all(events, [row["expected"] for row in asked], options)
    pairs = zip(asked, answers, strict=True)
    return asked, [answer == row["expected"] for row, answer in pairs if row["phase"] == criterion]


def _answer_in_turn(
    twin: AnsweringTwin,
    events: list[TrialEvent],
    questions: Iterator[tuple[dict[str, Any], Sequence[str]]],
) -> Iterator[str | None]:
    """Take a twin through some events, and yield its answer to each question in turn.

    It learns what is taught. A recall that is not corrected replaces the true item as context for
    the rest of its trial. `questions` has each question's row and options.
    """
    said: dict[int, str] = {}  # by position, this trial's answers that were not corrected
    trial = None
    for material, items, is_taught, _, _ in events:
        if is_taught:
            twin.learn(material, items)
            continue
        row, options = next(questions)
        if row["trial"] != trial:
            trial, said = row["trial"], {}
        shown = tuple(said.get(at, item) for at, item in enumerate(items, 1))
        yield (answer := twin.answer(material, shown, row["expected"], options))
        if answer and not (options or row["taught"]):
            said[row["position"]] = answer


def recruiter(
    protocol: Protocol, contender: Contender, values: Values
) -> Callable[[int, Cell], TwinParticipant]:
    """Return a function from a seed and a cell to a new twin, as `dry_run` takes to fill a study.

    Each twin's pace is drawn at random.
    """
    sessions = DesignSessions(protocol)

    def recruit(seed: int, cell: Cell) -> TwinParticipant:
        """Return a twin with a random pace, as a participant in this cell."""
        return sessions.participant(contender, with_random_pace(values, seed), cell, seed)

    return recruit


def with_random_pace(values: Values, seed: int) -> dict[str, Any]:
    """Return a copy of the values in which a random `pace` replaces `mapping` and `pace_sd`.

    The pace is log-normal, with that median and log SD, and is cut at three SDs.
    """
    own = dict(values)
    median, spread = own.pop("mapping", 1), own.pop("pace_sd", 0)
    deviation = np.clip(np.random.default_rng([seed, 2]).normal(), -3, 3)
    return own | {"pace": float(median * np.exp(spread * deviation))}
