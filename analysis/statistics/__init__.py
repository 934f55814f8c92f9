"""Means, contrasts, the ANOVA and the mixed model."""
