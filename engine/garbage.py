"""Python's collector of cycles, which by default takes a tenth of a short batch job."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # in place of 700


def collect_rarely() -> None:
    """Collect less often. Each collection then takes longer, which a screen could not afford."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
