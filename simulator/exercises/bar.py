"""The bar above the views that leads a student through an exercise."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSettings, QTimer
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from engine import Simulation
from engine.files.atomic import write_text
from engine.history import History
from simulator.exercises import hand_in
from simulator.exercises.exercise import PUBLISHED, Exercise, ExerciseStep, load_exercise
from simulator.exercises.hand_in import Evidence
from simulator.explore.charts.sweep import label_of
from simulator.explore.films import Slide
from simulator.explore.model.player import Player
from simulator.explore.view import ExploreView
from simulator.tasks import USERS_MISTAKES, explain
from simulator.widgets import files
from simulator.widgets.parts import button, column, framed, guard, label, row
from simulator.window.loaders import ViewLoader

if TYPE_CHECKING:
    from analysis.comparison.model import Model

_LINES = 4
_STUDENT = "exercises/student"


class ExerciseBar(QWidget):
    """Its pages are the prediction (0), each step, and last the explanation."""

    def __init__(self, loaders: dict[str, ViewLoader], visit: Callable[[str], None]) -> None:
        super().__init__()
        self._loaders, self._visit = loaders, visit
        self._explore: ExploreView = loaders["Explore"].view
        self.exercise: Exercise | None = None
        self.index = 0
        self._evidence: dict[int, Evidence] = {}
        self.is_unsaved = False
        self.heading, self.text = label(role="strong", wrap=True), label(wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.prediction = QPlainTextEdit(placeholderText="Your prediction", tabChangesFocus=True)
        self.explanation = QPlainTextEdit(placeholderText="Your explanation", tabChangesFocus=True)
        self.student = QLineEdit(str(QSettings().value(_STUDENT, "")), placeholderText="Your name")
        self.back_button = button("Back", lambda: self._show(self.index - 1))
        self.next_button = button("Next", self._go_on, "primary")
        self._waiting = QTimer(self, interval=30)
        self._waiting.timeout.connect(self._keep_figure)
        for box in self.prediction, self.explanation:
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            box.textChanged.connect(self._note_edit)
        self.student.textChanged.connect(self._note_edit)

        content = row(self.heading, margin=6, spacing=10)
        for widget, share in (self.text, 3), (self.prediction, 2), (self.explanation, 2):
            content.addWidget(widget, share)
        leave = button("✕", lambda: self.unless_lost(self.end), "quiet", "Leave the exercise")
        content.addLayout(column(self.student, row(self.back_button, self.next_button, leave)))
        self.setLayout(column(framed(content, "notice")))
        self.setContentsMargins(12, 6, 12, 0)
        self._fit_font()
        self.hide()

    def begin(self, path: Path) -> None:
        explore = self._explore

        def set_up(exercise: Exercise, simulation: Simulation) -> None:
            def opened() -> None:
                explore.playback.do(lambda player: player.go_to(exercise.moment))
                self.end()
                self.exercise = exercise
                self._show(0)

            explore.document.replace(lambda _: History(simulation), opened)

        def ask(found: tuple[Exercise, Simulation]) -> None:
            self.unless_lost(lambda: explore.document.unless_lost(lambda: set_up(*found)))

        self._visit("Explore")
        explore.playback.do(lambda _: load_exercise(path), ask)

    def end(self) -> None:
        self._waiting.stop()
        self.exercise, self._evidence = None, {}
        for box in self.prediction, self.explanation:
            box.clear()
        self.is_unsaved = False
        self.hide()

    def unless_lost(self, proceed: Callable[[], object]) -> None:
        guard(self, "your answers to the exercise" if self.is_unsaved else "", self._save, proceed)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()

    def _fit_font(self) -> None:
        line = self.fontMetrics().lineSpacing()
        self.setFixedHeight(_LINES * line + 22)
        self.heading.setFixedWidth(8 * line)
        self.student.setMaximumWidth(14 * line)

    @property
    def _step(self) -> ExerciseStep | None:
        assert self.exercise
        steps = self.exercise.steps
        return steps[self.index - 1] if 0 < self.index <= len(steps) else None

    def show_text(self, index: int) -> None:
        """Turn the bar to a page, and leave the views as they are."""
        exercise = self.exercise
        assert exercise
        self._waiting.stop()
        self.index = index
        step, is_last = self._step, index > len(exercise.steps)
        part, text = "Predict", exercise.predict
        if step:
            part, text = f"Step {index} of {len(exercise.steps)}", step.text
        elif is_last:
            part, text = "Explain", exercise.explain
        self.heading.setText(f"{exercise.title}\n{part}")
        self.text.setText(text)
        self.prediction.setVisible(index == 0)
        self.prediction.setReadOnly(index > 0 or bool(self._evidence))  # it is made beforehand
        self.explanation.setVisible(is_last)
        self.student.setVisible(is_last)
        self.back_button.setEnabled(index > 0)
        self._enable()
        self.show()

    def _show(self, index: int) -> None:
        self.show_text(index)
        if step := self._step:
            self._stage(step)
            self.setFocus()  # so that Space plays
        elif index:
            self.explanation.setFocus()
        else:
            self._stage(ExerciseStep(text=self.text.text()))
            self.prediction.setFocus()

    def _stage(self, step: ExerciseStep) -> None:
        explore = self._explore
        if step.tab == PUBLISHED:
            self._visit("Analysis")
            self._loaders["Analysis"].when_loaded(lambda view: view.show_published())
            return
        self._visit("Explore")
        explore.tabs.setCurrentWidget(explore.pages[step.tab])
        panel = explore.side_panel
        tabs = {panel.tabText(at): panel.widget(at) for at in range(panel.count())}
        explore.show_in_side_panel(tabs.get(step.panel or ""))
        if step.measure and explore.page is explore.learning:
            explore.learning.choose_measure(step.measure)
        elif step.measure:
            replications = explore.document.replications
            replications.view = replications.view | {"measure": step.measure}

    def _note_edit(self) -> None:
        if self.exercise:
            self.is_unsaved = True
            self._enable()

    def _enable(self) -> None:
        assert self.exercise
        text, needed = "Next", [self.prediction.toPlainText()]
        if self.index > len(self.exercise.steps):
            text, needed = "Save to hand in…", [self.explanation.toPlainText(), self.student.text()]
        is_waiting = self._waiting.isActive()
        self.next_button.setText("One moment…" if is_waiting else text)
        self.next_button.setEnabled(all(map(str.strip, needed)) and not is_waiting)

    def _go_on(self) -> None:
        if self._step:
            self._explore.playback.do(Player.halt)
            self._waiting.start()
            self._enable()
        elif self.index:
            self._save(lambda: None)
        else:
            self._show(1)

    def _keep_figure(self) -> None:
        """Once the view has come to rest, keep it as the step's figure and go on."""
        explore, analysis = self._explore, self._loaders["Analysis"]
        if analysis.isVisible():
            view = analysis.view
            if view is None or view.busy or view.comparison.figure.busy:
                return
            slide = Slide(view.tabs, view.source.text(), "The model's values are synthetic.")
            settings = _of_the_model(view.controls.model())
        elif not explore.isVisible():
            self._visit("Explore")
            return
        elif explore.is_at_rest and not explore.replications.is_busy:
            slide, settings = Slide.of(explore.page), hand_in.settings_of(explore.playback.frame)
            if explore.page is explore.replications:
                settings = [*settings[:1], *_swept(explore.document.replications.simulation)]
        else:
            return
        self._evidence[self.index] = Evidence(slide.as_bytes("png", 1), slide.caption, settings)
        self.is_unsaved = True
        self._show(self.index + 1)

    def _save(self, then: Callable[[], object]) -> None:
        exercise = self.exercise
        assert exercise
        student, playback = self.student.text().strip(), self._explore.playback
        stem = f"{exercise.title} {student}".strip()
        if not (path := files.to_save(self, "Save to hand in", stem, {"Web page": "html"})):
            return
        answers = self.prediction.toPlainText(), self.explanation.toPlainText()
        self._visit("Explore")  # where the notice is shown
        try:
            write_text(path, hand_in.page(exercise, student, *answers, self._evidence))
        except USERS_MISTAKES as error:
            playback.failed.emit(explain(error))
            return
        self.is_unsaved = False
        QSettings().setValue(_STUDENT, student)
        playback.informed.emit(f"Saved {path.name}, which has your answers, settings and figures.")
        then()


def _of_the_model(model: "Model") -> list[tuple[str, str]]:
    changed = ", ".join(f"{name} = {value}" for name, value in model.settings.items())
    return [
        ("Networks", str(model.networks)),
        ("Epochs a presentation", f"{model.mapping:g}"),
        ("Changed settings", changed or "none"),
    ]


def _swept(simulation: Simulation | None) -> list[tuple[str, str]]:
    if simulation is None:
        return []
    values = {name: [value] for name, value in simulation.settings.items()} | simulation.sweep
    return [
        ("Replications", str(simulation.replications)),
        ("Conditions", ", ".join(simulation.conditions)),
        *((label_of(simulation, name), ", ".join(map(str, values[name]))) for name in values),
    ]
