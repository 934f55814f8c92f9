"""Each kind of trial: what it shows, what it logs, and how it is taken up after a crash."""

import os
import shutil
import subprocess
import sys
from itertools import count, pairwise
from pathlib import Path

import pytest

from analysis.comparison.model import lone_contender
from analysis.comparison.sitting import recruiter
from human_exp import Protocol, Study, load_design
from human_exp.dry_run import dry_run
from human_exp.preview import length_of
from human_exp.protocol import prose
from human_exp.protocol.script import new_script
from human_exp.session.interface import BACKSPACE, ENTER, ESCAPE, Disturbance
from human_exp.session.timing import timing_of
from human_exp.trials import kinds
from human_exp.trials.table import trial_table
from tests.human_exp.people import Crash, Person, events, refused, sit
from tests.manual import write_files

LISTS = {"first": ["anchor pillow", "basket thunder", "candle rabbit"]}
LISTS["second"] = ["anchor violin", "basket mirror", "desert button"]
LABELS = {"first": "first_list", "second": "second_list"}


def protocol_with(trials, material="first", settings=(), **test):
    """Both lists are shown once, and then comes a test."""
    learning = {"name": "learn", "material": list(LISTS), "trials": ["pair"], "blocks": 1}
    test |= {"name": "final", "kind": "test", "material": material, "trials": trials}
    fields = {"materials": LISTS, "labels": LABELS, "practice_sequence": ""}
    return Protocol(**fields | {"learning": [learning], "testing": [test]} | dict(settings))


def played(folder, protocol, script=lambda person, question: None):
    """The frames, the session, and the rows of its answers by their sequence."""
    person = Person(script)
    session = sit(Study.create(folder / "s", protocol), "1", person)
    table = trial_table([session], protocol)
    return person.frames, session, table[table.asked].set_index("sequence")


def answering(answers):
    """Types these at the questions about their sequences."""
    return lambda _, question: question.sequence in answers and [*answers[question.sequence], ENTER]


def test_a_pair_is_shown_together_and_its_cue_stays_during_recall(tmp_path):
    learning = [{"name": "learn", "material": list(LISTS), "blocks": 1}]
    learning[0]["trials"] = [{"kind": "pair", "seconds": 4}]
    protocol = protocol_with(["cued"], settings={"learning": learning})
    frames, session, rows = played(tmp_path, protocol, answering({"candle rabbit": "hare"}))
    pairs = [f"{frame.cue} {frame.text}" for frame in frames if frame.role == "pair"]
    assert sorted(pairs) == sorted(LISTS["first"] + LISTS["second"])
    assert {round(e["onsets"][1] - e["onsets"][0], 3) for e in events(session, "shown")} == {4}
    assert timing_of(session, protocol).worst_error_ms < 1
    typing = [(frame.text, frame.message) for frame in frames if frame.cue == "candle"][1:]
    assert typing == [(text, "First list") for text in ("?", "h", "ha", "har", "hare")]
    assert dict(rows.correct) == {s: s != "candle rabbit" for s in LISTS["first"]}


@pytest.mark.parametrize(
    ("typed", "first", "second"),
    [
        (("pillow", "violin"), ("pillow", True, 1), ("violin", True, 2)),
        (("Violin", "pillow"), ("pillow", True, 2), ("violin", True, 1)),
        (("violin", "violin"), ("violin", False, 2), ("violin", True, 1)),
        ((" ", "pillow"), ("pillow", True, 2), ("", False, 1)),
        (("violn", "sofa"), ("sofa", False, 2), ("violn", True, 1)),
    ],
)
def test_both_partners_count_in_any_order_and_each_only_once(tmp_path, typed, first, second):
    left = list(typed)

    def script(person, question):
        return person.frames[-1].cue == "anchor" and [*left.pop(0), ENTER]

    protocol = protocol_with(["both"], list(LISTS), {"labels": {}, "typos": 1})
    frames, _, rows = played(tmp_path, protocol, script)
    found = rows.loc[["anchor pillow", "anchor violin"], ["answer", "correct", "output_order"]]
    assert list(found.itertuples(index=False, name=None)) == [first, second]
    assert len(rows) == 6
    asked = [frame.cue for frame in frames if frame.question and frame.question.kind == "both"]
    assert sorted(asked) == sorted(["anchor", "basket", "candle", "desert"] * 2)


