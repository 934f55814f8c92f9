"""The examples in the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, name, code) for kind, name, code in found if name or kind in ("sh", "python")]


def write_files(page_name, folder=Path()):
    """Those that the page shows under a name."""
    for _, name, code in blocks(ROOT / "docs" / page_name):
        if name:
            (folder / name).write_text(code, encoding="utf-8")
