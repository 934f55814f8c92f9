"""A small table of published means: a row for each, or a column for each material."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from analysis.comparison.targets import Mean, Point, Target
from analysis.scores.columns import MISSING
from engine.errors import InputError, unknown
from engine.files.tables import Row, number, read_rows
from engine.words import listed

MAX_MEANS, MAX_CURVES = 500, 12
_SPELLINGS = {
    "material": "material list measure curve",
    "moment": "moment moments presentation presentations trial trials",
    "phase": "phase",
    "condition": "condition",
    "since": "since",
    "mean": "mean means average value recall correct",
    "se": "se sem stderr standarderror",
    "sd": "sd standarddeviation",
    "n": "n",
    "synthetic": "synthetic",
}
_NAMES = {spelling: name for name, each in _SPELLINGS.items() for spelling in each.split()}
_EXPECTED = "It needs the columns material, moment and mean, and may have se."


def read_means(path: Path, materials: Iterable[str], conditions: Iterable[str]) -> Target:
    """The names in it may be spelled in any case, and with any punctuation."""
    materials, rows = list(materials), read_rows(path)
    spellings = _NAMES | {
        _plain(material + kind): f"{material}\n{_NAMES.get(kind, 'mean')}"
        for material in materials
        for kind in (
            "",
            "recall",
            *(each for each, name in _NAMES.items() if name in ("mean", "se", "sd")),
        )
        if _plain(material + kind) not in _NAMES
    }
    header = next((row for row in rows if sum(_plain(c) in spellings for c in row.cells) > 1), None)
    if header is None:
        raise InputError(f"{path} has no header of means. {_EXPECTED}")
    places, ignored = _columns(header, spellings, f"{path}, row {header.line}")
    body = [row for row in rows if row.line > header.line and row.cells != header.cells]
    if len(body) > MAX_MEANS:
        raise InputError(f"{path} has over {MAX_MEANS} means, the limit.")
    means: dict[tuple[Point, Point | None], Mean] = {}
    marks = set()
    says_percent = any(re.search("%|percent|pct", cell, re.I) for cell in header.cells)
    blank = []
    for row in body:
        try:
            if len(row.cells) > len(header.cells):
                raise InputError(
                    "it has more cells than headings. With decimal commas, use semicolons between "
                    "cells."
                )
            if not (own := list(_each_mean(row, places))):
                blank.append(row.line)
            for cells in own:
                mean = _mean(cells, materials, list(conditions))
                if means.setdefault((mean.point, mean.since), mean) is not mean:
                    raise InputError(
                        "this mean is given twice. Keep one, or add a condition column."
                    )
                says_percent |= "%" in cells["mean"]
                marks.add(cells.get("synthetic", "").casefold() in ("true", "yes", "1"))
        except InputError as error:
            raise InputError(f"{path}, row {row.line}: {error}") from None
    synthetic = True in marks
    label = f"{'Synthetic' if synthetic else 'Published'} means"
    target = Target.of_means(path.name, label, _as_shares(list(means.values()), says_percent, path))
    if len(target.curves) > MAX_CURVES:
        raise InputError(f"{path} has over {MAX_CURVES} curves, the limit.")
    left_out = ("Columns not used", ignored), ("Rows without a mean", blank)
    notes = tuple(f"{kind}: {listed(names)}." for kind, names in left_out if names)
    return replace(target, synthetic=synthetic, notes=notes)


def _plain(text: str) -> str:
    return re.sub(r"percent(age)?|pct|proportion|[\W_]", "", text.casefold())


def _columns(
    header: Row, spellings: Mapping[str, str], place: str
) -> tuple[dict[str, int], list[str]]:
    """A material's own column is named by the material, a newline, and what it holds."""
    places: dict[str, int] = {}
    ignored = []
    for at, heading in enumerate(header.cells):
        if name := spellings.get(_plain(heading)):
            if places.setdefault(name, at) != at:
                raise InputError(
                    f"{place}: {header.cells[places[name]]!r} and {heading!r} mean the same. "
                    "Remove one."
                )
        elif close := get_close_matches(_plain(heading)[:50], spellings, n=1, cutoff=0.8):
            raise InputError(
                f"{place}: {heading!r} is not a known column. Did you mean {close[0]!r}?"
            )
        elif heading:
            ignored.append(heading)
    is_wide = any(name.endswith("\nmean") for name in places)
    if not {"moment", "phase"} & places.keys() or not (
        is_wide or {"material", "mean"} <= places.keys()
    ):
        raise InputError(f"{place}: a column is missing. {_EXPECTED}")
    return places, ignored


