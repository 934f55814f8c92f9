"""Simulations from users' own material, each kind with the settings that suit it."""

import textwrap
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.files.account import ACCOUNT_FILE, Account
from engine.files.options import ReadOptions
from engine.materials import examples
from engine.materials.sequences import HELD_OUT
from engine.materials.text import Material, TextUnit, read_lines
from engine.simulation.schedule import Phase
from engine.simulation.settings import Settings
from engine.simulation.simulation import Simulation

MAX_SYMBOLS = 10_000  # in a text

# The paper's procedure loses half of ten sequences learned in a row. The `capacity` simulation
# measures it beside these two. Recollections need long binary codes, which vectors may not be.
_FOR_SYMBOLS = {"mastery": 0.1, "initial_weight": 0.35}
_BY_RECOLLECTIONS = {"refresh": "recollections", "transfer_pseudopatterns": 1_000_000}  # at most
# Lists have no tags, so recollections must find each cue in noise. Of 40 pairs they may miss some,
# and of 60 they find none.
_MOST_PAIRS_RECOLLECTED = 30
_FOR_MANY_PAIRS = {"transfer": "copy", "pseudopatterns": 2, "counted_per": "item"}
_FOR_VECTORS = {"pseudopatterns": 30, "hidden_units": 125, "transfer_pseudopatterns": 50_000}
_TAG_UNITS = 40
_MAX_EPOCHS = 3000  # several times what a sequence needs while there is room for it

_MOST_SHOWN = 60  # characters of the first sequence


def from_lines(text: str, name: str = "sequences", unit: TextUnit | None = None) -> Simulation:
    """Make a simulation in which lines of text are learned in turn, with and without refreshing.

    Parameters
    ----------
    text : str
        One sequence a line. A line that starts with "# " is a title or a comment.
    name : str
        For its title and its folder.
    unit : "words", "letters" or "typed", optional
        What a symbol is. The first two leave out punctuation and ignore capitals. As typed, a
        symbol is whatever stands between separators or, if no line has any, a character. By default
        prose is read as words, and anything else as typed.

    Returns
    -------
    Simulation
        Its materials are "line 1", "line 2" and so on, and its conditions "refresh" and "none".

    Examples
    --------
    >>> engine.from_lines("The river turns.\\nThe town sleeps.").materials["line 2"]
    (('The', 'town', 'sleeps'),)
    """
    read = read_lines(enumerate(text.splitlines(), 1), unit)
    return _build(name, _with_reading_notes(_fields_for_sequences(read.as_material()), read.notes))


def from_examples(
    features: ArrayLike,
    labels: Iterable[Any],
    held_out: ArrayLike | None = None,
    lists: Iterable[Any] | None = None,
    name: str = "examples",
) -> Simulation:
    """Make a simulation in which classes are learned in turn, with and without refreshing.

    Parameters
    ----------
    features : array, shape (examples, features) or (examples, height, width)
        Numbers in any range. They are scaled by the examples that are not held out.
    labels : sequence, length examples
    held_out : array of bool, shape (examples,), optional
        Those that are tested and never learned. By default 30% of each label's.
    lists : sequence, length examples, optional
        Examples of one list are learned together. By default two labels make a list.
    name : str
        For its title and its folder.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> wing_and_mass = [[7.1, 18], [6.9, 17], [31, 510], [33, 560]]
    >>> engine.from_examples(wing_and_mass, ["robin", "robin", "crow", "crow"]).labels
    ('crow', 'robin')
    """
    return _build(name, examples.fields(features, labels, held_out, lists))


def open_material(
    path: Path, unit: TextUnit | None = None, **options: Unpack[ReadOptions]
) -> tuple[Simulation, Account]:
    """Make a simulation from a text, a table or a folder of images.

    Also returns the account of how that was read.
    """
    fields, account = _read_fields(path, unit, options)
    fields = _with_reading_notes(fields, account.lines)
    return _build(account.source.resolve().stem or "material", fields), account


def examples_in(path: Path, **options: Unpack[ReadOptions]) -> dict[str, Any]:
    """Return the fields of a simulation, from a table of examples or a folder of images.

    Refuses a source that holds another kind of material.
    """
    fields, account = _read_fields(path, None, options)
    if "labels" not in fields:
        raise InputError(f"{path} needs a header with a label column and columns of numbers.")
    is_built_in = path.is_relative_to(Path(__file__).parent)
    return fields if is_built_in else _with_reading_notes(fields, account.lines)


