"""A short guided tour. Every step drives the real views, which stay free to be handled."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from simulator.widgets.parts import button, column, framed, label, row
from simulator.window.loaders import ViewLoader

if TYPE_CHECKING:
    from simulator.explore.tour_steps import TourStep
    from simulator.explore.view import ExploreView


class Tour(QWidget):
    shown = Signal(bool)

    def __init__(self, loaders: dict[str, ViewLoader], visit: Callable[[str], None]) -> None:
        super().__init__()
        self._loaders, self._visit = loaders, visit
        self.index = 0
        self.heading, self.text = label(role="strong"), label(wrap=True)
        self.back_button = button("Back", lambda: self.go_to(self.index - 1))
        self.next_button = button("Next", lambda: self.go_to(self.index + 1), "primary")
        content = row(self.heading, margin=8)
        content.addWidget(self.text, 1)
        leave = button("✕", self.end, "quiet", "Leave the tour")
        content.addLayout(row(self.back_button, self.next_button, leave))
        self.setLayout(column(framed(content, "notice")))
        self.setContentsMargins(12, 8, 12, 0)
        self.hide()

    def begin(self) -> None:
        self._visit("Explore")
        self._loaders["Explore"].when_loaded(lambda _: self.go_to(0))

    def end(self) -> None:
        self.hide()
        self.shown.emit(False)

    def go_to(self, index: int) -> None:
        from simulator.explore.tour_steps import STEPS

        explore: ExploreView = self._loaders["Explore"].view
        if index == len(STEPS):
            self.end()
        elif STEPS[index].scene:
            explore.document.unless_lost(lambda: self._show(STEPS, index))
        else:
            self._show(STEPS, index)

    def _show(self, steps: list["TourStep"], index: int) -> None:
        self.index, step = index, steps[index]
        self._visit("Explore" if step.scene else "Analysis")
        if step.scene:
            step.scene.stage(self._loaders["Explore"].view)
        else:
            self._loaders["Analysis"].when_loaded(lambda view: view.show_published())
        self.heading.setText(f"{index + 1} of {len(steps)}\n{step.heading}")
        self.text.setText(step.text)
        self.back_button.setEnabled(index > 0)
        self.next_button.setText("Finish" if index == len(steps) - 1 else "Next")
        self.show()
        self.shown.emit(True)
