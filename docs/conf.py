"""How Sphinx makes a site of these pages, which also read well as they are."""

import logging
import re
import sys
import tomllib
from pathlib import Path

from pygments.lexers.special import TextLexer

logging.basicConfig()  # or else the theme has every library's chatter printed

_ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(_ROOT))  # the package is not yet installed when its manual is built

project = "RSRN Lab"
release = tomllib.loads((_ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["tasklist"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_member_order = "bysource"
default_role = "code"
napoleon_use_ivar, napoleon_use_param = True, False
html_theme, html_title = "furo", f"{project} {release}"
html_favicon = "../simulator/window/icon.svg"
html_show_copyright = html_copy_source = False

_NAMED_FILE = re.compile(r'^```(\w+) title="(.+)"$', re.MULTILINE)
_PAGE = re.compile(r"\]\(([\w-]+)\.(?:md|rst)\)")


def _sidebar(front_page: str) -> str:
    """Lists each page under the first heading of the front page that links to it."""
    listed: set[str] = set()
    trees = ""
    for section in front_page.split("\n## ")[1:]:
        pages = [page for page in dict.fromkeys(_PAGE.findall(section)) if page not in listed]
        listed.update(pages)
        options = ["```{toctree}", ":hidden:", f":caption: {section.splitlines()[0]}"]
        trees += "\n".join(["", *options, *pages, "```", ""])
    return trees


def _for_the_site(app, page: str, source: list[str]) -> None:
    source[0] = _NAMED_FILE.sub(r"```{code-block} \1\n:caption: \2", source[0])
    if page == "index":
        source[0] += _sidebar(source[0])


def setup(app) -> None:
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", _for_the_site)
