class StudyError(ValueError):
    """A mistake in what the user gave. The message is one line, with the cause and the fix."""
