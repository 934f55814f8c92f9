"""The Lab view: everything that an assistant needs to run a study without a terminal."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QInputDialog,
    QProgressBar,
    QSizePolicy,
    QStackedLayout,
    QWidget,
)

from human_exp.dry_run import MAX_PARTICIPANTS, dry_run
from human_exp.protocol.reading import DESIGNS, load_design
from human_exp.study import Study, erasure, rescoring
from human_exp.study.contents import WithdrawalQuestion
from human_exp.study.export import export
from human_exp.study.merge import Merged, merge
from human_exp.study.running import Admission
from human_exp.study.status import GROUP_HEADINGS, Overview, SessionRow, has_conditions, overview
from simulator.child import Child
from simulator.demonstration import is_demonstration, make_demonstration
from simulator.lab import dialogs
from simulator.lab.booking import Booking
from simulator.lab.cover import Cover
from simulator.lab.draft import Draft
from simulator.lab.editor import ProtocolEditor
from simulator.lab.rescoring import RescoringDialog
from simulator.lab.session_form import SessionForm
from simulator.lab.study_tabs import StudyTabs
from simulator.tasks import Job, Task
from simulator.widgets import files
from simulator.widgets.parts import (
    Answer,
    ask,
    button,
    column,
    framed,
    label,
    row,
    scrolling,
    welcome,
)
from simulator.widgets.table import TableView

_LANGUAGES = {"English": "en", "Français": "fr"}
_LAST_STUDY = "lab/study"
_REFRESH_MILLISECONDS = 2000
_SAME, _OTHER = "The same person", "Someone else"
_MOST_LINES = 8  # of a message. A longer one gets a window of its own
_WELCOME = (
    "A study is a folder with a protocol and a log of each session. Create one with the "
    "design of Ans, Rousset, French & Musca (2004) or another, or open one. The "
    "demonstration is a study that robots have sat, and is gone when you quit."
)


class LabView(QWidget):
    """Shows the open study, starts its sessions in a child process, and corrects its records."""

    study_changed = Signal(object)  # its folder, when it is opened and when its sessions change

    def __init__(self) -> None:
        super().__init__()
        self.study: Study | None = None
        self._then: Callable[[Any], None] = lambda result: None
        self._sessions: object = None  # the sessions and pilots at the last `study_changed`
        self.editor: ProtocolEditor | None = None
        self.worker = Task(self)
        self.reader = Task(self)
        self.child = Child(self)
        self._timer = QTimer(self, interval=_REFRESH_MILLISECONDS)
        self._build()

        self.worker.succeeded.connect(self._finish_work)
        self.worker.failed.connect(lambda message: self._say(False, message))
        self.worker.progressed.connect(self._show_progress)
        self.worker.busy_changed.connect(self._enable_controls)
        self.reader.succeeded.connect(lambda result: self._display(*result))
        self.reader.failed.connect(lambda message: self._show_problems([message]))
        self.child.ended.connect(self._child_ended)
        self.form.start_requested.connect(lambda: self._start_session(self.form.booking()))
        self.form.check_requested.connect(self._check)
        self.tabs.resume_requested.connect(self._resume)
        self.cover.lifted.connect(lambda: self.pages.setCurrentIndex(0))
        self.conditions.toggled.connect(self._refresh)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._enable_controls()
        last = str(QSettings().value(_LAST_STUDY, ""))
        if last:
            self.open_study(Path(last))

    def open_study(self, folder: Path) -> None:
        """Open the study in a folder, in the background."""
        self._work(lambda job: Study(folder), self._use_study)

    def follow(self, folder: Path) -> None:
        """Open the study that is open in the Analysis view.

        Does nothing if it is open here already, or if a session is running.
        """
        if not (self.child.running or (self.study and self.study.folder == folder)):
            self.open_study(folder)

    def demonstrate(self) -> None:
        """Have robots fill a temporary study, and open it."""
        self._work(lambda job: make_demonstration(job.progress), self._use_study)

    def can_close(self) -> bool:
        """Return whether the window may close. While a session runs, ask the user."""
        question = "A session is running. It will go on in its own window. Close this one?"
        choices = Answer.Close | Answer.Cancel
        return not self.child.running or ask(self, question, choices, Answer.Cancel) == Answer.Close

    def shut_down(self) -> None:
        """Stop the background work. A running session goes on by itself."""
        self._timer.stop()
        if self.editor:
            self.editor.shut_down()
        self.child.detach()
        self.worker.shut_down()
        self.reader.shut_down()

    def _build(self) -> None:
        """Make and arrange the view's widgets."""
        self.heading = label("No study is open", "heading")
        self.heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.summary = label("", "hint", wrap=True)
        self.problems = label("", "error", wrap=True)
        self.message = label(wrap=True)
        self.error = label("", "error", wrap=True)
        self.activity = label(wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.form = SessionForm()
        self.groups = TableView(GROUP_HEADINGS)
        self.groups.limit_height(most_rows=8)
        self.conditions = QCheckBox("Show groups and conditions (not for assistants)")
        self.tabs = StudyTabs(self._perform, self._prepare)
        self.cover = Cover()
        self._openers = [button("New study…", self._create), button("Open study…", self._open)]
        self._tools = [
            button("Edit protocol…", self._edit, tip="With its texts, its length and a preview"),
            button("Dry run…", self._dry_run, tip="Robots fill a copy of the study"),
            button("Merge…", self._merge, tip="Bring in another computer's copy of the study"),
            button("Rescore…", self._rescore, tip="Judge typos and other near misses, blind"),
            button("Export…", self._export, tip="De-identified Psych-DS and an Excel workbook"),
        ]
        side = scrolling(framed(column(self.form, self.activity, self.bar, None, margin=12)))
        side.setProperty("role", "side")
        self.demonstration_button = button("Demonstration", self.demonstrate, "primary")
        self._welcome = welcome("Run a study", _WELCOME, self.demonstration_button)
        self.body = QWidget()
        self.body.setLayout(row(side, column(self.groups, self.conditions, self.tabs), spacing=12))
        top = row(*self._openers, *self._tools)
        top.insertWidget(0, self.heading, 1)
        notices = self.summary, self.problems, self.message, self.error
        layout = column(top, *notices, self.body, margin=12)
        layout.setStretchFactor(self.body, 1)
        layout.addWidget(self._welcome, 1)
        layout.addStretch()
        self.pages = QStackedLayout(self)
        self.pages.addWidget(framed(layout, ""))
        self.pages.addWidget(self.cover)
        for widget in self.problems, self.message, self.error, self.bar, self.body:
            widget.hide()

    def _create(self) -> None:
        """Ask for a folder, a design and a language, and create and open that study."""
        if folder := files.folder(self, "A new or empty folder for the study", may_be_new=True):
            design = self._choose("Design:", list(DESIGNS))
            if design and (name := self._choose("Participants read:", list(_LANGUAGES))):
                protocol = load_design(design, language=_LANGUAGES[name])
                self._work(lambda job: Study.create(folder, protocol), self._use_study)

    def _choose(self, prompt: str, choices: list[str]) -> str | None:
        """Ask for one of the choices for a new study. Returns None if the user cancels."""
        choice, accepted = QInputDialog.getItem(self, "New study", prompt, choices, editable=False)
        return choice if accepted else None

    def _edit(self) -> None:
        """Open the editor of the study's protocol and texts."""

        def show(draft: Draft) -> None:
            """Open the editor on the files that were read."""
            self.editor = ProtocolEditor(self, draft)
            self.editor.finished.connect(self._refresh)
            self.editor.open()

        study = self._current_study()
        self._work(lambda job: Draft.of(study), show)

    def _open(self) -> None:
        """Ask for a study's folder, and open it."""
        if folder := files.folder(self, "Open a study's folder"):
            self.open_study(folder)

    def _dry_run(self) -> None:
        """Ask for a number of robots and a folder, fill a copy of the study there, and open it."""
        robots, accepted = QInputDialog.getInt(self, "Dry run", "Robots:", 32, 1, MAX_PARTICIPANTS)
        if accepted and (
            out := files.folder(self, "A new or empty folder for the copy", may_be_new=True)
        ):
            study = self._current_study()
            self._work(
                lambda job: dry_run(study, robots, out, progress=job.progress), self._use_study
            )

    def _merge(self) -> None:
        """Ask for another copy of the study, and merge it into this one."""
        if other := files.folder(self, "Choose the other computer's copy of the study"):
            self._merge_from(other)

    def _merge_from(self, other: Path) -> None:
        """Merge another copy into the study, and ask about anyone who may have withdrawn.

        If the person did withdraw, their data is deleted after a confirmation. If not, that is
        recorded. Either way the merge is then tried again.
        """

        def finish(outcome: Merged | WithdrawalQuestion) -> None:
            """Report the merge, or ask who the person is and then merge again."""
            if isinstance(outcome, Merged):
                self._say(True, str(outcome))
                return
            question = (
                f"{outcome.participant} (in {outcome.folder}) has, or has had, an ID like that of "
                "someone who withdrew in another copy. Nothing has been merged yet. Who is this?"
            )
            answer = dialogs.choose(self, question, _SAME, _OTHER)
            again, copy = partial(self._merge_from, other), Study(outcome.folder)
            if answer == _SAME:
                self.tabs.withdraw_from(copy, outcome.participant, then=again)
            elif answer == _OTHER:
                self._keep(outcome, again)

        folder = self._current_study().folder
        self._work(_returning_question(lambda: merge(folder, [Study(other)])), finish)

    def _keep(self, question: WithdrawalQuestion, then: Callable[[], None]) -> None:
        """Record that the person in question is not the one who withdrew, and call `then`."""
        copy = Study(question.folder)
        self._work(
            lambda job: erasure.keep(copy, question.participant, question.code), lambda _: then()
        )

    def _rescore(self) -> None:
        """Open the dialog of near misses, and record or export what is decided there.

        The dialog can also have verdicts read from a table. With no near misses, a message says so.
        """

        def show(misses: list[rescoring.NearMiss]) -> None:
            """Open the dialog, or say that there are no near misses."""
            if not misses:
                self._say(True, "There are no near misses: no typed word needs a verdict.")
                return
            dialog = RescoringDialog(self, misses)
            dialog.finished.connect(lambda result: finish(result, dialog.verdicts()))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

        def finish(result: int, verdicts: dict[str, bool]) -> None:
            """Record the verdicts, write a table or read one, as the dialog's result asks."""
            if result == QDialog.DialogCode.Accepted:
                self._perform(lambda study: rescoring.rescore(study, verdicts))
            elif result == RescoringDialog.WRITE_TABLE:
                if new := files.to_save(self, "Near misses", "near-misses", {"CSV table": "csv"}):
                    self._perform(lambda study: rescoring.write_table(study, new))
            elif result == RescoringDialog.READ_TABLE and (
                table := files.to_open(self, "Verdicts", {"Table": "csv tsv txt xlsx"})
            ):
                self._perform(
                    lambda study: rescoring.rescore(study, rescoring.read_verdicts(table))
                )

        study = self._current_study()
        self._work(lambda job: rescoring.near_misses(study), show)

    def _export(self) -> None:
        """Ask for a folder, and export the study to it."""
        if out := files.folder(self, "A new or empty folder for the export", may_be_new=True):
            study = self._current_study()
            self._work(
                lambda job: export(study, out, progress=job.progress),
                lambda outcome: self._say(True, outcome),
            )

    def _check(self) -> None:
        """Start the check of this computer, in a child process."""
        self._launch(self.form.booking().check_command(self._current_study()))

    def _resume(self, chosen: SessionRow) -> None:
        """Resume a session from the table, once the user confirms that it is the same person.

        If another session is running, an error is shown instead.
        """
        if self.child.running:
            self._say(False, "Another session is running. Let that finish first.")
            return
        self._start_session(
            replace(self.form.booking(), participant=chosen.participant, pilot=chosen.pilot)
        )

    def _start_session(self, booking: Booking) -> None:
        """Check a booking, ask about a withdrawn ID or an earlier session, and start it.

        Any consent on paper is recorded, and the session runs in a child process. The form is
        cleared, and unless it is a pilot the study is hidden from the participant.
        """
        study = self._current_study()

        def start(admission: Admission | WithdrawalQuestion) -> None:
            """Ask what the admission leaves open, record any consent, and launch."""
            if isinstance(admission, WithdrawalQuestion):
                question = (
                    f"Someone who withdrew had the ID {admission.participant}, or one that the "
                    "study cannot tell from it. If this is someone else, they can use it."
                )
                if dialogs.choose(self, question, _OTHER):
                    self._keep(admission, partial(self._start_session, booking))
                return
            if earlier := admission.earlier:
                question = (
                    f"{earlier.participant} has a session that stopped after "
                    f"{earlier.seconds / 60:.0f} min. Is this the same person, to resume it?"
                )
                if ask(self, question, Answer.Yes | Answer.No, Answer.No) != Answer.Yes:
                    return
            self._work(lambda job: booking.record(study, admission), lambda _: launch(admission))

        def launch(admission: Admission) -> None:
            """Start the session, clear the form, and hide the study unless it is a pilot."""
            self._launch(booking.session_command(study, admission))
            self.form.clear()
            self.conditions.setChecked(False)
            if not booking.pilot:
                for report in self.findChildren(QDialog):  # which may name other people
                    report.close()
                self.cover.set_running(True)
                self.pages.setCurrentWidget(self.cover)

        self._work(_returning_question(lambda: booking.prepare(study)), start)

    def _launch(self, command: list[str]) -> None:
        """Start an `rsrn` command in the child process, and disable the controls meanwhile."""
        self._say(True, "")
        self.activity.setText("Opening the window…")
        self.child.run(command)
        self._enable_controls()

    def _child_ended(self, succeeded: bool, said: str) -> None:
        """Show what the session or the check reported, and read the study again.

        The controls are enabled again, and the cover asks the participant to call the experimenter.
        """
        self._say(succeeded, said)
        passed = [line for line in said.splitlines() if re.match(r"\w+: ok, ", line)]
        if passed and not succeeded:  # of a check, only the lines that failed are errors
            self._say(False, "\n".join(line for line in said.splitlines() if line not in passed))
            self.message.setText("\n".join(passed))
            self.message.show()
        self.cover.set_running(False)
        self.activity.clear()
        self._enable_controls()
        self._refresh()

    def _perform(
        self,
        work: Callable[[Study], object],
        done: str = "",
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `work` on the study in the background, show `done` or its result, and call `then`."""

        def finish(result: object) -> None:
            """Show `done` or the result, and call `then`."""
            self._say(True, done or str(result))
            then()

        study = self._current_study()
        self._work(lambda job: work(study), finish)

    def _prepare(self, work: Callable[[], str], then: Callable[[str], None]) -> None:
        """Run `work` in the background, and call `then` with the text that it returns."""
        self._work(lambda job: work(), then)

    def _work(self, work: Callable[[Job], Any], then: Callable[[Any], None]) -> None:
        """Clear the message, run `work` in the background, and call `then` with its result."""
        self._say(True, "")
        self._then = then
        self.worker.start(work)

    def _finish_work(self, result: object) -> None:
        """Call the function that `_work` was given with the result, and read the study again."""
        self._then(result)
        self._refresh()

    def _use_study(self, study: Study) -> None:
        """Make this the open study. Unless it is a demonstration, remember it for the next time.

        Its details stay hidden until it has been read.
        """
        self.study = study
        self.heading.setText(study.name[:60])
        self.summary.clear()
        self.conditions.setChecked(False)
        self.body.hide()  # until it shows this study
        self._welcome.hide()
        self._sessions = None
        if not is_demonstration(study.folder):
            QSettings().setValue(_LAST_STUDY, str(study.folder.absolute()))
        self._enable_controls()

    def _current_study(self) -> Study:
        """Return the open study. There must be one."""
        assert self.study, "what needs a study is disabled without one"
        return self.study

    def _tick(self) -> None:
        """While the view is visible, list the screens and read the study again."""
        if self.isVisible() and not self.reader.busy:
            self.form.list_screens()
            self._refresh()

    def _refresh(self) -> None:
        """Start reading the open study's overview, in the background."""
        if study := self.study:
            conditions = self.conditions.isChecked()
            self.reader.start(lambda job: (study, overview(study, conditions=conditions)))

    def _display(self, study: Study, state: Overview) -> None:
        """Show a study's overview, with the progress of any running session.

        It also fits the form to the protocol. If no session is running and the sessions have
        changed, it emits `study_changed`.
        """
        self.summary.setText(state.summary)
        self._show_problems(state.problems)
        self.groups.set_rows(state.groups)
        self.conditions.setVisible(has_conditions(state.script.protocol) and not state.synthetic)
        self.form.set_consent_on_screen(bool(state.script.protocol.consent))
        self.form.set_marker_port(state.script.protocol.marker_port)
        self.tabs.display(study, state)
        self.body.show()
        running = [row for row in state.sessions + state.pilots if row.running]
        if not running and (state.sessions, state.pilots) != self._sessions:
            self._sessions = state.sessions, state.pilots
            self.study_changed.emit(study.folder)
        if running:
            now = running[-1]
            self.activity.setText(f"{now.participant}: {now.reached}, {now.minutes} min")
            self._show_progress(*state.progress(now))
        elif not self.child.running:
            self.activity.clear()
        self.bar.setVisible(bool(running) or self.worker.busy)

    def _show_problems(self, problems: list[str]) -> None:
        """Show the first two problems, and how many more there are."""
        lines = problems[:2]
        if len(problems) > 2:
            lines.append(f"There are {len(problems) - 2} more problems.")
        self.problems.setText("\n".join(lines))
        self.problems.setVisible(bool(problems))

    def _show_progress(self, done: int, total: int) -> None:
        """Set both progress bars, the view's and the cover's."""
        for bar in self.bar, self.cover.bar:
            bar.setRange(0, total)
            bar.setValue(done)
        self.bar.show()

    def _say(self, succeeded: bool, text: str) -> None:
        """Show `text` as a message if `succeeded`, and otherwise as an error. "" clears both.

        Text of more than eight lines opens in a window of its own, and only its first line stays
        here.
        """
        if len(lines := text.splitlines()) > _MOST_LINES:
            dialogs.show_list(self, lines[0], "\n".join(lines[1:]))
            text = lines[0]
        for notice, wanted in (self.message, succeeded), (self.error, not succeeded):
            notice.setText(text if wanted else "")
            notice.setVisible(wanted and bool(text))

    def _enable_controls(self) -> None:
        """Enable the controls that may be used now.

        During background work none may, during a session only the tabs, and with no study only
        those that open one.
        """
        idle = not (self.worker.busy or self.child.running)
        for opener in *self._openers, self.demonstration_button:
            opener.setEnabled(idle)
        for widget in *self._tools, self.form:
            widget.setEnabled(idle and self.study is not None)
        self.tabs.setEnabled(not self.worker.busy)


def _returning_question(work: Callable[[], object]) -> Callable[[Job], object]:
    """Wrap work so that it returns a `WithdrawalQuestion` in place of raising it."""

    def attempt(job: Job) -> object:
        """Return the work's result, or the question that it raised."""
        try:
            return work()
        except WithdrawalQuestion as question:
            return question

    return attempt
