"""The form that says which models to compare: the contenders, the mapping and their settings."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QSlider,
    QSpinBox,
    QWidget,
)

from analysis.comparison.contender import Contender
from analysis.comparison.model import MAX_NETWORKS, Model, contenders_in
from analysis.comparison.networks import DEFAULT_ONSET, Networks, usual_networks
from engine import Settings
from engine.errors import InputError
from simulator.widgets import files
from simulator.widgets.parts import Answer, ask, button, column, framed, label, scrolling
from simulator.widgets.settings_form import SettingsForm

SETTINGS = (
    "item_units",
    "hidden_units",
    "learning_rate",
    "momentum",
    "pseudopatterns",
    "reverberations",
    "transfer",
)
_SMALLER = (
    "Left as they are, sizes and the rate are adapted to few items or pairs. The report says how."
)
_SLIDER_STEP, _SLIDER_END = 0.5, 30


class ModelControls(QWidget):
    """The list of contenders to tick, with their mapping and settings."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.mapping = QDoubleSpinBox(minimum=0.1, maximum=1000, singleStep=_SLIDER_STEP)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, round(_SLIDER_END / _SLIDER_STEP))
        self.slider.setAccessibleName("Epochs a presentation")
        self.onset = QDoubleSpinBox(minimum=0, maximum=1000, decimals=1, value=DEFAULT_ONSET)
        self.onset.setToolTip("Presentations before refreshing begins, where it is delayed.")
        self.networks = QSpinBox(minimum=2, maximum=MAX_NETWORKS, value=Model.networks)
        self.settings = SettingsForm(SETTINGS)
        self.settings.set_values({"transfer": "copy"})
        self._usual = self.settings.values()
        self.contenders = QListWidget()
        self.contenders.setAccessibleName("Contenders")
        self._offered: list[Contender] = []
        usual = usual_networks()
        for networks in usual:
            self._list_contender(networks, is_chosen=True)
        for method in Settings().methods:
            if method not in (networks.refresh for networks in usual):
                self._list_contender(Networks(method), is_chosen=False)

        self.slider.valueChanged.connect(lambda steps: self.mapping.setValue(steps * _SLIDER_STEP))
        self.mapping.valueChanged.connect(self._move_slider)
        self.mapping.setValue(Model.mapping)
        for box in self.mapping, self.onset, self.networks:
            box.valueChanged.connect(self.changed)
        self.settings.changed.connect(self.changed)
        self.contenders.itemChanged.connect(self.changed)

        form = QFormLayout()
        form.addRow("Epochs a presentation", self.mapping)
        form.addRow(self.slider)
        form.addRow("Delay of refreshing", self.onset)
        form.addRow("Twins each", self.networks)
        add = button("Add your own…", self._choose_file, tip="A Python file of contenders.")
        title = label("Contenders", "strong")
        note = label(_SMALLER, "hint", wrap=True)
        settings = scrolling(framed(column(note, self.settings), ""))
        self.setLayout(column(title, self.contenders, add, form, settings))

    def showEvent(self, event: QShowEvent) -> None:
        """Make the list of contenders as tall as the usual five, now that its font is known."""
        super().showEvent(event)
        rows = len(usual_networks()) * self.contenders.sizeHintForRow(0)
        self.contenders.setFixedHeight(rows + 2 * self.contenders.frameWidth())

    def model(self) -> Model:
        """Return the `Model` that the form describes. With no contender ticked, it has `chance`.

        It has only the settings that the user changed, and a fit does not search those.
        """
        changed = {k: v for k, v in self.settings.values().items() if v != self._usual[k]}
        if self.onset.value() != DEFAULT_ONSET:
            changed["onset"] = self.onset.value()
        chosen = [
            contender
            for row, contender in enumerate(self._offered)
            if self.contenders.item(row).checkState() == Qt.CheckState.Checked
        ]
        only_baselines = ["chance"]
        networks = self.networks.value()
        return Model(self.mapping.value(), changed, networks, contenders=chosen or only_baselines)

    def add_contenders(self, path: Path) -> None:
        """Ask whether to run a user's Python file, and if so list and tick its contenders.

        Emits `changed`, or `failed` with the reason if the file is refused.
        """
        question = f"{path.name} is Python code, which can do anything that you can. Run it?"
        if ask(self, question, Answer.Yes | Answer.Cancel, Answer.Cancel) != Answer.Yes:
            return
        try:
            found = contenders_in([str(path)], trust=True)
        except InputError as error:
            self.failed.emit(str(error))
            return
        for contender in found:
            self._list_contender(contender, is_chosen=True)
        self.contenders.scrollToBottom()
        self.changed.emit()

    def _choose_file(self) -> None:
        """Ask for a Python file, and add the contenders in it."""
        if path := files.to_open(self, "Your own contenders", {"Python file": "py"}):
            self.add_contenders(path)

    def _list_contender(self, contender: Contender, is_chosen: bool) -> None:
        """Add a contender to the end of the list, ticked if `is_chosen`.

        An earlier one of the same name is removed.
        """
        for row, other in enumerate(self._offered):
            if other.name == contender.name:
                del self._offered[row]
                self.contenders.takeItem(row)
        item = QListWidgetItem(contender.title)
        item.setCheckState(Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)
        self._offered.append(contender)
        self.contenders.addItem(item)

    def _move_slider(self, mapping: float) -> None:
        """Move the slider to a mapping that was typed, without signalling a change."""
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(mapping / _SLIDER_STEP))
