"""The two networks, drawn as layers of units."""
