"""Means, contrasts, the mixed ANOVA and power, on plain arrays."""
