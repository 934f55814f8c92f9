"""Scores, statistics, the model as a participant, figures and reports."""
