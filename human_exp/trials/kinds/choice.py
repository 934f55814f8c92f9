"""A choice by key: to recognise a partner, to judge an item, or to predict the next one."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, Field, Tag, model_validator

from engine.errors import InputError
from engine.words import listed
from human_exp.protocol.fields import ByShape, Text
from human_exp.protocol.items import ItemPool, Stimulus
from human_exp.protocol.sequences import MAX_ITEMS, checked_item
from human_exp.session.interface import BLANK, EventMarker, Frame, Option, Question
from human_exp.session.typed_line import SingleKey
from human_exp.trials.kind import AnsweredKind
from human_exp.trials.kinds.show import item_frames
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.participants.participant import Participant
    from human_exp.protocol import Protocol

_DIGITS = "123456789"


class Choice(AnsweredKind):
    """An item is shown, and the one after it is chosen among options. It logs `recalled`.

    Attributes
    ----------
    options : int, or tuple of str
        A number draws that many: the right one, the row's lures, and then other items that the
        part has at that position. They are shuffled. A list is always shown as it is.
    keys : str
        A key for each option, from the left. By default the digits.
    from_position : int
        The first position that is asked for. The items before it are presented.
    """

    kind: str = "choice"
    options: Annotated[
        Annotated[int, Field(ge=2, le=len(_DIGITS)), Tag("[single]")]
        | Annotated[
            tuple[Annotated[Text, AfterValidator(checked_item)], ...],
            Field(min_length=2, max_length=len(_DIGITS)),
            Tag("[list]"),
        ],
        ByShape,
    ] = 2
    keys: str = ""
    from_position: int = Field(2, ge=2, le=MAX_ITEMS)

    asks = True
    texts = {
        "en": {
            "how_choice": "You will see one {item}, with options under it. Choose the one that "
            "goes with it, by pressing the key shown under that option.\n\n"
            "If you do not know, guess.",
            "how_prediction": "A sequence will begin, and stop at one {item} with options under "
            "it. Choose the one that comes next, by pressing the key shown under that option.\n\n"
            "If you do not know, guess.",
            "how_judgement": "You will see one {item} at a time, always with the same options. "
            "Answer by pressing the key shown under one of them.\n\nIf you do not know, guess.",
        },
        "fr": {
            "how_choice": "Vous verrez un {item}, avec des options en dessous. Choisissez celle "
            "qui va avec lui, en appuyant sur la touche indiquée sous cette option.\n\n"
            "Si vous ne savez pas, devinez.",
            "how_prediction": "Une séquence va commencer, et s'arrêter sur un {item} avec des "
            "options en dessous. Choisissez celle qui vient ensuite, en appuyant sur la touche "
            "indiquée sous cette option.\n\nSi vous ne savez pas, devinez.",
            "how_judgement": "Vous verrez un {item} à la fois, toujours avec les mêmes options. "
            "Répondez en appuyant sur la touche indiquée sous l'une d'elles.\n\n"
            "Si vous ne savez pas, devinez.",
        },
    }

    @model_validator(mode="after")
    def _check_keys_fit(self) -> Self:
        """Refuse repeated options, and `keys` that are not a distinct letter or digit for each."""
        keys = self.keys.casefold()
        if keys and not (keys.isalnum() and len(set(keys)) == len(keys) == self.count):
            raise InputError(f"keys should be {self.count} different letters or digits.", "keys")
        if isinstance(self.options, tuple) and len(set(self.options)) < self.count:
            raise InputError("options should all differ.", "options")
        return self

    @property
    def count(self) -> int:
        """The number of options."""
        return self.options if isinstance(self.options, int) else len(self.options)

    @property
    def key_names(self) -> str:
        """The key of each option from the left, in capitals. By default 1, 2, and so on."""
        return self.keys.upper() or _DIGITS[: self.count]

    def run(self, trial: Trial) -> None:
        """Present any leading items, then offer a choice at each position that is asked for.

        Each choice is scored and logged, and followed by any rating and feedback. What the log
        already has is not repeated.
        """
        items, first = trial.stimulus.items, self.from_position
        drawn = {
            position: self._draw_options(trial, position)
            for position in range(first, len(items) + 1)
        }
        if not trial.answer_at(first) and first == 2:
            trial.presenter.gap(Frame(message=trial.label))
        elif not trial.answer_at(first):
            frames = item_frames(items[: first - 1], trial.protocol.character_seconds)
            trial.present(
                frames, Frame(message=trial.label), kind="cue", task="show", count=first - 1
            )
        for position, options in drawn.items():
            if not trial.answer_at(position):
                self._ask(trial, position, options)
            trial.conclude(
                trial.presenter.logged("recalled")[position - first], items[position - 2]
            )

    def _ask(self, trial: Trial, position: int, options: list[str]) -> None:
        """Offer the options for one position, wait for a key, and log the scored choice."""
        stimulus, keys = trial.stimulus, self.key_names
        cue, expected = stimulus.items[position - 2 : position]
        question = Question.about(self.kind, stimulus, position)._replace(
            expected=keys[options.index(expected)], options=tuple(options), keys=keys
        )
        # Without a correction, the cue of this question is the first sight of that item.
        is_new = position > self.from_position and trial.feedback != "correction"
        role: Literal["next", ""] = "next" if is_new else ""
        frame = Frame(
            message=trial.label,
            question=question,
            role="cue" if position == 2 else role,
            cue=cue,
            options=tuple(map(Option, options, keys)),
            marker=EventMarker.QUESTION,
        )
        response = trial.presenter.respond(frame, SingleKey(keys), self.deadline)
        chosen = options[keys.index(response["answer"].upper())] if response["answer"] else ""
        columns: dict[str, object] = {"options": "|".join(options)}
        if position < len(stimulus.items):
            columns["taught"] = True
        trial.score(
            stimulus,
            position,
            response,
            read_as=chosen,
            correct=chosen == expected,
            columns=columns,
        )
        trial.presenter.hold(BLANK, trial.protocol.interval_seconds)

    def _draw_options(self, trial: Trial, position: int) -> list[str]:
        """Return the options for one position: the fixed ones, or a shuffled random draw.

        A draw has the right item, then the sequence's own lures, then items that other sequences
        have at that position.
        """
        if isinstance(self.options, tuple):
            return list(self.options)
        options, lures = [trial.stimulus.items[position - 1]], _lures(trial.stimulus, position)
        while len(options) < self.options:
            unused = [lure for lure in lures if lure not in options]
            candidates = unused or trial.pool.items_at(position)
            if (drawn := candidates[int(trial.random() * len(candidates))]) not in options:
                options.append(drawn)
        return sorted(options, key=lambda _: trial.random())

    @staticmethod
    def simulate(question: Question, participant: "Participant") -> str:
        """Return the key of the option that the participant chooses."""
        return question.keys[question.options.index(participant.choose(question))]

    def check(self, stimuli: Sequence[Stimulus]) -> None:
        """Refuse a sequence that is too short, or for which the options cannot be made."""
        pool = ItemPool(stimuli)
        for stimulus in stimuli:
            if len(stimulus.items) < self.from_position:
                raise InputError(f"{stimulus.sequence!r:.60} has no position {self.from_position}.")
            for position in range(self.from_position, len(stimulus.items) + 1):
                self._check_options(stimulus, pool, position)

    def _check_options(self, stimulus: Stimulus, pool: ItemPool, position: int) -> None:
        """Refuse a position whose answer is not a fixed option, or with too few wrong options."""
        expected = stimulus.items[position - 1]
        if isinstance(self.options, tuple):
            if expected not in self.options:
                raise InputError(f"the right answer {expected!r} is not among the options.")
            return
        found = {*pool.items_at(position)[: self.options], *_lures(stimulus, position)}
        if len(found) < self.options:
            raise InputError(
                f"a choice of {expected!r} has only {len(found)} items for {self.options} options. "
                "Give fewer options, more sequences, or lures."
            )

    def instructions_name(self) -> str:
        """Return the name of the text for a judgement, a prediction or a plain choice."""
        if isinstance(self.options, tuple):
            return "how_judgement"
        return "how_prediction" if self.from_position > 2 else "how_choice"

    def items_given(self) -> int:
        """Return the number of items that are shown before the first choice."""
        return self.from_position - 1

    def tests_learning(self) -> bool:
        """Return True if options are drawn, and False if they are fixed, as old and new are."""
        return isinstance(self.options, int)

    def characters(self, stimuli: Sequence[Stimulus]) -> Iterable[str]:
        """Return the keys of the options."""
        return self.key_names

    def own_items(self) -> Iterable[str]:
        """Return the fixed options, if it has any."""
        return self.options if isinstance(self.options, tuple) else ()

    def chance(self) -> float:
        """Return one over the number of options."""
        return 1 / self.count

    def phrase(self) -> str:
        """Return its name in Methods, with its options, first position and any deadline."""
        among = self.count if isinstance(self.options, int) else listed(self.options)
        start = f" from position {self.from_position}" if self.from_position > 2 else ""
        return f"a choice among {among}{start}{self.within_deadline()}"

    def methods(self, protocol: "Protocol") -> str:
        """Return the text of Methods on how a choice was made, and among which options."""
        if isinstance(self.options, tuple):
            return (
                "In a choice they saw one {item} and pressed the key of one of the fixed options."
            )
        has_lures = any(material.lures for _, material in protocol.table_materials)
        lures = "its lures or " if has_lures else ""
        return (
            "In a choice they saw one {item} and chose the next by key, among options in random "
            f"order. The wrong options were {lures}"
            "{item}s at that position of other {sequence}s."
        )


def _lures(stimulus: Stimulus, position: int) -> tuple[str, ...]:
    """Return a sequence's own wrong options at a position. Only its last position has any."""
    return stimulus.lures if position == len(stimulus.items) else ()
