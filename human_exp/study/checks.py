"""Whether this computer is ready for a session."""

import shutil
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.files import atomic
from human_exp.protocol import Protocol
from human_exp.screen.fonts import FontError
from human_exp.screen.markers import MarkerError
from human_exp.session.interface import (
    BACKSPACE,
    BLANK,
    CONTINUE,
    DONT_KNOW,
    ENTER,
    ESCAPE,
    FRAME_SECONDS,
    QUIT,
    Disturbance,
    EventMarker,
    Frame,
    Question,
    Screen,
)
from human_exp.session.keys import answer_keys, keyboard_lines
from human_exp.study import logs
from human_exp.study.contents import Contents
from human_exp.study.running import OpenScreen
from human_exp.study.study import Study

KEY_SECONDS = 20  # to wait for one
_ENOUGH_MEGABYTES = 50
_TEST_SECONDS = 0.25
_NAMED_KEYS = {DONT_KNOW: "Space", BACKSPACE: "Backspace", ENTER: "Enter", ESCAPE: "Escape"}
_PAUSE_KEYS = {CONTINUE: "C or the right arrow,", QUIT: "Q or the left arrow"}


class CheckResult(NamedTuple):
    """One line of `rsrn study check`."""

    what: str
    passed: bool
    detail: str


def check(study: Study, open_screen: OpenScreen, *, keyboard: bool = True) -> list[CheckResult]:
    """Test this computer for a study's sessions, and return a result for each thing tested.

    It checks the protocol and the folder, and opens the window to check fonts, timing and any
    markers. With `keyboard`, someone must press the keys that the window asks for.
    """
    with study.reading() as contents:
        script = contents.script
        findings = [_check_protocol(contents), _check_folder(study, script.protocol)]
    try:
        with open_screen(script) as screen:
            findings += _describe_apparatus(screen, script.protocol)
            findings.append(_run_check("timing", lambda: _check_timing(screen)))
            if script.protocol.marker_port or script.protocol.photodiode != "none":
                findings += _check_markers(screen, script.protocol)
            if keyboard:
                findings.append(
                    _run_check("keyboard", lambda: _check_keys(screen, script.protocol))
                )
    except InputError as error:
        what = {FontError: "font", MarkerError: "markers"}.get(type(error), "screen")
        findings.append(CheckResult(what, False, str(error)))
    return findings


def _check_protocol(contents: Contents) -> CheckResult:
    """Return the result of checking that the protocol is valid, and unedited since any freezing."""
    try:
        script = contents.unedited_script()
    except InputError as error:
        return CheckResult("protocol", False, str(error))
    state = "frozen" if contents.ledger.frozen else "valid, not frozen yet"
    return CheckResult("protocol", True, f"{state} ({script.hash[:12]})")


def _check_folder(study: Study, protocol: Protocol) -> CheckResult:
    """Write a temporary file among the sessions, and return the result for the study's folder.

    It fails if the folder cannot be written, has little room, or takes longer to save than a blank
    lasts.
    """
    folder = study.folder / logs.FOLDER
    try:
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            began = time.perf_counter()
            file.write(b"test")
            atomic.sync(file)
            seconds = time.perf_counter() - began
    except OSError as error:
        return CheckResult("folder", False, f"{folder} cannot be written: {error.strerror}.")
    megabytes = shutil.disk_usage(folder).free // 10**6
    detail = f"writable, {megabytes:,} MB free, {1000 * seconds:.0f} ms to sync"
    if megabytes < _ENOUGH_MEGABYTES:
        return CheckResult("folder", False, f"{detail}. Free some space.")
    if seconds > protocol.interval_seconds:
        return CheckResult(
            "folder", False, f"{detail}, which would lengthen blanks. Use a local disk."
        )
    return CheckResult("folder", True, detail)


def _describe_apparatus(screen: Screen, protocol: Protocol) -> list[CheckResult]:
    """Return passed results that name the screen and the fonts of a window that has opened."""
    facts = screen.describe()
    place = "screen {screen}, {pixels[0]} × {pixels[1]}".format(**facts)
    substitute = "" if facts["font"] == protocol.font else f" in place of {protocol.font}"
    fonts = f"{facts['font']}{substitute} and {facts['message_font']} have every glyph needed"
    return [CheckResult("screen", True, place), CheckResult("font", True, fonts)]


