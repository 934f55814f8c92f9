"""A simulation as data: its settings, materials, phases and conditions, and its files."""
