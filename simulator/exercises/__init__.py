"""Exercises for a class: a prediction, a few steps in the window, an explanation, and a page."""

import tomllib
from pathlib import Path


def built_in_exercises() -> dict[str, Path]:
    """Return the file of each exercise that comes with RSRN Lab, by its title."""
    paths = sorted(Path(__file__).with_name("built_in").glob("*.toml"))
    return {tomllib.loads(path.read_text(encoding="utf-8"))["title"]: path for path in paths}