def _run_check(what: str, test: Callable[[], tuple[bool, str]]) -> CheckResult:
    """Run a test that returns whether it passed and a detail. A disturbance makes it fail."""
    try:
        return CheckResult(what, *test())
    except Disturbance as disturbance:
        return CheckResult(what, False, f"disturbed ({disturbance.cause}). Close other programs.")


def _check_timing(screen: Screen) -> tuple[bool, str]:
    """Flash some frames, and return whether all came within a frame of their time, and a detail."""
    screen.show(BLANK, 1)
    frames = [frame for digit in "654321" for frame in (Frame(digit), BLANK)]
    onsets = [screen.show(frame, _TEST_SECONDS) for frame in frames]
    worst = max(abs(later - earlier - _TEST_SECONDS) for earlier, later in pairwise(onsets))
    timing = f"worst error {1000 * worst:.1f} ms in {len(onsets) - 1} intervals, by software"
    return (True, timing) if worst <= FRAME_SECONDS else (False, f"{timing}. Close other programs.")


def _check_markers(screen: Screen, protocol: Protocol) -> list[CheckResult]:
    """Show a frame with each marker, and return the results for the port and the photodiode.

    Only the recording can show that the markers arrive.
    """
    markers, failure = [marker for marker in EventMarker if marker], ""
    try:
        for marker in markers:
            screen.show(Frame(str(marker.value), message="Marker", marker=marker), _TEST_SECONDS)
            screen.show(BLANK, _TEST_SECONDS)
        screen.show(BLANK)
    except Disturbance as disturbance:
        failure = f"disturbed ({disturbance.cause}). Close other programs."
        if disturbance.cause == "markers":
            failure = "the port took no more markers. Check its cable."
    findings = []
    if port := screen.describe().get("marker_port"):
        sent = f"sent 1 to {markers[-1].value} to {port}. See that the recording has them"
        findings.append(CheckResult("markers", not failure, failure or sent))
    if protocol.photodiode != "none":
        flashed = f"the patch at the {protocol.photodiode} flashed {len(markers)} times. "
        flashed += "See that the recording has them"
        findings.append(CheckResult("photodiode", not failure, failure or flashed))
    return findings


def _check_keys(screen: Screen, protocol: Protocol) -> tuple[bool, str]:
    """Ask for each key that a session needs, and return whether all arrived, and a detail."""
    characters = {*"".join(keyboard_lines(protocol)), *answer_keys(protocol)}
    typing = {character: character for character in sorted(characters)} | _NAMED_KEYS
    while screen.next_key(0):  # pressed before they were asked for
        pass
    missing = _not_pressed(screen, typing, "keyboard", protocol)
    if len(missing) == len(typing):
        return False, f"no key arrived in {KEY_SECONDS} s. If you pressed some, try --windowed."
    missing = missing or _not_pressed(screen, _PAUSE_KEYS, "paused", protocol)
    if missing:
        return False, f"not typed: {' '.join(missing)}. Check the layout and NumLock."
    return True, f"all {len(typing.keys() | _PAUSE_KEYS.keys())} keys that this protocol needs"


def _not_pressed(screen: Screen, keys: dict[str, str], kind: Any, protocol: Protocol) -> list[str]:
    """Ask for some keys until all are pressed, and return the labels of those that were not.

    `keys` has a label for each, which leaves the screen when the key arrives. A second Escape, or a
    long wait without a key, gives up.
    """
    waiting, has_escaped_once = dict(keys), False
    request = "Keyboard check. Press each of these keys.\nTo give up, press Escape twice.\n\n"
    while waiting:
        question = Question(kind, next(iter(waiting)))
        screen.show(Frame(message=request + "  ".join(waiting.values()), question=question))
        if not (key := screen.next_key(KEY_SECONDS)) or (key.name == ESCAPE and has_escaped_once):
            break
        if key.name == ESCAPE:
            has_escaped_once = True
        waiting = {
            name: label
            for name, label in waiting.items()
            if not protocol.scorer.is_exact(key.name, name)
        }
    return list(waiting.values())
