"""`rsrn manual`, which has Sphinx build the manual as a site."""

import subprocess
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import InputError
from engine.files.folders import new_folder

_PACKAGE = Path(__file__).parents[1]
# A wheel has the pages inside the package, and a checkout beside it.
_PAGES = _PACKAGE / "docs" if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent / "docs"


def manual(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the site here, and open nothing.")
    ] = None,
) -> None:
    """Open the manual in your browser."""
    import platformdirs

    cache = platformdirs.user_cache_path("rsrn-lab")
    site, parsed = out or cache / "manual", cache / "manual-parsed"
    if out:
        with new_folder(out) as draft:
            _build(draft, parsed)
    else:
        _build(site, parsed)
    front_page = (site / "index.html").absolute()
    print(f"The manual is at {front_page}", flush=True)
    if not out:
        webbrowser.open(front_page.as_uri())


def _build(site: Path, parsed: Path) -> None:
    """Sphinx redoes only what has changed. Its warnings pass on to stderr."""
    sphinx = [sys.executable, "-P", "-m", "sphinx", "--quiet", "--doctree-dir", str(parsed)]
    if subprocess.run([*sphinx, str(_PAGES), str(site)]).returncode:
        raise InputError(f"The manual could not be built. Its pages are plain text, in {_PAGES}.")
