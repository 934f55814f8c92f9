"""The experiment of Ans, Rousset, French & Musca (2004, section 5.1), run as a study of people."""

from human_exp.protocol import Protocol
from human_exp.session.results import Session
from human_exp.study import Study

__all__ = ["Protocol", "Session", "Study"]
