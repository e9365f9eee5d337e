"""Inliers that are no accident, and still do not establish the model that they were counted for."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.diagnostics import Degeneracy
from ransac_viz.core.model import ModelSpec
from ransac_viz.models.cylinder import Cylinder
from ransac_viz.models.sphere import Sphere
from ransac_viz.statistics.subsampling import draw_subsample

MAX_POINTS_2D, MAX_POINTS_3D = 50_000, 5_000
MIN_SURFACE_SAMPLES = 3  # a row of points does determine a model with a smaller `min_samples`
MIN_ELONGATION = 2.5  # the length of collinear inliers over their width
MIN_ROUNDNESS = 0.4  # the thickness of their cross-section over its width
MAX_THICKNESS = 0.3  # of a surface: the inliers' median residual over their median half-width
MIN_INLIERS = 20
MIN_PLANAR_FRACTION = 0.85  # of a curved surface's inliers, within the threshold of one plane
MAX_PLANAR_ANGLE = 0.05  # in radians, from the middle of an arc
MIN_SURFACE_SLOPE = 0.2  # of a curved surface, against the plane that touches it
MIN_GROWTH = 1.2  # of the count, if the band follows that surface
MIN_SPILL = 1.5  # of the count, in a band three times as wide
# Likewise, twice over. A strip of another surface triples its count, until that surface ends.
MIN_STRIP_GROWTHS = (2.0, 1.25)
MIN_TUBE_SPILL = 1.3  # of the count, in a tube twice as wide
RUN_LENGTH = 41  # consecutive inliers, where a band follows a curve
MIN_RUN_FRACTION = 0.25


@np.errstate(all="ignore")
def find_degeneracy(consensus: Consensus, model_spec: ModelSpec) -> Degeneracy | None:
    """Return the reason why the inliers do not determine the model, if there is one."""
    if consensus.points.shape[1] == 2 and not model_spec.space.predicts_y:
        return "tangent" if _is_tangent_to_curves(consensus) else None
    if not _is_surface_model(consensus, model_spec):
        is_3d_curve = consensus.points.shape[1] == 3 and model_spec.residual_dims == 2
        return _find_tube_degeneracy(consensus) if is_3d_curve else None

    points = draw_subsample(consensus.points, MAX_POINTS_3D)
    is_inlier = consensus.contains(points)
    if is_inlier.sum() < MIN_INLIERS:
        return None
    coordinates = _align_with_inliers(points, points[is_inlier]) / consensus.threshold
    distances = compute_distances(consensus.model, points) / consensus.threshold
    if _is_collinear(coordinates, coordinates[is_inlier], distances):
        return "collinear"
    if is_volumetric(consensus, model_spec):
        return "volumetric"
    if isinstance(model := consensus.model, Sphere | Cylinder) and _is_planar(
        coordinates[is_inlier], model.radius / consensus.threshold
    ):
        return "planar"
    if model_spec.normals:
        return "tangent" if _keeps_growing(consensus, (MIN_SPILL, MIN_SPILL)) else None
    if isinstance(model, Sphere) and _keeps_growing(consensus, MIN_STRIP_GROWTHS):
        return "tangent"
    return "tangent" if _is_tangent_to_surface(coordinates, coordinates[is_inlier]) else None


@np.errstate(all="ignore")
def is_volumetric(
    consensus: Consensus, model_spec: ModelSpec, max_thickness: float = MAX_THICKNESS
) -> bool:
    """Return True if the inliers of a surface in 3-D are too thick, for their width, to be one."""
    if not _is_surface_model(consensus, model_spec):
        return False
    points = draw_subsample(consensus.points, MAX_POINTS_3D)
    inliers = points[consensus.contains(points)]
    if len(inliers) < MIN_INLIERS:
        return False
    width = np.median(np.abs(_align_with_inliers(inliers, inliers)[:, 1]))
    return bool(np.median(compute_distances(consensus.model, inliers)) > max_thickness * width)


def _find_tube_degeneracy(consensus: Consensus) -> Degeneracy | None:
    """A tube is "volumetric" if it is short for its width. One with no edge must be longer."""
    if _keeps_growing(consensus, MIN_STRIP_GROWTHS):
        return "tangent"
    points = draw_subsample(consensus.points, MAX_POINTS_3D)
    distances = compute_distances(consensus.model, points) / consensus.threshold
    inliers = points[distances <= 1]
    if len(inliers) < MIN_INLIERS:
        return None
    has_edge = np.sum(distances <= 2) < MIN_TUBE_SPILL * len(inliers)
    min_length = consensus.threshold * (1 if has_edge else MIN_ELONGATION)
    length = np.median(np.abs(_align_with_inliers(inliers, inliers)[:, 0]))
    return "volumetric" if length < min_length else None


def _is_surface_model(consensus: Consensus, model_spec: ModelSpec) -> bool:
    is_3d_shape = consensus.points.shape[1] == 3 and not model_spec.space.predicts_y
    return is_3d_shape and model_spec.parameter_count >= MIN_SURFACE_SAMPLES


def _keeps_growing(consensus: Consensus, min_growths: tuple[float, float]) -> bool:
    """Return True if tripling the threshold multiplies the count by each of `min_growths`.

    The count of a real structure levels off past its noise, even from a tight threshold.
    """
    distances = compute_distances(consensus.model, draw_subsample(consensus.points, MAX_POINTS_2D))
    counts = np.array([np.sum(distances <= factor * consensus.threshold) for factor in (1, 3, 9)])
    return bool(counts[0] >= MIN_INLIERS and (counts[1:] >= counts[:-1] * min_growths).all())


def _align_with_inliers(points: Floats, inliers: Floats) -> Floats:
    """Return coordinates along, across and normal to the bulk of `inliers`."""
    center = np.median(inliers, axis=0)
    offsets = np.hypot.reduce(inliers - center, axis=1)
    for _ in range(4):  # clutter inside the band would tilt the axes
        bulk = inliers[offsets <= np.quantile(offsets, 0.75)]
        center = bulk.mean(axis=0)
        axes = np.linalg.svd(bulk - center, full_matrices=False)[2].T
        lateral: Floats = (inliers - center) @ axes[:, 1:]
        offsets = np.hypot.reduce(lateral, axis=1)
    return np.asarray((points - center) @ axes)


def _is_collinear(points: Floats, inliers: Floats, distances: Floats) -> bool:
    """Return True if the points around the inliers' axis are about as thick as they are wide.

    Their thickness comes from their `distances` to the model, so a cylinder may fit a pipe.
    """
    length, width, _ = np.median(np.abs(inliers), axis=0)
    if length < MIN_ELONGATION * width:
        return False
    # Not only the inliers: a tight threshold cuts a flat slice out of a round cross-section.
    is_near = (np.hypot(*points.T[1:]) <= 4 * width) & (np.abs(points[:, 0]) <= 2 * length)
    spreads: list[Floats] = [np.abs(points[is_near, 1]), distances[is_near]]
    across, thickness = np.quantile(spreads, 0.25, axis=1)
    return bool(thickness >= MIN_ROUNDNESS * across)


def _is_planar(inliers: Floats, radius: float) -> bool:
    """Return True if one plane holds nearly all of `inliers`. Lengths are in thresholds."""
    design, heights = np.column_stack([inliers[:, :2], np.ones(len(inliers))]), inliers[:, 2]
    distances = np.abs(heights)
    for _ in range(4):
        is_near = distances <= np.quantile(distances, MIN_PLANAR_FRACTION)
        distances = np.abs(heights - design @ np.linalg.lstsq(design[is_near], heights[is_near])[0])
    # A sensor's distortion can bend a floor by more than its noise, but only through a few degrees.
    is_on_plane = (distances <= 1) | (np.hypot(*inliers[:, :2].T) <= MAX_PLANAR_ANGLE * radius)
    return bool(is_on_plane.mean() >= MIN_PLANAR_FRACTION)


def _is_tangent_to_surface(points: Floats, inliers: Floats) -> bool:
    """Return True if the inliers curve, and more points continue that curve outside the band."""
    extents = np.median(np.abs(inliers[:, :2]), axis=0)
    is_near = (np.abs(points[:, :2]) <= 8 * extents).all(axis=1)
    (u, v), heights = (points[is_near, :2] / extents).T, points[is_near, 2]
    design = np.column_stack([u * u, u * v, v * v, u, v, np.ones(len(u))])
    is_on_surface = (np.abs(heights) <= 1) & (np.maximum(np.abs(u), np.abs(v)) <= 2.5)
    for _ in range(6):
        weights = np.linalg.lstsq(design[is_on_surface], heights[is_on_surface])[0]
        is_on_surface = np.abs(heights - design @ weights) <= 1
    if is_on_surface.sum() < MIN_GROWTH * len(inliers):
        return False
    uu, uv, vv = weights[:3]
    slopes = np.hypot((2 * uu * u + uv * v) / extents[0], (uv * u + 2 * vv * v) / extents[1])
    return bool(np.quantile(slopes[is_on_surface], 0.9) >= MIN_SURFACE_SLOPE)


def _is_tangent_to_curves(consensus: Consensus) -> bool:
    """Return True if the inliers are fragments of thin curves, which enter and leave the band."""
    wide_count = np.sum(
        compute_distances(consensus.model, consensus.points) <= 3 * consensus.threshold
    )
    if consensus.n_inliers < RUN_LENGTH or wide_count < MIN_SPILL * consensus.n_inliers:
        return False
    points = draw_subsample(consensus.points, MAX_POINTS_2D)
    points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
    inliers = points[consensus.contains(points)]
    if len(inliers) < RUN_LENGTH:
        return False
    patches = _find_neighbors(points, 9)
    centered: Floats = patches - patches.mean(axis=1)[:, None]
    lengths, widths = np.linalg.svd(centered)[1].T / 3
    # A uniform scatter has a ratio of about 0.7. A band thinner than a curve breaks up even a
    # curve that it follows.
    if np.median(widths / lengths) > 0.2 or consensus.threshold < 1.25 * np.median(widths):
        return False
    unbroken_radius = np.median(np.hypot(*patches[:, -1].T)) * RUN_LENGTH / 9
    radii = np.hypot(*_find_neighbors(inliers, RUN_LENGTH)[:, -1].T)
    return bool(np.mean(radii < 1.25 * unbroken_radius) < MIN_RUN_FRACTION)


def _find_neighbors(points: Floats, count: int) -> Floats:
    """Return the offsets to the `count` nearest points, farthest last, for the first 100 points."""
    offsets = (points - center for center in points[:100])
    return np.array([each[np.hypot(*each.T).argpartition(count - 1)[:count]] for each in offsets])