def _read_fields(
    path: Path, unit: TextUnit | None, options: ReadOptions
) -> tuple[dict[str, Any], Account]:
    """Read a user's file or folder. Returns the fields of its simulation, and the account.

    An error's message starts with the path.
    """
    from engine.materials.sources import read_material  # slow to import, for pandas

    try:
        found, account = read_material(path, unit, options, Settings().item_units)
        fields = _fields_for_sequences(found) if isinstance(found, Material) else found
    except InputError as error:
        if str(error).startswith(str(path)) or path.name == ACCOUNT_FILE:
            raise
        raise InputError(f"{path}: {error}") from None
    return fields, account


def _with_reading_notes(fields: dict[str, Any], reading: list[str]) -> dict[str, Any]:
    """Return the fields with these lines, on how the material was read, added to the description.

    Every report then has them.
    """
    paragraphs = fields["description"], "\n".join(reading)
    return fields | {"description": "\n\n".join(filter(None, paragraphs))}


def _build(name: str, fields: dict[str, Any]) -> Simulation:
    """Build a simulation of one replication from these fields, titled as the user's own."""
    labels = {"name": name, "title": f"{name}, learned in turn", "source": "your own material"}
    return Simulation.create_unchecked(**labels, replications=1, **fields)


def _fields_for_sequences(material: Material) -> dict[str, Any]:
    """Return the fields of a simulation in which each list is learned to mastery, in turn.

    The settings are chosen to suit symbols or vectors. Refuses empty material, and symbols that
    number over `MAX_SYMBOLS` in all.
    """
    materials, codes, settings = material
    taught = {name: own for name, own in materials.items() if not name.endswith(HELD_OUT)}
    sequences = list(chain(*taught.values()))
    if not sequences:
        raise InputError("There is nothing to learn. Write one sequence a line, such as W5NGP.")
    symbols = list(chain(*sequences))
    if not codes and len(symbols) > MAX_SYMBOLS:
        raise InputError(f"There are {len(symbols):,} items, and the limit is {MAX_SYMBOLS:,}.")
    procedure = _FOR_VECTORS if codes else _settings_for_symbols(list(taught.values()))
    first = textwrap.shorten(" → ".join(sequences[0]), _MOST_SHOWN, placeholder=" …")
    summary = (
        f"Your material is learned in turn, starting with {first}. Sequences or pairs: "
        f"{len(sequences):,}. Distinct {'vectors' if codes else 'symbols'}: {len(set(symbols)):,}."
    )
    if held_out := [name for name in materials if name not in taught]:
        summary += f" Held out, to be tested and never learned: {', '.join(held_out)}."
    return {
        "description": summary,
        "figures": ("materials", "retention"),
        "measure": "items_correct",
        "show_recall": True,
        "settings": {**procedure, "max_epochs": _MAX_EPOCHS, **settings},
        "materials": materials,
        "codes": dict(codes),
        "phases": [Phase(learn=(name,), until="mastery") for name in taught],
    }


def _settings_for_symbols(materials: list[list[list[str]]]) -> dict[str, Any]:
    """Choose settings for materials whose sequences are of symbols.

    The network grows with the material, and then needs a lower learning rate. It is refreshed by
    recollections, with tags if each material is one sequence. Long lists of pairs get
    pseudopatterns instead.
    """
    sequences = list(chain(*materials))
    steps = sum(map(len, sequences)) - len(sequences)
    hidden_units = min(max(16 * round(steps / 18), 160), 512)
    network = _FOR_SYMBOLS | {
        "hidden_units": hidden_units,
        "learning_rate": round(1.3 / hidden_units, 4),
    }
    has_tags = len(materials) == len(sequences)
    are_pairs = steps == len(sequences)
    earlier = len(sequences) - len(materials[-1])
    if are_pairs and not has_tags and earlier > _MOST_PAIRS_RECOLLECTED:
        return network | _FOR_MANY_PAIRS
    return (network | _BY_RECOLLECTIONS) | {
        "tag_units": _TAG_UNITS if has_tags else 0,
        "pseudo_sequence_length": max(10, *map(len, sequences)),
    }
