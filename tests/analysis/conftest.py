import shutil

import pytest

from human_exp.dry_run import dry_run
from human_exp.study import Study


@pytest.fixture(scope="session")
def _robots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robots")
    return dry_run(Study.create(folder / "s"), 16, folder / "d").folder


@pytest.fixture
def study(_robots, tmp_path):
    """A folder of 16 robots' sessions, which a test may change."""
    return shutil.copytree(_robots, tmp_path / "d")
