"""Event markers on a serial port, for an EEG amplifier or an eye tracker."""

import math
import time
from contextlib import suppress
from typing import Any

from engine.errors import InputError

LOOPBACK = "loop://"  # pyserial's port that goes nowhere, for a pilot without the equipment
_PULSE_SECONDS = 0.01  # after which 0 is sent, since a trigger box holds a value until the next
_WRITE_SECONDS = 0.05


class MarkerError(InputError):
    """The serial port for markers cannot be opened."""


class MarkerPort:
    """A serial port that gets one byte for each marker.

    Parameters
    ----------
    name : str
        A port of this computer, such as "COM3" or "/dev/ttyUSB0".
    baud : int
    """

    def __init__(self, name: str, baud: int) -> None:
        """Open the port, or raise `MarkerError`."""
        self.name, self._baud = name, baud
        self._pulse_ends = math.inf
        self._port: Any = None
        self._open()

    def send(self, code: int) -> bool:
        """Write one byte to the port, and return whether that worked.

        After a failure the port is closed, and the next call opens it again. A code other than 0
        starts a pulse, which `end_pulse` ends.
        """
        try:
            if self._port is None:
                self._open()
            self._port.write(bytes([code]))
            if self.name == LOOPBACK:
                self._port.reset_input_buffer()  # or it would fill up
        except (OSError, MarkerError):
            self.close()
            return False
        self._pulse_ends = time.perf_counter() + _PULSE_SECONDS if code else math.inf
        return True

    def end_pulse(self) -> None:
        """Send the 0 that follows a marker, if it is due."""
        if time.perf_counter() >= self._pulse_ends:
            self._pulse_ends = math.inf
            self.send(0)

    def close(self) -> None:
        """Close the port, if it is open, and ignore any error."""
        port, self._port = self._port, None
        if port is not None:
            with suppress(OSError):
                port.close()

    def _open(self) -> None:
        """Open the port, or raise a `MarkerError` that lists the computer's ports."""
        import serial

        # Serial takes only this computer's ports, where serial_for_url would also open sockets.
        opener = serial.serial_for_url if self.name == LOOPBACK else serial.Serial
        try:
            self._port = opener(self.name, self._baud, write_timeout=_WRITE_SECONDS)
        except (OSError, ValueError):
            from serial.tools.list_ports import comports

            ports = ", ".join(sorted(port.device for port in comports())) or "none"
            raise MarkerError(
                f"The port {self.name} cannot be opened for markers. Connect it, or name another "
                f"with --marker-port. This computer has: {ports}."
            ) from None
