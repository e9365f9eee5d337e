"""Test whether angles and ranges are a range finder's sweep, as opposed to a measured trend.

Experiments also have evenly spaced angles, so the test uses the ranges.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Polynomial

from ransac_viz.core.arrays import Floats

MIN_BEAM_COUNT = 16
MAX_MEDIAN_STEP = np.radians(16)
MAX_NEGATIVE_FRACTION = 0.05
MIN_NON_RETURN_FRACTION = 0.02
WALL_TEST_OFFSETS = np.radians([5, 10, 20])
TREND_DEGREE = 6
# Experiments on launch angles and ramps stay within a quadrant, and have few distinct angles.
MAX_EXPERIMENT_SPAN, MAX_EXPERIMENT_ANGLE_COUNT = np.radians(91), 100


def is_sweep(angles: Floats, ranges: Floats) -> bool:
    """Return True if `ranges`, at `angles` in radians, show walls, occlusions or non-returns."""
    is_present = np.isfinite(angles) & ~np.isnan(ranges)
    angles, ranges = angles[is_present], ranges[is_present]
    is_return = np.isfinite(ranges) & (ranges > 0)
    beams = np.unique(angles)
    if (
        len(np.unique(angles[is_return])) < MIN_BEAM_COUNT
        or np.median(np.diff(beams)) > MAX_MEDIAN_STEP
        # A sensor marks non-returns with one negative constant at most.
        or len(np.unique(ranges[ranges < 0])) > max(1, MAX_NEGATIVE_FRACTION * len(ranges))
    ):
        return False
    span = np.ptp(beams)
    if span > np.pi and (~is_return).sum() >= max(3, MIN_NON_RETURN_FRACTION * len(ranges)):
        return True

    is_return &= ranges < ranges[is_return].max()  # some sensors report their maximum range
    if is_return.sum() <= 2 * TREND_DEGREE:
        return False
    angles, ranges = _remove_spikes(angles[is_return], ranges[is_return])
    if len(np.unique(angles)) <= 2 * TREND_DEGREE:
        return False
    is_extensive = span > MAX_EXPERIMENT_SPAN or len(beams) > MAX_EXPERIMENT_ANGLE_COUNT
    return _has_walls(angles, ranges) or (is_extensive and _deviates_from_trend(angles, ranges))


def _remove_spikes(angles: Floats, ranges: Floats) -> tuple[Floats, Floats]:
    """Drop the isolated outliers, which would hide both walls and trends."""
    windows = sliding_window_view(np.pad(ranges, 4, mode="reflect"), 9)
    deviations = np.abs(ranges - np.median(windows, axis=1))
    is_kept = deviations <= 6 * np.quantile(np.abs(np.diff(ranges)), 0.25)
    return angles[is_kept], ranges[is_kept]


def _has_walls(angles: Floats, ranges: Floats) -> bool:
    """Return True if most ranges are interpolated much better along a wall than linearly."""
    order = np.argsort(angles)
    angles, ranges = angles[order], ranges[order]
    for offset in WALL_TEST_OFFSETS:
        is_interior = (angles - offset >= angles[0]) & (angles + offset <= angles[-1])
        centers, actual = angles[is_interior], ranges[is_interior]
        before, after = (np.interp(centers + shift, angles, ranges) for shift in (-offset, offset))
        wall_error = np.abs(2 * np.cos(offset) / (1 / before + 1 / after) - actual)
        linear_error = np.abs((before + after) / 2 - actual)
        # The excess over half keeps a few noisy points from passing by chance.
        if (wall_error < linear_error / 2).sum() > len(centers) / 2 + 4:
            return True
    return False


def _deviates_from_trend(angles: Floats, ranges: Floats) -> bool:
    """Return True if a trimmed polynomial fit leaves residuals well above the local noise."""
    is_kept = np.ones(len(angles), dtype=bool)
    for _ in range(5):
        # With full=True, a rank-deficient fit does not warn.
        trend, _ = Polynomial.fit(angles[is_kept], ranges[is_kept], TREND_DEGREE, full=True)
        residuals = np.abs(trend(angles) - ranges)
        is_kept = residuals <= np.quantile(residuals, 0.75)
    # Rows may be shuffled, and successive turns may differ, so try both orders.
    second_differences = np.diff([ranges, ranges[np.argsort(angles)]], n=2)
    noise = np.median(np.abs(second_differences), axis=1).min() / np.sqrt(6)
    return bool(np.median(residuals) > max(3 * noise, 0.005 * np.median(ranges)))
