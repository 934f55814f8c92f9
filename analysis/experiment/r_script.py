"""analysis.R, which repeats the tests in R, and the two tables that it reads."""

import re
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
    """Write analysis.R into a folder, with the cells.csv and contrasts.csv that it reads.

    contrasts.csv is written only if there are contrasts.
    """
    description = dataset.description
    factors = {
        "between": [factor.name for factor in description.between],
        "within": [factor.name for factor in description.within],
        "counterbalancing": [
            factor.name for factor in description.between if factor.counterbalancing
        ],
        "binary": [outcome.name for outcome in description.outcomes if outcome.kind == "binary"],
    }
    lines = (f"{role} <- c({', '.join(map(_quoted, names))})\n" for role, names in factors.items())
    script = files("analysis.experiment").joinpath("analysis.R").read_text("utf-8")
    (folder / "analysis.R").write_text(script.replace(_FACTORS, "".join(lines)), encoding="utf-8")

    cells = pd.concat(
        results.scores.table().assign(outcome=results.scores.outcome.name) for results in outcomes
    )
    levels = [column for column in cells if column.startswith("factor_")]
    cells = cells[["outcome", "participant", *levels, "score", "answers"]]
    write_frame(folder / "cells.csv", cells.assign(**dataset.marks))
    if rows := [row for results in outcomes for row in _weight_rows(results)]:
        write_csv(folder / "contrasts.csv", rows)


def _weight_rows(results: OutcomeResults) -> Iterator[dict[str, Any]]:
    """Yield the rows of contrasts.csv: each contrast's weight for each combination of levels."""
    dataset, scores = results.dataset, results.scores
    factors = [
        factor for factor in dataset.description.factors.values() if not factor.counterbalancing
    ]
    own_levels = {
        factor.name: scores.factors[factor.name].levels
        for factor in factors
        if factor.name in scores.factors
    }
    for contrast in results.contrasts:
        for number, (sign, at) in enumerate(contrast.terms, 1):
            cells = combinations_of(own_levels | {name: (level,) for name, level in at.items()})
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
    """Return text as a string of R, escaping all but ASCII letters, digits and a few signs."""
    escaped = re.sub(r"[^A-Za-z0-9 _/.-]", lambda found: f"\\U{{{ord(found[0]):x}}}", text)
    return f'"{escaped}"'
