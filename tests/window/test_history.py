from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import InputError, Lesion, Run, Simulation
from engine.files import archive
from engine.history import END, START, History, Moment, Stage, load_history, save_history
from engine.history.history import MAX_BRANCHES
from engine.simulation.files import from_toml, to_toml

SAMPLE = Path(__file__).parents[1] / "samples" / "history-format-1.rsrn"
SMALL = {"item_units": 16, "hidden_units": 12, "transfer_pseudopatterns": 500, "max_epochs": 60}


def small(**settings):
    return Simulation.create(materials={"A": "abcd", "B": "efgh"}, settings=SMALL | settings)


def assert_same(first, second):
    assert first.progress == second.progress
    assert [each[:2] for each in first.records] == [each[:2] for each in second.records]
    for mine, theirs in zip(first.networks, second.networks, strict=True):
        np.testing.assert_equal(mine.state(), theirs.state())


def test_conditions_keep_pace_and_end_as_they_would_alone():
    history = History(small())
    while not history.finished:
        history.advance(37)
        refresh, none = (branch.moment for branch in history.branches)
        assert refresh.stage != none.stage or refresh == none
        if refresh.stage.phase == 1:  # where they are one network, even within an epoch
            assert len({branch.run.updates for branch in history.branches}) == 1
    for branch in history.branches:
        assert_same(branch.run, Run(small(), branch.name).finish())


def test_net_2_is_tested_at_even_steps_of_a_transfer_and_at_its_end():
    history = History(small())
    history.go_to(END)
    assert [moment.done for moment in history.branches[0].transfers] == [0, 128, 256, 384, 500]


@given(st.lists(st.integers(0, 1400), min_size=1, max_size=4))
def test_any_update_is_reached_exactly_from_anywhere(updates):
    history = History(small())
    for update in updates:
        history.go_to_update(update)
        direct = Run(small())
        direct.advance(update)
        assert_same(history.selected.run, direct)


def test_rewinding_is_exact_and_bounded_when_checkpoints_are_thinned():
    simulation = engine.load("self-refreshing").with_settings(transfer_pseudopatterns=100_000)
    history = History(simulation, memory=12 * 2**20)
    history.go_to(END)
    kept = [run for branch in history.branches for run in branch.checkpoints]
    assert len(kept) > 4
    assert sum(b.checkpoint_bytes * len(b.checkpoints) for b in history.branches) <= history.memory
    history.go_to_update(77_777)
    direct = Run(simulation)
    direct.advance(77_777)
    assert_same(history.selected.run, direct)


def test_curves_are_recorded_for_watching_without_changing_the_run():
    history, unwatched = History(small(record_every=0)), Run(small(record_every=0)).finish()
    history.go_to(END)
    assert len(history.selected.run.records) > len(unwatched.records)
    np.testing.assert_equal(history.selected.run.networks[0].state(), unwatched.networks[0].state())


def test_a_branch_without_a_transfer_waits_at_its_next_moment():
    history = History(small())
    history.go_to(Moment(Stage(2, False), 123))
    assert [each.moment for each in history.branches] == [(Stage(2, False), 123), Moment.epoch(2)]


INTERVENTIONS = st.sampled_from(
    [
        {"learning_rate": 0.05},
        {"pseudopatterns": 0},
        {"transfer": "none"},
        {"refresh": "pseudopatterns"},
        {"refresh": "none"},
        {"hidden_units": 8},
        {"lesion": Lesion(units=0.3, weights=0.1)},
        {"lesion": Lesion(network=2, hidden=(1,))},
    ]
)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 1500), INTERVENTIONS), max_size=5))
def test_the_exported_simulation_and_a_replay_reproduce_every_branch(steps):
    history = History(small())
    for branch, update, intervention in steps:
        history.selected = history.branches[branch % len(history.branches)]
        history.go_to_update(update)
        with suppress(InputError):  # a setting that the branch's method does not use
            if update % 2 or "lesion" in intervention:
                history.fork(**intervention)
            else:
                history.try_settings(**intervention)
                list(history.catch_up())
    history.go_to(END)
    exported = from_toml(to_toml(history.as_simulation()), Path("by-hand.toml"))
    for _ in "first pass", "replay":
        for branch in history.branches:
            assert_same(branch.run, Run(exported, branch.name).finish())
        history.go_to(START)
        history.go_to(END)


