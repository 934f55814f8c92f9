"""The Analysis view. Its work is in `workspace`, and none of it is done in the main thread."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QProgressBar, QTabWidget, QWidget

from analysis.comparison.people import Comparison
from analysis.experiment.report import Analysis
from analysis.scores.dataset import Dataset
from human_exp.study.logs import PILOTS
from simulator.analysis_view.controls import ModelControls
from simulator.analysis_view.pages import Pages
from simulator.analysis_view.workspace import Result, Shown, Workspace, export
from simulator.tasks import Task
from simulator.widgets import files
from simulator.widgets.parts import Answer, ask, button, column, framed, label, row

_TABLES = {"Table of scores": "csv tsv txt xlsx"}
_WELCOME = (
    "Open a study or a table of scores to see its statistics, and the model beside it.\n\n"
    "With no data of your own, choose Published results."
)


class AnalysisView(QWidget):
    def __init__(self, workers: int | None = None) -> None:
        super().__init__()
        self.path: Path | None = None
        self.results: dict[str, Result] = {}  # "analysis" and "comparison", as they are shown
        self._has_source = self._fit_at_stake = False
        self._workspace = Workspace(workers)
        self._tasks = Task(self), Task(self), Task(self)
        self._opening, self._comparing, self._exporting = self._tasks
        self._resting = QTimer(self, singleShot=True, interval=250)
        self._lay_out()

        self._opening.succeeded.connect(self._show_analysis)
        self._comparing.succeeded.connect(self._show_comparison)
        self._comparing.failed.connect(self._show_no_comparison)
        self._comparing.progressed.connect(self._show_progress)
        self._exporting.succeeded.connect(self._show_exported)
        for source in self._opening, self._exporting, self.analysis.figure, self.comparison.figure:
            source.failed.connect(self.error.setText)
        for task in self._tasks:
            task.busy_changed.connect(self._update)
        self._resting.timeout.connect(self._compare)
        self.controls.changed.connect(self._compare_soon)
        self.conditions.currentIndexChanged.connect(self._compare_soon)
        for box in self.interrupted, self.pilots:
            box.toggled.connect(lambda: self.path and self.open(self.path))
        self._update()

    def _lay_out(self) -> None:
        self.controls, self.analysis, self.comparison = ModelControls(), Pages(), Pages()
        self.tabs = QTabWidget()
        self.tabs.addTab(self.analysis, "Analysis")
        self.tabs.addTab(self.comparison, "Against the model")
        for pages in self.analysis, self.comparison:
            pages.show_message(_WELCOME)
        self.source, self.status = label("No data is open", "strong", True), label("", "hint", True)
        self.error = label("", "error", wrap=True)
        self.interrupted = QCheckBox("Include interrupted sessions")
        self.pilots = QCheckBox("The pilots instead")
        self.conditions = QComboBox()
        self.conditions.setAccessibleName("Condition to compare")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(160)
        self.fit_button = button(
            "Fit", self.fit, tip="Search the mapping and settings. It takes a minute or more."
        )
        self.stop_button = button("Stop", self._comparing.cancel)
        tip = "Reports, figures and tables, in new folders."
        self.export_button = button("Export…", self._choose_export, "primary", tip)
        side = framed(
            column(self.source, self.interrupted, self.pilots, self.conditions, self.controls), ""
        )
        side.setFixedWidth(330)
        bar = row(
            button("Open study…", lambda: self._open_chosen(files.folder(self, "Open a study"))),
            button("Open table…", lambda: self._open_chosen(files.to_open(self, "Open", _TABLES))),
            button("Published results", self.show_published),
            self.status,
            self.progress,
            self.stop_button,
            self.fit_button,
            self.export_button,
        )
        bar.setStretchFactor(self.status, 1)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        body = row(side, self.tabs)
        self.setLayout(layout := column(bar, self.error, body, margin=10, spacing=4))
        layout.setStretchFactor(body, 1)

    # What the user asks for

    def open(self, path: Path) -> None:
        """What is shown stays if the new data cannot be read."""
        self._offer_to_keep_fit()
        self.error.clear()
        if path != self.path:
            with QSignalBlocker(self.pilots):
                self.pilots.setChecked(False)
        choices = self.interrupted.isChecked(), self.pilots.isChecked()
        work = partial(self._workspace.analysis, path, *choices)
        self._opening.start(lambda job: (path, work()))

    def show_published(self) -> None:
        self._offer_to_keep_fit()
        self._opening.start(lambda job: (None, None))

    def fit(self) -> None:
        self._compare(fit=True)
        self._fit_at_stake = True
        self.tabs.setCurrentWidget(self.comparison)

    def export(self, parent: Path) -> None:
        stem = self.path.resolve().stem if self.path else "published"
        results = {f"{stem}-{kind}": result for kind, result in self.results.items()}
        self.error.clear()
        self._exporting.start(lambda job: export(results, parent))

    def can_close(self) -> bool:
        question = "The fit has not been exported. Close all the same?"
        answers = Answer.Close | Answer.Cancel
        return not self._fit_at_stake or ask(self, question, answers, Answer.Cancel) == Answer.Close

    def shut_down(self) -> None:
        """An export is finished first."""
        self._resting.stop()
        for part in *self._tasks, self.analysis.figure, self.comparison.figure:
            part.shut_down()
        self._workspace.close()

    @property
    def busy(self) -> bool:
        return self._resting.isActive() or any(task.busy for task in self._tasks)

    @property
    def dataset(self) -> Dataset | None:
        analysis = self.results.get("analysis")
        return analysis.dataset if isinstance(analysis, Analysis) else None

    def _open_chosen(self, path: Path | None) -> None:
        if path:
            self.open(path)

    def _choose_export(self) -> None:
        if parent := files.folder(self, "Export into new folders in"):
            self.export(parent)

    def _offer_to_keep_fit(self) -> None:
        """A finished fit took minutes, and is about to be replaced."""
        if self._fit_at_stake and not self._comparing.busy:
            self._fit_at_stake = False
            question = "This replaces the fit, which has not been exported. Save it first?"
            if ask(self, question, Answer.Save | Answer.Discard, Answer.Save) == Answer.Save:
                self._choose_export()

    def _compare_soon(self) -> None:
        self._offer_to_keep_fit()
        if self._has_source:
            self._resting.start()
            self._update()

    def _compare(self, fit: bool = False) -> None:
        self._resting.stop()
        self.error.clear()
        self._fit_at_stake = False
        choice = self.dataset, self.conditions.currentText() or None, self.controls.model(), fit
        self._comparing.start(partial(self._workspace.comparison, *choice))

    # What comes back

    def _show_analysis(self, opened: tuple[Path | None, Shown | None]) -> None:
        self.path, shown = opened
        self._has_source, self.results = True, {"analysis": shown.result} if shown else {}
        dataset = self.dataset
        with QSignalBlocker(self.conditions):
            self.conditions.clear()
            self.conditions.addItems(
                [each.condition for each in dataset.samples] if dataset else []
            )
        name = "\n".join([dataset.name, *dataset.notices]) if dataset else "Published results"
        self.source.setText(name)
        if shown:
            self.analysis.show_pages(shown.pages, "Recall")
        else:
            self.analysis.show_message("Published results have no participants to analyse.")
        self.comparison.show_message("The networks are learning…")
        self.tabs.setCurrentWidget(self.analysis if shown else self.comparison)
        self._compare()

    def _show_comparison(self, shown: Shown | None) -> None:
        if shown is None:
            self._show_no_comparison("Stopped. Change the model's mapping or a setting to go on.")
            return
        self.results["comparison"] = shown.result
        is_fit = isinstance(shown.result, Comparison) and shown.result.fit
        self.comparison.show_pages(shown.pages, "Fit" if is_fit else None)
        self._update()

    def _show_no_comparison(self, reason: str) -> None:
        """The earlier curves would pass for those of the settings now in the form."""
        self._fit_at_stake = False
        self.results.pop("comparison", None)
        self.comparison.show_message(reason)
        self._update()

    def _show_exported(self, folders: list[Path]) -> None:
        self._fit_at_stake &= self._comparing.busy
        names = " and ".join(folder.name for folder in folders)
        self.status.setText(f"Exported {names} to {folders[0].parent}")

    def _show_progress(self, done: int, total: int) -> None:
        self.progress.setRange(0, total)
        self.progress.setValue(done)

    def _update(self) -> None:
        dataset = self.dataset
        doing = zip(self._tasks, ("Reading…", "Running the model…", "Exporting…"), strict=True)
        self.status.setText(next((text for task, text in doing if task.busy), ""))
        self.progress.setRange(0, 0)
        self.progress.setVisible(self.busy)
        self.stop_button.setVisible(self._comparing.busy)
        self.fit_button.setEnabled(bool(dataset and dataset.samples))
        self.export_button.setEnabled(bool(self.results) and not self.busy)
        self.interrupted.setVisible(bool(dataset and dataset.sessions))
        self.pilots.setVisible(bool(self.path and (self.path / PILOTS).is_dir()))
        self.conditions.setVisible(self.conditions.count() > 1)
