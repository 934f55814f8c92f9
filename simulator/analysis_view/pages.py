"""A report's sections: a list to choose from, and the chosen one's figure and text."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QListWidget, QSplitter, QTextBrowser, QWidget

from simulator.analysis_view.workspace import ReportPage
from simulator.widgets.figure_view import FigureView
from simulator.widgets.parts import row


class Pages(QWidget):
    """Shows a report one section at a time, beside a list of the sections."""

    def __init__(self) -> None:
        super().__init__()
        self._pages: list[ReportPage] = []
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
        """Show the pages, turned to the one of that title or else to the one that is open."""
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
        """Show a page's figure: above the text if it is wide, and otherwise beside it."""
        self.figure.setVisible(page.figure is not None)
        if page.figure:
            width, height = page.figure.get_size_inches()
            is_wide = width > 1.5 * height
            way = Qt.Orientation.Vertical if is_wide else Qt.Orientation.Horizontal
            self._splitter.setOrientation(way)
            self._splitter.setSizes([7000, 3000] if is_wide else [4500, 5500])
        self.figure.show_figure(page.figure)
