"""Files of named arrays under a JSON header, such as saved networks and runs."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from engine.errors import InputError, UntrustedError
from engine.files.atomic import replacing

FORMAT = 2
MAX_UNPACKED_BYTES = 4 * 2**30

Arrays = dict[str, np.ndarray]
File = str | Path | IO[bytes]


def write_archive(file: File, kind: str, header: dict[str, Any], arrays: Arrays) -> None:
    """Write a JSON header and named arrays as an .npz file of the given `kind`.

    A path is replaced only once the new file is whole.
    """
    if isinstance(file, str | Path):
        with replacing(Path(file)) as stream:
            write_archive(stream, kind, header, arrays)
        return
    text = json.dumps({"kind": kind, "format": FORMAT, **header})
    np.savez(file, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)


@contextmanager
def read_archive(file: File, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Open an archive of the given `kind`, and yield its header and its arrays.

    Any failure becomes an `InputError` that names the file. That includes a `KeyError` or
    `ValueError` within the `with` block, which means that the content is damaged.
    """
    name = file if isinstance(file, str | Path) else "The file"
    try:
        with ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 2**30} GB, the limit.")
            arrays = {
                member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member))
                for member in archive.namelist()
            }
        header = json.loads(arrays.pop("header").tobytes())
        if header["kind"] != kind:
            raise InputError(f"it holds {header['kind']}, not {kind}.")
        if header["format"] > FORMAT:
            raise InputError("it was saved by a newer RSRN Lab. Upgrade to open it.")
        yield header, arrays
    except UntrustedError:
        raise
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from None
    except (
        BadZipFile,
        EOFError,
        LookupError,
        MemoryError,
        RecursionError,
        TypeError,
        ValueError,
        zlib.error,
    ):
        raise InputError(f"{name} is damaged, or does not hold {kind}.") from None


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Return the arrays with "prefix/" before each name, as if they were in a folder."""
    return {f"{prefix}/{name}": values for name, values in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """Return the arrays that `nest` gave this prefix, under their own names."""
    start = f"{prefix}/"
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
