"""Grammars against a regular expression, and what a network makes of them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import engine
from engine import InputError, Run, Simulation

REBER = re.compile("B(TS*X(S|X(T*VPX)*T*V(V|PS))|P(T*VPX)*T*V(V|PS))E")
GRAMMAR = engine.load("grammar")


@given(st.integers(0, 10_000))
def test_test_strings_are_grammatical_and_their_twins_are_not(seed):
    materials = GRAMMAR.replace(seed=seed).schedule("none").materials
    legal, illegal = (
        ["".join(s) for s in materials[name]] for name in ("Reber", "Reber (ungrammatical)")
    )
    assert len(set(legal)) == len(illegal) >= 15
    assert all(map(REBER.fullmatch, legal))
    assert not any(map(REBER.fullmatch, illegal))


def test_training_strings_are_grammatical_fresh_and_never_those_of_the_tests():
    run, letters = Run(GRAMMAR), []
    symbols = {run.materials.codes[s].tobytes(): s for s in "BTPSXVE"}
    while run.progress[0].epochs < 30:
        run.advance(1)
        letters.append(symbols[run.networks[0].activity.target[-100:].tobytes()])
    strings = [f"B{each}E" for each in "".join(letters).split("E")[:-1]]
    assert len(strings) == 30 * 20
    assert all(map(REBER.fullmatch, strings))
    assert len(set(strings)) > 40
    assert not set(map(tuple, strings)) & set(run.schedule.materials["Reber"])


def test_the_first_grammar_survives_only_with_refreshing():
    table = engine.simulate(GRAMMAR.replace(replications=1), workers=1).table()
    table = table.set_index(["condition", "material"])
    assert (
        table.test_accuracy["refresh", "Reber"] > 0.95 > 0.5 > table.test_accuracy["none", "Reber"]
    )
    familiarity = table.familiarity["refresh"]
    assert familiarity["Reber"] > 1.3 * familiarity["Reber (ungrammatical)"]


def test_listed_strings_that_branch_each_get_a_familiarity(rsrn):
    answer = rsrn(
        "simulate",
        Path(__file__).parents[1] / "samples/material/reber.toml",
        "--workers",
        1,
        "--out",
        "a",
    )
    assert "cannot be told apart" not in answer.err
    strings = pd.read_csv("a/recall.csv").groupby("material")
    low, high = (strings.familiarity.quantile(share) for share in (0.25, 0.75))
    assert low["grammatical"] > high["ungrammatical"]
    assert strings.next_symbol.mean()["grammatical"] > strings.next_symbol.mean()["ungrammatical"]


def test_familiarity_is_the_chance_of_what_comes_next():
    strings = ["x a p"] * 3 + ["x b q"]
    phases, settings = [{"learn": "A", "epochs": 1500}], {"learning_rate": 0.002}
    run = Run(Simulation.create(materials={"A": strings}, phases=phases, settings=settings))
    assert_allclose(run.finish().recall().scores.familiarity[-4:], [0.75, 1, 0.25, 1], atol=0.06)


@pytest.mark.parametrize("method", engine.Settings().methods)
def test_every_method_takes_grammars(method):
    brief = [{"learn": name, "epochs": 2} for name in GRAMMAR.grammars]
    simulation = GRAMMAR.replace(phases=brief, conditions={"x": {"refresh": method}})
    assert (
        Run(simulation.replace_unchecked(settings={"transfer": "copy"})).finish().progress[1].epochs
        == 2
    )


def test_a_frozen_core_keeps_its_recurrent_weights_and_no_others():
    run = Run(GRAMMAR.replace(conditions={"x": {"refresh": "frozen-core"}}))
    run.finish_stage()
    before = run.networks[0].weights()
    moved = [
        np.abs(new - old).max(axis=1)
        for new, old in zip(run.finish().networks[0].weights(), before, strict=True)
    ]
    assert moved[0][100:].max() < 1e-6 < 0.01 < min(moved[0][:100].mean(), moved[1].mean())


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"grammars": {"G": {"transitions": ["0 a 1", "1 b"]}}}, "'1 b' is not a state, a symbol"),
        ({"grammars": {"G": {"transitions": ["0 a 1", "1 b 0"]}}}, "hardly any strings"),
        ({"phases": [{"learn": "Reber"}]}, "give the phase of Reber epochs"),
        ({"phases": [{"learn": "Reber (ungrammatical)", "epochs": 1}]}, "is for tests"),
        ({"materials": {"Reber": "abc"}}, "both a material and a grammar"),
    ],
)
def test_a_mistake_in_a_grammar_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        GRAMMAR.replace(**fields)
