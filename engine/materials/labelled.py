"""Examples with labels, such as handwritten digits, learned a few classes at a time."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.files.tables import Row, number
from engine.materials.columns import Columns, one_spelling, roles
from engine.materials.sequences import HELD_OUT, MAX_MATERIALS
from engine.materials.vectors import Vectors

MAX_LABELS = 1000
_HELD_OUT_SHARE = 0.3
_LARGE = 256  # features, from which a copy of the input is too easy to make attractors
_ROWS_SAMPLED = 50  # to tell the columns of numbers from the others
_MISSING = {"", "na", "<na>", "n/a", "nan", "null", "?"}
_MOST_NAMED = 12  # features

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
_UNITS_A_LABEL = 3
_UPDATES_A_LIST = 6000


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """A label's column, and others that have numbers under them."""
    return _label_column(row) is not None and bool(_feature_columns(row, below))


def from_table(header: Row, rows: Iterable[Row]) -> dict[str, Any]:
    """The keys of a simulation."""
    rows, columns = iter(rows), roles(header)
    sample = list(islice(rows, _ROWS_SAMPLED))
    text = {role: columns[role][0] for role in ("list", "split") if columns[role]}
    label: Any = _label_column(header)
    numbers = {"features": _feature_columns(header, sample)}
    table = Columns(header, chain(sample, rows), text | {"label": label}, numbers)
    names = [f"line {line}" for line in table.lines]
    made = fields(
        table.numbers["features"],
        table.text["label"],
        table.held_out(),
        table.text.get("list"),
        names,
    )
    if len(used := [header.cells[at] for at in numbers["features"]]) <= _MOST_NAMED:
        made["description"] += f" The features are {', '.join(used)}."
    made["description"] += f" Columns not used: {', '.join(table.unused)}." * bool(table.unused)
    return made


