"""The reader of tables, with roles of its own."""

import json
import shlex
import subprocess
import sys

import openpyxl
import pytest

from engine import InputError
from engine.files.options import AmbiguityError, as_flags, combined
from engine.files.reader import read_table
from engine.files.roles import PARTICIPANT, Role
from engine.files.tables import write_csv

ROLES = [
    PARTICIPANT,
    Role("condition", "condition"),
    Role("score", r"score\d*", required=True, many=True, numeric=True),
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "mine.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ROLES, **options)

    return read


def scores(table):
    return table.columns("score")[0].numbers().to_dict()


def readings(read, *arguments):
    """The scores under each option that a refusal suggests."""
    with pytest.raises(AmbiguityError) as refusal:
        scores(read(*arguments))
    assert "\n" not in str(refusal.value)
    choices = refusal.value.choices.values()
    return {as_flags(options): scores(read(*arguments, **options)) for options in choices}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_rows_keep_their_numbers_and_everything_is_accounted_for(read):
    table = read(
        'Study 1, June\n\nSubject;age;Score\n007;20;0,5\n;;\nSubject;age;Score\n"a\nb";21;1\n'
        "Note: two were tested\n"
    )
    assert scores(table) == {4: 0.5, 7: 1}
    assert table["participant"].text().tolist() == ["007", "a\nb"]
    assert table.account.lines == [
        "mine.csv: 2 rows of UTF-8 text with semicolons between cells.",
        "Columns: participant = Subject; score = Score.",
        "Rows above the header, not used: 1.",
        "1 row left out as a repeated header: 6.",
        "1 row left out as notes: 8.",
        "Columns not used: age.",
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "3,200"], [1.5, 3.2]),
        (["1,234.5", "3,200"], [1234.5, 3200]),
        (["1.234,5", "3.200"], [1234.5, 3200]),
        (["1 234,5", "1’000"], [1234.5, 1000]),
        (["−0.3", "1E-2"], [-0.3, 0.01]),
        (["０．５", "１"], [0.5, 1]),
        (["0.125", "3.200"], [0.125, 3.2]),
        (["0,5", "0.25"], [0.5, 0.25]),
    ],
)
def test_a_column_shows_its_own_decimal_mark(read, cells, values):
    table = read("id;score1;score2\n" + "".join(f"a;{cell};0,5\n" for cell in cells))
    assert list(scores(table).values()) == values


def test_a_number_that_could_have_either_mark_is_asked_about(read):
    assert readings(read, 'id,score\na,"3,200"\nb,950\n') == {
        "--decimal point": {2: 3200, 3: 950},
        "--decimal comma": {2: 3.2, 3: 950},
    }
    assert len(readings(read, "id;score\na;3.200\nb;950\n")) == 2
    assert len(readings(read, "id,score\na,3.200\nb,950\n")) == 2
    assert scores(read("id,score\na,3.200\nb,9\n")) == {2: 3.2, 3: 9}


def test_no_row_is_lost_after_lone_carriage_returns_or_a_title_of_two_lines(read):
    assert scores(read('"My\rtitle"\r\r,id,score\r,a,1\r\r,b,2\r')) == {4: 1, 6: 2}


def test_rival_and_mistyped_headings_are_asked_about(read):
    assert readings(read, "id,score,Score\na,1,2\n") == {
        "--column ignore=Score": {2: 1},
        "--column ignore=score": {2: 2},
    }
    assert list(readings(read, "subject,id,score\na,b,1\n")) == [
        "--column participant=subject",
        "--column participant=id",
    ]
    assert "--column condition=conditon" in readings(read, "id,conditon,score\na,b,1\n")
    assert read("id,participant,score\na,b,1\n").roles["participant"] == ["participant"]


def test_an_id_that_a_spreadsheet_rounded_is_refused(read):
    with pytest.raises(InputError, match=r"row 2: .* has rounded"):
        read("id,score\n1.23457E+15,1")["participant"].labels()


def test_the_user_names_columns_and_ranges_of_them(read):
    table = read("Ssn\tx\t1\t2\t3\ra\t9\t1\t0\t1", columns={"participant": "ssn", "score": "1..3"})
    assert table.roles == {"participant": ["Ssn"], "score": ["1", "2", "3"]}
    assert scores(read("a,5\nb,6", header_row=0, columns={"score": "column 2"})) == {1: 5, 2: 6}
    assert scores(read('"id" "score"\n"a b" 5\n')) == {2: 5}
    assert scores(read('"x" "score"\n"1" 4 5\n"2" 6 7\n')) == {2: 5, 3: 7}  # with R's row names


