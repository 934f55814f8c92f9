"""How every kernel is compiled and where the machine code is kept."""

import hashlib
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numba
import platformdirs
from numba.core import event

from engine.network import arrays

Function = TypeVar("Function", bound=Callable)


def _cache_folder() -> Path | None:
    """Create and return the folder for compiled kernels, or None if it cannot be written.

    Its name is a digest of all the kernels' source. Numba itself notices a change only in a
    kernel's own file, and not in the files that it calls into.
    """
    paths = [*sorted(Path(__file__).parent.glob("*.py")), Path(arrays.__file__)]
    sources = b"".join(path.read_bytes() for path in paths)
    folder = platformdirs.user_cache_path("rsrn-lab") / hashlib.sha256(sources).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


_CACHE_FOLDER = _cache_folder()

# Kernels allocate nothing, so they can do without reference counting (`_nrt`). The only liberty
# taken with arithmetic is to fuse a multiplication with an addition.
_OPTIONS = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy", "_nrt": False}


def cache_is_empty() -> bool:
    """Whether there is a folder for compiled kernels, and none has been compiled into it yet."""
    return _CACHE_FOLDER is not None and not any(_CACHE_FOLDER.rglob("*.nbi"))


def kernel(function: Function) -> Function:
    """Decorate a function that Python calls, so that Numba compiles it: cached, without the GIL."""
    previous_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE_FOLDER)
    try:
        return numba.njit(cache=_CACHE_FOLDER is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = previous_folder


def subkernel(function: Function) -> Function:
    """Decorate a function that only kernels call, so that Numba compiles it into them."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**options, **_OPTIONS)(function)


class _Announcer(event.Listener):
    """Explains the wait, the first time that a kernel is not found in the cache."""

    announced = False

    def on_start(self, compilation: event.Event) -> None:
        """Log one warning about the wait, when the first of our kernels starts to compile."""
        module = compilation.data["dispatcher"].py_func.__module__
        if module.startswith(__package__) and not self.announced:
            self.announced = True
            logging.getLogger("engine").warning(
                "Compiling the engine for this processor. This takes a few seconds, once."
            )

    def on_end(self, compilation: event.Event) -> None:
        """Do nothing. Numba requires a listener to have this method."""


event.register("numba:compile", _Announcer())
