"""A folder of images, with a folder for each class, and perhaps folders for training and test."""

import io
import os
import re
import struct
import warnings
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from engine.errors import InputError, unknown
from engine.files.account import Account, some_of
from engine.files.options import IGNORE, AmbiguityError, as_list, refuse_options
from engine.files.text import read_bytes
from engine.materials import examples
from engine.materials.headings import SPLITS, TEST, TRAINING, VALIDATION
from engine.words import counted

MAX_IMAGES = 100_000
MAX_IMAGE_BYTES = 200 * 2**20

_LARGEST_KEPT, _SHRUNK = 32, (28, 28)
_ENDINGS = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".avif", ".jp2", ".tga", ".pgm", ".pbm", ".ppm", ".pnm"),
)
_FORMATS = "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM", "TGA"
_DAMAGE = OSError, ValueError, SyntaxError, EOFError, struct.error, Image.DecompressionBombError


class _ImageFile(NamedTuple):
    """An image's path, with the split and the other folders that the path names."""

    path: str  # within the user's folder
    split: str | None
    folders: tuple[str, ...]  # the others, from the outermost


def find_images(account: Account) -> list[str]:
    """Return the paths of the images in the account's folder and its subfolders, relative to it.

    The account names the files that are hidden or are no images. A folder of tables gives no paths.
    Refuses more than `MAX_IMAGES`.
    """
    found: list[str] = []
    hidden: list[str] = []
    others: list[str] = []
    visited = set()  # since links may lead in a circle
    for folder, folders, files in os.walk(account.source, onerror=_refuse_folder, followlinks=True):
        within = Path(folder).relative_to(account.source)
        visited.add(Path(folder).resolve())
        prefix = "".join(f"{name}/" for name in within.parts)
        hidden += [prefix + name for name in folders + files if _is_hidden(name)]
        folders[:] = [
            name
            for name in sorted(folders)
            if not _is_hidden(name) and Path(folder, name).resolve() not in visited
        ]
        for name in sorted(name for name in files if not _is_hidden(name)):
            (found if name.lower().endswith(_ENDINGS) else others).append(prefix + name)
        if not folders and not files and prefix:
            others.append(prefix)
        if len(found) + len(others) > 2 * MAX_IMAGES or len(found) > MAX_IMAGES:
            raise InputError(f"{account.source} has over {MAX_IMAGES:,} images, the limit.")
    if not any("/" in path for path in found) and any("/" not in path for path in others):
        return []  # a folder of tables, with perhaps a figure beside them
    if found:
        account.leave_out("Hidden files and folders, not used", sorted(hidden))
        account.leave_out("Not used, as they are no images", others)
    return found


def from_images(paths: list[str], account: Account) -> dict[str, Any]:
    """Return the fields of a simulation that learns these images, labelled by their folders.

    Refuses fewer than two classes, and images that are all of one grey. Images of different sizes
    are all resized to one. The account gets a summary, and notes on what was left out.
    """
    source, options = account.source, account.options
    refuse_options(options, options.keys() - {"columns"}, f"{source} holds images")
    given = {role: as_list(names) for role, names in options.get("columns", {}).items()}
    placed = _without_unusable(_find_splits(_without_ignored(paths, given, account)), account)
    level = _level_of_classes(placed, given, source)
    placed = _keep_only(
        placed, [len(image.folders) > level for image in placed], "in no class's folder", account
    )
    labels = [image.folders[level] for image in placed]
    if len(set(labels)) < 2:
        raise InputError(f"{source} needs a folder of images for each class, and at least two.")
    greys = [_read_grey(image.path, account) for image in placed]
    if len({grey.size for grey in greys}) > 1:
        greys = [grey.resize(_SHRUNK) for grey in greys]
    pixels = np.stack([np.asarray(grey) for grey in greys])
    if np.ptp(pixels) < 1e-3:
        raise InputError(f"{source}: the images are all of one grey, so nothing can be learned.")
    is_held_out = [image.split in (VALIDATION, TEST) for image in placed]
    counts = [f"{label} ({count:,})" for label, count in sorted(Counter(labels).items())]
    account.summary = (
        f"{source.resolve().name}: {counted(len(placed), 'image')}, read as {greys[0].width} × "
        f"{greys[0].height} greys, in the classes {some_of(counts)}."
    )
    if any(is_held_out):
        account.say("Its folders say which images are held out.")
    names = [image.path for image in placed]
    try:
        return examples.fields(
            pixels, labels, is_held_out if any(is_held_out) else None, None, names
        )
    except examples.LoneLabelError as error:
        raise InputError(f"{source / names[error.example]}: {error.problem}") from None


