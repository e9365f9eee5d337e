"""Detection of a trial count that is too low for the inlier ratio found."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ransac_viz.core.problem import Problem
from ransac_viz.core.stopping import (
    compute_clean_probability,
    compute_confidence,
    compute_required_trials,
    compute_textbook_probability,
)
from ransac_viz.validation.checked_trial import CheckedTrial
from ransac_viz.validation.findings import Fault, FaultKind, MessageArguments

MIN_CONFIDENCE = 0.95  # the lowest in common use
RECOMMENDED_CONFIDENCE = 0.99


def compute_min_trials(trials: Sequence[CheckedTrial], problem: Problem) -> int:
    """Return the minimum number of logged trials that reaches `MIN_CONFIDENCE`.

    The bound is lenient. It allows the textbook approximation w^m, a trial count that was rounded
    down, and degenerate samples that were skipped without being logged.
    """
    n_points, sample_size = len(problem.points), len(trials[0].subset)
    inlier_ratio = _compute_max_inliers(trials, problem) / n_points
    probability = compute_textbook_probability(inlier_ratio, sample_size)
    n_required = min(
        compute_required_trials(probability, MIN_CONFIDENCE) - 1, math.comb(n_points, sample_size)
    )
    logs_skipped_trials = any(trial.sample_model is None for trial in trials)
    logged_fraction = 1 if logs_skipped_trials else 1 - _compute_equal_x_fraction(problem)
    return max(1, math.floor((n_required - 1) * logged_fraction) + 1)


def find_budget_fault(trials: Sequence[CheckedTrial], problem: Problem) -> Fault | None:
    if len(trials) >= compute_min_trials(trials, problem):
        return None
    n_inliers = _compute_max_inliers(trials, problem)
    probability = compute_clean_probability(n_inliers, len(problem.points), len(trials[0].subset))
    arguments: MessageArguments = {
        "k": n_inliers,
        "chance": probability,
        "reached": compute_confidence(len(trials), probability),
        "needed": compute_required_trials(probability, RECOMMENDED_CONFIDENCE),
    }
    # Counts always increase if the logging statement is inside `if count > best`.
    message_key = "only_bests" if _has_increasing_counts(trials) else "too_few"
    return Fault(FaultKind.TOO_FEW_TRIALS, "stop", message_key, None, arguments)


def _compute_max_inliers(trials: Sequence[CheckedTrial], problem: Problem) -> int:
    """Return the highest inlier count, whether logged or recomputed."""
    models = (model for trial in trials for model in (trial.sample_model, trial.model) if model)
    recomputed = (problem.score_model(model).n_inliers for model in models)
    count_ranges = filter(None, (trial.count_range for trial in trials))
    logged = (min(len(problem.points), high) for _, high in count_ranges)
    return max([len(trials[0].subset), *logged, *recomputed])


def _compute_equal_x_fraction(problem: Problem) -> float:
    """Return the fraction of point pairs with equal x, capped at 0.5."""
    _, counts = np.unique(problem.points[:, 0], return_counts=True)
    n_points = len(problem.points)
    return min(0.5, float(counts @ (counts - 1) / n_points / (n_points - 1)))


def _has_increasing_counts(trials: Sequence[CheckedTrial]) -> bool:
    counts = [trial.count_range for trial in trials if trial.count_range]
    return len(counts) > 2 and all(before < after for before, after in pairwise(counts))
