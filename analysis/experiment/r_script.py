"""analysis.R, which repeats the tests in R, and the two tables that it reads."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.experiment.inference import OutcomeResults
from analysis.scores.dataset import Dataset
from analysis.statistics.layout import combinations_of
from engine.files.tables import write_csv, write_frame

_FACTORS = "# {factors}\n"


def write(dataset: Dataset, outcomes: Sequence[OutcomeResults], folder: Path) -> None:
    description = dataset.description
    factors = {
        "between": [factor.name for factor in description.between],
        "within": [factor.name for factor in description.within],
        "counterbalancing": [f.name for f in description.between if f.counterbalancing],
        "binary": [outcome.name for outcome in description.outcomes if outcome.kind == "binary"],
    }
    lines = (f"{role} <- c({', '.join(map(_quoted, own))})\n" for role, own in factors.items())
    script = files("analysis.experiment").joinpath("analysis.R").read_text("utf-8")
    (folder / "analysis.R").write_text(script.replace(_FACTORS, "".join(lines)), encoding="utf-8")

    cells = pd.concat(
        own.scores.table().assign(outcome=own.scores.outcome.name) for own in outcomes
    )
    levels = [column for column in cells if column.startswith("factor_")]
    cells = cells[["outcome", "participant", *levels, "score", "answers"]]
    write_frame(folder / "cells.csv", cells.assign(**dataset.marks))
    if rows := [row for results in outcomes for row in _weight_rows(results)]:
        write_csv(folder / "contrasts.csv", rows)


def _weight_rows(results: OutcomeResults) -> Iterator[dict[str, Any]]:
    """Each contrast's weight for each combination of levels, counterbalancing aside."""
    dataset, scores = results.dataset, results.scores
    factors = [f for f in dataset.description.factors.values() if not f.counterbalancing]
    own = {f.name: scores.factors[f.name].levels for f in factors if f.name in scores.factors}
    for contrast in results.contrasts:
        for number, (sign, at) in enumerate(contrast.terms, 1):
            cells = combinations_of(own | {name: (level,) for name, level in at.items()})
            for levels in cells:
                yield {
                    "contrast": contrast.name,
                    **dataset.joint_columns(levels),
                    "weight": sign / len(cells),
                    "predicted": contrast.expect,
                    "outcome": contrast.outcome,
                    "term": number,
                    **{f"factor_{factor.name}": levels.get(factor.name) for factor in factors},
                }


def _quoted(text: str) -> str:
    """A string for R, in which all but letters, digits and the like are escaped."""
    safe = (
        c if c.isascii() and (c.isalnum() or c in " _-/.") else f"\\U{{{ord(c):x}}}" for c in text
    )
    return f'"{"".join(safe)}"'
