"""Simulations as TOML files, the built-in ones among them."""

import tomllib
from pathlib import Path
from typing import Any, Unpack

from engine.errors import InputError, Place, UntrustedError, unknown
from engine.files import archive
from engine.files.account import Account
from engine.files.atomic import write_text
from engine.files.options import ReadOptions, refuse_options
from engine.files.text import read_text
from engine.files.toml import parse_toml
from engine.materials import letters, spelling
from engine.materials.text import TextUnit
from engine.materials.vectors import Vectors
from engine.simulation import checks, own_material
from engine.simulation.plugins import Plugins, Trust
from engine.simulation.simulation import Simulation

FORMAT = 2
_BUILT_IN = Path(__file__).parent / "built_in"
_MATERIAL_KEYS = {"materials", "conditions", "grammars", "examples", "words", "material_from"}
_ALLOW_UNUSED = "allow_unused"  # the key that lets a file have settings with no effect
_MOST_SPELLED_OUT = 5000  # symbols and values of codes, beyond which they get a file of their own


def built_in_names() -> list[str]:
    """List the simulations that come with RSRN Lab.

    Returns
    -------
    list of str
        The names that `load` takes.
    """
    return list(_built_in_files())


def built_in_titles() -> dict[str, str]:
    """Return each built-in simulation's title by its name, without loading its material."""
    return {
        name: tomllib.loads(read_text(path))["title"] for name, path in _built_in_files().items()
    }


def load(
    what: str | Path,
    trust: Trust = False,
    unit: TextUnit | None = None,
    **options: Unpack[ReadOptions],
) -> Simulation:
    """Open a simulation.

    Parameters
    ----------
    what : str or Path
        A built-in's name, a simulation `.toml`, or your own material: a text, a table, or a folder
        of images.
    trust : bool or list
        True runs the Python files that it names as `plugins`; otherwise such a file is refused.
        Or give the methods and measures themselves, and no file is run.
    unit : "words", "letters" or "typed", optional
        How a text is read, as for `from_lines`.
    **options
        How your material is read: `columns`, `sheet`, `encoding` and the other `ReadOptions`.

    Returns
    -------
    Simulation
        For your own material, its `description` says what each part of the file was taken to be.

    Examples
    --------
    >>> engine.load("self-refreshing")
    <Simulation self-refreshing: materials A, B; conditions refresh, none; 20 runs>
    """
    return load_with_account(what, trust, unit, options)[0]


def load_with_account(
    what: str | Path, trust: Trust, unit: TextUnit | None, options: ReadOptions
) -> tuple[Simulation, Account | None]:
    """Open a simulation as `load` does, and return it with the account of how it was read.

    The account is None for a built-in or a simulation file. Refuses an unknown name, and options
    for reading material when the file is a simulation.
    """
    path = _built_in_files().get(what, Path(what)) if isinstance(what, str) else what
    if not path.suffix and not path.exists():
        raise unknown("simulation", str(what), built_in_names())
    if path.suffix.lower() != ".toml":
        return own_material.open_material(path, unit, **options)
    if unit:
        raise InputError(f"{what} is a simulation, not a text, so it cannot be read as {unit}.")
    refuse_options(options, options.keys() - {"encoding"}, f"{what} is a simulation")
    text = read_text(path, options.get("encoding"))
    try:
        return from_toml(text, path, trust), None
    except UntrustedError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def from_words(*words: str) -> Simulation:
    """Return the built-in `letters`, with other words to learn in turn.

    Parameters
    ----------
    *words : str
        Up to six, of letters from A to Z. Each letter is coded by its shape.

    Returns
    -------
    Simulation
    """
    fields = load("letters").as_fields() | letters.fields(words)
    del fields["phases"]
    if len(words) != 2:  # the built-in's title and description speak of two
        fields["title"] = ", then ".join(fields["materials"])
        fields["description"] = "A network learns to spell each word from its first letter."
    return Simulation.create(**fields | {"name": " and ".join(fields["materials"])})


