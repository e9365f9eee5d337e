"""The marker of each role. Shape as well as color distinguishes the points."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Markers, join_paths
from ransac_viz.scene.model_layers import INSTANCE_ROLES

RING_WIDTH = 3.2
RING_MARGIN, RING_START_MARGIN = 15, 60  # added to the size of the point


def _outline_polygon(
    corner_count: int, degrees: float = -90, radii: tuple[float, ...] = (0.5,)
) -> Floats:
    angles = np.radians(degrees + np.linspace(0, 360, corner_count + 1))
    lengths = np.resize(radii, corner_count + 1)[:, None]
    return np.asarray(lengths * np.column_stack([np.cos(angles), np.sin(angles)]))


# About one unit wide, with y downward.
MARKER_OUTLINES = {
    "circle": _outline_polygon(32),
    "cross": join_paths(0.5 * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])),
    "square": _outline_polygon(4, 45, (0.62,)),
    "diamond": _outline_polygon(4, radii=(0.65,)),
    "pentagon": _outline_polygon(5, radii=(0.58,)),
    "star": _outline_polygon(10, radii=(0.75, 0.33)),
    "sparkle": _outline_polygon(8, radii=(0.75, 0.28)),
    **{
        name: _outline_polygon(3, degrees, (0.68,))
        for name, degrees in {"up": -90, "down": 90, "left": 180, "right": 0}.items()
    },
}
_INSTANCE_MARKERS = "circle square diamond pentagon up star sparkle down left right"
ROLE_MARKERS = {
    "error": "diamond",
    **dict(zip(INSTANCE_ROLES, _INSTANCE_MARKERS.split(), strict=True)),
}


def draw_points(xy: Floats, role: str, size: float) -> Markers:
    if role == "outlier":
        return Markers(xy, "cross", max(4.0, 0.85 * size), role, max(1.2, size / 4))
    scale = {"point": 0.85, "faint": 0.85, "inlier": 1.1}.get(role, 1)
    return Markers(xy, ROLE_MARKERS.get(role, "circle"), scale * size, role)


def draw_rings(xy: Floats, role: str, point_size: float, progress: float = 1) -> Markers:
    margin = RING_MARGIN if len(xy) <= 20 else RING_MARGIN / 2
    size = point_size + RING_START_MARGIN + progress * (margin - RING_START_MARGIN)
    return Markers(xy, "circle", size, role, RING_WIDTH)
