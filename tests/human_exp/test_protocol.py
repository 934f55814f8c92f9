import shutil
import tomllib

import pytest

from engine.errors import InputError
from human_exp.protocol import Protocol, formats
from human_exp.protocol.listing import settings
from human_exp.protocol.script import new_script
from human_exp.study import Study
from human_exp.study.status import overview
from human_exp.trials.kinds import kind_texts
from tests.human_exp.people import Person, edit, events, refused, sit

OPTIONAL_TABLES = {
    "factors",
    "contrasts",
    "questions",
    "texts",
    "labels",
    "accept",
    "reading",
    "rotation",
    "items",
    "folder",
}


def test_a_new_study_has_the_papers_protocol(rsrn):
    assert rsrn("study", "new", "s").status == 0
    protocol = Study("s").protocol
    assert protocol == Protocol()
    for moment in protocol.test_moments:  # a Latin square
        assert {protocol.schedule(cell)[moment]["old"][0] for cell in protocol.cells} == {
            "W5NGP",
            "ZH5RB",
            "XG8CJ",
            "QLRK8",
        }
    assert "the paper's" in rsrn("study", "protocol", "s").out
    refused(rsrn("study", "new", "s"), "already exists")
    refused(rsrn("study", "new", "t", "--language", "de"), "en, fr")
    refused(rsrn("study", "status", "t"), "not a study")


def test_french_and_edited_texts_reach_the_screen(rsrn, tmp_path):
    rsrn("study", "new", "s", "--language", "fr")
    edit(tmp_path / "s/texts/fr.toml", "Reposez-vous. ", "Détendez-vous. ")
    person = Person()
    sit(Study("s"), "1", person)
    messages = {frame.message for frame in person.frames}
    assert "Détendez-vous. L'expérience reprendra d'elle-même.\n\nMinutes restantes :" in messages
    assert messages & set(new_script(Protocol()).texts.values()) == {"Addition"}