def test_both_partners_can_be_the_test_at_a_moment(tmp_path):
    rest, final = load_design("paired-associates").testing
    testing = [rest, final.model_dump(exclude_unset=True) | {"test_trials": ["both", "rating"]}]
    protocol = load_design("paired-associates", testing=testing, test_moments=[2], contrasts=[])
    forgets = answering({"DAX BRAVE": " "})
    _, session, _ = played(tmp_path, protocol, lambda p, q: q.kind == "both" and forgets(p, q))
    assert [(s.moment, s.old_recall, s.new_recall) for s in session.scores] == [(2, 7 / 8, 1)]
    assert session.moments_done == (2,) and session.matches_schedule(protocol)


def test_a_choice_has_the_lures_first_shuffles_them_and_takes_its_keys_in_any_case(tmp_path):
    rows = [{"cue": f"cue{n}", "word": f"word{n}", "foil": f"foil{n}"} for n in range(12)]
    materials = {"first": {"columns": ["cue", "word"], "lures": "foil"}, "second": ["one two"]}
    choice = {"kind": "choice", "options": 3, "keys": "dfj"}
    protocol = protocol_with([choice], settings={"items": rows, "materials": materials})
    frames, _, table = played(tmp_path, protocol, lambda _, q: q.options and [" ", "x", "f"])
    for row in table.itertuples():
        options = row.options.split("|")
        (other,) = set(options) - {row.expected, row.expected.replace("word", "foil")}
        assert other.startswith("word")
        assert (row.answer, row.typed, row.correct) == (options[1], "f", options[1] == row.expected)
    assert len({row.options.split("|").index(row.expected) for row in table.itertuples()}) == 3
    shown = [frame.options for frame in frames if frame.options]
    assert ["|".join(option.item for option in own) for own in shown] == list(table.options)
    assert {"".join(option.caption for option in own) for own in shown} == {"DFJ"}


def test_a_prediction_shows_the_beginning_and_goes_on_from_the_right_item(tmp_path):
    protocol = load_design("blocked-interleaved")
    frames, session, _ = played(tmp_path, protocol, lambda _, q: q.options and ["1"])
    table = trial_table([session], protocol)
    assert list(table.asked) == [False, True, True] * 90
    assert list(table[table.test == "final"].taught) == [True, True, False] * 18
    new_items = [item for frame in frames for _, item in frame.new_items]
    first_items = table[table.position == 2].cue
    assert sorted(new_items) == sorted([*first_items, *table[table.taught].expected])
    assert 0.2 < table.correct.mean() < 0.5


def test_a_rating_comes_between_each_answer_and_its_feedback(tmp_path):
    ratings = iter("3914")
    rating = {"kind": "rating", "name": "ease", "levels": 4, "question": "Easy?"}
    rating["ends"] = ["hard", "easy"]
    protocol = protocol_with(["cued", rating], feedback="correction")

    def script(person, question):
        if question.kind == "rating":
            key = next(ratings)
            return [key, next(ratings)] if key == "9" else [key]
        return None

    frames, _, rows = played(tmp_path, protocol, script)
    assert list(rows.ease) == [3, 1, 4] and (rows.ease_seconds > 0).all()
    markers = [frame.marker.name for frame in frames if frame.marker]
    assert markers[6:] == ["QUESTION", "RATING", "RIGHT"] * 3
    scale = next(frame for frame in frames if frame.options)
    assert (scale.message, scale.text) == ("Easy?", rows.answer.iloc[0])
    assert scale.options == (("1", "hard"), ("2", ""), ("3", ""), ("4", "easy"))
    assert any("Easy?" in f.message and "1 (hard) to 4 (easy)" in f.message for f in frames)


class Slow(Person):
    """Takes a second for each key."""

    def delays(self):
        return (1 for _ in count())


