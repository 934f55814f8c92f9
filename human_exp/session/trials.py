"""The kinds of trial, each of which can be taken up again after a crash.

Every call is a numbered step. To resume, the procedure runs again from its start with the same
seed: a step that the log shows as done returns its logged outcome and shows nothing.
"""

import math
import string
from collections import defaultdict
from typing import Any

from human_exp.json_lines import Entry
from human_exp.protocol import Feedback, Protocol, SurveyQuestion, items_of
from human_exp.protocol.sequences import MAX_WORD, is_words
from human_exp.session.dialogue import Dialogue, Quit
from human_exp.session.interface import BLANK, DONT_KNOW, Frame, Question
from human_exp.session.typed_line import TypedLine

_MAX_REPLY = 60  # characters of a typed answer to one of the study's own questions


class Trials:
    """`speed` shortens every presentation and rest. It leaves the gate alone."""

    def __init__(self, dialogue: Dialogue, protocol: Protocol, speed: float = 1) -> None:
        self._dialogue = dialogue
        self.texts = dialogue.texts
        self._protocol = protocol
        self._speed = speed
        self._scorer = protocol.scorer
        self._characters = {*string.ascii_uppercase, *string.digits, *"".join(protocol.sequences)}
        self._step = 0
        self._first_stimulus: float | None = None
        self._past: dict[int, list[Entry]] = defaultdict(list)
        for event in dialogue.log.events:
            if event.get("step"):
                self._past[event["step"]].append(event)
        self._last_logged_step = max(self._past, default=0)

    def instruct(self, name: str) -> None:
        self._step += 1
        if not self._logged("instructed"):
            self._blank_gap()
            answer = self._proceed(self.texts[name])
            self._record("instructed", text=name, onset=answer["onset"], enter=answer["enter"])

    def consent(self) -> bool:
        for page in self._protocol.consent:
            self._proceed(page)
        frame = Frame(
            "_", "typed", self.texts["consent_choice"], question=Question("question", "1")
        )
        while not (
            choice := self._dialogue.answer(frame, None, TypedLine(1, "12".__contains__))["answer"]
        ):
            pass
        return choice == "1"

    def ask(self, question: SurveyQuestion) -> None:
        self._step += 1
        if self._logged("replied"):
            return
        self._blank_gap()
        choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        asked = Question("question", "1" if choices else DONT_KNOW)
        frame = Frame("_", "typed", question.wording, self.texts["question_keys"], asked)
        line = TypedLine(1, choices.__contains__) if choices else TypedLine(_MAX_REPLY)
        typed = self._dialogue.answer(frame, self._step, line)["answer"]
        self._record("replied", question=question.name, answer=choices.get(typed, typed))

    def check_keyboard(self, line: str) -> None:
        self._step += 1
        attempts = [event["correct"] for event in self._logged("typed")]
        while line and not any(attempts):
            message = f"{self.texts['keyboard_again' if attempts else 'keyboard']}\n\n{line}"
            frame = Frame("_", "typed", message, question=Question("keyboard", line))
            answer = self._dialogue.answer(
                frame, self._step, TypedLine(len(line) + 2, echo=self._scorer.echo)
            )
            attempts.append(self._scorer.is_exact(answer["answer"], line))
            self._record("typed", expected=line, correct=attempts[-1], **answer)

    def show(self, sequence: str, **place: Any) -> None:
        self._step += 1
        if logged := self._logged("shown"):
            onsets = logged[0]["onsets"]
        else:
            seconds = self._protocol.character_seconds
            frames = [
                (Frame(item, role="next" if index else "first"), seconds)
                for index, item in enumerate(items_of(sequence))
            ]
            prompt = self._prompt("watch", place.get("material", "old"))
            onsets = self._present(frames, prompt, kind="sequence", sequence=sequence, **place)
        if self._first_stimulus is None and place["phase"] != "practice":
            self._first_stimulus = onsets[0]

    def sum(self, terms: tuple[int, int], feedback: Feedback = "none", **place: Any) -> None:
        self._step += 1
        if self._logged("summed"):
            return
        warning = Frame(message=self.texts["sum_warning"]), self._protocol.warning_seconds
        numbers = [(Frame(str(term), role="term"), self._protocol.term_seconds) for term in terms]
        self._present([warning, *numbers], BLANK, kind="sum", terms=list(terms), **place)
        expected = str(sum(terms))
        frame = Frame("= ?", "typed", question=Question("sum", expected))
        answer = self._dialogue.answer(frame, self._step, TypedLine(4, string.digits.__contains__))
        correct = answer["answer"].isdigit() and int(answer["answer"]) == sum(terms)
        self._record("summed", terms=list(terms), correct=correct, **place, **answer)
        self._give_feedback(feedback, expected, correct)

    def recall(self, sequence: str, feedback: Feedback, **place: Any) -> bool:
        """Whether every position was right. No position is ever answered twice."""
        self._step += 1
        items, material = items_of(sequence), place.get("material", "old")
        label, words = self._label(material), is_words(sequence)
        answers = [event.get("read_as", event["answer"]) for event in self._logged("recalled")]
        if not answers:
            cue = Frame(items[0], message=label, role="cue"), self._protocol.cue_seconds
            prompt = self._prompt("recall", material)
            self._present([cue], prompt, kind="cue", sequence=sequence, **place)
        elif len(answers) < len(items) - 1:
            so_far = (" " * words).join([items[0], *(answer or "–" for answer in answers)])
            self._record("reminded", text=so_far)
            self._proceed(self.texts["reminder"], so_far)
        for position in range(len(answers) + 2, len(items) + 1):
            question = Question("recall", expected := items[position - 1], sequence, material)
            frame = Frame("?", "typed", label, question=question)
            answer = self._dialogue.answer(frame, self._step, self._line(words))
            typed = answer["answer"]
            is_exact = self._scorer.is_exact(typed, expected)
            answers.append(expected if is_exact else self._scorer.read(typed))
            answer["read_as"] = answers[-1]
            self._record("recalled", sequence=sequence, position=position, **place, **answer)
            self._give_feedback(feedback, expected, answers[-1] == expected)
        return answers == items[1:]

    def rest(self, text: str, seconds: float, **place: Any) -> None:
        """Rest. With guidance, the screen counts the minutes down."""
        message = self.texts[text]
        countdown = [
            (
                Frame(str(left), "typed", f"{message}\n\n{self.texts['minutes_left']}"),
                60 * (left - 1),
            )
            for left in range(math.ceil(seconds / 60), 0, -1)
        ]
        plain = [(Frame(message=message), 0)]
        self._wait(countdown if self._protocol.guidance else plain, seconds, **place)

    def wait_instead_of(self, sequence: str, **place: Any) -> None:
        """A cross, for as long as the presentation would have lasted."""
        per_item = self._protocol.character_seconds + self._protocol.interval_seconds
        seconds = self._protocol.gap_seconds + len(items_of(sequence)) * per_item
        self._wait([(Frame("+"), 0)], seconds, **place)

    def leave(self, text: str, hours: tuple[float, float], **place: Any) -> None:
        """Ends the visit. It is logged first, as nobody may be there to press Enter."""
        self._step += 1
        if not self._logged("left"):
            self._record("left", hours=list(hours), **place)
            self._proceed(self.texts[text])
            raise Quit

    def in_time(self, *, learned: bool = False) -> bool:
        """Whether learning is still within the gate. Once `learned`, the verdict is final."""
        self._step += 1
        if logged := self._logged("gate"):
            return logged[0]["passed"]
        if self._step < self._last_logged_step or self._first_stimulus is None:
            return True
        seconds = round(self._dialogue.now() - self._first_stimulus, 4)
        passed = seconds < 60 * self._protocol.gate_minutes
        if learned or not passed:
            self._record("gate", passed=passed, seconds=seconds)
        return passed

    def finish(self) -> None:
        self._step += 1
        if not self._logged("finished"):
            self._record("finished")

    def _wait(self, frames: list[tuple[Frame, int]], seconds: float, **place: Any) -> None:
        """Each frame stays until only so many seconds are left."""
        self._step += 1
        if self._logged("rested"):
            return
        began = next((event["t"] for event in self._logged("resting")), self._dialogue.now())
        self._record("resting", seconds=seconds / self._speed, **place)
        for frame, left in frames:
            self._dialogue.wait(frame, began + (seconds - left) / self._speed)
        self._record("rested")

    def _line(self, words: bool) -> TypedLine:
        """A lone character must be one that could be meant, and not an unshifted digit's sign."""
        if words:
            return TypedLine(MAX_WORD, echo=self._scorer.echo)
        return TypedLine(
            1,
            lambda key: (
                self._scorer.read(key).upper() in self._characters
                or self._scorer.read(key) in self._characters
            ),
            self._scorer.echo,
        )

    def _label(self, material: str) -> str:
        name = self._protocol.labels.get(material)
        return self.texts[name] if name else ""

    def _prompt(self, name: str, material: str) -> Frame:
        """It takes the place of the blank before a trial, so the timing is the same."""
        lines = self.texts[name] * self._protocol.guidance, self._label(material)
        return Frame(message="\n".join(filter(None, lines)))

    def _present(
        self, frames: list[tuple[Frame, float]], prompt: Frame, **what: Any
    ) -> list[float]:
        """Onsets alternate: a frame, its blank. The log is written during the outer blanks.

        A presentation that is disturbed begins again.
        """
        again, onsets = bool(self._logged("showing")), None
        while onsets is None:
            self._blank_gap(prompt)
            self._record("showing", again=again, **what)
            again, onsets = True, self._flash(frames)
        self._record("shown", onsets=onsets, **what)
        return onsets

    def _give_feedback(self, feedback: Feedback, expected: str, correct: bool) -> None:
        if feedback == "correction":
            verdict = self.texts["right" if correct else "wrong"]
            frame = Frame(
                expected, "right" if correct else "stimulus", message=verdict, role="correction"
            )
        elif feedback == "errors" and not correct:
            frame = Frame("!", "wrong")
        else:
            self._hold(BLANK, self._protocol.interval_seconds)
            return
        while not (onsets := self._flash([(frame, self._protocol.feedback_seconds)])):
            pass
        self._record("feedback", text=frame.text, onsets=onsets)

    def _proceed(self, message: str, text: str = "") -> dict[str, Any]:
        frame = Frame(text, "typed", message, self.texts["proceed"], Question("proceed"))
        return self._dialogue.answer(frame, self._step, TypedLine())

    def _blank_gap(self, prompt: Frame = BLANK) -> None:
        self._dialogue.attend()
        self._hold(prompt, self._protocol.gap_seconds)

    def _flash(self, frames: list[tuple[Frame, float]]) -> list[float] | None:
        """The onsets of each frame and of the blank after it, or None if it was disturbed."""
        blank, onsets = (BLANK, self._protocol.interval_seconds), []
        for frame, seconds in (each for timed in frames for each in (timed, blank)):
            if (onset := self._dialogue.try_to_show(frame, seconds / self._speed)) is None:
                return None
            onsets.append(onset)
        return onsets

    def _hold(self, frame: Frame, seconds: float) -> float:
        return self._dialogue.show(frame, seconds / self._speed)

    def _logged(self, name: str) -> list[Entry]:
        return [event for event in self._past.get(self._step, ()) if event["event"] == name]

    def _record(self, event: str, **fields: Any) -> None:
        self._dialogue.record(event, step=self._step, **fields)
