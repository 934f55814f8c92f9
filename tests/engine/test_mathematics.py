"""The engine against the naive reference, and the reference against finite differences."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from engine import Lesion, Network, Settings
from tests.engine.reference import Reference, logistic
from tests.engine.twins import assert_same_weights, items, new_run, reference_for

kinds = st.sampled_from(["rsrn", "srn", "rfn", "feedforward"])
sizes = st.integers(3, 140)


def test_the_reference_descends_the_gradient_of_cross_entropy():
    random = np.random.default_rng(0)
    reference = Reference(random.normal(size=(8, 3)), random.normal(size=(4, 11)), True, True)
    pattern = random.random(7), random.random(11)
    for weights, descent in zip(reference.weights, reference.descent(*pattern), strict=True):
        for at in np.ndindex(weights.shape):
            weights[at] += 1e-6
            above = reference.cross_entropy(*pattern)
            weights[at] -= 2e-6
            below = reference.cross_entropy(*pattern)
            weights[at] += 1e-6
            assert descent[at] == pytest.approx((below - above) / 2e-6, abs=1e-7)


@given(kinds, sizes, sizes, st.floats(0.001, 0.05), st.floats(0, 0.9))
@example("rsrn", 100, 50, 0.01, 0.5)
@example("rsrn", 64, 64, 0.01, 0.5)
@example("rfn", 63, 63, 0.01, 0.5)
def test_learning_a_sequence(network, item_units, hidden_units, rate, momentum):
    run = new_run(
        network=network,
        item_units=item_units,
        hidden_units=hidden_units,
        learning_rate=rate,
        momentum=momentum,
        record_every=0,
    )
    reference = reference_for(run.networks[0])
    run.finish_stage()
    for _ in range(3):
        reference.learn_sequence(items(run, "abcbd"), rate=rate, momentum=momentum)
    assert_same_weights(run.networks[0], reference)


@given(kinds, sizes, sizes, st.integers(0, 6), st.integers(1, 110))
def test_pseudopatterns(network, item_units, hidden_units, cycles, count):
    source = new_run(network=network, item_units=item_units, hidden_units=hidden_units).networks[0]
    noise = np.random.default_rng(count).integers(0, 2, (count, source.sizes.input_units))
    reference = reference_for(source)
    inputs, outputs = zip(*(reference.pseudopattern(row, cycles) for row in noise), strict=True)
    made = source.respond(noise, cycles)
    assert_allclose(made.inputs, inputs, atol=2e-5)
    assert_allclose(made.outputs, outputs, atol=2e-5)
    assert_array_equal(source.reverberate(noise, cycles).outputs[-1], made.outputs)


@given(kinds, sizes, sizes)
def test_closed_loop_recall_and_its_measures(network, item_units, hidden_units):
    run = new_run(network=network, item_units=item_units, hidden_units=hidden_units)
    run.finish_stage()
    recalled = reference_for(run.networks[0]).recall(run.materials.codes["a"], 4)
    errors = np.abs(recalled - items(run, "bcbd"))
    distances = np.square(recalled[:, None] - items(run, "abcdefgh")).sum(axis=-1)

    recall = run.recall()
    assert_allclose(recall.states.outputs[:4], recalled, atol=1e-5)
    assert_array_equal(recall.scores.incorrect_units[:4], (errors > 0.1).sum(axis=1))
    assert_array_equal(recall.scores.wrong_side_units[:4], (errors > 0.5).sum(axis=1))
    assert_allclose(recall.scores.rms[:4], np.sqrt(np.square(errors).mean(axis=1)), atol=1e-5)
    assert recall.sequences("A") == [["a", *("abcdefgh"[i] for i in distances.argmin(axis=1))]]


@pytest.mark.parametrize("interleaving", ["between", "insert", "replace"])
def test_transfer_and_interleaving_update_by_update(interleaving):
    """Whatever the engine presents is checked, and the reference learns the same."""
    run = new_run(transfer_pseudopatterns=20, pseudopatterns=2, interleaving=interleaving)
    run.finish_stage()
    references = [reference_for(network) for network in run.networks]
    hidden, kinds_seen = None, set()
    while not run.finished:
        run.advance(1)
        learner, kind, association = run.trainer.last_update
        kinds_seen.add((learner, kind))
        shown = run.networks[learner - 1].activity
        if kind == "pseudopattern":
            answer = references[2 - learner].forward(shown.input)[1]
            hidden = references[learner - 1].update(shown.input, answer)
        else:
            step = run.materials.associations[association]
            context = references[0].neutral if step.position == 1 else hidden
            item, next_item = items(run, [step.item, step.next_item])
            hidden = references[0].learn_association(item, context, next_item)
    assert kinds_seen == {(2, "pseudopattern"), (1, "pseudopattern"), (1, "item")}
    for network, reference in zip(run.networks, references, strict=True):
        assert_same_weights(network, reference)


def test_pseudo_sequences_are_the_source_recalling_from_noise():
    run = new_run(network="srn", refresh="pseudo-sequences", pseudo_sequence_length=4)
    run.finish_stage()
    source = reference_for(run.networks[0])
    for _ in range(2):
        shown = []
        for _ in range(4):
            run.advance(1)
            shown.append(run.networks[1].activity)
        cue = shown[0].input[:100]
        assert set(cue) == {0, 1}
        assert set(shown[0].input[100:]) == {0.5}
        assert_allclose([each.target for each in shown], source.recall(cue, 4), atol=1e-5)
        assert_array_equal(shown[2].input, np.concatenate([shown[1].target, shown[1].hidden]))


@given(kinds, sizes, sizes, st.sampled_from([np.float64, np.float32, np.int8, bool]))
def test_training_and_gradients_on_plain_arrays(network, item_units, hidden_units, kind):
    net = new_run(network=network, item_units=item_units, hidden_units=hidden_units).networks[0]
    reference, random = reference_for(net), np.random.default_rng(item_units)
    inputs = random.integers(0, 2, (net.sizes.input_units, 5)).astype(kind).T
    targets = random.integers(0, 2, (5, net.sizes.output_units)).astype(kind)
    descents = [reference.descent(*pair) for pair in zip(inputs, targets, strict=True)]
    for layer, gradient in enumerate(net.gradients(inputs, targets)):
        assert_allclose(-gradient, sum(each[layer] for each in descents), atol=1e-4)

    net.train(inputs, targets, rate=0.02, momentum=0.3)
    for pair in zip(inputs, targets, strict=True):
        reference.update(*pair, rate=0.02, momentum=0.3)
    assert_same_weights(net, reference)


def test_the_logistic_is_within_a_millionth():
    network = Network(Settings(network="feedforward", item_units=1, hidden_units=1).sizes)
    network.restore(network.state() | {"hidden_weights": np.array([[1.0], [0.0]])})
    nets = np.append(np.linspace(-40, 40, 200_001), [-700, 700]).astype(np.float32)[:, None]
    assert np.abs(network.respond(nets).hidden - logistic(nets.astype(float))).max() < 2e-7


def test_a_lesioned_unit_stays_silent_and_learns_nothing():
    run = new_run()
    run.change(Lesion(hidden=(3,)))
    before = run.networks[0].state()
    after = run.finish().networks[0].state()
    assert not run.recall().states.hidden[:, 2].any()
    assert_array_equal(after["hidden_weights"][:, 2], before["hidden_weights"][:, 2])
    assert (after["hidden_weights"][-1, 3] != before["hidden_weights"][-1, 3]).all()
