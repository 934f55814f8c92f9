"""Twins: the trainer under a participant's presentations, and its compiled short cut."""

import numpy as np
import pytest

from engine import Run, Settings, Simulation, Twin, TwinSteps, new_trainer
from engine.network.arrays import IS_ASKED

TAUGHT = {"A": [tuple("abcd"), tuple("efgh")], "B": [tuple("aijk"), tuple("lmn")]}
ITEMS = tuple("abcdefghijklmn")
SMALL = {"item_units": 32, "hidden_units": 16, "tag_units": 8, "learning_rate": 0.1}


def session(blocks="A" * 25 + "B" * 6):
    """Blocks of each sequence of a material, and after each a test of all."""
    steps = TwinSteps(ITEMS, TAUGHT)
    for material in blocks:
        for sequence in TAUGHT[material]:
            steps.teach(material, sequence)
        for name, sequences in TAUGHT.items():
            for sequence in sequences:
                for length in range(1, len(sequence)):
                    steps.ask(name, sequence[:length])
    return steps.take()


def twin(refresh, seed=1, pace=2, onset=0, compiled=True, **settings):
    if Settings().methods[refresh].makes_transfer:
        settings["transfer"] = "copy"
    settings = Settings(**SMALL | settings, refresh=refresh)
    return Twin(settings, ITEMS, TAUGHT, seed, pace, onset, compiled)


@pytest.mark.parametrize("network", ["rsrn", "srn", "rfn", "feedforward"])
@pytest.mark.parametrize("pace", [0.4, 2.5])
def test_compiled_steps_give_the_trainers_weights_and_answers(network, pace):
    pair = [twin("none", pace=pace, compiled=own, network=network) for own in (True, False)]
    fast, plain = (own.follow(session("AABAB")) for own in pair)
    np.testing.assert_allclose(fast, plain, atol=1e-4)
    np.testing.assert_allclose(*(own.network.weights().hidden for own in pair), atol=1e-4)


def test_compiled_rehearsal_of_one_sequence_gives_the_trainers_answers():
    taught = {name: own[:1] for name, own in TAUGHT.items()}
    steps = TwinSteps(ITEMS, taught)
    for material in "AAABBABB":
        steps.teach(material, taught[material][0])
        steps.ask("A", tuple("abc"))
    taken, settings = steps.take(), Settings(**SMALL, refresh="rehearsal")
    answers = [Twin(settings, ITEMS, taught, 1, 3, 0.4, own).follow(taken) for own in (True, False)]
    np.testing.assert_allclose(*answers, atol=1e-4)


@pytest.mark.parametrize("refresh", ["pseudopatterns", "rehearsal"])
def test_compiled_protection_gives_the_trainers_means(refresh):
    def errors(refresh, compiled):
        """Of each twin, on the old and on the new material after the last block."""
        right = [ITEMS.index(item) for item in "bcdfghijkmn"]
        last = [
            twin(refresh, seed, compiled=compiled).follow(session())[-11:] for seed in range(24)
        ]
        own = np.array(last)[:, np.arange(11), right]
        return np.c_[own[:, :6].mean(axis=1), own[:, 6:].mean(axis=1)]

    fast, plain, alone = errors(refresh, True), errors(refresh, False), errors("none", True)
    gaps = fast - plain
    assert (abs(gaps.mean(axis=0)) < 4 * gaps.std(axis=0) / 24**0.5 + 1e-3).all()
    assert abs(gaps[:, 0].mean()) < 0.15 * (alone - plain)[:, 0].mean()


def test_steps_give_the_same_one_question_at_a_time():
    steps, whole, stepped = session("AABB"), twin("pseudopatterns"), twin("pseudopatterns")
    pieces = np.split(steps, np.flatnonzero(steps[:, IS_ASKED]) + 1)
    answers = np.vstack([stepped.follow(piece) for piece in pieces])
    np.testing.assert_allclose(answers, whole.follow(steps), atol=1e-5)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_pass_through_a_list_is_learned_as_epochs_of_the_whole_list(compiled):
    def answers(passes, pace):
        steps = TwinSteps(ITEMS, TAUGHT)
        for sequence in TAUGHT["A"] * passes:
            steps.teach("A", sequence)
        steps.ask("A", ("a",))
        return twin("none", pace=pace, compiled=compiled).follow(steps.take())

    np.testing.assert_allclose(answers(1, pace=6), answers(6, pace=1), atol=1e-5)


def test_no_question_is_about_something_shown_but_not_yet_learned():
    def answer(material, items, after):
        steps = TwinSteps(ITEMS, TAUGHT)
        for sequence in after:
            steps.teach("A", sequence)
        steps.ask(material, tuple(items))
        return twin("none").follow(steps.take())

    for material, items in ("A", "a"), ("A", "ec"), ("B", "l"):
        assert not np.allclose(
            answer(material, items, TAUGHT["A"][:1]), answer(material, items, [])
        )


def test_a_long_presentation_with_many_pseudopatterns_stays_within_its_room():
    # At a higher rate so many updates are chaotic, and the answers depend on rounding.
    slow = twin("pseudopatterns", pace=300, pseudopatterns=150, learning_rate=0.02)
    answers = slow.follow(session("AB"))[-11:]
    assert "".join(ITEMS[at] for at in answers.argmin(axis=1)) == "bcdfghijkmn"


@pytest.mark.parametrize("method", sorted(Settings().methods.keys() - {"none"}))
def test_every_method_acts_in_a_twin(method):
    plain, protected = (twin(own, pace=8).follow(session()) for own in ("none", method))
    assert not np.allclose(plain[-11:], protected[-11:], atol=1e-3)


def test_protection_begins_at_the_onset_or_at_the_first_loss():
    alone, late = twin("none").follow(session()), twin("rehearsal", onset=4).follow(session())
    assert np.flatnonzero(abs(alone - late).max(axis=1) > 1e-6)[0] == (25 + 4) * 11

    def after_an_error_on(material):
        steps = TwinSteps(ITEMS, TAUGHT)
        for name in "AB":
            steps.teach(name, TAUGHT[name][0])
        steps.note_error(material)
        steps.teach("B", TAUGHT["B"][0])
        steps.ask("A", ("a",))
        taken = steps.take()
        return twin("rehearsal", onset=None).follow(taken) - twin("none").follow(taken)

    assert abs(after_an_error_on("B")).max() < 1e-6 < abs(after_an_error_on("A")).max()


@pytest.mark.parametrize("compiled", [True, False])
def test_no_method_rehearses_a_sequence_before_it_is_shown(compiled):
    steps = TwinSteps(ITEMS, TAUGHT)
    for material in "A" + "B" * 30:
        steps.teach(material, TAUGHT[material][0])
    for cue in "ae":
        steps.ask("A", (cue,))
    shown, unseen = twin("rehearsal", pace=4, compiled=compiled).follow(steps.take())
    assert shown[ITEMS.index("b")] < 0.05 < 0.15 < unseen[ITEMS.index("f")]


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
