"""The 2004 experiment, and designs of its kind: old material recalled while new is learned.

The rest of the analysis knows no design. This package adds what only these have: their layout of
tables, their own keys in statistics.json, and the errors of serial recall.
"""
