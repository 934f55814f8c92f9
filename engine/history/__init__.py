"""Runs that advance side by side, go back to any earlier point exactly, and branch."""

from engine.history.branch import Branch
from engine.history.files import load_history, save_history
from engine.history.history import MAX_CONDITIONS, History
from engine.history.moment import END, START, Moment, Stage

__all__ = [
    "END",
    "MAX_CONDITIONS",
    "START",
    "Branch",
    "History",
    "Moment",
    "Stage",
    "load_history",
    "save_history",
]
