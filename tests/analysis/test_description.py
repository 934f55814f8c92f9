from pathlib import Path

import pytest

from human_exp import load_design
from human_exp.protocol.analysis_plan import describe, planned_levels
from human_exp.protocol.prose import procedure

DESIGNS = Path(__file__).with_name("designs")


def test_a_contrast_of_two_moments_and_two_levels_is_an_interaction():
    contrast = describe(load_design("control")).contrasts[2]
    assert contrast.terms == [
        (1, {"moment": "5", "condition": "interference"}),
        (-1, {"moment": "5", "condition": "control"}),
        (-1, {"moment": "1", "condition": "interference"}),
        (1, {"moment": "1", "condition": "control"}),
    ]


def test_moment_is_between_participants_who_are_tested_once():
    protocol = load_design("test-once")
    assert [factor.name for factor in describe(protocol).between] == ["group", "moment"]
    moments = [levels["moment"] for levels in planned_levels(protocol)]
    assert moments == [("0",), ("1",), ("5",), ("10",), ("20",)]


@pytest.mark.parametrize(
    ("design", "said"),
    [
        (
            "part-without-test",
            "They then had 1 block of recall on the material old, without feedback. They then",
        ),
        ("delayed-test", "28 hours. A test was recall of the old material and recall of the new"),
    ],
)
def test_the_procedure_of_a_part_without_a_test_is_described(design, said):
    assert said in " ".join(procedure(load_design(DESIGNS / f"{design}.toml")))
