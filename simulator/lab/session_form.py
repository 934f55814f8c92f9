"""The form that starts a session."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from human_exp.screen.desktop import Position
from human_exp.study.records import Demographics
from human_exp.study.running import MAX_SPEED
from simulator.lab.booking import Booking
from simulator.widgets.parts import button, column, label, row, set_choices

_HAS_CONSENTED = "Has given informed consent"


class SessionForm(QWidget):
    """The participant's ID and details, the screen, and the buttons that start and check."""

    start_requested = Signal()
    check_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.participant = QLineEdit(placeholderText="such as 007", maxLength=40)
        self.consent = QCheckBox(_HAS_CONSENTED)
        self.age = QSpinBox(maximum=120)
        self.age.setSpecialValueText("not given")
        self.gender = _choices("female", "male", "non-binary")
        self.handedness = _choices("right", "left", "both")
        self.screens = QComboBox()
        self.windowed = QCheckBox("In a window")
        self.marker_port = QLineEdit(maxLength=200)
        self.marker_port.setToolTip("This computer's serial port, if it is not the protocol's.")
        self.pilot = QCheckBox("Pilot, at speed")
        self.speed = QSpinBox(minimum=1, maximum=MAX_SPEED, suffix=" ×")
        self.start = button("Start session", self.start_requested.emit, "primary")
        self.check = button(
            "Check computer",
            self.check_requested.emit,
            tip="Folder, screen, fonts, timing and keyboard",
        )
        self.speed.setEnabled(False)
        self.pilot.toggled.connect(self.speed.setEnabled)
        self.list_screens()

        form = self._form = QFormLayout()
        form.addRow("Participant's ID", self.participant)
        form.addRow(self.consent)
        form.addRow("Age", self.age)
        form.addRow("Gender", self.gender)
        form.addRow("Handedness", self.handedness)
        form.addRow("Screen", self.screens)
        form.addRow("", self.windowed)
        form.addRow("Marker port", self.marker_port)
        form.setRowVisible(self.marker_port, False)
        form.addRow(self.pilot, self.speed)
        self.setLayout(column(label("Session", "strong"), form, row(self.start, self.check)))

    def booking(self) -> Booking:
        """Return what the form now says."""
        answers = (box.currentText().strip() for box in (self.gender, self.handedness))
        return Booking(
            participant=self.participant.text(),
            consented=self.consent.isChecked(),
            demographics=Demographics(self.age.value() or None, *answers),
            pilot=self.pilot.isChecked(),
            speed=self.speed.value(),
            screen=self._corners[self.screens.currentIndex()],
            windowed=self.windowed.isChecked(),
            marker_port=self.marker_port.text().strip(),
        )

    def clear(self) -> None:
        """Clear the participant's details, the consent and the pilot's tick for the next person."""
        self.participant.clear()
        self.consent.setChecked(False)
        self.pilot.setChecked(False)
        self.age.setValue(0)
        self.gender.setCurrentText("")
        self.handedness.setCurrentText("")

    def set_consent_on_screen(self, on_screen: bool) -> None:
        """Untick, disable and relabel the consent box if consent is asked on screen.

        Otherwise enable it, with its usual label.
        """
        self.consent.setEnabled(not on_screen)
        self.consent.setText("Consent is asked on screen" if on_screen else _HAS_CONSENTED)
        if on_screen:
            self.consent.setChecked(False)

    def set_marker_port(self, port: str) -> None:
        """Show the box for a marker port, with the protocol's `port` as its placeholder.

        If the protocol has no port, the box is emptied and hidden.
        """
        self._form.setRowVisible(self.marker_port, bool(port))
        self.marker_port.setPlaceholderText(port)
        if not port:
            self.marker_port.clear()

    def list_screens(self) -> None:
        """Fill the list of screens with those that are now connected."""
        names = [
            f"{number}: {screen.name()} {screen.size().width()} × {screen.size().height()}"
            for number, screen in enumerate(QGuiApplication.screens(), 1)
        ]
        set_choices(self.screens, names)
        corners = (screen.geometry().topLeft() for screen in QGuiApplication.screens())
        self._corners = [Position(corner.x(), corner.y()) for corner in corners]


def _choices(*suggestions: str) -> QComboBox:
    """Make a drop-down list of suggestions that also takes typed text, and starts empty."""
    box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.addItems(["", *suggestions])
    if editor := box.lineEdit():
        editor.setPlaceholderText("not given")
    return box
