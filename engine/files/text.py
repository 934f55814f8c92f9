"""Reading a user's file as bytes or as text, within a limit of size."""

import codecs
import logging
import unicodedata
from pathlib import Path

from engine.errors import InputError

MAX_FILE_BYTES = 20 * 2**20

_ENCODINGS = ["utf-8", "windows-1252"]  # tried in this order, unless there is a byte order mark
_KNOWN = "utf", "windows-1252"
_OTHER_FORMATS = {
    b"{\\rtf": "a Rich Text document",
    b"%PDF-": "a PDF document",
    b"PK\x03\x04": "an office document or an archive",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office document",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
}

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # a refusal says it in one line


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a text file, with accents in their composed form and every line ending as "\\n"."""
    text, _ = decode(read_bytes(path), path, encoding)
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Read a whole file. Raises `InputError` if it cannot be read, or is over `max_bytes`."""
    too_large = InputError(f"{path} is over {max_bytes // 2**20:,} MB, the limit.")
    try:
        size = path.stat().st_size
        if size > max_bytes:
            raise too_large
        with path.open("rb") as file:
            data = file.read(size or max_bytes + 1)  # a pipe has no size
    except FileNotFoundError:  # for which Windows has other words
        raise InputError(f"{path}: No such file or directory.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise too_large
    return data


def decode(data: bytes, path: Path, encoding: str | None = None) -> tuple[str, str]:
    """Return the text of a file's bytes, and the name of the encoding that was used.

    Without an `encoding` it may be UTF-8, UTF-16 or Windows-1252. Refuses a file that is not text,
    an unknown encoding, and one that does not fit the bytes. `path` is only for the message.
    """
    from bs4.dammit import UnicodeDammit  # slow to import

    for start, kind in _OTHER_FORMATS.items():
        if data[: len(start)].lower() == start.lower():
            raise InputError(
                f"{path} is {kind}, not a text file. Save it as plain text, CSV or .xlsx."
            )
    if encoding:
        try:
            text = data.decode(encoding)
        except LookupError:
            raise InputError(
                f"There is no encoding {encoding!r}. Give one such as utf-8 or windows-1251."
            ) from None
        except UnicodeError:
            raise InputError(f"{path} is not in {encoding}. Give another --encoding.") from None
        return text.removeprefix("\ufeff"), encoding
    if not data.removeprefix(codecs.BOM_UTF8):
        return "", "utf-8"
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text, used = decoded.unicode_markup or "", decoded.original_encoding or ""
    if "\0" in text or decoded.contains_replacement_characters or not used.startswith(_KNOWN):
        raise InputError(
            f"{path} is not a text file in UTF-8, UTF-16 or Windows-1252. If it is text, name its "
            "encoding, as in --encoding windows-1251."
        )
    return text, used
