"""Many runs of the simulation on show, over a sweep if wished, plotted as they arrive."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QSizePolicy,
    QSpinBox,
    QStackedWidget,
)

from engine import Results, Simulation
from engine.files.folders import require_unused
from engine.simulation import MAX_RUNS, SettingsInUse
from simulator.explore.charts import sweep
from simulator.explore.charts.sweep import SweepChart, SweepView
from simulator.explore.controls.knobs import STOPS
from simulator.explore.document import RunDocument, recent_files
from simulator.explore.model.frames import HistoryFrame, title_of
from simulator.explore.model.pacing import Throttle
from simulator.explore.model.player import Player
from simulator.explore.pages.page import Page
from simulator.explore.playback import Playback
from simulator.explore.replications import plotted_replications
from simulator.plots.view import PlotView
from simulator.tasks import Job, Task
from simulator.widgets import files
from simulator.widgets.figure_view import FigureView
from simulator.widgets.parts import (
    ChoiceBox,
    button,
    column,
    label,
    offer_to_save,
    row,
    set_choices,
    tick_box,
)
from simulator.widgets.table import TableView

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EMPTY = (
    "One run can be luck. Press Run to repeat this simulation in new networks. "
    "To see what a setting does, choose it under Sweep and list its values."
)
_RECENT = "\n\nThe work that you saved earlier is under File › Open recent."
_PLOT, _FIGURE = "Plot", "Figure: "
_TABLES = "Table: each material", "Table: the whole run"
_SECONDS_A_PLOT = 0.25


class Report(NamedTuple):
    """What `rsrn simulate` would show of the results."""

    results: Results
    figures: dict[str, "Figure"]
    tables: dict[str, tuple[list[str], list[list[str]]]]  # headings and rows
    notice: str


class _Sweep:
    """A list of settings to sweep, and a box for the values to try."""

    def __init__(self) -> None:
        self.setting = ChoiceBox("Setting to sweep", 13)
        self.values = QLineEdit(placeholderText="1, 3, 10")
        self.values.setAccessibleName("Values to try")
        self.setting.currentIndexChanged.connect(lambda index: self.values.setEnabled(index > 0))
        self.setting.activated.connect(self._suggest)
        self._simulation: Simulation | None = None

    def show(self, simulation: Simulation, names: list[str], name: str, values: Any) -> None:
        """Offer the settings in `names`, with `name` chosen and its values in the box."""
        self._simulation = simulation
        labels = {name: sweep.label_of(simulation, name) for name in names}
        _fill_list(self.setting, {"": "nothing"} | labels, name)
        self.values.setEnabled(bool(name))
        self.values.setText(", ".join(map(str, values)))

    def read(self) -> dict[str, list[str]]:
        """Return the chosen setting with its typed values, or {} if none is chosen.

        Where spaces or semicolons separate the values, a comma is a decimal mark.
        """
        text = self.values.text().strip()
        words = re.split(r",?[\s;]+" if re.search(r"[\s;]", text) else ",", text)
        values = [word.strip(",").replace(",", ".") for word in words if word]
        return {self.setting.currentData(): values or [""]} if self.setting.currentIndex() else {}

    def _suggest(self) -> None:
        """Replace the box's text with values to try for the chosen setting, if there is one."""
        values: Any = ()
        if self._simulation and (name := self.setting.currentData()):
            setting = self._simulation.plugins.defaults.declarations[name]
            values = STOPS.get(name, ())[1::2] or setting.choices or [setting.default]
        self.values.setText(", ".join(map(str, values)))


