"""However a clean table or folder of images is dressed up, it gives the same result.

Or else it is refused, and an option that the refusal suggests gives that result.
"""

import csv
import os
import random
from typing import NamedTuple

import numpy as np
import openpyxl
import pytest
from PIL import Image

import engine
from analysis import open_scores
from analysis.comparison.means_table import read_means
from engine import InputError
from engine.files.options import AmbiguityError, combined
from engine.files.reader import read_table
from engine.files.roles import PARTICIPANT, Role

SEEDS = range(int(os.environ.get("RSRN_READER_SEEDS", 8)))


class Share(float):
    """A proportion, which may also be written as a percentage."""


def scores(path, **options):
    trials = open_scores(path, **options).trials
    return sorted(
        zip(trials.participant, trials.group, trials.moment, trials.correct.round(9), strict=True)
    )


def means(path, **options):
    target = read_means(path, ["AB", "AC"], [], **options)
    points = [mean.point for mean in target.means]
    return sorted(zip(points, target.values.round(9), target.errors.round(9), strict=True))


def material(path, **options):
    simulation = engine.load(path, **options)
    codes, is_ordered = simulation.codes, "mass (g)" not in simulation.description.lower()

    def meaning(symbol):
        if symbol not in codes or symbol in simulation.labels:
            return symbol
        values = codes[symbol].astype(float).round(4).tolist()
        return values if is_ordered else sorted(values)  # features in the order of their columns

    return sorted(
        (name, repr([*map(meaning, sequence)]))
        for name, sequences in simulation.materials.items()
        for sequence in sequences
    )


def trials(path, **options):
    roles = [PARTICIPANT, Role("outcome", required=True, numeric=True), Role("within", many=True)]
    named = combined({"columns": {"outcome": "latency", "within": "list"}}, options)
    table = read_table(path, roles, **named)
    columns = table["participant"].labels(), table["within"].labels(), table["outcome"].numbers()
    return sorted(zip(*columns, strict=True), key=str)


class Kind(NamedTuple):
    read: object
    header: list
    rows: object  # from a generator
    takes_numbers: bool = True  # whether a further column of numbers is none of its business


def share(draw):
    return Share(draw.choice([0.25, 0.5, 0.75, 1, 1]))


PEOPLE = ["Zoé", "007", "7", "Max", "p5", "NA"]
WORDS = ["mean", "café", "sky", "total", "owl", "sea", "dog", "cat", "sun", "elm", "fig", "oak"]
KINDS = {
    "long scores": Kind(
        scores,
        ["participant", "group", "moment", "old_recall"],
        lambda d: [[p, n % 2 + 1, m, share(d)] for n, p in enumerate(PEOPLE) for m in (1, 5)],
    ),
    "wide scores": Kind(
        scores,
        ["participant", "group", "old_1", "old_5"],
        lambda d: [[p, n % 2 + 1, share(d), share(d)] for n, p in enumerate(PEOPLE)],
    ),
    "means": Kind(
        means,
        ["material", "moment", "mean", "se"],
        lambda d: [[m, t, share(d), Share(0.008)] for m in ("AB", "AC") for t in (1, 5, 20)],
    ),
    "trials": Kind(
        trials,
        ["participant", "list", "latency"],
        lambda d: [
            [p, m, d.randint(900, 3000) + d.choice([0, 0, 0.5])] for p in PEOPLE[:5] for m in "AB"
        ],
    ),
    "pixels": Kind(
        material,
        ["label", "split", "pixel1", "pixel2", "pixel10"],
        lambda d: [
            [label, split, *(d.uniform(-9, 9) for _ in range(3))]
            for label in ("oak", "élan")
            for split in ("train", "train", "test")
        ],
    ),
    "measurements": Kind(
        material,
        ["species", "split", "mass (g)", "wing"],
        lambda d: [
            [label, split, d.randint(800, 4000), d.randint(300, 600) / 10]
            for label in ("duck", "goose")
            for split in ("train", "train", "test")
        ],
        takes_numbers=False,
    ),
    "patterns": Kind(
        material,
        ["list", "input1", "input2", "input3", "target1", "target2"],
        lambda d: [[name, *(d.randint(0, 100) / 100 for _ in range(5))] for name in "AABB"],
    ),
    "pairs": Kind(
        material,
        ["list", "cue", "target"],
        lambda d: [[name, *d.sample(WORDS, 2)] for name in "AABB"],
    ),
    "items": Kind(
        material,
        ["sequence", "item1", "item2", "item3"],
        lambda d: [[name, *d.sample(WORDS, 3)] for name in "ABCD"],
    ),
}
HEADINGS = [
    *("", "id", "notes", "95% CI", "% done", "Age", "T1", "5", "2024", "Unnamed: 0", "rating1"),
    *("Total", "response", "category", "subject", "trial", "Größe, cm", "a;b", "value", "old"),
]
TITLES = [["Results"], ["Experiment 2, June; final"], ["Exported", "2024-06-01"], [], ["# a, b"]]


