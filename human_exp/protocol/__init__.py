"""What participants are shown and asked: the settings, the texts, and their files."""

from human_exp.protocol.settings import Cell, Condition, Feedback, Protocol, declarations

__all__ = ["Cell", "Condition", "Feedback", "Protocol", "declarations"]
