"""Changing a run by hand: its settings, its pathways, and its units."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout, QScrollArea, QSpinBox, QTabWidget

from engine import Lesion, Settings
from simulator.explore.charts.weights import unit_weights
from simulator.explore.document import RunDocument
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.latest_pattern import Unit, name_of
from simulator.explore.model.pathways import REFRESHING, TRANSFER, Pathway
from simulator.explore.model.player import Player
from simulator.explore.pages.page import Page, StudyPage, in_use
from simulator.explore.playback import Playback
from simulator.plots.plot import Plot
from simulator.plots.view import PlotView
from simulator.widgets.parts import button, column, label, row
from simulator.widgets.settings_form import SettingsForm

_LARGEST_SEED = 2**31 - 1  # that a spin box holds


class SettingsTab(Page):
    def __init__(self, playback: Playback, document: RunDocument) -> None:
        super().__init__(playback)
        self._document = document
        self._shown: tuple[Settings, int] | None = None
        self._unchanged: dict[str, Any] = {}
        self._scroller = QScrollArea(widgetResizable=True)
        self.seed = QSpinBox(maximum=_LARGEST_SEED)
        self.seed.valueChanged.connect(self._advise)
        self.branch_button = button("Branch from here", self._branch, "primary")
        self.restart_button = button("Start again", self._restart)
        self._advice = label(role="hint", wrap=True)
        seed = row(label("Seed of the items and weights"), None, self.seed)
        buttons = row(self.branch_button, self.restart_button)
        self.setLayout(column(seed, self._scroller, self._advice, buttons, margin=6))

    @property
    def form(self) -> SettingsForm:
        """Make the form when first needed, so as not to delay the start, and anew for plugins."""
        form, defaults = self._scroller.widget(), self.playback.frame.simulation.plugins.defaults
        if not isinstance(form, SettingsForm) or form.defaults.methods != defaults.methods:
            form = SettingsForm(defaults=defaults)
            form.setContentsMargins(0, 0, 6, 0)
            form.changed.connect(self._advise)
            self._scroller.setWidget(form)
        return form

    def show_frame(self, frame: HistoryFrame) -> None:
        if (shown := (frame.selected.run.settings, frame.simulation.seed)) != self._shown:
            self._shown = shown
            self.form.set_values(shown[0].as_dict())
            self.seed.setValue(min(shown[1], _LARGEST_SEED))
            self._unchanged = self._values()
            self._advise()

    def _values(self) -> dict[str, Any]:
        return self.form.values() | {"seed": self.seed.value()}

    def _changes(self) -> dict[str, Any]:
        return {k: v for k, v in self._values().items() if v != self._unchanged.get(k)}

    def _advise(self) -> None:
        changes, declared = self._changes(), self.form.defaults.declarations
        fixed = sorted(name for name in changes if name == "seed" or declared[name].fixed)
        self.branch_button.setEnabled(bool(changes) and not fixed)
        self.restart_button.setEnabled(bool(changes))
        advice = "Change a setting, then go on beside the original, or start again with it."
        if fixed:
            advice = f"A run cannot change its {fixed[0].replace('_', ' ')}, so start again."
        self._advice.setText(advice)

    def _branch(self) -> None:
        self.playback.edit(partial(Player.fork, **self._changes()))

    def _restart(self) -> None:
        changes = self._changes()
        self._document.restart(changes.pop("seed", self.playback.frame.simulation.seed), changes)


class DamageTab(Page):
    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.pathways = {
            each: button("", partial(self._toggle, each)) for each in (TRANSFER, REFRESHING)
        }
        self.network = QComboBox()
        self.network.addItems(["NET 1", "NET 2"])
        self.units, self.weights = (QSpinBox(maximum=100, value=v, suffix="%") for v in (20, 0))
        self.lesion_button = button("Lesion", self._lesion)
        form = QFormLayout()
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
        self.setLayout(column(*parts, *lesion, single, None, margin=6, spacing=10))

    def show_frame(self, frame: HistoryFrame) -> None:
        for pathway, control in self.pathways.items():
            verb = "Cut" if pathway.is_open(frame.selected.run) else "Restore"
            control.setText(f"{verb} {pathway.name} ({pathway.route})")

    def _toggle(self, pathway: Pathway) -> None:
        def toggle(player: Player) -> None:
            run = player.history.selected.run
            outcome = "cut" if pathway.is_open(run) else "restored"
            player.fork(f"{pathway.name.capitalize()} {outcome}", **pathway.toggled(run))

        self.playback.edit(toggle)

    def _lesion(self) -> None:
        network: Any = self.network.currentIndex() + 1
        units, weights = self.units.value() / 100, self.weights.value() / 100
        lesion = Lesion(network=network, units=units, weights=weights)
        self.playback.edit(lambda player: player.fork(lesion=lesion))


class UnitTab(StudyPage):
    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.unit: Unit | None = None
        self._name = label("Click on a unit of either network to see its weights.", wrap=True)
        self.plots = [PlotView(playback.export) for _ in range(2)]
        self.lesion_button = button("Silence this unit, as a new branch", self._lesion)
        layout = column(self._name, margin=6)
        for plot in self.plots:
            plot.setMaximumHeight(240)
            layout.addWidget(plot, 10)
        layout.addWidget(self.lesion_button)
        layout.addStretch(1)
        self.setLayout(layout)

    def choose(self, unit: Unit) -> None:
        self.unit = unit
        self._name.setText(f"Weights of {name_of(unit)}")
        self.invalidate()

    def study(self, frame: HistoryFrame) -> Callable[[], list[Plot]]:
        unit = self.unit
        return lambda: unit_weights(frame.selected.run, unit) if unit else []

    def present(self, result: list[Plot]) -> None:
        for view, plot in zip(in_use(self.plots, len(result)), result, strict=True):
            view.show_plot(plot)
        self.lesion_button.setVisible(bool(result and self.unit and self.unit.layer == "hidden"))

    def _lesion(self) -> None:
        if unit := self.unit:
            network: Any = unit.network
            lesion = Lesion(network=network, hidden=(unit.number + 1,))
            name = f"NET {network} without unit {unit.number + 1}"
            self.playback.edit(lambda player: player.fork(name, lesion))


class SidePanel(QTabWidget):
    def __init__(self, playback: Playback, document: RunDocument) -> None:
        super().__init__()
        self.settings = SettingsTab(playback, document)
        self.damage, self.unit = DamageTab(playback), UnitTab(playback)
        self.addTab(self.settings, "Settings")
        self.addTab(self.damage, "Cut or lesion")
        self.addTab(self.unit, "Unit")
        self.setMinimumWidth(320)
