"""A report's sections: a list to choose from, and the chosen one's figure and text."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent, QTextOption
from PySide6.QtWidgets import QListWidget, QSplitter, QTextBrowser, QWidget

from simulator.analysis_view.workspace import ReportPage
from simulator.widgets.figure_view import FigureView
from simulator.widgets.parts import row

_LETTERS_FOR_BOTH = 110  # the width in which a figure fits beside a table


class Pages(QWidget):
    """Shows a report one section at a time, beside a list of the sections."""

    def __init__(self) -> None:
        super().__init__()
        self._pages: list[ReportPage] = []
        self._is_figure_wide = False
        self.titles = QListWidget()
        self.titles.setWordWrap(True)
        self.titles.setSpacing(3)
        self.titles.setProperty("role", "index")
        self.titles.setAccessibleName("Sections")
        self.titles.currentRowChanged.connect(self._turn_to)
        self.figure = FigureView("Drawing…")
        self.text = QTextBrowser(openLinks=False)
        self.text.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # a number is never cut in two
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.figure)
        self._splitter.addWidget(self.text)
        self.setLayout(row(self.titles, self._splitter, margin=6))

    def show_pages(self, pages: list[ReportPage], title: str | None = None) -> None:
        """Show a report's pages, turned to the one with this title.

        Without a title, it keeps to the title that was on show. If no page has it, the first is
        shown.
        """
        current = self.titles.currentItem()
        title = title or (current.text() if current else None)
        titles = [page.title for page in pages]
        self._pages = pages
        with QSignalBlocker(self.titles):
            self.titles.clear()
            self.titles.addItems(titles)
        self.titles.show()
        self.titles.setCurrentRow(titles.index(title) if title in titles else 0)

    def show_message(self, message: str) -> None:
        """Show a message in place of any report."""
        self._pages = []
        self.titles.clear()
        self.titles.hide()
        self._show_figure(ReportPage("", "", None))
        self.text.setPlainText(message)

    def _turn_to(self, index: int) -> None:
        """Show the figure and the text of the report's page at this index."""
        if index >= 0 and self._pages:
            self._show_figure(self._pages[index])
            self.text.setHtml(self._pages[index].html)

    def _show_figure(self, page: ReportPage) -> None:
        """Show a page's figure with the text, or hide the figure's area if it has none."""
        self.figure.setVisible(page.figure is not None)
        if page.figure:
            width, height = page.figure.get_size_inches()
            self._is_figure_wide = width > 1.5 * height
            self._arrange()
        self.figure.show_figure(page.figure)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Arrange the figure and the text for the new width."""
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        """Put the figure beside the text, or above it if it is wide or there is little room."""
        room = (self.width() - self.titles.width()) / self.fontMetrics().averageCharWidth()
        is_above = self._is_figure_wide or room < _LETTERS_FOR_BOTH
        self._splitter.setOrientation(
            Qt.Orientation.Vertical if is_above else Qt.Orientation.Horizontal
        )
        self._splitter.setSizes([6500, 3500] if is_above else [4500, 5500])
