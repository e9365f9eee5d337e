"""Readers that convert files, arrays and photos to a Dataset."""
