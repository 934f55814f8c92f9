"""The bar above the views that leads a student through an exercise."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, QTimer
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from engine import Simulation
from engine.files.atomic import write_text
from engine.history import History, Moment
from simulator.exercises import hand_in
from simulator.exercises.exercise import Exercise, ExerciseStep, PeoplesMeans, load_exercise
from simulator.exercises.hand_in import StepRecord
from simulator.explore.charts.learning import People
from simulator.explore.charts.sweep import label_of
from simulator.explore.model.player import Player
from simulator.explore.slides import Slide
from simulator.explore.view import ExploreView
from simulator.tasks import USERS_MISTAKES, explain
from simulator.widgets import files
from simulator.widgets.parts import button, column, framed, label, offer_to_save, row

_LINES = 4
_STUDENT = "exercises/student"


class ExerciseBar(QWidget):
    """Shows one page of an exercise at a time: the prediction (0), each step, the explanation."""

    def __init__(self, explore: ExploreView, show_explore: Callable[[], None]) -> None:
        super().__init__()
        self._explore, self._show_explore = explore, show_explore
        self.exercise: Exercise | None = None
        self.index = 0
        self._records: dict[int, StepRecord] = {}
        self.is_unsaved = False
        self.heading, self.text = label(role="strong", wrap=True), label(wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.prediction = QPlainTextEdit(placeholderText="Your prediction", tabChangesFocus=True)
        self.explanation = QPlainTextEdit(placeholderText="Your explanation", tabChangesFocus=True)
        self.student = QLineEdit(str(QSettings().value(_STUDENT, "")), placeholderText="Your name")
        self.back_button = button("Back", lambda: self.turn_to(self.index - 1))
        self.next_button = button("Next", self._press_next, "primary")
        self._figure_timer = QTimer(self, interval=30)
        self._figure_timer.timeout.connect(self._keep_figure)
        for box in self.prediction, self.explanation:
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            box.textChanged.connect(self._note_edit)
        self.student.textChanged.connect(self._note_edit)

        content = row(self.heading, margin=6, spacing=10)
        for widget, share in (self.text, 3), (self.prediction, 2), (self.explanation, 2):
            content.addWidget(widget, share)
        leave = button(
            "✕", lambda: self.after_offering_to_save(self.end), "quiet", "Leave the exercise"
        )
        content.addLayout(column(self.student, row(self.back_button, self.next_button, leave)))
        self.setLayout(column(framed(content, "notice")))
        self.setContentsMargins(12, 6, 12, 0)
        self._fit_font()
        self.hide()

    def begin(self, path: Path) -> None:
        """Load an exercise's file, open its simulation in Explore, and show its first page.

        It first offers to save any answers and the present run, and the user may cancel.
        """
        explore = self._explore

        def set_up(exercise: Exercise, simulation: Simulation) -> None:
            """Open the exercise's simulation."""

            def opened() -> None:
                """Go to the exercise's starting moment, and show its first page."""
                explore.playback.do(lambda player: player.go_to(exercise.moment))
                self.end()
                self.exercise = exercise
                self.turn_to(0)

            explore.document.replace(lambda _: History(simulation), opened)

        def ask(found: tuple[Exercise, Simulation]) -> None:
            """Offer to save any answers and then the run, and set the exercise up."""
            self.after_offering_to_save(
                lambda: explore.document.after_offering_to_save(lambda: set_up(*found))
            )

        self._show_explore()
        explore.playback.do(lambda _: load_exercise(path), ask)

    def end(self) -> None:
        """Drop the exercise, its answers and any people's curve, unasked, and hide the bar."""
        self._figure_timer.stop()
        self.exercise, self._records = None, {}
        for box in self.prediction, self.explanation:
            box.clear()
        self._explore.learning.show_people(None)
        self.is_unsaved = False
        self.hide()

    def after_offering_to_save(self, proceed: Callable[[], object]) -> None:
        """Offer to save any unsaved answers, and call `proceed` unless cancelled."""
        offer_to_save(
            self, "your answers to the exercise" if self.is_unsaved else "", self._save, proceed
        )

    def changeEvent(self, event: QEvent) -> None:
        """Fit the bar to a new font."""
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()

    def _fit_font(self) -> None:
        """Size the bar for four lines of text."""
        line = self.fontMetrics().lineSpacing()
        self.setFixedHeight(_LINES * line + 22)
        self.heading.setFixedWidth(8 * line)
        self.student.setMaximumWidth(14 * line)

    @property
    def _step(self) -> ExerciseStep | None:
        """The step on show, or None on the pages of the prediction and the explanation."""
        assert self.exercise
        steps = self.exercise.steps
        return steps[self.index - 1] if 0 < self.index <= len(steps) else None

    def show_text(self, index: int) -> None:
        """Show the bar with a page's text and boxes, and leave the views as they are.

        Page 0 is the prediction, which is read-only once a step has been done. The steps follow,
        and then the explanation.
        """
        exercise = self.exercise
        assert exercise
        self._figure_timer.stop()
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
        self.prediction.setReadOnly(index > 0 or bool(self._records))  # it is made beforehand
        self.explanation.setVisible(is_last)
        self.student.setVisible(is_last)
        self.back_button.setEnabled(index > 0)
        self._update_next_button()
        self.show()

    def turn_to(self, index: int) -> None:
        """Show a page of the exercise, set Explore up for it, and move the keyboard focus."""
        assert self.exercise
        self.show_text(index)
        if step := self._step:
            self._set_up(step)
            self.setFocus()  # so that Space plays
        elif index:
            self.explanation.setFocus()
        else:
            self._set_up(ExerciseStep(text=self.text.text(), tab=self.exercise.predict_tab))
            self.prediction.setFocus()

    def _set_up(self, step: ExerciseStep) -> None:
        """Open the tab, the side panel, the measure and the people's curve that a step asks for."""
        explore = self._explore
        self._show_explore()
        explore.tabs.setCurrentWidget(explore.pages[step.tab])
        panel = explore.side_panel
        tabs = {panel.tabText(at): panel.widget(at) for at in range(panel.count())}
        explore.show_in_side_panel(tabs.get(step.panel or ""))
        people = self.exercise.people if self.exercise and step.people else None
        explore.learning.show_people(_as_curve(people) if people else None)
        if step.measure and explore.page is explore.learning:
            explore.learning.choose_measure(step.measure)
        elif step.measure:
            replications = explore.document.replications
            replications.view = replications.view | {"measure": step.measure}

    def _note_edit(self) -> None:
        """Mark the answers as unsaved and update the main button, if an exercise is open."""
        if self.exercise:
            self.is_unsaved = True
            self._update_next_button()

    def _update_next_button(self) -> None:
        """Label the main button, and enable it once the needed answers are typed."""
        assert self.exercise
        text, needed = "Next", [self.prediction.toPlainText()]
        if self.index > len(self.exercise.steps):
            text, needed = "Save to hand in…", [self.explanation.toPlainText(), self.student.text()]
        is_waiting = self._figure_timer.isActive()
        self.next_button.setText("One moment…" if is_waiting else text)
        self.next_button.setEnabled(all(map(str.strip, needed)) and not is_waiting)

    def _press_next(self) -> None:
        """Act on the main button, according to the page.

        From the prediction, turn to the first step. From a step, stop playing and wait to keep its
        figure, after which the page turns. From the explanation, save the page to hand in.
        """
        if self._step:
            self._explore.playback.do(Player.stop_playing)
            self._figure_timer.start()
            self._update_next_button()
        elif self.index:
            self._save(lambda: None)
        else:
            self.turn_to(1)

    def _keep_figure(self) -> None:
        """Keep the tab's picture, caption and settings as the step's record, and turn the page.

        It shows Explore, and does no more until that has come to rest. A timer calls it until then.
        """
        explore = self._explore
        self._show_explore()
        if not explore.is_at_rest or explore.replications.is_busy:
            return
        explore.page.finish_animation()
        slide, settings = Slide.of(explore.page), hand_in.settings_of(explore.playback.frame)
        if explore.page is explore.replications:
            settings = [
                *settings[:1],
                *_settings_of_sweep(explore.document.replications.simulation),
            ]
        self._records[self.index] = StepRecord(slide.as_bytes("png", 1), slide.caption, settings)
        self.is_unsaved = True
        self.turn_to(self.index + 1)

    def _save(self, then: Callable[[], object]) -> None:
        """Ask for a file, write the page to hand in, and call `then`.

        The student's name is remembered for the next time. If the user cancels, or the writing
        fails and is reported, `then` is not called.
        """
        exercise = self.exercise
        assert exercise
        student, playback = self.student.text().strip(), self._explore.playback
        stem = f"{exercise.title} {student}".strip()
        if not (path := files.to_save(self, "Save to hand in", stem, {"Web page": "html"})):
            return
        answers = self.prediction.toPlainText(), self.explanation.toPlainText()
        self._show_explore()  # where the notice is shown
        try:
            write_text(path, hand_in.page(exercise, student, *answers, self._records))
        except USERS_MISTAKES as error:
            playback.failed.emit(explain(error))
            return
        self.is_unsaved = False
        QSettings().setValue(_STUDENT, student)
        playback.informed.emit(f"Saved {path.name}, which has your answers, settings and figures.")
        then()


def _as_curve(people: PeoplesMeans) -> People:
    """Return an exercise's means of people in the form that a plot takes, in order of time."""
    points = sorted(zip(people.epochs, people.means, strict=True))
    moments = [Moment.epoch(people.phase, epoch) for epoch, _ in points]
    return People(people.label, moments, [mean for _, mean in points])


def _settings_of_sweep(simulation: Simulation | None) -> list[tuple[str, str]]:
    """Return the replications, conditions and settings of a sweep, as (heading, text).

    With no simulation the list is empty.
    """
    if simulation is None:
        return []
    values = {name: [value] for name, value in simulation.settings.items()} | simulation.sweep
    return [
        ("Replications", str(simulation.replications)),
        ("Conditions", ", ".join(simulation.conditions)),
        *((label_of(simulation, name), ", ".join(map(str, values[name]))) for name in values),
    ]
