"""Made-up tables of trials, and the text of their reports."""

from itertools import product

import numpy as np
import pandas as pd

from analysis.documents import Illustration, Table


def trials(between, within, sizes, effect=lambda levels: 0.0, repeats=3, seed=1):
    """Rows with a number `y` and a right or wrong `hit`, which both rise with the `effect`.

    `between` and `within` give each factor's levels, and `sizes` the people in each group.
    """
    generator, rows = np.random.default_rng(seed), []
    groups = list(product(*between.values()))
    for number, group in enumerate(np.repeat(np.arange(len(groups)), sizes)):
        ability = generator.normal(0, 0.5)
        for cell in product(*within.values()):
            levels = dict(zip([*between, *within], groups[group] + cell, strict=True))
            for y in generator.normal(ability + effect(levels), 1, repeats):
                rows.append({"participant": f"p{number}", **levels, "y": y, "hit": int(y > 0)})
    return pd.DataFrame(rows).assign(synthetic=True)


def section(document, title):
    (found,) = (each for each in document.sections if each.title == title)
    return found


def text_of(*sections):
    parts = (part for each in sections for part in each.parts)
    return " ".join(
        f"{part.headings} {part.rows} {part.note}"
        if isinstance(part, Table)
        else part.caption
        if isinstance(part, Illustration)
        else part
        for part in parts
    )
