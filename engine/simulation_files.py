"""Simulations as TOML files, the built-in ones among them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from engine import own_material
from engine.errors import InputError, unknown
from engine.files.tables import read_text
from engine.settings import Settings
from engine.simulation import Simulation

FORMAT = 1
_DEEP_KEY = re.compile(r"""(\.[ \t]*[\w"'-]+[ \t]*){32}""")
_TOO_DEEP = "This is nested too deeply to be a simulation."
_BUILT_IN = Path(__file__).parent / "simulations"


def built_in_names() -> list[str]:
    return list(_built_in_files())


def load(what: str | Path) -> Simulation:
    """A built-in by its name, a simulation `.toml`, or a file of the user's own material."""
    path = _built_in_files().get(what, Path(what)) if isinstance(what, str) else what
    if not path.suffix and not path.is_file():
        raise unknown("simulation", str(what), built_in_names())
    if path.suffix.lower() != ".toml":
        return own_material.from_file(path)
    text = read_text(path)
    try:
        return from_toml(text, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def from_toml(text: str, path: Path) -> Simulation:
    """`path` gives the default name, and the folder that `start_from` is relative to."""
    if _DEEP_KEY.search(text):  # which would cost the parser time and memory out of all proportion
        raise InputError(_TOO_DEEP)
    try:
        fields = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    if (version := str(fields.pop("format", FORMAT))) != str(FORMAT):
        raise InputError(f"This has format {version}, not {FORMAT}. Upgrade RSRN Lab to open it.")
    if "materials" not in fields:
        raise InputError("There is no [materials] table, so this is not a simulation.")
    if isinstance(fields.get("start_from"), str):
        fields["start_from"] = str(path.absolute().parent / fields["start_from"])
    return Simulation.create(**{"name": path.stem, **fields})


def to_toml(simulation: Simulation) -> str:
    """Every setting is spelled out, so that the file outlives a change of defaults."""
    import tomlkit

    fields = simulation.model_dump(mode="json", exclude_none=True)
    fields["settings"] = Settings().model_dump() | fields["settings"]
    fields["materials"] = {
        name: [_as_text(sequence) for sequence in sequences]
        for name, sequences in simulation.materials.items()
    }
    for name in ("codes", "sweep", "changes"):
        if not fields[name]:
            del fields[name]
    return tomlkit.dumps({"format": FORMAT} | fields)


def _as_text(sequence: tuple[str, ...]) -> Any:
    text = " ".join(sequence)
    return text if tuple(text.split()) == sequence else list(sequence)


def _built_in_files() -> dict[str, Path]:
    # A number in front of each file's name keeps the papers' order.
    return {path.stem.split("-", 1)[1]: path for path in sorted(_BUILT_IN.glob("*.toml"))}
