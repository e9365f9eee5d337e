"""Repeats a run over seeds and thresholds, to find why its result changes and what to set."""
