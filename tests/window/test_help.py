"""Help › Manual and Help › About."""

import re
from importlib.metadata import version
from urllib.request import ProxyHandler, build_opener

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices

from simulator import manual
from simulator.window import about
from tests.manual import ROOT

fetch = build_opener(ProxyHandler({})).open


@pytest.fixture
def site(tmp_path, monkeypatch):
    (folder := tmp_path / ".hidden").mkdir()
    (folder / "index.html").write_text("The front page")
    monkeypatch.setattr(manual, "site_folder", lambda: folder)


@pytest.mark.usefixtures("site")
def test_the_help_menu_serves_the_manual_and_shows_the_citation_and_licences(
    opened, monkeypatch, tmp_path
):
    addresses = []
    monkeypatch.setattr(QDesktopServices, "openUrl", addresses.append)
    opened.pick("Help", "Manual")
    opened.pick("Help", "Manual")
    (address,) = set(addresses)
    assert address.startswith("http://127.0.0.1:")
    assert address in opened.window.statusBar().currentMessage()
    with fetch(address) as page:
        assert page.read() == b"The front page"

    (tmp_path / "python 3.11.txt").write_text("Python's terms")
    monkeypatch.setattr(about, "_OTHER_LICENCES", tmp_path)
    opened.pick("Help", "About")
    dialog = opened.window.findChild(about.AboutDialog)
    references = dialog.references.toPlainText()
    assert f"Version {version('rsrn-lab')}" in references
    titles = re.findall(r'title: "(.*)"', (ROOT / "CITATION.cff").read_text("utf-8"))
    assert [title in references for title in titles] == [True, True]
    assert "GNU GENERAL PUBLIC LICENSE" in dialog.licence.toPlainText()
    for name, words in ("numpy ", "NumPy Developers"), ("python 3.11", "Python's terms"):
        (item,) = dialog.packages.findItems(name, Qt.MatchFlag.MatchStartsWith)
        dialog.packages.setCurrentItem(item)
        assert words in dialog.licence.toPlainText()
    dialog.reject()


@pytest.mark.usefixtures("site")
def test_the_command_serves_the_manual_until_it_is_stopped_or_copies_it(
    rsrn, monkeypatch, tmp_path
):
    def browse_and_press_ctrl_c(address):
        with fetch(address) as page:
            print(page.read().decode())
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", browse_and_press_ctrl_c)
    assert rsrn("manual").out.endswith("until you press Ctrl-C.\nThe front page\n")
    assert rsrn("manual", "--out", "copy").status == 0
    assert (tmp_path / "copy" / "index.html").read_text() == "The front page"
