"""Outlines from a grid of residuals, for a model class that cannot trace itself."""

import numpy as np

from ransac_viz.core.arrays import Floats, Mask


def trace_zero_level(xy: Floats, residuals: Floats) -> Floats:
    """Return segments of shape (segments, 2, columns), by marching triangles.

    `xy` has the shape (rows, columns, coordinates), and `residuals` the shape (rows, columns).
    """
    if not (residuals < 0).any():  # unsigned distances: trace their valley just above zero
        slopes = np.hypot(*np.gradient(residuals))
        residuals = residuals - (0 if np.isnan(slopes).all() else np.nanmedian(slopes))
    top_left = np.arange(residuals.size).reshape(residuals.shape)[:-1, :-1].reshape(-1, 1)
    row = residuals.shape[1]
    triangles = np.concatenate([top_left + np.array([0, each, row + 1]) for each in (1, row)])
    values = residuals.ravel()[triangles]
    is_crossed = (
        (values < 0).any(axis=1) & (values >= 0).any(axis=1) & np.isfinite(values).all(axis=1)
    )
    starts, corners = values[is_crossed], xy.reshape(residuals.size, -1)[triangles[is_crossed]]
    ends, next_corners = np.roll(starts, -1, axis=1), np.roll(corners, -1, axis=1)
    edges = (starts < 0) != (ends < 0)  # exactly two in each triangle
    fractions = (starts[edges] / (starts[edges] - ends[edges]))[:, None]
    crossings = corners[edges] + fractions * (next_corners[edges] - corners[edges])
    return np.asarray(crossings.reshape(-1, 2, xy.shape[-1]))


def fill_cells(xy: Floats, mask: Mask) -> Floats:
    """Return rectangles of shape (rectangles, 4, 2) that cover each row's runs of `mask`."""
    rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    half_cell = np.abs(xy[1, 1] - xy[0, 0]) / 2
    left, top = (xy[rows[::2], edges[::2]] - half_cell).T
    right, bottom = (xy[rows[::2], edges[1::2] - 1] + half_cell).T
    return np.transpose([(left, top), (right, top), (right, bottom), (left, bottom)], (2, 0, 1))
