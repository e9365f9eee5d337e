"""Ranks, on which a statistic is robust to a few extreme values."""

import numpy as np

from ransac_viz.core.arrays import Floats


def compute_ranks(values: Floats) -> Floats:
    """Return zero-based ranks. Equal values share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - 1) / 2


def compute_rank_correlation(first: Floats, second: Floats) -> float:
    """Return Spearman's coefficient, or 0 if either array is constant."""
    a, b = (compute_ranks(values) - (len(values) - 1) / 2 for values in (first, second))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))
