"""`rsrn manual`, which opens the manual or copies it."""

import shutil
import time
from pathlib import Path
from typing import Annotated

import typer

from engine.files.folders import new_folder


def manual(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the site here, and open nothing.")
    ] = None,
) -> None:
    """Open the manual in your browser.

    It is served to this computer alone until you press Ctrl-C. With --out it is copied to a new
    folder instead.
    """
    import webbrowser

    from simulator.manual import serve, site_folder

    site = site_folder()
    if out:
        with new_folder(out) as draft:
            shutil.copytree(site, draft, dirs_exist_ok=True)
        print(f"The manual is at {(out / 'index.html').absolute()}")
        return
    address = serve(site)
    print(f"The manual is at {address} until you press Ctrl-C.", flush=True)
    webbrowser.open(address)
    while True:
        time.sleep(3600)  # which Ctrl-C interrupts on Windows too, unlike waiting for a thread