@pytest.mark.parametrize("kind", ["cued", "recall", "both"])
def test_what_was_typed_by_the_deadline_is_the_answer(tmp_path, kind):
    protocol = protocol_with([{"kind": kind, "deadline": 7.5}], list(LISTS))
    session = sit(Study.create(tmp_path / "s", protocol), "1", person := Slow())
    rows = trial_table([session], protocol).query("asked").set_index("expected")
    assert list(rows[rows.timed_out.astype(bool)].index) == ["thunder"]  # Enter is its eighth key
    assert rows.correct.all() and rows.enter.isna().sum() == 1
    assert sum(frame.message == "Too slow" for frame in person.frames) == 1
    assert any("7.5 seconds" in frame.message for frame in person.frames)


def test_a_deadline_stands_still_in_a_pause_and_can_pass_without_a_key(tmp_path):
    choices = count()

    def script(person, question):
        person.think_seconds = 100 if question.kind == "paused" else 0.1
        return question.options and {0: [ESCAPE], 2: ["x"]}.get(next(choices))

    protocol = protocol_with([{"kind": "choice", "deadline": 5}])
    _, _, rows = played(tmp_path, protocol, script)
    found = rows[["paused", "timed_out", "correct"]].to_numpy().tolist()
    assert found == [[True, False, True], [False, True, False], [False, False, True]]
    assert rows.answer.iloc[1] == ""


class Failing(Person):
    """Crashes, or is disturbed, in place of the frame of that number."""

    def __init__(self, frame, failure):
        super().__init__()
        self.frame, self.failure = frame, failure

    def show(self, frame, seconds=0):
        if len(self.frames) == self.frame:
            self.frame = None
            raise self.failure
        return super().show(frame, seconds)

    def reply(self, question):
        """After a pause, what was typed before it is still there."""
        retypes = question.sequence and self.frames[-1].text not in ("", "?")
        return [BACKSPACE] * 2 * bool(retypes) + super().reply(question)


def test_a_crash_or_a_disturbance_at_any_frame_changes_no_row(tmp_path, monkeypatch):
    monkeypatch.setattr("human_exp.randomness.new_seed", lambda: 3)
    asking = [["cued", "rating"], ["both", "rating"], ["choice", "rating"], ["recall", "rating"]]
    both = {"material": ["first", "second"], "feedback": "correction", "blocks": 1}
    protocol = Protocol(
        materials={"first": ["ab cd"], "second": ["ab ef"]},
        labels=LABELS,
        practice_sequence="",
        learning=[{"name": "learn", "trials": ["pair", "rating", "choice"]} | both],
        testing=[{"name": t[0], "kind": "test", "trials": t} | both for t in asking],
    )
    study, calm = Study.create(tmp_path / "s", protocol), Person()
    kept = ["trial", "task", "sequence", "options", "answer", "taught", "confidence"]
    whole = trial_table([sit(study, "calm", calm, pilot=True)], protocol)[kept]
    corrections = sum(frame.role == "correction" for frame in calm.frames)
    for frame in range(24, len(calm.frames)):
        failure = Crash() if frame % 4 else Disturbance("freeze", 3)
        session = sit(study, "1", Failing(frame, failure), pilot=True)
        session = sit(study, "1", pilot=True) if session.resumable else session
        assert trial_table([session], protocol)[kept].equals(whole), frame
        assert len(events(session, "feedback")) == corrections, frame
        assert len(events(session, "added")) == 10
        session.path.unlink()


@pytest.mark.parametrize("design", ["mixed-lists", "recognition"])
def test_robots_are_surer_when_they_are_right(tmp_path, design):
    study = dry_run(Study.create(tmp_path / "s", load_design(design)), 4, tmp_path / "d")
    rows = trial_table(study.sessions(), study.protocol).query("test == 'final'")
    assert rows.groupby("correct").confidence.mean().diff().iloc[-1] > 0.4


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize(
    ("materials", "noun"),
    [(["W5N", "ZH5"], ("character", "caractère")), (["cat pen", "dog ink"], ("word", "mot"))],
)
def test_instructions_fit_the_items(language, materials, noun):
    materials = {"old": materials[:1], "new": materials[1:]}
    texts = new_script(Protocol(materials=materials, practice_sequence="", language=language)).texts
    own = noun[language == "fr"]
    assert all(own in texts[name] for name in ("subphase_2", "subphase_4", "reminder", "how_cued"))
    assert not [text for text in texts.values() if "{item}" in text or "{sequence}" in text]
    assert "neur" not in texts["debrief"]


