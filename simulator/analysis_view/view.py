"""The Analysis view. Its work is in `workspace`, and none of it is done in the main thread."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QInputDialog, QProgressBar, QTabWidget, QWidget

from analysis.comparison.decisions import FEWEST_PARTICIPANTS, MAX_PARTICIPANTS
from analysis.comparison.means_table import means_roles
from analysis.comparison.targets import Target
from analysis.comparison.trial_data import TrialData
from analysis.documents import SYNTHETIC
from analysis.experiment.figures import FigureOptions
from analysis.experiment.report import Analysis
from analysis.paper.dataset import RecallDataset
from analysis.scores.dataset import Dataset
from analysis.scores.sources import is_table, open_scores, table_roles
from engine import built_in_names
from engine.errors import InputError
from engine.files.options import ReadOptions
from human_exp.protocol import Protocol
from human_exp.protocol.reading import DESIGNS, load_design
from human_exp.study.logs import PILOTS
from simulator.analysis_view import workspace
from simulator.analysis_view.choices_form import ChoicesForm
from simulator.analysis_view.controls import ModelControls
from simulator.analysis_view.pages import Pages
from simulator.analysis_view.workspace import Result, Shown, Work, Workspace, export
from simulator.demonstration import make_demonstration
from simulator.tasks import Job, Task
from simulator.widgets import files
from simulator.widgets.import_dialog import ImportDialog
from simulator.widgets.parts import (
    after_a_pause,
    button,
    column,
    framed,
    label,
    offer_to_save,
    row,
    welcome,
)

_TABLES = {"Table": "csv tsv txt xlsx"}
_EVERYONE, _NO_DESIGN = "All conditions", "Choose the design of these scores"
_THIS_DESIGN = "The open study's"
_WELCOME = (
    "Open a study or a table to see its statistics, and the model beside it. With no data of your "
    "own, try a study of robots, or set the model against the published results."
)


class AnalysisView(QWidget):
    """The view that shows the analysis of a study or a table, and the models beside it."""

    study_opened = Signal(object)  # with the study's folder

    def __init__(self, workers: int | None = None) -> None:
        super().__init__()
        self.path: Path | None = None
        self.results: dict[str, Result] = {}  # by kind, such as "analysis" or "fit"
        self._reading = ReadOptions()  # the options with which the open table was read
        self._unscored: TrialData | None = None  # an open table that has answers and no scores
        self._kind = "comparison"
        self._has_source = self._has_unexported_fit = False
        self._is_comparison_due = False  # of data that was opened, once its tab is shown
        self._workspace = Workspace(workers)
        self._tasks = Task(self), Task(self), Task(self), Task(self)
        self._opening, self._comparing, self._exporting, self._drawing = self._tasks
        self._compare_timer = after_a_pause(self, 250, self._compare)
        self._lay_out()

        self._opening.succeeded.connect(self._show_analysis)
        self._comparing.succeeded.connect(self._show_comparison)
        self._comparing.failed.connect(self._show_no_comparison)
        self._comparing.progressed.connect(self._show_progress)
        self._exporting.succeeded.connect(self._show_exported)
        self._drawing.succeeded.connect(self._show_redrawn)
        self._drawing.failed.connect(self.error.setText)
        self.choices.choices_changed.connect(lambda: self.path and self.open(self.path))
        self.choices.figure_changed.connect(self._redraw)
        self.tabs.currentChanged.connect(self._compare_if_due)
        self.tabs.currentChanged.connect(self._update)
        for source in self._opening, self._exporting, self.analysis.figure, self.comparison.figure:
            source.failed.connect(self.error.setText)
        for task in self._tasks:
            task.busy_changed.connect(self._update)
        self.controls.changed.connect(self._compare_soon)
        self.controls.failed.connect(self.error.setText)
        for chooser in self.conditions, self.designs:
            chooser.currentIndexChanged.connect(self._compare_soon)
        for box in self.interrupted, self.pilots:
            box.toggled.connect(lambda: self.path and self.open(self.path))
        self._update()

    def _lay_out(self) -> None:
        """Make and arrange the view's widgets."""
        self.controls, self.analysis, self.comparison = ModelControls(), Pages(), Pages()
        self.choices = ChoicesForm()
        self.columns_button = button(
            "Columns…",
            lambda: self.path and self.choose_columns(self.path),
            tip="Give each column of the table its role.",
        )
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
        self.designs = QComboBox()
        self.designs.setAccessibleName("Design that twins sit")
        self.designs.addItem(_NO_DESIGN)
        for name in DESIGNS:
            self.designs.addItem(f"Design: {name}", name)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(160)
        self.fit_button = button(
            "Fit", self.fit, tip="Search the mapping and settings. It takes a minute or more."
        )
        self.means_button = button(
            "Fit means…",
            self._choose_means,
            tip="Fit a design or a simulation to a table of published means.",
        )
        self.decide_button = button(
            "Try a design…",
            self._choose_design,
            tip="How often its studies would tell the contenders apart.",
        )
        self.stop_button = button("Stop", self._comparing.cancel)
        tip = "Reports, figures and tables, in new folders."
        self.export_button = button("Export…", self._choose_export, "primary", tip)
        of_the_data = self.source, self.columns_button, self.interrupted, self.pilots
        fitting = row(self.fit_button, self.means_button, self.decide_button, spacing=4)
        of_the_model = self.designs, self.conditions, self.controls, fitting
        side = framed(column(*of_the_data, self.choices, *of_the_model), "side")
        self.demonstration_button = button("Demonstration", self.demonstrate, "primary")
        published = button("Published results", self.show_published)
        self._welcome = welcome("Analyse", _WELCOME, self.demonstration_button, published)
        bar = row(
            button("Open study…", lambda: self._open_chosen(files.folder(self, "Open a study"))),
            button("Open table…", lambda: self._open_chosen(files.to_open(self, "Open", _TABLES))),
            button("Published results", self.show_published),
            self.status,
            self.progress,
            self.stop_button,
            self.export_button,
        )
        bar.setStretchFactor(self.status, 1)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        body = row(side, self.tabs)
        body.addWidget(self._welcome, 1)
        self.setLayout(layout := column(bar, self.error, body, margin=10, spacing=4))
        layout.setStretchFactor(body, 1)

    # What the user asks for

    def open(self, path: Path) -> None:
        """Start reading and analysing a study or a table. What is shown stays if that fails.

        It first asks about an unexported fit, and the user may cancel. A path that is already open
        is read again with the same options.
        """
        self._read(path, self._reading if path == self.path else {})

    def follow(self, folder: Path) -> None:
        """Open the study that is open in the Lab view, with any sessions that it has gained.

        Does nothing while there is a fit that has not been exported.
        """
        if not self._has_unexported_fit:
            self.open(folder)

    def demonstrate(self) -> None:
        """Make a temporary study of robots in the background, and then show its analysis."""

        def work(job: Job) -> tuple[Path, ReadOptions, Shown]:
            """Make the study, and return its folder, no reading options, and its analysis."""
            folder = make_demonstration(job.progress).folder
            return folder, {}, workspace.analysed(open_scores(folder), FigureOptions())

        self._opening.start(work)

    def choose_columns(self, path: Path) -> ImportDialog:
        """Open and return a dialog in which the user gives each column of a table its role.

        The table is analysed once the dialog is accepted.
        """
        choices = {}
        with suppress(InputError):  # the form's mistake is shown once the table is opened
            choices = self.choices.choices() if path == self.path else {}
        read = partial(workspace.read_for_dialog, path, choices)
        dialog = ImportDialog(self, path, table_roles(), read, has_units=True)
        if path == self.path and self._reading:
            dialog.read_with(self._reading)
        dialog.imported.connect(lambda data, options: self._read(path, options, data))
        dialog.open()
        return dialog

    def _read(
        self, path: Path, reading: ReadOptions, data: Dataset | TrialData | None = None
    ) -> None:
        """Start analysing what is at a path, or the `data` that was just read from it.

        It first asks about an unexported fit, and the user may cancel. The choices in the form are
        kept only if the path is already open.
        """
        if not self._may_replace_fit():
            return
        self.error.clear()
        choices, figure = {}, FigureOptions()
        is_same = path == self.path
        try:
            if is_same:
                choices, figure = self.choices.choices(), self.choices.figure()
        except InputError as mistake:
            self.error.setText(str(mistake))
            return
        choices["include_interrupted"] = self.interrupted.isChecked()
        choices["pilots"] = is_same and self.pilots.isChecked()

        def work(job: Job) -> tuple[Path, ReadOptions, Shown | TrialData]:
            """Return the path, the options, and the analysis or else the unscored trials."""
            found = data or workspace.read(path, choices, reading)
            if isinstance(found, TrialData):
                return path, reading, found
            return path, reading, workspace.analysed(found, figure)

        self._opening.start(work)

    def _redraw(self) -> None:
        """Draw the analysis again with the figure's options, without reading the data again.

        The work is done in the background. A mistake in the options is shown instead.
        """
        self.error.clear()
        try:
            figure, dataset = self.choices.figure(), self.dataset
        except InputError as mistake:
            self.error.setText(str(mistake))
            return
        if dataset:
            self._drawing.start(lambda job: workspace.analysed(dataset, figure))

    def show_published(self) -> None:
        """Set the models against the published results, in place of any data.

        It first asks about an unexported fit, and the user may cancel.
        """
        if self._may_replace_fit():
            self._opening.start(lambda job: (None, {}, None))

    def fit(self) -> None:
        """Start a fit of all the contenders' free values to what is open.

        It first asks about an earlier unexported fit, and the user may cancel.
        """
        self._start_long("comparison", self._comparison(fits=True))

    def fit_means(self, name: str, means: Path | Target) -> None:
        """Start a fit of the named design or simulation to a table of means.

        It first asks about an earlier unexported fit, and the user may cancel.
        """
        self._start_long("fit", workspace.fitting_means(name, means, self.controls.model()))

    def decide(self, protocol: Protocol, participants: int) -> None:
        """Start simulating how often a design would tell the contenders apart.

        It first asks about an unexported fit, and the user may cancel.
        """
        self._start_long(
            "decisions", workspace.deciding(protocol, participants, self.controls.model())
        )

    def export(self, parent: Path) -> None:
        """Start writing each result that is shown into a new folder within `parent`."""
        stem = self.path.resolve().stem if self.path else "published"
        results = {f"{stem}-{kind}": result for kind, result in self.results.items()}
        self.error.clear()
        self._exporting.start(lambda job: export(results, parent))

    def can_close(self) -> bool:
        """Return whether the window may close, after asking about a fit that was not exported."""
        return self._may_lose_fit()

    def shut_down(self) -> None:
        """Stop all work and the workers. An export is finished first."""
        self._compare_timer.stop()
        for part in *self._tasks, self.analysis.figure, self.comparison.figure:
            part.shut_down()
        self._workspace.close()

    @property
    def busy(self) -> bool:
        """Whether any work is running, or a comparison is about to start."""
        return self._compare_timer.isActive() or any(task.busy for task in self._tasks)

    @property
    def _has_only_scores(self) -> bool:
        """Whether the open data is a table of recall scores that does not say what was taught.

        Twins can be compared with such a table only once the user has chosen its design.
        """
        dataset = self.dataset
        is_table = isinstance(dataset, RecallDataset) and dataset.account is not None
        return bool(is_table and dataset and "taught" not in dataset.trials)

    @property
    def dataset(self) -> Dataset | None:
        """The dataset of the analysis on show, or None."""
        analysis = self.results.get("analysis")
        return analysis.dataset if isinstance(analysis, Analysis) else None

    def _open_chosen(self, path: Path | None) -> None:
        """Open what a file dialog gave, if anything. For a table, ask about its columns first."""
        if path and is_table(path):
            self.choose_columns(path)
        elif path:
            self.open(path)

    def _choose_means(self) -> None:
        """Ask for a table of means, for what to fit to it, and for the roles of its columns.

        The fit starts once that last dialog is accepted.
        """
        if means := files.to_open(self, "Fit to a table of means", _TABLES):
            names = [*DESIGNS, *built_in_names()]
            name, chosen = QInputDialog.getItem(
                self, "Fit means", "Design or simulation, or its file", names
            )
            if chosen:
                read = partial(workspace.reading_means, name, means)
                dialog = ImportDialog(self, means, means_roles([]), read, has_units=True)
                dialog.imported.connect(lambda target, options: self.fit_means(name, target))
                dialog.open()

    def _choose_design(self) -> None:
        """Ask for a design and a number of participants, and start `decide`."""
        own, title = self.dataset.protocol if self.dataset else None, "Try a design"
        names = [_THIS_DESIGN, *DESIGNS] if own else [*DESIGNS]
        name, chosen = QInputDialog.getItem(self, title, "Design", names, editable=False)
        if chosen:
            count, chosen = QInputDialog.getInt(
                self, title, "Participants", 32, FEWEST_PARTICIPANTS, MAX_PARTICIPANTS
            )
            if chosen:
                self.decide(own if own and name == _THIS_DESIGN else load_design(name), count)

    def _choose_export(self) -> bool:
        """Ask for a folder and start exporting there. Returns whether one was chosen."""
        if parent := files.folder(self, "Export into new folders in"):
            self.export(parent)
        return parent is not None

    def _may_replace_fit(self) -> bool:
        """Return whether other work may start, after offering to export a finished fit.

        While the models are still running, it returns True without asking.
        """
        return self._comparing.busy or self._may_lose_fit()

    def _may_lose_fit(self) -> bool:
        """Offer to export any unexported fit, and return whether it may now be dropped.

        That is so if there is none, or the user discards it or chooses a folder for it. Otherwise
        the status line says that it is kept. A fit that is still running cannot be exported.
        """

        def export(proceed: Callable[[], object]) -> None:
            """Offer the export unless the fit is still running, and proceed if it is chosen."""
            if not self._comparing.busy and self._choose_export():
                proceed()

        def let_go() -> None:
            """Allow the fit to be lost without an export."""
            self._has_unexported_fit = False

        offer_to_save(self, "the fit" if self._has_unexported_fit else "", export, let_go)
        if self._has_unexported_fit:
            self.status.setText("The fit is kept. It can be exported once it has finished.")
        return not self._has_unexported_fit

    def _compare_soon(self) -> None:
        """Compare the open data again, if there is any, once the controls have rested a moment.

        It first asks about an unexported fit, and the user may cancel.
        """
        if self._may_replace_fit() and self._has_source:
            self._compare_timer.start()
            self._update()

    def _compare_if_due(self) -> None:
        """Start comparing newly opened data with the models, if that tab is on show.

        A large study takes minutes, which someone who wants only its analysis should not wait for.
        """
        if self._is_comparison_due and self.tabs.currentWidget() is self.comparison:
            self._compare()

    def _compare(self) -> None:
        """Start a comparison at the form's values, without a fit."""
        self._start("comparison", self._comparison(fits=False))

    def _comparison(self, fits: bool) -> Work:
        """Return a function that takes a runner, and compares the open data with the form's model.

        With `fits`, the contenders' free values are fitted first.
        """
        design = self.designs.currentData() if self._has_only_scores else None
        condition, model = self.conditions.currentData(), self.controls.model()
        return workspace.comparing(self.dataset or self._unscored, condition, design, model, fits)

    def _start(self, kind: str, work: Work) -> None:
        """Start some work on the models in the background, in place of any that is running.

        `kind` is the key under which its result will be kept in `results`. Any unexported fit is no
        longer guarded.
        """
        self._compare_timer.stop()
        self.error.clear()
        self._kind, self._has_unexported_fit, self._is_comparison_due = kind, False, False
        self._comparing.start(partial(self._workspace.run, work))

    def _start_long(self, kind: str, work: Work) -> None:
        """Start work that takes minutes, and turn to the comparison's tab.

        It first asks about an earlier unexported fit, and the user may cancel. The new result
        counts as an unexported fit until it is exported.
        """
        if self._may_replace_fit():
            self._start(kind, work)
            self._has_unexported_fit = True
            self.tabs.setCurrentWidget(self.comparison)

    # What comes back

    def _show_analysis(
        self, opened: tuple[Path | None, ReadOptions, Shown | TrialData | None]
    ) -> None:
        """Show data that was just opened and its analysis, and drop any work on the models.

        `opened` is its path, its reading options and its analysis, or its trials if they have no
        scores. The first and last are None for the published results. A new path clears the form's
        choices, and a study emits `study_opened`.
        """
        if opened[0] != self.path:
            self.choices.clear()
            with QSignalBlocker(self.pilots), QSignalBlocker(self.designs):
                self.designs.setCurrentIndex(0)
                self.pilots.setChecked(False)
        self.path, self._reading, found = opened
        shown = found if isinstance(found, Shown) else None
        self._unscored = found if isinstance(found, TrialData) else None
        self._has_source, self.results = True, {"analysis": shown.result} if shown else {}
        dataset = self.dataset
        self._offer_conditions()
        name = "\n".join([dataset.name, *dataset.notices]) if dataset else "Published results"
        if trials := self._unscored:
            name = f"{trials.name}\n{SYNTHETIC}" if trials.synthetic else trials.name
        self.source.setText(name)
        if dataset and dataset.sessions:
            self.study_opened.emit(self.path)
        outcomes = dataset.scores.values() if dataset else ()
        factors = (factor.name for scores in outcomes for factor in scores.compared)
        self.choices.offer_factors(list(dict.fromkeys(factors)))
        if shown:
            self.analysis.show_pages(shown.pages, shown.first_with_figure)
        elif self._unscored:
            self.analysis.show_message("To analyse this table, give a column the role outcome.")
        else:
            self.analysis.show_message("Published results have no participants to analyse.")
        self.comparison.show_message("The networks are learning…")
        self._has_unexported_fit, self._is_comparison_due = False, True
        self._compare_timer.stop()
        self._comparing.abandon()
        self.tabs.setCurrentWidget(self.analysis if shown else self.comparison)
        self._compare_if_due()

    def _offer_conditions(self) -> None:
        """Fill the list of conditions that can be compared, without signalling a change.

        A table of scores offers its own. A study with several offers them and "All conditions".
        Other data leaves the list empty.
        """
        dataset, names = self.dataset, []
        if isinstance(dataset, RecallDataset) and self._has_only_scores:
            names = [sample.condition for sample in dataset.samples]
        elif dataset and dataset.sessions and len(dataset.sessions.protocol.conditions) > 1:
            names = ["", *dataset.sessions.protocol.conditions]
        with QSignalBlocker(self.conditions):
            self.conditions.clear()
            for name in names:
                self.conditions.addItem(name or _EVERYONE, name or None)

    def _show_redrawn(self, shown: Shown) -> None:
        """Show a redrawn analysis, unless other data was opened meanwhile."""
        if isinstance(shown.result, Analysis) and shown.result.dataset is self.dataset:
            self.results["analysis"] = shown.result
            self.analysis.show_pages(shown.pages)

    def _show_comparison(self, shown: Shown | None) -> None:
        """Show a finished comparison in place of the last. None means that it was stopped."""
        if shown is None:
            self._show_no_comparison("Stopped. Change the model's mapping or a setting to go on.")
            return
        self._forget_comparison()
        self.results[self._kind] = shown.result
        self.comparison.show_pages(shown.pages, "Summary" if self._has_unexported_fit else None)
        self._update()

    def _show_no_comparison(self, reason: str) -> None:
        """Drop the last comparison, and show in its place the reason why there is no new one.

        Left on show, it would pass for the result of the present settings.
        """
        self._has_unexported_fit = False
        self._forget_comparison()
        self.comparison.show_message(reason)
        self._update()

    def _forget_comparison(self) -> None:
        """Remove from `results` all but the analysis. What is on the screen stays."""
        self.results = {kind: result for kind, result in self.results.items() if kind == "analysis"}

    def _show_exported(self, folders: list[Path]) -> None:
        """Say where the export went. The fit counts as exported unless it is still running."""
        self._has_unexported_fit &= self._comparing.busy
        names = " and ".join(folder.name for folder in folders)
        self.status.setText(f"Exported {names} to {folders[0].parent}")

    def _show_progress(self, done: int, total: int) -> None:
        """Set the progress bar to `done` out of `total`."""
        self.progress.setRange(0, total)
        self.progress.setValue(done)

    def _update(self) -> None:
        """Show, hide and enable the controls to suit what is open and what is running."""
        dataset = self.dataset
        doing = zip(
            self._tasks, ("Reading…", "Running the model…", "Exporting…", "Drawing…"), strict=True
        )
        self.status.setText(next((text for task, text in doing if task.busy), ""))
        self.progress.setRange(0, 0)
        self.progress.setVisible(self.busy)
        is_empty = not self._has_source and self._kind == "comparison"
        self._welcome.setVisible(is_empty)
        self._welcome.setEnabled(not self.busy)
        self.tabs.setVisible(not is_empty)
        self.stop_button.setVisible(self._comparing.busy)
        self.fit_button.setEnabled(self._has_source)
        self.export_button.setEnabled(bool(self.results) and not self.busy)
        self.interrupted.setVisible(bool(dataset and dataset.sessions))
        self.pilots.setVisible(bool(self.path and (self.path / PILOTS).is_dir()))
        is_analysing = bool(dataset) and self.tabs.currentWidget() is self.analysis
        self.columns_button.setVisible(bool(self._unscored or (dataset and dataset.account)))
        self.choices.setVisible(is_analysing)
        self.controls.setVisible(not is_analysing)
        self.designs.setVisible(self._has_only_scores and not is_analysing)
        self.conditions.setVisible(self.conditions.count() > 1 and not is_analysing)