def _each_mean(row: Row, places: Mapping[str, int]) -> Iterator[dict[str, str]]:
    cells = {
        k: text
        for k, at in places.items()
        if (text := row.cell(at)).casefold() not in MISSING - {"none"}
    }
    if {"material", "mean"} <= places.keys():
        if "mean" in cells:
            yield cells
        return
    for material in [name.removesuffix("\nmean") for name in cells if name.endswith("\nmean")]:
        own = {name.removeprefix(f"{material}\n"): text for name, text in cells.items()}
        yield own | {"material": material}


def _mean(cells: Mapping[str, str], materials: list[str], conditions: list[str]) -> Mean:
    def value(name: str, least: float = 0, is_whole: bool = False) -> float:
        found = number(cells[name].removesuffix("%").strip())
        if found is None or not least <= found < 100_000 or (is_whole and not found.is_integer()):
            raise InputError(f"the {name} is {cells[name]!r}, which is not possible.")
        return found

    def named(kind: str, names: list[str]) -> str:
        text = cells.get(kind, "")
        alike = [name for name in names if _plain(text) in (_plain(name), _plain(f"{name}recall"))]
        if text not in names and len(alike) != 1:
            raise unknown(kind, text, names)
        return text if text in names else alike[0]

    if ("moment" in cells) == ("phase" in cells):
        raise InputError("give a moment or a phase, and not both.")
    time, least = ("moment", 0) if "moment" in cells else ("phase", 1)
    condition = named("condition", conditions) if "condition" in cells else ""
    point = Point(named("material", materials), None, condition)

    def at(name: str) -> Point:
        whole = int(value(name, least, is_whole=True))
        return point._replace(moment=whole) if time == "moment" else point._replace(phase=whole)

    se = value("se") if "se" in cells else np.nan
    if "sd" in cells and "se" not in cells:
        if "n" not in cells:
            raise InputError("an sd needs the number of participants. Add a column n.")
        se = value("sd") / value("n", 1, is_whole=True) ** 0.5
    since = at("since") if "since" in cells else None
    if since == at(time):
        raise InputError(f"since must be another {time}.")
    return Mean(at(time), value("mean", -100 if since else 0), se, since)


def _as_shares(means: list[Mean], says_percent: bool, path: Path) -> list[Mean]:
    if len(means) < 2:
        raise InputError(f"{path} needs at least two means. {_EXPECTED}")
    if len({bool(each.point.condition) for each in means}) > 1:
        raise InputError(f"{path} names the condition of some means only. Name it for all or none.")
    sizes = np.abs([each.value for each in means])
    if sizes.max() > 100:
        raise InputError(f"{path} has a mean of {sizes.max():g}. Give proportions or percentages.")
    is_percent = says_percent or sizes.max() > 1
    if is_percent and not says_percent and (sizes.max() <= 12 or ((sizes > 0) & (sizes < 1)).any()):
        raise InputError(
            f"{path} may hold counts, or mix proportions with percentages. Give proportions, or "
            "put % in the heading."
        )
    scale = 100 if is_percent else 1
    if any(each.se > scale for each in means):
        raise InputError(f"{path} has errors on another scale than its means. Use the same.")
    return [each._replace(value=each.value / scale, se=each.se / scale) for each in means]
