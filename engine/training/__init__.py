"""Training a pair of networks: the trainer, and the run that drives it through a schedule."""
