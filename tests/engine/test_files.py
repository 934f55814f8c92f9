"""Simulation files and users' own material, as people write and save them."""

from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError, Run, Simulation, built_in_names, load
from engine.simulation.files import from_toml, save_simulation, to_toml

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def read(tmp_path):
    def read(content, name="mine.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name)

    return read


def sequences(simulation):
    return [list(sequence) for each in simulation.materials.values() for sequence in each]


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_survives_being_written_out(name, tmp_path):
    simulation = load(name)
    save_simulation(simulation, tmp_path / "copy.toml")
    again = load(tmp_path / "copy.toml")
    assert simulation.name == name
    assert not simulation.warnings()
    assert again.replace_unchecked(settings=simulation.settings) == simulation
    for condition in simulation.conditions:
        assert again.settings_for(condition) == simulation.settings_for(condition)


@given(st.lists(st.lists(st.text(min_size=1), min_size=2, max_size=4), min_size=1), st.text())
def test_any_symbols_survive_being_written_out(lines, name):
    simulation = Simulation.create(materials={name: lines})
    assert sequences(from_toml(to_toml(simulation), Path("copy.toml"))) == lines


@pytest.mark.parametrize("name", ["mine.txt", "mine.CSV"])
@pytest.mark.parametrize(
    "content",
    [
        "do ré mi\nfa sol\n",
        "do,ré,mi\r\nfa,sol,\r\n,,\r\n",
        "\n\ndo; ré; mi\n\nfa; sol",
        "# A tune\ndo ré mi\nfa sol",
        "do\tré\tmi\rfa\tsol",
        "do ré mi\nfa sol".encode("utf-8-sig"),
        "do ré mi\nfa sol".encode("utf-16"),
        "do ré mi\nfa sol".encode("cp1252"),
        "do re\u0301 mi\nfa sol",
    ],
)
def test_words(read, content, name):
    assert sequences(read(content, name)) == [["do", "ré", "mi"], ["fa", "sol"]]


@pytest.mark.parametrize("content", ["W5N\nZH\n", "W5N,,\nZH,,\n", '"W5N"\n"ZH"\n', "W,5,N\nZ,H"])
def test_characters(read, content):
    assert sequences(read(content, "mine.csv")) == [["W", "5", "N"], ["Z", "H"]]


@pytest.mark.parametrize(
    "content",
    [
        "input1,input2,target1,target2,target3\n1,0.5,0,1,1\n0,1,1,0,0\n",
        "My patterns\n\nInput 1;Input 2;Target 1;Target 2;Target 3\n1;0,5;0;1;1\n;;;;\n0;1;1;0;0\n",
        "sep=;\nINPUT_2;INPUT_1;OUTPUT_1;OUTPUT_2;OUTPUT_3;Notes\n0,50;1;0;1;1;x\n1;0;1;0;0",
    ],
)
def test_static_patterns(read, content):
    run = Run(read(content, "mine.csv"))
    assert run.settings.sizes[:2] == (2, 0)
    vectors = [[list(run.materials.codes[s]) for s in pair] for pair in sequences(run.simulation)]
    assert vectors == [[[1, 0.5], [0, 1, 1]], [[0, 1], [1, 0, 0]]]


def test_sequences_of_explicit_vectors_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["up", "low", 1, 0],
        ["up", "high", 0, 1],
        ["down", "high", 0, 1],
        ["Down", "low", 1, 0],
    ]
    for row in [["Sequence", "Symbol", "unit1", "unit2"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "mine.xlsx")
    simulation = load(tmp_path / "mine.xlsx")
    assert simulation.materials == {"up": (("low", "high"),), "down": (("high", "low"),)}
    assert simulation.codes == {"low": (1, 0), "high": (0, 1)}


def test_a_lone_column_of_activities_is_one_unit(read):
    run = Run(read("input1,input2,target\n1,0,0.25\n0,1,1\n", "mine.csv"))
    assert list(run.materials.codes["target 1"]) == [0.25]


def test_lists_of_paired_words(read):
    simulation = read("list,cue,target\nx,dog,sky\nx,cat,sea\ny,pig,sun\n", "mine.csv")
    assert simulation.materials == {"x": (("dog", "sky"), ("cat", "sea")), "y": (("pig", "sun"),)}


@pytest.mark.parametrize(
    ("pairs", "lists_of_cues", "method"),
    [(30, "ab", "recollections"), (31, "ab", "pseudopatterns"), (31, "aa", "pseudopatterns")],
)
def test_long_lists_of_pairs_get_pseudopatterns(read, tmp_path, pairs, lists_of_cues, method):
    rows = [
        f"{name},{cues}{number},{name}{number}\n"
        for name, cues in zip("xy", lists_of_cues, strict=True)
        for number in range(pairs)
    ]
    simulation = read("list,cue,target\n" + "".join(rows), "mine.csv")
    assert simulation.settings_for("refresh").refresh == method
    save_simulation(simulation, tmp_path / "again.toml")
    assert load(tmp_path / "again.toml").settings_for("refresh").refresh == method


def test_equal_cues_are_pointed_out_unless_they_are_tagged(read):
    simulation = read("the cat sat\na dog ran\nthe end came").with_settings(tag_units=0)
    assert len(simulation.warnings()) == 1
    assert "line 1 and line 3 both start with 'the'" in simulation.warnings()[0]
    assert not simulation.with_settings(tag_units=30).warnings()


MATERIALS = '\n[materials]\nA = "ab"\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "is empty"),
        ("a.txt", "Title\n\nthe cat sat", "Line 1 has only the symbol 'Title'"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        ("a.txt", "ab\n" * 501, "over 500 sequences"),
        ("a.txt", "ab" * 6000, "limit is 10,000"),
        ("a.txt", b"abcdefghij\n" * 2 * 2**20, "over 20 MB"),
        (
            "a.csv",
            "input1,input2,output1,output2\n1,0,1,2\n",
            "row 2: output2 is '2', not a number from 0 to 1",
        ),
        ("a.csv", "input1,input2,output1,output2\n1,0,1\n", "every row is incomplete"),
        ("a.csv", "input1,input2,output1,output2\n0,5,1,0,1\n", "row 2: there are more cells"),
        ("a.csv", "input1,inptu2,output1,output2\n1,0,1,0\n", "the column 'inptu2'"),
        ("a.csv", "sequence,dim1,dim2\nx,0.9,0\nx,0,1\n", "line 1 looks like a header"),
        ("a.toml", "seed = " + "9" * 5000, "not valid TOML"),
        ("a.toml", ".".join("a" * 60_000) + "=1", "nested too deeply"),
        ("a.xlsx", "not a workbook", "cannot be read as an Excel workbook"),
        ("a.toml", "", r"no \[materials\]"),
        ("a.toml", "[materials", "not valid TOML"),
        ("a.toml", "a = " + "[" * 9999, "nested too deeply"),
        ("a.toml", "format = 3" + MATERIALS, "Upgrade RSRN Lab"),
        ("a.toml", "replicatons = 2" + MATERIALS, "Did you mean 'replications'"),
        ("a.toml", "momentum = 0.9" + MATERIALS, r"put it under \[settings\]"),
        ("a.toml", "settings.momentun = 0.9" + MATERIALS, "Did you mean 'momentum'"),
        ("a.toml", "settings.hidden_units = 1000000" + MATERIALS, "less than or equal to 2000"),
        ("a.toml", "phases = [{learn = 'Z'}]" + MATERIALS, "no material 'Z'"),
        ("a.toml", "phases = [{lern = 'A'}]" + MATERIALS, "Did you mean 'learn'"),
        ("a.toml", "phases = [{epochs = 0}]" + MATERIALS, "phases 1: epochs"),
        ("a.toml", "changes = [{phase = 1, condition = 'x'}]" + MATERIALS, "no condition 'x'"),
        ("a.toml", "[materials]\nA = 3", "materials: A should be"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_named_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content, name)
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_files_in_format_1_still_open():
    run = Run(load(SAMPLES / "simulation-format-1.toml")).finish()
    assert run.settings.learning_rate == 0.02
    assert run.progress[1].epochs == 5
