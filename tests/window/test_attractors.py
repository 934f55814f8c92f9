import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import attractors


def shares_of_a(run, network=1):
    states = attractors.States(run.materials, run.settings.item_units)
    basins = attractors.basins(run.networks[network - 1], states)
    assert basins.shares.sum() + basins.share_nowhere == pytest.approx(1)
    return basins.shares[np.array(states.materials) == "A"].sum()


def test_attractors_form_pass_to_net_2_and_are_wiped_out_without_refreshing():
    simulation = engine.load("self-refreshing")
    run = engine.Run(simulation, "refresh")
    assert shares_of_a(run) == 0
    run.finish_stage()
    assert (shares_of_a(run) > 0.5, shares_of_a(run, 2)) == (True, 0)
    run.finish()
    assert min(shares_of_a(run), shares_of_a(run, 2)) > 0.3
    assert shares_of_a(engine.Run(simulation, "none").finish()) < 0.05


@pytest.mark.parametrize(("name", "labels"), [("digits", "0123456789"), ("letters", "MEORFLIGHT")])
def test_a_path_that_lands_ends_at_the_marker_of_its_class_or_letter(name, labels):
    run = engine.Run(engine.load(name))
    run.finish_stage()
    states = attractors.States(run.materials, run.settings.item_units)
    basins = attractors.basins(run.networks[0], states)
    landed = basins.landings != attractors.NOWHERE
    assert states.labels == list(labels)
    assert landed.mean() > 0.5
    gaps = np.hypot(*(basins.paths[-2, landed] - states.places[basins.landings[landed]]).T)
    assert np.median(gaps) < 0.1


def test_the_projection_puts_states_evenly_on_the_circle_and_a_blank_in_the_middle():
    states = attractors.States(engine.Run(engine.load("self-refreshing")).materials, 100)
    assert states.labels.count("a5") == 1  # although it occurs twice
    points = states.project(states.codes)
    np.testing.assert_allclose(np.hypot(*points.T), 1, atol=1e-4)
    assert np.ptp(np.hypot(*np.diff(points, axis=0).T)) < 1e-4
    np.testing.assert_allclose(states.project(np.full(150, 0.5)), 0, atol=1e-6)


@given(st.floats(0, 1), st.integers(0, 1000))
def test_corruption_replaces_the_share_asked_for(share, seed):
    pattern = attractors.corrupted(np.full(150, 0.5), share, np.random.default_rng(seed))
    assert (pattern != 0.5).sum() == round(share * 150)


def test_similarity_is_pearsons_correlation():
    hidden = np.random.default_rng(1).random((6, 20))
    np.testing.assert_allclose(attractors.similarity(hidden), np.corrcoef(hidden))
    assert not attractors.similarity(np.zeros((3, 20))).any()
