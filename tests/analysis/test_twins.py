import numpy as np
import pytest

from analysis.comparison.twins import CONTENDERS, Room, Seat, seats_in_turn, values_for
from analysis.scores.sources import open_scores
from engine import Run, Settings, Simulation, new_trainer
from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from human_exp.participants.network import NetworkKind, NetworkParticipant
from human_exp.session.interface import Frame, Question
from tests.manual import write_files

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
        given, symbols = [], network.trainer.materials.answers
        distances = np.array([symbol != "Z" for symbol in symbols], float)
        network.trainer.answer = lambda item, *_: (given.append(item) or distances, None)
        for frame in frames:
            network.watch(frame)
            network.answer(Question("recall", "?", "W5NGP", "old", 2))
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


def shown_the_new_sequence(**settings):
    """A network that has learned the old sequences, and then seen the new one five times."""
    kind = NetworkKind.of(load_design(), "interference", settings)
    network = NetworkParticipant(kind, 1)
    for _ in range(20):
        for sequence in range(4):
            network.trainer.present("old", sequence, 5)
    network.expect("new")
    for _ in range(5):
        network.trainer.present("new", 0, 8)
    return network.trainer


@pytest.mark.parametrize("method", sorted(Settings().methods.keys() - {"none"}))
def test_every_method_acts_in_a_twin(method):
    quick = {"transfer": "copy"} if Settings().methods[method].makes_transfer else {}
    if method == "recollections":  # from noise, it finds only what is known better than this
        quick["learning_rate"] = 0.1
    plain = shown_the_new_sequence(refresh="none", learning_rate=quick.get("learning_rate", 0.01))
    protected = shown_the_new_sequence(refresh=method, **quick)
    weights = [trainer.networks[0].weights().hidden for trainer in (plain, protected)]
    assert not np.allclose(*weights, atol=1e-3)


@pytest.mark.parametrize("method", Settings().methods)
def test_presentations_of_one_sequence_teach_what_a_schedule_of_as_many_epochs_does(method):
    simulation = Simulation.create(
        materials={"A": "abcd", "B": "efgh"},
        phases=[{"learn": "A", "epochs": 30}, {"learn": "B", "epochs": 12}],
        conditions={"x": {"refresh": method}},
        settings={"item_units": 20, "hidden_units": 9},
    )
    trainer = new_trainer(simulation, "x", 1)
    for phase in simulation.phases:
        trainer.begin_phase(phase)
        for epochs in 5, phase.epochs - 5:
            trainer.present(phase.learn[0], 0, epochs)
    for mine, scheduled in zip(trainer.networks, Run(simulation).finish().networks, strict=True):
        np.testing.assert_allclose(mine.weights().output, scheduled.weights().output, atol=1e-5)


def test_the_sequences_of_a_material_share_the_old_patterns_of_one_epoch():
    simulation = Simulation.create(
        materials={"A": "ab", "B": ["c d", "e f", "g h", "i j"]}, settings={"transfer": "copy"}
    )
    trainer = new_trainer(simulation, "refresh", 1)
    for phase in simulation.phases:
        trainer.begin_phase(phase)
    trainer.present("B", 0, 1)
    trainer.networks[0].updates = 0
    for sequence, epochs in (1, 3), (2, 2), (0, 3):
        trainer.present("B", sequence, epochs)
    assert trainer.networks[0].updates == 8 + 2 * 10


def test_rivals_and_plugins_sit_a_study_from_the_command_line(rsrn):
    write_files("your-own-method.md")
    rsrn("study", "new", "s")
    command = "study", "dry-run", "s", "--model", "--participants", 2
    own = "--set", "refresh=echoes", "--plugin", "echoes.py"
    assert "--trust" in rsrn(*command, *own, "--out", "refused").err
    answers = set()
    for out, options in {
        "a/d": ["--set", "refresh=none"],
        "b/d": ["--set", "refresh=ewc"],
        "c/d": [*own, "--trust"],
    }.items():
        assert rsrn(*command, *options, "--out", out).status == 0
        answers.add(tuple(r.answer for session in Study(out).sessions() for r in session.recalls))
    assert len(answers) == 3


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
        (["--model", "--set", "refresh=ewc", "--set", "jitter=1"], "ignores jitter"),
        (["--plugin", "mine.py"], "Add --model"),
    ],
)
def test_what_a_network_cannot_honour_is_refused(rsrn, options, message):
    rsrn("study", "new", "s")
    answer = rsrn("study", "dry-run", "s", "--participants", 1, "--out", "d", *options)
    assert (answer.status, message in answer.err) == (2, True)
