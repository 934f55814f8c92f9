"""Builds the installer for one system. Run it through `scripts/installer`.

Every installer holds a *runtime*: conda-forge's Python, with the wheels of uv.lock and our own.
Nothing is frozen, so plugins, workers and Numba's cache work as they do in a checkout. The systems
differ only in how the runtime is started and packed.
"""

import argparse
import shutil
import subprocess
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import jinja2
import linux_spares
import mac_binaries
from installer.scripts import Script
from PIL import Image, ImageQt
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader
from runtime import (
    LINUX,
    MACOS,
    OLDEST_GLIBC,
    OLDEST_MACOS,
    PYTHON,
    ROOT,
    VERSION,
    WINDOWS,
    make_runtime,
)

_ICON = ROOT / "simulator" / "window" / "icon.svg"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {
    "version": VERSION,
    "python": PYTHON,
    "oldest_glibc": OLDEST_GLIBC,
    "oldest_macos": OLDEST_MACOS,
}


def build_windows(work: Path, out: Path) -> Path:
    """Build the Windows installer, an .exe made by NSIS, in the folder `out`, and return its path.

    `work` is an empty folder in which the program is put together.
    """
    program = work / "program"
    runtime = program / "runtime"
    make_runtime(WINDOWS, runtime)
    _icon().save(runtime / "rsrn-lab.ico")
    _write("windows-path.py", runtime / "windows-path.py")
    # The command has a folder to itself, so that PATH gains nothing else, such as another Python.
    command = Script("rsrn", "simulator.cli", "main", "console")
    name, launcher = command.generate(r"<launcher_dir>\..\python.exe", "win-amd64")
    (runtime / "command").mkdir()
    (runtime / "command" / name).write_bytes(launcher)

    installer = out / f"rsrn-lab-{VERSION}-windows-x64.exe"
    files, folders = _contents(program)
    kilobytes = sum((program / file).stat().st_size for file in files) // 1024
    script = work / "windows.nsi"
    _write(script.name, script, files=files, folders=folders, kilobytes=kilobytes, out=installer)
    _run("makensis", "-V2", "-INPUTCHARSET", "UTF8", script)
    return installer


def build_linux(work: Path, out: Path) -> Path:
    """Build the Linux installer, a self-extracting .run, in the folder `out`, and return its path.

    `work` is an empty folder in which the program is put together.
    """
    program = work / "program"
    runtime = program / "runtime"
    make_runtime(LINUX, runtime)
    linux_spares.add(runtime)
    shutil.copy(_ICON, runtime / "rsrn-lab.svg")
    for name in "rsrn-lab.desktop", "rsrn-lab.xml", "fonts.conf":
        _write(name, runtime / name)
    _write_scripts(work / "install", program, runtime, macos=False)

    installer = out / f"rsrn-lab-{VERSION}-linux-x86_64.run"
    # A minimal system can unpack only gzip. The bulk goes in xz, which our own Python unpacks.
    packages = f"runtime/{LINUX.library}/site-packages"
    anonymous = "--owner=0 --group=0 --mode=go+rX"
    xz = "--use-compress-program", "xz -2 --threads=0", "--file", work / "packages.tar.xz"
    _run("tar", "--create", *anonymous.split(), *xz, "--remove-files", packages, folder=program)
    options = "--quiet", "--gzip", "--nocrc", "--nox11", "--keep-umask"
    tar = "--tar-format", "gnu", "--tar-extra", anonymous
    _run("makeself", *options, *tar, work, installer, f"RSRN Lab {VERSION}", "sh", "install")
    return installer


def build_macos(work: Path, out: Path) -> Path:
    """Build a .zip of the Mac application and its install script in `out`, and return its path.

    `work` is an empty folder in which the program is put together.
    """
    folder = work / f"RSRN Lab {VERSION}"
    program = folder / "RSRN Lab.app"
    runtime = program / "Contents" / "Resources" / "runtime"
    make_runtime(MACOS, runtime)
    mac_binaries.thin_and_check(runtime)
    _icon().save(runtime.with_name("rsrn-lab.icns"))
    _write("Info.plist", program / "Contents" / "Info.plist")
    # Python is started from within MacOS/, so that the Dock takes it for this application.
    python = program / "Contents" / "MacOS" / "python"
    python.parent.mkdir()
    python.symlink_to(f"../Resources/runtime/bin/python{PYTHON}")
    _write("mac-window.sh", python.with_name("RSRN Lab"))
    _write_scripts(folder / "Install.command", program, runtime, macos=True)

    installer = out / f"rsrn-lab-{VERSION}-macos-arm64.zip"
    installer.unlink(missing_ok=True)  # or zip would add to it
    _run("zip", "--quiet", "--recurse-paths", "--symlinks", installer, folder.name, folder=work)
    return installer


def _write_scripts(install: Path, program: Path, runtime: Path, macos: bool) -> None:
    """Write what Linux and macOS share: the launchers, and the scripts that install and remove.

    It also writes the lists of the program's files and folders, which uninstalling follows.
    """
    values = {"macos": macos, "runtime": runtime.relative_to(program).as_posix()}
    _write("start.sh", runtime / "rsrn", module="simulator", **values)
    if not macos:
        _write("start.sh", runtime / "rsrn-window", module="simulator.window", **values)
    _write("install.sh", install, **values)
    _write("uninstall.sh", runtime / "uninstall", **values)
    lists = runtime / "installed-files", runtime / "installed-folders"
    for path in lists:
        path.touch()  # so that they are listed too
    for path, names in zip(lists, _contents(program), strict=True):
        path.write_text("".join(f"{name}\0" for name in names), encoding="utf-8")


def _contents(program: Path) -> tuple[list[PurePosixPath], list[PurePosixPath]]:
    """Return two lists of paths within the program: its files, and its folders, deepest first.

    Uninstalling removes only these.
    """
    files: list[PurePosixPath] = []
    folders: list[PurePosixPath] = []
    for path in sorted(program.rglob("*"), reverse=True):
        is_folder = path.is_dir() and not path.is_symlink()
        (folders if is_folder else files).append(PurePosixPath(*path.relative_to(program).parts))
    return files, folders


def _write(template: str, path: Path, **values: object) -> None:
    """Fill in a template with these values, and write it to a file. A script is made executable."""
    text = _TEMPLATES.get_template(template).render(**values)
    path.write_text(text, encoding="utf-8", newline="\n")
    if text.startswith("#!"):
        path.chmod(0o755)


def _icon() -> Image.Image:
    """Return the application's icon as an image of 1024 × 1024 pixels."""
    reader = QImageReader(str(_ICON))
    reader.setScaledSize(QSize(1024, 1024))
    return ImageQt.fromqimage(reader.read())


def _run(*command: str | Path, folder: Path | None = None) -> None:
    """Run a command in a folder, and raise an error if it fails."""
    subprocess.run(command, cwd=folder, check=True)


BUILDERS = {"windows": build_windows, "linux": build_linux, "macos": build_macos}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/installer", description="Build an installer.")
    parser.add_argument("system", choices=BUILDERS)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", metavar="DIR")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as work:
        made = BUILDERS[arguments.system](Path(work), arguments.out.absolute())
    print(f"{made}: {made.stat().st_size / 1e6:.0f} MB")
