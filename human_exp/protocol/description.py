"""The description of an analysis: how to read a table of trials as an experiment.

It is plain data. `analysis_plan` derives one from a protocol, a user states one for a table, and
the analysis does not know which it was. Levels are always text: 5 in a column is the level "5".
"""

from collections.abc import Iterable
from itertools import product
from math import prod
from typing import Literal

from pydantic import BaseModel, ConfigDict

Selection = dict[str, tuple[str, ...]]  # some values of each column, or levels of each factor


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Factor(_Record):
    """A column of the trials whose levels are compared.

    Attributes
    ----------
    name : str
        As it appears in effects and contrasts.
    column : str
        In the table of trials.
    levels : tuple of str
        In the order in which to show them. If empty, they are taken from the data.
    label : str
        For axes and sentences. By default the name.
    unit : str
        What its levels count, if they are numbers.
    noun : str
        The word before a level in a sentence, as in "list 2". By default the label.
    level_labels : dict
        Words to show in place of some levels.
    counterbalancing : bool
        Whether it only balances the materials, as an order of tests does. Such a factor is in the
        ANOVA, but means and figures average over it, and its levels share one variance.
    """

    name: str
    column: str
    levels: tuple[str, ...] = ()
    label: str = ""
    unit: str = ""
    noun: str = ""
    level_labels: dict[str, str] = {}
    counterbalancing: bool = False

    @property
    def title(self) -> str:
        """Its label, or else its name."""
        return self.label or self.name

    def show(self, level: str) -> str:
        """Return a level's label for an axis or a table, or the level itself if it has none."""
        return self.level_labels.get(level, level)

    def mention(self, level: str) -> str:
        """Return a level's label for a sentence, or else the factor's noun and it, as "list 2"."""
        return self.level_labels.get(level, f"{self.noun or self.title} {level}")


class OutcomeVariable(_Record):
    """What is measured. A participant's score in a cell is the mean of their rows there.

    Attributes
    ----------
    name : str
        Its key in statistics.json, and its column in scores.csv.
    column : str
        In the table of trials. An empty cell is a missing answer.
    kind : "binary", "proportion" or "number"
        Right or wrong, a score from 0 to 1, or any other number, such as a latency or a rating.
        The first two are shown in per cent, and the first also gets the test on single answers.
    where : dict
        Only rows with one of these values in each of these columns count.
    label : str
        A noun phrase for axes and sentences. By default the name.
    unit : str
        Of a number, such as "s".
    limits : (float, float), optional
        The lowest and highest number possible, such as the ends of a rating scale.
    chance : float, optional
        The score that guessing gives.
    figure : str
        The name of its figure, which outcomes may share. By default its own name.
    """

    name: str
    column: str
    kind: Literal["binary", "proportion", "number"]
    where: Selection = {}
    label: str = ""
    unit: str = ""
    limits: tuple[float, float] | None = None
    chance: float | None = None
    figure: str = ""

    @property
    def title(self) -> str:
        """Its label, or else its name."""
        return self.label or self.name

    @property
    def is_share(self) -> bool:
        """Whether its scores are proportions, which are shown in per cent."""
        return self.kind != "number"


class Contrast(_Record):
    """One comparison of an outcome's means.

    Attributes
    ----------
    name, outcome : str
    levels : dict
        For some factors, two levels (the first less the second) or one (at that level only). Other
        factors are averaged over. So one pair is a main effect, a pair and a single level a simple
        effect, and two pairs an interaction.
    expect : "lower", "higher" or None
        Whether it was predicted to be below or above zero. None makes it exploratory.
    size, sd : float, optional
        To plan power: its true size, and the SD of one participant's difference or score.
    """

    name: str
    outcome: str
    levels: Selection
    expect: Literal["lower", "higher"] | None = None
    size: float | None = None
    sd: float | None = None

    @property
    def terms(self) -> list[tuple[int, dict[str, str]]]:
        """The means that it adds and subtracts: each one's sign, and its level of each factor."""
        signed = [zip(levels, (1, -1), strict=False) for levels in self.levels.values()]
        return [
            (
                prod(sign for _, sign in term),
                {factor: level for factor, (level, _) in zip(self.levels, term, strict=True)},
            )
            for term in product(*signed)
        ]


class Description(_Record):
    """The outcomes, the factors between and within participants, and the contrasts.

    Only the rows that `where` selects count for any outcome. A factor that has one level or none
    in an outcome's rows plays no part in that outcome's analysis.
    """

    outcomes: tuple[OutcomeVariable, ...]
    between: tuple[Factor, ...] = ()
    within: tuple[Factor, ...] = ()
    where: Selection = {}
    contrasts: tuple[Contrast, ...] = ()

    @property
    def factors(self) -> dict[str, Factor]:
        """The factors by name, with those between participants first."""
        return {factor.name: factor for factor in self.between + self.within}

    def outcome(self, name: str) -> OutcomeVariable:
        """Return the outcome of this name, which must exist."""
        return next(outcome for outcome in self.outcomes if outcome.name == name)


def describe_recall(
    materials: Iterable[str],
    between: Iterable[Factor],
    moments: Iterable[str],
    tested_once: bool,
    contrasts: Iterable[Contrast] = (),
) -> Description:
    """Return the analysis of the paper's kind of experiment: recall at several moments.

    Each material gives an outcome such as "old_recall". The factors are those `between`, the group,
    and the moment, which is between participants if each is `tested_once`.
    """
    levels = tuple(moments)
    moment = Factor(
        name="moment",
        column="moment",
        levels=levels,
        label="moment of test",
        unit="presentations of the new material",
        noun="presentation",
    )
    group = Factor(name="group", column="group", label="test order", counterbalancing=True)
    outcomes = [
        OutcomeVariable(
            name=f"{material}_recall",
            column="correct",
            kind="binary",
            where={"task": ("recall", "score"), "material": (material,), "moment": levels},
            label=f"recall of the {material} material",
            figure="recall",
        )
        for material in materials
    ]
    return Description(
        outcomes=tuple(outcomes),
        between=(*between, group, moment) if tested_once else (*between, group),
        within=() if tested_once else (moment,),
        contrasts=tuple(contrasts),
    )


def factor_column(factor: str) -> str:
    """Return "factor_" and the name: a factor's column, which no fixed column can clash with."""
    return f"factor_{factor}"
