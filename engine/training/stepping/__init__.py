"""The parts of a run's step: make the changes that are due, plan a lesson, teach it, and test."""
