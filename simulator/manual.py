"""The manual as a web site, which was built with the package."""

import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler
from importlib.metadata import distribution
from pathlib import Path
from socketserver import ThreadingTCPServer

from engine.errors import InputError


def site_folder() -> Path:
    """Return the folder of the built manual, or raise `InputError` if it is missing.

    A checkout has it in its environment, not among its code.
    """
    folder = Path(str(distribution("rsrn-lab").locate_file("simulator/site")))
    if not folder.is_dir():
        raise InputError("The manual is missing from this installation. Install RSRN Lab again.")
    return folder


@cache
def serve(folder: Path) -> str:
    """Serve a site to this computer alone until the program ends, and return its address.

    A file's address would not do. A confined browser, such as Ubuntu's Firefox, may not read the
    folders in which programs are installed.
    """
    server = _Server(("127.0.0.1", 0), partial(_QuietHandler, directory=str(folder)))
    threading.Thread(target=partial(server.serve_forever, 60), name="manual", daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}/index.html"


class _Server(ThreadingTCPServer):
    """A server whose threads do not keep the program from ending."""

    daemon_threads = True
    request_queue_size = 64  # a browser asks for all of a page's files at once


class _QuietHandler(SimpleHTTPRequestHandler):
    """Serves files without printing each request."""

    def log_message(self, format: str, *arguments: object) -> None:
        """Log nothing, where the base class would print each request."""
