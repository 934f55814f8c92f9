"""Every method and schedule plays, and a user's own code runs only with leave."""

from pathlib import Path

import pytest

from engine.history import END, Moment
from engine.methods import BUILT_IN
from simulator.explore.model.narration import narrate
from simulator.explore.pages.page import Page
from simulator.widgets.parts import Answer
from tests.manual import write_files

QUICK = '[materials]\nA = "abc"\nB = "def"\n[settings]\nmax_epochs = 20\n'


def open_text(app, path, text):
    app.path = path
    path.write_text(text)
    app.pick("File", "Open…")


def look_at_every_tab(app):
    for at in range(app.explore.tabs.count()):
        assert isinstance(app.show(app.explore.tabs.widget(at)), Page)
        app.window.grab()
    assert not app.explore.notice.isVisible() or "conditions play here" in app.explore.notice.text()


def test_every_method_plays_and_is_narrated_in_its_own_words(app, tmp_path):
    stories = set()
    for method in BUILT_IN:
        open_text(app, tmp_path / "a.toml", f'{QUICK}[conditions.one]\nrefresh = "{method.name}"')
        app.go_to(Moment.epoch(2, 2))
        stories.add(narrate(app.frame).split(". ")[0])
    assert len(stories) == len(BUILT_IN)


@pytest.mark.parametrize("name", ["sleep", "rivals"])
def test_conditions_with_their_own_phases_play_side_by_side(app, name):
    app.open(name)
    app.go_to(Moment.epoch(3, 2))
    look_at_every_tab(app)
    assert not any(branch.failure for branch in app.frame.shown)


def test_a_user_s_code_is_asked_about_and_then_plays(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files("your-own-method.md")
    Path("echoes.py").write_text(Path("echoes.py").read_text() + "\nopen('has run', 'w').close()")
    app.path, app.answer = tmp_path / "echoes.toml", Answer.Cancel
    app.pick("File", "Open…")
    assert "echoes.py" in app.questions[-1]
    assert not Path("has run").exists()

    app.answer = Answer.Yes
    app.pick("File", "Open…")
    app.go_to(END)
    assert app.run.recall().scores.certainty.min() > 0.9
    app.show(app.explore.learning).measure.setCurrentText("Certainty")
    look_at_every_tab(app)
    assert app.explore.learning.measure.currentData() == "certainty"
    assert app.show_side(app.explore.side_panel.settings).form.values()["echoes"] == 200
