"""Builds a Problem from a Dataset and options, runs the loop, and attaches the statistics."""