def dress_up(kind, rows, draw):
    """Return the rows of a sheet that holds the same table as these."""
    header = [
        draw.choice([h, h.upper(), f" {h.title()}", h.replace("_", " ")]) for h in kind.header
    ]
    rows = [list(row) for row in draw.sample(rows, len(rows))]
    if draw.random() < 0.3 and any(isinstance(cell, float) for cell in rows[0]):
        word = draw.choice(["Mean", "Total", "Average (all)", "SD"])
        rows.append([word, *(cell if isinstance(cell, float) else "" for cell in rows[0][1:])])
    # Of "List" and "list", a user who names one means that one.
    twin = draw.choice(header if kind.read is not trials else header[:1])
    for heading in draw.sample([*HEADINGS, twin], draw.randint(0, 3)):
        fill = draw.choice([["x", "y, z", "é"], [""], *[[1, 2.5, 80]] * kind.takes_numbers])
        header.append(heading)
        for row in rows:
            row.append(draw.choice(fill))
    order = draw.sample(range(len(header)), len(header))
    if not header[order[-1]]:  # cells past the last heading may have shifted, and are refused
        order.sort(key=lambda at: bool(header[at]))
    header, *rows = ([row[at] for at in order] for row in [header, *rows])
    for extra in draw.sample([[], header, [""] * len(header)], draw.randint(0, 2)):
        rows.insert(draw.randint(0, len(rows)), extra)
    notes = [["Note: all were tested in June."]] if draw.random() < 0.2 else []
    return [*draw.sample(TITLES, draw.randint(0, 2)), header, *rows, *notes]