def test_the_formats_list_every_setting_and_text():
    """A new one belongs in a new format, or a truncated file would pass for a whole one."""
    assert Protocol.model_fields.keys() - formats.names("settings") == OPTIONAL_TABLES
    for language in "en", "fr":
        script = new_script(Protocol(language=language))
        spelled = tomllib.loads(script.files[f"texts/{language}.toml"])
        assert spelled.pop("format") == formats.newest("texts")
        assert spelled.keys() == {*formats.names("texts"), *kind_texts("en")}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("consent = []", '[[questions]]\nname = "x"', "has fallen into the table questions"),
        ("[materials]", '[materials]\nconsent = ["Hello."]', "fallen into the table materials"),
        ("gate_minutes =", "gate_minuts =", "Did you mean 'gate_minutes'"),
        ("gate_minutes = 50.0", "gate_minutes = 50,5", "not valid TOML"),
        ("gate_minutes = 50.0", "gate_minutes = nan", "gate_minutes should"),
        ("blocks = 4", "blocks = 1000000", "less than or equal to 1000"),
        ('"W5NGP"', '"W-5"', "letters and digits"),
        ('"W5NGP"', '"Z5NGP"', "two sequences start with Z"),
        ('= "balanced"', "= [[1, 2, 3]]", "row 1 of square has 3 entries"),
        ("[1, 5, 10, 20]", "[1, 10, 5, 20]", "should increase"),
        ("[1, 5, 10, 20]", "[]", "test_moments should have at least 1"),
        ('= "balanced"', "= [[1, 2, 5, 3]]", "only 4 old sequences"),
        ('= "balanced"', "= [[1, 2, 3, 4], [2, 1, 4, 3]]", "confounds sequence with moment"),
        ('= "balanced"', '= [[1, "a"]]', "square should be a valid integer"),
        ('"STDB8LJFV"', '"CAT PEN SKY"', "not both of words"),
        ("seed = 1", "seed = 1\ncontrol_group = true", "the design control"),
        ("blocks = 4", "bloks = 4", "Did you mean 'blocks'"),
        ("blocks = 4", "blocks = 1000", "the limit is 20,000"),
        ("moments = [1, 5]", "moments = [1, 6]", "needs moment 6"),
        ('text = "final"', 'text = "finale"', "Did you mean 'final'"),
        ('kind = "rest"', 'kind = "rest"\nblocks = 2', "takes no blocks"),
        ('kind = "rest"', 'kind = "leave"', "earliest and latest"),
        ('trials = ["show"]', 'trials = ["wait"]', "have not been shown it"),
        ('trials = ["show"]', 'trials = ["show"]\nblocks = 9', "give 9 presentations"),
        ("[materials]", '[materials]\nspare = "KM"', "no part uses the material spare"),
        ('test_feedback = "none"', 'test_feedback = "no"', "'correction', 'errors' or 'none'"),
        ('language = "en"', 'language = "../x"', "language should"),
        ('language = "en"', 'language = "de"', "de.toml is missing"),
        ("format = 3", "format = 4", "Upgrade"),
        ("seed = 1", "", "lacks seed"),
        ("seed = 1", "seed = " + "[" * 5000, "nested too deeply"),
        ("seed = 1", "seed = 1" + " " * 300_000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_the_protocol_gets_one_line(rsrn, study, old, new, words):
    edit(study.folder / "protocol.toml", old, new)
    refused(rsrn("study", "status", study.folder), ".toml", words)


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n", b"[materials]\nA = ['AB']"])
def test_a_file_of_another_kind_is_refused(rsrn, study, content):
    (study.folder / "protocol.toml").write_bytes(content)
    refused(rsrn("study", "status", study.folder), "protocol.toml")


def test_saving_on_windows_and_commenting_are_not_edits(short):
    session = sit(short, "1")
    edit(short.folder / "protocol.toml", '"W5Z"', '# mine\n"w 5 z"')
    edit(short.folder / "protocol.toml", '= "none"', '= "None"')
    for path in short.folder.rglob("*.toml"):
        path.write_text(path.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert sit(short, "2").protocol_hash == session.protocol_hash == new_script(short.protocol).hash


def test_the_first_real_session_freezes_the_protocol(rsrn, short):
    sit(short, "pilot", pilot=True, speed=10)
    refused(rsrn("study", "amend", "s", "--out", "s2"), "not frozen")
    edit(short.folder / "protocol.toml", "rest_minutes = 5.0", "rest_minutes = 4")
    start = events(sit(short, "1"))[0]
    assert {"protocol_hash", "seed"} <= start.keys()
    assert {"rsrn_lab", "python", "system"} <= start["apparatus"].keys()

    edit(short.folder / "protocol.toml", "rest_minutes = 4", "rest_minutes = 3")
    edit(short.folder / "texts/en.toml", "Mistakes are expected", "Errors are expected")
    words = "rest_minutes: 4.0 -> 3.0", "Mistakes are", "Errors are", "rsrn study amend"
    refused(rsrn("session", "s", "--participant", "2"), *words)
    assert "rest_minutes: 4.0 -> 3.0" in rsrn("study", "status", "s").out
    assert short.protocol.rest_minutes == 4

    assert rsrn("study", "amend", "s", "--out", "s2").status == 0
    assert (Study("s2").protocol.rest_minutes, Study("s2").sessions()) == (3, [])
    assert sit(short, "2").protocol_hash == start["protocol_hash"]


def test_the_stored_sample_keeps_opening(pytestconfig, tmp_path):
    study = Study(shutil.copytree(pytestconfig.rootpath / "tests/samples/study", tmp_path / "s"))
    state = overview(study)
    assert (state.synthetic, state.withdrawals) == (True, 1)
    (session,) = study.sessions()
    assert (session.participant, session.status) == ("robot-study-001", "complete")
    assert [score.moment for score in session.scores] == [1, 2]
    assert state.notes[0].text == "A sample, made by robots."


def test_a_protocol_a_study_and_a_session_print_as_a_short_line(short):
    assert repr(Protocol()) == "Protocol()"
    assert str(Protocol(rest_minutes=2, seed=1)) == "Protocol(rest_minutes=2.0)"
    assert eval(repr(short.protocol)) == short.protocol
    assert eval(repr(short)).folder == short.folder
    session = sit(short, "007")
    start = f"<Session of 007: group {session.group}, interference, complete, "
    assert repr(session) == f"{start}{round(session.seconds / 60)} min>"


def test_the_manual_lists_every_setting_with_its_source(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/protocol.md").read_text("utf-8")
    manual = manual.partition("## Settings")[2].partition("\n## ")[0]
    rows = [line.split(" | ") for line in manual.splitlines() if line.startswith("| `")]
    listed = {
        row[0].strip("| `"): (tomllib.loads(f"v = {row[1].strip('`')}")["v"], row[2])
        for row in rows
    }
    assert listed == {s.name: (s.value, s.source) for s in settings(Protocol())}


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({"rest_minutes": -1}, "rest_minutes should be greater than or equal to 0, not -1."),
        ({"marker_baud": 5_000_000}, "marker_baud should be less than or equal to 4000000"),
        ({"gate_minutes": 0}, "gate_minutes should be greater than 0"),
        ({"test_moments": []}, "test_moments should have at least 1 item"),
        ({"rest_minute": 1}, "Did you mean 'rest_minutes'?"),
        ({"smallest_term": 60}, "smallest_term should not exceed largest_term."),
    ],
)
def test_a_mistake_made_in_python_is_an_input_error_of_one_line(settings, line):
    with pytest.raises(InputError) as refusal:
        Protocol(**settings)
    assert line in str(refusal.value) and "\n" not in str(refusal.value)
