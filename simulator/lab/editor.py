"""The editor of a protocol and its texts, with mistakes in place and a preview of the screens."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QFontDatabase, QTextCursor, QTextFormat
from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit, QTabWidget, QTextEdit, QWidget

from human_exp.study import corrections
from simulator.lab.draft import Draft, Review
from simulator.lab.preview import FramePreview
from simulator.tasks import Task
from simulator.widgets.parts import (
    after_a_pause,
    button,
    column,
    label,
    offer_to_save,
    row,
    set_choices,
)

_FROZEN = "Frozen by the first session. To change it, edit the files and amend."
_MARK = QColor(220, 40, 40, 70)


class ProtocolEditor(QDialog):
    """A dialog with a tab for each file, which checks and previews them as they are edited."""

    def __init__(self, parent: QWidget, draft: Draft) -> None:
        super().__init__(parent)
        self._draft, self._review = draft, Review()
        self._checking, self._saving = Task(self), Task(self)
        self._pause_timer = after_a_pause(self, 400, self._check)
        self.pages: dict[str, QPlainTextEdit] = {}
        self.tabs, self.cells, self.preview = QTabWidget(), QComboBox(), FramePreview()
        for name, text in draft.files.items():
            page = self.pages[name] = QPlainTextEdit(readOnly=draft.frozen)
            page.setPlainText(text)
            page.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
            page.textChanged.connect(self._check_soon)
            self.tabs.addTab(page, name)
        self.problem, self.length = label("", "error", wrap=True), label("", "hint", wrap=True)
        self.go = button("Go to the line", self._go_to_mistake)
        self.save = button("Save", self._save, "primary")
        self.cells.setAccessibleName("Whose session to preview")
        note = _FROZEN if draft.frozen else ""
        side = column(label("Preview", "strong"), self.cells, self.preview, self.length, None)
        body = row(self.tabs, side, spacing=12)
        body.setStretchFactor(self.tabs, 1)
        buttons = row(self.go, label(note, "hint"), None, button("Close", self.reject), self.save)
        self.setLayout(column(body, self.problem, buttons, margin=12))
        self.setWindowTitle("Protocol and texts")
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.resize(1120, 620)
        self.go.hide()

        self.cells.currentIndexChanged.connect(self._check_soon)
        self._checking.succeeded.connect(self._show)
        self._saving.succeeded.connect(self.accept)
        for task in self._checking, self._saving:
            task.failed.connect(self.problem.setText)
        self.finished.connect(self.shut_down)
        self._check()

    @property
    def busy(self) -> bool:
        """Whether a check is due or under way, or the files are being saved."""
        return self._pause_timer.isActive() or self._checking.busy or self._saving.busy

    def reject(self) -> None:
        """Close the dialog, after offering to save any edits."""
        # Saving closes the dialog by itself, or else says what is wrong.
        offer_to_save(
            self, "your edits" if self._edits() else "", lambda _: self._save(), super().reject
        )

    def shut_down(self) -> None:
        """Stop the timer, and the tasks that check and save the files."""
        self._pause_timer.stop()
        self._checking.shut_down()
        self._saving.shut_down()

    def _edits(self) -> dict[str, str]:
        """Return the text of each file that has been edited, by its name."""
        edited = (name for name, page in self.pages.items() if page.document().isModified())
        # Unlike toPlainText, this keeps the non-breaking spaces of French.
        return {n: self.pages[n].document().toRawText().replace("\u2029", "\n") for n in edited}

    def _check_soon(self) -> None:
        """Disable Save, and check the files once typing has paused."""
        self.save.setEnabled(False)
        self._pause_timer.start()

    def _check(self) -> None:
        """Disable Save, and start checking the files and making the preview in the background."""
        files, cell = self._draft.files | self._edits(), self.cells.currentIndex()
        self.save.setEnabled(False)
        self._checking.start(lambda job: self._draft.review(files, cell))

    def _show(self, review: Review) -> None:
        """Show a check's outcome: the mistake and its line, or the length and the preview.

        Save is enabled only if there are edits and no mistake.
        """
        self._review = review
        self.problem.setText(review.problem)
        self.length.setText(review.length)
        self.go.setVisible(bool(review.line))
        self.save.setEnabled(bool(self._edits()) and not review.problem)
        self.preview.show_frames(review.frames, review.protocol)
        if review.cells:
            with QSignalBlocker(self.cells):
                set_choices(self.cells, list(review.cells))
        for name, page in self.pages.items():
            page.setExtraSelections([self._mark()] if name == review.file and review.line else [])

    def _mark(self) -> QTextEdit.ExtraSelection:
        """Return a highlight for the line that has the mistake."""
        mark = QTextEdit.ExtraSelection()
        mark.cursor = self._mistake()
        mark.cursor.select(QTextCursor.SelectionType.LineUnderCursor)
        mark.format.setBackground(_MARK)
        mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        return mark

    def _mistake(self) -> QTextCursor:
        """Return a cursor at the start of the line that has the mistake."""
        document = self.pages[self._review.file].document()
        return QTextCursor(document.findBlockByNumber(self._review.line - 1))

    def _go_to_mistake(self) -> None:
        """Show the file that has the mistake, with the cursor on its line."""
        self.tabs.setCurrentWidget(page := self.pages[self._review.file])
        page.setTextCursor(self._mistake())
        page.centerCursor()
        page.setFocus()

    def _save(self) -> None:
        """Start writing the edited files to the study. The dialog closes if that succeeds."""
        draft, files = self._draft, self._draft.files | self._edits()
        self._saving.start(lambda job: corrections.edit(draft.study, files, draft.files))