def test_each_kind_is_explained_once_before_it_comes_and_a_test_is_announced(tmp_path):
    _, session, _ = played(tmp_path, protocol_with(["cued", "rating"], blocks=2))
    told = [event["text"] for event in events(session, "instructed")]
    assert told == ["welcome_general", "how_pair", "test", "how_cued", "how_rating", "debrief"]


@pytest.mark.parametrize("announce", [True, False])
def test_the_only_test_at_a_moment_is_announced(tmp_path, announce):
    protocol = load_design(
        "paired-associates", test_moments=[1], contrasts=[], announce_test=announce
    )
    _, session, _ = played(tmp_path, protocol)
    before = next(a for a, b in pairwise(events(session)) if "ends_test" in b)
    assert (before.get("text") == "test") == announce


def test_methods_say_what_the_trials_are():
    trials = [{"kind": "choice", "options": 3, "deadline": 8}, {"kind": "rating", "levels": 6}]
    text = " ".join(prose.procedure(protocol_with(trials, feedback="errors")))
    for words in (
        "1 block of study (3 s a pair) on the materials first and second (mixed at random)",
        "a choice among 3 (within 8 s) and a rating of confidence on the material first, with err",
        "the two words of a pair were shown together",
        "from 1 to 6",
    ):
        assert words in text
    assert "typed" not in text and "sum" not in text


@pytest.mark.parametrize(
    ("base", "body", "message"),
    [
        ("TrialKind", "pass", "mine.Mine needs a name"),
        ("Wait", "kind: str = 'Mine'", "mine.Mine needs a name in lower case"),
        ("Wait", "pass", "wait.Wait and .*mine.Mine both have the kind 'wait'"),
        ("TrialKind", "kind: str = 'mine'", "mine.Mine needs a method run"),
        ("TrialKind", "kind: str = 'mine'; run = Wait.run", "mine.Mine needs a method phrase"),
        ("Wait", "kind: str = 'mine'; is_in_welcome = False", 'instructions.*"en".*"how_mine"'),
        (
            "Wait",
            "kind: str = 'mine'; is_in_welcome = False; texts = {'en': {'how_mine': ''}}",
            'instructions.*"fr".*"how_mine"',
        ),
    ],
)
def test_an_unfinished_kind_is_refused_before_any_session(
    tmp_path, monkeypatch, base, body, message
):
    (tmp_path / "mine.py").write_text(
        f"from human_exp.trials.kinds.wait import TrialKind, Wait\nclass Mine({base}): {body}",
        encoding="utf-8",
    )
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    with pytest.raises(TypeError, match=message):
        kinds.all_kinds.__wrapped__()  # past the cache, which other tests go on using
    del sys.modules[f"{kinds.__name__}.mine"]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({}, "cued logs the column 'timed_out'. Declare it"),
        ({"timed_out": "", "hint": ""}, "cued declares a column but does not log it.*'hint'"),
    ],
)
def test_a_kind_must_log_the_columns_that_it_declares(monkeypatch, declared, message):
    script = new_script(protocol_with([{"kind": "cued", "deadline": 9}]))
    monkeypatch.setattr(kinds.all_kinds()["cued"], "columns", lambda self: declared)
    with pytest.raises(TypeError, match=message):
        length_of(script)


def test_a_very_short_session_takes_one_minute():
    assert "about 1 minute." in length_of(new_script(protocol_with(["cued"])))


