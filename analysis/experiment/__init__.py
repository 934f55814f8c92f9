"""The analysis of the human experiment: `rsrn analyze`."""
