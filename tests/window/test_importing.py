"""The dialog that shows how a user's file is read."""

import tarfile
from pathlib import Path

from PySide6.QtWidgets import QLabel

from simulator.widgets.import_dialog import ImportDialog
from simulator.widgets.table import TableView
from tests.window.driver import wait_until

MATERIAL = Path(__file__).parents[1] / "samples" / "material"


def dialog_for(app, path, entry="Open…"):
    app.path = path
    app.pick("File", entry)
    (dialog,) = (found for found in app.window.findChildren(ImportDialog) if found.isVisible())
    return settled(dialog)


def settled(dialog):
    wait_until(lambda: not dialog.busy)
    return dialog


def choose(dialog, box, text):
    box.setCurrentText(text)
    box.textActivated.emit(text)
    settled(dialog)


def roles(dialog):
    return [box.currentText() for box in dialog.role_boxes.values()]


def test_questions_are_answered_and_roles_changed_before_a_file_opens(opened, tmp_path):
    dialog = dialog_for(opened, MATERIAL / "thousands.csv")
    assert ("'3,200'" in dialog.question.text(), dialog.open_button.isEnabled()) == (True, False)
    assert [button.text() for button in dialog.choice_buttons] == [
        "Read it as 3200",
        "Read it as 3.2",
    ]
    dialog.choice_buttons[0].click()
    assert roles(settled(dialog)) == ["label", "feature", "feature"]
    choose(dialog, dialog.role_boxes["wing"], "not used")
    assert dialog.flags.text().endswith("--decimal point --column ignore=wing")
    choose(dialog, dialog.role_boxes["wing"], "feature")
    choose(dialog, dialog.role_boxes["mass (g)"], "not used")
    assert "feature = wing." in dialog.account.toPlainText()
    dialog.open_button.click()
    opened.settle()
    assert (opened.frame.simulation.name, opened.run.settings.item_units) == ("thousands", 1)

    dialog = dialog_for(opened, MATERIAL / "readme-first.xlsx")
    choose(dialog, dialog.fields["sheet"], "data")
    assert roles(dialog) == ["feature"] * 4 + ["label"]
    dialog.skipped.setText("2-11")
    dialog.skipped.setModified(True)
    dialog.skipped.editingFinished.emit()
    assert "140 rows" in settled(dialog).account.toPlainText()
    dialog.reject()

    dialog = dialog_for(opened, MATERIAL / "poem-1251.txt")
    choose(dialog, dialog.fields["encoding"], "windows-1251")
    assert dialog.table.rows[1][1].text.startswith("Белеет")
    dialog.header_row.setValue(1)
    assert "2 lines" in settled(dialog).account.toPlainText()
    dialog.header_row.setValue(0)
    dialog.reject()  # while it reads
    wait_until(lambda: not opened.window.findChildren(ImportDialog))
    assert opened.frame.simulation.name == "thousands"

    with tarfile.open(MATERIAL / "images.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(tmp_path)
    dialog = dialog_for(opened, tmp_path / "img-testflat", "Open a folder")
    classes = dialog.findChild(TableView, "classes")
    cells = [list(row[:3]) for row in classes.rows]
    assert cells == [["circle", "2", "1"], ["square", "2", "1"]]
    assert all(label.pixmap().width() > 100 for label in classes.findChildren(QLabel))
    assert "in no class's folder: test/" in dialog.account.toPlainText()
    dialog.reject()
