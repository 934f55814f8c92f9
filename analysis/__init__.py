"""Scores, statistics, the model as a participant, figures and reports.

Names are loaded on first use, so that importing the package waits for neither SciPy nor Numba.
"""

from typing import TYPE_CHECKING

from engine.lazy import lazy_names

if TYPE_CHECKING:
    from analysis.comparison.fitting.decisions import decide as decide
    from analysis.comparison.fitting.published_means import fit as fit
    from analysis.comparison.model import Model as Model
    from analysis.comparison.model import Runner as Runner
    from analysis.comparison.people import compare as compare
    from analysis.experiment.report import analyze as analyze
    from analysis.scores.sources import open_scores as open_scores
    from analysis.simulations.contrasts import contrasts as contrasts
    from analysis.simulations.figures import draw as draw
    from analysis.simulations.output import write as write
    from analysis.simulations.summaries import means as means

_MODULES = {
    "Model": "comparison.model",
    "Runner": "comparison.model",
    "analyze": "experiment.report",
    "compare": "comparison.people",
    "contrasts": "simulations.contrasts",
    "decide": "comparison.fitting.decisions",
    "draw": "simulations.figures",
    "fit": "comparison.fitting.published_means",
    "means": "simulations.summaries",
    "open_scores": "scores.sources",
    "write": "simulations.output",
}
__all__ = list(_MODULES)
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
