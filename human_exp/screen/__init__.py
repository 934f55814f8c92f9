"""The real screen and keyboard. Nothing else knows PsychoPy, which is imported late."""
