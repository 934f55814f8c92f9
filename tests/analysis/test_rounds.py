"""The report's account of parts that go on to a criterion."""

import pandas as pd
import pytest

from analysis import analyze, open_scores
from analysis.documents import Table

PART = """
[[{stage}]]
name = "{name}"
material = {material}
trials = ["cued"]
feedback = "correction"
criterion = 1.0
blocks = {blocks}
{order}
"""
REST = """
[[testing]]
name = "final"
kind = "test"
material = "first"
trials = ["cued"]

[materials]
first = ["anchor pillow", "basket thunder", "candle rabbit"]
second = ["desert button", "virtue tunnel"]
third = ["method planet", "reason carpet"]
"""


def test_each_part_has_its_own_rounds_and_its_count_of_people_who_fell_short(rsrn, tmp_path):
    one = {"stage": "learning", "name": "one", "material": '"first"', "blocks": 5, "order": ""}
    two = {"stage": "testing", "name": "two", "material": '["second", "third"]', "blocks": 3}
    design = PART.format(**one) + PART.format(**two, order='order = "blocked"') + REST
    (tmp_path / "design.toml").write_text('practice_sequence = ""' + design)
    assert rsrn("study", "new", "s", "--design", tmp_path / "design.toml").status == 0
    assert rsrn("study", "dry-run", "s", "--participants", 16, "--out", "d").status == 0
    assert rsrn("study", "export", "d", "--out", "e").status == 0
    answers = pd.read_csv("e/trials.csv").query("asked")

    for source in "d", "e":
        sections = analyze(open_scores(source)).document.sections
        tables = (part for own in sections for part in own.parts if isinstance(part, Table))
        table = next(table for table in tables if table.headings[0] == "Measure")
        means = {row[0]: float(row[1]) for row in table.rows}
        for part, blocks in ("one", 5), ("two", 3):
            own = answers.query("phase == @part")
            rounds = own.groupby("participant").block.max().mean()
            assert means[f"Rounds in {part}"] == pytest.approx(rounds, abs=0.051)
            short = own[(own.block == blocks) & (own.correct == 0)].participant.nunique()
            assert f"In {part}, {short} of 16 took the most rounds" in table.note
