"""Experiments after Ans, Rousset, French & Musca (2004, section 5.1), run as studies of people."""

from human_exp.protocol import Protocol
from human_exp.protocol.reading import load_design
from human_exp.session.results import Session
from human_exp.study import Study

__all__ = ["Protocol", "Session", "Study", "load_design"]
