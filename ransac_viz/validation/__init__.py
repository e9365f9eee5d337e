"""Validation of a third-party RANSAC implementation from the log of its trials.

`log` holds the logged values. `inference` selects the index base, fitting method and inlier rule
that explain them best, and `replay` recomputes each trial under that interpretation. `sampling`,
`counts`, `comparisons` and `budget` each detect one group of faults, and `validate` runs them all.
"""
