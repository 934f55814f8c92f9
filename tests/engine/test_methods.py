"""The rivals against the naive reference, and what each method costs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine import Run, Simulation
from tests.engine.twins import assert_same_weights, items, new_run, reference_for, shown

SMALL = {"item_units": 12, "hidden_units": 7}
kinds = st.sampled_from(["rsrn", "srn", "rfn", "feedforward"])


@given(kinds, st.sampled_from([0.5, 30, 1e5]))
def test_ewc_holds_each_weight_by_its_fisher_information(network, strength):
    run = new_run(network=network, refresh="ewc", ewc_strength=strength, **SMALL)
    run.finish_stage()
    reference = reference_for(run.networks[0])
    information = reference.fisher_information(reference.unrolled(items(run, "abcbd")))
    centres = [each.copy() for each in reference.weights]
    for _ in range(3):
        context = reference.neutral
        for item, next_item in zip(items(run, "efg"), items(run, "fgh"), strict=True):
            context = reference.learn_association(item, context, next_item)
            for weights, centre, held in zip(reference.weights, centres, information, strict=True):
                k = strength * held * 0.01 / (1 - 0.5)
                weights[:] = (weights + k * centre) / (1 + k)
    assert_same_weights(run.finish().networks[0], reference)


def test_ewc_comes_to_rest_where_the_error_and_every_penalty_balance():
    phases = [
        {"learn": name, "epochs": count}
        for name, count in zip("ABC", [40, 40, 20_000], strict=True)
    ]
    settings = {"refresh": "ewc", "ewc_strength": 200, "network": "rfn", "record_every": 0, **SMALL}
    materials = {"A": "ab", "B": "cd", "C": "ef"}
    run = Run(Simulation.create(materials=materials, phases=phases, settings=settings))
    penalties = []
    for cue in "ac":
        run.finish_stage()
        then = reference_for(run.networks[0])
        penalties.append((then.weights[1], then.fisher_information(items(run, cue))[1]))
    end = reference_for(run.finish().networks[0])
    pull = sum(200 * held * (end.weights[1] - centre) for centre, held in penalties)
    e, f = items(run, "ef")
    descent = end.descent(e, np.append(e, f))[1]
    assert np.abs(descent).max() > 0.1
    assert_allclose(pull, descent, atol=0.01)


@given(kinds, st.floats(0.01, 1))
def test_lwf_descends_the_blend_of_two_errors(network, share):
    run = new_run(network=network, refresh="lwf", lwf_share=share, **SMALL)
    run.finish_stage()
    reference, new = reference_for(run.networks[0]), items(run, "efgh")
    responses = [reference.forward(each)[1] for each in reference.unrolled(new)]
    for _ in range(3):
        context = reference.neutral
        for position, response in enumerate(responses):
            given = np.concatenate([new[position], context])
            true = np.concatenate([given[: reference.copy_units], new[position + 1]])
            target = (1 - share) * true + share * response
            target[12 : reference.copy_units] = true[
                12 : reference.copy_units
            ]  # the context's copy
            context = reference.update(given, target)[: len(reference.neutral)]
    assert_same_weights(run.finish().networks[0], reference)


@given(kinds, st.integers(1, 6), st.integers(1, 5))
def test_replay_teaches_true_items_from_a_bounded_buffer(network, buffer, replayed):
    run = new_run(network=network, refresh="replay", buffer=buffer, replayed=replayed, **SMALL)
    run.finish_stage()
    reference, old = reference_for(run.networks[0]), items(run, "abcbd")
    inputs, met, hidden = np.array(reference.unrolled(old)), [], None
    while not run.finished:
        run.advance(1)
        _, kind, association = run.trainer.last_update
        if kind == "item":
            step = run.materials.associations[association]
            context = reference.neutral if step.position == 1 else hidden
            hidden = reference.learn_association(
                *items(run, [step.item]), context, *items(run, [step.next_item])
            )
            continue
        activity = run.networks[0].activity
        gaps = np.abs(inputs - activity.input).max(axis=1)
        gaps += np.abs(np.array(old[1:]) - activity.target[-12:]).max(axis=1)
        met.append(at := gaps.argmin())
        reference.update(inputs[at], np.append(inputs[at][: reference.copy_units], old[at + 1]))
    assert_same_weights(run.networks[0], reference)
    assert len(met) == 3 * replayed
    assert len(set(met)) == min(buffer, 4, len(met))
    assert run.cost.stored_values == min(buffer, 4) * (inputs.shape[1] + 12)


def test_a_full_buffer_holds_every_item_met_equally_often():
    simulation = Simulation.create(
        materials={"A": "abcd", "B": "efgh", "C": "ij"},
        phases=[{"learn": name, "epochs": 1} for name in "ABC"],
        settings={"refresh": "replay", "buffer": 1, "replayed": 1, "network": "rfn", **SMALL},
    )
    kept = []
    for replication in range(1, 301):
        run = Run(simulation, replication=replication)
        last = list(shown(run, (1, "rehearsal")))[-1].input
        kept += [symbol for symbol in "abcefg" if (run.materials.codes[symbol] == last).all()]
    assert [kept.count(symbol) for symbol in "abcefg"] == pytest.approx([50] * 6, abs=20)


WEIGHTS = 20 * 7 + 8 * 31
OWN_UPDATES = 3 * 4 + 3 * 3


@pytest.mark.parametrize(
    ("settings", "updates", "other_passes", "stored"),
    [
        ({"refresh": "none"}, 0, 0, 0),
        ({"refresh": "rehearsal"}, 3 * 4, 0, 5 * 12),
        ({"refresh": "replay", "buffer": 2}, 3 * 10, 4, 2 * 31),
        ({"refresh": "ewc"}, 0, 4, 2 * WEIGHTS),
        ({"refresh": "lwf"}, 0, 3, 3 * 31),
        ({"transfer_pseudopatterns": 50}, 50 + 30, 6 * (50 + 30), WEIGHTS),
        ({"transfer": "copy", "reverberations": 2}, 30, 3 * 30, WEIGHTS),
        ({"transfer": "copy", "pseudopattern_set": "fixed"}, 30, 6 * 10, WEIGHTS + 10 * 50),
    ],
)
def test_the_cost_is_what_counting_by_hand_gives(settings, updates, other_passes, stored):
    total = OWN_UPDATES + updates
    assert new_run(**settings, **SMALL).finish().cost == (total, total + other_passes, stored)
