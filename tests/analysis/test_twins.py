import numpy as np
import pytest

from analysis.comparison.twins import CONTENDERS, Room, Seat, seats_in_turn, values_for
from analysis.scores.sources import open_scores
from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from human_exp.participants.network import NetworkKind, NetworkParticipant
from human_exp.session.interface import Frame, Question

# After the gate, how long each network goes on depends on its own answers.
UNTIL_PERFECT = """
contrasts = []
testing = [
    { name = "again", material = "new", trials = ["show", "recall"], until_perfect = true },
    { name = "final", material = "new", trials = ["show"], test = ["old", "new"] },
]
"""


def room_of(design):
    return Room(protocol := load_design(design), protocol.conditions[0])


def old_recall(design, count=8, **values):
    """By contender, at each moment. The test of those who are tested once comes last."""
    room = room_of(design)
    kinds = room.kinds({name: values_for(name, values) for name in CONTENDERS})
    last = [cell for cell in room.protocol.cells if cell.tested_at in (None, 20)]
    seats = [Seat("", last[at % len(last)], at, at) for at in range(count)]
    sittings = [room.sit(kinds, seat, ["old"]) for seat in seats]
    return {
        name: np.mean([list(each[name].shares.values()) for each in sittings], axis=0)
        for name in kinds
    }


@pytest.mark.parametrize(
    "design", ["paper", "test-once", "next-day", "paired-associates", "until-perfect"]
)
def test_twins_that_part_at_the_gate_answer_as_networks_that_sit_the_study_alone(design, tmp_path):
    if design == "until-perfect":
        (design := tmp_path / "design.toml").write_text(UNTIL_PERFECT)
    room, given = room_of(design), {"transfer_pseudopatterns": 400}
    kinds = room.kinds({name: values_for(name, given) for name in CONTENDERS})
    study = Study.create(tmp_path / "s", room.protocol)
    for name in "late", "loss", "rehearsal":
        out = tmp_path / name
        copy = dry_run(
            study, 2, out, recruit=lambda *_, kind=kinds[name]: NetworkParticipant(kind, 7)
        )
        for alone in copy.sessions():
            twin = room.sit(kinds, Seat("", alone.cell, alone.seed, 7))[name]
            tests = [each for each in alone.recalls if each.moment is not None]
            assert [each[:9] for each in twin.recalls] == [each[:9] for each in tests] != []


def test_refreshing_that_begins_late_lets_old_recall_fall_and_brings_it_back():
    recall = old_recall("paper", mapping=15, transfer="copy")
    assert list(recall["late"][:2]) == list(recall["never"][:2])
    assert recall["late"][2] > recall["never"][2] + 0.1
    assert recall["loss"][2] > recall["never"][2] + 0.1
    assert min(recall["start"][1], recall["rehearsal"][1]) > recall["never"][1] + 0.1


def test_without_an_earlier_test_no_loss_is_revealed():
    recall = old_recall("test-once", 2, transfer="copy")
    assert list(recall["loss"]) == list(recall["never"])
    assert recall["never"][0] == 1


def test_an_answer_is_the_next_input_unless_it_is_corrected():
    def answers(*frames):
        network = NetworkParticipant(NetworkKind.of(load_design(), "interference", {}), 1)
        given = []
        network._learner.follow = lambda item, tag: given.append(item) or "Z"
        for frame in frames:
            network.watch(frame)
            network.answer(Question("recall", "?", "W5NGP", "old"))
        return given

    assert answers(Frame("W", role="cue"), Frame(), Frame("N", role="correction")) == [*"WZN"]


@pytest.mark.parametrize("setting", ["mapping=2", "onset=3", "refresh=none", "pseudopatterns=1"])
def test_each_setting_of_a_dry_run_changes_the_answers(rsrn, setting):
    rsrn("study", "new", "s")
    answers = []
    for out, extra in ("a/d", []), ("b/d", ["--set", setting]):
        options = "--model", "--set", "mapping=15", *extra, "--participants", 3, "--out", out
        assert rsrn("study", "dry-run", "s", *options).status == 0
        dataset = open_scores(out)
        assert dataset.synthetic
        answers.append(dataset.trials.query("task == 'recall'").answer.tolist())
    assert answers[0] != answers[1]


def test_a_network_that_cannot_learn_misses_the_gate():
    room = room_of("paper")
    (seat,) = seats_in_turn(room.protocol, room.condition, 1, 1)
    assert room.sit(room.kinds({"slow": {"mapping": 0.01}}), seat) == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "onset=3"], "Add --model"),
        (["--model", "--set", "onset=soon"], "number of presentations"),
        (["--model", "--set", "onset=3", "--set", "refresh=none"], "no effect"),
        (["--model", "--set", "mastery=0.1"], "cannot use mastery"),
        (["--model", "--set", "refresh=ewc"], "cannot sit a study with ewc"),
    ],
)
def test_what_a_network_cannot_honour_is_refused(rsrn, options, message):
    rsrn("study", "new", "s")
    answer = rsrn("study", "dry-run", "s", "--participants", 1, "--out", "d", *options)
    assert (answer.status, message in answer.err) == (2, True)