class ReplicationsPage(Page):
    """The tab that runs replications and sweeps, and shows their plot, figures or tables."""

    run_opened = Signal()
    follows_the_run = False

    def __init__(self, playback: Playback, document: RunDocument) -> None:
        super().__init__(playback)
        self._document, self.replications = document, document.replications
        self.chart: SweepChart | None = None
        self.report: Report | None = None
        self._charted: object = None
        self._throttle_plot = Throttle(_SECONDS_A_PLOT)
        self._tasks = self._charting, self._reporting, self._saving = [Task(self) for _ in range(3)]

        cores = os.cpu_count() or 1
        self.count = QSpinBox(minimum=1, maximum=MAX_RUNS)
        self.cores = QSpinBox(minimum=1, maximum=cores, value=cores)
        self.sweeps = [_Sweep(), _Sweep()]
        self.with_branches = tick_box("With my branches", True)
        self.run_button = button("Run", self.run, "primary")
        self.cancel_button = button("Stop", self.replications.stop, tip="Keeps the finished runs")
        self.save_button = button("Export…", self.save, tip="A folder of tables and figures")
        self.status = label(role="hint")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

        self.shown, self.measure = ChoiceBox("What to show", 8), ChoiceBox("Measure", 13)
        self.axis, self.lines = ChoiceBox("Factor across", 10), ChoiceBox("Factor of the lines", 8)
        self.held: dict[str, QComboBox] = {}
        self.empty = label(_EMPTY, "hint", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plot, self.figure = PlotView(playback.export), FigureView("Drawing…")
        self.table = TableView(())
        self._lay_out()

        for box in self.measure, self.axis, self.lines:
            box.activated.connect(self._choose_view)
        self.shown.activated.connect(self._show_chosen)
        self.plot.clicked.connect(self._open_run)
        self._charting.succeeded.connect(self._show_chart)
        self._reporting.succeeded.connect(self._show_report)
        self._saving.succeeded.connect(self._saved)
        self.figure.failed.connect(playback.failed)
        for task in self._tasks:
            task.failed.connect(playback.failed)
        self.replications.changed.connect(self._show_state)
        self.replications.progressed.connect(self._show_progress)
        document.opened.connect(self._show_plan)
        self._show_plan()
        self._show_state()

    def _lay_out(self) -> None:
        """Arrange the sweep's controls and the plot's lists above the plot, the status below."""
        first, second = ((part.setting, part.values) for part in self.sweeps)
        count = label("Replications"), self.count
        run = self.run_button, self.cancel_button
        plan = row(label("Sweep"), *first, label("by"), *second, *count, *run, spacing=6)
        self._held_row = row(spacing=6)
        self._plot_controls = [
            self.measure,
            label("across"),
            self.axis,
            label("lines"),
            self.lines,
        ]
        view = row(self.shown, *self._plot_controls, self._held_row, None, spacing=6)
        self.figure_area = self._stack = QStackedWidget()
        for widget in self.empty, self.plot, self.figure, self.table:
            self._stack.addWidget(widget)
        foot = row(self.with_branches, label("Cores"), self.cores, self.save_button)
        foot.insertWidget(0, self.status, 1)
        layout = column(plan, view, spacing=6)
        layout.addWidget(self._stack, 1)
        layout.addLayout(foot)
        self.setLayout(layout)

    @property
    def is_current(self) -> bool:
        """Whether the plot has all the runs so far, and nothing is still being drawn."""
        is_charted = not self.replications.runs or self._charted == self._to_chart
        return super().is_current and is_charted and not (self._charting.busy or self.figure.busy)

    @property
    def is_busy(self) -> bool:
        """Whether runs, the plot, the report or an export are under way."""
        return self.replications.is_busy or any(task.busy for task in self._tasks)

    @property
    def caption(self) -> str:
        """The caption of an exported figure: the number of runs, the key, and any runs left out.

        Before there is a plot, it says that no replications have been run.
        """
        simulation = self.replications.simulation
        if not (simulation and self.chart):
            return "No replications have been run."
        key = sweep.KEY if self._stack.currentWidget() is self.plot else ""
        return f"{len(self.replications.runs):,} runs. {key} {self._notice}"

    def show_frame(self, frame: HistoryFrame) -> None:
        """Offer "With my branches" only if the user has made some."""
        self.with_branches.setVisible(frame.has_forks)

    def animate(self) -> None:
        """Start making the plot again, if runs have arrived or the view has been changed."""
        replications = self.replications
        is_due = not replications.is_running or self._throttle_plot.is_due()
        if self._charted != self._to_chart and not self._charting.busy and is_due:
            self._charted = self._to_chart
            if simulation := replications.simulation:
                runs, wished = list(replications.runs), replications.view
                self._charting.start(partial(_chart, simulation, runs, wished))

    def shut_down(self) -> None:
        """Stop the figure's rendering and the tab's other background tasks."""
        self.figure.shut_down()
        for task in self._tasks:
            task.shut_down()

    # What the user asks for

    def run(self) -> None:
        """Start the replications and the sweep that the controls ask for.

        With "With my branches" ticked, the user's branches run as conditions. It first offers to
        export any unsaved replications, and the user may cancel.
        """
        count, cores = self.count.value(), self.cores.value()
        further = list(self.playback.frame.simulation.sweep.items())[len(self.sweeps) :]
        swept = dict(further) | self.sweeps[0].read() | self.sweeps[1].read()
        with_branches = self.with_branches.isChecked() and self.playback.frame.has_forks

        def planned(player: Player) -> Simulation:
            """Return the simulation to run, with its sweep and any branches as conditions."""
            history = player.history
            simulation = history.simulation
            if with_branches:
                # A branch that was made to try a swept setting is covered by the sweep.
                kept = [
                    branch.name
                    for branch in history.branches
                    if not (branch.tried and branch.tried.settings.keys() & swept.keys())
                ]
                simulation = history.as_simulation().only(*kept) if kept else simulation
            return simulation.replace(replications=count, sweep={}).with_sweep(**swept)

        def start(plan: Simulation) -> None:
            """Offer to export any unsaved replications, and run the plan."""
            proceed = partial(self.replications.start, plan, cores)
            offer_to_save(self, self.replications.unsaved_work, self._export_then, proceed)

        self.playback.do(planned, start)

    def save(self) -> None:
        """Stop any runs, ask for a folder, and export the results to it in the background."""
        self._export_then(lambda: None)

    def _export_then(self, proceed: Callable[[], object]) -> None:
        """Stop any runs, then ask for a folder and export the results there in the background.

        `proceed` is called once they are written, or at once if there are none. It is not called if
        the user cancels or the export fails.
        """

        def export() -> None:
            """Ask for a folder and start writing, or with no results just proceed."""
            results, title = self.replications.results, "A new or empty folder for the results"
            if results is None:
                proceed()
            elif folder := files.folder(self, title, may_be_new=True):
                self.playback.informed.emit(f"Saving the results in {folder}…")
                self._saving.start(lambda job: (_write(results, folder), results, proceed))

        self.replications.stop(export)

    def _saved(self, saved: tuple[Path, Results, Callable[[], object]]) -> None:
        """Tell the user that an export is done, and call the function that waited for it.

        `saved` is the folder, the results and that function. The replications count as saved if
        these are still their results.
        """
        folder, results, proceed = saved
        if results is self.replications.results:
            self.replications.is_unsaved = False
            self._document.changed.emit()
        self.playback.informed.emit(f"Saved the results in {folder}.")
        proceed()

    def _choose_view(self) -> None:
        """Store the chosen measure, factors and held levels as the replications' `view`.

        The plot is made again at the next tick.
        """
        boxes = {"measure": self.measure, "axis": self.axis, "lines": self.lines}
        held = {name: box.currentData() for name, box in self.held.items()}
        self.replications.view = {key: box.currentData() for key, box in boxes.items()} | {
            "held": self.replications.view.get("held", {}) | held
        }

    def _open_run(self, x: float, y: float) -> None:
        """Open and play the run that is drawn at this point of the plot, if there is one.

        It first offers to save the present run.
        """
        if self.chart and (found := self.chart.run_at(x, y)):
            self._document.watch_run(self.chart.simulation, found, self.run_opened.emit)

    # What is shown

    @property
    def _to_chart(self) -> tuple[int, int, dict[str, Any]]:
        """A key that changes whenever the plot must be made again."""
        runs = self.replications.runs
        return id(runs), len(runs), self.replications.view

    @property
    def _notice(self) -> str:
        """What the report says of runs that were left out or failed to learn, or ""."""
        return self.report.notice if self.report else ""

    def _show_plan(self) -> None:
        """Set the number of replications and the sweep's controls from the simulation.

        That is the simulation of the replications if there are any, and otherwise the open one.
        """
        simulation = self.replications.simulation or self.playback.frame.simulation
        conditions = [SettingsInUse(simulation, name) for name in simulation.conditions]
        names = [
            name
            for name in dict.fromkeys([*STOPS, *simulation.plugins.defaults.declarations])
            if name in simulation.sweep or any(condition.acts(name) for condition in conditions)
        ]
        self.count.setValue(simulation.replications)
        given = [*simulation.sweep.items(), ("", ()), ("", ())]
        for part, (name, values) in zip(self.sweeps, given, strict=False):
            part.show(simulation, names, name, values)

    def _show_state(self) -> None:
        """Bring the tab up to date after the replications have changed.

        It drops a stale plot or report, starts the report of new results, and shows Run or Stop.
        """
        replications = self.replications
        results = replications.results
        if self.chart and (not replications.runs or replications.is_running):
            self.chart = self._charted = None
        if self.report and self.report.results is not results:
            self.report = None
        if results is not None and not self.report:
            self._reporting.start(partial(_report, results))
        self.run_button.setVisible(not replications.is_running)
        self.cancel_button.setVisible(replications.is_running)
        self.save_button.setEnabled(results is not None)
        self._show_chosen()

    def _show_progress(self, done: int, total: int) -> None:
        """Say how many runs are done."""
        self.status.setText(f"{done:,} of {total:,} runs so far. {sweep.KEY}")

    def _show_chart(self, chart: SweepChart | None) -> None:
        """Draw a chart, and set the lists to its view. One of earlier replications is ignored."""
        if chart is None or chart.simulation is not self.replications.simulation:
            return
        simulation, view, is_first = chart.simulation, chart.view, self.chart is None
        self.chart, levels = chart, sweep.factors(chart.simulation)
        names = {name: sweep.label_of(simulation, name) for name in levels}
        _fill_list(self.measure, sweep.measures(simulation, self.replications.runs), view.measure)
        _fill_list(self.axis, names, view.axis)
        _fill_list(self.lines, {key: names[key] for key in names if key != view.axis}, view.lines)
        for name in self.held.keys() - view.held.keys():
            self.held.pop(name).deleteLater()
        for name, level in view.held.items():
            if name not in self.held:
                self.held[name] = box = ChoiceBox(names[name], 8)
                box.activated.connect(self._choose_view)
                self._held_row.addWidget(box)
            before = f"{names[name]} " if name in simulation.sweep else ""
            texts = {value: before + sweep.level_text(name, value) for value in levels[name]}
            _fill_list(self.held[name], texts, level)
        self.plot.show_plot(chart.plot)
        if is_first or not self.replications.is_running:
            self._show_chosen()

    def _show_report(self, report: Report) -> None:
        """Keep a report of the present results, and offer its figures and tables."""
        if report.results is self.replications.results:
            self.report = report
            self._show_chosen()

    def _show_chosen(self) -> None:
        """Show the plot, figure or table that is chosen under "What to show", and the status line.

        With no plot yet, a hint is shown. The plot's own lists are visible only with the plot.
        """
        report, replications = self.report, self.replications
        others = [*(_FIGURE + name for name in report.figures), *report.tables] if report else []
        set_choices(self.shown, [_PLOT, *others])
        chosen = self.shown.currentText()
        if report and chosen in report.tables:
            self.table.set_table(*report.tables[chosen])
            self._stack.setCurrentWidget(self.table)
        elif report and chosen != _PLOT:
            self.figure.show_figure(report.figures[chosen.removeprefix(_FIGURE)])
            self._stack.setCurrentWidget(self.figure)
        else:
            has_saved = any(path.suffix.lower() == ".rsrn" for path in recent_files())
            hint = _EMPTY + _RECENT if has_saved and not self._document.path else _EMPTY
            has_runs = replications.is_running or replications.runs
            self.empty.setText("The first runs are under way…" if has_runs else hint)
            self._stack.setCurrentWidget(self.plot if self.chart else self.empty)
        self.shown.setVisible(self.chart is not None)
        for widget in *self._plot_controls, *self.held.values():
            widget.setVisible(self._stack.currentWidget() is self.plot)
        if not replications.is_running:
            self.status.setText(self._summary())

    def _summary(self) -> str:
        """Return the line under the plot: how many runs there are, and any notice.

        With no results it is "".
        """
        if (results := self.replications.results) is None:
            return ""
        simulation = results.simulation
        parts = [f"{len(results):,} of {simulation.run_count:,} runs (synthetic)."]
        if (most := plotted_replications(simulation)) < simulation.replications:
            parts.append(f"The plot has the first {most:,} replications, and the tables all.")
        parts.append(self._notice)
        if self.chart and self._stack.currentWidget() is self.plot:
            if self.chart.is_flat and self.chart.view.measure != "rms":
                parts.append("All score the same here. Try a finer measure, such as RMS error.")
            else:
                parts.append(f"{sweep.KEY} Click one to watch it.")
        return " ".join(filter(None, parts))


def _fill_list(box: QComboBox, texts: dict[Any, str], chosen: Any) -> None:
    """Give a drop-down list these texts, each with its key as data, and select the key `chosen`."""
    set_choices(box, list(texts.values()))
    with QSignalBlocker(box):
        for index, value in enumerate(texts):
            box.setItemData(index, value)
    box.setCurrentIndex(list(texts).index(chosen))


def _chart(
    simulation: Simulation, runs: list[sweep.RunRows], wished: dict[str, Any], job: Job
) -> SweepChart | None:
    """Return the chart of these runs in the view that is wished for, or None if there are none."""
    return SweepChart(simulation, runs, SweepView.of(simulation, runs, wished)) if runs else None


def _report(results: Results, job: Job) -> Report:
    """Return the figures, tables and notice that `rsrn simulate` would give. Nothing is saved."""
    from analysis.simulations import counted_runs, figures, learning_failures, summaries

    simulation, groups = results.simulation, summaries.summary(results)
    made = summaries.by_material(simulation, groups), summaries.by_run(simulation, groups)
    tables = {
        name: _labelled(simulation, *table) for name, table in zip(_TABLES, made, strict=True)
    }
    notice = " ".join(
        [counted_runs.exclusion_notice(results), *learning_failures.describe_failures(results)]
    )
    return Report(results, figures.draw(results), tables, notice.strip())


def _labelled(
    simulation: Simulation, headings: list[str], rows: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """Return a table with its settings, measures and conditions named as the window names them."""
    return [sweep.label_of(simulation, text.replace(" ", "_")) for text in headings], [
        [
            title_of(cell) if heading == "condition" else cell
            for heading, cell in zip(headings, cells, strict=True)
        ]
        for cells in rows
    ]


def _write(results: Results, folder: Path) -> Path:
    """Write results as `rsrn simulate` does, and return the folder. Refuses one in use."""
    from analysis.simulations import output

    require_unused(folder)
    output.write(results, folder)
    return folder
