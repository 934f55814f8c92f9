"""Simulations as TOML files, the built-in ones among them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from engine import intent
from engine.errors import InputError, unknown
from engine.files.tables import read_text
from engine.materials import lines, spelling
from engine.plugins import Plugins, Trust, UntrustedError
from engine.simulation import Simulation

FORMAT = 1
_DEEP_KEY = re.compile(r"""(\.[ \t]*[\w"'-]+[ \t]*){32}""")
_TOO_DEEP = "This is nested too deeply to be a simulation."
_BUILT_IN = Path(__file__).parents[1] / "simulations"
_AS_STORED = "allow_unused"  # the key of a file that may ask for what no run honours
_SETTINGS_OF_0_1_0 = 32


def built_in_names() -> list[str]:
    """The simulations that come with RSRN Lab, which `load` opens by name."""
    return list(_built_in_files())


def load(what: str | Path, trust: Trust = False) -> Simulation:
    """Open a simulation.

    Parameters
    ----------
    what : str or Path
        A built-in's name, a simulation `.toml`, or a file of your own sequences or patterns.
    trust : bool or list
        True runs the Python files that it names as `plugins`; otherwise such a file is refused.
        Or give the methods and measures themselves, and no file is run.
    """
    path = _built_in_files().get(what, Path(what)) if isinstance(what, str) else what
    if not path.suffix and not path.is_file():
        raise unknown("simulation", str(what), built_in_names())
    if path.suffix.lower() != ".toml":
        return lines.from_file(path)
    text = read_text(path)
    try:
        return from_toml(text, path, trust)
    except UntrustedError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def from_toml(text: str, path: Path, trust: Trust = False) -> Simulation:
    """`path` gives the default name, and the folder that other files are relative to."""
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
    if not fields.keys() & {"materials", "conditions"}:
        raise InputError("There is no [materials] table, so this is not a simulation.")
    folder = path.absolute().parent
    if isinstance(fields.get("start_from"), str):
        fields["start_from"] = str(folder / fields["start_from"])
    if _was_saved_by_0_1_0(fields):
        fields = _migrated(fields)
    is_as_stored = fields.pop(_AS_STORED, False) is True
    simulation = from_fields({"name": path.stem, **fields}, folder, trust)
    if not is_as_stored:
        intent.refuse(simulation)
    return simulation


def from_fields(fields: dict[str, Any], folder: Path, trust: Trust) -> Simulation:
    """The reverse of `Simulation.as_fields`. Every stored simulation is opened through here."""
    plugins = Plugins.named(fields.get("plugins", []), folder, trust)
    return Simulation.as_stored(**fields | {"plugins": plugins})


def to_toml(simulation: Simulation, **paths: Any) -> str:
    """Every setting is spelled out, so that the file outlives a change of defaults.

    `paths` says where the file will find its `start_from` or its `plugins`, if they have moved.
    """
    import tomlkit

    defaults = simulation.plugins.settings().model_dump()
    spelled_out = simulation.rebuilt(settings=defaults | simulation.settings)
    fields = spelled_out.as_fields() | paths
    for place in fields, *fields["conditions"].values():
        for name, sequences in place.get("materials", {}).items():
            place["materials"][name] = [spelling.as_text(tuple(each)) for each in sequences]
    for name in ("codes", "sweep", "changes"):
        if not fields[name]:
            del fields[name]
    is_as_stored = {_AS_STORED: True} if any(intent.doubts(spelled_out)) else {}
    return tomlkit.dumps({"format": FORMAT} | is_as_stored | fields)


def _was_saved_by_0_1_0(fields: dict[str, Any]) -> bool:
    """That release spelled out all its settings, and had no `overlap`."""
    settings, materials = fields.get("settings"), fields.get("materials")
    if not (isinstance(settings, dict) and isinstance(materials, dict)):
        return False
    is_listed = all(isinstance(each, list) for each in materials.values())
    return is_listed and len(settings) == _SETTINGS_OF_0_1_0 and "overlap" not in settings


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """It refused nothing as unused, and only spaces parted the symbols that it wrote."""
    materials = {
        name: [each.split() if isinstance(each, str) and " " in each else each for each in given]
        for name, given in fields["materials"].items()
    }
    return fields | {"materials": materials, _AS_STORED: True}


def _built_in_files() -> dict[str, Path]:
    # A number in front of each file's name keeps the papers' order.
    return {path.stem.split("-", 1)[1]: path for path in sorted(_BUILT_IN.glob("*.toml"))}
