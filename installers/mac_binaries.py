"""Checks of the Mac's binaries that need no Mac."""

from collections.abc import Iterator
from pathlib import Path

from macholib import mach_o
from macholib.MachO import MachO, MachOHeader
from macholib.util import is_platform_file
from runtime import MACOS, OLDEST_MACOS

_ARM64 = 0x0100000C
_PART_OF_MACOS = "/usr/lib/", "/System/Library/"


def thin_and_check(runtime: Path) -> None:
    """Rewrite each binary of the runtime with only its code for Apple Silicon.

    Stops the build with a list of the problems, if a Mac could not load some binary.
    """
    binaries = [path for path in runtime.rglob("*") if path.is_file() and is_platform_file(path)]
    problems = []
    for path in binaries:
        header = next((h for h in MachO(path).headers if h.header.cputype == _ARM64), None)
        if header is None:
            problems.append(f"{path} has no code for arm64")
            continue
        problems += [f"{path} {problem}" for problem in _problems(path, header, runtime)]
        # Each architecture has a signature of its own, which this leaves whole.
        path.write_bytes(path.read_bytes()[header.offset : header.offset + header.size])
    if problems:
        raise SystemExit("\n".join(problems))
    print(f"{len(binaries)} binaries are arm64, signed, and link only to each other and to macOS.")


def _problems(path: Path, header: MachOHeader, runtime: Path) -> Iterator[str]:
    """Yield each reason why a Mac could not load a binary.

    It may lack a signature, need too new a macOS, or link to a library that is neither in macOS nor
    in the runtime.
    """
    commands = [(load.cmd, command, data) for load, command, data in header.commands]
    if not any(kind == mach_o.LC_CODE_SIGNATURE for kind, _, _ in commands):
        yield "has no signature, without which Apple Silicon runs nothing"
    for kind, command, _ in commands:
        if kind == mach_o.LC_BUILD_VERSION and command.minos >> 16 > float(OLDEST_MACOS):
            yield f"needs macOS {command.minos >> 16}"

    python_folder = (runtime / MACOS.python).parent
    search_path = [
        data.rstrip(b"\0").decode() for kind, _, data in commands if kind == mach_o.LC_RPATH
    ]
    for _, _, link in header.walkRelocatables():
        if link.startswith(_PART_OF_MACOS):
            continue
        places = [link.replace("@rpath", folder) for folder in search_path] or [link]
        places = [place.replace("@loader_path", str(path.parent)) for place in places]
        places = [place.replace("@executable_path", str(python_folder)) for place in places]
        found = [Path(place).resolve() for place in places if Path(place).exists()]
        if not any(place.is_relative_to(runtime.resolve()) for place in found):
            yield f"links to {link}, which is not in the application"
