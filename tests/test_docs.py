"""The manual builds and its examples run. Its links and the README's figures are current."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import analysis
import engine
import human_exp
from tests.manual import ROOT, blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINK = re.compile(r"\]\((?!http)([^)]+)\)")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run_in_order(page, rsrn, monkeypatch, blank_figures):
    monkeypatch.syspath_prepend(Path.cwd())
    if page.name != "your-own-method.md":  # whose code must also reach other processes
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # as on one core, so that none is started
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


def section(page, link):
    """The text that a link on this page leads to, down to the next heading of its rank."""
    file, _, anchor = link.partition("#")
    text = (page.parent / file if file else page).read_text(encoding="utf-8")
    if not anchor:
        return text
    for heading in re.finditer(r"^(#+) (.*)", text, re.MULTILINE):
        if re.sub(r"[^\w -]", "", heading[2]).lower().replace(" ", "-") == anchor:
            return text[heading.end() :].split(f"\n{heading[1]} ")[0]
    raise LookupError(link)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in LINK.findall(page.read_text(encoding="utf-8")):
        assert section(page, link) if "#" in link else (page.parent / link).exists(), link


def test_each_figure_of_the_readme_stands_in_the_section_that_it_links_to():
    readme, figure = PAGES[0], re.compile(r"\d+(?:[.,]\d+)*")
    claims = section(readme, "#what-to-expect").split("\n- ")[1:]
    assert len(claims) > 5
    for claim in claims:
        source = " ".join(section(readme, link) for link in LINK.findall(claim))
        assert set(figure.findall(LINK.sub("", claim))) <= set(figure.findall(source)), claim


def test_the_site_builds_without_a_warning_and_has_every_page_and_public_name(tmp_path):
    command = [sys.executable, "-m", "sphinx", "--quiet", ROOT / "docs", "site"]
    built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")

    def html(name):
        return (tmp_path / "site" / f"{name}.html").read_text(encoding="utf-8")

    for page in PAGES[1:]:
        assert f'href="{page.stem}.html"' in html("reference")  # in its sidebar
    for package in engine, human_exp, analysis:
        for name in package.__all__:
            assert f'id="{package.__name__}.{name}"' in html("reference")
    assert 'caption-text">echoes.py<' in html("your-own-method")


def test_the_settings_page_is_current(capsys):
    runpy.run_path(str(ROOT / "scripts" / "settings-page"))
    assert capsys.readouterr().out == (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
