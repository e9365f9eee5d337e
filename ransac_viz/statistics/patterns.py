"""Patterns along x in the residuals of a graph's structure."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.diagnostics import Pattern
from ransac_viz.statistics.ranks import compute_rank_correlation, compute_ranks

GRID_SIZE, MIN_CELLS = 50, 12
BIN_COUNT = 6
MIN_EXPLAINED_VARIANCE = 0.4  # of the residuals' ranks, by the bin of x
MIN_F_RATIO = 8
MIN_Z_SCORE = 3.5  # of the rank correlation between x and the local scatter
MIN_SCATTER_RATIO = 2.5  # between the first and the last third of the points


def find_pattern(points: Floats, residuals: Floats, min_residual: float) -> Pattern | None:
    """Return how `residuals` depend on x, ignoring differences below `min_residual`."""
    # A tight cluster is one piece of evidence, however many rows it holds.
    cell_count = np.count_nonzero(np.histogramdd(points, GRID_SIZE)[0])
    if cell_count < MIN_CELLS or np.abs(residuals).max() <= min_residual:
        return None
    order = np.argsort(points[:, 0], kind="stable")
    x, residuals = points[order, 0], residuals[order]
    if _has_bend(x, residuals):
        return "bends"

    # Differences between neighbours do not depend on how well the model fits there.
    scatter = np.abs(np.diff(residuals))
    correlation = compute_rank_correlation(x[1:], scatter)
    z_score = correlation * np.sqrt(len(scatter) - 1)
    thirds = [max(np.median(third), min_residual) for third in np.array_split(scatter, 3)]
    first, middle, last = thirds if z_score > 0 else thirds[::-1]
    if abs(z_score) >= MIN_Z_SCORE and last > max(MIN_SCATTER_RATIO * first, middle):
        return "widens" if z_score > 0 else "narrows"
    return None


def _has_bend(x: Floats, residuals: Floats) -> bool:
    """Return True if whole intervals of x lie above the model and others below, by an F test."""
    bins = np.unique(compute_ranks(x) * BIN_COUNT // len(x), return_inverse=True)[1]
    bin_sizes, ranks = np.bincount(bins), compute_ranks(residuals)
    if len(bin_sizes) < 3:
        return False
    explained = (np.bincount(bins, ranks) / bin_sizes)[bins].var() / ranks.var()
    f_ratio = explained / (len(bin_sizes) - 1) * (len(x) - len(bin_sizes)) / (1 + 1e-9 - explained)
    return bool(explained >= MIN_EXPLAINED_VARIANCE and f_ratio >= MIN_F_RATIO)