def _is_hidden(name: str) -> bool:
    """Whether a file or folder is hidden, or is one that an operating system leaves behind."""
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir")


def _refuse_folder(error: OSError) -> None:
    """Raise an `InputError` for a folder that cannot be listed."""
    raise InputError(f"{error.filename}: {error.strerror}.")


def _without_ignored(paths: list[str], given: dict[str, list[str]], account: Account) -> list[str]:
    """Return the paths without those that `--column ignore=NAME` names, noting it in `account`.

    Raises `InputError` for a name that matches nothing, and for a role that images cannot have.
    """
    if others := given.keys() - {"label", IGNORE}:
        raise unknown("role for a folder of images called", min(others), ["label", IGNORE])
    for name in given.get(IGNORE, []):
        kept = [path for path in paths if f"/{name.strip('/')}/" not in f"/{path}/"]
        if len(kept) == len(paths):
            raise InputError(f"{account.source} has no folder or image called {name!r}.")
        account.say(f"{counted(len(paths) - len(kept), 'image')} left out as asked: {name}.")
        paths = kept
    return paths


def _split_of(name: str, is_innermost: bool) -> str | None:
    """Return "training", "validation" or "test" if a folder's name says so, and otherwise None.

    The name of an innermost folder must be that one word, since a class may be called "test tube".
    Otherwise it may be part of the name, as in "train_images".
    """
    words = re.findall(r"[a-z]+", re.sub(r"(set|data|images)\d*$", "", name.casefold()))
    splits = [SPLITS[word] for word in words if word in SPLITS]
    return splits[0] if len(splits) == 1 and (len(words) == 1 or not is_innermost) else None


