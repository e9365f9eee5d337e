"""Linear algebra that is numerically stable far from the origin and at any scale."""

import math
from contextlib import suppress

import numpy as np

from ransac_viz.core.arrays import Floats, Window
from ransac_viz.core.model import DegenerateError

type Pair = tuple[float, float]
type Triple = tuple[float, float, float]

# Two values whose relative difference is smaller than this are equal up to rounding error.
RELATIVE_TOLERANCE = 8 * float(np.finfo(np.float64).eps)
MAX_GAUSS_NEWTON_STEPS = 20
MAX_CENTER_DISTANCE = 1e6  # relative to the spread; far beyond it, all residuals round to 0


def center_points(points: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the centroid, the offsets from it, and each column's maximum absolute offset.

    A spread within rounding error is returned as 0. Centering avoids catastrophic cancellation.
    """
    first = points[0]
    offsets = points - first  # exact for nearby values, so equal values stay equal
    shift = _compute_mean(offsets)
    offsets -= shift
    center, spread = first + shift, np.maximum.reduce(np.abs(offsets))
    for column, (middle, width) in enumerate(zip(center.tolist(), spread.tolist(), strict=True)):
        if not math.isfinite(width):
            raise DegenerateError("no_fit")
        if not width > RELATIVE_TOLERANCE * abs(middle):
            spread[column] = 0
    return center, offsets, spread


def _compute_mean(values: Floats) -> Floats:
    """Return `values.mean(axis=0)`, whose overhead dominates for a minimal sample."""
    mean: Floats = np.add.reduce(values) / float(len(values))
    return mean


def standardize_points(points: Floats) -> tuple[Floats, Floats, float]:
    """Return the centroid, the offsets from it in units of the largest, and that unit."""
    center, offsets, spread = center_points(points)
    if not (scale := max(spread.tolist())):
        raise DegenerateError("same_point")
    offsets /= scale
    return center, offsets, scale


def complete_basis(directions: Floats) -> Floats:
    """Return two orthonormal vectors across each unit vector: (..., 3) becomes (..., 2, 3)."""
    # The Householder reflection that maps the z axis to the direction maps x and y to these.
    mirror = directions + np.copysign((0, 0, 1), directions[..., 2:])
    scaled = mirror / np.abs(mirror[..., 2:])
    return np.asarray(np.eye(2, 3) - mirror[..., :2, None] * scaled[..., None, :])


def convert_to_triple(vector: Floats) -> Triple:
    x, y, z = vector.tolist()
    return x, y, z


def compute_rounding_error(center: Floats | float, scale: Floats | float) -> float:
    """Return a bound on the rounding error of offsets from `center`, relative to `scale`."""
    ratios: list[float] = np.asarray(np.abs(center) / scale).ravel().tolist()
    return RELATIVE_TOLERANCE * (max(ratios) + 1)


def solve_least_squares(design: Floats, target: Floats, tolerance: float, reason: str) -> Floats:
    """Return the least-squares solution. Raise DegenerateError(reason) if it is not unique.

    The entries of `design` must be of order 1, with a rounding error of at most `tolerance`.
    """
    solution, _, rank, _ = np.linalg.lstsq(design, target, rcond=min(0.5, max(tolerance, 1e-13)))
    if rank < design.shape[1]:
        raise DegenerateError(reason)
    return np.asarray(solution, dtype=np.float64)


def fit_center_and_radius(points: Floats, reason: str) -> tuple[Floats, float]:
    """Fit a circle or sphere. Raise DegenerateError(reason) for collinear or coplanar points."""
    origin, offsets, scale = standardize_points(points)
    # |p - c|² = r² is linear in c after the mean of each side is subtracted.
    squares = np.add.reduce(offsets * offsets, axis=1)
    center = solve_least_squares(
        2 * offsets, squares - _compute_mean(squares), compute_rounding_error(origin, scale), reason
    )
    if len(points) > len(center) + 1:
        center = _refine_center(center, offsets)
    offsets -= center
    radius = _compute_mean(np.sqrt(np.add.reduce(offsets * offsets, axis=1)))
    return origin + center * scale, float(radius * scale)


def _refine_center(center: Floats, points: Floats) -> Floats:
    """Minimize the geometric error by Gauss-Newton. The algebraic fit shrinks a short arc."""
    best, best_error, columns = center, np.inf, np.ascontiguousarray(points.T)
    with suppress(np.linalg.LinAlgError):  # from a distant center, all radials are parallel
        for _ in range(MAX_GAUSS_NEWTON_STEPS):
            radials = columns - center[:, None]
            lengths = np.sqrt(np.add.reduce(radials * radials))
            residuals = lengths - _compute_mean(lengths)
            error = residuals @ residuals
            if not error < best_error * (1 - 1e-9) or not lengths.all():
                break
            if lengths[0] > MAX_CENTER_DISTANCE:
                break
            best, best_error = center, error
            radials /= lengths
            radials -= _compute_mean(radials.T)[:, None]
            center = center + np.linalg.solve(radials @ radials.T, radials @ residuals)
    return best


def interpolate(start: float, end: float, fraction: float) -> float:
    return (1 - fraction) * start + fraction * end


def interpolate_pairs(start: Pair, end: Pair, fraction: float) -> Pair:
    return interpolate(start[0], end[0], fraction), interpolate(start[1], end[1], fraction)


def compute_bounding_circle(window: Window) -> tuple[Floats, float]:
    """Return the center and radius of a circle that encloses `window`, with a 10% margin."""
    x_range, y_range = window
    window_center = np.array([sum(x_range) / 2, sum(y_range) / 2])
    return window_center, float(np.hypot(np.ptp(x_range), np.ptp(y_range))) * 0.55
