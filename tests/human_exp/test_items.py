"""Items from a table, their rotation and order, criteria, scoring, and their analysis."""

import codecs
import shutil
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path
from random import Random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.errors import InputError
from human_exp import Protocol, Study, load_design
from human_exp.protocol import declarations
from human_exp.protocol.analysis_plan import describe
from human_exp.protocol.item_files import load_picture
from human_exp.protocol.items import Stimulus
from human_exp.protocol.reading import DESIGNS
from human_exp.protocol.script import Script
from human_exp.session.interface import ENTER
from human_exp.session.ordering import without_repeats
from human_exp.trials.table import trial_table
from tests.human_exp.people import Person, edit, events, refused, sit
from tests.manual import write_files

ENDLESS = """trials = ["pair"]
blocks = 3
[[testing]]
name = "again"
material = "first"
trials = ["cued"]
criterion = 0.5
show_again = false
[[testing]]
name = "final"
"""


@pytest.fixture
def example(rsrn):
    """The manual's design, with its table of words, in the current folder."""
    write_files("designs.md")
    return Path("interference.toml")


def table_of(folder, protocol, script=lambda person, question: None):
    session = sit(Study.create(folder, protocol), "1", Person(script))
    return trial_table([session], protocol)


@pytest.mark.parametrize("saved_as", ["semicolons", "title", "utf-16", "workbook"])
def test_a_table_as_people_save_it_gives_the_same_study(example, saved_as):
    clean, text = load_design(example).arms, Path("words.csv").read_text()
    if saved_as == "semicolons":
        untidy = (
            text.replace(",", " ; ").replace("cue", "Cue").replace("ribbon ; low", "ribbon;Ｌow")
        )
        Path("words.csv").write_text(untidy + ";;;\n\n", newline="\r\n")
    elif saved_as == "title":
        Path("words.csv").write_text(f"Words of experiment 2\n\n{text}", encoding="utf-8-sig")
    elif saved_as == "utf-16":
        Path("words.csv").write_bytes(
            codecs.BOM_UTF16_LE + text.replace(",", "\t").encode("utf-16-le")
        )
    else:
        workbook = openpyxl.Workbook()
        workbook.active.append(["Read", "me"])
        workbook.active.append(["some", "notes"])
        sheet = workbook.create_sheet("Words")
        for line in text.splitlines():
            sheet.append(line.split(","))
        workbook.save("words.xlsx")
        edit(example, "words.csv", "words.xlsx")
        with pytest.raises(InputError, match=r"under \[reading\]"):
            load_design(example)
        edit(example, "typos = 1", 'typos = 1\nreading = { sheet = "Words" }')
    assert Study.create("s", load_design(example)).protocol.arms == clean


