"""The model shows what it is known for."""

import string

import pytest

import engine


def means(simulation, measure):
    table = engine.simulate(simulation, workers=1).table()
    return table.groupby(["condition", "material"])[measure].mean()


def test_pseudopatterns_overcome_forgetting():
    simulation = engine.load("self-refreshing").replace(replications=20)
    table = engine.simulate(simulation.with_settings(record_every=0), workers=1).table()
    on_a = table[table.material == "A"].groupby("condition").incorrect_units.mean()
    assert on_a["refresh"] < 6
    assert on_a["none"] > 400
    assert table.learned.all()


def test_rehearsal_and_its_absence_bound_refreshing():
    simulation = engine.load("self-refreshing").with_bounds().replace(replications=3)
    errors = means(simulation.with_settings(mastery=0.1), "rms")
    assert errors["rehearsal", "A"] < errors["refresh", "A"] < errors["none", "A"]


def test_after_five_sequences_the_papers_procedure_is_inexact_but_has_not_forgotten():
    simulation = engine.load("capacity")
    five = {name: simulation.materials[name] for name in list(simulation.materials)[:5]}
    simulation = simulation.replace(
        materials=five, phases=simulation.phases[:5], conditions={"paper": {}}, replications=1
    )
    earlier = engine.simulate(simulation, workers=1).table().query("material != 'S5'")
    assert earlier.items_correct.mean() < 0.5 < 0.75 < earlier.nearest_correct.mean()


def test_cutting_the_transfer_spares_old_lists_and_loses_later_ones():
    errors = means(engine.load("amnesia").replace(replications=2), "rms")
    assert errors["no-transfer", "L1"] < 0.2 < errors["no-transfer", "L3"]
    assert errors["intact", "L1"] < 0.2 < errors["no-refreshing", "L1"]


@pytest.mark.parametrize("seed", [11, 12])
def test_five_sequences_in_a_row_are_kept_by_default(seed):
    lines = "\n".join(string.ascii_letters[start : start + 7] for start in range(0, 35, 7))
    simulation = engine.from_lines(lines).replace(seed=seed)
    correct = means(simulation, "items_correct").drop("line 5", level="material")
    assert simulation.settings_for("refresh").transfer == "pseudopatterns"
    assert correct["refresh"].mean() >= 0.9
    assert correct["none"].mean() < 0.5


def test_without_tags_a_whole_sequence_is_recollected_from_noise():
    run = engine.Run(engine.from_lines("abcde\nfghij").with_settings(tag_units=0), "refresh")
    run.finish_stage()
    run.advance(1)
    recollected = run.trainer.lesson.old.next_items
    assert recollected.tolist() == [run.materials.codes[symbol].tolist() for symbol in "bcde"]