def from_toml(text: str, path: Path, trust: Trust = False) -> Simulation:
    """Make a simulation from the text of its file.

    `path` gives its default name, and the folder in which the files that it names are found.
    Refuses a newer format, and text with no [materials] table. Plugins are run only with `trust`.
    Anything that would have no effect is refused, unless the file sets `allow_unused`.
    """
    fields = parse_toml(text)
    stored_format = str(fields.pop("format", ""))  # a file that a user wrote need not have one
    if stored_format not in ("", "1", "2"):
        raise InputError(
            f"This has format {stored_format}, not {FORMAT}. Upgrade RSRN Lab to open it."
        )
    if not fields.keys() & _MATERIAL_KEYS:
        raise InputError("There is no [materials] table, so this is not a simulation.")
    folder = path.absolute().parent
    if isinstance(fields.get("start_from"), str):
        fields["start_from"] = str(folder / fields["start_from"])
    if stored_format == "1":
        fields = _from_format_1(fields)
    allows_unused = fields.pop(_ALLOW_UNUSED, False) is True
    written = fields.get("settings", {})
    fields = {"name": path.stem, **_with_material_from_files(fields, folder)}
    simulation = _from_fields(fields, folder, trust)
    # Only the settings that the user chose must have an effect: not those that come with examples,
    # nor the defaults that a stored file spells out.
    chosen = set(written)
    if stored_format:
        chosen &= _chosen_settings(simulation)

    def is_refused(place: Place) -> bool:
        """Whether something unused at this place is a reason to refuse the file.

        A setting is only if the user chose it, and a grammar is not in a file of format 1.
        """
        if place[0] == "grammars":  # whose states were not checked when format 1 was stored
            return stored_format != "1"
        return place[0] != "settings" or place[1] in chosen

    if not allows_unused:
        checks.refuse_unused(simulation, is_refused)
    return simulation


def _from_fields(fields: dict[str, Any], folder: Path, trust: Trust) -> Simulation:
    """Load the plugins that the fields name, and build the simulation.

    Settings that have no effect are not refused.
    """
    plugins = Plugins.named(fields.get("plugins", []), folder, trust)
    return Simulation.create_unchecked(**fields | {"plugins": plugins})


def pack_simulation(simulation: Simulation) -> tuple[dict[str, Any], archive.Arrays]:
    """Return a simulation as two dicts for an archive: its fields, and the arrays of its codes."""
    units, codes = simulation.codes.to_archive()
    return {"simulation": simulation.as_fields(), "given": units}, archive.nest("given", codes)


def unpack_simulation(
    header: dict[str, Any], arrays: archive.Arrays, folder: Path, trust: Trust
) -> Simulation:
    """Rebuild a simulation from what `pack_simulation` gave.

    Its plugins are looked for in `folder`, and are run only with `trust`.
    """
    fields = {"more_measures": []} | header["simulation"]
    if "given" in header:  # release 0.1.0 had the codes among the fields
        fields["codes"] = Vectors.from_archive(header["given"], archive.unnest("given", arrays))
    return _from_fields(fields, folder, trust)


def save_simulation(simulation: Simulation, path: Path, **paths: Any) -> None:
    """Write a simulation to a TOML file. Large material goes into an .npz file beside it.

    `paths` says where the file will find its `start_from` or `plugins`.
    """
    items = sum(len(sequence) for group in simulation.materials.values() for sequence in group)
    if items + simulation.codes.flat.size > _MOST_SPELLED_OUT:
        header, arrays = simulation.codes.to_archive()
        beside = path.with_name(f"{path.stem}-material.npz")
        archive.write_archive(
            beside, "material", header | {"materials": simulation.materials}, arrays
        )
        paths["material_from"] = beside.name
    write_text(path, to_toml(simulation, **paths))


