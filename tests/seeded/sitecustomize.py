"""Seeds the sessions and identities of a process that a test starts. Python imports it by name."""

import os
import secrets
from functools import cache
from pathlib import Path
from random import Random


@cache
def generator(process):
    """Each process of a test takes the next number, so that no two draw the same identities."""
    folder = Path(os.environ["RSRN_TEST_DRAWS"])
    folder.mkdir(exist_ok=True)
    number = 0
    while True:
        try:
            (folder / str(number)).touch(exist_ok=False)
            return Random(f"{os.environ['RSRN_TEST_SEED']} {number}")
        except FileExistsError:
            number += 1


if "RSRN_TEST_SEED" in os.environ:
    secrets.randbits = lambda bits: generator(os.getpid()).getrandbits(bits)
