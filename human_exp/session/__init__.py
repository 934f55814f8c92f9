"""One sitting: the procedure, its log, and what the log says."""
