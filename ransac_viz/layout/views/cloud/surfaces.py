"""A 3-D model as paths in world coordinates."""

from dataclasses import dataclass, field

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsWireframe, Tube
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.model import Model
from ransac_viz.layout.contours import trace_zero_level
from ransac_viz.layout.primitives import Box
from ransac_viz.layout.views.cloud.camera import Camera
from ransac_viz.layout.views.cloud.tubes import TubeSegment
from ransac_viz.scene.cloud_layers import is_dense
from ransac_viz.scene.cloud_probes import PlaneEquation
from ransac_viz.scene.cloud_world import World

RECTANGLE_ANGLES = np.radians(np.arange(0, 90, 6))
MIN_HALF_SIDE, GRID_SPACING = 0.2, 0.3
SUPPORT_IN_THRESHOLDS = 3  # wider than the band, so that a refit hardly changes the extent
MAX_WIREFRAME_EXTENT = 3  # few lines of a larger wireframe would cross the data
EXACT_FRACTION = 1e-6  # of the threshold
MAX_TUBE_RADIUS = 1.05  # a wider cylinder does not fit in the scene
CONTOUR_LEVELS = np.linspace(-0.9, 0.9, 7)
CONTOUR_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 36)] * 2), axis=-1)


@dataclass(frozen=True, eq=False)
class Surface:
    """The paths have the shape (paths, points, 3)."""

    outline: Floats
    mesh: Floats = field(default_factory=lambda: np.empty((0, 2, 3)))
    face: Floats = field(default_factory=lambda: np.empty((0, 2, 3)))  # closed, and filled
    plane: PlaneEquation | None = None
    tube: TubeSegment | None = None  # of radius 0 for a line


def build_surface(
    model: Model, world: World, camera: Camera, box: Box, support: Floats | None = None
) -> Surface:
    """An unbounded model spans `support`, which by default is the points nearest to it."""
    if support is None or not len(support):
        support = _select_support(model, world)
    if plane := world.detect_plane(model):
        return _build_rectangle(plane, support, camera, box)
    back = camera.axes[2]
    if isinstance(model, Tube):
        point, radius = world.from_data(np.array(model.point)), model.radius * world.scale
        direction = world.from_direction(np.array(model.direction))
        tube = TubeSegment.enclose(
            (point, direction), radius, support, _find_sample(model, world), back
        )
        if radius > MAX_TUBE_RADIUS:
            outline, mesh = tube.trace_sheet(support)
            return Surface(outline, mesh, outline)
        return Surface(tube.trace_outline(), tube.trace_mesh(), tube.trace_silhouette(), tube=tube)
    if isinstance(model, SupportsWireframe):
        right, up = camera.axes[:2] @ world.matrix.T / np.hypot.reduce(world.matrix[0])
        paths = world.from_data(model.wireframe(right, up))
        if np.abs(paths).max() < MAX_WIREFRAME_EXTENT:
            is_closed = np.allclose(paths[0, 0], paths[0, -1])
            return Surface(paths[:1], paths[1:], paths[: int(is_closed)])
    if line := world.detect_line(model):
        tube = TubeSegment.enclose(line, 0, support, _find_sample(model, world), back)
        return Surface(tube.start + np.outer((0, tube.length), tube.axes[2])[None], tube=tube)
    return Surface(_trace_contours(model, world, axis=2), _trace_contours(model, world, axis=0))


def _select_support(model: Model, world: World) -> Floats:
    if not (is_dense(world.context) or isinstance(model, Tube)) or not len(world.points):
        return world.points if len(world.points) else world.corners
    distances = np.nan_to_num(np.abs(model.residuals(world.data_points)), nan=np.inf)
    limit = max(
        SUPPORT_IN_THRESHOLDS * world.context.threshold,
        np.quantile(distances, 0.02, method="higher"),
    )
    return np.asarray(world.points[distances <= limit])


def _find_sample(model: Model, world: World) -> Floats:
    """Return the points in view that `model` fits exactly, as it does its own sample."""
    points = world.context.data.points
    is_exact = compute_distances(model, points) <= EXACT_FRACTION * world.context.threshold
    sample = world.from_data(points[is_exact])
    return np.asarray(sample[(np.abs(sample) <= 1.001 * world.half_size).all(axis=1)])


def _build_rectangle(plane: PlaneEquation, support: Floats, camera: Camera, box: Box) -> Surface:
    """Return the rectangle around `support` that is smallest and stays best within `box`."""
    first = np.cross(plane.normal, (0, 1, 0) if abs(plane.normal[2]) > 0.7 else (0, 0, 1))
    first /= np.linalg.norm(first)
    cos, sin = np.cos(RECTANGLE_ANGLES), np.sin(RECTANGLE_ANGLES)
    rotations = np.transpose([(cos, sin), (-sin, cos)], (2, 0, 1))
    bases = rotations @ np.array([first, np.cross(plane.normal, first)])  # (angles, 2, 3)
    coordinates = bases @ support.T
    low, high = coordinates.min(axis=2), coordinates.max(axis=2)
    half_sides = np.maximum((high - low) / 2, MIN_HALF_SIDE)
    centers = plane.offset * plane.normal + ((low + high)[:, None] / 2 @ bases)
    spans = half_sides[..., None] * bases
    outlines = centers + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) @ spans
    xy = camera.project(outlines[:, :4])
    overflow = np.abs(xy - box.clamp(xy)).sum(axis=(1, 2)) / box.height
    best = (half_sides.prod(axis=1) * (1 + 3 * overflow) * (1 + 0.1 * (sin > 0))).argmin()
    mesh = [
        centers[best] + fraction * spans[best, axis] + np.outer((-1, 1), spans[best, 1 - axis])
        for axis, count in enumerate(np.ceil(2 * half_sides[best] / GRID_SPACING).clip(2, 12))
        for fraction in np.linspace(-1, 1, int(count) + 1)[1:-1]
    ]
    return Surface(outlines[best, None], np.array(mesh), outlines[best, None], plane)


def _trace_contours(model: Model, world: World, axis: int) -> Floats:
    grids = (np.insert(CONTOUR_GRID, axis, z, axis=2) * world.half_size for z in CONTOUR_LEVELS)
    return np.concatenate([trace_zero_level(g, world.compute_residuals(model, g)) for g in grids])
