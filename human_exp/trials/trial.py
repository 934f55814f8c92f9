"""One trial as it runs: what the kinds of trial build their presentations and questions from."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from human_exp.json_lines import Entry
from human_exp.protocol.items import ItemPool, Stimulus
from human_exp.protocol.sequences import MAX_WORD
from human_exp.session.interface import BLANK, EventMarker, Frame
from human_exp.session.typed_line import TypedLine

if TYPE_CHECKING:
    from human_exp.protocol import Feedback, Protocol
    from human_exp.session.presenter import Presenter
    from human_exp.trials.kind import TrialKind


@dataclass
class Trial:
    """What a kind of trial is given to run.

    Attributes
    ----------
    kind : TrialKind
    presenter : Presenter
        The screen and the log, at this trial's step.
    stimuli : sequence of Stimulus
        The trial's sequence, or all those of one cue. A sum has none.
    pool : ItemPool
        All the sequences of its part.
    place : dict
        The part and the block or moment, for the log.
    feedback : str
    followers : sequence of TrialKind
        What comes after each answer, such as a rating.
    random : callable
        The session's random numbers. A kind must draw as many when the log has its trial already.
    """

    kind: "TrialKind"
    presenter: "Presenter"
    stimuli: Sequence[Stimulus]
    pool: ItemPool
    place: dict[str, Any]
    feedback: "Feedback"
    followers: Sequence["TrialKind"]
    random: Callable[[], float]
    # The answer or presentation that a follower is asked about: its number, and a reminder of it.
    about: tuple[int, Frame] = (0, BLANK)

    @property
    def protocol(self) -> "Protocol":
        """The study's protocol."""
        return self.presenter.protocol

    @property
    def texts(self) -> dict[str, str]:
        """What participants read, by the name of each text."""
        return self.presenter.texts

    @property
    def stimulus(self) -> Stimulus:
        """The trial's sequence, or the first of several that share a cue."""
        return self.stimuli[0]

    @property
    def label(self) -> str:
        """The on-screen label that tells which material the trial is from, or "" if it has none."""
        name = self.protocol.labels.get(self.stimulus.material)
        return self.texts[name] if name else ""

    def prompt(self, name: str, *, labelled: bool = True) -> Frame:
        """Return the frame to show before a trial, with the text of this name, such as "Watch".

        That text is left out if the protocol has no `guidance`. If `labelled`, the material's label
        stands under it.
        """
        lines = self.texts[name] if self.protocol.guidance else "", self.label if labelled else ""
        return Frame(message="\n".join(filter(None, lines)))

    def present(self, frames: list[tuple[Frame, float]], prompt: Frame, **fields: Any) -> None:
        """Show the `prompt`, then each frame for its seconds, and log that as this trial's.

        A blank follows each frame. The `fields` are logged too.
        """
        self.presenter.present(frames, prompt, **self._log_fields(self.stimulus) | fields)

    def present_whole(self, frames: list[tuple[Frame, float]], reminder: Frame = BLANK) -> None:
        """Present the whole sequence unless that is logged already, and then run the followers.

        Followers are kinds such as a rating, and they show the `reminder`. The first presentation
        after the practice starts the clock of the time limit on learning.
        """
        if not self.presenter.logged("shown"):
            self.present(frames, self.prompt("watch"), kind="sequence")
        if self.place["phase"] != "practice":
            self.presenter.start_gate_clock(self.presenter.logged("shown")[0]["onsets"][0])
        self.run_followers(len(self.stimulus.items), reminder)

    def typed_line(self) -> TypedLine:
        """Return an empty input line for one word or one character, whichever the items are.

        A line for a character takes only the letters A to Z, digits and the protocol's own items.
        """
        scorer = self.protocol.scorer
        if self.protocol.has_words:
            return TypedLine(MAX_WORD, echo=scorer.echo)

        # On an AZERTY keyboard, a digit's key gives a sign or an accent unless Shift is held.
        def could_be_meant(key: str) -> bool:
            """Return whether a key is a letter from A to Z, a digit or an item."""
            return key in string.ascii_letters + string.digits or scorer.is_item(key)

        return TypedLine(1, could_be_meant, scorer.echo)

    def answer_at(self, position: int) -> Entry | None:
        """Return the logged event of this trial's answer at a position, or else None."""
        answers = self.presenter.logged("recalled")
        return next((answer for answer in answers if answer["position"] == position), None)

    def score(self, stimulus: Stimulus, position: int, response: Entry, **fields: Any) -> Entry:
        """Score a response for one position of a sequence, log it, and return that event.

        The cue is position 1, and `response` is what `presenter.respond` returned. `fields` are
        logged too. To fill the kind's own columns in the table of trials, give ``columns={...}``.
        """
        scorer, typed = self.protocol.scorer, response["answer"]
        expected = stimulus.items[position - 1]
        is_exact = scorer.is_exact(typed, expected)
        event = self._log_fields(stimulus) | response
        event["position"] = position
        event["read_as"] = expected if is_exact else scorer.read(typed)
        event["correct"] = scorer.is_right(typed, expected)
        event |= fields
        if "timed_out" in event:
            event["columns"] = event.get("columns", {}) | {"timed_out": event.pop("timed_out")}
        return self.presenter.record("recalled", **event)

    def conclude(self, answer: Entry, cue: str = "") -> None:
        """Run what follows a logged answer: any rating, and then the feedback.

        Nothing is shown if the log of a resumed session has gone past them.
        """
        if self.presenter.has_gone_past(answer):
            return
        expected, given = self.stimulus.items[answer["position"] - 1], answer_in(answer)
        self.run_followers(answer["position"], Frame(given or "–", "typed", cue=cue))
        self.give_feedback(expected, answer.get("correct", given == expected), cue)

    def run_followers(self, number: int, reminder: Frame) -> None:
        """Run the kinds, such as a rating, that follow the answer or presentation `number`.

        They find that number, and the `reminder` to show, in `about`.
        """
        self.about = number, reminder
        for follower in self.followers:
            follower.run(self)

    def give_feedback(self, expected: str, is_right: bool, cue: str = "") -> None:
        """Show and log the feedback on an answer, as the trial's `feedback` says.

        "correction" shows the expected item with a verdict, and "errors" a red ! after a wrong
        answer. Otherwise there is only a short blank, which is not logged.
        """
        if self.feedback == "correction":
            style: Literal["right", "stimulus"]
            if is_right:
                verdict, style, marker = self.texts["right"], "right", EventMarker.RIGHT
            else:
                verdict = self.texts["wrong_with_cue" if cue else "wrong"]
                style, marker = "stimulus", EventMarker.WRONG
            frame = Frame(expected, style, verdict, role="correction", cue=cue, marker=marker)
            self.presenter.show_feedback(frame)
        elif self.feedback == "errors" and not is_right:
            self.presenter.show_feedback(Frame("!", "wrong", marker=EventMarker.WRONG))
        else:
            self.presenter.hold(BLANK, self.protocol.interval_seconds)

    def _log_fields(self, stimulus: Stimulus) -> dict[str, Any]:
        """Return the fields of all this trial's events: task, material, sequence and `place`."""
        names = {"material": stimulus.material, "sequence": stimulus.sequence}
        return {"task": self.kind.kind, **names, **self.place}


def answer_in(event: Entry) -> str:
    """Return the answer in a logged event, spelled in the items' own case.

    An earlier version's event has only the answer as typed, in capitals, and that is returned.
    """
    return str(event.get("read_as", event["answer"]))
