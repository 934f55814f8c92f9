"""A study of retroactive interference with a timed filler task, and what is said of it."""

import pytest

from engine.errors import InputError
from human_exp import Protocol, Study
from human_exp.dry_run import dry_run
from human_exp.protocol import prose
from human_exp.protocol.listing import declarations
from tests.human_exp.people import Crash, Person, events, sit

ROWS = "anchor pillow violin cloud plate", "basket thunder mirror needle lion"


def with_filler(**filler):
    return Protocol(
        items=[dict(zip("abcde", row.split(), strict=True)) for row in ROWS],
        rotation={"factors": {"pairing": ["A-C", "D-E"]}},
        factors={"practice": {"once": {}, "twice": {}}},
        labels={"first": "first_list", "second": "second_list"},
        materials={
            "second": {"columns": {"A-C": ["a", "c"], "D-E": ["d", "e"]}},
            "first": {"columns": ["a", "b"]},
        },
        learning=[
            {"name": "study", "material": "first", "trials": ["pair"], "blocks": 1},
            {"name": "more", "only": "twice", "material": "first", "trials": ["pair"], "blocks": 1},
        ],
        testing=[
            {"name": "interfere", "material": "second", "trials": ["pair"], "blocks": 1},
            {"name": "filler", "trials": ["sum"]} | filler,
            {"name": "final", "kind": "test", "material": "first", "trials": ["cued"]},
        ],
    )


@pytest.fixture
def filled(tmp_path):
    return Study.create(tmp_path / "s", with_filler(seconds=30))


def sums_of(session):
    return [event for event in events(session, "summed") if event["phase"] == "filler"]


def test_sums_go_on_until_the_time_is_up(filled):
    counts = []
    for think_seconds in 1, 8:
        session = sit(filled, str(think_seconds), Person(think_seconds=think_seconds))
        (began,), (ended,) = events(session, "filling"), events(session, "filled")
        *_, last_but_one, _ = sums = sums_of(session)
        assert last_but_one["t"] < began["t"] + 30 <= ended["t"]
        assert session.status == "complete"
        counts.append(len(sums))
    assert counts[0] > counts[1]


@pytest.mark.parametrize("crash_at", [2, 4, 7])  # the first, a later sum, and the test after them
def test_a_session_resumes_within_and_after_a_filler(filled, crash_at):
    asked = []

    def crashing(person, question):
        if question.kind not in ("proceed", "keyboard"):
            asked.append(question)
            if len(asked) == crash_at:
                raise Crash

    assert not sit(filled, "1", Person(crashing)).finished
    session = sit(filled, "1", Person(crashing))
    assert asked[crash_at].expected == asked[crash_at - 1].expected
    assert len(events(session, "filling")) == len(events(session, "filled")) == 1
    assert session.finished
    assert len(session.sums) + len(session.recalls) == len(asked) - 1


def test_robots_do_not_guess_the_numbers_of_sums_for_words(filled, tmp_path):
    sessions = dry_run(filled, 8, tmp_path / "d").sessions()
    guesses = {r.answer for session in sessions for r in session.recalls if not r.correct}
    assert set() < guesses - {""} <= set(filled.protocol.all_items)


@pytest.mark.parametrize(
    ("filler", "message"),
    [
        ({}, "give seconds or blocks"),
        ({"minutes": 1}, "A filler task has"),
        ({"blocks": 4}, "seconds in place of blocks"),
        ({"seconds": 20, "blocks": 4}, "takes no blocks"),
        ({"seconds": 4, "trials": ["pair"]}, "To time a presentation"),
        ({"blocks": 1, "trials": ["pair"]}, "give this part a material"),
    ],
)
def test_a_mistaken_filler_is_told_what_to_write(filler, message):
    with pytest.raises(InputError, match=message):
        with_filler(**filler)


def test_methods_give_the_filler_and_the_reused_cues():
    text = " ".join(prose.procedure(with_filler(seconds=20)))
    assert "a filler task of 20 s" in text
    assert "second had 2 pairs, of which 1 (pairing A-C) had a cue of the material first" in text
    assert text.count("another partner") == 1
    counted = " ".join(prose.procedure(with_filler(blocks=3, material="first")))
    assert "3 blocks of a sum for each of 2 pairs" in counted


def test_a_design_of_ones_own_is_not_credited_to_a_shipped_one():
    sources = {entry.name: entry.source for entry in declarations(with_filler(seconds=20))}
    assert sources["term_seconds"] == "the paper's"
    assert not any(source.startswith("the design") for source in sources.values())
