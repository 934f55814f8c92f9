"""The form that says which model to compare: the time mapping, the networks and their settings."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QSlider, QSpinBox, QWidget

from analysis.comparison.model import DEFAULT_MAPPING, MAX_NETWORKS, Model
from engine.settings import Settings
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
_NETWORKS = 30  # fewer than the command's, so that the curve follows a setting within seconds
_SLIDER_STEP, _SLIDER_END = 0.5, 30


class ModelControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mapping = QDoubleSpinBox(minimum=0.1, maximum=1000, singleStep=_SLIDER_STEP)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, round(_SLIDER_END / _SLIDER_STEP))
        self.slider.setAccessibleName("Epochs a presentation")
        self.networks = QSpinBox(minimum=2, maximum=MAX_NETWORKS, singleStep=10, value=_NETWORKS)
        self.settings = SettingsForm(SETTINGS)

        self.slider.valueChanged.connect(lambda steps: self.mapping.setValue(steps * _SLIDER_STEP))
        self.mapping.valueChanged.connect(self._move_slider)
        self.mapping.setValue(DEFAULT_MAPPING)
        for signal in self.mapping.valueChanged, self.networks.valueChanged, self.settings.changed:
            signal.connect(self.changed)

        form = QFormLayout()
        form.addRow("Epochs a presentation", self.mapping)
        form.addRow(self.slider)
        form.addRow("Networks", self.networks)
        self.setLayout(column(label("Model", "strong"), form, scrolling(self.settings)))

    def model(self) -> Model:
        """It names only the settings that were changed, and a fit holds those where they are."""
        defaults = Settings()
        changed = {k: v for k, v in self.settings.values().items() if v != getattr(defaults, k)}
        return Model(self.mapping.value(), changed, self.networks.value())

    def _move_slider(self, mapping: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(mapping / _SLIDER_STEP))
