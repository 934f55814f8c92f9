"""The form that says which model to compare: the time mapping, the networks and their settings."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QSlider, QSpinBox, QWidget

from analysis.comparison.model import MAX_NETWORKS, Model
from analysis.comparison.twins import DEFAULT_ONSET
from engine import Settings
from simulator.widgets.parts import column, label, scrolling
from simulator.widgets.settings_form import SettingsForm

SETTINGS = (
    "hidden_units",
    "learning_rate",
    "momentum",
    "mastery",
    "pseudopatterns",
    "reverberations",
    "transfer",
    "transfer_pseudopatterns",
)
_SLIDER_STEP, _SLIDER_END = 0.5, 30


class ModelControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mapping = QDoubleSpinBox(minimum=0.1, maximum=1000, singleStep=_SLIDER_STEP)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, round(_SLIDER_END / _SLIDER_STEP))
        self.slider.setAccessibleName("Epochs a presentation")
        self.onset = QDoubleSpinBox(minimum=0, maximum=1000, decimals=1, value=DEFAULT_ONSET)
        self.onset.setToolTip("Presentations before refreshing begins, where it is delayed.")
        self.networks = QSpinBox(
            minimum=2, maximum=MAX_NETWORKS, singleStep=10, value=Model.networks
        )
        self.settings = SettingsForm(SETTINGS)

        self.slider.valueChanged.connect(lambda steps: self.mapping.setValue(steps * _SLIDER_STEP))
        self.mapping.valueChanged.connect(self._move_slider)
        self.mapping.setValue(Model.mapping)
        for box in self.mapping, self.onset, self.networks:
            box.valueChanged.connect(self.changed)
        self.settings.changed.connect(self.changed)

        form = QFormLayout()
        form.addRow("Epochs a presentation", self.mapping)
        form.addRow(self.slider)
        form.addRow("Delay of refreshing", self.onset)
        form.addRow("Networks", self.networks)
        self.setLayout(column(label("Model", "strong"), form, scrolling(self.settings)))

    def model(self) -> Model:
        """It names only the settings that were changed, and a fit holds those where they are."""
        defaults = Settings()
        changed = {k: v for k, v in self.settings.values().items() if v != getattr(defaults, k)}
        if self.onset.value() != DEFAULT_ONSET:
            changed["onset"] = self.onset.value()
        return Model(self.mapping.value(), changed, self.networks.value())

    def _move_slider(self, mapping: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(mapping / _SLIDER_STEP))
