"""What is typed, what the log keeps of it, and how it is scored."""

import ctypes
import sys
from types import SimpleNamespace

import pytest

from human_exp import Study, load_design
from human_exp.screen import fonts
from human_exp.session.interface import ENTER, ESCAPE
from human_exp.study.checks import check
from human_exp.study.status import outcome
from tests.human_exp.people import SHORT, Person, changed, edit, events, sit


def word_study(folder, pair, language="en"):
    part = {"name": "learn", "trials": ["show", "recall"], "blocks": 1, "feedback": "correction"}
    materials = {"old": [pair], "new": ["ONE TWO"]}
    changes = {"materials": materials, "learning": [part], "practice_sequence": ""}
    study = Study.create(folder, load_design(test_moments=[1], contrasts=[], **changes))
    (folder / "texts/en.toml").rename(folder / f"texts/{language}.toml")
    edit(folder / "protocol.toml", 'language = "en"', f'language = "{language}"')
    return study


def typing(text):
    return Person(lambda _, question: question.kind == "recall" and [*text, ENTER])


@pytest.mark.parametrize(
    ("language", "word", "typed", "is_right"),
    [
        ("en", "Fuß", "fuß", True),
        ("en", "Fuß", "FUSS", True),
        ("en", "DİL", "dil", True),
        ("en", "kır", "kir", False),
        ("en", "kır", "kır", True),
        ("tr", "KIR", "kır", True),
        ("tr", "KIR", "kir", False),
        ("tr", "DİL", "dil", True),
        ("tr", "dil", "DIL", False),
        ("en", "ΟΔΟΣ", "οδος", True),
        ("en", "café", "cafe", False),
        ("en", "T-shirt", "t-Shirt", True),
        ("en", "O’CLOCK", "o'clock", True),
        ("en", "PEN", "  pen ", True),
    ],
)
def test_the_log_keeps_what_was_typed_and_case_does_not_count(
    tmp_path, language, word, typed, is_right
):
    person = typing(typed)
    session = sit(word_study(tmp_path / "s", f"CUE {word}", language), "1", person)
    assert events(session, "recalled")[0]["answer"] == typed.strip()
    assert (session.recalls[0].expected, session.recalls[0].correct) == (word, is_right)
    corrections = [frame for frame in person.frames if frame.role == "correction"]
    assert (corrections[-1].text, corrections[-1].style == "right") == (word, is_right)


def test_a_protocol_of_format_2_still_shows_capitals_and_takes_its_words(tmp_path):
    study = word_study(tmp_path / "s", "masa kır")
    edit(study.folder / "protocol.toml", "format = 3", "format = 2")
    first, *_ = sit(study, "1", typing("kır")).recalls
    assert (first.sequence, first.answer, first.correct) == ("MASA KIR", "KIR", True)


def test_a_space_before_a_character_does_not_drop_it(short):
    person = Person(lambda _, q: q.kind in ("recall", "sum") and [" ", *q.expected.lower(), ENTER])
    session = sit(short, "1", person)
    assert {answer.correct for answer in session.recalls + session.sums} == {True}
    assert {frame.text for frame in person.frames if frame.text.islower()} == set()


@pytest.mark.parametrize(
    ("changes", "quits_at", "status"),
    [
        ({}, "How?", "complete"),
        ({}, "The experiment is over", "complete"),
        ({"gate_minutes": 0.01}, "The time for this experiment is up", "excluded"),
    ],
)
def test_quitting_after_the_last_trial_can_be_resumed(tmp_path, changes, quits_at, status):
    def quitting(person, question):
        if question.kind == "paused":
            return ["q"]
        return person.frames[-1].message.startswith(quits_at) and [ESCAPE]

    questions = [{"name": "how", "when": "after", "text": "How?", "choices": ["well"]}]
    study = Study.create(tmp_path / "s", changed(SHORT, {"questions": questions} | changes))
    stopped = sit(study, "1", Person(quitting))
    assert "to resume" in outcome(stopped)
    resumed = sit(study, "1", person := Person())
    assert person.frames[-1].message.startswith("The experiment is over")
    assert (resumed.status, resumed.resumable, resumed.recalls) == (status, False, stopped.recalls)
    assert resumed.replies == ([("how", "well")] if status == "complete" else [])


class Tester(Person):
    """Presses each key that `study check` asks for, in lower case, on a keyboard that lacks one."""

    __test__ = False

    def __init__(self, lacking=""):
        super().__init__()
        self.lacking, self.pressed = lacking, set()

    def describe(self):
        return {"screen": 1, "pixels": (800, 600), "font": "Any", "message_font": "Any"}

    def reply(self, question):
        self.pressed.add(question.expected)
        return [] if question.expected == self.lacking else [question.expected.lower()]


@pytest.mark.parametrize("pair", ["CAT PEN", "ТОК КОТ", "Haus Fuß-Öl"])
def test_check_tries_every_key_that_a_session_asks_for(tmp_path, pair):
    study, demanded = word_study(tmp_path / "s", pair), {"C", "Q", " ", ENTER, ESCAPE}
    sit(study, "1", Person(lambda _, question: demanded.update(question.expected)))
    tester = Tester()
    assert check(study, lambda script: tester)[-1].passed
    assert {key.lower() for key in demanded} <= {key.lower() for key in tester.pressed}
    for key in "Z", "C":
        assert key in check(study, lambda script, key=key: Tester(key))[-1].detail.split()


def test_windows_is_asked_for_a_font_by_its_name(monkeypatch):
    """The pyglet that PsychoPy pins there cannot list fonts past a name that is not ASCII."""

    def find(name, collection, family):
        ctypes.cast(family, ctypes.POINTER(ctypes.c_void_p))[0] = int(name.value == "맑은 고딕")

    gdiplus = SimpleNamespace(GdipCreateFontFamilyFromName=find, GdipDeleteFontFamily=id)
    font = SimpleNamespace(win32=SimpleNamespace(gdiplus=gdiplus), load=lambda name, size: name)
    monkeypatch.setitem(sys.modules, "pyglet", SimpleNamespace(font=font))
    monkeypatch.setitem(sys.modules, "pyglet.font", font)
    monkeypatch.setattr(fonts, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(fonts, "_glyph_image", lambda font, character: character)
    assert fonts.for_characters("맑은 고딕", "한") == "맑은 고딕"
    with pytest.raises(fonts.FontError, match="missing"):
        fonts.for_characters("굴림", "한")


@pytest.mark.parametrize(
    ("platform", "word", "is_refused"),
    [
        ("win32", "किताब", True),
        ("win32", "كَتَب", True),
        ("win32", "ดี", False),
        ("linux", "ดี", True),
        ("linux", "كتب", False),
        ("linux", "Zoe\u0308", False),
    ],
)
def test_an_item_whose_marks_would_be_lost_is_refused(monkeypatch, platform, word, is_refused):
    monkeypatch.setattr(fonts, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(fonts, "_first_to_show", lambda names, text: names[0])
    if is_refused:
        with pytest.raises(fonts.FontError, match="combining mark"):
            fonts.for_characters("Arial", word)
    else:
        assert fonts.for_characters("Arial", word) == "Arial"


def test_texts_may_have_arabic_vowel_marks_but_no_others_that_would_be_lost(monkeypatch):
    monkeypatch.setattr(fonts, "_first_to_show", lambda names, text: names[0])
    assert fonts.for_messages("شكرًا") == "Arial"
    with pytest.raises(fonts.FontError, match="DEVANAGARI SIGN VIRAMA"):
        fonts.for_messages("धन्यवाद")
