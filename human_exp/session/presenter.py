"""The numbered steps of a session, each of which can be taken up again after a crash.

To resume, the procedure runs again from its start with the same seed. A step that the log shows as
done returns its logged outcome and shows nothing.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from human_exp.json_lines import Entry
from human_exp.protocol import Protocol, SurveyQuestion
from human_exp.session.dialogue import Dialogue, Quit
from human_exp.session.interface import BLANK, DONT_KNOW, Frame, Question
from human_exp.session.typed_line import TypedLine

_MAX_REPLY = 60  # characters of a typed answer to one of the study's own questions


class Presenter:
    """Runs a session's steps on the screen, and logs each under its number.

    It has the steps that every session has, and what the kinds of trial are built from. `speed`
    shortens every presentation and rest. It leaves the gate and deadlines alone.
    """

    def __init__(self, dialogue: Dialogue, protocol: Protocol, speed: float = 1) -> None:
        """Index the log's events by step, and tell the dialogue whether to log markers."""
        self.protocol = protocol
        self.texts = dialogue.texts
        self._dialogue = dialogue
        self._speed = speed
        self._step = 0
        self._first_stimulus: float | None = None
        self._events: dict[int, list[Entry]] = defaultdict(list)  # by step
        for event in dialogue.log.events:
            if event.get("step"):
                self._events[event["step"]].append(event)
        self._last_logged_step = max(self._events, default=0)
        dialogue.logs_markers = bool(protocol.marker_port) or protocol.photodiode != "none"

    # The steps that are not trials

    def instruct(self, name: str, text: str | None = None) -> None:
        """As the next step, show instructions until Enter is pressed, and log that.

        They are `text`, or else the text called `name`. A step that is logged already shows
        nothing.
        """
        self.next_step()
        if not self.logged("instructed"):
            self.gap()
            answer = self.proceed(Frame(message=self.texts[name] if text is None else text))
            self.record("instructed", text=name, onset=answer["onset"], enter=answer["enter"])

    def consent(self) -> bool:
        """Show the pages of the consent text, and return whether the participant agrees.

        They answer with 1 or 2. Someone who declines is shown a closing message.
        """
        for page in self.protocol.consent:
            self.proceed(Frame(message=page))
        question = Question("question", "1")
        frame = Frame("_", "typed", self.texts["consent_choice"], question=question)
        while not (choice := self.respond(frame, TypedLine(1, "12".__contains__))["answer"]):
            pass
        if choice != "1":
            self.proceed(Frame(message=self.texts["declined"]))
        return choice == "1"

    def ask(self, question: SurveyQuestion) -> None:
        """As the next step, ask a survey question and log the reply, unless that is logged."""
        self.next_step()
        if self.logged("replied"):
            return
        self.gap()
        choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        asked = Question("question", "1" if choices else DONT_KNOW)
        frame = Frame("_", "typed", question.wording, self.texts["question_keys"], asked)
        line = TypedLine(1, choices.__contains__) if choices else TypedLine(_MAX_REPLY)
        typed = self.respond(frame, line)["answer"]
        self.record("replied", question=question.name, answer=choices.get(typed, typed))

    def check_keyboard(self, line: str) -> None:
        """As the next step, have a line typed until it is right, and log each attempt.

        An empty line, or one that the log shows as typed correctly, is skipped.
        """
        self.next_step()
        scorer = self.protocol.scorer
        while line and not any(attempt["correct"] for attempt in self.logged("typed")):
            request = self.texts["keyboard_again" if self.logged("typed") else "keyboard"]
            frame = Frame("_", "typed", f"{request}\n\n{line}", question=Question("keyboard", line))
            response = self.respond(frame, TypedLine(len(line) + 2, echo=scorer.echo))
            is_right = scorer.is_exact(response["answer"], line)
            self.record("typed", expected=line, correct=is_right, **response)

    def rest(self, text: str, seconds: float, **place: Any) -> None:
        """As the next step, show the text of this name for some seconds, and log the rest.

        If the protocol has `guidance`, the minutes are counted down.
        """
        self.next_step()
        frames = [(Frame(message=self.texts[text]), 0)]
        if self.protocol.guidance:
            message = f"{self.texts[text]}\n\n{self.texts['minutes_left']}"
            minutes = range(math.ceil(seconds / 60), 0, -1)
            frames = [(Frame(str(left), "typed", message), 60 * (left - 1)) for left in minutes]
        self.wait(frames, seconds, **place)

    def fill(self, seconds: float, **place: Any) -> Iterator[None]:
        """Yield before each trial of a filler task until its seconds are over, and log its span.

        Each look at the clock is a step, so that a resumed session replays as many trials as it
        had. Time that passed before a crash counts.
        """
        self.next_step()
        if not self.logged("filling"):
            self.record("filling", seconds=seconds / self._speed, **place)
        (began,) = self.logged("filling")
        while True:
            yield
            self.next_step()
            if self.logged("filled"):
                return
            if self.is_current and self._dialogue.now() >= began["t"] + began["seconds"]:
                self.record("filled")
                return

    def leave(self, text: str, hours: tuple[float, float], **place: Any) -> None:
        """As the next step, log the end of a visit, show the text of this name, and raise `Quit`.

        It does nothing if that is logged already, as when the participant is back. The event is
        logged first, since nobody may be there to press Enter.
        """
        self.next_step()
        if not self.logged("left"):
            self.record("left", hours=list(hours), **place)
            self.proceed(Frame(message=self.texts[text]))
            raise Quit

    def begin_learning(self) -> None:
        """As the next step, log that learning begins, and count its time limit from then.

        This is for a protocol whose learning does not begin with a presentation.
        """
        self.next_step()
        if not self.logged("began"):
            self.record("began")
        self.start_gate_clock(self.logged("began")[0]["t"])

    def in_time(self, *, learned: bool = False) -> bool:
        """As the next step, return whether learning is still within its time limit, the gate.

        The result is logged, and so is final, if the time is up or the material is `learned`. A
        step that is being replayed gives its logged result, or else True.
        """
        self.next_step()
        if logged := self.logged("gate"):
            return logged[0]["passed"]
        if not self.is_current or self._first_stimulus is None:
            return True
        seconds = round(self._dialogue.now() - self._first_stimulus, 4)
        passed = seconds < 60 * self.protocol.gate_minutes
        if learned or not passed:
            self.record("gate", passed=passed, seconds=seconds)
        return passed

    def finish(self) -> None:
        """As the next step, log that the last test is over, unless that is logged already."""
        self.next_step()
        if not self.logged("finished"):
            self.record("finished")

    # The log

    def next_step(self) -> None:
        """Go on to the next numbered step, under which events are then logged and looked up."""
        self._step += 1

    @property
    def is_current(self) -> bool:
        """Whether the log has no later step, so that this one is not merely being replayed."""
        return self._step >= self._last_logged_step

    def logged(self, name: str) -> list[Entry]:
        """Return this step's events of one name, from before a crash or since."""
        return [event for event in self._events.get(self._step, ()) if event["event"] == name]

    def record(self, name: str, **fields: Any) -> Entry:
        """Log an event of this step, and return it once it is on disk."""
        event = self._dialogue.record(name, step=self._step, **fields)
        self._events[self._step].append(event)
        return event

    def has_gone_past(self, answer: Entry) -> bool:
        """Return whether the log shows that this answer's rating and feedback are over."""
        later = (event for event in self._events[self._step] if event["n"] > answer["n"])
        is_over = any(event["event"] in ("feedback", "recalled") for event in later)
        return is_over or not self.is_current

    def start_gate_clock(self, onset: float) -> None:
        """Count the time limit on learning from this onset, unless its count has begun."""
        if self._first_stimulus is None:
            self._first_stimulus = onset

    # The screen

    def gap(self, prompt: Frame = BLANK) -> None:
        """Clear the waiting keys, and show the blank or `prompt` that comes before a trial.

        If one of those keys was Escape, the session pauses first.
        """
        self._dialogue.clear_keys()
        self.hold(prompt, self.protocol.gap_seconds)

    def hold(self, frame: Frame, seconds: float) -> None:
        """Show a frame for some seconds, shortened by the session's speed."""
        self._dialogue.show(frame, seconds / self._speed)

    def present(self, frames: list[tuple[Frame, float]], prompt: Frame, **fields: Any) -> None:
        """Show the `prompt`, then each frame for its seconds with a blank after it, and log that.

        After a disturbance it begins again. "showing" is logged before each attempt and "shown" at
        the end with the onsets, both with the `fields`.
        """
        onsets = None
        while onsets is None:
            self.gap(prompt)
            self.record("showing", again=bool(self.logged("showing")), **fields)
            onsets = self._show_with_blanks(frames)
        self.record("shown", onsets=onsets, seconds=[seconds for _, seconds in frames], **fields)

    def respond(self, frame: Frame, line: TypedLine, deadline: float | None = None) -> Entry:
        """Ask a question, and return the response's fields, such as `answer` and its latencies.

        The caller must log them at once. If the deadline passes, the screen says "too slow".
        """
        response = self._dialogue.answer(frame, self._step, line, deadline)
        if response.get("timed_out"):
            self._dialogue.interject(
                Frame(message=self.texts["too_slow"]), self.protocol.feedback_seconds / self._speed
            )
        return response

    def proceed(self, frame: Frame) -> Entry:
        """Show a frame until Enter is pressed, and return the fields of that response."""
        frame = frame._replace(footer=self.texts["proceed"], question=Question("proceed"))
        return self.respond(frame, TypedLine())

    def show_feedback(self, frame: Frame) -> None:
        """Show a frame of feedback and log it. If it is disturbed, it is shown again."""
        while not (onsets := self._show_with_blanks([(frame, self.protocol.feedback_seconds)])):
            pass
        self.record("feedback", text=frame.text, onsets=onsets)

    def wait(self, frames: list[tuple[Frame, int]], seconds: float, **place: Any) -> None:
        """Show frames during a rest of some seconds, and log its start and its end.

        Each frame comes with the seconds of rest that are left when it goes. Time that passed
        before a crash counts, and a rest that is logged as over is skipped.
        """
        if self.logged("rested"):
            return
        began = next((event["t"] for event in self.logged("resting")), self._dialogue.now())
        self.record("resting", seconds=seconds / self._speed, **place)
        for frame, left in frames:
            self._dialogue.wait(frame, began + (seconds - left) / self._speed)
        self.record("rested")

    def _show_with_blanks(self, frames: list[tuple[Frame, float]]) -> list[float] | None:
        """Show each frame and a blank after it. Return all their onsets, or None if disturbed."""
        blank, onsets = (BLANK, self.protocol.interval_seconds), []
        for frame, seconds in (shown for timed in frames for shown in (timed, blank)):
            if (onset := self._dialogue.try_to_show(frame, seconds / self._speed)) is None:
                return None
            onsets.append(onset)
        return onsets
