"""A run gives the same result however it is stepped, watched, copied or stored."""

import io
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError, Lesion, Run, Settings, Simulation, load, load_run, save_run
from engine.simulation.files import from_toml, to_toml

SAMPLES = Path(__file__).parents[1] / "samples"

procedures = st.sampled_from(
    [
        {},
        {"interleaving": "insert", "burst": 2},
        {"interleaving": "replace", "pseudopatterns": 1},
        {"refresh": "none"},
        {"refresh": "rehearsal"},
        {"refresh": "replay", "buffer": 3, "replayed": 4},
        {"refresh": "ewc", "ewc_strength": 5},
        {"refresh": "lwf"},
        {"refresh": "recollections", "learning_rate": 0.2, "hidden_units": 30},
        {"refresh": "pseudo-sequences", "network": "srn"},
        {"pseudopattern_set": "fixed-to-criterion", "transfer": "copy"},
        {"adaptive_share": 0.5, "reject_within": 0.45, "cued_share": 0.3, "raw_share": 0.2},
    ]
)


def small(**settings):
    base = {"item_units": 20, "hidden_units": 9, "max_epochs": 170}
    method = Settings(refresh=settings.get("refresh", "pseudopatterns")).method
    if method.uses_net_2 and "transfer" not in settings:
        base["transfer_pseudopatterns"] = 1600
    materials = {"A": ["abc", "dbe"], "B": "fghg", "C": "ij"}
    phases = [{"learn": "A", "until": "mastery"}, {"learn": "B", "until": "mastery"}]
    phases += [{"learn": "C"}, {"epochs": 9, "transfer": False}]
    return Simulation.create(materials=materials, phases=phases, settings=base | settings)


def ending(run):
    states = [network.state() for network in run.finish().networks]
    return (
        run.progress,
        run.cost,
        [{name: each.tobytes() for name, each in s.items()} for s in states],
    )


@given(procedures, st.lists(st.integers(0, 700), min_size=1).filter(lambda steps: sum(steps) > 99))
def test_step_size_and_watching_change_nothing(procedure, steps):
    stepped = Run(small(**procedure))
    for step in cycle(steps):
        before = stepped.updates
        stepped.advance(step)
        if stepped.finished:
            break
        assert stepped.updates == before + step
        stepped.recall()
        stepped.finish_epoch()
    whole = Run(small(**procedure)).finish()
    assert [r.raw.tobytes() for r in stepped.records] == [r.raw.tobytes() for r in whole.records]
    assert ending(stepped) == ending(whole)


@pytest.mark.parametrize("network", [0, 3])
def test_there_are_only_two_networks_to_watch(network):
    run = Run(small())
    for watch in run.recall, lambda network: run.pseudopatterns(1, network):
        with pytest.raises(InputError, match="1 for NET 1 or 2 for NET 2"):
            watch(network)


@given(procedures, st.integers(0, 40))
def test_recording_changes_nothing(procedure, every):
    assert ending(Run(small(**procedure, record_every=every))) == ending(Run(small(**procedure)))


@given(procedures, st.integers(0, 7000))
def test_a_copied_or_saved_run_continues_exactly(procedure, updates):
    run = Run(small(**procedure))
    run.advance(updates)
    run.change(Lesion(units=0.2, weights=0.1), momentum=0.4)
    save_run(run, file := io.BytesIO())
    twin = run.copy()
    assert ending(load_run(file)) == ending(twin) == ending(run)


changes = st.sampled_from(
    [
        {"learning_rate": 0.03},
        {"pseudopatterns": 3},
        {"refresh": "none"},
        {"refresh": "rehearsal"},
        {"refresh": "recollections"},
        {"refresh": "replay", "buffer": 2},
        {"refresh": "ewc"},
        {"refresh": "lwf"},
        {"pseudopattern_set": "fixed"},
        {"transfer": "none"},
        {"max_epochs": 5},
        {"lesion": Lesion(network=2, units=0.3)},
        {"lesion": Lesion(weights=0.2, hidden=(1,))},
    ]
)


@given(st.lists(st.tuples(st.integers(0, 2500) | st.none(), changes), min_size=1, max_size=5))
def test_changes_by_hand_are_reproduced_from_the_simulation_file(interventions):
    run = Run(small())
    for updates, change in interventions:
        run.finish_stage() if updates is None else run.advance(updates)
        with suppress(InputError):  # a setting that the present method does not use
            run.change(**change)
    assert ending(Run(from_toml(to_toml(run.simulation), Path("again.toml")))) == ending(run)


