"""The system's refusal of a file, said in one line for both the command and the window."""

import errno


def disk_error(error: OSError) -> str:
    """Return a line that says why a file could not be used, with the fix where one is known."""
    # No file is named here: the system gives none, or the source of a copy, which is elsewhere.
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}. Free some space or use another disk, and try again."
    cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    return f"{cause} Use a disk that can be written." if error.errno == errno.EROFS else cause
