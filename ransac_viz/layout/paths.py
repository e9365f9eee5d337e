"""Operations on the vertices of a path."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Box

ANCHOR_COUNT = 25


def subdivide_path(vertices: Floats, min_count: int) -> Floats:
    """Return the same path with at least `min_count` vertices."""
    factor = min_count // max(1, len(vertices) - 1)
    if factor <= 1 or len(vertices) < 2:
        return vertices
    fractions = np.arange(factor)[:, None] / factor
    parts = vertices[:-1, None] + fractions * np.diff(vertices, axis=0)[:, None]
    parts[:, 0] = vertices[:-1]  # keeps the vertex before a separator
    return np.concatenate([parts.reshape(-1, 2), vertices[-1:]])


def sample_path(vertices: Floats, box: Box) -> Floats:
    """Return up to ANCHOR_COUNT evenly spaced positions on the part of a path within `box`."""
    xy = subdivide_path(vertices, 400)
    xy = xy[box.inset(-1).contains(xy)]
    if len(xy) < 2:
        return xy
    lengths = np.hypot(*np.diff(xy, axis=0, prepend=xy[:1]).T).clip(max=20).cumsum()
    indices = lengths.searchsorted(np.linspace(0, lengths[-1], ANCHOR_COUNT))
    return np.asarray(xy[indices.clip(max=len(xy) - 1)])


def grow_path(path: Floats, progress: float, origins: Floats | None, box: Box) -> Floats:
    """Return the part of `path` that has grown from `origins`, or else from its start."""
    if progress >= 1 or len(path) < 2:
        return path
    vertices = subdivide_path(path, 400).copy()
    is_visible = box.contains(vertices)
    if origins is None:
        distances = is_visible.cumsum().astype(float)
    else:
        distances = np.linalg.norm(vertices[:, None] - origins[:12], axis=2).min(axis=1)
    vertices[~(distances < progress * distances[is_visible].max(initial=0))] = np.nan
    return vertices
