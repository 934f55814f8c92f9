"""Each option does what its description says, which doing nothing would not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import Lesion, Run, Simulation, from_lines
from tests.engine.twins import items, new_run, reference_for, shown

TO_NET_1, TO_NET_2 = (1, "pseudopattern"), (2, "pseudopattern")


def share_binary(activities):
    return np.mean([set(each.input) <= {0, 1} for each in activities])


def test_lesion_weights_zeroes_that_share_of_each_layer():
    for weights in new_run(refresh="none", lesion_weights=0.3).finish().networks[0].weights():
        assert (weights == 0).mean() == pytest.approx(0.3, abs=0.001)


def test_a_scheduled_lesion_and_the_final_one_pick_their_units_apart():
    run = new_run(refresh="none", lesion_units=0.2)
    run.change(Lesion(units=0.2))
    assert 10 < (run.finish().networks[0].state()["hidden_alive"] == 0).sum() <= 20


def test_a_lesion_after_the_end_shows_in_the_curves_as_in_the_table():
    run = new_run(epochs=500, refresh="none").finish()
    before = run.recall().scores.rms
    run.change(Lesion(units=0.9))
    assert (run.curves().scores.rms[-1] == run.recall().scores.rms).all()
    assert (run.recall().scores.rms != before).all()


@pytest.mark.parametrize(("tag_units", "is_learned"), [(0, False), (30, True)])
def test_tags_tell_equal_cues_apart(tag_units, is_learned):
    simulation = Simulation.create(
        materials={"A": "xab", "B": "xcd"},
        phases=[{"learn": ["A", "B"]}],
        settings={"tag_units": tag_units, "max_epochs": 1500},
    )
    assert Run(simulation).finish().progress[0].learned == is_learned


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_raw_pseudopatterns_keep_their_binary_noise(share):
    run = new_run(raw_share=share, transfer_pseudopatterns=500)
    assert share_binary(shown(run, TO_NET_2)) == pytest.approx(share, abs=0.07)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_cued_pseudopatterns_start_from_new_items(share):
    run = new_run(cued_share=share, reverberations=0, transfer="copy", pseudopatterns=100)
    new = [item.tobytes() for item in items(run, "efg")]
    is_cued = [each.input[:100].tobytes() in new for each in shown(run, TO_NET_1)]
    assert np.mean(is_cued) == pytest.approx(share, abs=0.08)


@pytest.mark.parametrize(("kind", "is_binary"), [("real-valued", False), ("rounded", True)])
def test_pseudo_items_can_be_rounded(kind, is_binary):
    run = new_run(
        network="srn", refresh="pseudo-sequences", pseudo_sequence_items=kind, transfer="copy"
    )
    assert {set(each.target) <= {0, 1} for each in shown(run, TO_NET_1)} == {is_binary}


def test_adaptive_probes_follow_those_that_net_2_predicted_worst():
    run = new_run(
        network="feedforward", adaptive_share=1, transfer_pseudopatterns=1500, learning_rate=0
    )
    learner, made = reference_for(run.networks[1]), list(shown(run, TO_NET_2))
    first, later = made[:700], made[-700:]  # each within one round
    errors = [np.square(learner.forward(each.input)[1] - each.target).sum() for each in first]
    inputs = np.array([each.input for each in first])
    apart = np.array([np.abs(inputs - each.input).sum(axis=1) for each in later])
    parents = apart.argmin(axis=1)[apart.min(axis=1) < 25]
    assert len(parents) > 500
    assert min(errors[parent] for parent in parents) > np.quantile(errors, 0.85)


def test_a_new_line_replaces_a_recollection_with_the_same_cue():
    run = Run(
        from_lines("x a b\ny c d\nx e f").with_settings(max_epochs=1500, tag_units=0, mastery=0.02)
    ).finish()
    assert run.progress[2].learned
    assert [run.recall().sequences(f"line {n}") for n in (2, 3)] == [[[*"ycd"]], [[*"xef"]]]


@pytest.mark.parametrize("overlap", [0, 0.5, 1])
def test_overlap_is_the_share_of_a_code_that_is_copied(overlap):
    run = new_run(overlap=overlap, item_units=2000, hidden_units=2)
    agreement = (np.array(items(run, "efgh")) == items(run, "abcb")).mean(axis=1)
    assert_allclose(agreement, (1 + overlap) / 2, atol=0.04)
    assert_allclose(items(run, "abcd"), items(new_run(item_units=2000, hidden_units=2), "abcd"))


def kinds_learned(run):
    run.finish_stage()
    while not run.finished:
        run.advance(1)
        yield run.trainer.last_update


def test_shuffling_mixes_an_epoch_and_keeps_each_sequence_whole():
    run = new_run(shuffled=True, transfer="copy", pseudopatterns=40)
    order = "".join(
        "efg"[u.association - 4] if u.kind == "item" else "." for u in kinds_learned(run)
    )
    epochs = [order[start : start + 43] for start in (0, 43, 86)]
    assert all("efg" in epoch and epoch.count(".") == 40 for epoch in epochs)
    assert len(set(epochs)) > 1


@pytest.mark.parametrize(
    "settings", [{"transfer": "copy", "pseudopatterns": 2}, {"refresh": "replay", "replayed": 2}]
)
def test_old_patterns_can_be_counted_by_new_items_and_earlier_materials(settings):
    simulation = Simulation.create(
        materials={"A": "ab", "B": "cde", "C": "fghi"},
        phases=[{"learn": name, "epochs": 1} for name in "ABC"],
        settings={"counted_per": "item", **settings},
    )
    assert [each.interleaved for each in Run(simulation).finish().progress[:3]] == [
        0,
        2 * 2,
        2 * 3 * 2,
    ]


def test_denoising_spoils_inputs_and_leaves_their_copies_clean():
    run, spoiled = (
        new_run(epochs=200, network="rfn", denoising=0.6, noise_share=0.1, refresh="none"),
        [],
    )
    for activity in shown(run, (1, "item")):
        clean = run.materials.codes[
            run.materials.associations[run.trainer.last_update.association].item
        ]
        assert (activity.target[:100] == clean).all()
        spoiled.append([1 - activity.input[clean == 1].mean(), activity.input[clean == 0].mean()])
    assert_allclose(np.mean(spoiled, axis=0), [0.3 * 0.9, 0.3 * 0.1], atol=0.02)


def test_noise_has_the_share_that_is_asked_for():
    run = new_run(noise_share=0.1, reverberations=0, transfer_pseudopatterns=100)
    assert np.mean([each.input for each in shown(run, TO_NET_2)]) == pytest.approx(0.1, abs=0.01)


def test_jitter_keeps_pseudopatterns_from_settling():
    def spread(jitter):
        run = new_run(jitter=jitter, reverberations=30, initial_weight=0.1)
        return run.pseudopatterns(50).inputs.std(axis=0).mean()

    assert spread(1) > 100 * spread(0)


def test_candidates_even_out_the_targets():
    def rarest_share(candidates):
        run = Run(
            Simulation.create(
                materials={"A": ["a x", "b x", "c x", "d x", "e y"], "B": "f z"},
                settings={"network": "rfn", "candidates": candidates, "transfer": "copy"},
                labels=[*"xyz"],
            )
        ).finish()
        outputs, x, y = run.pseudopatterns(400).outputs[:, 100:], *items(run, "xy")
        return np.mean(np.square(outputs - y).sum(axis=1) < np.square(outputs - x).sum(axis=1))

    assert rarest_share(1) < 0.3 < 0.4 < rarest_share(10) < 0.6


def test_a_network_can_start_anew():
    run = new_run(epochs=300, refresh="none").finish()
    run.change(Lesion(anew=True))
    assert 0.45 < np.abs(run.networks[0].weights().output).max() <= 0.5


def test_likeness_draws_a_material_s_cues_toward_one_prototype():
    simulation = Simulation.create(
        materials={"A": ["a x", "b y"]}, settings={"item_units": 2000}, likeness={"A": 0.8}
    )
    a, b, x, y = items(Run(simulation), "abxy")
    assert_allclose([(a == b).mean(), (x == y).mean()], [0.5 + 0.8**2 / 2, 0.5], atol=0.04)


def test_hidden_units_used_counts_those_that_differ():
    def used(lesion):
        simulation = Simulation.create(
            materials={"A": "abcdefgh"}, more_measures=["hidden_units_used"]
        )
        (run := Run(simulation)).change(Lesion(units=lesion))
        return run.recall().scores.hidden_units_used

    assert_allclose(used(0.98), 1, rtol=1e-6)
    assert (used(0) > 8).all()
