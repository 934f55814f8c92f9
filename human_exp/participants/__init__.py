"""Who can take the procedure in place of a person."""
