"""How the least-squares fit to all the points compares with a robust one."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.diagnostics import LeastSquaresEffect
from ransac_viz.core.model import DegenerateError, Model, ModelSpec

MAX_POINTS = 20_000
# Differences between two graphs, as fractions of the range of y.
INVISIBLE, SLIGHT, OBVIOUS = 0.01, 0.05, 0.12
MAX_NUDGE = 1.25  # times the inliers' scatter


def compare_least_squares(
    robust: Consensus, fitted: Model, model_spec: ModelSpec, max_noise: float
) -> LeastSquaresEffect:
    """Return whether `fitted` agrees with `robust` and, if not, whether outliers are the cause.

    A rejected point is an outlier only if its residual exceeds `max_noise`.
    """
    all_distances = (
        np.fmin(compute_distances(robust.model, robust.points), np.inf) / robust.threshold
    )
    # Thinned, but for the farthest point: it alone may be what moves least squares.
    is_kept = np.arange(len(all_distances)) % (len(all_distances) // MAX_POINTS + 1) == 0
    is_kept[all_distances.argmax()] = True
    points, point_distances = robust.points[is_kept], all_distances[is_kept]
    inliers = points[point_distances <= 1]
    if not len(inliers):
        return "unknown"

    # All lengths below are in thresholds.
    scatter = _compute_rms(point_distances[point_distances <= 1])
    shift = _compute_rms(_compute_offsets(robust, fitted, inliers))
    inlier_range, full_range = (
        float(np.ptp(each[:, -1])) / robust.threshold for each in (inliers, points)
    )
    agrees = shift <= max(scatter / 2, min(INVISIBLE * inlier_range, 0.5), 1e-6)
    is_far, is_slight = shift > MAX_NUDGE * scatter, False
    if model_spec.space.predicts_y:  # two graphs may part only beyond the inliers
        max_offset = float(np.abs(_compute_offsets(robust, fitted, points)).max())
        agrees &= max_offset <= max(min(1, OBVIOUS * full_range), SLIGHT * full_range, 1e-3)
        is_slight = max_offset <= SLIGHT * inlier_range
        is_far = (is_far or max_offset > min(2, OBVIOUS * full_range)) and not is_slight
    if agrees:
        return "agrees"

    is_outlier = point_distances > max(1, max_noise / robust.threshold)
    try:
        without_outliers = model_spec.fit(points[~is_outlier])
    except DegenerateError:
        return "differs"
    remaining_shift = _compute_rms(_compute_offsets(robust, without_outliers, inliers))
    if not is_outlier.any() or remaining_shift > shift / 2:
        return "agrees" if is_slight else "differs"
    return "dragged" if is_far else "nudged"


def _compute_offsets(robust: Consensus, model: Model, points: Floats) -> Floats:
    """Return the distance from the robust model to `model` at each point, in thresholds."""
    own, other = (each.residuals(points) / robust.threshold for each in (robust.model, model))
    # The sign of a shape's residuals is arbitrary.
    return np.asarray(min(other - own, other + own, key=_compute_rms))


def _compute_rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
