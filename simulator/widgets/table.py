"""The window's one table widget. It shows plain text, which cannot be edited."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QResizeEvent
from PySide6.QtWidgets import QTableView

from simulator.widgets import theme
from simulator.widgets.parts import tooltip

Rows = Sequence[Sequence[object]]
Role = Qt.ItemDataRole

_PADDING = 14  # pixels after a column's text, where there is room


@dataclass
class TableCell:
    """A cell that needs more than text. With `is_ticked` it has a box, which the user can tick."""

    text: str = ""
    is_bold: bool = False
    is_muted: bool = False
    is_ticked: bool | None = None


class _Model(QAbstractTableModel):
    """Gives Qt the headings and the rows. A value that is no `TableCell` is shown as its text."""

    def __init__(self, headings: Sequence[str], parent: QTableView) -> None:
        super().__init__(parent)
        self.headings = headings
        self.rows: Rows = []

    def rowCount(self, parent: Any = None) -> int:
        """Return the number of rows."""
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        """Return the number of headings."""
        return len(self.headings)

    def headerData(self, section: int, orientation: Any, role: int = 0) -> str | None:
        """Return a column's heading, with a capital first letter. Rows have none."""
        if orientation != Qt.Orientation.Horizontal or role != Role.DisplayRole:
            return None
        heading = self.headings[section]
        return heading[:1].upper() + heading[1:]

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        """Return a cell's text, tooltip, font, colour or tick, as `role` asks."""
        cell = self._cell(index)
        match role:
            case Role.DisplayRole:
                return " ".join(cell.text.split())
            case Role.ToolTipRole:
                return tooltip(cell.text)
            case Role.FontRole if cell.is_bold:
                font = QFont()
                font.setBold(True)
                return font
            case Role.ForegroundRole if cell.is_muted:
                return QColor(theme.current().muted)
            case Role.CheckStateRole if cell.is_ticked is not None:
                return Qt.CheckState.Checked if cell.is_ticked else Qt.CheckState.Unchecked
        return None

    def flags(self, index: Any) -> Qt.ItemFlag:
        """Return a cell's usual flags, and let the user tick it if it has a box."""
        if index.isValid() and self._cell(index).is_ticked is not None:
            return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable
        return super().flags(index)

    def setData(self, index: Any, value: Any, role: int = Role.EditRole) -> bool:
        """Tick or untick a cell's box, which is the only change that the user can make."""
        self._cell(index).is_ticked = Qt.CheckState(value) == Qt.CheckState.Checked
        self.dataChanged.emit(index, index)
        return True

    def _cell(self, index: Any) -> TableCell:
        """Return the value at an index as a `TableCell`."""
        value = self.rows[index.row()][index.column()]
        return value if isinstance(value, TableCell) else TableCell(str(value))


class TableView(QTableView):
    """A table in which one row at a time can be selected. Its columns fit their text."""

    ticked = Signal()  # a cell's box was ticked or unticked

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._model = _Model(headings, self)
        self._model.dataChanged.connect(self.ticked)
        self._most_rows: int | None = None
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
        """The rows on show, as they were given to `set_rows`."""
        return self._model.rows

    def selected(self) -> Any:
        """Return the selected row's values, or None."""
        chosen = self.selectionModel().selectedRows()
        return self.rows[chosen[0].row()] if chosen else None

    def limit_height(self, most_rows: int) -> None:
        """From its next fitting on, make the table as tall as its rows, up to `most_rows`."""
        self._most_rows = most_rows

    def set_table(self, headings: Sequence[str], rows: Rows) -> None:
        """Replace the headings and the rows."""
        self._model.beginResetModel()
        self._model.headings, self._model.rows = headings, []
        self._model.endResetModel()
        self.set_rows(rows)

    def set_rows(self, rows: Rows) -> None:
        """Replace the rows. The selection stays with the row that has the same first two cells."""
        if rows == self.rows:
            return
        chosen = self.selected()
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self.fit_to_contents()
        for number, row in enumerate(rows):
            if chosen and row[:2] == chosen[:2]:
                self.selectRow(number)

    def fit_to_contents(self) -> None:
        """Fit each column to its text, with as much padding as needs no sideways scrolling.

        After `limit_height`, it also fits the table's height to its rows.
        """
        header = self.horizontalHeader()
        widths = [
            min(
                max(self.sizeHintForColumn(at), header.sectionSizeHint(at)),
                header.maximumSectionSize(),
            )
            for at in range(header.count())
        ]
        spare = self.viewport().width() - sum(widths)
        padding = min(spare // len(widths), _PADDING) if widths and spare >= 0 else _PADDING
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + padding)
        if self._most_rows is not None:
            rows = min(len(self.rows), self._most_rows) * self.verticalHeader().defaultSectionSize()
            bar = self.horizontalScrollBar().sizeHint().height() if spare < 0 else 0
            self.setFixedHeight(header.sizeHint().height() + rows + bar + 2 * self.frameWidth())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the columns again if the width has changed."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_to_contents()

    def changeEvent(self, event: QEvent) -> None:
        """Fit the rows and columns to a new font."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
            QTimer.singleShot(0, self, self.fit_to_contents)  # once the header has the font too
