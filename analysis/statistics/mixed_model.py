"""A logistic mixed model of the answers, in which the errors of one recall go together."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.statistics.anova import NoTestError
from analysis.statistics.layout import ContrastWeights
from analysis.statistics.means import Means

MAX_CELLS = 60  # of condition and moment


class LogOdds(NamedTuple):
    """A contrast in the mixed model. The fields are named as in statistics.json."""

    estimate: float
    SE: float
    df: int
    t: float
    p: float
    ci: tuple[float, float]


@dataclass(frozen=True)
class MixedModel:
    formula: str
    cells: list[tuple[str, int]]
    log_odds: np.ndarray  # of each cell, less that of the first
    covariance: np.ndarray
    sd: dict[str, float]  # of each random intercept
    log_likelihood: float
    df: int

    def contrast(self, weights: ContrastWeights) -> LogOdds:
        """Wald's test, on the participants' degrees of freedom and not on the answers'."""
        for condition, moment in sorted(weights.keys() - set(self.cells)):
            raise NoTestError(
                f"at moment {moment}{f' of {condition}' * bool(condition)} the answers are all "
                "right, all wrong or absent"
            )
        vector = np.array([weights.get(cell, 0) for cell in self.cells])
        mean = Means(vector @ self.log_odds, np.sqrt(vector @ self.covariance @ vector), self.df)
        value, se, margin = float(mean.value), float(mean.se), float(mean.margin)
        return LogOdds(
            value, se, self.df, value / se, float(mean.p), (value - margin, value + margin)
        )


def fit_mixed_model(recalls: pd.DataFrame, df: int) -> MixedModel:
    """Fit the table that `recalls_in` gives by Laplace's approximation, as lme4's glmer does.

    Each condition and moment has its own log odds, and each sequence its own difficulty.
    Participants have a random intercept, and so have recalls, where the data can tell them apart.
    A cell with only right or only wrong answers has no finite log odds, and is left out.
    """
    if recalls.empty:
        raise NoTestError("it needs single answers, and the table has only scores")
    totals = recalls.groupby(["condition", "moment"])[["right", "answers"]].transform("sum")
    recalls = recalls[(totals.right > 0) & (totals.right < totals.answers)]
    cell, cells = pd.MultiIndex.from_frame(recalls[["condition", "moment"]]).factorize()
    if df < 1 or not 2 <= len(cells) <= MAX_CELLS:
        raise NoTestError(
            f"it needs two participants in a group, and 2 to {MAX_CELLS} combinations of condition "
            "and moment with both right and wrong answers"
        )
    data = {
        "right": recalls.right.to_numpy(float),
        "wrong": (recalls.answers - recalls.right).to_numpy(float),
        "cell": pd.Categorical([f"c{each:02}" for each in cell]),
        "sequence": recalls.sequence.to_numpy(str),
        "participant": recalls.participant.to_numpy(str),
        "recall": np.arange(len(recalls)).astype(str),
    }
    random = ["participant"]
    if recalls.answers.max() > 1 and recalls.participant.duplicated().any():
        random.append("recall")
    fixed = ["cell", "sequence"] if recalls.sequence.nunique() > 1 else ["cell"]
    formula = "cbind(right, wrong) ~ " + " + ".join([*fixed, *(f"(1 | {each})" for each in random)])
    try:
        import glmm
    except ImportError:
        raise NoTestError("its library has no build for Intel Macs. analysis.R fits it") from None
    with warnings.catch_warnings(action="ignore"):  # the flags below say the same
        fit = glmm.fit(data, formula, "binomial")
    own = slice(1, len(cells))
    covariance = np.pad(np.asarray(fit.vcov)[own, own], (1, 0))
    if not fit.converged or np.any(fit.aliased) or not np.isfinite(covariance).all():
        raise NoTestError("the fit did not converge, or sequence is confounded with moment")
    names = [name for name, *_ in fit.re_groups]
    sd = {name: float(fit.stddev_corr(names.index(name))[0][0]) for name in random}
    log_odds = np.r_[0, fit.beta[own]]
    return MixedModel(formula, list(cells), log_odds, covariance, sd, float(fit.loglik), df)
