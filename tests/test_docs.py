"""The manual's commands and examples run, and its generated page and its links are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from tests.manual import ROOT, blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run_in_order(page, rsrn, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    names = {}
    for kind, file_name, code in blocks(page):
        if file_name:
            Path(file_name).write_text(code, encoding="utf-8")
        elif kind == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                answer = rsrn(*arguments)
                assert (program, answer.status) == ("rsrn", 0), f"{line}\n{answer.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_settings_page_is_current(capsys):
    runpy.run_path(str(ROOT / "scripts" / "settings-page"))
    assert capsys.readouterr().out == (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