def to_toml(simulation: Simulation, **paths: Any) -> str:
    """Return the text of a simulation file.

    It spells out every setting, so that it means the same if a default changes. `paths` says where
    the file will find its `start_from`, `plugins` or `material_from`. If something in it has no
    effect, the text sets `allow_unused`, so that it still opens.
    """
    import tomlkit

    defaults = simulation.plugins.defaults.as_dict()
    spelled_out = simulation.model_copy(update={"settings": defaults | simulation.settings})
    fields = spelled_out.as_fields() | paths
    if "material_from" in paths:
        del fields["materials"]
    else:
        fields["codes"] = simulation.codes.as_lists()
    for table in fields, *fields["conditions"].values():
        for name, sequences in table.get("materials", {}).items():
            table["materials"][name] = [spelling.as_text(tuple(symbols)) for symbols in sequences]
    for name in ("codes", "sweep", "changes", "grammars", "likeness", "labels"):
        if not fields.get(name):
            fields.pop(name, None)
    heading: dict[str, Any] = {"format": FORMAT}
    chosen = _chosen_settings(simulation)
    if any(
        table[0] != "settings" or table[1] in chosen for table, _ in checks.find_unused(simulation)
    ):
        heading[_ALLOW_UNUSED] = True
    return tomlkit.dumps(heading | fields)


def _chosen_settings(simulation: Simulation) -> set[str]:
    """Return the names of the simulation's own `settings` that differ from their defaults."""
    defaults = simulation.plugins.defaults.as_dict()
    return {name for name, value in simulation.settings.items() if value != defaults[name]}


def _with_material_from_files(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the fields with `material_from`, `words` or `examples` replaced by their material.

    The files that they name are read from `folder`. Examples also bring settings, phases and
    figures, where the fields have none. Refuses other keys that would give the material too.
    """
    fields = dict(given)
    if name := fields.pop("material_from", None):
        with archive.read_archive(folder / str(name), "material") as (header, arrays):
            fields["materials"] = header["materials"]
            fields["codes"] = Vectors.from_archive(header, arrays)
    for source in fields.keys() & {"examples", "words"}:
        if taken := fields.keys() & {"materials", "codes", "examples", "words"} - {source}:
            raise InputError(
                f"The {source} give the material, so there can be no {min(taken)} too."
            )
    if (words := fields.pop("words", None)) is not None:
        fields |= letters.fields(words if isinstance(words, list) else str(words).split())
    if examples := fields.pop("examples", None):
        options = dict(examples) if isinstance(examples, dict) else {"file": examples}
        if "file" not in options:
            raise InputError('The examples need a file, as in examples = { file = "birds.csv" }.')
        made = own_material.examples_in(folder / str(options.pop("file")), **options)
        if isinstance(settings := fields.get("settings", {}), dict):
            fields["settings"] = made["settings"] | settings
        fields["description"] = f"{fields.get('description', '')} {made['description']}".strip()
        fields = made | fields
    return fields


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a file of format 1 as those of format 2.

    They are unchanged unless release 0.1.0 wrote the file, which spelled out every setting but had
    no `overlap`. Its sequences are then split at spaces alone, no further measures are added, and
    unused settings are allowed, all as in that release.
    """
    settings, materials = fields.get("settings"), fields.get("materials")
    if not (isinstance(settings, dict) and isinstance(materials, dict)):
        return fields
    is_spelled_out = {"initial_weight", "correct_rms", "record_points"} <= settings.keys()
    is_listed = all(isinstance(sequences, list) for sequences in materials.values())
    if not (is_spelled_out and is_listed) or "overlap" in settings:
        return fields
    split = {
        name: [text.split() if isinstance(text, str) and " " in text else text for text in given]
        for name, given in materials.items()
    }
    return fields | {"materials": split, "more_measures": [], _ALLOW_UNUSED: True}


def _built_in_files() -> dict[str, Path]:
    """Return the path of each built-in simulation, by its name."""
    # A number in front of each file's name keeps the papers' order.
    return {path.stem.split("-", 1)[1]: path for path in sorted(_BUILT_IN.glob("*.toml"))}
