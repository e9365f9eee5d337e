"""Null hypothesis: the residuals have one smooth distribution, with no edge.

The hazard rate at a distance is the density of points there over the number still farther out.
For uniform, Gaussian and exponential residuals it never falls. At the edge of a real band it does,
because what lies beyond is clutter, a spike or another structure.
"""

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.statistics.significance.evidence import (
    compute_log_p_value,
    compute_selection_penalty,
)
from ransac_viz.statistics.significance.residuals import BandResiduals

MAX_EDGE_DISTANCE = 2  # in thresholds, since some noise falls outside the band
OUTER_DISTANCE_RATIO = 3  # the outer rate is measured out to this multiple of the edge's distance
# The rate also falls in the tail of a skewed column, but gradually and on one side only.
MIN_TWO_SIDED_RATE_RATIO = 2
MIN_RATE_RATIO = 16


def compute_edge_evidence(band: BandResiduals) -> float:
    """Return the evidence that the hazard rate falls, at the distance where it is strongest."""
    residuals, distances = band.sorted_residuals, np.abs(band.sorted_residuals)
    sizes = band.list_band_sizes(MAX_EDGE_DISTANCE * band.threshold)
    if not len(sizes):
        return 0.0
    edges, dimension_count = distances[sizes - 1], band.model_spec.residual_dims
    above, below = (
        _test_rate_drop(distances[is_on_side], edges, MIN_TWO_SIDED_RATE_RATIO, dimension_count)
        for is_on_side in (residuals >= 0, residuals < 0)
    )
    overall = _test_rate_drop(distances, edges, MIN_RATE_RATIO, dimension_count)
    log_p_values = np.minimum(2 * np.maximum(above, below), overall)
    penalties = compute_selection_penalty(sizes / len(distances), band.model_spec)
    return float((-log_p_values - penalties).max())


def _test_rate_drop(
    sorted_distances: Floats, edges: Floats, min_rate_ratio: float, dimension_count: int
) -> Floats:
    """Return each edge's log p-value, or 0 where the rate falls less than `min_rate_ratio`."""
    if not len(sorted_distances):
        return np.zeros(len(edges))
    # Lengths, or areas for 2-D residuals. An absurd value would overflow.
    sizes = np.minimum(sorted_distances, 1e9 * edges[-1]) ** dimension_count
    cumulative_sizes = np.append(0, np.cumsum(sizes))

    def compute_exposure(limits: Floats) -> tuple[Indices, Floats]:
        """Return the count within each limit, and the sum of all sizes capped at that limit."""
        counts = np.searchsorted(sizes, limits, "right")
        return counts, cumulative_sizes[counts] + (len(sizes) - counts) * limits

    inner_count, inner_exposure = compute_exposure(edges**dimension_count)
    outer_count, outer_exposure = compute_exposure(
        (OUTER_DISTANCE_RATIO * edges) ** dimension_count
    )
    inner_rate = inner_count / inner_exposure
    outer_rate = (outer_count - inner_count) / (outer_exposure - inner_exposure)

    # Compare with the next points: as many as are inside, or half of the rest.
    next_count = np.minimum(inner_count, (len(sizes) - inner_count + 1) // 2)
    _, total_exposure = compute_exposure(sizes[inner_count + next_count - 1])
    # At a constant rate, the counts would be proportional to the exposures.
    log_p_values = compute_log_p_value(
        inner_count, inner_count + next_count - 1, inner_exposure / total_exposure
    )
    return np.where((inner_rate > min_rate_ratio * outer_rate) & (next_count > 0), log_p_values, 0)
