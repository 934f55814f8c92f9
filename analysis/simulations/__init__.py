"""Summaries, figures and files for the results of any simulation."""
