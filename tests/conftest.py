import os
import secrets
import shutil
import subprocess
import sys
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path
from random import Random

import pytest
from hypothesis import settings

from simulator.cli import main

# pip installs PsychoPy with PyQt6, which these libraries would otherwise prefer.
os.environ |= {"PYQTGRAPH_QT_LIB": "PySide6", "QT_API": "pyside6"}
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Idle threads of linear algebra spin, on the core that other tests are using.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Put the folders of short tests last, so that parallel workers end together."""
    items.sort(key=lambda item: item.path.parent.name in ("engine", "files"))


@dataclass
class Answer:
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True, scope="session")
def own_state_folder(tmp_path_factory):
    """The computer's name and rescue copies must not land in the home of whoever runs the tests."""
    folder = str(tmp_path_factory.mktemp("state"))
    os.environ |= {"XDG_STATE_HOME": folder, "WIN_PD_OVERRIDE_LOCAL_APPDATA": folder}
    os.environ["RSRN_TEST_STATE"] = folder
    seeded = str(Path(__file__).with_name("seeded"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), seeded]))


@pytest.fixture(autouse=True, scope="session")
def offscreen_fonts(tmp_path_factory):
    """Off the screen, Qt finds no font on Windows. It is given the one that it has on Linux."""
    if sys.platform == "win32":
        folder = os.environ["QT_QPA_FONTDIR"] = str(tmp_path_factory.mktemp("fonts"))
        fonts = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
        for name in "DejaVuSans.ttf", "DejaVuSans-Bold.ttf":
            shutil.copy(fonts / name, folder)


@pytest.fixture(autouse=True, scope="session")
def no_waiting_for_the_disk():
    """Syncing has tests of its own, and the processes that tests start still do it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


def seed_draws(name):
    """Sessions and identities follow from this name, here and in the processes that are started."""
    secrets.randbits = Random(name).getrandbits
    counted = Path(os.environ["RSRN_TEST_STATE"], sha256(name.encode()).hexdigest())
    os.environ |= {"RSRN_TEST_SEED": name, "RSRN_TEST_DRAWS": str(counted)}


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef, request):
    """A fixture that tests share draws the same, whichever of them is the first to ask for it."""
    if fixturedef.scope != "function" and "RSRN_TEST_STATE" in os.environ:
        seed_draws(f"{fixturedef.baseid} {fixturedef.argname} {request.param_index}")


@pytest.fixture(autouse=True)
def seeded_draws(request, own_state_folder):
    seed_draws(request.node.nodeid)


@pytest.fixture
def rsrn(capsys, tmp_path, monkeypatch):
    """Runs the `rsrn` command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Answer(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def blank_figures(monkeypatch):
    """Reports get empty files for their figures, since rendering is most of an analysis's time."""

    def save(figure, file, kind):
        if isinstance(file, Path):
            file.touch()
        return {}

    monkeypatch.setattr("analysis.documents.save", save)


@pytest.fixture
def svg_only(monkeypatch):
    """Reports render their figures once, and skip the PNG and the PDF, which other tests check."""
    from analysis import style

    def save(figure, file, kind):
        return style.save(figure, file, kind) if kind == "svg" else {}

    monkeypatch.setattr("analysis.documents.save", save)


@pytest.fixture
def display():
    """The name of a new virtual X screen."""
    if sys.platform != "linux":
        pytest.skip("needs Xvfb")
    reader, writer = os.pipe()
    command = ["Xvfb", "-noreset", "-screen", "0", "1366x768x24", "-displayfd", str(writer)]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with os.fdopen(reader) as announcement:
            yield f":{announcement.readline().strip()}"
        server.terminate()
