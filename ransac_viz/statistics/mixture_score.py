"""The score that compares candidate structures: a mixture's log-likelihood, less its penalties."""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.statistics.mixture import MAX_EXPONENT, SLOPE_PRECISION, Mixture, Observations

MAX_CLUTTER_SCORE, MIN_OWN_SCORE = 0.05, 15  # for each point; in all
FRACTION_PRIOR = 4  # the power of the inlier fraction in its prior, which prefers majorities
# Higher values of these also reject a line that a burst of outliers adjoins.
MISSED_TREND_WEIGHT, EDGE_SIGMAS = 200, 2


def score_candidates(mixture: Mixture, data: Observations, structure_count: int) -> Floats:
    """Return the penalized log-likelihood of each candidate, alone or as one of several."""
    # The thinner a band, the more positions there were to choose it from.
    position_count = np.maximum(1 / mixture.scale, 1) ** data.dimension_count
    # The Occam factor, increased for few inliers, whose scale is underestimated.
    inlier_count = mixture.inliers.sum(axis=1, keepdims=True)
    penalty = data.parameter_count * np.log(position_count)
    penalty *= 1 + 1.5 / np.maximum(inlier_count - data.parameter_count, 0.5)
    penalty += FRACTION_PRIOR * np.log(data.point_count / inlier_count)
    penalty += SLOPE_PRECISION * mixture.log_scale_slope**2 / 2
    penalty += MISSED_TREND_WEIGHT * _measure_missed_trend(mixture, data)
    # Other structures are assumed to be like this one, as far as the points last.
    copy_count = np.minimum(structure_count, data.point_count / inlier_count)
    scores = mixture.log_likelihood + _compute_cluster_gain(mixture, data) - penalty
    own_scores = mixture.inlier_log_likelihood - penalty
    if structure_count > 1:
        scores = np.maximum(scores, copy_count * own_scores)
    elif np.fmax.reduce(scores, axis=None) < MAX_CLUTTER_SCORE * data.point_count:
        # The background's own misfit would then decide, so a small structure counts by itself.
        scores = np.where(own_scores > MIN_OWN_SCORE, np.maximum(scores, own_scores), scores)
    return np.nan_to_num(scores[:, 0], nan=-np.inf)


def _measure_missed_trend(mixture: Mixture, data: Observations) -> Floats | float:
    """Measure how far each band cuts across the data's trend, as one through the mode of y does.

    Its residuals then follow that trend, and the points just outside it are asymmetric. Both are
    required: outliers at one end of x cause only the first, and one-sided outliers the second.
    """
    if not data.rank_correlation:
        return 0.0
    chance_level = 4 / data.point_count  # two standard errors of each correlation
    trend = np.maximum(data.rank_correlation * data.residual_correlations - chance_level, 0)

    # The weights peak at sqrt(2) * EDGE_SIGMAS noise scales.
    squares = np.square(mixture.z_scores / EDGE_SIGMAS)
    edge_weights = squares * np.exp(-np.minimum(squares / 2, MAX_EXPONENT))
    sides = np.copysign(edge_weights, mixture.z_scores)
    # A chi-squared statistic for a side that is preferred everywhere, or that changes along x.
    asymmetry = sides.sum(axis=1) ** 2 + (sides @ data.positions) ** 2 / data.positions.var()
    return np.asarray(trend * asymmetry / (edge_weights.sum(axis=1) + 1))[:, None]


def _compute_cluster_gain(mixture: Mixture, data: Observations) -> Floats:
    """Return the gain in BIC, if any, from giving each cluster its own inlier fraction."""
    sizes, inlier_counts = data.clusters.sum(axis=0), mixture.inliers @ data.clusters
    pooled = _compute_entropy(inlier_counts.sum(axis=1, keepdims=True), sizes.sum(keepdims=True))
    separate = _compute_entropy(inlier_counts, sizes).sum(axis=1, keepdims=True)
    penalty: float = (len(sizes) - 1) * np.log(sizes.sum()) / 2
    gain: Floats = pooled - separate - penalty
    return np.maximum(gain, 0)


def _compute_entropy(inlier_counts: Floats, point_counts: Floats) -> Floats:
    """Return the total entropy of the inlier labels of `point_counts` points."""
    fractions = np.clip(inlier_counts / point_counts, 1e-9, 1 - 1e-9)
    entropies = -fractions * np.log(fractions) - (1 - fractions) * np.log1p(-fractions)
    return np.asarray(point_counts * entropies)