def test_one_more_kind_is_one_file(tmp_path):
    root = Path(__file__).parents[2]
    shutil.copytree(root / "human_exp", tmp_path / "human_exp")
    (tmp_path / "human_exp/trials/kinds/hinted.py").write_text(
        """
from human_exp.session.interface import Frame, Question
from human_exp.trials.kind import TypedKind

class Hinted(TypedKind):
    kind: str = "hinted"
    letters: int = 1
    texts = {"en": {"how_hinted": "Complete the {item}."}, "fr": {"how_hinted": "Complétez."}}

    def run(self, trial):
        cue, partner = trial.stimulus.items
        if not (answer := trial.answer_at(2)):
            hint, question = partner[: self.letters], Question.about(self.kind, trial.stimulus, 2)
            frame = Frame("?", "typed", hint, question=question, role="cue", cue=cue)
            response = trial.presenter.respond(frame, trial.typed_line(), self.deadline)
            answer = trial.score(trial.stimulus, 2, response, columns={"hint": hint})
        trial.conclude(answer, cue)

    def columns(self):
        return {"hint": "The letters that were given."}

    def phrase(self):
        return "hinted recall"
""",
        encoding="utf-8",
    )
    program = """
from human_exp import Study, load_design
from human_exp.dry_run import dry_run
from human_exp.protocol import prose
from human_exp.trials.table import trial_rows
*parts, final = load_design("mixed-lists").model_dump(exclude_unset=True)["testing"]
final["trials"] = [{"kind": "hinted", "letters": 2}, "rating"]
study = dry_run(Study.create("s", load_design("mixed-lists", testing=[*parts, final])), 1, "d")
*_, row = trial_rows(study.sessions()[0], study.protocol)
assert (row["task"], row["hint"]) == ("hinted", row["expected"][:2]) and row["confidence"]
assert "hinted recall" in " ".join(prose.procedure(study.protocol))
assert "Complétez." in (study.folder / "texts/fr.toml").read_text("utf-8")
"""
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, root)))}
    subprocess.run([sys.executable, "-P", "-c", program], cwd=tmp_path, env=paths, check=True)


def networks_table(folder, protocol, **settings):
    study = Study.create(folder / "s", protocol)
    study = dry_run(study, 2, folder / "d", recruit=recruiter(protocol, *lone_contender(settings)))
    return trial_table(study.sessions(), protocol).query("test.notna() and asked")


@pytest.mark.parametrize("kind", ["cued", "both", "choice"])
def test_networks_answer_from_what_they_learned_and_are_surer_for_it(tmp_path, kind):
    rows = [{"cue": f"cue{n}", "a": f"a{n}", "b": f"b{n}", "foil": f"foil{n}"} for n in range(4)]
    lures = {"lures": "foil"} if kind == "choice" else {}
    materials = {"first": {"columns": ["cue", "a"]} | lures}
    materials["second"] = {"columns": {"same": ["cue", "b"], "other": ["b", "cue"]}}
    test = {"kind": "test", "material": list(materials), "trials": [kind, "rating"]}
    learning = {"name": "learn", "material": list(materials), "trials": [kind], "blocks": 25}
    protocol = Protocol(
        items=rows,
        rotation={"factors": {"cue_is": ["same", "other"]}},
        materials=materials,
        labels={} if kind == "both" else LABELS,
        learning=[test | {"name": "before"}, learning | {"feedback": "correction"}],
        testing=[test | {"name": "after"}],
    )
    attentive = {"lapses": 0, "pace_sd": 0, "mapping": 15}
    means = (
        networks_table(tmp_path, protocol, **attentive)
        .groupby("test")[["correct", "confidence"]]
        .mean()
    )
    assert means.correct["before"] < 0.8 < 0.95 < means.correct["after"]
    assert means.confidence["before"] + 1.5 < means.confidence["after"]


def test_a_network_carries_a_sequences_beginning_into_its_predictions(tmp_path):
    _, interleaved = load_design("blocked-interleaved").learning
    training = interleaved.model_copy(update={"only": (), "blocks": 25})
    protocol = load_design("blocked-interleaved", factors={}, contrasts=[], learning=[training])
    assert networks_table(tmp_path, protocol, mapping=40, pseudopatterns=0).correct.mean() > 0.9


def test_networks_refuse_items_that_stand_alone(rsrn):
    write_files("trials.md")
    rsrn("study", "new", "s", "--design", "old-new.toml")
    refused(rsrn("study", "dry-run", "s", "--participants=1", "--out=d", "--model"), "stand alone")
