"""Checksums of the code and simulation that made a run, so that unlike runs are never pooled."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.simulation.simulation import Simulation


@cache
def source_digest(*packages: str) -> str:
    """Return an 8-character checksum of these packages' source, whatever its line endings."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in packages:
        for path in sorted((root / package).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:8]


@cache
def release() -> str:
    """Return the version of RSRN Lab, with a checksum of the engine's source."""
    return f"RSRN Lab {version('rsrn-lab')} (engine {source_digest('engine')})"


def fingerprint(simulation: "Simulation") -> str:
    """Return a checksum that is equal for the same simulation under the same engine.

    It covers the content of a `start_from` file. Of users' own methods and measures it covers only
    the names: `Plugins.digest` stands for their code.
    """
    content = simulation.model_dump(mode="json", exclude={"start_from"})
    content["settings"] = simulation.plugins.defaults.as_dict() | content["settings"]
    plugins = [part.name for part in simulation.plugins.parts]
    text = json.dumps([release(), content, plugins, simulation.codes.digest])
    digest = hashlib.sha256(text.encode())
    if simulation.start_from:
        digest.update(Path(simulation.start_from).read_bytes())
    return digest.hexdigest()
