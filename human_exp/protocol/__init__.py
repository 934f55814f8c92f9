"""What participants are shown and asked: the design, the settings, the texts, and their files."""

from human_exp.protocol.arms import Arm, Cell
from human_exp.protocol.fields import Feedback
from human_exp.protocol.listing import declarations
from human_exp.protocol.parts import Part, PlannedContrast, SurveyQuestion
from human_exp.protocol.protocol import Protocol
from human_exp.protocol.sequences import items_of

__all__ = [
    "Arm",
    "Cell",
    "Feedback",
    "Part",
    "PlannedContrast",
    "Protocol",
    "SurveyQuestion",
    "declarations",
    "items_of",
]
