"""The controls around the tabs."""
