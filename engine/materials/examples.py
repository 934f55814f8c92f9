"""Examples with labels, such as handwritten digits, learned a few classes at a time."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.files.tables import number
from engine.materials.sequences import HELD_OUT, MAX_MATERIALS
from engine.materials.vectors import Vectors

MAX_LABELS = 1000
_HELD_OUT_SHARE = 0.3
_LARGE = 256  # with so many features, copying the input is so easy that it makes no attractors
_NO_VALUE = {"", "nan", "<NA>"}  # as Python's missing values are written
_GENOTYPE = re.compile(r"(?i:(([a-z])\2)+)")  # a genotype, such as AaBb

# Chosen on part of the training rows of the 8×8 and the 28×28 digits.
_SETTINGS = {
    "network": "rfn",
    "hidden_units": 128,
    "initial_weight": 0.1,
    "shuffled": True,
    "transfer": "copy",
    "transfer_pseudopatterns": 40_000,
    "counted_per": "item",
    "pseudopatterns": 2,
    "replayed": 1,
    "candidates": 2,
    "reverberations": 6,
    "jitter": 0.5,
}
_FOR_SPARSE_IMAGES = {"learning_rate": 0.003, "denoising": 0.3, "jitter": 0.0}
_UNITS_PER_LABEL = 3
_UPDATES_PER_LIST = 6000


class LoneLabelError(InputError):
    """An example is the only one of its label, so it cannot be both learned and tested."""

    def __init__(self, example: int, name: str, label: str) -> None:
        """Make the error for the example of this index and name, the only one of its label."""
        self.example = example
        self.problem = (
            f"it is the only one labelled {label!r}. Correct the label or, to learn from one "
            "example, say which are held out."
        )
        super().__init__(f"{name.capitalize()}: {self.problem}")


def fields(
    features: ArrayLike,
    labels: Iterable[Any],
    held_out: ArrayLike | None = None,
    lists: Iterable[Any] | None = None,
    names: Sequence[str] = (),
) -> dict[str, Any]:
    """Return the fields of a simulation that learns labelled examples, a list at a time.

    `engine.from_examples` describes the parameters. `names` are those of the examples. The features
    are scaled to 0 to 1, and the settings are chosen to suit them. Refuses features that are not
    finite numbers, too few or too many different labels and, unless `held_out` is given, a label
    with one example.
    """
    given = np.asarray(features)
    if given.ndim not in (2, 3) or given.dtype.kind not in "biuf" or not given.size:
        raise InputError("features must be numbers, shaped (examples, features) or as images.")
    names = names or [f"example {row + 1}" for row in range(len(given))]
    flat = given.reshape(len(given), -1)
    is_finite = np.isfinite(flat).all(axis=1)
    if not is_finite.all():
        raise InputError(
            f"features must be finite, and those of {names[is_finite.argmin()]} are not."
        )
    labelled = _as_names(labels, "label", names)
    classes = _sorted_labels(labelled)
    if not 2 <= len(classes) <= min(MAX_LABELS, len(given) // 2):
        raise InputError(
            f"There are {len(classes):,} different labels in {len(given):,} examples. It takes "
            f"from 2 to {MAX_LABELS:,}, each shared by several."
        )
    if held_out is None:
        _refuse_lone_labels(labelled, names)
        is_test = _random_held_out(labelled, classes)
    else:
        is_test = np.asarray(held_out, bool)
    if is_test.shape != (len(given),):
        raise InputError("held_out must have one value for each example.")
    list_of_example, list_names = _lists(lists, labelled, classes, is_test, names)

    picture = given.shape[1:] if given.ndim == 3 else _picture_shape(flat, ~is_test)
    # All codes share one array, so that a large table is not copied again.
    label_units = max(1, min(_UNITS_PER_LABEL, 100 // len(classes)))
    target_units = len(classes) * label_units
    values = np.empty(flat.size + len(classes) * target_units, np.float32)
    scaled = values[: flat.size].reshape(flat.shape)
    scaling = _scale(flat, ~is_test, bool(picture), scaled)
    values[flat.size :] = np.eye(len(classes)).repeat(label_units, axis=1).ravel()
    widths = dict.fromkeys(names, flat.shape[1]) | dict.fromkeys(classes, target_units)

    materials = {}
    for suffix, is_in_part in ("", ~is_test), (HELD_OUT, is_test):
        for name in list_names:
            rows = np.flatnonzero(is_in_part & (list_of_example == name))
            if len(rows):
                materials[name + suffix] = [(names[row], str(labelled[row])) for row in rows]
    settings = _SETTINGS | {"item_units": flat.shape[1], "target_units": target_units}
    if flat.shape[1] >= _LARGE:
        density = scaled.mean(dtype=float, where=~is_test[:, None])
        settings |= _FOR_SPARSE_IMAGES | {"noise_share": round(float(density), 2)}
    epochs = min(max(round(_UPDATES_PER_LIST * len(list_names) / (~is_test).sum()), 2), 300)
    how = " at random within each label" if held_out is None else ""
    figures = ["classes", "confusion", "curves"]
    return {
        "description": (
            f"{len(given):,} examples of {len(classes)} labels are learned in {len(list_names)} "
            f"lists. {is_test.sum():,} are held out{how}, to be tested and never learned. {scaling}"
        ),
        "figures": [*figures, "pseudopatterns"] if picture else figures,
        "measure": "nearest_correct",
        "accuracy": "nearest_correct",
        "picture": picture,
        "labels": classes,
        "settings": settings,
        "materials": materials,
        "codes": Vectors(widths, values),
        "phases": [{"learn": name, "epochs": epochs} for name in list_names],
    }


def _lists(
    given: Iterable[Any] | None,
    labels: np.ndarray,
    classes: list[str],
    is_test: np.ndarray,
    names: Sequence[str],
) -> tuple[np.ndarray, list[str]]:
    """Return an array of each example's list, and the lists' names in order of learning.

    Without `given` lists, the classes are grouped by `_default_lists`. Raises `InputError` if there
    are too many lists, or one has nothing to learn.
    """
    if given is None:
        list_of_class = _default_lists(classes)
        list_of_example = np.array([list_of_class[label] for label in labels.tolist()])
        order = list(dict.fromkeys(list_of_class.values()))
    else:
        list_of_example = _as_names(given, "list", names)
        order = list(dict.fromkeys(list_of_example.tolist()))
    if len(order) > MAX_MATERIALS // 2:
        raise InputError(f"There are {len(order):,} lists, and the limit is {MAX_MATERIALS // 2}.")
    for name in order:
        if is_test[list_of_example == name].all():
            raise InputError(f"Every example of {name} is held out. Mark some for training.")
    return list_of_example, order


def _as_names(given: Iterable[Any], what: str, names: Sequence[str]) -> np.ndarray:
    """Return the examples' labels or lists as text, with variant spellings made the same.

    3 and 3.0 are one, and so are Cat, CAT and "cat.". Case counts among single letters, and among
    codes such as AA, Aa and aa. A missing value raises `InputError`, which calls it `what`. So does
    a number of values other than that of the examples' `names`.
    """
    texts = ["" if value is None else str(value) for value in given]
    if len(texts) != len(names):
        raise InputError(f"There are {len(names):,} examples and {len(texts):,} {what}s.")
    distinct = list(dict.fromkeys(texts))
    if missing := [texts.index(text) for text in distinct if text in _NO_VALUE]:
        raise InputError(f"{names[missing[0]].capitalize()}: the {what} is missing. Give it one.")
    if all(re.fullmatch(r"-?\d{1,15}([.,]0*)?", text) for text in distinct):
        spelling = {text: str(int(re.split("[.,]", text)[0])) for text in distinct}
    elif max(map(len, distinct)) <= 2 or all(map(_GENOTYPE.fullmatch, distinct)):
        spelling = {text: text for text in distinct}
    else:
        first: dict[str, str] = {}
        keys = {text: normalize("NFKC", text).casefold().removesuffix(".") for text in distinct}
        spelling = {text: first.setdefault(key, text) for text, key in keys.items()}
    return np.array([spelling[text] for text in texts])


def _refuse_lone_labels(labels: np.ndarray, names: Sequence[str]) -> None:
    """Raise `LoneLabelError` if some label has only one example."""
    _, first_rows, counts = np.unique(labels, return_index=True, return_counts=True)
    if (counts == 1).any():
        row = int(first_rows[counts == 1][0])
        raise LoneLabelError(row, names[row], str(labels[row]))


def _sorted_labels(labels: np.ndarray) -> list[str]:
    """Return the distinct labels: numbers by their value, and words alphabetically."""
    return sorted(
        set(labels.tolist()), key=lambda label: (number(label) or 0, label.casefold(), label)
    )


def _default_lists(classes: list[str]) -> dict[str, str]:
    """Return the name of the list in which each class is learned, such as "0 and 1".

    A list has two classes. It has one if there are under four, and more if there are over 100.
    """
    size = max(2 if len(classes) > 3 else 1, math.ceil(len(classes) / 50))
    lists: dict[str, str] = {}
    for start in range(0, len(classes), size):
        own = classes[start : start + size]
        name = " and ".join(own) if len(own) < 3 else f"{own[0]} to {own[-1]}"
        lists |= dict.fromkeys(own, name)
    return lists


def _random_held_out(labels: np.ndarray, classes: list[str]) -> np.ndarray:
    """Return a mask that holds out a random 30% of each label's examples, alike at every call."""
    generator, is_test = np.random.default_rng(0), np.zeros(len(labels), bool)
    for label in classes:
        rows = generator.permutation(np.flatnonzero(labels == label))
        is_test[rows[: round(_HELD_OUT_SHARE * len(rows))]] = True
    return is_test


