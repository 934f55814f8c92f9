"""Sleep, conditions with their own phases, material met twice, and the summaries of a course."""

import pytest
from numpy.testing import assert_array_equal

import engine
from engine import Run, Simulation
from tests.engine.twins import shown

MATERIALS = {"A": "abcde", "B": "fghij"}
A = {"learn": "A", "until": "mastery"}


def rows(simulation):
    results = engine.simulate(simulation.replace(replications=1), workers=1)
    return results.table().set_index(["condition", "material"]), results.curves()


def test_sleep_is_pseudopatterns_alone_and_brings_back_what_was_lost():
    phases = [A, {"learn": "B", "epochs": 200, "refreshing": False}]
    run = Run(
        Simulation.create(materials=MATERIALS, phases=[*phases, {"epochs": 200, "transfer": False}])
    )
    while run.phase < 3:
        run.finish_stage()
    assert run.progress[1].interleaved == 0
    before, net_2 = run.recall().scores.rms[:4].mean(), run.networks[1].weights()
    assert len(list(shown(run, (1, "pseudopattern")))) == run.progress[2].updates == 2000
    assert run.recall().scores.rms[:4].mean() < 0.1 < before
    assert_array_equal(run.networks[1].weights().hidden, net_2.hidden)


def test_sleep_without_refreshing_passes_its_epochs_and_changes_nothing():
    run = Run(Simulation.create(materials=MATERIALS, phases=[A, {"epochs": 50}]), "none").finish()
    assert (run.progress[1].epochs, run.progress[1].updates) == (50, 0)


def test_a_condition_has_its_own_phases_and_materials_and_shares_the_rest():
    conditions = {
        "shared": {},
        "reversed": {"phases": [{"learn": "B", "epochs": 7}, {"learn": "A", "epochs": 9}]},
        "third": {"materials": {"C": "xyz"}},
    }
    simulation = Simulation.create(materials=MATERIALS, conditions=conditions)
    table, _ = rows(simulation)
    assert list(table.epochs["reversed"]) == [9, 7]
    assert list(table.learned["third"].index) == ["A", "B", "C"]
    assert table.epochs["third", "A"] == table.epochs["shared", "A"]
    assert_array_equal(*(Run(simulation, c).materials.codes["j"] for c in ("shared", "third")))


def test_a_material_learned_in_several_phases_shows_its_whole_course():
    phases = [A, *[{"learn": "B", "epochs": 60}] * 4]
    table, curves = rows(Simulation.create(materials=MATERIALS, phases=phases).only("refresh"))
    assert table.epochs["refresh", "B"] == 240
    assert curves.total_epoch.max() == table.epochs["refresh"].sum()
    assert set(curves.phase) == {1, 2, 3, 4, 5}


def test_savings_are_of_the_epochs_that_were_needed_and_not_of_the_budget():
    def first_learning(phase):
        phases = [phase, {"learn": "B", "epochs": 100}]
        simulation = Simulation.create(
            materials=MATERIALS, phases=phases, settings={"savings": True}
        )
        return rows(simulation.only("none"))[0].loc["none", "A"]

    needed, fixed = first_learning({"learn": "A"}), first_learning({"learn": "A", "epochs": 5000})
    assert fixed.savings_share == pytest.approx(1 - fixed.relearning_epochs / needed.epochs)


def test_the_summaries_follow_from_the_curves():
    simulation = Simulation.create(
        materials=MATERIALS | {"C": "klmno"},
        settings={"overlap": 0.7, "pseudopatterns": 1},
        accuracy="nearest_correct",
    ).only("refresh")
    table, curves = rows(simulation)
    table, untrained = table.loc["refresh"], Run(simulation).recall().table()
    ends = curves.groupby(["material", "phase"]).nearest_correct.last()
    assert table.average_accuracy["A"] == pytest.approx(ends[:, 3].mean())
    assert table.forgetting["A"] == max(ends["A", 1], ends["A", 2]) - ends["A", 3]
    assert table.forgetting["B"] == ends["B", 2] - ends["B", 3]
    on_c = untrained.query("material == 'C'").nearest_correct.mean()
    assert table.forward_transfer["C"] == ends["C", 2] - on_c
    later = curves.query("material == 'A' and phase > 1").nearest_correct
    assert table.lowest_accuracy["A"] == later.min() < 1
    assert table.forgetting.isna()["C"] and table.forward_transfer.isna()["A"]


def test_no_lowest_point_is_claimed_for_a_phase_that_was_not_watched():
    table, _ = rows(Simulation.create(materials=MATERIALS, settings={"record_every": 0}))
    assert table.lowest_accuracy.isna().all()
