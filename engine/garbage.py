"""Python's collector of cycles, which by default takes a tenth of a short batch job."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # in place of 700


def collect_rarely() -> None:
    """For a process that only computes. Each collection then takes longer, so not for a screen."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
