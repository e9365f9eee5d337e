"""Counts a plane's inliers in a large point cloud exactly, without visiting most of the points.

Nearby points are grouped into cells. A cell whose bounding box lies inside or outside the band is
counted as a whole, so only the cells that a boundary of the band crosses need residuals.
"""

from typing import Protocol

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.scoring import count_within
from ransac_viz.models.algebra import RELATIVE_TOLERANCE

CELL_SIZE = 64  # points
BATCH_SIZE = 512  # cells, so that their points fit in the CPU cache
GRID_BITS, INDEX_BITS = 10, 32  # per coordinate and per point index, in a 64-bit sort key


class NormalForm(Protocol):
    """A plane whose residuals are normal · p - offset."""

    @property
    def normal(self) -> tuple[float, float, float]: ...
    def residuals(self, points: Floats) -> Floats: ...


class PlaneInlierCounter:
    @np.errstate(all="ignore")
    def __init__(self, points: Floats) -> None:
        starts = np.arange(0, len(points), CELL_SIZE)
        order = np.pad(_sort_in_z_order(points), (0, -len(points) % CELL_SIZE))
        columns = points.T.take(order, axis=1)
        columns[:, len(points) :] = np.nan  # padding, which is never an inlier
        low = np.minimum.reduceat(columns, starts, axis=1).T / 2
        high = np.maximum.reduceat(columns, starts, axis=1).T / 2
        self._cells = columns.reshape(3, -1, CELL_SIZE)
        self._centers = low + high
        # The margin exceeds the rounding error of a residual.
        self._half_sizes = high - low + 4 * RELATIVE_TOLERANCE * (np.abs(low) + np.abs(high))

    def __call__(self, plane: NormalForm, threshold: float) -> int:
        depths = threshold - np.abs(plane.residuals(self._centers))  # positive inside the band
        radii = self._half_sizes @ np.abs(plane.normal) + RELATIVE_TOLERANCE * threshold
        n_inliers = CELL_SIZE * int(np.count_nonzero(depths > radii))
        (crossed,) = (~(np.abs(depths) > radii)).nonzero()  # includes NaN
        for start in range(0, len(crossed), BATCH_SIZE):
            columns = self._cells.take(crossed[start : start + BATCH_SIZE], axis=1)
            residuals = plane.residuals(columns.reshape(3, -1).T)
            n_inliers += count_within(np.abs(residuals, out=residuals), threshold)
        return n_inliers


def _sort_in_z_order(points: Floats) -> Indices:
    """Return the indices of `points` along a Morton curve, which keeps neighbors together."""
    # Quantiles, so that a few distant points do not put all the others in one grid cell.
    low, high = np.quantile(points[:: len(points) // 1000 + 1], [0.01, 0.99], axis=0)
    coordinates = np.arange(2**GRID_BITS, dtype=np.int64)
    spread_bits = sum((coordinates >> bit & 1) << 3 * bit for bit in range(GRID_BITS))
    scale = len(coordinates) / (high - low).max()
    keys = np.arange(len(points), dtype=np.int64)
    for axis, column in enumerate(points.T):
        grid_indices = ((column - low[axis]) * scale).astype(np.intp)
        keys |= np.take(spread_bits << (INDEX_BITS + axis), grid_indices, mode="clip")
    keys.sort()  # several times faster than argsort
    return np.asarray(keys & (2**INDEX_BITS - 1), np.intp)
