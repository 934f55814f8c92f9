"""A folder of images, with a folder for each class."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from engine.errors import InputError
from engine.materials import labelled
from engine.materials.columns import IS_HELD_OUT

MAX_IMAGES = 100_000
_LARGEST_KEPT, _SHRUNK = 32, (28, 28)
_KINDS = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".pbm"}


def from_folder(folder: Path) -> dict[str, Any]:
    """The keys of a simulation. The classes may stand within folders `train` and `test`."""
    tops = _folders(folder)
    has_split = {IS_HELD_OUT.get(each.name.lower()) for each in tops} == {False, True}
    classes = [each for top in tops for each in _folders(top)] if has_split else tops
    paths = [(path, each) for each in classes for path in _images(each)]
    if not paths:
        raise InputError("There are no images in its folders. Give each class a folder of its own.")
    if len(paths) > MAX_IMAGES:
        raise InputError(f"There are {len(paths):,} images, and the limit is {MAX_IMAGES:,}.")
    images = [_grey(path) for path, _ in paths]
    if len({image.size for image in images}) > 1:
        images = [image.resize(_SHRUNK) for image in images]
    made = labelled.fields(
        np.stack([np.asarray(image) for image in images]),
        [each.name for _, each in paths],
        [IS_HELD_OUT[each.parent.name.lower()] for _, each in paths] if has_split else None,
        names=[path.relative_to(folder).as_posix() for path, _ in paths],
    )
    made["description"] += " The images are read as {} × {} greys.".format(*images[0].size)
    if loose := sum(_is_image(path) for path in folder.iterdir()):
        made["description"] += f" Images in no class's folder are left out: {loose}."
    return made


def _folders(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if each.is_dir() and each.name[0] not in "._")


def _images(folder: Path) -> Iterator[Path]:
    return filter(_is_image, sorted(folder.rglob("[!.]*")))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in _KINDS and path.is_file()


def _grey(path: Path) -> Image.Image:
    """What is transparent counts as white paper."""
    try:
        with Image.open(path) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.has_transparency_data:
                paper = Image.new("RGBA", image.size, "white")
                image = Image.alpha_composite(paper, image.convert("RGBA"))
            grey = image.convert("F")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path.name} cannot be read as an image: {error}") from None
    return grey.resize(_SHRUNK, Image.Resampling.BOX) if max(grey.size) > _LARGEST_KEPT else grey
