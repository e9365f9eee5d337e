"""Scoring strategies: each reduces a model's absolute residuals to one score."""

import math
from abc import ABC, abstractmethod

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances

TIE_TOLERANCE = 1e-9  # relative; prevents rounding error from selecting a new best trial


class Scoring(ABC):
    name: str
    is_maximized = False
    is_count = False  # the score is the number of inliers
    is_strict = False  # a residual that equals the threshold is an outlier
    takes_threshold = True  # if False, `threshold` is only a lower bound on each model's own
    needs_y = False  # requires a model that predicts y
    max_score: float | None = None  # the maximum possible score, if there is one

    @abstractmethod
    def compute_score(self, distances: Floats, threshold: float, points: Floats) -> float:
        """Return the score of a model whose absolute residuals at `points` are `distances`."""

    def compute_trial_threshold(self, score: float, threshold: float) -> float:
        """Return the inlier threshold of a trial that has this `score`."""
        return threshold

    def compute_final_threshold(self, best: Consensus, n_parameters: int) -> float:
        """Return the inlier threshold of the final result."""
        return best.threshold

    def estimate_inlier_count(self, best: Consensus) -> int:
        """Return the inlier count that the stopping rule assumes."""
        return best.n_inliers

    def is_at_least_as_good(self, score: float, other: float) -> bool:
        return score >= other if self.is_maximized else score <= other

    def is_tie_winner(self, candidate: Consensus, best: Consensus) -> bool:
        """Break a tie by the inlier count, and then by the inliers' sum of squared residuals."""
        if candidate.n_inliers != best.n_inliers:
            return candidate.n_inliers > best.n_inliers
        return _compute_inlier_error(candidate) < _compute_inlier_error(best) - TIE_TOLERANCE


class CountScoring(Scoring):
    """Standard RANSAC: the number of inliers."""

    name = "count"
    is_maximized = is_count = True

    def compute_score(self, distances: Floats, threshold: float, points: Floats) -> int:
        return count_within(distances, threshold)


class MsacScoring(Scoring):
    """MSAC: the sum of min(r², t²), for residuals r and threshold t."""

    name = "msac"

    def compute_score(self, distances: Floats, threshold: float, points: Floats) -> float:
        truncated = np.fmin(distances, threshold)
        return float(truncated @ truncated)


class LMedSScoring(Scoring):
    """Least median of squares: the median of the squared residuals."""

    name = "lmeds"
    takes_threshold = False

    def compute_score(self, distances: Floats, threshold: float, points: Floats) -> float:
        return float(np.median(np.square(distances)))

    def compute_trial_threshold(self, score: float, threshold: float) -> float:
        return max(threshold, math.sqrt(score))

    def compute_final_threshold(self, best: Consensus, n_parameters: int) -> float:
        """Return 2.5 standard deviations, by Rousseeuw and Leroy's robust scale estimate."""
        finite_sample_correction = 1 + 5 / max(1, len(best.points) - n_parameters)
        return 2.5 * 1.4826 * finite_sample_correction * math.sqrt(best.score)

    def estimate_inlier_count(self, best: Consensus) -> int:
        """LMedS does not estimate the inlier ratio, so assume its breakdown point of 50%."""
        return math.ceil(len(best.points) / 2)


class RSquaredScoring(Scoring):
    """R² on the model's own inliers. It does not reward a higher inlier count."""

    name = "r2"
    is_maximized = needs_y = True
    max_score = 1.0

    def compute_score(self, distances: Floats, threshold: float, points: Floats) -> float:
        inlier_mask = distances <= threshold
        scale = threshold or 1.0  # avoids overflow; scikit-learn allows a threshold of 0
        distances, y = distances[inlier_mask] / scale, points[inlier_mask, -1]
        if len(y) < 2:
            return math.nan
        deviations = (y - y.mean()) / scale
        residual_sum, total_sum = float(distances @ distances), float(deviations @ deviations)
        if total_sum == 0:
            return 1.0 if residual_sum == 0 else 0.0
        return 1 - residual_sum / total_sum


SCORINGS = {
    scoring.name: scoring
    for scoring in (CountScoring(), MsacScoring(), LMedSScoring(), RSquaredScoring())
}


def count_within(distances: Floats, threshold: float) -> int:
    """Return the number of `distances` that are at most `threshold`."""
    return int(np.count_nonzero(distances <= threshold))


def _compute_inlier_error(consensus: Consensus) -> float:
    """Return the inliers' sum of squared residuals, in units of the threshold squared."""
    distances = compute_distances(consensus.model, consensus.points)
    distances = distances[distances <= consensus.threshold] / consensus.threshold
    return float(distances @ distances)
