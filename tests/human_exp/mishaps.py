"""Kills and full disks at a chosen step of a change, without the cost of a process."""

import errno
import os
from contextlib import contextmanager
from itertools import count

import pytest

_STEPS = "rename", "replace", "unlink", "mkdir", "rmdir", "fsync"


class Killed(BaseException):
    pass


@contextmanager
def mishap(kind, step):
    """After a "kill" nothing more reaches the disk, so no clearing up can. On a "full" disk,
    files and folders can still be moved and deleted. Yields a list of the steps that failed.
    """
    struck, steps = [], count()

    def failing(name, real):
        def call(target, *arguments, **options):
            if not str(target).endswith((".lock", ".locks")) and (now := next(steps)) >= step:
                if kind == "kill":
                    struck.append(now)
                    raise Killed
                if name in ("fsync", "mkdir"):
                    struck.append(now)
                    raise OSError(errno.ENOSPC, "No space left on device")
            return real(target, *arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in _STEPS:
            patch.setattr(os, name, failing(name, getattr(os, name)))
        try:
            yield struck
        except (Killed, OSError):
            if not struck:
                raise