def test_a_branch_made_before_its_parents_change_does_not_inherit_it():
    history = History(small())
    history.go_to(Moment.epoch(1, 30))
    history.fork(momentum=0.1)
    history.go_to(Moment.epoch(1, 10))
    history.fork(learning_rate=0.02)
    history.go_to(END)
    settings = history.selected.run.settings
    assert (settings.momentum, settings.learning_rate) == (0.5, 0.02)


def test_changes_at_one_moment_make_one_branch_and_branches_are_limited():
    history = History(small())
    history.fork(momentum=0.1)
    history.fork(learning_rate=0.02)
    assert history.selected.name == "momentum 0.1, learning_rate 0.02"
    while len(history.branches) < MAX_BRANCHES:
        history.advance(1)
        history.fork(momentum=0.2)
    history.advance(1)
    with pytest.raises(InputError, match="Remove one first"):
        history.fork(momentum=0.3)


def test_a_diverging_branch_stops_and_the_others_go_on():
    history = History(engine.load("self-refreshing"))
    wild = history.fork(learning_rate=10, momentum=0.99)
    history.go_to(END)
    assert "diverged" in wild.failure
    assert [branch.run.finished for branch in history.branches] == [True, True, False]


def test_a_saved_history_continues_and_rewinds_exactly(tmp_path):
    history = History(small())
    history.go_to_update(777)
    history.fork(lesion=Lesion(units=0.2))
    history.advance(5)
    save_history(history, tmp_path / "work.rsrn")
    reopened = load_history(tmp_path / "work.rsrn")
    assert (reopened.selected.name, reopened.horizon) == (history.selected.name, history.horizon)
    for moment in END, Moment.epoch(1, 3):
        for each in history, reopened:
            each.go_to(moment)
        for mine, theirs in zip(history.branches, reopened.branches, strict=True):
            assert_same(mine.run, theirs.run)


def test_a_fresh_start_is_saved_with_its_replication_and_cell(tmp_path):
    swept = small().with_sweep(momentum=[0.5, 0.2])
    history = History(swept, replication=3, cell={"momentum": 0.2}, first="none")
    history.go_to_update(50)
    history.try_settings(hidden_units=8)
    list(history.catch_up())
    save_history(history, tmp_path / "work.rsrn")
    reopened = load_history(tmp_path / "work.rsrn")
    reopened.go_to(END)
    alone = Run(small(hidden_units=8, momentum=0.2), "none", 3).finish()
    assert_same(reopened.selected.run, alone)
    assert_same(Run(reopened.as_simulation(), "Hidden units 8", 3).finish(), alone)


def test_the_sample_keeps_opening():
    history = load_history(SAMPLE)
    assert [branch.name for branch in history.branches] == ["refresh", "pseudopatterns 0"]
    assert history.moment == Moment.epoch(2, 2)
    history.go_to(END)
    assert history.selected.run.finished


def test_bad_files_get_one_line(tmp_path, monkeypatch):
    path = tmp_path / "bad.rsrn"
    for content in b"", b"W5NGP", SAMPLE.read_bytes()[:5000]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"bad\.rsrn is damaged"):
            load_history(path)
    engine.save_run(Run(small()), path)
    with pytest.raises(InputError, match="holds a run, not"):
        load_history(path)
    with monkeypatch.context() as future:
        future.setattr(archive, "FORMAT", 99)
        save_history(History(small()), path)
    with pytest.raises(InputError, match="newer"):
        load_history(path)


def test_going_forward_goes_on_from_the_present_and_repeats_no_work():
    history = History(engine.load("self-refreshing"))
    history.go_to_update(100)
    present = history.selected.run
    history.go_to_update(110)
    assert history.selected.run is present
