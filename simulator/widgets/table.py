"""A read-only table of plain text."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, Qt, QTimer
from PySide6.QtWidgets import QTableView

from simulator.widgets.parts import tooltip

Rows = Sequence[Sequence[object]]


class _Model(QAbstractTableModel):
    def __init__(self, headings: Sequence[str], parent: QTableView) -> None:
        super().__init__(parent)
        self.headings = headings
        self.rows: Rows = []

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.headings)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = str(self.rows[index.row()][index.column()])
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else " ".join(text.split())

    def headerData(self, section: int, orientation: Any, role: int = 0) -> str | None:
        across = orientation == Qt.Orientation.Horizontal
        shown = across and role == Qt.ItemDataRole.DisplayRole
        heading = self.headings[section] if across else ""
        return heading[:1].upper() + heading[1:] if shown else None


class TableView(QTableView):
    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._model = _Model(headings, self)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setResizeContentsPrecision(50)
        header.setMaximumSectionSize(420)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)

    @property
    def rows(self) -> Rows:
        return self._model.rows

    def selected(self) -> Any:
        chosen = self.selectionModel().selectedRows()
        return self.rows[chosen[0].row()] if chosen else None

    def fit_height(self, most_rows: int) -> None:
        rows = min(len(self.rows), most_rows) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 4)

    def set_table(self, headings: Sequence[str], rows: Rows) -> None:
        self._model.beginResetModel()
        self._model.headings, self._model.rows = headings, []
        self._model.endResetModel()
        self.set_rows(rows)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
            QTimer.singleShot(0, self, self._fit_columns)  # once the header has the font too

    def _fit_columns(self) -> None:
        for column in range(self.horizontalHeader().count()):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, self.columnWidth(column) + 14)

    def set_rows(self, rows: Rows) -> None:
        """The selection stays with the row that has the same first two cells."""
        if rows == self.rows:
            return
        chosen = self.selected()
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self._fit_columns()
        for number, row in enumerate(rows):
            if chosen and row[:2] == chosen[:2]:
                self.selectRow(number)
