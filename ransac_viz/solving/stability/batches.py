"""Upper bounds on the inlier counts of many samples, in a few array operations."""

import math
from contextlib import suppress
from itertools import islice

import numpy as np

from ransac_viz.core.arrays import Indices
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import DegenerateError
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import EachTrialRefit
from ransac_viz.core.samplers import generate_random_subsets
from ransac_viz.core.scoring import MsacScoring
from ransac_viz.statistics.batch_residuals import BATCHED_MODELS, compute_batch_residuals

ROUNDING_ERROR = 1e-9  # relative to the largest coordinate
ELLIPSE_MARGIN = 1.25  # of the threshold, since its batch residuals are first-order approximations
PROBE_COUNT, MAX_PROBE_RESIDUAL = 12, 1e-3  # in thresholds


@np.errstate(all="ignore")
def is_batch_countable(problem: Problem) -> bool:
    """Return True if a trial's model is the exact fit to its sample, and its count matters."""
    model_spec, size = problem.model_spec, problem.sample_size
    is_counted = problem.scoring.is_count or isinstance(problem.scoring, MsacScoring)
    is_exact = size == model_spec.min_samples and not isinstance(problem.refit, EachTrialRefit)
    if not (is_counted and is_exact and model_spec.name in BATCHED_MODELS):
        return False
    if problem.library == Problem.library:
        return True
    # Another library's estimator may have constraints of its own, such as no intercept.
    for subset in islice(generate_random_subsets(len(problem.points), size, 0), PROBE_COUNT):
        sample = problem.points[subset]
        with suppress(DegenerateError):
            distances = compute_distances(model_spec.fit(sample), sample)
            if distances.max() > MAX_PROBE_RESIDUAL * problem.threshold:
                residuals = compute_batch_residuals(model_spec, problem.points, subset[None])
                if np.isfinite(residuals).all():
                    return False
    return True


def compute_min_count(problem: Problem, best: Consensus | None) -> int:
    """Return a lower bound on the inlier count of a trial that replaces `best`."""
    count = best.n_inliers if best and problem.scoring.is_count else 0
    if best and isinstance(problem.scoring, MsacScoring):  # each outlier adds the threshold squared
        max_outlier_count = best.score / problem.threshold / problem.threshold
        count = math.floor(len(problem.counted_points) - max_outlier_count)
    return max(count, problem.min_inliers)


@np.errstate(all="ignore")
def compute_max_counts(problem: Problem, samples: Indices) -> list[int]:
    """A degenerate sample gets every point, so that the loop decides on it."""
    distances = compute_batch_residuals(problem.model_spec, problem.points, samples)
    np.abs(distances, out=distances)
    threshold = problem.threshold + ROUNDING_ERROR * float(np.abs(problem.points).max())
    is_ellipse = problem.model_spec.name == "ellipse"
    is_inlier = distances <= threshold * (ELLIPSE_MARGIN if is_ellipse else 1)
    # Most samples give a conic that is no ellipse, which this library always skips.
    if not (is_ellipse and problem.library == Problem.library):
        is_inlier[~np.isfinite(distances[:, 0])] = True
    return list(is_inlier.sum(axis=1, dtype=np.int32).tolist())