def test_items_keep_their_case_spaces_and_signs(example):
    words = "T-shirt", "o'clock", "ice cream", "NA", "007", "Straße", "null", "1.50"
    rows = (f"cue{n},{word},other{n},any" for n, word in enumerate(words))
    Path("words.csv").write_text("\n".join(["cue,first,second,kind", *rows]), encoding="utf-8")
    answers = table_of("s", load_design(example)).query("asked")
    assert sorted(answers.expected) == sorted(answers.answer) == sorted(words)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("words.csv", "thunder", "", "row 3 of the items has no first"),
        ("words.csv", "basket", "Anchor", "two sequences start with"),
        ("words.csv", "thunder", "a|b", "row 3"),
        ("words.csv", "thunder", "x" * 41, "limit of 40"),
        ("words.csv", "anchor", "anchor.png", "no file"),
        ("words.csv", "anchor", "../anchor.png", "beside the protocol"),
        ("words.csv", "pillow", "pillow.png", "nobody can type"),
        ("words.csv", "imagery\n", "imagery\n" + "a,b,c,d\n" * 500, "the limit is 500"),
        ("words.csv", "imagery", "pairing", "Rename the factor"),
        ("design", '"words.csv"', '"word.csv"', "no file"),
        ("design", '"words.csv"', '"/words.csv"', "beside the protocol"),
        ("design", '["cue", "first"]', '["cue", "frist"]', "Did you mean 'first'"),
        ("design", 'pairing = "changed"', 'pairing = "change"', "Did you mean 'changed'"),
        ("design", ', where = { pairing = "changed" }', "", "would have no effect"),
        ("design", '"kept"] }', '"kept", "third"] }\ncolumn = "imagery"', "2 lists"),
        ("design", 'levels = ["changed", "kept"]', 'levels = ["changed", "high"]', "one factor"),
        ("design", 'expect = "lower"', 'expect = "lower"\noutcome = "rt"', "no outcome 'rt'"),
        ("design", 'expect = "lower"', 'expect = "lower"\nmoments = [1]', "needs moment 1"),
        ("design", '["pair"]', '["pairs"]', "Did you mean 'pair'"),
        ("design", '["pair"]', '["rating"]', "should follow"),
        ("design", "deadline = 15", "deadlin = 15", "Did you mean 'deadline'"),
        ("design", "deadline = 15", "deadline = 0", "deadline should"),
        ("design", '"cued", deadline = 15', '"choice", options = 9', "only 8 items"),
        ("design", '"cued", deadline = 15', '"choice", keys = "F"', "2 different letters"),
        ("design", '"cued", deadline = 15', '"choice"', "typos would have no effect"),
        ("design", '"cued", deadline = 15', '"both"', "needs two materials"),
        ("design", '"rating"', '{ kind = "rating", name = "correct" }', "another name"),
        ("design", 'kind = "test"', "blocks = 1", "needs a test"),
        ("design", "labels =", "#", "or each material a label"),
        ("design", "typos = 1", 'accept = { sofa = "couch" }', "is no item"),
        ("design", "typos = 1", "tested_once = true", "no effect"),
        ("design", "typos = 1", 'marker_port = "socket://x:1"', "a port of the computer"),
        ("design", "blocks = 3", 'blocks = 3\norder = "blocked"', "no effect"),
        ("design", "blocks = 3", "criterion = 0.8", "needs a recall"),
        (
            "design",
            'trials = ["pair"]\nblocks = 3\n\n[[testing]]\nname = "final"',
            ENDLESS,
            "never end",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_gets_one_line_and_makes_no_study(rsrn, example, file, old, new, words):
    edit(example if file == "design" else Path(file), old, new)
    refused(rsrn("study", "new", "s", "--design", example), "interference.toml", words)
    assert not Path("s").exists()


def test_the_table_and_the_pictures_are_part_of_the_hash(tmp_path):
    folder = Study.create(tmp_path / "s", load_design("recognition")).folder
    before = Script.read(folder)
    edit(folder / "recognition.csv", ",", " , ")
    assert Script.read(folder).hash == before.hash
    edit(folder / "recognition.csv", "pillow", "cushion")
    shutil.copyfile(folder / "pictures/shape-02.png", folder / "pictures/shape-01.png")
    differences = before.differences(Script.read(folder))
    assert '"pillow" -> "cushion"' in differences and "picture pictures/shape-01.png" in differences
    (folder / "pictures/shape-03.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    with pytest.raises(InputError, match="cannot be read as a picture"):
        Script.read(folder)


@pytest.mark.parametrize(
    ("mode", "colour", "seen"),
    [("RGBA", (0, 0, 0, 0), 255), ("I;16", 128 * 257, 128), ("L", 40, 40)],
)
def test_a_picture_is_shown_on_white_by_its_own_depth(tmp_path, mode, colour, seen):
    Image.new(mode, (400, 200), colour).save(tmp_path / "a.png")
    picture = load_picture(tmp_path / "a.png", 100)
    assert (picture.size, picture.getpixel((5, 5))) == ((100, 50), (seen,) * 3)


def test_every_item_serves_at_every_level_and_each_kind_of_item_equally(example):
    protocol, served = load_design(example), Counter()
    assert [cell.group for cell in protocol.cells] == [1, 2]
    study = Study.create("s", protocol)
    for name in "ab":
        table = trial_table([sit(study, name)], protocol)
        tested = table[table.test == "final"]
        assert set(
            Counter(zip(tested.factor_pairing, tested.factor_imagery, strict=True)).values()
        ) == {2}
        changed = set(tested[tested.factor_pairing == "changed"].cue)
        assert set(table[table.material == "second"].cue) == changed
        served.update(zip(tested.cue, tested.factor_pairing, strict=True))
    assert list(served.values()) == [1] * 16


def test_named_lists_rotate_whole_and_take_their_levels_columns():
    protocol = load_design("mixed-lists")
    for group, interfering in (1, "1"), (2, "2"):
        stimuli = protocol.arm("interference", group).stimuli
        cues = {stimulus.items[0] for stimulus in stimuli["first"]}
        for stimulus in stimuli["second"]:
            is_a_c = stimulus.factors["pair_type"] == "A-C"
            assert (
                is_a_c == (stimulus.items[0] in cues) == (stimulus.factors["list"] == interfering)
            )


def test_materials_are_blocked_interleaved_or_mixed(tmp_path):
    study = Study.create(tmp_path / "s", protocol := load_design("blocked-interleaved"))
    runs = {}
    for name in "abc":
        trials = trial_table([sit(study, name)], protocol).drop_duplicates("trial")
        for phase, own in trials.groupby("phase"):
            runs[own.condition.iloc[0], phase] = [len(list(r)) for _, r in groupby(own.material)]
        assert not any(a == b for a, b in pairwise(trials.sequence))
    assert (runs["blocked", "training"], runs["interleaved", "training"]) == ([36, 36], [1] * 72)
    assert 4 < len(runs["blocked", "final"]) < 15  # of 18 trials, so neither of those


@pytest.mark.parametrize("avoid", [True, False])
def test_no_pair_ends_one_block_and_begins_the_next(tmp_path, avoid):
    learning = [{"name": "learn", "trials": ["pair"], "blocks": 40}]
    learning.append({"name": "final", "kind": "test", "trials": ["cued"]})
    materials = {"old": ["cat pen", "dog ink", "fox map"]}
    protocol = Protocol(
        materials=materials, learning=learning, practice_sequence="", avoid_repeats=avoid
    )
    cues = table_of(tmp_path / "s", protocol).cue
    assert any(a == b for a, b in pairwise(cues)) != avoid
    assert len({tuple(cues[start : start + 3]) for start in range(0, 120, 3)}) == 6


@given(st.integers(3, 12), st.integers(1, 3), st.booleans(), st.integers(0, 10**6))
def test_no_cue_comes_twice_running_though_lists_share_it(cues, lists, in_turns, seed):
    random = Random(seed)
    order = [[Stimulus(str(m), f"cue{c} word{m}", {})] for c in range(cues) for m in range(lists)]
    if not in_turns:
        random.shuffle(order)
    mended = without_repeats(order, order[0][0], random.random, keep_materials=in_turns)
    assert sorted(group[0].sequence for group in mended) == sorted(g[0].sequence for g in order)
    assert all(a[0].items[0] != b[0].items[0] for a, b in pairwise([order[0], *mended]))
    assert not in_turns or [g[0].material for g in mended] == [g[0].material for g in order]


@pytest.mark.parametrize(("wrong", "rounds"), [([5], 1), ([6, 5], 2), ([9, 8, 7, 6, 6], 5)])
def test_a_criterion_below_100_per_cent_ends_a_part_and_so_do_its_most_rounds(
    tmp_path, wrong, rounds
):
    marks = iter([True, *(index >= errors for errors in wrong for index in range(20))])
    person = Person(lambda _, q: q.kind == "cued" and not next(marks, True) and [" ", ENTER])
    session = sit(Study.create(tmp_path / "s", load_design("mixed-lists")), "1", person)
    assert (session.status, session.rounds) == ("complete", rounds)
    assert sum(e["text"] == "again_criterion" for e in events(session, "instructed")) == rounds - 1


def test_a_list_is_shown_again_as_it_was_last_shown(tmp_path):
    learning = [
        {"name": "first", "trials": ["show"], "blocks": 1},
        {"name": "then", "trials": ["pair"], "blocks": 1},
        {"name": "rounds", "trials": ["cued"], "criterion": 0.5, "blocks": 2},
        {"name": "final", "kind": "test", "trials": ["cued"]},
    ]
    protocol = Protocol(materials={"old": ["cat pen"]}, learning=learning, practice_sequence="")
    table = table_of(tmp_path / "s", protocol, lambda _, q: q.sequence and [" ", ENTER])
    assert list(table[table.phase == "rounds"].task) == ["cued", "pair", "cued"]


@pytest.mark.parametrize(
    ("typed", "lenient"),
    [
        *[(typo, True) for typo in ("pilow", "pillwo", "Pillows", "billow", "cushion", "cusion")],
        *[(other, False) for other in ("pilo", "willow", " ")],
    ],
)
@pytest.mark.parametrize("forgiving", [True, False])
def test_a_typo_or_an_accepted_answer_is_right_but_another_item_is_not(typed, lenient, forgiving):
    scoring = {"typos": 1, "accept": {"Pillow": "cushion"}} if forgiving else {}
    materials = {"old": ["anchor pillow", "basket cat"], "new": ["candle willow"]}
    scorer = Protocol(materials=materials, practice_sequence="", **scoring).scorer
    assert scorer.is_right(typed, "pillow") == (lenient and forgiving)
    assert not scorer.is_exact(typed, "pillow") and not scorer.is_right("car", "cat")


def test_a_forgiven_typo_gets_the_feedback_of_a_right_answer(tmp_path):
    person = Person(lambda _, q: q.kind == "cued" and [*q.expected, "s", ENTER])
    session = sit(Study.create(tmp_path / "s", load_design("mixed-lists")), "1", person)
    assert {(recall.correct, recall.correct_strict) for recall in session.recalls} == {
        (True, False)
    }
    assert {f.style for f in person.frames if f.role == "correction"} == {"right"}


def test_the_items_columns_ratings_and_contrasts_reach_the_description(example):
    both = {"pairing": ["changed", "kept"], "Imagery": ["High", "low"]}
    contrasts = [
        {"name": "crossed", "levels": both, "expect": "lower", "outcome": "confidence", "size": 2},
        {"name": "slower", "levels": ["low", "high"], "expect": "higher", "outcome": "latency"},
    ]
    plan = describe(load_design(example, contrasts=contrasts))
    assert [(o.name, o.column, o.limits) for o in plan.outcomes] == [
        ("correct", "correct", None),
        ("confidence", "confidence", (1, 5)),
        ("latency", "first_key", None),
    ]
    assert [(f.column, f.levels) for f in plan.within] == [
        ("factor_pairing", ("changed", "kept")),
        ("factor_imagery", ("high", "low")),
    ]
    assert [(c.outcome, c.levels) for c in plan.contrasts] == [
        ("confidence", {"pairing": ("changed", "kept"), "imagery": ("high", "low")}),
        ("latency", {"imagery": ("low", "high")}),
    ]
    assert describe(load_design("recognition")).outcome("correct").chance == 0.25


def test_a_column_is_no_factor_unless_it_sorts_the_items_and_crosses_the_others():
    rows = [
        {"cue": f"cue{n}", "word": f"word{n}", "number": n, "group": n // 4, "twin": f"t{n // 4}"}
        | ({"note": "odd" if n % 2 else "even"} if n < 6 else {})
        for n in range(8)
    ]
    learning = [{"name": "before", "kind": "test", "trials": ["cued"]}]
    learning += [{"name": "learn", "trials": ["pair"], "blocks": 1}]
    testing = [{"name": "after", "kind": "test", "trials": ["cued"]}]
    testing += [{"name": "last", "kind": "test", "trials": ["choice"]}]
    materials = {"old": {"columns": ["cue", "word"]}}
    plan = describe(Protocol(items=rows, materials=materials, learning=learning, testing=testing))
    assert [factor.column for factor in plan.within] == ["test", "factor_item_group"]
    assert {o.name: o.where["test"] for o in plan.outcomes} == {
        "before_correct": ("before", "after"),
        "last_correct": ("last",),
    }


@pytest.mark.parametrize("design", DESIGNS)
def test_only_what_was_edited_in_a_shipped_design_is_marked_as_changed(tmp_path, design):
    study = Study.create(tmp_path / "s", load_design(design))
    edit(study.folder / "protocol.toml", "gap_seconds = 1.0", "gap_seconds = 2")
    marked = [entry.name for entry in declarations(study.protocol) if entry.source == "changed"]
    assert marked == ["gap_seconds"]
    assert study.protocol.arms == load_design(design).arms
