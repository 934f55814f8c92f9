"""The kinds of trial, and the table that has a row for each step of each trial."""
