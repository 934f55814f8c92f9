"""Means, contrasts, the ANOVA and the test on single answers, for any factors."""
