"""A study of words, and people who get some of them nearly right in its test."""

from human_exp.protocol import Protocol
from human_exp.session.interface import ENTER
from tests.human_exp.people import Person

WORDS = Protocol(
    materials={"old": ["lamp sofa", "field horse"], "new": ["stone river"]},
    factors={"room": {"quiet": {}, "noisy": {}}},
    learning=[{"name": "study", "trials": ["show"], "blocks": 1}],
    testing=[{"name": "final", "material": "new", "trials": ["show"], "test": ["old"]}],
    test_moments=[1],
    square="all",
    practice_sequence="",
)


def typing(**instead):
    """Someone who types these in place of the expected words."""
    return Person(lambda _, asked: asked.expected in instead and [*instead[asked.expected], ENTER])


def scores(study, participant):
    return {recall.answer: recall.correct for recall in study.session(participant).recalls}