def _find_splits(paths: list[str]) -> list[_ImageFile]:
    """Work out from each image's path whether it is for training, validation or test.

    The folder that says so can stand at any depth, and is taken out of the image's `folders`. A
    folder is a split only beside one of another kind, as `train` is beside `test`, or if it is held
    out and stands beside others. So "train" can be a class, and "test data" can hold them all.
    """
    folders = {path: tuple(path.split("/")[:-1]) for path in paths}
    distinct = set(folders.values())
    kinds: dict[tuple[str, ...], dict[str, str | None]] = {}  # of the folders within each
    for own in distinct:
        for depth, name in enumerate(own):
            kinds.setdefault(own[:depth], {})[name] = _split_of(name, depth == len(own) - 1)
    splits_side_by_side = ({*inner.values()} - {None} for inner in kinds.values())
    has_training = any(TRAINING in splits and len(splits) > 1 for splits in splits_side_by_side)

    def place(own: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
        """Return the split that these nested folders name, and the folders without it."""
        for depth, name in enumerate(own):
            beside, split = kinds[own[:depth]].values(), kinds[own[:depth]][name]
            if has_training:
                is_split = split and (TRAINING in beside or depth == len(own) - 1)
            else:
                is_split = split in (VALIDATION, TEST) and (
                    len(beside) > 1 or depth == len(own) - 1
                )
            if is_split:
                inner = own[depth + 1 :]
                if len(inner) > 1 and inner[0] == name:  # unpacking an archive can double a folder
                    inner = inner[1:]
                return split, own[:depth] + inner
        return None, own

    places = {own: place(own) for own in distinct}
    return [_ImageFile(path, *places[own]) for path, own in folders.items()]


def _without_unusable(placed: list[_ImageFile], account: Account) -> list[_ImageFile]:
    """Return the images that can be used, and name the others in the account.

    Left out are images in no class's folder, those in no split if there is a training folder, and
    validation images if there are test images. Folders that wrap all the classes are dropped from
    each image's `folders`.
    """
    placed = _without_outer_folders(placed, account)
    splits = {image.split for image in placed}
    if TRAINING in splits:
        is_in_split = [image.split is not None for image in placed]
        placed = _keep_only(placed, is_in_split, "in no folder for training or test", account)
    if TEST in splits:
        placed = _keep_only(
            placed, [image.split != VALIDATION for image in placed], "for validation", account
        )
    return _without_outer_folders(placed, account)


def _without_outer_folders(placed: list[_ImageFile], account: Account) -> list[_ImageFile]:
    """Return the images without the outer `folders` that wrap all the classes.

    Images that lie loose in such a folder are left out, and named in the account.
    """
    folders = {image.folders for image in placed}
    outer = {own[:depth] for own in folders for depth in range(len(own))}
    shared = _shared_depth(folders - outer)
    placed = _keep_only(
        placed, [len(image.folders) > shared for image in placed], "in no class's folder", account
    )
    return [image._replace(folders=image.folders[shared:]) for image in placed]


def _shared_depth(folders: set[tuple[str, ...]]) -> int:
    """Return how many outer folders these all have in common."""
    is_shared = [len(set(names)) == 1 for names in zip(*folders, strict=False)]
    return [*is_shared, False].index(False)


def _keep_only(
    placed: list[_ImageFile], is_kept: list[bool], why: str, account: Account
) -> list[_ImageFile]:
    """Return the images that are marked as kept. The account names the others, and says why."""
    others = [image.path for image, kept in zip(placed, is_kept, strict=True) if not kept]
    in_use = {path.rpartition("/")[0] for path in {image.path for image in placed} - set(others)}
    # A folder that is left out whole is named in place of its images.
    names = (
        path if (folder := path.rpartition("/")[0]) in in_use or not folder else f"{folder}/"
        for path in others
    )
    account.leave_out(f"{counted(len(others), 'image')} left out, {why}", dict.fromkeys(names))
    return [image for image, kept in zip(placed, is_kept, strict=True) if kept]


def _level_of_classes(placed: list[_ImageFile], given: dict[str, list[str]], source: Path) -> int:
    """Return the depth of the folders that are the classes, counted from 0.

    Raises `AmbiguityError` if several depths could be, and the user has not chosen.
    """
    folders = sorted({image.folders for image in placed})
    depth = max(map(len, folders), default=1)
    levels = {f"level{level + 1}": level for level in range(depth)}
    if "label" in given:
        if given["label"][0] not in levels:
            raise unknown("level of folders called", given["label"][0], levels)
        return levels[given["label"][0]]

    def divides(level: int) -> bool:
        """Whether some folder holds more than one folder at this depth."""
        inner = {own[: level + 1] for own in folders if len(own) > level}
        return len(inner) > len({own[:level] for own in inner})

    plausible = [name for name, level in levels.items() if level == 0 or divides(level)]
    if len(plausible) == 1:
        return 0

    def classes(level: int) -> str:
        """List the names of the folders at this depth, for a message."""
        return some_of(sorted({own[level] for own in folders if len(own) > level}))

    raise AmbiguityError(
        f"{source}: its folders have folders of their own, and either could be the classes.",
        {f"for {classes(levels[name])}": {"columns": {"label": name}} for name in plausible},
    )


def _read_grey(name: str, account: Account) -> Image.Image:
    """Read an image as greys from 0 to 255, and shrink it to 28 × 28 if it is over 32 pixels.

    Transparency counts as white. The file is added to the account's checksum. Raises `InputError`
    if it cannot be read.
    """
    path = account.source / name
    data = read_bytes(path, MAX_IMAGE_BYTES)
    account.add_contents(name.encode(errors="replace") + data)
    try:
        with warnings.catch_warnings(action="ignore"):  # about its size or its metadata
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            ImageOps.exif_transpose(image, in_place=True)
            is_deep = image.mode.startswith(("I", "F"))
            if image.has_transparency_data and not is_deep:
                image = _on_white(image.convert("RGBA"), path)
            grey = image.convert("F")
    except InputError:
        raise
    except _DAMAGE as error:
        reason = "it is damaged" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"{path} cannot be read as an image: {reason}. Remove it.") from None
    if is_deep:
        lightest = float(np.asarray(grey).max())
        white = (1 if lightest <= 1 else 255) if image.mode == "F" else 2**16 - 1
        grey = grey.point(lambda value: value * (255 / white))
    return grey.resize(_SHRUNK, Image.Resampling.BOX) if max(grey.size) > _LARGEST_KEPT else grey


def _on_white(image: Image.Image, path: Path) -> Image.Image:
    """Lay a transparent image on white. Raise `InputError` if that leaves it blank."""
    shown = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if np.ptp(np.asarray(shown.convert("L"))) == 0 and np.ptp(np.asarray(image)[..., 3]) > 0:
        raise InputError(
            f"{path} has no contrast: it is white on a transparent background, which counts as "
            "white. Save the images on a dark background."
        )
    return shown
