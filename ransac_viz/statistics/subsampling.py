"""Subsamples, which bound the time that a statistic takes on any number of points."""

import math

import numpy as np
from numpy.typing import NDArray

from ransac_viz.core.arrays import Floats

TAIL_FRACTION = 0.02


def draw_subsample[T: np.generic](points: NDArray[T], max_count: int) -> NDArray[T]:
    """Return at most `max_count` points, in a random order that has a fixed seed."""
    return points[np.random.default_rng(0).choice(len(points), min(len(points), max_count), False)]


def draw_canonical_subsample(points: Floats, max_count: int) -> Floats:
    """Draw the same points whatever the row order, the units, or the sign of the last column."""
    return points[draw_subsample(np.argsort(_compute_sort_keys(points)), max_count)]


def draw_neighborhoods(points: Floats, size: int, count: int) -> list[Floats]:
    """Return the `size` nearest points to each of `count` random points."""
    distances = (
        np.hypot.reduce(points - center, axis=1) for center in draw_subsample(points, count)
    )
    return [points[np.argsort(each, kind="stable")[:size]] for each in distances]


def compute_spread(points: Floats) -> Floats:
    """Return each column's standard deviation, with the tails clipped so no one value sets it."""
    tail_count = min(math.ceil(TAIL_FRACTION * len(points)), len(points) // 4)
    low, high = np.sort(points, axis=0)[[tail_count, -1 - tail_count]]
    spread = np.clip(points, low, high) - low
    extent = np.where(high > low, high - low, 1)
    return np.asarray((spread / extent).std(axis=0) * extent)


@np.errstate(all="ignore")
def _compute_sort_keys(points: Floats) -> Floats:
    """Project the standardized points on a direction along which distinct points do not tie."""
    offsets = [column - np.median(column) for column in points.T]
    columns = [each / (np.abs(each).mean() or 1) for each in offsets]
    # This sum changes sign with the last column, and so gives it a canonical sign.
    columns[-1] *= np.sign(columns[-1] @ (1 + columns[0] + columns[0] ** 2)) or 1
    return np.asarray(sum(column * np.sin(index) for index, column in enumerate(columns, 1)))
