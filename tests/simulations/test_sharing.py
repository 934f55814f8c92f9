"""Runs that begin alike are computed once, and end exactly as they would have alone."""

from itertools import product

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import engine
from engine import InputError, Network, Outcome, Run, Simulation

OTHER_VALUES = {
    "network": ["rfn"],
    "item_units": [9],
    "hidden_units": [4],
    "target_units": [8],
    "tag_units": [2],
    "overlap": [0.5],
    "initial_weight": [0.1],
    "learning_rate": [0.3, 10],
    "momentum": [0.99],
    "criterion": [0.45],
    "mastery": [0.49],
    "max_epochs": [2],
    "shuffled": [True],
    "denoising": [0.5],
    "noise_share": [0.1],
    "jitter": [0.5],
    "candidates": [2],
    "counted_per": ["item"],
    "tested_network": [2],
    "correct_rms": [0.5],
    "lesion_units": [0.5],
    "lesion_weights": [0.5],
    "savings": [True],
    "record_every": [0, 2],
    "record_points": [1],
    "refresh": [
        "none",
        "rehearsal",
        "replay",
        "ewc",
        "lwf",
        "recollections",
        "pseudo-sequences",
        "frozen-core",
    ],
    "transfer": ["copy", "none"],
    "transfer_pseudopatterns": [7],
    "reject_within": [0.5],
    "reverberations": [0],
    "raw_share": [0.5],
    "adaptive_share": [0.5],
    "pseudopatterns": [0, 1],
    "pseudopattern_set": ["fixed"],
    "cued_share": [0.5],
    "interleaving": ["insert"],
    "burst": [2],
    "pseudo_sequence_length": [2],
    "pseudo_sequence_items": ["rounded"],
    "buffer": [1],
    "replayed": [2],
    "ewc_strength": [1e4],
    "lwf_share": [0.9],
}
SMALL = {"item_units": 8, "hidden_units": 5, "max_epochs": 6, "transfer_pseudopatterns": 30}
DEFAULTS = engine.Settings(**SMALL).as_dict()
FIXED = {name for name, setting in engine.Settings().declarations.items() if setting.fixed}


def some_settings(names, most):
    pairs = st.sampled_from([(name, value) for name in names for value in OTHER_VALUES[name]])
    return st.lists(pairs, max_size=most).map(dict)


phase = st.fixed_dictionaries(
    {"learn": st.sampled_from([["B"], ["B"], ["C"], ["A", "C"], []])},
    optional={"epochs": st.integers(1, 5), "transfer": st.booleans(), "refreshing": st.booleans()},
)
phases = st.lists(phase, min_size=1, max_size=3).map(lambda later: [{"learn": "A"}, *later])
change = st.fixed_dictionaries(
    {"phase": st.integers(1, 4), "settings": some_settings(sorted(OTHER_VALUES.keys() - FIXED), 1)},
    optional={
        "epoch": st.integers(0, 7),
        "update": st.integers(0, 40),
        "condition": st.sampled_from("xyz"),
        "lesion": st.just({"units": 0.3}),
    },
)
own = st.fixed_dictionaries({}, optional={"phases": phases})
condition = st.builds(dict.__or__, some_settings(OTHER_VALUES, 2), own)


def summary(outcome):
    curves = outcome.curves
    return outcome.rows, curves.epoch.tobytes(), curves.scores.rms.tobytes()


def assert_same_as_alone(**fields):
    try:
        simulation = Simulation.create_unchecked(
            materials={"A": ["a b c", "d e"], "B": "fgh", "C": "ij"}, replications=1, **fields
        )
    except InputError:
        return False
    alone, failed = [], 0
    for cell, name in product(simulation.cells(), simulation.conditions):
        try:
            alone.append(summary(Outcome.of(Run(simulation, name, 1, cell).finish())))
        except InputError:
            failed += 1
    if alone:
        together = engine.simulate(simulation, workers=1)
        assert [summary(each) for each in together.outcomes()] == alone
        assert len(together.failures) == failed
    return bool(alone)


@settings(max_examples=150)
@given(
    phases,
    st.lists(condition, min_size=3, max_size=3),
    st.lists(change, max_size=4),
    some_settings(OTHER_VALUES, 1),
    some_settings(OTHER_VALUES, 2),
)
def test_any_simulation_ends_as_its_runs_would_alone(shared, conditions, changes, base, swept):
    assume(
        assert_same_as_alone(
            settings=SMALL | base,
            phases=shared,
            conditions=dict(zip("xyz", conditions, strict=True)),
            changes=changes,
            sweep={name: [DEFAULTS[name], value] for name, value in swept.items()},
        )
    )


def test_no_setting_of_any_method_acts_sooner_than_it_declares():
    assert OTHER_VALUES.keys() == DEFAULTS.keys()
    for each in engine.Settings().declarations.values():
        for method in engine.Settings().methods_with(each.name) or [DEFAULTS["refresh"]]:
            base = {"refresh": method, "transfer_pseudopatterns": 1600}
            base |= {"interleaving": "insert"} if each.name == "burst" else {}
            sweep = {each.name: [DEFAULTS[each.name], OTHER_VALUES[each.name][0]]}
            assert assert_same_as_alone(settings=SMALL | base, conditions={"x": {}}, sweep=sweep)


def updates_made(simulation, monkeypatch):
    learn, made = Network.learn, []

    def counting(*arguments, **keywords):
        made.append((result := learn(*arguments, **keywords))[0])
        return result

    monkeypatch.setattr(Network, "learn", counting)
    engine.simulate(simulation.replace(replications=1), workers=1)
    return sum(made)


TIMED = Simulation.create(
    materials={"A": "ab", "B": "cd"},
    phases=[{"learn": "A", "epochs": 1000}, {"learn": "B", "epochs": 10}],
    settings={"transfer_pseudopatterns": 500},
)


def test_the_first_phase_the_transfer_and_an_unaffected_condition_are_made_once(monkeypatch):
    swept = TIMED.with_sweep(pseudopatterns=[1, 2, 3], lesion_units=[0, 0.5])
    assert updates_made(swept, monkeypatch) == 1000 + 500 + 10 * (2 + 3 + 4) + 10


def test_runs_part_only_at_the_epoch_of_a_change(monkeypatch):
    change = {"phase": 2, "epoch": 8, "condition": "cut", "settings": {"pseudopatterns": 0}}
    cut = TIMED.replace(conditions={"whole": {}, "cut": {}}, changes=[change])
    assert updates_made(cut, monkeypatch) == 1000 + 500 + 10 * 11 + 2


def test_a_few_runs_tell_their_phases_from_any_process():
    for workers in 1, 2:
        told = []
        engine.simulate(TIMED.replace(replications=1), workers, on_phase=told.append)
        assert {"refresh: phase 2 of 2 (B)", "none: phase 2 of 2 (B)"} <= set(told)
