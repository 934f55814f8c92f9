"""Changing a run by hand: its settings, its pathways, and its units."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from engine import Lesion
from simulator.explore.charts.weights import unit_weights
from simulator.explore.controls.knobs import Tuner
from simulator.explore.document import RunDocument
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.latest_pattern import Unit, name_of
from simulator.explore.model.pathways import REFRESHING, TRANSFER, Pathway
from simulator.explore.model.player import Player
from simulator.explore.pages.page import BackgroundPage, Page, show_first
from simulator.explore.playback import Playback
from simulator.plots.plot import Plot
from simulator.plots.view import PlotView
from simulator.widgets.parts import button, column, framed, label, row, scrolling, tooltip
from simulator.widgets.settings_form import SettingsForm

_LARGEST_SEED = 2**31 - 1  # that a spin box holds


class SettingsTab(QWidget):
    """The settings that have an effect on the watched run. A change acts once it is entered."""

    def __init__(self, tuner: Tuner, document: RunDocument) -> None:
        super().__init__()
        self._tuner, self._document = tuner, document
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.search = QLineEdit(placeholderText="Search the settings", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the settings")
        self.seed = QSpinBox(maximum=_LARGEST_SEED)
        self.seed.setKeyboardTracking(False)
        self.seed.setToolTip(tooltip("It decides the items' codes and the first weights."))
        self.advice = label(role="hint", wrap=True)
        self.search.textChanged.connect(self._show_run)
        self.seed.valueChanged.connect(self._restart)
        tuner.settled.connect(self._show_run)
        seed = row(label("Start again from seed"), None, self.seed)
        self.setLayout(column(self.search, self._scroller, self.advice, seed, margin=6))

    @property
    def form(self) -> SettingsForm:
        """The form of settings. It is made when first needed, and again for other plugins."""
        form, defaults = self._scroller.widget(), self._tuner.run.simulation.plugins.defaults
        if not isinstance(form, SettingsForm) or form.defaults.methods != defaults.methods:
            form = SettingsForm(defaults=defaults)
            form.setContentsMargins(0, 0, 6, 0)
            form.edited.connect(self._tuner.set)
            self._scroller.setWidget(form)
        return form

    def showEvent(self, event: QShowEvent) -> None:
        """Show the watched run's settings when the tab appears."""
        self._show_run()

    def _show_run(self) -> None:
        """Show the watched run's values, for the settings that act and match the search.

        It also shows the seed, and a hint if nothing matches. A hidden tab is left as it is.
        """
        if not self.isVisible():
            return
        run, form, search = self._tuner.run, self.form, self.search.text()
        form.set_values(run.settings.as_dict())
        with QSignalBlocker(self.seed):
            self.seed.setValue(min(run.simulation.seed, _LARGEST_SEED))
        advice = "A change starts a branch beside the original."
        if not form.show_only(self._tuner.in_use, search):
            idle = [field.setting.label for field in form.fields.values() if field.matches(search)]
            advice = "No setting has those words."
            if idle:
                advice = f"Without effect in the watched branch: {', '.join(idle[:4])}."
        self.advice.setText(advice)

    def _restart(self, seed: int) -> None:
        """Start the simulation again from this seed.

        That may first offer to save the run, and the user may cancel.
        """
        self._document.restart(seed, {})
        self._tuner.refresh()  # the user may have said no


