"""Files of saved networks. They hold the symbols' codes too, without which they are of no use."""

from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files.archive import Arrays, File, nest, read_archive, unnest, write_archive
from engine.materials.vectors import Vectors
from engine.network.arrays import Sizes
from engine.network.network import Network

_KIND = "networks"


def save_networks(file: File, networks: list[Network], codes: Arrays) -> None:
    """Write NET 1, NET 2 and the symbols' codes to a file that `start_from` can name."""
    write_archive(file, _KIND, *pack_networks(networks, codes))


def load_networks(path: Path, networks: list[Network]) -> Arrays:
    """Load a file of saved networks into these networks, and return its symbols' codes.

    Raises `InputError` if the file is damaged, or its networks have other sizes.
    """
    with read_archive(path, _KIND) as (header, arrays):
        return unpack_networks(header, arrays, networks)


def saved_sizes(path: Path) -> dict[str, Any]:
    """Return the settings of kind and size that a run needs to start from a file of networks."""
    with read_archive(path, _KIND) as (header, _):
        return Sizes(*header["sizes"]).as_settings()


def pack_networks(networks: list[Network], codes: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Return the networks and codes as two dicts for an archive: its header, and its arrays."""
    header, arrays = Vectors.of(codes).to_archive()
    for number, network in enumerate(networks, 1):
        arrays |= nest(f"net{number}", network.state())
    return {"sizes": networks[0].sizes, **header}, arrays


def unpack_networks(header: dict[str, Any], arrays: Arrays, networks: list[Network]) -> Arrays:
    """Restore the networks in place from what `pack_networks` gave, and return the codes.

    Refuses networks of other sizes.
    """
    if (sizes := Sizes(*header["sizes"])) != networks[0].sizes:
        needed = ", ".join(f"{name}={value}" for name, value in sizes.as_settings().items())
        raise InputError(f"its networks have other sizes. They need {needed}.")
    for number, network in enumerate(networks, 1):
        network.restore(unnest(f"net{number}", arrays))
    return dict(Vectors.from_archive(header, arrays))
