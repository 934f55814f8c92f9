"""Asking for files, starting from the folder that was last used."""

import re
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QWidget

from engine.errors import InputError
from simulator.widgets.parts import button, column, confirm, label, row

Kinds = dict[str, str]  # a description, and its extensions separated by spaces

FIGURES = {"PNG image": "png", "SVG drawing": "svg", "PDF document": "pdf"}


def figure_kind(path: Path) -> str:
    """Return "png", "svg" or "pdf", as the name ends. Any other ending raises an InputError."""
    kind = path.suffix[1:].lower()
    if kind not in FIGURES.values():
        raise InputError(f"{path}: end a picture's name with .png, .svg or .pdf.")
    return kind


def to_open(parent: QWidget, title: str, kinds: Kinds) -> Path | None:
    """Ask for an existing file of one of these kinds. Returns None if the user cancels."""
    dialog = _dialog(parent, title, kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def to_save(parent: QWidget, title: str, stem: str, kinds: Kinds) -> Path | None:
    """Ask where to save, suggesting the name `stem`. Returns None if the user cancels.

    The chosen kind's extension is added, and the user is asked before a file is replaced.
    """
    dialog = _dialog(parent, title, kinds)
    extensions = dict(zip(dialog.nameFilters(), kinds.values(), strict=True))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(extensions[chosen]))
    dialog.selectFile(re.sub(r"[\W_]+", "-", stem[:60]).strip("-"))
    path = _chosen(dialog)
    if path is None or path.suffix[1:].lower() in kinds.values():
        return path
    # The dialog takes whatever follows a dot, as in "lesson 1.5", for an extension.
    path = path.with_name(f"{path.name}.{extensions[dialog.selectedNameFilter()]}")
    if path.exists() and not confirm(parent, f"{path.name} already exists. Replace it?"):
        return None
    return path


def folder(parent: QWidget, title: str, may_be_new: bool = False) -> Path | None:
    """Ask for a folder, which must exist unless it `may_be_new`.

    Returns None if the user cancels.
    """
    if may_be_new:
        return _named_folder(parent, title)
    dialog = _dialog(parent, title, {})
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return _chosen(dialog)


def _named_folder(parent: QWidget, title: str) -> Path | None:
    """Ask for a folder that may or may not exist, and return it, or None if the user gives none.

    A relative name is taken within the folder last used, and the result's parent becomes that
    folder. The dialog is a text box with a Browse button, since the system's dialogs take a folder
    that exists or a new name, and never both.
    """
    last = Path(str(QSettings().value("folder", ""))).absolute()
    dialog = QDialog(parent)
    name = QLineEdit(placeholderText=f"Type a name for it in {last}, or a whole path")
    name.setAccessibleName(title)
    choices = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    accept = buttons.button(choices.Ok)
    accept.setEnabled(False)
    accept.setDefault(True)
    name.textChanged.connect(lambda text: accept.setEnabled(bool(text.strip())))
    buttons.button(choices.Cancel).setAutoDefault(False)
    browse = button("Browse…", lambda: name.setText(str(folder(dialog, title) or name.text())))
    browse.setAutoDefault(False)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(560)
    dialog.setLayout(column(label(title), row(name, browse), buttons, margin=12))
    text = name.text().strip() if dialog.exec() else ""
    dialog.deleteLater()
    if not text:
        return None
    is_at_home = text.startswith(("~/", "~\\"))
    return _remembered(Path.home() / text[2:] if is_at_home else last / text)


def _dialog(parent: QWidget, title: str, kinds: Kinds) -> QFileDialog:
    """Make a file dialog for these kinds of file, which starts in the folder last used."""
    filters = (f"{kind} (*.{' *.'.join(endings.split())})" for kind, endings in kinds.items())
    return QFileDialog(parent, title, str(QSettings().value("folder", "")), ";;".join(filters))


def _chosen(dialog: QFileDialog) -> Path | None:
    """Run a file dialog, and return the chosen path or None. Its folder is remembered."""
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path and _remembered(path)


def _remembered(path: Path) -> Path:
    """Store the folder that a path lies in as the one last used, and return the path."""
    QSettings().setValue("folder", str(path.parent))
    return path
