"""Humans against the model: `rsrn compare`."""
