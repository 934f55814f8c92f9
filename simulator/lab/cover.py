"""What hides the study's list of people while a participant may be looking at the screen."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from simulator.widgets.parts import button, column, label, row


class Cover(QWidget):
    """A neutral page with a progress bar, and a button that shows the study again."""

    lifted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = label("", "heading")
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(320)
        lift = button("Experimenter: show the study", self.lifted.emit)
        lift.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # a participant's last Enter must not press it
        self.setLayout(
            column(None, self.text, row(None, self.bar, None), None, row(None, lift), margin=12)
        )

    def set_running(self, running: bool) -> None:
        """Say that a session is running, or else ask the participant to call the experimenter.

        The progress bar is reset, and shown only while a session runs.
        """
        self.text.setText("A session is running." if running else "Please call the experimenter.")
        self.bar.reset()
        self.bar.setVisible(running)
