"""Duplicates of one point, such as (0, 0) for a missing value, are one piece of evidence."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.statistics.subsampling import draw_subsample

MAX_POINTS = 2000
MIN_FRACTION = 0.1
MAX_DUPLICATE_POINTS = 2
MIN_COUNT_RATIO = 5  # to the next most frequent point; on a rating scale, every point repeats


def remove_duplicates(points: Floats) -> Floats:
    """Keep the first of each set of equal rows, unless every column has only a few values.

    On such a grid, as with ratings, independent observations have to coincide.
    """
    max_level_count = max(len(np.unique(column)) for column in points.T)
    if max_level_count == len(points):
        return points
    _, first_indices = np.unique(points, axis=0, return_index=True)
    return points if 2 * max_level_count <= len(first_indices) else points[np.sort(first_indices)]


def find_duplicate_points(points: Floats) -> tuple[Floats, ...]:
    """Return the points that are repeated far more often than rounding would repeat them."""
    points = draw_subsample(points, MAX_POINTS)
    distinct, counts = np.unique(points, axis=0, return_counts=True)
    if len(distinct) <= MAX_DUPLICATE_POINTS:
        return ()
    typical_count = int(np.sort(counts)[-MAX_DUPLICATE_POINTS - 1])
    min_count = max(MIN_COUNT_RATIO * typical_count, MIN_FRACTION * len(points))
    return tuple(distinct[counts >= min_count])


def count_duplicates(points: Floats, duplicate_points: tuple[Floats, ...]) -> int:
    """Return how many rows of `points` equal the most frequent of `duplicate_points`."""
    return max((int((points == each).all(axis=1).sum()) for each in duplicate_points), default=0)
