"""The table of trials, against what the screen showed."""

import shutil
from dataclasses import replace

from human_exp import Study
from human_exp.session.interface import ENTER
from human_exp.trials.table import trial_columns, trial_table
from tests.human_exp.people import SHORT, Person, changed, crashing_at, sit


def test_the_rows_are_the_steps_in_their_order(tmp_path):
    protocol = changed(SHORT, {"factors": {"room": {"warm": {}, "cold": {}}}})
    study = Study.create(tmp_path / "s", protocol)
    person = Person(lambda p, question: question.sequence and p.recalls == 1 and ["k", ENTER])
    session = sit(study, "1", person)
    table = trial_table([session], protocol)
    assert list(table) == list(trial_columns(protocol))
    assert set(table.factor_room) == {session.condition}

    seen = [f.text for f in person.frames if f.role in ("next", "correction")][1:]  # after a sum
    assert list(table[table.taught].expected) == seen
    asked = [f.question.expected for f in person.frames if f.question and f.question.sequence]
    assert list(table[table.asked].expected) == asked
    assert list(table.correct.isna()) == list(~table.asked)
    assert list(table.trial.unique()) == list(range(1, table.trial.max() + 1))
    for _, trial in table.groupby("trial"):
        assert trial.cue.iloc[0] + "".join(trial.expected) == trial.sequence.iloc[0]
    wrong = table[table.asked].iloc[0]
    assert (wrong.answer, wrong.typed, wrong.correct, wrong.taught) == ("K", "k", False, True)
    tests = table[table.moment.notna()]
    assert (set(tests.moment), tests.asked.all(), tests.taught.any()) == ({1, 2}, True, False)


def test_a_crash_repeats_no_row_and_scores_come_from_the_answers(short):
    whole = trial_table([sit(short, "1")], SHORT)
    sit(short, "2", crashing_at(2))
    session = sit(short, "2")
    course = ["trial", "task", "phase", "position", "asked", "taught"]
    assert trial_table([session], SHORT)[course].equals(whole[course])

    rescored = replace(session, recalls=[r._replace(correct=False) for r in session.recalls])
    table = trial_table([rescored], SHORT)
    assert (table.correct.any(), table.correct_strict.all()) == (False, True)
    answers = trial_table([replace(session, steps=[])], SHORT)  # as an earlier export has it
    assert list(answers.expected) == list(table[table.asked].expected)


def test_a_log_of_the_first_release_gives_each_presentation_its_material(pytestconfig, tmp_path):
    sample = pytestconfig.rootpath / "tests/samples/synthetic-lab-format-1/study"
    study = Study(shutil.copytree(sample, tmp_path / "old"))
    table = trial_table(study.sessions(), study.protocol)
    found = {name: set(rows.sequence) for name, rows in table[~table.asked].groupby("material")}
    assert found == {name: set(own) for name, own in study.protocol.materials.items()}
