"""Null hypothesis: the columns are independent, so permuted points fit the model as well."""

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.consensus import compute_distances
from ransac_viz.statistics.significance.evidence import compute_selection_penalty
from ransac_viz.statistics.significance.residuals import BandResiduals

MAX_POINTS = 2_000
MAX_PERMUTED_POINTS = 20_000
INLIER_QUANTILES = (1, 0.8, 0.5, 0.2)  # the widths to test, as the threshold may be far too loose


def compute_permutation_evidence(band: BandResiduals) -> float:
    """Return the evidence that the points score better than with one column permuted."""
    points = band.points[:MAX_POINTS]
    point_count = len(points)
    permutation_count = min(point_count, MAX_PERMUTED_POINTS // point_count)
    # In permutation j, point i takes its value from point sources[i, j]. The first is the identity.
    sources = (np.arange(point_count)[:, None] + np.arange(permutation_count)) % point_count
    # Doubled, since a point at the very edge scores 0.
    widths = 2 * np.quantile(band.inlier_distances, INLIER_QUANTILES)

    evidence = 0.0
    for column in band.model_spec.space.get_shuffled_columns(points.shape[1]):
        permuted = np.repeat(points, permutation_count, axis=0)
        permuted[:, column] = points[sources.ravel(), column]
        absolute_residuals = compute_distances(band.model, permuted).reshape(sources.shape)
        for width in np.unique(np.maximum(widths, band.min_residual)):
            scores = 1 - np.square(np.fmin(absolute_residuals / width, 1))  # MSAC's score
            band_fraction = np.array(max(scores.mean(), 1 / point_count))
            penalty = float(compute_selection_penalty(band_fraction, band.model_spec))
            evidence = max(evidence, -_bound_log_p_value(scores, sources) - penalty)
    return evidence


def _bound_log_p_value(scores: Floats, sources: Indices) -> float:
    """Return Chernoff's bound for the identity's score, if each point drew a random source."""
    # Every permutation uses each point and each source once, so their mean scores cancel.
    scores = scores - scores.mean(axis=1, keepdims=True)
    scores -= (np.bincount(sources.ravel(), scores.ravel()) / sources.shape[1])[sources]
    observed = scores[:, 0].sum()
    if observed < 1e-9:
        return 0.0
    # The bound holds for any tilt. The best is near the one for Gaussian scores.
    gaussian_tilt = min(observed / np.square(scores).mean(axis=1).sum(), 4 / scores.max())
    bounds = (
        np.log(np.exp(tilt * scores).mean(axis=1)).sum() - tilt * observed
        for tilt in gaussian_tilt * np.array([0.5, 1, 2])
    )
    return float(min(bounds))
