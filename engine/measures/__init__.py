"""Measures of recall: at one moment, recorded over a run, and summarised at its end."""
