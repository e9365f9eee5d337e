"""Axis ranges that follow the bulk of the data, and ignore a few extreme points."""

import numpy as np

from ransac_viz.core.arrays import Floats, Range
from ransac_viz.options.axis_limits import MAX_MAGNITUDE

MAX_DISTANCE = 5  # from the bulk, in spans of the bulk
MIN_BAND_FRACTION = 1 / 25  # of the axis; a line or a point can hide a thinner band
MAX_HIDDEN_FRACTION = 0.1  # of the points, at each end
MIN_POINTS_TO_HIDE = 30
MARGIN = 0.05


def compute_ranges(
    points: Floats, inliers: Floats, y_threshold: float | None = None
) -> tuple[Range, ...]:
    """Return a range for each column. With `y_threshold`, the last one suits that band."""
    ranges = [_compute_range(*column) for column in zip(points.T, inliers.T, strict=True)]
    if y_threshold is not None:
        y_range = _exclude_distant_groups(ranges[-1], points[:, -1], inliers[:, -1], y_threshold)
        ranges[-1] = widen_range(y_range, 2 * min(y_threshold, get_span(y_range)))
    return tuple(ranges)


def get_span(limits: Range) -> float:
    return limits[1] - limits[0]


def widen_range(limits: Range, min_span: float) -> Range:
    extra = max(0.0, min_span - get_span(limits)) / 2
    return limits[0] - extra, limits[1] + extra


def _compute_range(values: Floats, inliers: Floats) -> Range:
    values, inliers = (np.sort(v).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE) for v in (values, inliers))
    trim = max(1, len(values) // 20) if len(values) > 3 else 0
    if len(inliers) > 20:  # an extreme point can be on the model by chance
        inliers = inliers[1:-1]
    bulk = np.append(values[trim : len(values) - trim], inliers)
    if (distance := MAX_DISTANCE * float(np.ptp(bulk))) > 0:
        values = values[(values >= bulk.min() - distance) & (values <= bulk.max() + distance)]
    low, high = float(values[0]), float(values[-1])
    margin = MARGIN * (high - low) if low < high else abs(low) / 10 or 1.0
    return widen_range((low - margin, high + margin), abs(low) * 1e-12)


def _exclude_distant_groups(
    limits: Range, values: Floats, inliers: Floats, threshold: float
) -> Range:
    """If the band would be too thin to see, exclude the few values beyond a gap that is wider
    than all the other values together."""
    values = np.sort(values[(values >= limits[0]) & (values <= limits[1])])
    is_visible = 2 * threshold >= MIN_BAND_FRACTION * get_span(limits)
    if is_visible or len(values) < MIN_POINTS_TO_HIDE or not len(inliers):
        return limits
    trim = int(MAX_HIDDEN_FRACTION * len(values))
    low, high = min(values[trim], inliers.min()), max(values[-trim - 1], inliers.max())
    groups = np.split(values, np.flatnonzero(np.diff(values) > high - low) + 1)
    kept = np.concatenate([group for group in groups if group[-1] >= low and group[0] <= high])
    return limits if len(kept) == len(values) or low == high else _compute_range(kept, kept)
