"""Files of named arrays under a JSON header, and the simplest of them: saved networks."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from engine.errors import InputError, UntrustedError
from engine.files.atomic import replacing
from engine.materials.vectors import Vectors
from engine.network.arrays import Sizes

if TYPE_CHECKING:
    from engine.network.network import Network

FORMAT = 1
MAX_UNPACKED_BYTES = 4 * 2**30

Arrays = dict[str, np.ndarray]
File = str | Path | IO[bytes]


def write_archive(file: File, kind: str, header: dict[str, Any], arrays: Arrays) -> None:
    """A path is replaced only once the new file is whole."""
    if isinstance(file, str | Path):
        with replacing(Path(file)) as stream:
            write_archive(stream, kind, header, arrays)
        return
    text = json.dumps({"kind": kind, "format": FORMAT, **header})
    np.savez(file, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)


@contextmanager
def read_archive(file: File, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The header and the arrays. A part found missing inside the block is reported as damage."""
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
    return {f"{prefix}/{name}": values for name, values in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def pack_codes(codes: Vectors) -> tuple[dict[str, Any], Arrays]:
    return {"code_units": codes.units}, {"codes": codes.flat}


def unpack_codes(header: dict[str, Any], arrays: Arrays) -> Vectors:
    return Vectors(header["code_units"], arrays["codes"])


def pack_networks(networks: list["Network"], codes: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Networks are of no use without the codes of the symbols that they learned."""
    header, arrays = pack_codes(Vectors.of(codes))
    for number, network in enumerate(networks, 1):
        arrays |= nest(f"net{number}", network.state())
    return {"sizes": networks[0].sizes, **header}, arrays


def unpack_networks(header: dict[str, Any], arrays: Arrays, networks: list["Network"]) -> Arrays:
    """Restore the networks in place, and return the codes."""
    if (sizes := Sizes(*header["sizes"])) != networks[0].sizes:
        needed = ", ".join(f"{name}={value}" for name, value in sizes.as_settings().items())
        raise InputError(f"its networks have other sizes. They need {needed}.")
    for number, network in enumerate(networks, 1):
        network.restore(unnest(f"net{number}", arrays))
    return dict(unpack_codes(header, arrays))


def save_networks(file: File, networks: list["Network"], codes: Arrays) -> None:
    write_archive(file, "networks", *pack_networks(networks, codes))


def saved_sizes(path: Path) -> dict[str, Any]:
    """The settings that a file of networks can be started from with."""
    with read_archive(path, "networks") as (header, _):
        return Sizes(*header["sizes"]).as_settings()


def load_networks(path: Path, networks: list["Network"]) -> Arrays:
    with read_archive(path, "networks") as (header, arrays):
        return unpack_networks(header, arrays, networks)
