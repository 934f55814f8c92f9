"""Whether this computer is ready for a session."""

import os
import shutil
import tempfile
import time
from itertools import pairwise
from typing import NamedTuple

from human_exp.errors import StudyError
from human_exp.protocol import Protocol
from human_exp.running import OpenScreen
from human_exp.stage import BLANK, FRAME_SECONDS, Frame, Screen
from human_exp.study import Study

_ENOUGH_MEGABYTES = 50
_TEST_SECONDS = 0.25


class Finding(NamedTuple):
    what: str
    passed: bool
    detail: str


def check(study: Study, open_screen: OpenScreen) -> list[Finding]:
    protocol = study.protocol
    findings = [_protocol(study), _folder(study, protocol)]
    try:
        with open_screen(protocol) as screen:
            return findings + _apparatus(screen, protocol)
    except StudyError as error:
        return [*findings, Finding("screen", False, str(error))]


def _protocol(study: Study) -> Finding:
    try:
        script = study.unedited_script()
    except StudyError as error:
        return Finding("protocol", False, str(error))
    state = "frozen" if study.ledger.frozen else "valid, not frozen yet"
    return Finding("protocol", True, f"{state} ({script.hash[:12]})")


def _folder(study: Study, protocol: Protocol) -> Finding:
    logs = study.folder / "sessions"
    try:
        logs.mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=logs, buffering=0) as file:
            began = time.perf_counter()
            file.write(b"test")
            os.fsync(file.fileno())
            seconds = time.perf_counter() - began
    except OSError as error:
        return Finding("folder", False, f"{logs} cannot be written: {error.strerror}.")
    megabytes = shutil.disk_usage(logs).free // 10**6
    detail = f"writable, {megabytes:,} MB free, {1000 * seconds:.0f} ms to sync"
    if megabytes < _ENOUGH_MEGABYTES:
        return Finding("folder", False, f"{detail}. Free some space.")
    if seconds > protocol.interval_seconds:
        return Finding("folder", False, f"{detail}, which would lengthen blanks. Use a local disk.")
    return Finding("folder", True, detail)


def _apparatus(screen: Screen, protocol: Protocol) -> list[Finding]:
    facts = screen.describe()
    screen.show(BLANK, 1)
    frames = [frame for digit in "654321" for frame in (Frame(digit), BLANK)]
    onsets = [screen.show(frame, _TEST_SECONDS) for frame in frames]
    worst = max(abs(later - earlier - _TEST_SECONDS) for earlier, later in pairwise(onsets))
    timing = f"worst error {1000 * worst:.1f} ms in {len(onsets) - 1} intervals, by software"
    steady = worst <= FRAME_SECONDS
    substitute = "" if facts["font"] == protocol.font else f", in place of {protocol.font}"
    return [
        Finding("screen", True, "screen {screen}, {pixels[0]} × {pixels[1]}".format(**facts)),
        Finding("font", True, facts["font"] + substitute),
        Finding("timing", steady, timing if steady else f"{timing}. Close other programs."),
    ]
