"""A Python for any of the three systems, with RSRN Lab and all that uv.lock says it needs."""

import asyncio
import compileall
import os
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from py_compile import PycInvalidationMode
from tempfile import TemporaryDirectory

import rattler
from rattler.package_streaming import download_and_extract

ROOT = Path(__file__).parents[1]
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = _PROJECT["version"]
PYTHON = "{}.{}".format(*sys.version_info)  # this one's, which compiles the bytecode
OLDEST_MACOS, OLDEST_GLIBC = "14.0", "2.34"  # as the wheels require


@dataclass(frozen=True)
class System:
    """A system to build for: its names for conda and uv, and its paths within the runtime."""

    conda_platform: str
    virtual_packages: dict[str, str]  # what conda's solver may assume of the system
    uv_platform: str
    python: str  # this and the next are paths within the runtime
    library: str

    def licences(self, runtime: Path) -> Path:
        """Return the folder where Help › About finds the licences that no wheel carries."""
        return runtime / self.library / "site-packages" / "simulator" / "window" / "licences"


_POSIX_PATHS = f"bin/python{PYTHON}", f"lib/python{PYTHON}"
WINDOWS = System("win-64", {"__win": "10"}, "x86_64-pc-windows-msvc", "python.exe", "Lib")
LINUX = System(
    "linux-64",
    {"__unix": "0", "__linux": "5", "__glibc": OLDEST_GLIBC},
    f"x86_64-manylinux_{OLDEST_GLIBC.replace('.', '_')}",
    *_POSIX_PATHS,
)
MACOS = System(
    "osx-arm64", {"__unix": "0", "__osx": OLDEST_MACOS}, "aarch64-apple-darwin", *_POSIX_PATHS
)

# conda's Python asks for these, to build extensions, to go online, and for Tk and its own prompt.
_UNUSED_CONDA_PACKAGES = {
    *("_openmp_mutex", "ca-certificates", "ld_impl_linux-64", "libgomp", "libpython", "ncurses"),
    *("readline", "tk", "tzdata", "vc", "zstd"),
}


def make_runtime(system: System, runtime: Path) -> None:
    """Fill the folder `runtime` with a Python for a system, RSRN Lab, and all that it needs.

    The packages are downloaded, unused files are removed, and the bytecode is compiled.
    """
    system.licences(runtime).parent.mkdir(parents=True)
    shutil.copytree(Path(__file__).with_name("licences"), system.licences(runtime))
    with TemporaryDirectory() as downloads:
        asyncio.run(_add_python(system, runtime, Path(downloads)))
        _add_wheels(system, runtime, Path(downloads))
    _remove_unused(system, runtime)
    _isolate(system, runtime)
    # Compiled now, the first start is quick and nothing is ever written into the program's folder.
    compileall.compile_dir(
        runtime / system.library,
        quiet=1,
        workers=0,
        stripdir=str(runtime),
        invalidation_mode=PycInvalidationMode.UNCHECKED_HASH,
    )


async def _add_python(system: System, runtime: Path, downloads: Path) -> None:
    """Download Python and its libraries from conda-forge into the runtime, with their licences.

    The packages are unpacked as they are. Installing would edit them, and void Mac signatures.
    """
    assumed = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in system.virtual_packages.items()
    ]
    packages = await rattler.solve(
        ["conda-forge"],
        [f"python {PYTHON}.*"],
        platforms=[system.conda_platform, "noarch"],
        virtual_packages=assumed,
    )
    for package in packages:
        name = package.name.normalized
        if name in _UNUSED_CONDA_PACKAGES:
            continue
        folder = downloads / name
        await download_and_extract(rattler.Client(), package.url, folder, package.sha256)
        files = sorted(path for path in folder.glob("info/licenses/**/*") if path.is_file())
        texts = [f"{package.license}\n{package.url}"]
        texts += [file.read_text("utf-8", errors="replace") for file in files]
        licence = system.licences(runtime) / f"{name} {package.version}.txt"
        licence.write_text("\n\n".join(texts), encoding="utf-8")
        shutil.rmtree(folder / "info")
        shutil.copytree(folder, runtime, symlinks=True, dirs_exist_ok=True)
    for library in runtime.glob("Library/bin/*.dll"):  # Windows looks beside python.exe
        library.replace(runtime / library.name)


def _add_wheels(system: System, runtime: Path, downloads: Path) -> None:
    """Build RSRN Lab's wheel, and install it into the runtime with the packages of uv.lock.

    Stops the build if a dependency is missing for this system.
    """

    def uv(*arguments: str | Path) -> None:
        """Run uv in the project's folder, and raise an error if it fails."""
        environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
        subprocess.run(["uv", "--quiet", *arguments], cwd=ROOT, env=environment, check=True)

    locked = downloads / "requirements.txt"
    uv("export", "--locked", "--no-emit-project", "--output-file", locked)
    # uv knows no platform_release for another computer, and would leave out Qt for the Mac.
    # It gets the lock file's Qt for older Macs, since the newest one's binaries ask for macOS 26.
    requirements = locked.read_text("utf-8")
    requirements = requirements.replace("platform_release < '23'", "sys_platform == 'darwin'")
    requirements = requirements.replace("platform_release >= '23'", "sys_platform == 'none'")
    locked.write_text(requirements, encoding="utf-8")
    packages = runtime / system.library / "site-packages"
    uv("build", "--wheel", "--out-dir", downloads)
    uv(
        *("pip", "install", "--no-deps", "--only-binary=:all:", "--link-mode=copy"),
        *("--python", sys.executable, "--python-platform", system.uv_platform),
        *("--target", packages),
        *("--requirements", locked, *downloads.glob("*.whl")),
    )
    for requirement in _PROJECT["dependencies"] + _PROJECT["optional-dependencies"]["lab"]:
        name = re.split(r"[^\w-]", requirement)[0]
        if not any(distributions(name=name, path=[str(packages)])):
            raise SystemExit(f"uv.lock gave no {name} for {system.uv_platform}.")


def _remove_unused(system: System, runtime: Path) -> None:
    """Delete the runtime's files and folders that unused-files.txt lists, but never its Python."""
    lines = Path(__file__).with_name("unused-files.txt").read_text("utf-8").splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    for pattern in patterns:
        for path in list(runtime.glob(pattern.format(library=system.library))):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            elif path != runtime / system.python:
                path.unlink(missing_ok=True)


def _isolate(system: System, runtime: Path) -> None:
    """Write a ._pth file that fixes the runtime's import path.

    No other Python's packages then reach it or its child processes.
    """
    packages = f"{system.library}/site-packages"
    if system is WINDOWS:  # named after the DLL, it serves python.exe and pythonw.exe
        file = runtime / f"python{PYTHON.replace('.', '')}._pth"
        folders = ["DLLs", system.library, packages]
    else:
        file = runtime / f"{system.python}._pth"
        folders = [f"../{system.library}", f"../{system.library}/lib-dynload", f"../{packages}"]
    file.write_text("".join(f"{folder}\n" for folder in folders), encoding="utf-8")
