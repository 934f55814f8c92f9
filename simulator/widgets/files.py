"""Asking for files, starting from the folder that was last used."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from simulator.widgets.parts import Answer, ask

Kinds = dict[str, str]  # a description, and its extensions separated by spaces

FIGURES = {"PNG image": "png", "SVG drawing": "svg", "PDF document": "pdf"}


def to_open(parent: QWidget, title: str, kinds: Kinds) -> Path | None:
    dialog = _dialog(parent, title, kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def to_save(parent: QWidget, title: str, stem: str, kinds: Kinds) -> Path | None:
    """The dialog adds the chosen kind's extension, and asks before a file is replaced."""
    dialog = _dialog(parent, title, kinds)
    extensions = dict(zip(dialog.nameFilters(), kinds.values(), strict=True))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(extensions[chosen]))
    dialog.selectFile("".join(c if c.isalnum() else "-" for c in stem[:60]))
    path = _chosen(dialog)
    if path is None or path.suffix[1:].lower() in kinds.values():
        return path
    # The dialog takes whatever follows a dot, as in "lesson 1.5", for an extension.
    path = path.with_name(f"{path.name}.{extensions[dialog.selectedNameFilter()]}")
    if path.exists():
        question = f"{path.name} already exists. Replace it?"
        return (
            path if ask(parent, question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes else None
        )
    return path


def folder(parent: QWidget, title: str, may_be_new: bool = False) -> Path | None:
    dialog = _dialog(parent, title, {}, _NewFolderDialog if may_be_new else QFileDialog)
    dialog.setFileMode(
        QFileDialog.FileMode.AnyFile if may_be_new else QFileDialog.FileMode.Directory
    )
    return _chosen(dialog)


class _NewFolderDialog(QFileDialog):
    """Takes a folder that exists, or a name for one. The system's dialogs take only the first."""

    def exec(self) -> int:
        self.setOptions(QFileDialog.Option.DontUseNativeDialog | QFileDialog.Option.ShowDirsOnly)
        self.setLabelText(QFileDialog.DialogLabel.Accept, "Choose")
        self.setLabelText(QFileDialog.DialogLabel.FileName, "Folder:")
        return super().exec()

    def accept(self) -> None:
        QDialog.accept(self)


def _dialog(
    parent: QWidget, title: str, kinds: Kinds, make: type[QFileDialog] = QFileDialog
) -> QFileDialog:
    filters = (f"{kind} (*.{' *.'.join(endings.split())})" for kind, endings in kinds.items())
    return make(parent, title, str(QSettings().value("folder", "")), ";;".join(filters))


def _chosen(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        QSettings().setValue("folder", str(path.parent))
    return path
