"""All that is estimated or tuned: the automatic threshold, significance tests and diagnostics."""
