"""What the first release stored. A script played the sessions, and that release analysed them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from analysis.experiment.report import analyze
from analysis.scores.sources import open_scores
from human_exp.protocol.script import Script
from human_exp.study import Study, filing
from human_exp.study.running import freezing_entry
from human_exp.study.status import overview
from tests.human_exp.people import ages, contents, edit, events, mentions, refused, sit
from tests.human_exp.rules import check_log

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests/samples/synthetic-lab-format-1"
AGES = {"script-1": 21, "script-3": 23, "Zoé": 42, "unfinished": 30, "tomorrow": 50}


@pytest.fixture
def old(tmp_path):
    return Study(shutil.copytree(SAMPLE / "study", tmp_path / "old"), "lab")


def numbers(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, part in parts for k, v in numbers(part, f"{path}/{name}").items()}


def assert_statistics(folder, name):
    stored = json.loads((SAMPLE / name).read_text(encoding="utf-8"))
    assert stored["old_recall"]["anova"]
    now = json.loads(json.dumps(analyze(open_scores(folder)).statistics.as_json()))
    now, stored = numbers(now), numbers(stored)
    assert {key: now[key] for key in stored} == pytest.approx(stored)


def test_a_study_opens_resumes_and_gives_the_same_statistics(old):
    before, state = contents(old.folder), overview(old)
    assert (state.problems, state.withdrawals, ages(old)) == ([], 1, AGES)
    assert ("Zoé", "Renamed later") in [note[1:] for note in state.notes]
    assert old.session("left").abandoned
    assert_statistics(old.folder, "statistics.json")
    assert contents(old.folder) == before

    session = sit(old, "unfinished", confirm_consent=lambda: False)
    check_log(events(session), old.protocol)
    assert_statistics(old.folder, "statistics-resumed.json")
    assert (ages(old), overview(old).notes) == (AGES, state.notes)
    assert sit(old, "tomorrow", confirm_consent=lambda: False).protocol_hash == state.script.hash


def test_its_export_gives_them_too():
    assert_statistics(SAMPLE / "export", "statistics.json")
    assert open_scores(SAMPLE / "export").sessions.withdrawals == 1


def test_a_changed_copy_and_an_untouched_one_merge_both_ways(rsrn, old):
    other = Study(shutil.copytree(old.folder, "other"))
    rsrn("study", "rename", "old", "script-1", "script-3", "--swap")
    rsrn("study", "rename", "old", "tomorrow", "today")
    rsrn("study", "withdraw", "old", "Zoé", "--yes")
    refused(rsrn("study", "consent", "old", "script-5"), "withdrawn")
    for target, source in ("old", "other"), ("other", "old"):
        assert rsrn("study", "merge", target, source).status == 0
    for study in old, other:
        assert ages(study) == {"script-1": 23, "script-3": 21, "unfinished": 30, "today": 50}
        assert not mentions(study.folder, "script-2") + mentions(study.folder, "Renamed later")


def test_a_later_release_can_add_a_setting_and_a_text(old, tmp_path):
    later = tmp_path / "later"
    shutil.copytree(ROOT / "human_exp", later / "human_exp")
    package = later / "human_exp/protocol"
    added = '    visits: int = _setting(1, OURS, "Visits.")\n    seed: int'
    edit(package / "protocol.py", "    seed: int", added)
    edit(package / "formats.toml", "\n]\n\ntexts", '\n    ["visits"],\n]\n\ntexts')
    edit(package / "formats.toml", "    ],\n]\n\n# The", '    ], ["goodbye"],\n]\n\n# The')
    edit(package / "texts/en.toml", "format = 4", 'format = 5\ngoodbye = "Bye"')
    frozen_today = Study.create(tmp_path / "today")
    sit(frozen_today, "script-1")
    program = """
import sys
from human_exp.study import Study, erasure
from human_exp.study.status import overview
for study in map(Study, sys.argv[1:]):
    state = overview(study)
    print(state.problems, state.script.protocol.visits, state.script.texts["goodbye"])
    erasure.withdraw(study, "script-1")
"""
    said = subprocess.check_output(
        [sys.executable, "-P", "-c", program, old.folder, frozen_today.folder],
        env=os.environ | {"PYTHONPATH": str(later)},
        text=True,
    )
    assert said.splitlines() == ["[] 1 Bye"] * 2


def test_adding_a_text_by_hand_to_a_frozen_study_is_an_edit(rsrn, old):
    edit(old.folder / "texts/en.toml", "format = 1", 'format = 1\ndisturbed = "Wait"')
    refused(rsrn("session", "old", "--participant", "9"), 'text disturbed: absent -> "Wait"')


@pytest.fixture
def unfrozen(tmp_path):
    """A released protocol and its texts, before any session."""
    return Study(shutil.copytree(SAMPLE / "export/materials", tmp_path / "unfrozen"))


def test_a_released_protocol_runs_as_it_did(unfrozen):
    edit(unfrozen.folder / "protocol.toml", "control_group = false", "control_group = true")
    sessions = [sit(unfrozen, str(number)) for number in range(len(unfrozen.protocol.cells))]
    assert {session.condition for session in sessions} == {"interference", "control"}
    for session in sessions:
        check_log(events(session), unfrozen.protocol)
        assert [e for e in events(session, "shown") if e["phase"] == "practice"][1:] == []


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('new_sequence = ["KL", "MN"]', "one text"),
        ("subphase_2_blocks = -1", "subphase_2_blocks should"),
    ],
)
def test_a_mistake_in_a_released_protocol_is_named_as_it_stands_there(
    rsrn, unfrozen, setting, words
):
    path = unfrozen.folder / "protocol.toml"
    path.write_text(re.sub(f"(?m)^{setting.split()[0]} = .*", setting, path.read_text()))
    refused(rsrn("study", "status", "unfrozen"), ", line ", words)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('new_sequence = "CAT PEN SKY"', "looks like words"),
        ("square = [[1, 2]]", "confounds sequence with moment"),
    ],
)
def test_only_a_frozen_study_may_keep_what_is_now_refused(rsrn, unfrozen, setting, words):
    path = unfrozen.folder / "protocol.toml"
    path.write_text(re.sub(f"(?m)^{setting.split()[0]} = .*", setting, path.read_text()))
    refused(rsrn("session", "unfrozen", "--participant", "1", "--consent"), words)
    with unfrozen.changing() as held:
        held.add_to_ledger("lab", [freezing_entry(held.script)])
        filing.save(held)
    assert sit(unfrozen, "1").status == "complete"


def test_a_protocol_of_format_2_keeps_its_hash():
    script = Script.read(ROOT / "tests/samples/protocol-format-2")
    assert script.protocol.conditions == ("interference", "control")
    assert script.hash == "f1caa1226a2b7e59bb9a37735aa60555239c9556ea8be0725dd50961c13303d5"
