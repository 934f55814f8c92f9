"""What participants are shown and asked: the design, the settings, the texts, and their files."""

from human_exp.protocol.listing import declarations
from human_exp.protocol.parts import Feedback, Part, PlannedContrast, SurveyQuestion
from human_exp.protocol.protocol import Protocol
from human_exp.protocol.sequences import items_of
from human_exp.protocol.settings import Cell

__all__ = [
    "Cell",
    "Feedback",
    "Part",
    "PlannedContrast",
    "Protocol",
    "SurveyQuestion",
    "declarations",
    "items_of",
]
