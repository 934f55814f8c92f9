"""A session's screens in miniature, one at a time."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from human_exp.session.interface import COLOURS, Frame
from simulator.widgets.parts import button, column, framed, label, row, slider


class FramePreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.frames: Sequence[Frame] = ()
        self.message, self.text, self.footer = (label(wrap=True) for _ in range(3))
        for part in self.message, self.text, self.footer:
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setStyleSheet("color: black; font-size: 12px")
        self.footer.setStyleSheet("color: dimgray; font-size: 11px")
        screen = framed(column(None, self.message, self.text, None, self.footer, margin=12), "")
        screen.setStyleSheet("QFrame { background: white }")
        screen.setFixedSize(440, 330)
        self.slider, self.place = slider("Screen", 0), label("", "hint")
        self.slider.valueChanged.connect(self._draw)
        back = button("Back", lambda: self.slider.setValue(self.slider.value() - 1))
        forward = button("Next", lambda: self.slider.setValue(self.slider.value() + 1))
        self.setLayout(column(screen, row(back, forward, self.slider, self.place)))

    def show_frames(self, frames: Sequence[Frame]) -> None:
        self.frames = frames
        if frames:  # a passing mistake must not lose the place
            self.slider.setMaximum(len(frames) - 1)
        self._draw()

    def _draw(self) -> None:
        index = self.slider.value()
        frame = self.frames[index] if self.frames[index:] else Frame()
        self.message.setText(frame.message)
        self.text.setText(frame.text)
        self.text.setStyleSheet(f"color: {COLOURS[frame.style]}; font: 34px 'Courier New'")
        self.footer.setText(frame.footer)
        self.place.setText(f"{index + 1} of {len(self.frames)}" if self.frames else "")
