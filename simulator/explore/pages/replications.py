"""Many runs of the simulation on show, over a sweep if wished, beside the published values."""

import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QProgressBar,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
)

from engine import Results, Simulation, simulate
from engine.files.folders import require_unused
from engine.simulation.simulation import MAX_RUNS
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.player import Player
from simulator.explore.pages.page import Page
from simulator.explore.playback import Playback
from simulator.tasks import Job, Task
from simulator.widgets import files
from simulator.widgets.figure_view import FigureView
from simulator.widgets.parts import Answer, ask, button, column, label, row, set_choices

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EMPTY = (
    "One run can be luck. Press Run to repeat this simulation with other items and weights, and "
    "to see means with 95% intervals. Where the paper gives a value for these very settings, it "
    "is drawn too."
)
_MOST_ROWS = 200


class Report(NamedTuple):
    results: Results
    figures: dict[str, "Figure"]
    tables: dict[str, tuple[list[str], list[list[str]]]]  # headings and rows
    notice: str


class _Sweep:
    """A setting, and the values to try."""

    def __init__(self) -> None:
        self.setting, self.values = QComboBox(), QLineEdit(placeholderText="values: 1, 3, 10")
        self.setting.currentIndexChanged.connect(lambda index: self.values.setEnabled(index > 0))
        self.values.setEnabled(False)

    def show(self, choices: list[str], name: str, values: tuple[Any, ...]) -> None:
        set_choices(self.setting, ["nothing", *choices])
        self.setting.setCurrentText(name)
        self.values.setText(", ".join(map(str, values)))

    def read(self) -> dict[str, list[str]]:
        """The setting with its values.

        Where spaces or semicolons part them, a comma is a decimal mark.
        """
        text = self.values.text().strip()
        words = re.split(r",?[\s;]+" if re.search(r"[\s;]", text) else ",", text)
        values = [word.strip(",").replace(",", ".") for word in words if word]
        return {self.setting.currentText(): values or [""]} if self.setting.currentIndex() else {}


