"""The Lab view's questions that need more than a message box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QPlainTextEdit, QWidget

from simulator.widgets.parts import column, label


def confirm_list(parent: QWidget, question: str, listing: str, action: str) -> bool:
    """Ask a question above a long text, and return whether the `action` button was pressed."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.addButton(action, QDialogButtonBox.ButtonRole.AcceptRole).setAutoDefault(False)
    buttons.button(QDialogButtonBox.StandardButton.Cancel).setDefault(True)
    dialog = _list_dialog(parent, question, listing, buttons)
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def show_list(parent: QWidget, heading: str, listing: str) -> None:
    """Open a long text under a heading, in a dialog that does not block the main window."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    dialog = _list_dialog(parent, heading, listing, buttons)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()


def choose(parent: QWidget, question: str, *choices: str) -> str | None:
    """Ask a question with a button for each choice. Returns the choice, or None for Cancel."""
    cancel = QMessageBox.StandardButton.Cancel
    box = QMessageBox(QMessageBox.Icon.Question, "RSRN Lab", question, cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(cancel)
    for choice in choices:
        box.addButton(choice, QMessageBox.ButtonRole.ActionRole)
    box.exec()
    chosen = box.clickedButton().text()
    box.deleteLater()
    return chosen if chosen in choices else None


def _list_dialog(parent: QWidget, heading: str, listing: str, buttons: QDialogButtonBox) -> QDialog:
    """Make a dialog with a heading, a long text that scrolls, and these buttons."""
    dialog, text = QDialog(parent), QPlainTextEdit(listing, readOnly=True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setWindowTitle("RSRN Lab")
    dialog.setLayout(column(label(heading, "strong", wrap=True), text, buttons, margin=12))
    dialog.resize(760, 480)
    return dialog