def test_summaries_are_asked_about_and_words_that_are_data_are_not(read):
    assert readings(read, "id,score\nMin,1\na,1\nMax,3\nMean 1,2\n") == {
        "--skip-rows summaries": {2: 1, 3: 1},
        "--skip-rows 5": {2: 1, 3: 1, 4: 3},
        "--keep-rows summaries": {2: 1, 3: 1, 4: 3, 5: 2},
    }
    assert len(read("id,condition,score\nMax,sum,1\nsd01,recall,2\nc,sum,2\nd,sum,2")) == 4
    assert scores(read("id,score\na,1\nb,2\nc,3\nd,4", skip_rows="2,4-5")) == {3: 2}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("id,score\n", {}, "no rows under it"),
        ("id,x\na,1", {}, "no score column among id and x"),
        ("id,score\na,x", {}, "row 2: score is 'x', not a number.*--skip-rows 2"),
        ("id,condition,score\na,x,about 1\nb,y,2", {}, "row 2: score is 'about 1'"),
        ("id,score1,score2\na,1,2\nid,score2,score1\nb,2,1", {}, "row 3: another table"),
        ("id,score\na,inf", {}, "not a number"),
        ("id,score\na,#DIV/0!", {}, "a spreadsheet's error"),
        ("id,score\na,1\nb,0,5", {}, "row 3: there are more cells than headings"),
        ("id,score\n" + "a,1\n" * 200 + "b,0,5", {}, "row 202: there are more cells"),
        ("id,score\n" + "a,1\n" * 200 + "b,0,5,1", {}, "row 202: there are 4 cells"),
        ('id,score\na,1\n"b,2\n', {}, "row 3: a quotation mark is never closed"),
        ("id,score\na,1", {"columns": {"score": "scoer"}}, "Did you mean 'score'"),
        ("id,score\na,1", {"columns": {"scores": "score"}}, "no role 'scores'"),
        ("id,score\na,1", {"sheet": "a"}, "not a workbook"),
        ("id,score\na,1", {"units": "points"}, "proportion, percent or count:N"),
        ("id,score\na,1", {"encoding": "klingon"}, "no encoding"),
        ("id,score\né,1", {"encoding": "ascii"}, "not in ascii"),
        ("id,score\na,1", {"skip_rows": "last"}, "takes rows such as"),
        ("id,score\na,1", {"colums": {}}, "Did you mean 'columns'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not a text file"),
        (r"{\rtf1 id,score}", {}, "Rich Text"),
        ("id,score" + "\n" * 5_000_001, {}, "over 5,000,000 rows"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        scores(read(content, **options))


@pytest.mark.parametrize("sign", "−±×é")
def test_valid_utf_8_is_read_as_utf_8(read, sign):
    assert read(f"id,score\n{sign},1")["participant"].text()[2] == sign


def test_another_encoding_is_named_and_can_be_given(read):
    content = "id,score\nВера,1".encode("cp1251")
    assert "WINDOWS-1252" in read(content).account.summary
    assert read(content, encoding="cp1251")["participant"].text()[2] == "Вера"


def test_text_that_was_kept_from_becoming_a_formula_reads_back(tmp_path):
    write_csv(tmp_path / "a.csv", [{"id": "=1+1", "score": -1}])
    assert read_table(tmp_path / "a.csv", ROLES)["participant"].text()[2] == "=1+1"


def test_a_workbook_is_read_as_its_owner_sees_it(tmp_path):
    path = tmp_path / "a.xlsx"
    rows = [["id", "condition", "score"], [7, "x", 0.9], [8, None, 0.07]]
    book = workbook(path, draft=rows[:2], notes=[["Read me"]], final=rows)
    book["draft"].sheet_state = "hidden"
    sheet = book["final"]
    sheet.merge_cells("B2:B3")
    sheet["A2"].number_format, sheet["C3"].number_format = "000", "0.0%"
    sheet["C1048576"].number_format = "0.0"
    book.save(path)
    table = read_table(path, ROLES)
    assert table.cells.to_numpy().tolist() == [["007", "x", "0.9"], ["8", "x", "7%"]]
    assert "draft (hidden)" in str(table.account)
    assert "columns needed: notes" in str(table.account)
    assert len(read_table(path, ROLES, sheet="Draft")) == 1

    def read(**options):
        return read_table(path, ROLES, **options)

    sheet.row_dimensions[3].hidden = True
    book.save(path)
    assert readings(read)["--skip-rows hidden"] == {2: 0.9}
    sheet.row_dimensions[3].hidden, sheet.column_dimensions["B"].hidden = False, True
    book.save(path)
    assert list(readings(read)) == ["--column ignore=condition", "--column condition=condition"]
    sheet["C2"] = "=1/2"
    book.save(path)
    with pytest.raises(InputError, match="row 2: score is a formula with no stored value"):
        scores(read(columns={"ignore": "condition"}))


def test_sheets_that_are_alike_are_asked_about_and_can_be_joined(tmp_path):
    path = tmp_path / "a.xlsx"
    workbook(path, young=[["id", "score"], ["a", 1]], old=[["Title"], ["Score", "ID"], [2, "b"]])
    found = readings(lambda **options: read_table(path, ROLES, **options))
    assert {flags: list(own.values()) for flags, own in found.items()} == {
        "--sheet young": [1],
        "--sheet old": [2],
        "--sheet all": [1, 2],
    }
    table = read_table(path, ROLES, sheet="all", columns={"condition": "sheet"})
    assert table["condition"].text().tolist() == ["young", "old"]
    assert table.place(table.cells.index[1]).endswith("a.xlsx, sheet old, row 3")


def test_a_folder_is_one_table(tmp_path):
    files = {"p1.csv": "score,rt,\n0.5,1,\n", "p2.csv": "x;Score\n1;0,25\n2;1\n", "p3.csv": ""}
    for name, text in (files | {"p1.log": "x", "README.txt": "Hello", "._p1.csv": "\0"}).items():
        (tmp_path / name).write_text(text)
    table = read_table(tmp_path, ROLES, columns={"participant": "file"}, skip_rows="p2.csv:3")
    assert table["participant"].text().tolist() == ["p1", "p2"]
    assert list(scores(table).values()) == [0.5, 0.25]
    assert sorted(name for names in table.account.omissions.values() for name in names) == [
        *("README.txt", "p1.log", "p2.csv:3", "p3.csv", "rt", "x")
    ]


def test_copies_in_a_folder_are_read_once(tmp_path):
    for name in "p1.csv", "p1 - Copy.csv", "p10.csv":
        (tmp_path / name).write_text("score\n1")
    workbook(tmp_path / "p1.xlsx", trials=[["score"], [1]])
    (tmp_path / "p2.json").write_text('[{"score": 0.5, "keys": [1]}, {"id": "a", "score": null}]')
    (tmp_path / "log.txt").write_bytes(b"\0\0")
    table = read_table(tmp_path, ROLES, columns={"participant": "file"})
    assert table["participant"].text().tolist() == ["p1", "p10", "p2", "p2"]
    assert table.cells.score.tolist() == ["1", "1", "0.5", ""]
    assert all(name in str(table.account) for name in ("p1 - Copy.csv", "p1.xlsx", "log.txt"))


def test_a_stored_account_is_followed_while_its_source_is_unchanged(read, tmp_path):
    read("id,points\na,1", columns={"score": "points"}).account.save(tmp_path)
    stored = tmp_path / "reading.json"
    assert json.loads(stored.read_text())["flags"] == "--column score=points"
    assert scores(read_table(stored, ROLES)) == {2: 1}
    (tmp_path / "mine.csv").write_text("id,points\na,2")
    with pytest.raises(InputError, match="has changed since"):
        read_table(stored, ROLES)


@pytest.mark.parametrize("heading", ["mass (g)", "$(it's)", '"a"'])
def test_a_suggested_option_can_be_pasted(heading):
    options = combined({"columns": {"ignore": "a"}}, {"columns": {"ignore": heading}})
    assert shlex.split(as_flags(options))[1::2] == ["ignore=a", f"ignore={heading}"]


def test_it_needs_no_numba():
    code = (
        "import sys, engine.files.reader, engine.files.workbooks; sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
