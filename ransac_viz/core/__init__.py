"""The RANSAC algorithm. It depends only on NumPy, and does no I/O or rendering."""
