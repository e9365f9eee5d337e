"""World coordinates: the bulk of the data, centered and scaled to [-1, 1], with z up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ransac_viz.core.arrays import Floats, Mask, select_rows
from ransac_viz.core.capabilities import Tube
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.model import Model
from ransac_viz.scene.cloud_layers import is_dense
from ransac_viz.scene.cloud_probes import PlaneEquation, detect_line, detect_plane
from ransac_viz.scene.contexts import PlotContext

GRAPH_HALF_SIZE = np.array([1, 1, 0.7])  # where each axis has its own unit
MIN_HALF_SIZE = 0.08
MIN_POINTS_TO_ORIENT = 500
MIN_POINTS_TO_CROP, CROP_IN_RESULT_SIZES = 100, 3.5
MAX_SENSOR_TILT = math.radians(40)


@dataclass(frozen=True, eq=False)
class World:
    context: PlotContext
    origin: Floats
    matrix: Floats  # from data to world
    half_size: Floats
    is_visible: Mask  # of `context.points`
    sensor_direction: Floats | None = None  # if the points are a depth camera's

    def from_data(self, points: Floats) -> Floats:
        return np.asarray((points - self.origin) @ self.matrix)

    def to_data(self, points: Floats) -> Floats:
        return np.asarray(points @ self._inverse + self.origin)

    def compute_residuals(self, model: Model, points: Floats) -> Floats:
        """Return residuals in data units, for world `points` of shape (..., 3)."""
        return np.reshape(model.residuals(self.to_data(points.reshape(-1, 3))), points.shape[:-1])

    def detect_plane(self, model: Model) -> PlaneEquation | None:
        return detect_plane(lambda points: self.compute_residuals(model, points))

    def detect_line(self, model: Model) -> tuple[Floats, Floats] | None:
        return detect_line(lambda points: self.compute_residuals(model, points))

    def from_direction(self, directions: Floats) -> Floats:
        """Return unit vectors. Angles are kept only in a cloud, whose scales are equal."""
        vectors = directions @ (self.matrix / self.scale)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))

    @cached_property
    def scale(self) -> float:
        """World units per unit of the last column, which is that of a residual."""
        return float(np.hypot.reduce(self.matrix[2]))

    @cached_property
    def data_points(self) -> Floats:
        return select_rows(self.context.points, self.is_visible)

    @cached_property
    def points(self) -> Floats:
        return self.from_data(self.data_points)

    @cached_property
    def corners(self) -> Floats:
        return np.asarray((2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1) * self.half_size)

    @cached_property
    def _inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.matrix))


def build_world(context: PlotContext) -> World:
    points, (low, high) = context.points, np.transpose(context.ranges)
    center, is_visible = (low + high) / 2, ((points >= low) & (points <= high)).all(axis=1)
    if context.view == "box" or not is_visible.any():
        matrix = np.diag(2 * GRAPH_HALF_SIZE / (high - low))
        return World(context, center, matrix, GRAPH_HALF_SIZE, is_visible)
    sensor = _detect_sensor_direction(points[is_visible])
    is_visible[is_visible] = _select_bulk(points[is_visible], is_dense(context))
    if isinstance(context.result, Tube) and not context.fixed_columns:
        is_visible[is_visible] = _select_surroundings(points[is_visible], context)
    offsets = points[is_visible] - center
    up = _select_up(context, offsets, sensor)
    forward = np.cross(up, np.eye(3)[int(abs(up[0]) > 0.7)])
    forward /= np.linalg.norm(forward)
    rotation = np.column_stack([np.cross(forward, up), forward, up])
    low, high = np.quantile(offsets @ rotation, [0, 1], axis=0)
    scale = float((high - low).max()) / 2 or 1.0
    return World(
        context,
        center + rotation @ (low + high) / 2,
        rotation / scale,
        np.maximum((high - low) / 2 / scale, MIN_HALF_SIZE),
        is_visible,
        None if sensor is None else sensor @ rotation,
    )


def _select_bulk(points: Floats, is_dense: bool) -> Mask:
    """Exclude a scanner's few far returns, unless that would hardly enlarge the rest."""
    tail, margin_factor = (0.035, 0.12) if is_dense else (0.05, 0.8)
    low, high = np.quantile(points, [tail, 1 - tail], axis=0)
    margin = margin_factor * (high - low).max() or np.inf
    is_near: Mask = ((points >= low - margin) & (points <= high + margin)).all(axis=1)
    span = np.ptp(points[is_near], axis=0).max() if is_near.any() else np.inf
    return is_near | (span > 0.85 * np.ptp(points, axis=0).max())


def _select_surroundings(points: Floats, context: PlotContext) -> Mask:
    """Crop a scan to the surroundings of a result that would otherwise be too small to see."""
    assert context.result
    inliers = points[compute_distances(context.result, points) <= context.threshold]
    if len(inliers) < MIN_POINTS_TO_CROP:
        return np.ones(len(points), bool)
    center = np.median(inliers, axis=0)
    size = np.quantile(np.hypot.reduce(inliers - center, axis=1), 0.9)
    distances = np.hypot.reduce(points - center, axis=1)
    is_small = distances.max() > 2 * CROP_IN_RESULT_SIZES * size
    return np.asarray(distances <= (CROP_IN_RESULT_SIZES * size if is_small else np.inf))


def _detect_sensor_direction(points: Floats) -> Floats | None:
    """A depth camera's points fill a frustum from the origin, along +z or -z."""
    depths = points[:, 2] * np.sign(points[0, 2])
    if len(points) < MIN_POINTS_TO_ORIENT or depths.min() <= 0:
        return None
    slopes = points[:, :2] / depths[:, None]
    low, high = np.quantile(slopes, [0.01, 0.99], axis=0)
    is_centered = (low < -0.1).all() and (high > 0.1).all() and np.abs(slopes).max() < 1.5
    if not is_centered or np.ptp(depths) < 0.1 * np.median(depths):
        return None
    # An image is populated to its edges, unlike an object that happens to be on the z axis.
    counts = np.histogramdd(slopes, bins=6, range=list(zip(low, high, strict=True)))[0]
    is_image = (counts > counts.mean() / 3).mean() > 0.7
    return np.array([0, 0, np.sign(points[0, 2])], float) if is_image else None


def _select_up(context: PlotContext, points: Floats, sensor: Floats | None) -> Floats:
    if context.viewpoint and context.viewpoint.up:
        return _parse_axis(context.viewpoint.up)
    if sensor is None:
        # The fraction of the points in the fullest thin slab of the lower half.
        heights = (points - points.min(axis=0)).T[1:]
        y, z = (np.histogram(each, bins=16)[0][:8].max() / len(points) for each in heights)
        is_y_up = len(points) > MIN_POINTS_TO_ORIENT and y > max(0.25, 2.5 * z)
        return _parse_axis("y" if is_y_up else "z")
    up, model = _parse_axis("-y" if sensor[2] > 0 else "y"), context.result
    # A depth camera is seldom level. A floor's normal, or the axis of a mug, corrects the tilt.
    center, scale = np.mean(context.ranges, axis=1), np.ptp(context.ranges, axis=1).max()
    plane = detect_plane(lambda p: model.residuals(center + scale * p)) if model else None
    level = np.array(model.direction) if isinstance(model, Tube) else plane.normal if plane else up
    is_near = abs(cosine := level @ up) > math.cos(MAX_SENSOR_TILT)
    return math.copysign(1, cosine) * level if is_near else up


def _parse_axis(name: str) -> Floats:
    axis: Floats = np.eye(3)["xyz".index(name[-1])]
    return -axis if name.startswith("-") else axis
