"""Recall of each list's response to one cue, in any order, after Barnes and Underwood (1959)."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from rapidfuzz.distance import DamerauLevenshtein

from engine.errors import InputError
from human_exp.json_lines import Entry
from human_exp.protocol.items import Stimulus
from human_exp.session.interface import BLANK, DONT_KNOW, EventMarker, Frame, Question
from human_exp.trials.kind import TypedKind, fill_placeholders, require_pairs
from human_exp.trials.trial import Trial

if TYPE_CHECKING:
    from human_exp.participants.participant import Participant
    from human_exp.protocol import Protocol

_OF_THE_EVENT = "n", "event", "t", "at", "step", "markers"


class RecallOfBoth(TypedKind):
    """For one cue, the partner from each list is typed, in any order.

    Every cue gets as many questions as the part has materials, so that their number gives no hint.
    Each answer is logged at once as `responded`. Then each pair gets a `recalled`, with the answer
    that is right for it, or else with one of those left over.
    """

    kind: str = "both"

    takes_all_of_a_cue = True
    texts = {
        "en": {
            "how_both": "To test you, we show the first {item} of a pair. It may have had another "
            "partner in each list. Type every partner that you remember, in any order, with Enter "
            "after each.\n\nIf you know no more, press the space bar, then Enter.",
            "both_count": "Partner {number} of {count}",
        },
        "fr": {
            "how_both": "Pour vous tester, nous montrons le premier {item} d'une paire. Il a pu "
            "avoir un partenaire différent dans chaque liste. Tapez tous ceux dont vous vous "
            "souvenez, dans n'importe quel ordre, avec Entrée après chacun.\n\n"
            "Si vous n'en savez plus, appuyez sur la barre d'espace, puis sur Entrée.",
            "both_count": "Partenaire {number} sur {count}",
        },
    }

    def run(self, trial: Trial) -> None:
        """Ask for each partner of the cue, then score and log each pair and give its feedback.

        Any rating follows each answer. What the log already has is not repeated.
        """
        presenter, cue = trial.presenter, trial.stimulus.items[0]
        count = len(trial.pool.materials)
        if len(presenter.logged("responded")) < count:
            presenter.gap(trial.prompt("recall", labelled=False))
        for number in range(1, count + 1):
            if len(presenter.logged("responded")) < number:
                self._ask(trial, number, count)
            given = trial.protocol.scorer.read(presenter.logged("responded")[number - 1]["answer"])
            trial.run_followers(number, Frame(given or "–", "typed", cue=cue))
        responses = presenter.logged("responded")
        everything = "|".join(response["answer"] for response in responses) or None
        matched = list(zip(trial.stimuli, _match_responses(trial, responses), strict=True))
        for stimulus, response in matched[len(presenter.logged("recalled")) :]:
            fields = {name: response[name] for name in response if name not in _OF_THE_EVENT}
            added: dict[str, Any] = {
                "columns": {"output_order": response["number"], "responses": everything}
            }
            if trial.place.get("ends_test"):
                added["ends_test"] = stimulus is trial.stimuli[-1]
            trial.score(stimulus, 2, fields, **added)
        if presenter.is_current:
            answered = list(zip(trial.stimuli, presenter.logged("recalled"), strict=True))
            for stimulus, answer in answered[len(presenter.logged("feedback")) :]:
                trial.give_feedback(stimulus.items[1], answer["correct"], cue)

    def _ask(self, trial: Trial, number: int, count: int) -> None:
        """Ask for partner `number` of `count` to the trial's cue, and log the response unscored."""
        if number <= len(trial.stimuli):
            question = Question.about(self.kind, trial.stimuli[number - 1], 2)
        else:
            question = Question(self.kind, DONT_KNOW)
        message = fill_placeholders(trial.texts["both_count"], number=number, count=count)
        cue = trial.stimulus.items[0]
        frame = Frame(
            "?",
            "typed",
            message,
            question=question,
            role="cue",
            cue=cue,
            marker=EventMarker.QUESTION,
        )
        response = trial.presenter.respond(frame, trial.typed_line(), self.deadline)
        trial.presenter.record("responded", number=number, cue=cue, **trial.place, **response)
        trial.presenter.hold(BLANK, trial.protocol.interval_seconds)

    @staticmethod
    def simulate(question: Question, participant: "Participant") -> str:
        """Return the recalled partner, or "don't know" where the cue has no further one."""
        return participant.recall(question) if question.sequence else DONT_KNOW

    def check(self, stimuli: Sequence[Stimulus]) -> None:
        """Refuse anything but pairs with typable partners, from two materials or more.

        A cue may come only once in each material.
        """
        require_pairs(self.kind, stimuli)
        super().check(stimuli)
        if len({stimulus.material for stimulus in stimuli}) < 2:
            raise InputError('both needs two materials, as in material = ["first", "second"].')
        if len({(stimulus.material, stimulus.items[0]) for stimulus in stimuli}) < len(stimuli):
            raise InputError("both needs each cue to come only once in a material.")

    def columns(self) -> dict[str, str]:
        """Return the meanings of its columns: `output_order`, `responses` and any `timed_out`."""
        return super().columns() | {
            "output_order": "Which of the answers to this cue it was, from 1.",
            "responses": "All that was typed for this cue, in order, with | between.",
        }

    def phrase(self) -> str:
        """Return its name in Methods, with any deadline."""
        return f"recall of each list's partner{self.within_deadline()}"

    def methods(self, protocol: "Protocol") -> str:
        """Return the text of Methods on how the answers were given and scored."""
        return (
            "In recall of each list's partner they typed, for a cue on the screen, as many answers "
            "as there were lists. A partner counted as recalled in whichever place it was given."
        )


def _match_responses(trial: Trial, responses: list[Entry]) -> list[Entry]:
    """Return the response that belongs to each of the trial's pairs, in the pairs' order.

    No response serves twice. Right ones are matched first. A wrong one goes to the pair that it
    resembles most, so that it can be rescored as a near miss.
    """
    scorer = trial.protocol.scorer

    def misfit(pairing: tuple[int, int]) -> tuple[bool, bool, bool, float]:
        """Return a key that sorts a pair with a response: exact, then accepted, then closest."""
        pair, response = pairing
        typed, expected = responses[response]["answer"], trial.stimuli[pair].items[1]
        distance = DamerauLevenshtein.normalized_distance(scorer.fold(typed), scorer.fold(expected))
        is_exact, is_right = scorer.is_exact(typed, expected), scorer.is_right(typed, expected)
        return not is_exact, not is_right, not typed, distance

    matches: dict[int, int] = {}
    pairings = product(range(len(trial.stimuli)), range(len(responses)))
    for pair, response in sorted(pairings, key=misfit):
        if pair not in matches and response not in matches.values():
            matches[pair] = response
    return [responses[matches[pair]] for pair in range(len(trial.stimuli))]
