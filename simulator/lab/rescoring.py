"""The dialog in which near misses are rescored. It shows no participant and no condition."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QWidget

from human_exp.study.rescoring import NearMiss
from simulator.widgets.parts import button, column, label, row

_HEADINGS = "Counts as right", "Expected", "Answer", "Times", "Letters off", "Decided by"
_HINT = (
    "Tick the answers that count as right, with a click or the space bar. A verdict holds for "
    "everyone who gave that answer. The logs stay as they are, and the report gives the strict "
    "result too."
)


class RescoringDialog(QDialog):
    """Its result is Accepted, Rejected, or one of these two."""

    WRITE_TABLE, READ_TABLE = 2, 3

    def __init__(self, parent: QWidget, misses: list[NearMiss]) -> None:
        super().__init__(parent)
        self._misses = misses
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setHeaderLabels(_HEADINGS)
        self.list.setAllColumnsShowFocus(True)
        self._items = [_item(miss) for miss in misses]
        self.list.addTopLevelItems(self._items)
        for number in range(len(_HEADINGS)):
            self.list.resizeColumnToContents(number)
            self.list.setColumnWidth(number, self.list.columnWidth(number) + 20)
        tables = [
            button("Write a table…", lambda: self.done(self.WRITE_TABLE), tip="To score elsewhere"),
            button("Read verdicts…", lambda: self.done(self.READ_TABLE), tip="From such a table"),
        ]
        for own in tables:  # each closes the dialog, which would lose the ticks
            own.setAutoDefault(False)
            self.list.itemChanged.connect(lambda *_, own=own: own.setEnabled(not self.verdicts()))
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Save | choices.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setWindowTitle("Rescore near misses")
        hint = label(_HINT, "hint", wrap=True)
        self.setLayout(column(hint, self.list, row(*tables, None, buttons), margin=12))
        self.resize(720, 560)

    def verdicts(self) -> dict[str, bool]:
        """Those that differ from how the answer counts now."""
        ticks = (item.checkState(0) == Qt.CheckState.Checked for item in self._items)
        pairs = zip(self._misses, ticks, strict=True)
        return {miss.key: ticked for miss, ticked in pairs if ticked != miss.correct}


def _item(miss: NearMiss) -> QTreeWidgetItem:
    cells = "", miss.expected, miss.answer, miss.times, miss.edits
    item = QTreeWidgetItem([*map(str, cells), "hand" if miss.by_hand else "protocol"])
    item.setCheckState(0, Qt.CheckState.Checked if miss.correct else Qt.CheckState.Unchecked)
    return item
