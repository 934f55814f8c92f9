"""Spare libraries and fonts for Linux, whose user may not be allowed to install what is missing.

They come from the Debian or Ubuntu that builds the installer, where `scripts/prepare` has installed
them. On installation, every spare that the computer has for itself is deleted.
"""

import re
import shutil
import subprocess
from pathlib import Path

from runtime import LINUX

_SYSTEM_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
_FONTS = Path("/usr/share/fonts/truetype/liberation")
# Every Linux has these, and they must match its own loader.
_ALWAYS_PRESENT = re.compile(r"lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so")


def add(runtime: Path) -> None:
    """Copy the system libraries that Qt and pyglet need, and two fonts, into the runtime.

    Their licences go with them. Stops the build if this computer lacks one of the libraries.
    """
    qt = runtime / LINUX.library / "site-packages" / "PySide6" / "Qt"
    opengl_utilities = _SYSTEM_LIBRARIES / "libGLU.so.1"  # which pyglet loads
    links = _output("ldd", qt / "plugins" / "platforms" / "libqxcb.so", opengl_utilities)
    if missing := re.findall(r"(\S+) => not found", links):
        raise SystemExit(f"This computer lacks {', '.join(missing)}. Install them and build again.")
    libraries = {opengl_utilities, *map(Path, re.findall(r"=> (/(?:usr/)?lib/\S+)", links))}
    spares = runtime / "spare-libraries"
    spares.mkdir()
    for library in libraries:
        if not _ALWAYS_PRESENT.match(library.name):
            _copy_with_licence(library, spares, runtime)
            # pyglet asks for a library by its name without a version.
            (spares / f"{library.name.partition('.so')[0]}.so").symlink_to(library.name)
    (runtime / "spare-fonts").mkdir()
    for font in *_FONTS.glob("LiberationMono-*.ttf"), *_FONTS.glob("LiberationSans-*.ttf"):
        _copy_with_licence(font, runtime / "spare-fonts", runtime)


def _copy_with_licence(file: Path, folder: Path, runtime: Path) -> None:
    """Copy a system file into a folder, and its Debian package's licence into the runtime."""
    shutil.copy(file, folder)
    real = file.resolve()
    package = _output("dpkg-query", "--search", f"*/{real.parent.name}/{real.name}").split(":")[0]
    notice = Path("/usr/share/doc", package, "copyright").read_text("utf-8")
    # Debian's notices refer to the common licences, and do not quote them.
    common = sorted(set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice)))
    texts = [notice, *(Path(path).read_text("utf-8") for path in common if Path(path).exists())]
    (LINUX.licences(runtime) / f"{package}.txt").write_text("\n\n".join(texts), encoding="utf-8")


def _output(*command: str | Path) -> str:
    """Run a command, and return what it prints. Raises an error if it fails."""
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
