"""The files beside a protocol that hold its items: a table, and pictures."""

import hashlib
import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, Any

from engine.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_BYTES = 20_000_000  # of the table, and of each picture
MAX_PIXELS = 50_000_000
READING_OPTIONS = "sheet", "encoding", "header_row", "skip_rows", "keep_rows"
# The study keeps its own files in these.
_RESERVED = "sessions", "pilots", "participants", "ledgers", "texts", "unfinished-change"


def locate(folder: Path, name: str) -> Path:
    """Return the path of an item's file, which must exist within the protocol's folder.

    Refuses a path that is absolute, hidden or in one of the study's own folders, and a file over
    `MAX_BYTES`.
    """
    parts = PurePosixPath(name).parts
    is_hidden = any(part.startswith(".") for part in parts)
    if PureWindowsPath(name).anchor or "\\" in name or is_hidden or parts[0].lower() in _RESERVED:
        raise InputError(
            f"{name} should lie beside the protocol or in a folder of its own there, such as "
            "pictures/. Move it, and give its path from there."
        )
    path = folder / name
    if not path.is_file():
        raise InputError(f"there is no file {path}. Add it, or correct its name.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    return path


def read_rows(path: Path, options: Mapping[str, Any]) -> dict[int, dict[str, str]]:
    """Return the cells of a table of items as text, by row number and heading.

    Empty columns are left out. The result is cached until the file changes.
    """
    return _read_rows(path, hashlib.sha256(path.read_bytes()).digest(), json.dumps(options))


@lru_cache(maxsize=16)  # a study's protocol is read with every look at it
def _read_rows(path: Path, digest: bytes, options: str) -> dict[int, dict[str, str]]:
    """Read a table of items, and return its cells by row number and heading, without empty columns.

    `options` are the reader's, as JSON. `digest`, the file's hash, serves only as a key of the
    cache. Refuses a table that cannot be read.
    """
    from engine.files.reader import read_table  # slow to import
    from engine.files.roles import Role

    try:
        roles = [Role("item", many=True, rest=True)]
        table = read_table(path, roles, MAX_BYTES, **json.loads(options))
    except InputError as error:
        advice = ' In a protocol, write such an option under [reading], as in sheet = "Words".'
        raise InputError(f"{error}{advice if ' --' in str(error) else ''}", "items") from None
    columns = {column.heading: column.text() for column in table.columns("item")}
    filled = {heading: cells.tolist() for heading, cells in columns.items() if (cells != "").any()}
    return {
        int(number): {heading: cells[index] for heading, cells in filled.items()}
        for index, number in enumerate(table.cells.index)
    }


def picture_digest(path: Path) -> str:
    """Return the SHA-256 hash of a picture's file. Refuses a damaged or oversized picture."""
    status = path.stat()
    return _checked_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=8192)
def _checked_digest(path: Path, *state: int) -> str:
    """Return a picture file's SHA-256 hash, or refuse a damaged picture or one of too many pixels.

    `state` is only a key of the cache.
    """
    from PIL import Image

    try:
        with Image.open(path) as picture:
            pixels = picture.width * picture.height
            picture.verify()
    except Exception:  # Pillow has errors of many types for a damaged file
        raise _unreadable(path) from None
    if pixels > MAX_PIXELS:
        raise InputError(f"{path} has over {MAX_PIXELS:,} pixels, the limit. Make it smaller.")
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load_picture(path: Path, pixels: int) -> "Image":
    """Return a picture upright, on white, and no more than `pixels` wide or high.

    Refuses a file that cannot be read as a picture.
    """
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            file.draft(None, (pixels, pixels))
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip to 8
                picture = picture.convert("I").point(lambda level: level / 257).convert("L")
            picture = picture.convert("RGBA")
    except Exception:
        raise _unreadable(path) from None
    picture.thumbnail((pixels, pixels))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def _unreadable(path: Path) -> InputError:
    """Return the error for a file that cannot be read as a picture."""
    return InputError(f"{path} cannot be read as a picture. Save it again as PNG or JPEG.")
