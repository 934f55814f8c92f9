"""Text as it is pasted."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from engine import InputError, Run, from_lines

PASTED = """\
Low Tide

The boats lie down—and wait;
“The sea,” she said, “isn’t late…”

Alone.
the gulls go Home, go home!
"""


def lines(simulation):
    return [" ".join(sequence) for (sequence,) in simulation.materials.values()]


def test_prose_loses_its_title_its_punctuation_and_its_capitals():
    simulation = from_lines(PASTED.replace("”\n\n", "”\n"))
    assert lines(simulation) == [
        "the boats lie down and wait",
        "the sea she said isn't late Alone",
        "the gulls go home go home",
    ]
    assert "Line 1 is taken for a title" in simulation.description
    assert "Line 5 is joined" in simulation.description


def test_it_can_be_read_as_letters_or_as_typed():
    assert lines(from_lines("It’s Noël, Al!", unit="letters")) == ["i t s _ n o ë l _ a l"]
    assert lines(from_lines("The cat saw the dog.", unit="typed")) == ["The cat saw the dog."]
    assert lines(from_lines("A a B b\nC4 c4 . !")) == ["A a B b", "C4 c4 . !"]


@given(st.text("ab AB,.!—'#\n", max_size=40), st.sampled_from([None, "words", "letters"]))
def test_any_text_is_read_or_refused_in_one_line(text, unit):
    try:
        assert all(len(line.split()) > 1 for line in lines(from_lines(text, unit=unit)))
    except InputError as refusal:
        assert "\n" not in str(refusal)


def test_lines_that_start_alike_are_all_kept():
    simulation = from_lines("the cat sat down\nthe cat ran off\nthe end came")
    recall = Run(simulation).finish().recall()
    assert [" ".join(recall.sequences(name)[0]) for name in simulation.materials] == lines(
        simulation
    )
    assert not simulation.warnings()


def test_the_command_reads_letters_and_says_when_learning_fails(rsrn, svg_only):
    Path("poem.txt").write_text("We fold the nets\nand wait for rain")
    kept = rsrn("simulate", "poem.txt", "--as", "letters", "--workers", 1).out
    assert "w → e _ f o l d _ t h e _ n e t s\n" in kept
    assert "In condition" not in kept
    short = rsrn("simulate", "poem.txt", "--set", "max_epochs=2", "--only", "none", "--workers", 1)
    assert "learning gave up on line 1 and line 2 after 2 epochs" in short.out
    cut = rsrn(
        "simulate", "poem.txt", "--set", "transfer=none", "--set", "max_epochs=300", "--workers", 1
    )
    assert "refresh, memory collapsed: most of line 1 was learned and then lost" in cut.out


def test_a_simulation_is_not_read_as_letters(rsrn):
    assert "cannot be read as letters" in rsrn("simulate", "digits", "--as", "letters").err
