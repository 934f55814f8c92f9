"""A study's sessions, protocol, texts and notes, with what can be done to each."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QLineEdit, QSizePolicy, QTabWidget, QWidget

from human_exp.protocol import declarations
from human_exp.study import Study, corrections, erasure
from human_exp.study.consent import add_note
from human_exp.study.mentions import redact
from human_exp.study.status import Overview, SessionRow
from simulator.lab import dialogs
from simulator.widgets import files
from simulator.widgets.parts import LayoutItem, button, column, confirm, label, row
from simulator.widgets.table import TableView


class Perform(Protocol):
    """The function through which the tabs have the Lab view change the open study."""

    def __call__(
        self, work: Callable[[Study], object], done: str = ..., then: Callable[[], None] = ...
    ) -> None:
        """Run `work` in the background.

        If it succeeds, show `done` or its result, and call `then`.
        """


# Works off the main thread, and gives the text that results to the second function.
Prepare = Callable[[Callable[[], str], Callable[[str], None]], None]


class StudyTabs(QTabWidget):
    """The tabs Sessions, Protocol, Texts and Notes, each a table above its buttons."""

    resume_requested = Signal(object)  # the SessionRow

    def __init__(self, perform: Perform, prepare: Prepare) -> None:
        super().__init__()
        self._perform, self._prepare = perform, prepare
        self._study: Study | None = None
        self.sessions = TableView(SessionRow._fields)
        self.protocol = TableView(("setting", "value", "source", "meaning"))
        self.texts = TableView(("screen", "text"))
        self.notes = TableView(("at", "participant", "note"))
        self.note_participant = QLineEdit(placeholderText="ID (optional)")
        self.note_participant.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.note = QLineEdit(placeholderText="What happened")
        self.note.returnPressed.connect(self._add_note)
        self.resume = button("Resume", lambda: self.resume_requested.emit(self.sessions.selected()))
        self.abandon = button("Abandon…", self._abandon, tip="It will never be resumed")
        self.exclude = button("Exclude…", self._exclude, tip="From the analysis. It can be undone")
        self.rename = button("Change ID…", self._rename)
        self.withdraw = button("Withdraw…", self._withdraw, tip="Delete the participant's data")
        self.tidy = button(
            "Erase again",
            self._tidy,
            tip="Delete what has reappeared of those who withdrew",
        )
        self.amend = button("Amend…", self._amend, tip="Move edits of the files into a new study")
        self.sessions.selectionModel().selectionChanged.connect(self._enable_actions)

        actions = self.resume, self.abandon, self.exclude, self.rename, self.withdraw, self.tidy
        self._add_tab("Sessions", self.sessions, *actions, None)
        hint = label("Edit it with Edit protocol, or in any text editor.", "hint")
        self._add_tab(
            "Protocol",
            self.protocol,
            button("Show files", self._show_files),
            self.amend,
            hint,
            None,
        )
        self._add_tab("Texts", self.texts)
        add = button("Add note", self._add_note)
        blank = button("Blank out…", self._redact, tip="Remove an ID or a name from all notes")
        self._add_tab("Notes", self.notes, self.note_participant, self.note, add, blank)

    def display(self, study: Study, overview: Overview) -> None:
        """Fill the four tables from a study's overview, and enable the buttons that apply."""
        self._study = study
        self.sessions.set_rows([*overview.pilots, *overview.without_log, *overview.sessions][::-1])
        self.protocol.set_rows(declarations(overview.script.protocol))
        self.texts.set_rows(list(overview.script.texts.items()))
        self.notes.set_rows(overview.notes[::-1])
        self.amend.setEnabled(overview.frozen)
        self.tidy.setVisible(overview.untidy)
        self._enable_actions()

    def withdraw_from(
        self, study: Study, who: str, pilot: bool = False, then: Callable[[], None] = lambda: None
    ) -> None:
        """List what withdrawing `who` from a study deletes, and delete it if the user confirms.

        With `pilot`, only that ID's pilot is deleted. `then` is called once that is done.
        """

        def ask_to_delete(listing: str) -> None:
            """Show what would be deleted, and withdraw the person if that is confirmed."""
            question = f"Delete {'the pilot' if pilot else 'all data'} of {who} for good?"
            if dialogs.confirm_list(self, question, listing, "Delete"):
                self._perform(lambda _: erasure.withdraw(study, who, pilot=pilot), then=then)

        self._prepare(lambda: erasure.preview(study, who, pilot=pilot), ask_to_delete)

    def _add_tab(self, title: str, table: TableView, *controls: LayoutItem) -> None:
        """Add a tab with a table above a row of controls."""
        page = QWidget()
        page.setLayout(column(table, row(*controls), margin=8))
        self.addTab(page, title)

    def _enable_actions(self) -> None:
        """Enable the buttons that apply to the selected session.

        Exclude becomes Reinstate for a session that is excluded.
        """
        chosen = self.sessions.selected()
        idle = bool(chosen) and not chosen.running
        self.resume.setEnabled(idle and chosen.open)
        self.abandon.setEnabled(idle and chosen.open and not chosen.pilot)
        self.rename.setEnabled(idle and not chosen.pilot)
        self.withdraw.setEnabled(idle)
        self.exclude.setEnabled(idle and bool(chosen.started) and not chosen.pilot)
        self.exclude.setText("Reinstate" if chosen and chosen.set_aside else "Exclude…")

    def _exclude(self) -> None:
        """Ask for a reason and exclude the selected session, or reinstate it if it is excluded."""
        chosen = self.sessions.selected()
        who = chosen.participant
        if chosen.set_aside:
            self._perform(lambda study: corrections.reinstate(study, who))
            return
        reason, accepted = QInputDialog.getText(self, "Exclude", f"Why is {who} excluded?")
        if accepted:
            self._perform(lambda study: corrections.exclude(study, who, reason))

    def _abandon(self) -> None:
        """Close the selected session for good, if the user confirms."""
        who = self.sessions.selected().participant
        if confirm(self, f"Close the session of {who} for good? Its data is kept."):
            done = f"The session of {who} is closed, and its slot will be refilled."
            self._perform(lambda study: corrections.abandon(study, who), done)

    def _rename(self) -> None:
        """Ask for the selected person's new ID, and change it in the study.

        If someone else has that ID, it asks first: whether to swap the IDs if both have sessions,
        and otherwise whether to join the two as one person.
        """
        chosen = self.sessions.selected()
        who = chosen.participant
        new, accepted = QInputDialog.getText(self, "Change ID", f"The new ID of {who}:")
        if not accepted:
            return
        rows = map(SessionRow._make, self.sessions.rows)
        holder = next((other for other in rows if other != chosen and other.has_id(new)), None)
        if not holder:
            self._perform(lambda study: corrections.rename(study, who, new))
        elif holder.started and chosen.started:
            if confirm(self, f"{new} has a session too. Should the two people swap IDs?"):
                self._perform(lambda study: corrections.swap(study, who, new))
        elif confirm(self, f"{new} is on record. Are {who} and {new} one person, to be joined?"):
            self._perform(lambda study: corrections.rename(study, who, new))

    def _withdraw(self) -> None:
        """Delete the selected person's data, after showing what that is and asking."""
        chosen = self.sessions.selected()
        if self._study:
            self.withdraw_from(self._study, chosen.participant, chosen.pilot)

    def _tidy(self) -> None:
        """Erase what has reappeared of those who withdrew.

        Ask first if any lies outside the study.
        """

        def ask_to_delete(listing: str) -> None:
            """Tidy the study, but ask first if files outside it are listed."""
            if not listing or dialogs.confirm_list(self, "Delete these too?", listing, "Delete"):
                self._perform(lambda study: erasure.tidy(study, outside=bool(listing)))

        if study := self._study:
            self._prepare(lambda: erasure.preview_outside(study), ask_to_delete)

    def _redact(self) -> None:
        """Ask for an ID or a name, and remove it from all notes and reasons."""
        prompt = "An ID or a name to remove from all notes and reasons, for good:"
        word, accepted = QInputDialog.getText(self, "Blank out", prompt)
        if accepted:
            self._perform(lambda study: redact(study, word))

    def _amend(self) -> None:
        """Ask for a folder, and move the edits of the frozen protocol into a new study there."""
        if out := files.folder(
            self, "A new or empty folder for the amended study", may_be_new=True
        ):
            done = f"{out} has the amended protocol, and this study has its frozen one back."
            self._perform(lambda study: corrections.amend(study, out), done)

    def _add_note(self) -> None:
        """Add the typed note to the study, for the typed ID if any, and then clear its box."""
        text, who = self.note.text(), self.note_participant.text().strip()
        self._perform(lambda study: add_note(study, text, who), "Noted.", self.note.clear)

    def _show_files(self) -> None:
        """Open the study's folder in the system's file manager."""
        if self._study:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self._study.folder.absolute()))
