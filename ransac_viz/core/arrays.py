"""Array type aliases and helpers."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Range = tuple[float, float]  # minimum and maximum
type Window = tuple[Range, Range]  # the visible x and y ranges of a plot


def select_rows(points: Floats, mask: Mask) -> Floats:
    """Return `points[mask]`. This is several times faster for a column-major array."""
    return points.T.compress(mask, axis=1).T


def compute_resolution(points: Floats) -> Floats:
    """Return, for each column, the largest difference attributable to floating-point rounding."""
    magnitudes = np.abs(points[:: len(points) // 1000 + 1])
    # Unlike the maximum, a quartile is not inflated by a single extreme value.
    upper_quartile = np.sort(magnitudes, axis=0)[(len(magnitudes) - 1) * 3 // 4]
    resolution: Floats = 8 * np.finfo(np.float64).eps * upper_quartile
    return resolution
