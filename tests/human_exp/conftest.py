import shutil

import platformdirs
import pytest

from human_exp.study import Study
from tests.human_exp.people import SHORT


@pytest.fixture(autouse=True)
def new_state_folder(tmp_path, monkeypatch):
    """Each test is on a computer of its own."""
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *a, **k: tmp_path / "state")


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "s")


@pytest.fixture
def short(tmp_path):
    return Study.create(tmp_path / "s", SHORT)


@pytest.fixture
def computers(short, tmp_path):
    """Two copies of one study."""
    return [Study(shutil.copytree(short.folder, tmp_path / name), name) for name in "ab"]
