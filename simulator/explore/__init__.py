"""Explore: watch a simulation learn, probe it, rewind it and branch it."""
