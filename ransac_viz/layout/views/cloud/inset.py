"""A 2-D section of a model, in which its band and its voters look as they do on a plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import HasCenter, Tube
from ransac_viz.core.consensus import Consensus
from ransac_viz.layout.axes import AxesTransform
from ransac_viz.layout.contours import fill_cells, trace_zero_level
from ransac_viz.layout.markers import draw_points
from ransac_viz.layout.primitives import Box, Primitive, Shape, Text, join_paths, outline_box
from ransac_viz.layout.text import draw_text
from ransac_viz.layout.views.cloud.camera import Camera
from ransac_viz.scene.cloud_probes import detect_axis
from ransac_viz.scene.cloud_world import World
from ransac_viz.scene.localization import MessageFormatter

EDGE_ON_SIZE, ROUND_SIZE, MAX_FRACTIONS = (
    (216, 156),
    (176, 204),
    (0.5, 0.55),
)  # the last of the plot
TEXT_HEIGHT, POINT_SIZE, MAX_POINTS = 29, 5, 220
MARGIN_IN_THRESHOLDS, LINE_MARGIN_IN_THRESHOLDS = 3.2, 2.4
SLICE_FRACTION = 0.12  # of the inliers' extent, to each side


@dataclass(frozen=True, eq=False)
class CrossSection:
    """Orthonormal `axes` in world coordinates, of which the third is the line of sight."""

    kind: str  # a message key
    origin: Floats
    axes: Floats
    half_size: Floats  # of the window; only a plane has unequal scales
    half_depth: float = np.inf


def locate_inset(box: Box, groups: Sequence[tuple[Floats, float]], is_edge_on: bool) -> Box:
    """Return the corner of `box` that covers the least of `groups`: positions and total weight."""
    size = EDGE_ON_SIZE if is_edge_on else ROUND_SIZE
    width = min(size[0], MAX_FRACTIONS[0] * box.width)
    height = min(size[1], MAX_FRACTIONS[1] * box.height)
    candidates = [
        Box(left, top, left + width, top + height)
        for top in (box.bottom - height - 1, box.top + 1)
        for left in (box.right - width - 1, box.left + 1)
    ]

    def compute_cost(candidate: Box) -> float:
        return sum(w * candidate.inset(-12).contains(xy).mean() for xy, w in groups if len(xy))

    return min(candidates, key=compute_cost)


def draw_inset(
    consensus: Consensus,
    role: str,
    world: World,
    camera: Camera,
    frame: Box,
    formatter: MessageFormatter,
) -> Iterator[Primitive]:
    model, is_inlier = consensus.model, consensus.contains(world.data_points)
    section = _build_section(consensus, world, camera, world.points[is_inlier])
    box = frame.inset(6)._replace(top=frame.top + TEXT_HEIGHT, bottom=frame.bottom - TEXT_HEIGHT)
    half_size, size = section.half_size, np.array([box.width, box.height])
    if section.kind != "edge_on":
        half_size = size * (half_size / size).max()
    transform = AxesTransform(box, (-half_size[0], half_size[0]), (-half_size[1], half_size[1]))
    x, y = np.arange(box.left + 0.5, box.right), np.arange(box.top + 0.5, box.bottom)
    grid = np.stack(np.meshgrid(x, y), axis=-1)
    positions = section.origin + transform.invert(grid) @ section.axes[:2]
    residuals = world.compute_residuals(model, positions)
    curve = join_paths(trace_zero_level(grid, residuals))
    if section.kind == "edge_on":
        curve = np.array([(box.left, box.center[1]), (box.right, box.center[1])])

    local = (world.points - section.origin) @ section.axes.T
    xy = transform.apply(local[:, :2])
    # In a slice, omit a point that the projection would move across the edge of the band.
    projected = world.compute_residuals(model, world.points - local[:, 2:] * section.axes[2])
    is_faithful = (np.abs(projected) <= consensus.threshold) == is_inlier
    is_near = box.inset(3).contains(xy) & (np.abs(local[:, 2]) <= section.half_depth)
    shown = np.random.default_rng(0).permutation(np.flatnonzero(is_near & is_faithful))[:MAX_POINTS]

    yield Shape(outline_box(frame, 9), "paper")
    yield Shape(join_paths(fill_cells(grid, np.abs(residuals) <= consensus.threshold)), "band")
    yield draw_points(xy[shown[~is_inlier[shown]]], "point", POINT_SIZE)
    yield draw_points(xy[shown[is_inlier[shown]]], "inlier", POINT_SIZE)
    yield Shape(curve, role, 2.4)
    if section.kind == "end_on" and (line := world.detect_line(model)):  # it is one point
        center = transform.apply((line[0] - section.origin)[None] @ section.axes[:2].T)
        yield from (draw_points(center, "paper", 13), draw_points(center, role, 9))
    yield Shape(outline_box(frame, 9), "muted", 1.6)
    title = formatter.format_plain(f"inset.{section.kind}")
    yield draw_text(title, box.left + 3, frame.top + 23, max_width=box.width)


def draw_footer(text: str, frame: Box) -> Text:
    return draw_text(
        text, frame.left + 9, frame.bottom - 8, role="inlier", max_width=frame.width - 12
    )


def _build_section(
    consensus: Consensus, world: World, camera: Camera, inliers: Floats
) -> CrossSection:
    """Look along a direction in which the model is constant, or else cut a slice through it."""
    model, inliers = consensus.model, inliers if len(inliers) > 1 else world.corners
    if plane := world.detect_plane(model):
        along = np.cross(plane.normal, camera.axes[2] + 1e-6 * camera.axes[1])
        along *= np.copysign(1 / np.linalg.norm(along), along @ camera.axes[0])
        up = np.copysign(1, plane.normal @ camera.axes[1]) * plane.normal
        low, high = np.quantile(inliers @ along, [0, 1])
        origin = plane.offset * plane.normal + (low + high) / 2 * along
        height = MARGIN_IN_THRESHOLDS * consensus.threshold / plane.slope
        half_size = np.maximum([0.55 * (high - low), height], 1e-12)
        return CrossSection(
            "edge_on", origin, np.array([along, up, np.cross(along, up)]), half_size
        )
    axis = detect_axis(lambda points: world.compute_residuals(model, points))
    axes = camera.axes if axis is None else np.linalg.svd(axis[None])[2][::-1]
    low, high = np.quantile(inliers @ axes.T, [0, 1], axis=0)
    if isinstance(model, Tube) and (radius := model.radius * world.scale) < (high - low)[:2].max():
        center = axes @ world.from_data(np.array(model.point))
        low, high = center - radius, center + radius  # the whole circle, even of a one-sided scan
    origin = (low + high) / 2 @ axes
    if axis is not None and (line := world.detect_line(model)):
        half_size = np.full(2, LINE_MARGIN_IN_THRESHOLDS * consensus.threshold * world.scale)
        return CrossSection("end_on", line[0], axes, half_size)
    if axis is None and isinstance(model, HasCenter) and np.shape(model.center) == (3,):
        center = world.from_data(np.array(model.center))
        if (np.abs(center) <= world.half_size).all():
            origin += (center - origin) @ axes[2] * axes[2]
    margin = (MARGIN_IN_THRESHOLDS - 1) * consensus.threshold * world.scale
    half_size = (high - low)[:2] / 2 + margin
    if axis is None:
        return CrossSection("slice", origin, axes, half_size, SLICE_FRACTION * (high - low).max())
    return CrossSection("end_on", origin, axes, half_size)