def fields(
    features: ArrayLike,
    labels: Iterable[Any],
    held_out: ArrayLike | None = None,
    lists: Iterable[Any] | None = None,
    names: Sequence[str] = (),
) -> dict[str, Any]:
    """The keys of a simulation. `engine.from_examples` describes the parameters."""
    given = np.asarray(features)
    if given.ndim not in (2, 3) or given.dtype.kind not in "biuf" or not given.size:
        raise InputError("features must be numbers, shaped (examples, features) or as images.")
    names = names or [f"example {row + 1}" for row in range(len(given))]
    if not (is_finite := np.isfinite(given).reshape(len(given), -1).all(axis=1)).all():
        raise InputError(
            f"features must be finite, and those of {names[is_finite.argmin()]} are not."
        )
    labelled = _spelled(labels, "label", names)
    classes = _in_order(labelled)
    if not 2 <= len(classes) <= min(MAX_LABELS, len(given) // 2):
        raise InputError(
            f"There are {len(classes):,} different labels in {len(given):,} examples. It takes "
            f"from 2 to {MAX_LABELS:,}, each shared by several."
        )
    if held_out is None:
        _refuse_lone_labels(labelled, names)
    is_test = _split(labelled, classes) if held_out is None else np.asarray(held_out, bool)
    if is_test.shape != (len(given),):
        raise InputError("held_out must have one value for each example.")
    groups = _paired(labelled, classes) if lists is None else _spelled(lists, "list", names)
    order = dict.fromkeys(_paired(np.array(classes), classes) if lists is None else groups)
    if len(order) > MAX_MATERIALS // 2:
        raise InputError(f"There are {len(order):,} lists, and the limit is {MAX_MATERIALS // 2}.")
    for name in order:
        if is_test[groups == name].all():
            raise InputError(f"Every example of {name} is held out. Mark some for training.")

    flat = given.reshape(len(given), -1)
    picture = given.shape[1:] if given.ndim == 3 else _square(flat, ~is_test)
    units = max(1, min(_UNITS_A_LABEL, 100 // len(classes)))
    values = np.empty(flat.size + len(classes) ** 2 * units, np.float32)
    scaled = values[: flat.size].reshape(flat.shape)
    scaling = _scale(flat, ~is_test, bool(picture), scaled)
    values[flat.size :] = np.eye(len(classes)).repeat(units, axis=1).ravel()
    widths = dict.fromkeys(names, flat.shape[1]) | dict.fromkeys(classes, len(classes) * units)

    materials = {
        name + suffix: [(names[row], str(labelled[row])) for row in rows]
        for suffix, side in (("", ~is_test), (HELD_OUT, is_test))
        for name in map(str, order)
        if len(rows := np.flatnonzero(side & (groups == name)))
    }
    settings = _SETTINGS | {"item_units": flat.shape[1], "target_units": len(classes) * units}
    if flat.shape[1] >= _LARGE:
        density = scaled.mean(dtype=float, where=~is_test[:, None])
        settings |= _FOR_SPARSE_IMAGES | {"noise_share": round(float(density), 2)}
    epochs = min(max(round(_UPDATES_A_LIST * len(order) / (~is_test).sum()), 2), 300)
    how = " at random within each label" * (held_out is None)
    return {
        "description": (
            f"{len(given):,} examples of {len(classes)} labels are learned in {len(order)} lists. "
            f"{is_test.sum():,} are held out{how}, to be tested and never learned. {scaling}"
        ),
        "figures": ["classes", "confusion", "curves", *["pseudopatterns"] * bool(picture)],
        "measure": "nearest_correct",
        "accuracy": "nearest_correct",
        "picture": picture,
        "labels": classes,
        "settings": settings,
        "materials": materials,
        "codes": Vectors(widths, values),
        "phases": [{"learn": str(name), "epochs": epochs} for name in order],
    }


def _label_column(header: Row) -> int | None:
    columns = roles(header)
    lone_target = columns["target"] if len(columns["target"]) == 1 else []
    return next(iter(columns["label"] or lone_target), None)


def _feature_columns(header: Row, sample: Sequence[Row]) -> list[int]:
    """The numbered ones, or else all that mostly hold numbers and have no other role."""
    columns = roles(header)
    if len(numbered := columns["input"] + columns["pixel"]) > 1:
        return numbered
    others = {at for role, each in columns.items() if role not in ("input", "pixel") for at in each}
    return [
        at
        for at in range(len(header.cells))
        if at not in others and 2 * sum(_is_measured(row.cell(at)) for row in sample) > len(sample)
    ]


def _is_measured(cell: str) -> bool:
    """A number with its unit counts, so that its column is refused and not passed over."""
    return number(re.sub(r"(\s[^\d\s]{1,4}|[%°])$", "", cell)) is not None


def _spelled(given: Iterable[Any], what: str, names: Sequence[str]) -> np.ndarray:
    """The values as text. 3 and 3.0 are one, and so are Cat and cat, but A and a are not."""
    texts = ["" if each is None else str(each) for each in given]
    if len(texts) != len(names):
        raise InputError(f"There are {len(names):,} examples and {len(texts):,} {what}s.")
    for name, text in zip(names, texts, strict=True):
        if text.casefold() in _MISSING:
            raise InputError(
                f"{name.capitalize()}: the {what} is {text!r}. Give it one, or remove the row."
            )
    values = {text: number(text) for text in set(texts)}
    if all(value is not None and value.is_integer() for value in values.values()):
        return np.array([f"{values[text]:.0f}" for text in texts])
    return np.array(texts if max(map(len, values)) == 1 else one_spelling(texts))


def _refuse_lone_labels(labels: np.ndarray, names: Sequence[str]) -> None:
    """Such a row cannot be both learned and tested, and a row of totals would spoil the scaling."""
    _, rows, counts = np.unique(labels, return_index=True, return_counts=True)
    for row in rows[counts == 1]:
        raise InputError(
            f"{names[row].capitalize()} is the only one labelled {labels[row]}. Remove it if it is "
            "a total, or correct the label. To learn from one example, give a split column."
        )


def _in_order(labels: np.ndarray) -> list[str]:
    return sorted(
        set(labels.tolist()), key=lambda label: (number(label) or 0, label.casefold(), label)
    )


def _paired(labels: np.ndarray, classes: list[str]) -> np.ndarray:
    """Each example's list: two classes at a time, or one where there are too few."""
    size = max(2 if len(classes) > 3 else 1, math.ceil(len(classes) / 50))
    lists = {each: classes[at - at % size :][:size] for at, each in enumerate(classes)}
    names = {
        each: " and ".join(own) if len(own) < 3 else f"{own[0]} to {own[-1]}"
        for each, own in lists.items()
    }
    return np.array([names[each] for each in labels.tolist()])


def _split(labels: np.ndarray, classes: list[str]) -> np.ndarray:
    """The same whatever the seed, so that the examples alone decide it."""
    generator, is_test = np.random.default_rng(0), np.zeros(len(labels), bool)
    for label in classes:
        rows = generator.permutation(np.flatnonzero(labels == label))
        is_test[rows[: round(_HELD_OUT_SHARE * len(rows))]] = True
    return is_test


def _square(features: np.ndarray, is_training: np.ndarray) -> tuple[int, int] | None:
    """Features are taken for pixels if they make a square and their ranges are alike."""
    side = math.isqrt(features.shape[1])
    if side < 4 or side**2 != features.shape[1]:
        return None
    low, high = _ranges(features, is_training)
    return (side, side) if np.median(high - low) > 0.25 * (high.max() - low.min()) else None


def _ranges(features: np.ndarray, is_training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, rows = features[is_training.argmax()], is_training[:, None]
    low = features.min(axis=0, where=rows, initial=first.max())
    high = features.max(axis=0, where=rows, initial=first.min())
    return low.astype(np.float32), high.astype(np.float32)


def _scale(
    features: np.ndarray, is_training: np.ndarray, is_picture: bool, into: np.ndarray
) -> str:
    """Scale to the range 0 to 1 by the training rows alone. Returns how, in words."""
    low, high = _ranges(features, is_training)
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
