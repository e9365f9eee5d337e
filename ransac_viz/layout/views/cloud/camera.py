"""An orthographic camera, and the choice of its angles."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.layout.primitives import Box
from ransac_viz.scene.cloud_layers import is_dense
from ransac_viz.scene.cloud_probes import PlaneEquation, detect_axis
from ransac_viz.scene.cloud_world import World

DENSE_ELEVATION, SPARSE_ELEVATION = 30, 20  # degrees, as are all angles here
FLAT_ELEVATION, MAX_FLAT_HALF_HEIGHT = 42, 0.25
# Relative to a depth camera. Farther from it, its shadows would fill the frame.
SENSOR_ELEVATION, FLOOR_AZIMUTH, WALL_AZIMUTH = 27, -6, -24
AZIMUTHS = [quarter + side for quarter in (0, 90, 180, 270) for side in (26, -26)]
PLANE_OPENING = 0.3  # the sine of the angle at which to see a plane
AXIS_OPENING = 0.4  # likewise for the end of a cylinder, which then looks round
LIFT_DISTANCES, LIFT_CELL_SIZE = np.arange(0.3, 3, 0.1), 0.05
MAX_LIFT_OVERLAP, MAX_CROSSED_FRACTION, MAX_LIFT_POINTS = 0.02, 0.03, 2000


@dataclass(frozen=True, eq=False)
class Camera:
    axes: Floats  # as rows: right, up, and toward the viewer
    scale: float = 1.0
    offset: Floats | float = 0.0

    def project(self, points: Floats) -> Floats:
        return np.asarray(points @ (self.axes[:2].T * (self.scale, -self.scale)) + self.offset)

    def fit_to(self, points: Floats, box: Box) -> Self:
        """Return a camera with the same axes, for which `points` fill `box`."""
        xy = Camera(self.axes).project(points)
        low, high = xy.min(axis=0), xy.max(axis=0)
        scale = float(((box.width, box.height) / np.maximum(high - low, 0.1)).min())
        return type(self)(self.axes, scale, box.center - scale * (low + high) / 2)


def select_camera(world: World) -> Camera:
    """By default, low things are in front, the long side runs across, and the result is visible."""
    context = world.context
    if viewpoint := context.viewpoint:  # its azimuth is relative to the data's axes
        x_axis, y_axis, _ = world.matrix
        right = y_axis if abs(x_axis[2]) > math.hypot(*x_axis[:2]) else x_axis
        start = math.degrees(math.atan2(right[1], right[0]))
        return _build_camera(start + viewpoint.azimuth, viewpoint.elevation)
    plane = world.detect_plane(context.result) if context.result else None
    if (sensor := world.sensor_direction) is not None:
        start = math.degrees(math.atan2(-sensor[0], sensor[1]))
        is_floor = plane and abs(plane.normal[2]) > 0.5
        return _build_camera(
            start + (FLOOR_AZIMUTH if is_floor else WALL_AZIMUTH), SENSOR_ELEVATION
        )
    result = context.result
    axis = detect_axis(partial(world.compute_residuals, result)) if result and not plane else None
    has_occlusion = is_dense(context) and len(world.points) > 1
    rise = np.cov(world.points.T)[2, :2] / world.half_size[2] if has_occlusion else np.zeros(2)

    def score_camera(camera: Camera) -> float:
        right, _, back = camera.axes
        shortfall = PLANE_OPENING - abs(plane.normal @ back) if plane else 0
        # Among a few points, an outlier is evident only if the plane is seen at a low angle.
        slant = max(0, shortfall) if has_occlusion else abs(shortfall)
        slant += 0 if axis is None else abs(abs(axis @ back) - AXIS_OPENING)
        return float(np.abs(right) @ world.half_size - 8 * rise @ back[:2] - 4 * slant)

    elevation = DENSE_ELEVATION if has_occlusion else SPARSE_ELEVATION
    elevation = FLAT_ELEVATION if world.half_size[2] < MAX_FLAT_HALF_HEIGHT else elevation
    return max((_build_camera(azimuth, elevation) for azimuth in AZIMUTHS), key=score_camera)


def compute_lift(
    points: Floats, is_inlier: Mask, plane: PlaneEquation | None, camera: Camera, box: Box
) -> Floats:
    """Return the displacement that separates the inliers on screen, with the least zoom.

    A plane crosses nothing. It moves to a side that is empty, so that what stood on it stays above
    it, or else it slides within itself.
    """
    if is_inlier.all() or not is_inlier.any():
        return np.zeros(3)
    inliers, others = points[is_inlier], points[~is_inlier]
    subset = inliers[:: len(inliers) // MAX_LIFT_POINTS + 1]
    sideways, directions = camera.axes[0], []
    if plane:
        basis = np.linalg.svd(subset - inliers.mean(axis=0), False)[2][:2]
        low, high = np.quantile(inliers @ basis.T, [0.02, 0.98], axis=0)
        is_in_path = ((others @ basis.T >= low) & (others @ basis.T <= high)).all(axis=1)
        heights = plane.compute_heights(others) * is_in_path
        crossed = {side: np.mean(side * heights > 0.02) for side in (1, -1)}
        empty_sides = (s for s in (1, -1) if crossed[s] < MAX_CROSSED_FRACTION)
        directions = [side * plane.normal for side in empty_sides]
        sideways = np.cross(plane.normal, camera.axes[1 if abs(plane.normal[2]) < 0.5 else 2])
    sideways = sideways / (np.linalg.norm(sideways) or 1)

    def find_cells(points: Floats) -> set[float]:
        return set((np.floor(points @ camera.axes[:2].T / LIFT_CELL_SIZE) @ (1, 1000)).tolist())

    occupied = find_cells(others)
    cell_count = min(len(occupied), len(find_cells(subset)))
    lifts = []
    for rank, direction in enumerate((*directions, sideways, -sideways)):
        candidates = LIFT_DISTANCES[:, None] * direction
        overlaps = (
            np.array([len(find_cells(subset + c) & occupied) for c in candidates]) / cell_count
        )
        index = overlaps.clip(MAX_LIFT_OVERLAP).argmin()
        lift = candidates[index] + 2 * LIFT_CELL_SIZE * direction
        scale = camera.fit_to(np.concatenate([others, inliers + lift]), box).scale
        lifts.append((-max(MAX_LIFT_OVERLAP, overlaps[index]), rank < len(directions), scale, lift))
    return np.asarray(max(lifts, key=lambda each: each[:3])[3])


def _build_camera(azimuth: float, elevation: float) -> Camera:
    """At azimuth 0 the camera looks along y, with x to the right."""
    (cos, level), (sin, rise) = (f(np.radians([azimuth, elevation])) for f in (np.cos, np.sin))
    right, back = (cos, sin, 0), (sin * level, -cos * level, rise)
    return Camera(np.array([right, np.cross(back, right), back]))
