"""A two-view model in the layout: photo A on its way onto B, or epipolar lines in B."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import HasMatrix, SupportsEpipolarLines, SupportsTransform
from ransac_viz.core.model import Model
from ransac_viz.layout.axes import MAX_COORDINATE
from ransac_viz.layout.primitives import Box, join_paths
from ransac_viz.layout.views.image_pair.arrangement import PhotoFrame
from ransac_viz.models.fundamental import compute_line_segments

if TYPE_CHECKING:
    from ransac_viz.io.photos.pair import Photo

STEPS_PER_SIDE = 24  # of an outline, since a user's transform may bend it
MAX_OVERHANG = 0.8  # of B's size, on each side, that is kept free for the final position of A


def trace_border(size: Floats, corner: ArrayLike) -> Floats:
    """Return the closed border of a photo, in its pixels, from the middle of its top side."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size + np.asarray(corner)
    sides = np.linspace(corners, np.roll(corners, -1, axis=0), STEPS_PER_SIDE, False, axis=1)
    border = np.roll(sides.reshape(-1, 2), -STEPS_PER_SIDE // 2, axis=0)
    return np.vstack([border, border[:1]])


@np.errstate(all="ignore")
def compute_extent(model: Model | None, a: "Photo", b: "Photo") -> Box:
    """Return the bounds, from B's corner, of B and of A as `model` maps it."""
    xy = np.array([(0, 0), size_b := b.extent])
    if isinstance(model, SupportsTransform):
        outline = np.asarray(model.apply(trace_border(a.extent, a.corner)), float)
        outline = np.nan_to_num(outline) - b.corner
        xy = np.vstack([xy, outline.clip(-MAX_OVERHANG * size_b, (1 + MAX_OVERHANG) * size_b)])
    return Box(*xy.min(axis=0).tolist(), *xy.max(axis=0).tolist())


@np.errstate(all="ignore")
def compute_warp(model: Model, a: PhotoFrame, b: PhotoFrame, progress: float) -> Floats | None:
    """Return the homography from A's pixels to the layout: A's own frame at `progress` 0, and
    onto B at 1. Return None unless `model` is a transform with a 3x3 matrix."""
    if not (isinstance(model, SupportsTransform) and isinstance(model, HasMatrix)):
        return None
    if np.shape(model.matrix) != (3, 3):
        return None
    end = b.matrix @ np.asarray(model.matrix, float)
    end /= end[2] @ (*a.corner + a.size / 2, 1)  # w is then 1 at A's center, as in `a.matrix`
    return (1 - progress) * a.matrix + progress * end if np.isfinite(end).all() else None


def trace_outline(model: Model, a: PhotoFrame, b: PhotoFrame, progress: float) -> Floats:
    return map_points(model, trace_border(a.size, a.corner), a, b, progress)


@np.errstate(all="ignore")
def map_points(
    model: Model, points: Floats, a: PhotoFrame, b: PhotoFrame, progress: float
) -> Floats:
    """Return `points` of A as a transform maps them. What lies beyond the horizon is NaN."""
    if (warp := compute_warp(model, a, b, progress)) is not None:
        x, y, w = warp[:, :2] @ points.T + warp[:, 2:]
        xy = np.where(w > 0, [x / w, y / w], np.nan).T
    else:
        assert isinstance(model, SupportsTransform)
        end = b.project(np.asarray(model.apply(points), float))
        xy = (1 - progress) * a.project(points) + progress * end
    return np.where(np.abs(xy).max(axis=1, keepdims=True) < MAX_COORDINATE, xy, np.nan)


@np.errstate(all="ignore")
def trace_epipolar_lines(model: SupportsEpipolarLines, matches: Floats, b: PhotoFrame) -> Floats:
    """Return where each match's line enters and leaves B, left end first. NaN if it misses B."""
    lines, centers = (
        model.compute_lines_in_b(matches[:, :2]),
        np.tile(b.corner + b.size / 2, (len(matches), 1)),
    )
    segments = b.project(compute_line_segments(lines, centers, b.size.sum()))
    segments = np.take_along_axis(segments, segments[..., :1].argsort(axis=1), axis=1)
    start, direction = segments[:, 0], segments[:, 1] - segments[:, 0]
    crossings = np.sort([(b.box[:2] - start) / direction, (b.box[2:] - start) / direction], axis=0)
    fractions = np.column_stack([crossings[0].max(axis=1), crossings[1].min(axis=1)])
    fractions[~(fractions[:, 0] < fractions[:, 1])] = np.nan
    return np.asarray(start[:, None] + fractions[..., None] * direction[:, None])


@np.errstate(all="ignore")
def trace_near_matches(
    model: SupportsEpipolarLines, matches: Floats, b: PhotoFrame, length: float
) -> Floats:
    """Return the part of each match's line that is nearest to it, `length` layout units long."""
    lines, half_length = model.compute_lines_in_b(matches[:, :2]), length / 2 / b.matrix[0, 0]
    return join_paths(b.project(compute_line_segments(lines, matches[:, 2:], half_length)))
