"""The adaptive stopping rule. A clean sample is one that contains only inliers."""

import math

MAX_STOP_PROBABILITY = 1 - math.ulp(1)  # scikit-learn and scikit-image clip 1 to this


def compute_clean_probability(n_inliers: int, n_points: int, sample_size: int) -> float:
    """Return the probability of a clean sample: C(n_inliers, m) / C(n_points, m) for size m."""
    if n_inliers < sample_size:
        return 0.0
    return math.prod((n_inliers - drawn) / (n_points - drawn) for drawn in range(sample_size))


def compute_textbook_probability(inlier_ratio: float, sample_size: int) -> float:
    """Return w^m, which assumes sampling with replacement and overestimates on small datasets."""
    return inlier_ratio**sample_size


def compute_required_trials(clean_probability: float, confidence: float) -> float:
    """Return the least k with 1 - (1 - clean_probability)^k >= confidence, or infinity."""
    if clean_probability >= 1:
        return 1
    if clean_probability <= 0:
        return math.inf
    trials = math.log1p(-confidence) / math.log1p(-clean_probability)
    return max(1, math.ceil(trials)) if math.isfinite(trials) else math.inf


def compute_confidence(n_trials: int, clean_probability: float) -> float:
    """Return the probability that at least one of `n_trials` samples is clean."""
    return 1.0 if clean_probability >= 1 else -math.expm1(n_trials * math.log1p(-clean_probability))
