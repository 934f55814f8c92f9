"""Reading a study, an export or a table as trials, and averaging those into scores."""
