"""Files of material that could be taken for something else, and folders of images."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import engine
from engine import InputError
from engine.files.options import AmbiguityError, as_flags

MATERIAL = Path(__file__).parents[1] / "samples" / "material"


def load(path, **options):
    return engine.load(MATERIAL / path, **options)


def readings(path):
    """The simulation under each option that the refusal suggests."""
    with pytest.raises(AmbiguityError) as refusal:
        load(path)
    return {as_flags(choice): load(path, **choice) for choice in refusal.value.choices.values()}


def sequences(simulation):
    return [" ".join(sequence) for own in simulation.materials.values() for sequence in own]


def examples(simulation, held_out):
    lists = (
        own for name, own in simulation.materials.items() if name.endswith("(test)") == held_out
    )
    return dict(pair for own in lists for pair in own)


def test_an_id_is_no_feature(tmp_path):
    noise = pd.read_csv(MATERIAL / "noise-with-participant_id.csv")
    clean = engine.from_examples(noise.iloc[:, 1:-1], noise.label)
    simulation = load("noise-with-participant_id.csv")
    np.testing.assert_allclose(simulation.codes.flat, clean.codes.flat)
    assert "as names or IDs: participant_id" in simulation.description
    noise.rename(columns={"participant_id": "bird"}).to_csv(tmp_path / "a.csv", index=False)
    found = readings(tmp_path / "a.csv")
    assert {flags: it.settings["item_units"] for flags, it in found.items()} == {
        "--column ignore=bird": 14,
        "--column feature=bird..m13": 15,
    }


def test_thousands_are_not_taken_for_fractions():
    simulation = readings("thousands.csv")["--decimal point"]
    assert simulation.codes["line 2"][0] > 0.6 > 0.1 > simulation.codes["line 5"][0]


def test_a_header_is_never_learned():
    assert sequences(load("plural.csv")) == ["dog bone", "cat milk"]
    assert sequences(load("pairs-cuecat.csv")) == ["dog hond", "cat kat", "car auto", "bed bed"]
    pairs = ["Hund dog", "Katze cat", "Maus mouse"]
    assert {flags: sequences(it) for flags, it in readings("pairs-ge.csv").items()} == {
        "--column cue=Wort --column target=Übersetzung": pairs,
        "--header-row 1": pairs,
        "--header-row 0": ["Wort Übersetzung", *pairs],
    }


@pytest.mark.parametrize(
    "header", ["Eins,Zwei,Drei", "A,B,C", "mot1,mot2,mot3", "My words\n\nFirst,Second,Third"]
)
def test_a_row_that_is_unlike_the_others_is_asked_about(tmp_path, header):
    (path := tmp_path / "a.csv").write_text(f"{header}\ndog,cat,owl\nsun,sky,sea")
    with pytest.raises(AmbiguityError) as refusal:
        load(path)
    simulation = load(path, **refusal.value.choices["to leave it out"])
    assert sequences(simulation) == ["dog cat owl", "sun sky sea"]


@pytest.mark.parametrize(
    ("name", "header", "rows"),
    [
        ("a.csv", "tiere", ["hund", "katze", "maus"]),
        ("a.csv", "list 1 of animals", ["hund", "katze", "maus"]),
        ("a.csv", "Code", ["W5NGP", "ZH4RT"]),
        ("a.csv", "zeile", ["the river turns", "the town sleeps"]),
        ("a.csv", "eins,zwei,drei", ["dog,cat,owl", "sun,sky,sea"]),
        ("a.csv", "eins,zwei,drei", ["dog,cat", "sun,sky,sea"]),
        ("a.csv", "wort,farbe", ["hund,braun", "farbe,bunt", "gras,grün"]),
        ("a.csv", "first,second,third", ["hour,minute,second", "sun,sky,sea"]),
        ("a.csv", "eins;zwei;drei", ["a;b;c", "d;e;f"]),
        ("a.txt", "eins\tzwei\tdrei", ["dog\tcat\towl", "sun\tsky\tsea"]),
        ("a.txt", "Tiere", ["hund", "katze", "maus"]),
        ("a.txt", "tiere:", ["hund", "katze", "maus"]),
        ("a.txt", "Zahlen", ["1384", "9021"]),
    ],
)
def test_an_unknown_header_over_words_is_asked_about(tmp_path, name, header, rows):
    (path := tmp_path / name).write_text("\n".join(rows))
    clean = sequences(load(path, header_row=0))
    path.write_text("\n".join([header, *rows]))
    with pytest.raises(AmbiguityError, match="line 1 looks like a header") as refusal:
        load(path)
    assert sequences(load(path, **refusal.value.choices["to leave it out"])) == clean


def test_a_spreadsheet_s_header_is_asked_about_also_when_it_is_read_as_letters(tmp_path):
    (path := tmp_path / "a.csv").write_text("tiere\nhund\nmaus")
    with pytest.raises(AmbiguityError, match="line 1 looks like a header"):
        load(path, unit="letters")
    assert sequences(load(path, unit="letters", header_row=1)) == ["h u n d", "m a u s"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "W5NGP\nZH4RT\nB7KLM"),
        ("a.csv", "a,b,c\nd,e,f\ng,h,i"),
        ("a.csv", "do,re,mi\nmi,fa,sol\nla,si,do"),
        ("a.csv", "The river turns\nThe town sleeps\nA heron waits"),
        ("a.txt", "memory\nflights\nbanana"),
        ("a.txt", "do re mi\nfa sol la\nsi ut ti"),
    ],
)
def test_a_first_row_that_is_plainly_material_is_not_asked_about(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert len(sequences(load(tmp_path / name))) == 3


def test_a_read_me_is_not_learned():
    with pytest.raises(AmbiguityError, match=r"--sheet README .* --sheet data"):
        load("readme-first.xlsx")
    assert load("readme-first.xlsx", sheet="data").labels == ("setosa", "versicolor", "virginica")


def test_labels_may_look_like_each_other_or_like_missing_values(tmp_path):
    assert load("labels-case.csv").labels == ("AA", "Aa", "aa")
    assert load("labels-na.csv").labels == ("ka", "ma", "na")
    (tmp_path / "a.csv").write_text((MATERIAL / "labels-na.csv").read_text().upper())
    assert [it.labels for it in readings(tmp_path / "a.csv").values()] == [
        ("KA", "MA"),
        ("KA", "MA", "NA"),
    ]


def test_validation_rows_are_neither_learned_nor_tested():
    simulation, split = load("split-val.csv"), pd.read_csv(MATERIAL / "split-val.csv").split
    for name, held_out in ("train", False), ("test", True):
        rows = split.index[split == name]
        assert set(examples(simulation, held_out)) == {f"line {row + 2}" for row in rows}


def test_incomplete_rows_are_left_out_and_counted(tmp_path):
    table = pd.DataFrame({"species": ["adelie", "gentoo"] * 6, "bill": np.linspace(30, 50, 12)})
    table = table.assign(sex=["f", None] * 6, mass=[3.5, 4.5, 4] * 4)
    table.loc[3, "bill"] = table.loc[6, "species"] = None
    table.to_csv(tmp_path / "a.csv", na_rep="NA")
    assert "2 rows left out as incomplete: 5 and 8." in load(tmp_path / "a.csv").description
    table.assign(age=[1.5, 2, 3, None] * 2 + [None] * 4).to_csv(tmp_path / "a.csv")
    assert list(readings(tmp_path / "a.csv")) == ["--column ignore=age", "--skip-rows incomplete"]


def test_a_poem_is_read_from_any_text_and_from_nothing_else():
    assert sequences(load("poem.csv"))[1] == "And every lamp sleeping in the town"
    assert "WINDOWS-1252 text" in load("poem-1251.txt").description
    words = (MATERIAL / "poem-1251.txt").read_text("cp1251").lower().split()
    assert " ".join(sequences(load("poem-1251.txt", encoding="cp1251"))).lower().split() == words
    assert len(sequences(load("poem.csv", skip_rows="2"))) == 2
    with pytest.raises(InputError, match="Rich Text"):
        load("poem.rtf")


def test_a_mistyped_state_is_refused_but_a_stored_grammar_opens(tmp_path):
    text, path = (MATERIAL / "grammar-typo.toml").read_text(), tmp_path / "a.toml"
    with pytest.raises(InputError, match="the states 22 and 4 have no way out"):
        load("grammar-typo.toml")
    path.write_text(text.replace("22", "2"))
    with pytest.raises(InputError, match="nothing leads from the first state, 0, to 9"):
        load(path)
    path.write_text(f"format = 1\n{text}")
    assert "Q" in load(path).replace(seed=2).grammars["mine"].alphabet


def test_a_simulation_file_can_say_how_its_examples_are_read(tmp_path):
    shutil.copy(MATERIAL / "thousands.csv", tmp_path)
    (tmp_path / "a.toml").write_text('examples = { file = "thousands.csv", decimal = "point" }')
    assert load(tmp_path / "a.toml").codes == load("thousands.csv", decimal="point").codes


def test_the_command_says_what_it_read_and_can_repeat_that(rsrn, blank_figures):
    brief = "--only", "none", "--set", "max_epochs=1", "--workers", 1, "--out", "a"
    reading = "--encoding", "cp1251", "--as", "letters", "--skip-rows", 3
    first = rsrn("simulate", MATERIAL / "poem-1251.txt", *reading, *brief)
    assert "2 lines of CP1251 text" in first.err
    assert "2 lines of CP1251 text" in Path("a/report.html").read_text(encoding="utf-8")
    assert engine.load("a/reading.json").materials == engine.load("a/simulation.toml").materials
    assert "does nothing" in rsrn("simulate", "digits", "--sheet", "a").err


def test_a_stored_reading_does_not_name_the_users_home(rsrn, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(Path("jane").absolute()))
    Path("jane").mkdir()
    Path("jane/lines.txt").write_text("a b c\nd e f\n")
    brief = "--only", "none", "--set", "max_epochs=1", "--workers", 1, "--out", "a"
    rsrn("simulate", "jane/lines.txt", *brief)
    assert "jane" not in Path("a/reading.json").read_text(encoding="utf-8")
    assert engine.load("a/reading.json").materials == engine.load("jane/lines.txt").materials


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    with tarfile.open(MATERIAL / "images.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("layout", ["train-val-test", "class-then-split", "wrapped"])
def test_the_folders_split_is_honoured(images, layout):
    simulation = load(images / f"img-{layout}")
    for name, held_out in ("train", False), ("test", True):
        found = examples(simulation, held_out)
        assert sorted(found.values()) == ["circle"] * 3 + ["square"] * 3
        assert all({name, label} <= set(path.split("/")) for path, label in found.items())


@pytest.mark.parametrize(
    ("layout", "counts", "named"),
    [
        ("checkpoints", {"circle": 5, "square": 5}, "circle/.ipynb_checkpoints"),
        ("other", {"circle": 9, "square": 9, "triangle": 5}, "triangle (5)"),
        ("underscore", {"_background": 5, "circle": 5, "square": 5}, "_background (5)"),
        ("testflat", {"circle": 3, "square": 3}, "4 images left out, in no class's folder: test/"),
    ],
)
def test_every_image_is_used_or_named(images, layout, counts, named):
    simulation = load(images / f"img-{layout}")
    labels = [*examples(simulation, False).values(), *examples(simulation, True).values()]
    assert pd.Series(labels).value_counts().to_dict() == counts
    assert named in simulation.description


def test_each_image_is_scaled_by_its_own_depth(images):
    codes = load(images / "img-16").codes
    assert min(np.ptp(codes[name]) for name in codes if "/" in name) > 0.5


def test_an_image_without_contrast_or_with_damage_is_refused(images, tmp_path):
    with pytest.raises(InputError, match="no contrast"):
        load(images / "img-white-on-clear")
    folder = shutil.copytree(images / "img-underscore", tmp_path / "a")
    noise = np.random.default_rng(0).integers(256, size=(400, 400), dtype=np.uint8)
    Image.fromarray(noise).save(path := folder / "circle" / "torn.png")
    path.write_bytes(path.read_bytes()[:50_000].ljust(path.stat().st_size, b"\0"))
    with pytest.raises(InputError, match=r"torn\.png cannot be read as an image"):
        load(folder)
    assert load(folder, columns={"ignore": ["torn.png", "_background"]}).labels == (
        "circle",
        "square",
    )


def test_folders_within_classes_are_asked_about_and_a_class_may_be_a_train(images, tmp_path):
    for name in "land/car", "land/train", "sea/ship":
        shutil.copytree(images / "img-underscore" / "circle", tmp_path / name)
    assert [it.labels for it in readings(tmp_path).values()] == [
        ("land", "sea"),
        ("car", "ship", "train"),
    ]
    assert load(tmp_path / "land").labels == ("car", "train")
