import os

import pytest

from human_exp.study import Study
from tests.human_exp.people import SHORT


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    """Rescue copies must not land in the home of whoever runs the tests."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Syncing has a test of its own, and the real window's processes still do it."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "s")


@pytest.fixture
def short(tmp_path):
    return Study.create(tmp_path / "s", SHORT)