def test_conditions_share_items_and_weights_and_replications_do_not():
    def start(condition, replication, seed=1):
        run = Run(small().replace(seed=seed), condition, replication)
        return run.networks[0].state()["hidden_weights"].tobytes(), run.materials.codes[
            "a"
        ].tobytes()

    assert start("refresh", 1) == start("none", 1)
    assert len({*start("none", 1), *start("none", 2), *start("none", 1, seed=2)}) == 6


def test_stages_follow_the_procedure():
    run, stages = Run(load("self-refreshing")), []
    while not run.finished:
        stages.append((run.phase, run.stage))
        run.finish_stage()
    assert stages == [(1, "learning"), (2, "transfer"), (2, "learning")]
    second = run.progress[1]
    assert (second.transferred, second.interleaved) == (10_000, 10 * second.epochs)


def test_learning_stops_at_the_first_epoch_that_meets_the_criterion():
    run = Run(load("self-refreshing").with_settings(record_points=1000)).finish()
    curves = run.curves()
    on_b = curves.scores.summary(run.materials.rows["B"])["incorrect_units"][curves.phase == 2]
    assert len(on_b) == run.progress[1].epochs + 1
    assert on_b[-1] == 0 < on_b[:-1].min()


def test_a_long_run_records_few_tests():
    simulation = small(learning_rate=0, max_epochs=100_000, item_units=4, hidden_units=2)
    run = Run(simulation, "none")
    run.finish_stage()
    assert run.curves().epoch[-1] == 100_000
    assert len(run.records) < 500


@pytest.mark.parametrize("interleaving", ["insert", "replace"])
def test_bursts_come_at_their_nominal_rate(interleaving):
    simulation = load("self-refreshing").replace(phases=[{"learn": n, "epochs": 900} for n in "AB"])
    run = Run(simulation.with_settings(interleaving=interleaving, pseudopatterns=3)).finish()
    assert run.progress[1].interleaved / 900 == pytest.approx(3, abs=0.2)
    real = (run.progress[1].updates - 10_000 - run.progress[1].interleaved) / 900
    assert real == pytest.approx(10 if interleaving == "insert" else 7, abs=0.2)


def test_rejected_pseudo_inputs_never_reach_net_2():
    run = Run(load("snapshot-transfer").with_settings(transfer_pseudopatterns=1000))
    run.finish_stage()
    learned = np.array([run.materials.codes[f"in{number}"] for number in range(1, 21)])
    while not run.finished:
        run.advance(1)
        assert np.sqrt(np.square(run.networks[1].activity.input - learned).mean(1)).min() >= 0.5
    assert 0 < run.progress[1].transferred < run.progress[1].probes == 1000


@pytest.mark.parametrize("condition", ["refresh", "none"])
def test_a_change_by_epoch_comes_at_that_epoch_whatever_the_transfer(condition):
    change = {"phase": 2, "epoch": 70, "lesion": {"units": 0.5}}
    by_hand = Run(small(), condition)
    while (by_hand.phase, by_hand.progress[-1].epochs) != (2, 70):
        by_hand.finish_epoch()
    by_hand.change(Lesion(units=0.5))
    assert ending(Run(small().replace(changes=[change]), condition)) == ending(by_hand)


def test_a_change_that_its_phase_never_reaches_shows_in_the_last_test():
    late = {"phase": 4, "epoch": 9999, "lesion": {"units": 1}}
    run = Run(small().replace(changes=[late])).finish()
    assert not run.recall().states.hidden.any()
    assert (run.curves().scores.rms[-1] == run.recall().scores.rms).all()


def test_sizes_cannot_change_during_a_run():
    run = Run(small())
    with pytest.raises(InputError, match="hidden_units cannot change"):
        run.change(hidden_units=5)
    assert not run.simulation.changes


def test_a_run_saved_in_format_1_still_opens():
    run = load_run(SAMPLES / "run-format-1.npz")
    assert (run.phase, run.stage, run.updates) == (2, "learning", 45)
    assert run.finish().progress[1].epochs == 5


@pytest.mark.parametrize("keep", [0, 100, 0.5])
def test_a_truncated_run_is_refused(tmp_path, keep):
    whole = (SAMPLES / "run-format-1.npz").read_bytes()
    (path := tmp_path / "cut.npz").write_bytes(
        whole[: int(keep * len(whole)) if keep < 1 else keep]
    )
    with pytest.raises(InputError, match=r"cut\.npz is damaged"):
        load_run(path)


def test_another_kind_of_file_or_a_newer_one_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds networks, not a run"):
        load_run(SAMPLES / "networks-format-1.npz")
    with monkeypatch.context() as future:
        future.setattr("engine.files.archive.FORMAT", 3)
        save_run(Run(small()), tmp_path / "new.npz")
    with pytest.raises(InputError, match="newer RSRN Lab"):
        load_run(tmp_path / "new.npz")
