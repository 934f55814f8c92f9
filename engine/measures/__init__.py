"""Measures of recall: how each item is scored, at one moment and over a run."""