def _picture_shape(features: np.ndarray, is_training: np.ndarray) -> tuple[int, int] | None:
    """Return (rows, columns) if the features look like a square picture, and otherwise None.

    They do if their number is a square of at least 16, and their ranges are alike.
    """
    side = math.isqrt(features.shape[1])
    if side < 4 or side**2 != features.shape[1]:
        return None
    low, high = _training_ranges(features, is_training)
    return (side, side) if np.median(high - low) > 0.25 * (high.max() - low.min()) else None


def _training_ranges(
    features: np.ndarray, is_training: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's lowest and highest value among the training rows."""
    first, rows = features[is_training.argmax()], is_training[:, None]
    low = features.min(axis=0, where=rows, initial=first.max())
    high = features.max(axis=0, where=rows, initial=first.min())
    return low.astype(np.float32), high.astype(np.float32)


def _scale(
    features: np.ndarray, is_training: np.ndarray, is_picture: bool, into: np.ndarray
) -> str:
    """Scale the features to 0 to 1 by the training rows' range, and write them `into`.

    Pixels share one range, and are inverted if they are mostly light. Returns a sentence that says
    what was done.
    """
    low, high = _training_ranges(features, is_training)
    words = "Each feature is scaled from its range in the training rows to 0 to 1."
    if is_picture:
        low, high = low.min(), high.max()
        words = f"Pixels are scaled from {low:g} to {high:g}, their range in the training rows."
    into[:] = features
    into -= low
    into /= np.where(high > low, high - low, 1)
    if is_picture and into.mean(dtype=float, where=is_training[:, None]) > 0.6:
        np.subtract(1, into, out=into)
        words += " They are mostly light, and so are inverted."
    into.clip(0, 1, out=into)
    return words
