import threading

import pytest
from PySide6.QtCore import QSettings

from tests.window.driver import Driver


@pytest.fixture
def preferences(qapp, tmp_path):
    """Keeps the user's own preferences out of the tests."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    qapp.setOrganizationName("rsrn-lab-tests")


@pytest.fixture
def app(opened):
    """On simulation 3."""
    opened.open("self-refreshing")
    return opened


@pytest.fixture
def opened(qtbot, preferences, monkeypatch):
    """The open window. The test fails if it leaves a thread behind."""
    before = set(threading.enumerate())
    driver = Driver(monkeypatch)
    yield driver
    driver.dispose()
    assert [each for each in set(threading.enumerate()) - before if "rsrn" in each.name] == []
