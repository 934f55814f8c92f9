"""The published results that ship with the product: each a design, its means and its source."""

import tomllib
from dataclasses import replace
from pathlib import Path

from analysis.comparison.means_table import read_means
from analysis.comparison.targets import Target
from human_exp.protocol import Protocol
from human_exp.protocol.reading import DESIGNS, load_design

FOLDER = Path(__file__).parent / "published_results"


def published_results() -> dict[str, tuple[Protocol, Target]]:
    """Read the published results that are shipped. Returns (design, means) by short name."""
    results = {}
    for key, result in tomllib.loads((FOLDER / "sources.toml").read_text("utf-8")).items():
        name = result["design"]
        design = load_design(name if name in DESIGNS else FOLDER / name)
        materials = {name for own in design.conditions for name in design.arm(own).materials}
        means = read_means(
            FOLDER / f"{key}.csv", sorted(materials), design.conditions, units="proportion"
        )
        notes = (result["source"],)
        results[key] = design, replace(means, name=result["name"], notes=notes, account=None)
    return results