class DamageTab(Page):
    """Buttons that cut or restore a pathway, or lesion a network, each in a new branch."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.pathways = {
            pathway: button("", partial(self._toggle, pathway))
            for pathway in (TRANSFER, REFRESHING)
        }
        self.network = QComboBox()
        self.network.addItems(["NET 1", "NET 2"])
        self.units, self.weights = (QSpinBox(maximum=100, value=v, suffix="%") for v in (20, 0))
        self.lesion_button = button("Lesion", self._lesion)
        form = QFormLayout()
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        form.addRow("Network", self.network)
        form.addRow("Hidden units silenced", self.units)
        form.addRow("Weights set to zero", self.weights)
        advice = (
            "Each of these starts a new branch from the present moment, drawn beside the "
            "original. Drag the timeline first to choose an earlier one."
        )
        parts = (
            label(advice, "hint", wrap=True),
            label("Pathways", "strong"),
            *self.pathways.values(),
        )
        lesion = label("Lesion at random", "strong"), form, self.lesion_button
        single = label("To silence one hidden unit, click on it.", "hint", wrap=True)
        content = column(*parts, *lesion, single, None, margin=6, spacing=10)
        self.setLayout(column(scrolling(framed(content, ""))))

    def show_frame(self, frame: HistoryFrame) -> None:
        """Label each pathway's button "Cut" if it is open in the watched run, or "Restore"."""
        for pathway, control in self.pathways.items():
            verb = "Cut" if pathway.is_open(frame.selected.run) else "Restore"
            control.setText(f"{verb} {pathway.name}")
            control.setToolTip(tooltip(pathway.route))

    def _toggle(self, pathway: Pathway) -> None:
        """Start a branch in which this pathway is cut if it was open, and restored if not."""

        def toggle(player: Player) -> None:
            """Fork the watched branch with the pathway cut or restored."""
            run = player.history.selected.run
            outcome = "cut" if pathway.is_open(run) else "restored"
            player.fork(f"{pathway.name.capitalize()} {outcome}", **pathway.toggled(run))

        self.playback.edit(toggle)

    def _lesion(self) -> None:
        """Start a branch with the random lesion that the form describes."""
        network: Any = self.network.currentIndex() + 1
        units, weights = self.units.value() / 100, self.weights.value() / 100
        lesion = Lesion(network=network, units=units, weights=weights)
        parts = {"units": units, "weights": weights}
        lost = " and ".join(f"{share:.0%} of its {what}" for what, share in parts.items() if share)
        name = f"NET {network} without {lost or 'a lesion'}"
        self.playback.edit(lambda player: player.fork(name, lesion))


class UnitTab(BackgroundPage):
    """The weights into and out of the unit that was clicked, and a button to silence it."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.unit: Unit | None = None
        self._name = label("Click on a unit of either network to see its weights.", wrap=True)
        self.plots = [PlotView(playback.export) for _ in range(2)]
        self.lesion_button = button("Silence this unit", self._lesion, tip="As a new branch")
        layout = column(self._name, margin=6)
        for plot in self.plots:
            plot.setMaximumHeight(240)
            layout.addWidget(plot, 10)
        layout.addWidget(self.lesion_button)
        layout.addStretch(1)
        self.setLayout(layout)

    def choose(self, unit: Unit) -> None:
        """Make this the tab's unit, and have its weights drawn at the next tick."""
        self.unit = unit
        self._name.setText(f"Weights of {name_of(unit)}")
        self.invalidate()

    def work_for(self, frame: HistoryFrame) -> Callable[[], list[Plot]]:
        """Return a function that plots the chosen unit's weights."""
        unit = self.unit
        return lambda: unit_weights(frame.selected.run, unit) if unit else []

    def show_result(self, result: list[Plot]) -> None:
        """Show the plots of the weights, and the Silence button if the unit is a hidden one."""
        for view, plot in zip(show_first(self.plots, len(result)), result, strict=True):
            view.show_plot(plot)
        self.lesion_button.setVisible(bool(result and self.unit and self.unit.layer == "hidden"))

    def _lesion(self) -> None:
        """Start a branch in which the chosen hidden unit is silenced."""
        if unit := self.unit:
            network: Any = unit.network
            lesion = Lesion(network=network, hidden=(unit.number + 1,))
            name = f"NET {network} without unit {unit.number + 1}"
            self.playback.edit(lambda player: player.fork(name, lesion))


class SidePanel(QTabWidget):
    """The tabs Settings, Cut or lesion, and Unit."""

    def __init__(self, playback: Playback, tuner: Tuner, document: RunDocument) -> None:
        super().__init__(usesScrollButtons=False)
        self.settings = SettingsTab(tuner, document)
        self.damage, self.unit = DamageTab(playback), UnitTab(playback)
        self.addTab(self.settings, "Settings")
        self.addTab(self.damage, "Cut or lesion")
        self.addTab(self.unit, "Unit")

    def minimumSizeHint(self) -> QSize:
        """Return a least width that grows with the font."""
        return QSize(19 * self.fontMetrics().height(), 100)
