"""Which code and which simulation made a run, so that unlike runs are never pooled."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

from engine.simulation.simulation import Simulation


@cache
def release() -> str:
    """The version, and a digest of the engine's source, which an edit changes too."""
    folder, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(folder.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())  # whatever its line endings
    return f"RSRN Lab {version('rsrn-lab')} (engine {digest.hexdigest()[:8]})"


def fingerprint(simulation: Simulation) -> str:
    """A digest that is equal for simulations whose runs can be pooled."""
    plugins = simulation.plugins
    content = simulation.model_dump(mode="json", exclude={"start_from"})
    content["settings"] = plugins.settings().model_dump() | content["settings"]
    parts = [each.name for each in plugins.parts]
    digest = hashlib.sha256(
        json.dumps([release(), content, parts, plugins.token, simulation.codes.digest]).encode()
    )
    for source in plugins.files.values():
        digest.update(source)
    if simulation.start_from:
        digest.update(Path(simulation.start_from).read_bytes())
    return digest.hexdigest()
