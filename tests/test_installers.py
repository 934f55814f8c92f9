"""The scripts that install, upgrade and uninstall, around a stand-in for the real runtime."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.manual import ROOT

needs_linux_tools = pytest.mark.skipif(
    sys.platform != "linux" or not all(map(shutil.which, ["makeself", "zip", "unzip"])),
    reason="needs Linux with makeself, zip and unzip",
)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix() for path in found}


class Computer:
    """A user's home, and installers whose whole program is one file that says its name."""

    def __init__(self, system, folder, patch):
        patch.syspath_prepend(ROOT / "installers")
        import build

        self.system, self.recipe, self.patch, self.folder = system, build, patch, folder
        self.home = folder / "home"
        self.home.mkdir()
        self.command = self.home / ".local" / "bin" / "rsrn"
        self.place = self.home / "Mes outils é"
        self.program = self.place / "RSRN Lab.app" if system == "macos" else self.place
        within = "Contents/Resources/runtime" if system == "macos" else "runtime"
        self.runtime = self.program / within
        self.tools = folder / "tools"
        for tool in "notify-send", "update-mime-database", "update-desktop-database", "ps", "xattr":
            script(self.tools / tool, "")
        script(self.tools / "uname", f"echo {'arm64' if system == 'macos' else 'x86_64'}")
        script(self.tools / "sw_vers", "echo 15.1")
        patch.setattr(build.linux_spares, "add", self._add_spares)
        patch.setattr(build.mac_binaries, "thin_and_check", lambda runtime: None)

    def _add_spares(self, runtime):
        for name in "libc.so.6", "libabsent.so.1":
            script(runtime / "spare-libraries" / name, "")
        script(runtime / "spare-fonts" / "LiberationMono-Regular.ttf", "")

    def build(self, name):
        def make_runtime(system, runtime):
            python = f'[ "$2" = tarfile ] && exec {shlex.quote(sys.executable)} "$@"'
            script(runtime / system.python, f'{python}\necho {name} "$@"')
            script(runtime / system.library / "site-packages" / name / "code.py", "")

        self.patch.setattr(self.recipe, "make_runtime", make_runtime)
        work, out = self.folder / name / "work", self.folder / name
        work.mkdir(parents=True)
        made = self.recipe.BUILDERS[self.system](work, out)
        if self.system == "linux":
            return [made, "--quiet", "--"]
        subprocess.run(["unzip", "-q", made], cwd=out, check=True)
        return list(out.glob("*/Install.command"))

    def run(self, *command):
        path = f"{self.tools}:{os.defpath}"
        environment = {"HOME": str(self.home), "PATH": path}
        return subprocess.run(
            command, env=environment, cwd=self.home, capture_output=True, text=True
        )


@pytest.fixture(params=["linux", "macos"])
def computer(request, tmp_path, monkeypatch):
    return Computer(request.param, tmp_path, monkeypatch)


@needs_linux_tools
def test_upgrading_and_uninstalling_leave_only_the_users_own_files(computer):
    assert computer.run(*computer.build("older"), computer.place.name).returncode == 0
    assert computer.run(computer.command, "a b").stdout == "older -m simulator a b\n"
    if computer.system == "linux":
        entry = (computer.home / ".local/share/applications/rsrn-lab.desktop").read_text("utf-8")
        start = shlex.split(re.search(r"^Exec=(.*)", entry, re.MULTILINE)[1])
        assert computer.run(*start).stdout == "older -m simulator.window %f\n"
        assert files_in(computer.runtime / "spare-libraries") == {"libabsent.so.1"}
    else:
        info = plistlib.loads((computer.program / "Contents/Info.plist").read_bytes())
        start = computer.program / "Contents/MacOS" / info["CFBundleExecutable"]
        assert computer.run(start).stdout == "older -m simulator.window\n"
    studies = [
        folder / "my study" / "log" for folder in (computer.program, computer.runtime / "lib")
    ]
    for study in studies:
        script(study, "answers")

    assert computer.run(*computer.build("newer")).returncode == 0  # finds the earlier folder
    assert computer.run(computer.command).stdout.startswith("newer")
    assert not list(computer.program.rglob("older"))

    assert "Your own files are still in" in computer.run(computer.runtime / "uninstall").stdout
    left = files_in(computer.home) - {".zprofile"}
    assert left == {study.relative_to(computer.home).as_posix() for study in studies}
    assert all(study.read_text().endswith("answers\n") for study in studies)
    assert not any("rsrn" in path.read_text() for path in computer.home.glob(".zprofile"))


@needs_linux_tools
def test_nothing_is_replaced_while_the_program_runs_or_on_another_processor(computer):
    installer = computer.build("older")
    computer.run(*installer, computer.place)
    before = files_in(computer.home)
    (python,) = computer.runtime.glob("bin/python*")
    shutil.copy(shutil.which("bash"), python)
    script(computer.tools / "ps", f"echo {shlex.quote(str(python))}")
    with subprocess.Popen([python], stdin=subprocess.PIPE):
        for command in installer, [computer.runtime / "uninstall"]:
            refused = computer.run(*command)
            assert (refused.returncode, "is running" in refused.stderr) == (2, True)
    script(computer.tools / "uname", "echo riscv64")
    assert "This installer needs" in computer.run(*installer).stderr
    assert files_in(computer.home) == before


@needs_linux_tools
def test_another_programs_rsrn_command_is_left_alone(computer):
    script(computer.command, "echo theirs")
    assert "was left as it is" in computer.run(*computer.build("ours"), computer.place).stdout
    computer.run(computer.runtime / "uninstall")
    assert computer.run(computer.command).stdout == "theirs\n"
    assert not computer.program.exists()


def test_the_citation_and_the_changelog_have_the_packages_version():
    def text(name):
        return Path(ROOT, name).read_text("utf-8")

    version = tomllib.loads(text("pyproject.toml"))["project"]["version"]
    assert f"\nversion: {version}\n" in text("CITATION.cff")
    assert re.findall(r"^## (\d\S*)", text("CHANGELOG.md"), re.MULTILINE)[0] == version
