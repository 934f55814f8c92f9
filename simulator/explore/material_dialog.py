"""The dialog in which a user's material is opened: a text, a table or a folder of images."""

from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from engine import Simulation
from engine.materials import HELD_OUT, MATERIAL_ROLES
from engine.simulation import open_material
from simulator.widgets.import_dialog import ImportDialog
from simulator.widgets.table import TableView

_MOST_CLASSES, _THUMBNAILS = 100, 8
_SIDE, _GAP = 56, 6  # pixels


def material_dialog(parent: QWidget, path: Path) -> ImportDialog:
    """Return an import dialog for a file or folder of material, not yet opened.

    Its `imported` signal carries the simulation and the reading options.
    """
    return ImportDialog(
        parent,
        path,
        MATERIAL_ROLES,
        lambda options: open_material(path, **options),
        illustrate=_table_of_classes,
    )


def _table_of_classes(simulation: Simulation) -> QWidget | None:
    """Return a table with a row for each class of pictures, or None for other material.

    A row has the numbers of learned and held-out pictures, and thumbnails of the first few.
    """
    if not (simulation.labels and simulation.picture):
        return None
    learned: dict[str, list[str]] = {label: [] for label in simulation.labels}
    held_out = dict.fromkeys(simulation.labels, 0)
    for name, pairs in simulation.materials.items():
        for example, label in pairs:
            if name.endswith(HELD_OUT):
                held_out[label] += 1
            else:
                learned[label].append(example)
    labels = simulation.labels[:_MOST_CLASSES]
    table = TableView(("class", "learned", "held out", "as the network gets them"))
    table.setObjectName("classes")
    table.verticalHeader().setDefaultSectionSize(_SIDE + _GAP)
    table.set_rows(
        [(name, f"{len(learned[name]):,}", f"{held_out[name]:,}", "") for name in labels]
    )
    for line, label in enumerate(labels):
        first = learned[label][:_THUMBNAILS]
        if pictures := [simulation.codes[name].reshape(simulation.picture) for name in first]:
            strip = QLabel(pixmap=_strip(pictures), indent=_GAP)
            table.setIndexWidget(table.model().index(line, 3), strip)
    return table


def _strip(pictures: list[np.ndarray]) -> QPixmap:
    """Draw pictures side by side, with an active unit dark, as the network's diagram has it."""
    height, width = pictures[0].shape
    rows, columns = (
        np.arange(n * _SIDE // max(height, width)) * max(height, width) // _SIDE
        for n in (height, width)
    )
    strip = np.zeros((len(rows), len(pictures), len(columns) + _GAP, 4), np.uint8)
    for place, picture in enumerate(pictures):
        strip[:, place, :-_GAP, :3] = 245 * (1 - picture[np.ix_(rows, columns)][..., None])
        strip[:, place, :-_GAP, 3] = 255
    across = strip.shape[1] * strip.shape[2]
    return QPixmap.fromImage(
        QImage(strip.tobytes(), across, len(rows), 4 * across, QImage.Format.Format_RGBA8888).copy()
    )
