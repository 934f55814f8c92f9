"""What protects old knowledge: a file for each value of `refresh`. Start at `method.py`.

A new method is offered once it is in `BUILT_IN`.

Nothing here imports Numba, so a simulation is checked against its methods at once.
"""

from engine.methods.bounds import NoRefreshing, Rehearsal
from engine.methods.ewc import ElasticWeightConsolidation
from engine.methods.frozen_core import FrozenCore
from engine.methods.lwf import LearningWithoutForgetting
from engine.methods.method import Method
from engine.methods.pseudo_sequences import PseudoSequences
from engine.methods.pseudopatterns import Pseudopatterns
from engine.methods.recollections import Recollections
from engine.methods.replay import Replay

BUILT_IN: tuple[type[Method], ...] = (
    Pseudopatterns,
    PseudoSequences,
    Recollections,
    Rehearsal,
    NoRefreshing,
    Replay,
    ElasticWeightConsolidation,
    LearningWithoutForgetting,
    FrozenCore,
)
