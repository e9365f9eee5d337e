"""Shared utilities: InputError, limits, option names, progress and optional dependencies."""