class ReplicationsPage(Page):
    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.report: Report | None = None
        self._simulation: Simulation | None = None
        self._is_unsaved = False
        self._running, self._saving = Task(self), Task(self)

        cores = os.cpu_count() or 1
        self.count = QSpinBox(minimum=1, maximum=MAX_RUNS)
        self.cores = QSpinBox(minimum=1, maximum=cores, value=cores)
        self.sweeps = [_Sweep(), _Sweep()]
        self.with_branches = QCheckBox("With my branches")
        self.with_branches.setChecked(True)
        self.run_button = button("Run", self.run, "primary")
        self.cancel_button = button("Cancel", self._running.cancel)
        self.save_button = button("Save results…", self.save, tip="Tables, figures, simulation")
        self.progress, self.status = QProgressBar(format="%v of %m runs"), label(role="hint")
        self.status.setMinimumWidth(1)
        self.figure_name, self.figure = QComboBox(), FigureView(_EMPTY)
        self.figure_name.setMinimumWidth(130)
        self.export_button = button("Export figure…", self.figure.export)
        self.table_name, self.table_note = QComboBox(), label(role="hint")
        self.table_note.setMinimumWidth(1)
        self.table_name.setMinimumWidth(130)
        self.table = QTableWidget()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(22)

        self._running.progressed.connect(self._show_progress)
        self._running.succeeded.connect(self._show_report)
        self._running.busy_changed.connect(self._enable)
        self._saving.succeeded.connect(self._saved)
        for source in self._running, self._saving, self.figure:
            source.failed.connect(playback.failed)
        self.figure_name.currentTextChanged.connect(self._show_figure)
        self.table_name.currentTextChanged.connect(self._show_table)
        self._lay_out()
        self._enable()

    def _lay_out(self) -> None:
        first, second = ((each.setting, each.values) for each in self.sweeps)
        plan = row(label("Replications"), self.count, label("Sweep"), *first, label("by"), *second)
        actions = row(self.run_button, self.cancel_button, label("Cores"), self.cores)
        for widget in self.with_branches, self.progress:
            actions.addWidget(widget)
        actions.addWidget(self.status, 1)
        actions.addLayout(row(self.figure_name, self.export_button, self.save_button))
        layout = column(plan, actions)
        layout.addWidget(self.figure, 3)
        caption = row(self.table_name)
        caption.addWidget(self.table_note, 1)
        layout.addLayout(caption)
        layout.addWidget(self.table, 1)
        self.setLayout(layout)

    @property
    def is_busy(self) -> bool:
        return self._running.busy or self._saving.busy

    def show_frame(self, frame: HistoryFrame) -> None:
        self.with_branches.setVisible(frame.has_forks)
        if frame.simulation is not self._simulation:
            self._simulation = frame.simulation
            self.count.setValue(frame.simulation.replications)
            given = [*frame.simulation.sweep.items(), ("nothing", ()), ("nothing", ())]
            names = list(frame.simulation.plugins.defaults.declarations)
            for sweep, each in zip(self.sweeps, given, strict=False):
                sweep.show(names, *each)

    def run(self) -> None:
        if not self.may_discard():
            return
        count, cores = self.count.value(), self.cores.value()
        further = list(self.playback.frame.simulation.sweep.items())[len(self.sweeps) :]
        sweep = dict(further) | self.sweeps[0].read() | self.sweeps[1].read()
        with_branches = self.with_branches.isChecked() and self.playback.frame.has_forks

        def planned(player: Player) -> Simulation:
            history = player.history
            simulation = history.as_simulation() if with_branches else history.simulation
            return simulation.replace(replications=count, sweep={}).with_sweep(**sweep)

        self.playback.do(
            planned, lambda plan: self._running.start(partial(_replicate, plan, cores))
        )

    def save(self) -> None:
        if self.report and (
            folder := files.folder(self, "A new or empty folder for the results", may_be_new=True)
        ):
            self._saving.start(partial(_write, self.report.results, folder))

    def may_discard(self) -> bool:
        if not (self._running.busy or self._is_unsaved):
            return True
        state = "still running" if self._running.busy else "not saved"
        question = f"The replications are {state}. Discard them?"
        return ask(self, question, Answer.Discard | Answer.Cancel, Answer.Cancel) == Answer.Discard

    def shut_down(self) -> None:
        for part in self._running, self._saving, self.figure:
            part.shut_down()

    def _enable(self) -> None:
        is_running = self._running.busy
        self.run_button.setEnabled(not is_running)
        self.cancel_button.setEnabled(is_running)
        self.progress.setVisible(is_running)
        self.progress.setRange(0, 0)
        for widget in (
            self.figure_name,
            self.export_button,
            self.save_button,
            self.table_name,
            self.table,
        ):
            widget.setVisible(self.report is not None)

    def _show_progress(self, done: int, total: int) -> None:
        self.progress.setMaximum(total)
        self.progress.setValue(done)

    def _show_report(self, report: Report) -> None:
        results = report.results
        if results.failures:
            failed = results.failures
            self.playback.failed.emit(f"Failed runs: {len(failed)}. {failed[0].cause}")
        if not len(results):
            return
        self.report, self._is_unsaved = report, True
        made = f"{len(results):,} of {results.simulation.run_count:,} runs"
        self.status.setText(f"{results.simulation.name}: {made}")
        set_choices(self.figure_name, list(report.figures))
        self._show_figure()
        set_choices(self.table_name, list(report.tables))
        self._show_table()
        self._enable()

    def _show_table(self) -> None:
        if not (self.report and self.table_name.currentText()):
            return
        headings, rows = self.report.tables[self.table_name.currentText()]
        more = f"The first {_MOST_ROWS} rows. " if len(rows) > _MOST_ROWS else ""
        self.table_note.setText(f"Synthetic data from the model. {more}{self.report.notice}")
        self.table.setColumnCount(len(headings))
        self.table.setRowCount(min(len(rows), _MOST_ROWS))
        self.table.setHorizontalHeaderLabels(headings)
        for line, cells in enumerate(rows[:_MOST_ROWS]):
            for place, text in enumerate(cells):
                self.table.setItem(line, place, QTableWidgetItem(text))
        self.table.resizeColumnsToContents()
        self.table.horizontalHeader().setMinimumSectionSize(100)

    def _show_figure(self) -> None:
        if self.report:
            self.figure.show_figure(self.report.figures.get(self.figure_name.currentText()))

    def _saved(self, folder: Path) -> None:
        self._is_unsaved = False
        self.playback.informed.emit(f"Saved the results in {folder}.")


def _replicate(simulation: Simulation, cores: int, job: Job) -> Report:
    from analysis.simulations import figures, premise, summaries, troubles

    results = simulate(simulation, cores, on_progress=job.progress, stop=job.stop)
    groups = summaries.summary(results)
    tables = {
        "Each material": summaries.by_material(simulation, groups),
        "The whole run": summaries.by_run(simulation, groups),
    }
    notice = " ".join([premise.notice(results), *troubles.troubles(results)])
    return Report(results, figures.draw(results), tables, notice)


def _write(results: Results, folder: Path, job: Job) -> Path:
    from analysis.simulations import output

    require_unused(folder)
    output.write(results, folder)
    return folder