def save_text(path, rows, draw):
    marks = draw.choice([",.", ".,", " ,", "\u202f,", "'.", "_.", "_,"])
    minus, percent = draw.choice("-−"), draw.choice([None, None, "%", " %"])
    encoding = draw.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])

    def written(cell):
        if isinstance(cell, str):
            return cell
        value, sign = (
            (round(100 * cell, 6), percent) if percent and type(cell) is Share else (cell, "")
        )
        text = f"{value:,}".translate(str.maketrans(",.-", marks + minus)).replace("_", "") + sign
        return text.replace("−", "-").replace("\u202f", "\xa0") if encoding == "cp1252" else text

    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(
            file,
            delimiter=draw.choice(",;\t|"),
            lineterminator=draw.choice(["\n", "\r\n", "\r"]),
            quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows([*map(written, row)] for row in rows)


def save_workbook(path, rows, draft, draw):
    book = openpyxl.Workbook()
    book.remove(book.active)
    others = {
        "Read me": [["Measured at the station"]],
        "draft": draft,
        "hidden": draft,
        "empty": [],
    }
    sheets = [("data", rows), *draw.sample(sorted(others.items()), draw.randint(0, 3))]
    number_format, margin = draw.choice(["General", "0%"]), [None] * draw.randint(0, 1)
    for name, own in draw.sample(sheets, len(sheets)):
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for number, row in enumerate(own, 1):
            for column, value in enumerate(margin + row, 1):
                cell = sheet.cell(number, column, float(value) if type(value) is Share else value)
                cell.number_format = number_format if type(value) is Share else "General"
    book.active = book["data"]
    book.save(path)


def outcomes(read, path, options, depth=4):
    """Yield the result or, after a refusal, the results under the options that it suggests."""
    try:
        yield read(path, **options)
    except AmbiguityError as refusal:
        assert "\n" not in str(refusal)
        for choice in refusal.choices.values() if depth else ():
            if choice.get("units") != "count:N":
                yield from outcomes(read, path, combined(options, choice), depth - 1)
    except InputError:
        if not options:
            raise


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", KINDS)
def test_a_table_gives_the_clean_result_or_asks(tmp_path, name, seed):
    kind, draw = KINDS[name], random.Random(f"{name} {seed}")
    rows = kind.rows(draw)
    with (tmp_path / "clean.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([kind.header, *rows])
    dressed = dress_up(kind, rows, draw)
    if draw.random() < 0.35:
        path = tmp_path / "dressed.xlsx"
        save_workbook(path, dressed, [kind.header, *kind.rows(draw)], draw)
    else:
        save_text(path := tmp_path / draw.choice(["dressed.csv", "dressed.TXT"]), dressed, draw)
    assert kind.read(tmp_path / "clean.csv") in outcomes(kind.read, path, {})


def save_image(path, greys, draw):
    """Save greys from 0 to 255 without loss, in any depth and format."""
    image = Image.fromarray(greys)
    deep = Image.fromarray(greys.astype(np.uint16) * 257)
    image, ending = draw.choice(
        [
            *((image, ending) for ending in ("png", "PNG", "bmp", "pgm", "tiff", "gif")),
            *((image.convert("RGB"), ending) for ending in ("png", "ppm", "tga")),
            *((deep, ending) for ending in ("png", "tif", "pgm")),
            (image.convert("RGBA"), "png"),
            (Image.fromarray(greys.astype(np.float32) / 255), "tif"),
        ]
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path.with_suffix(f".{ending}"))


def images(path, **options):
    simulation = engine.load(path, **options)
    return sorted(
        (name, label, (255 * simulation.codes[image]).round().tolist())
        for name, pairs in simulation.materials.items()
        for image, label in pairs
    )


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_a_folder_of_images_gives_the_clean_result_or_asks(tmp_path, seed):
    draw, generator = random.Random(seed), np.random.default_rng(seed)
    classes = draw.sample(["oak", "_other", "test tube", "élan", "7", "my.class"], 3)
    train, test = draw.choice([("train", "test"), ("Training", "Testing"), ("train_set", "val")])
    layout = draw.choice(
        [
            *("{split}/{label}", "{label}/{split}", "{split}/{label}/images"),
            *("{split}/{split}/{label}", "{split}/images/{label}", "{split}/{label}/day {day}"),
        ]
    )
    top = tmp_path / "dressed"
    within = top / draw.choice(["", "data", "archive/test data"])

    def greys():
        return generator.integers(120, size=(6, 6), dtype=np.uint8)

    for label in classes:
        for number, (split, plain) in enumerate([(train, "train")] * 3 + [(test, "test")] * 2):
            own = greys()
            own[0, :2] = 0, 255
            (tmp_path / "clean" / plain / label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(own).save(tmp_path / "clean" / plain / label / f"{number}.png")
            folder = within / layout.format(split=split, label=label, day=number % 2)
            save_image(folder / str(number), own, draw)
            if draw.random() < 0.2:
                save_image(folder / ".ipynb_checkpoints" / str(number), own, draw)
                (folder / draw.choice(["notes.txt", "Thumbs.db", "._0.png"])).write_text("x")
        if test != "val" and seed % 2:
            save_image(
                within / layout.format(split="valid", label=label, day=0) / "0", greys(), draw
            )
    for stray in draw.sample(["preview", "__MACOSX/oak/0", "unsorted/0"], draw.randint(0, 2)):
        save_image(draw.choice([top, within]) / stray, greys(), draw)
    assert images(tmp_path / "clean") in outcomes(images, top, {})
