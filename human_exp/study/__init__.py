"""A study's folder: who is in it, and everything that changes it."""

from human_exp.study.study import Study

__all__ = ["Study"]
