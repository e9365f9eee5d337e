"""The marks of matches. `ends` has the shape (matches, 2, 2): each one's position in A and in B."""

from collections.abc import Iterator

import numpy as np

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.layout.markers import ROLE_MARKERS
from ransac_viz.layout.primitives import Box, Markers, Primitive, Shape, join_paths
from ransac_viz.scene.model_layers import INSTANCE_ROLES

HALO_WIDTH, BOLD_WIDTH, THIN_WIDTH = 2.4, 3, 1.3
END_SIZE, CROSS_SIZE, CROSS_WIDTH = 7, 12, 3.2
RING_SIZE, RING_WIDTH = 18, 2.2


def draw_lines(ends: Floats, role: str, width: float, end_size: float) -> Iterator[Primitive]:
    if width >= BOLD_WIDTH:
        yield Shape(join_paths(ends), "paper", width + HALO_WIDTH)
    yield Shape(join_paths(ends), role, width)
    yield from draw_dots(ends.reshape(-1, 2), role, end_size)


def draw_dots(xy: Floats, role: str, size: float, marker: str = "circle") -> Iterator[Primitive]:
    marker = ROLE_MARKERS[role] if role in INSTANCE_ROLES else marker
    yield Markers(xy, marker, size, "paper", HALO_WIDTH + size / 8)
    yield Markers(xy, marker, size, role)


def draw_crosses(ends: Floats) -> Iterator[Primitive]:
    xy = ends.reshape(-1, 2)
    yield Markers(xy, "cross", CROSS_SIZE + 2, "paper", CROSS_WIDTH + HALO_WIDTH)
    yield Markers(xy, "cross", CROSS_SIZE, "ink", CROSS_WIDTH)


def draw_rings_and_dots(
    ends: Floats, role: str, width: float, clip: Box, is_linked: bool = True
) -> Iterator[Primitive]:
    """Draw a ring at each first end and a dot at each second, and a line from the ring's rim."""
    rings, dots = ends[:, 0], ends[:, 1]
    lengths = np.linalg.norm(dots - rings, axis=1, keepdims=True)
    if is_linked:
        rims = rings + (dots - rings) * (RING_SIZE / 2) / np.maximum(lengths, RING_SIZE / 2)
        yield Shape(join_paths(np.stack([rims, dots], axis=1)), role, width, clip=clip)
    yield Markers(rings[clip.contains(rings)], "circle", RING_SIZE, role, max(RING_WIDTH, width))
    yield Markers(dots, "circle", END_SIZE + width, role)


def draw_warped_rings(
    ends: Floats, warped: Floats, is_voter: Mask, clip: Box, shows_errors: bool
) -> Iterator[Primitive]:
    """Draw each ring in A, and again at `warped`, where that of a voter encloses its dot."""
    moved = np.stack([warped, ends[:, 1]], axis=1)
    for mask, role, width in ((~is_voter, "point", THIN_WIDTH), (is_voter, "inlier", BOLD_WIDTH)):
        yield Markers(ends[mask, 0], "circle", RING_SIZE, role, max(RING_WIDTH, width))
        yield from draw_rings_and_dots(moved[mask], role, width, clip, shows_errors)
