"""The table of items and the pictures are frozen with the protocol, wherever the study goes."""

import shutil
from pathlib import Path

import pytest

from analysis.scores.sources import open_scores
from human_exp import Study, load_design
from human_exp.protocol.script import Script
from human_exp.study.status import overview
from tests.human_exp.people import contents, edit, refused, sit


@pytest.fixture
def frozen(rsrn):
    study = Study.create("s", load_design("recognition"))
    shutil.copytree("s", "unused")
    sit(study, "1")
    return study


def spoil_a_picture():
    first, second, *_ = sorted(Path("s/pictures").iterdir())
    shutil.copy(second, first)


def spoil_the_table():
    word = Study("s").protocol.item_rows[2]["first"]
    edit(Path("s/recognition.csv"), f",{word}", ",zeppelin")


@pytest.mark.parametrize("spoil", [spoil_a_picture, spoil_the_table])
def test_an_edit_stops_sessions_and_is_moved_by_amend(rsrn, frozen, spoil):
    before, original = contents(frozen.folder), Script.read(frozen.folder).hash
    spoil()
    edited = Script.read(frozen.folder).hash
    refused(rsrn("session", "s", "--participant", "2"), "edited after it was frozen")
    assert rsrn("study", "export", "s", "--out", "e").status == 0
    assert Script.read(Path("e/materials")).hash == original != edited
    assert rsrn("study", "merge", "all", "s").status == 0
    assert sit(Study("all"), "2").protocol_hash == original
    assert rsrn("study", "amend", "s", "--out", "v2").status == 0
    assert Script.read(Path("v2")).hash == edited
    assert {
        path: data for path, data in contents(frozen.folder).items() if path in before
    } == before


def test_a_merge_brings_the_frozen_copy_and_refuses_other_items(rsrn, frozen):
    assert rsrn("study", "merge", "unused", "s").status == 0
    shutil.rmtree("unused/pictures")
    assert len(open_scores("unused").sessions.analysed) == 1
    spoil_a_picture()
    rsrn("study", "amend", "s", "--out", "v2")
    refused(rsrn("study", "merge", "s", "v2"), "different protocols", "picture")


def test_a_lost_copy_is_made_again_while_the_studys_own_items_are_intact(rsrn, frozen):
    (copy,) = Path("s/ledgers").glob("items-*")
    whole = contents(copy)
    next(copy.glob("pictures/*")).unlink()
    assert overview(frozen).problems == []
    assert "cannot vouch" not in rsrn("study", "withdraw", "s", "1", "--yes").out
    assert contents(copy) == whole
    shutil.rmtree(copy)
    spoil_a_picture()
    refused(rsrn("study", "status", "s"), "missing or were altered")
